"""Reads a trace: what was in front of the agent at each question, and whether that settles it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from twagents.reader.claims import Verdict
from twagents.reader.reader import Reader
from twagents.reader.words import spaced
from twagents.trace.events import Answer, Asked, Call, Contents, Event, Item, Played, Recall
from twagents.trace.evidence import Order, Question
from twagents.trace.files import Trace

KNOWN = {Verdict.YES: True, Verdict.NO: False}

_PROMPT_PART = re.compile(r"^(?=\[step \d)|\n\n[A-Z][a-z ]+:\n", re.MULTILINE)
_LABEL = re.compile(r"\[step ([\d., ]{1,80})\] ")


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
    over_budget: bool = False
    """A ceiling missed it, so the evidence does not fit the budget."""

    @property
    def has_evidence(self) -> bool:
        return bool(self.question.evidence)


@dataclass(frozen=True)
class Decision:
    """What an agent had before it at one question and budget, and what it answered."""

    trace: Trace
    reader: Reader
    question: Question
    shown: Sequence[Played]
    """The steps so far."""
    events: Sequence[Event]
    answer: Answer
    reports: bool
    """Whether the trace shows what the agent recalls. If not, its prompt may hold anything."""

    @cached_property
    def recalls(self) -> list[Recall]:
        return [event for event in self.events if isinstance(event, Recall)]

    @cached_property
    def recalled(self) -> list[Item]:
        items = [item for recall in self.recalls for item in recall.items]
        if not any(recall.every_step for recall in self.recalls):
            return items
        question, steps = self.question, self.shown
        numbers = {it.step for each in (*question.evidence, question.outdated) for it in each}
        if None not in numbers and steps:  # The other steps cannot change the verdict.
            places = sorted(number - steps[0].number for number in numbers if number is not None)
            steps = [steps[place] for place in places if 0 <= place < len(steps)]
        return [*items, *map(_labelled, steps)]

    @cached_property
    def window(self) -> list[Item]:
        return list(map(_labelled, self.shown[max(0, len(self.shown) - self.trace.start.window) :]))

    @cached_property
    def unreported(self) -> list[Item]:
        """Parts of the prompts that quote a statement which no read reported.

        Only quotes count, as a prompt may also hold the model's own guesses.
        """
        calls = (it for it in self.events if isinstance(it, Call) and it.purpose == "acting")
        texts = (str(message.get("content") or "") for call in calls for message in call.messages)
        parts = dict.fromkeys(part for text in texts for part in _PROMPT_PART.split(text))
        if not parts:
            return []
        question, reported = self.question, [*self.window, *self.recalled]
        # The question and its choices may read like a short step.
        asked = spaced("\n".join([question.text, *question.choices]))
        missing = [
            spaced(it.text)
            for each in (*question.evidence, question.outdated)
            for it in each
            if spaced(it.text) not in asked
            and self.reader.states(question, [it], reported) is not Verdict.YES
        ]
        quoting = (part for part in parts if any(text in spaced(part) for text in missing))
        return [_as_item(part.strip()) for part in quoting]

    @property
    def in_prompt(self) -> list[Item]:
        return [*self.window, *self.recalled, *self.unreported]

    @cached_property
    def verdict(self) -> Verdict:
        if self._never_reached:
            return Verdict.NO
        verdict = self.reader.settles(self.question, self.in_prompt)
        return verdict if self.reports else max(verdict, Verdict.UNKNOWN)

    @property
    def correct(self) -> bool | None:
        start, question = self.trace.start, self.question
        if start.model is None or start.reader == "exact" or not question.choices:
            return None
        return self.answer.choice is not None and self.answer.choice == question.answer

    @property
    def over_budget(self) -> bool:
        is_ceiling = self.trace.start.role == "ceiling" and bool(self.recalls)
        if not is_ceiling or not self.question.evidence or self.verdict is Verdict.YES:
            return False
        # A best item that is too long is cut, and does not count as dropped.
        cut = any(it.tokens >= self.answer.memory_tokens - 2 for it in self.recalls)
        return cut or any(recall.dropped for recall in self.recalls)

    @property
    def _never_reached(self) -> bool:
        return self.trace.end.status == "crashed" and not self.recalls and not self.answer.reply


def readings(trace: Trace) -> Iterator[Reading]:
    """One for each question and budget. An `error` and an episode that is not scored have none."""
    evidence = trace.start.evidence
    for decision in decisions(trace):
        question = decision.question
        yield Reading(
            question=question,
            memory_tokens=decision.answer.memory_tokens,
            recalled=KNOWN.get(decision.verdict) if question.evidence else None,
            correct=decision.correct,
            recalled_tokens=sum(recall.tokens for recall in decision.recalls),
            distance=evidence.distance if evidence else _distance(question),
            over_budget=decision.over_budget,
        )


def decisions(trace: Trace) -> Iterator[Decision]:
    start = trace.start
    if trace.end.status == "error" or not start.scored:
        return
    kinds = set(map(type, trace.events))
    if Asked not in kinds and start.evidence is None:
        return
    reader = reader_of(trace)
    reports = start.model is None or start.reader == "exact" or start.contestant == "baseline"
    reports = reports or not kinds.isdisjoint({Recall, Contents})
    shown: list[Played] = []
    question: Question | None = None
    events: list[Event] = []
    for event in trace.events if Asked in kinds else _as_history(trace):
        if isinstance(event, Played):
            shown.append(event)
        elif isinstance(event, Asked):
            question, events = event.question, []
        elif isinstance(event, Answer) and question:
            yield Decision(trace, reader, question, shown.copy(), events, event, reports)
            events = []
        else:
            events.append(event)


def reader_of(trace: Trace) -> Reader:
    steps, evidence = trace.of(Played), trace.start.evidence
    facts = [fact.text for fact in evidence.facts if fact.earlier] if evidence else []
    first = steps[0].number if steps else 0
    return Reader(map(_text, steps), first, [trace.start.goal, *facts])


def _as_history(trace: Trace) -> list[Event]:
    """A probe that was played in the engine: its question is the last decision."""
    start, status = trace.start, trace.end.status
    assert start.evidence is not None
    places = [at for at, event in enumerate(trace.events) if isinstance(event, Played)]
    if status == "crashed" or len(places) < 2:
        first = last = places[-1] + 1 if places else 0
    else:
        first, last = places[-2] + 1, places[-1]
    step = trace.events[first - 1] if first else None
    text, after = (step.observation, step.number) if isinstance(step, Played) else ("", 0)
    answer = Answer(memory_tokens=start.memory_tokens)
    if status in ("won", "lost"):
        chosen = trace.of(Played)[-1].command or ""
        answer.reply, answer.choice = chosen, start.evidence.answer if status == "won" else ""
    question = start.evidence.as_question(start.suite, text, after)
    if start.suite == "order" and question.order is None:  # Format 1 does not record it.
        order = Order(adjacent=start.options.get("ask") != "first")
        question = question.model_copy(update={"order": order})
    return [*trace.events[:first], Asked(question=question), *trace.events[first:last], answer]


def _text(step: Played) -> str:
    return f"> {step.command}\n{step.observation}" if step.command else step.observation


def _labelled(step: Played) -> Item:
    return Item(text=_text(step), steps=(step.number,))


def _as_item(part: str) -> Item:
    label = _LABEL.match(part)
    if label is None:
        return Item(text=part)
    return Item(text=part[label.end() :], steps=tuple(map(int, re.findall(r"\d+", label[1]))))


def _distance(question: Question) -> int | None:
    steps = ([it.step for it in each if it.step is not None] for each in question.evidence)
    ends = [max(each) for each in steps if each]
    return question.after - max(ends) if ends else None
