"""Finds where a probe's evidence was lost on its way from the game to the choice."""

from dataclasses import dataclass

from twagents.analysis.quest_causes import quest_cause
from twagents.reader import Verdict
from twagents.reader.readings import KNOWN, Decision, decisions
from twagents.reader.words import spaced
from twagents.trace.events import Contents, Item
from twagents.trace.files import Trace

CAUSES = {
    "not_seen": "never saw the evidence",
    "never_stored": "never stored",
    "not_recalled": "stored, not recalled",
    "not_in_prompt": "not recalled, store unknown",
    "over_budget": "evidence does not fit the budget",
    "stale": "recalled an outdated fact",
    "ambiguous": "recalled, but unordered or contradicted",
    "not_used": "recalled, not used",
    "no_choice": "made no choice",
    "guessed": "guessed",
    "crashed": "crashed",
    "undetermined": "undetermined",
}


@dataclass(frozen=True)
class Diagnosis:
    """None stands for "unknown", or for a question that does not arise."""

    cause: str | None = None
    seen: bool | None = None
    stored: bool | None = None
    recalled: bool | None = None
    outdated: bool | None = None
    acted_on: bool | None = None
    recall_precision: float | None = None
    decision_items: int | None = None
    decision_tokens: int | None = None


def diagnose(trace: Trace) -> Diagnosis:
    """For a probe or a quest. A probe with several budgets is diagnosed at the largest."""
    start = trace.start
    if not start.evidence:
        return Diagnosis(cause=quest_cause(trace))
    decision = max(decisions(trace), key=lambda each: each.answer.memory_tokens, default=None)
    if decision is None:
        return Diagnosis()
    if trace.end.status == "crashed":
        return Diagnosis(cause="crashed")
    question, reader, verdict = decision.question, decision.reader, decision.verdict
    facts = question.evidence[0]
    seen = all(fact.earlier or _was_shown(spaced(fact.text), decision) for fact in facts)
    won = trace.end.status == "won" or bool(decision.correct)
    chose = decision.answer.choice is not None
    if start.contestant in ("random", "walkthrough"):
        failed = not won and trace.end.status != "finished"
        return Diagnosis(cause=("guessed" if chose else "no_choice") if failed else None, seen=seen)

    in_prompt = decision.in_prompt
    held = Verdict.YES if verdict is Verdict.YES else reader.holds(question, in_prompt)
    outdated = reader.states(question, question.outdated, in_prompt)
    if not decision.reports:
        held, outdated = max(held, Verdict.UNKNOWN), max(outdated, Verdict.UNKNOWN)
    stored = _stored(decision, held, in_prompt)
    answered = decision.correct is not None or trace.end.status != "finished"
    if won or (not answered and verdict is Verdict.YES):
        cause = None
    elif answered and not chose:
        cause = "no_choice"
    else:
        cause = _cause(decision, seen, stored, held, outdated)
    items = decision.recalled
    relevant = sum(reader.states(question, facts, [item]) is Verdict.YES for item in items)
    return Diagnosis(
        cause=cause,
        seen=seen,
        stored=None if stored is None else KNOWN.get(stored),
        recalled=KNOWN.get(verdict),
        outdated=KNOWN.get(outdated) if question.outdated else None,
        acted_on=won if answered and verdict is Verdict.YES else None,
        recall_precision=relevant / len(items) if items else None,
        decision_items=len(items),
        decision_tokens=sum(recall.tokens for recall in decision.recalls),
    )


def _was_shown(words: str, decision: Decision) -> bool:
    return any(words in spaced(step.observation) for step in decision.shown)


def _stored(decision: Decision, held: Verdict, in_prompt: list[Item]) -> Verdict | None:
    """None if the memory does not list its contents."""
    contents = next(reversed(decision.trace.of(Contents)), None)
    empty = decision.trace.start.contestant == "baseline" or (contents and contents.count == 0)
    if held is Verdict.YES or empty:
        return held
    if contents is None or contents.items is None:
        return None
    return decision.reader.holds(decision.question, [*in_prompt, *contents.items])


def _cause(
    decision: Decision, seen: bool, stored: Verdict | None, held: Verdict, outdated: Verdict
) -> str:
    if decision.verdict is Verdict.YES:
        return "not_used"
    if not seen:
        return "not_seen"
    if decision.over_budget:
        return "over_budget"
    if Verdict.UNKNOWN in (decision.verdict, outdated):
        return "undetermined"
    if outdated is Verdict.YES:
        return "stale"
    if held is Verdict.YES:
        return "ambiguous"
    if stored is None:
        return "not_in_prompt"
    return {Verdict.NO: "never_stored", Verdict.YES: "not_recalled"}.get(stored, "undetermined")
