"""Reads a trace: what was in front of the agent at each question, and whether that settles it."""

from collections.abc import Iterator
from dataclasses import dataclass

from twagents.reader.matching import Verdict
from twagents.reader.reader import Reader
from twagents.trace.events import Answer, Asked, Item, Played, Recall
from twagents.trace.evidence import Question
from twagents.trace.files import Trace


@dataclass(frozen=True)
class Reading:
    """One question at one budget."""

    question: Question
    memory_tokens: int
    recalled: bool | None
    """None if the reader cannot tell, or if there was no evidence to recall."""
    correct: bool | None
    """None where no model answered."""
    recalled_tokens: int
    distance: int | None
    """Steps from the end of the nearest set of evidence to the question."""

    @property
    def has_evidence(self) -> bool:
        return bool(self.question.evidence)


def readings(trace: Trace) -> Iterator[Reading]:
    start, status = trace.start, trace.end.status
    if status == "error" or not start.scored:
        return
    events = list(trace.events)
    steps = trace.of(Played)
    if start.evidence and not trace.of(Asked):
        marks = [at for at, event in enumerate(events) if isinstance(event, Played)]
        last = steps[-2] if len(steps) > 1 else Played(number=0, observation="", by="game")
        asked = start.evidence.as_question(start.suite, last.observation, last.number)
        first, end = (marks[-2] + 1, marks[-1]) if len(marks) > 1 else (0, 0)
        choice = start.evidence.answer if status == "won" else None
        answer = Answer(memory_tokens=start.memory_tokens, choice=choice)
        events = [*events[:first], Asked(question=asked), *events[first:end], answer]
    reader = Reader([start.goal, *(step.observation for step in steps)])
    shown: list[Item] = []
    recalls: list[Recall] = []
    for event in events:
        if isinstance(event, Played):
            shown.append(Item(text=event.observation, steps=(event.number,)))
        elif isinstance(event, Asked):
            question, recalls = event.question, []
        elif isinstance(event, Recall):
            recalls.append(event)
        elif isinstance(event, Answer):
            items = shown[max(0, len(shown) - start.window) :]
            items += [item for recall in recalls for item in recall.items]
            verdict = reader.settles(question, items) if question.evidence else Verdict.UNKNOWN
            answered = start.model and start.reader == "model" and question.choices
            ends = [max(it.step or 0 for it in each) for each in question.evidence]
            distance = question.after - max(ends) if ends else None
            yield Reading(
                question,
                event.memory_tokens,
                {Verdict.YES: True, Verdict.NO: False}.get(verdict),
                event.choice == question.answer if answered else None,
                sum(recall.tokens for recall in recalls),
                start.evidence.distance if start.evidence else distance,
            )
            recalls = []
