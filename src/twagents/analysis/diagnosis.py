"""Finds where a probe's evidence was lost on its way from the game to the choice."""

from dataclasses import dataclass

from twagents.reader.matching import Matcher, Verdict, quotes
from twagents.trace.events import Call, Contents, Event, Played, Recall
from twagents.trace.evidence import Evidence, Statement
from twagents.trace.files import Trace

CAUSES = {
    "not_seen": "never saw the evidence",
    "never_stored": "never stored",
    "not_recalled": "stored, not recalled",
    "not_in_prompt": "not recalled, store unknown",
    "stale": "recalled an outdated fact",
    "not_used": "recalled, not used",
    "no_choice": "made no choice",
    "guessed": "guessed",
    "crashed": "crashed",
    "undetermined": "undetermined",
}
_KNOWN = {Verdict.YES: True, Verdict.NO: False}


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
    evidence, status = trace.start.evidence, trace.end.status
    if evidence is None or not trace.start.scored or status == "error":
        return Diagnosis()
    if status == "crashed":
        return Diagnosis(cause="crashed")
    decision = _Decision(trace, evidence)
    seen = all(decision.saw(fact) for fact in evidence.facts)
    settled = {"won": None, "out_of_steps": "no_choice"}
    if trace.start.contestant in ("random", "walkthrough"):
        return Diagnosis(cause=settled.get(status, "guessed"), seen=seen)

    recalled = min(map(decision.in_prompt, evidence.facts), default=Verdict.UNKNOWN)
    held = [decision.in_store(fact) for fact in evidence.facts]
    known = [match for match in held if match is not None]
    stored = min(known, default=Verdict.UNKNOWN) if len(known) == len(held) else None
    outdated = max(map(decision.in_prompt, evidence.outdated), default=Verdict.NO)

    items = [item.text for recall in decision.recalls for item in recall.items]
    relevance = [
        max((decision.matcher.match(text, fact) for fact in evidence.facts), default=Verdict.NO)
        for text in items
    ]
    return Diagnosis(
        cause=settled.get(status, _cause(seen, stored, recalled, outdated)),
        seen=seen,
        stored=None if stored is None else _KNOWN.get(stored),
        recalled=_KNOWN.get(recalled),
        outdated=_KNOWN.get(outdated) if evidence.outdated else None,
        acted_on=status == "won" if recalled is Verdict.YES else None,
        recall_precision=relevance.count(Verdict.YES) / len(items) if items else None,
        decision_items=len(items),
        decision_tokens=sum(recall.tokens for recall in decision.recalls),
    )


def matcher_for(trace: Trace, evidence: Evidence) -> Matcher:
    steps = trace.of(Played)
    said = [trace.start.goal, *evidence.choices]
    said += [text for step in steps for text in (step.command or "", step.observation)]
    said += [fact.text for fact in (*evidence.facts, *evidence.outdated)]
    return Matcher(said, evidence.choices)


def _cause(seen: bool, stored: Verdict | None, recalled: Verdict, outdated: Verdict) -> str:
    if recalled is Verdict.YES:
        return "not_used"
    if not seen:
        return "not_seen"
    if Verdict.UNKNOWN in (recalled, outdated):
        return "undetermined"
    if outdated is Verdict.YES:
        return "stale"
    if stored is None:
        return "not_in_prompt"
    return {Verdict.NO: "never_stored", Verdict.YES: "not_recalled"}.get(stored, "undetermined")


class _Decision:
    """What an agent had before it when it chose its last command."""

    def __init__(self, trace: Trace, evidence: Evidence) -> None:
        marks = [at for at, event in enumerate(trace.events) if isinstance(event, Played)]
        events: list[Event] = trace.events[marks[-2] : marks[-1]] if len(marks) > 1 else []
        self.matcher = matcher_for(trace, evidence)
        self.recalls = [event for event in events if isinstance(event, Recall)]
        self._shown = [step.observation for step in trace.of(Played)[:-1]]
        self._window = self._shown[max(0, len(self._shown) - trace.start.window) :]
        self._prompts = [
            str(message.get("content") or "")
            for event in events
            if isinstance(event, Call) and event.purpose == "acting"
            for message in event.messages
        ]
        self._contents = next(reversed(trace.of(Contents)), None)
        self._baseline = trace.start.contestant == "baseline"
        self._reports = self._baseline or self._contents is not None or bool(trace.of(Recall))

    def saw(self, fact: Statement) -> bool:
        return fact.earlier or any(quotes(text, fact) for text in self._shown)

    def in_prompt(self, fact: Statement) -> Verdict:
        if any(quotes(text, fact) for text in (*self._window, *self._prompts)):
            return Verdict.YES
        if not self._reports:
            # An agent that reports no reads may have put a paraphrase anywhere in its prompt.
            return Verdict.UNKNOWN
        texts = (item.text for recall in self.recalls for item in recall.items)
        return max((self.matcher.match(text, fact) for text in texts), default=Verdict.NO)

    def in_store(self, fact: Statement) -> Verdict | None:
        """None if the memory does not list its contents."""
        in_prompt, contents = self.in_prompt(fact), self._contents
        if in_prompt is Verdict.YES or self._baseline or (contents and contents.count == 0):
            return in_prompt
        if contents is None or contents.items is None:
            return None
        return max([in_prompt, *(self.matcher.match(item.text, fact) for item in contents.items)])
