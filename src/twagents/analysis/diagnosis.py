"""The columns of `episodes.csv` that follow a probe's evidence from the game to the choice."""

from typing import Any

from twagents.analysis.quest_causes import quest_cause
from twagents.reader.causes import cause_of, was_seen
from twagents.reader.decisions import decisions
from twagents.reader.reader import Quoted, Verdict
from twagents.trace.files import Trace

COLUMNS = {
    "cause": "object",
    **dict.fromkeys(["seen", "stored", "recalled", "outdated", "acted_on"], "boolean"),
    "recall_precision": "float64",
    "decision_items": "Int64",
    "decision_tokens": "Int64",
}


def diagnose(trace: Trace) -> dict[str, Any]:
    """For a probe, at its largest budget, or a quest. None is unknown, or does not apply."""
    row = dict.fromkeys(COLUMNS)
    if not trace.start.evidence:
        return row | {"cause": quest_cause(trace)}
    decision = max(decisions(trace), key=lambda each: each.answer.memory_tokens, default=None)
    if decision is None:
        return row
    cause, status = cause_of(decision), trace.end.status
    if status == "crashed":
        return row | {"cause": cause}
    if trace.start.contestant in ("random", "walkthrough"):
        return row | {"cause": cause, "seen": was_seen(decision)}
    question, quoted, items = decision.question, decision.quoted, decision.recalled
    [facts] = question.evidence
    stored = min(max(quoted.quotes(fact), decision.store.holds(question, fact)) for fact in facts)
    outdated = max(map(quoted.quotes, question.outdated), default=Verdict.NO)
    if quoted.own_texts or not decision.reports:
        outdated = max(outdated, Verdict.UNKNOWN)
    each_item = [Quoted(decision.reader, question, [item]) for item in items]
    relevant = sum(Verdict.YES in map(alone.quotes, facts) for alone in each_item)
    is_answered = decision.correct is not None or status != "finished"
    return {
        "cause": cause,
        "seen": was_seen(decision),
        "stored": stored.as_bool,
        "recalled": decision.verdict.as_bool,
        "outdated": outdated.as_bool if question.outdated else None,
        "acted_on": cause is None if is_answered and decision.verdict is Verdict.YES else None,
        "recall_precision": relevant / len(items) if items and not quoted.own_texts else None,
        "decision_items": len(items),
        "decision_tokens": sum(recall.tokens for recall in decision.recalls),
    }
