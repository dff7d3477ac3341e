"""Finds in a trace what was in front of the agent at each question."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from twagents.reader.answers import matches
from twagents.reader.reader import Quoted, Reader, Verdict
from twagents.reader.store import Store
from twagents.reader.text import comparable
from twagents.reader.upgrade import upgraded_events, upgraded_question
from twagents.trace.events import Answer, Asked, Call, Contents, Event, Item, Played, Recall
from twagents.trace.evidence import NOT_SEEN, Question
from twagents.trace.files import Trace

_PROMPT_PART = re.compile(r"^(?=\[step \d)|\n\n[A-Z][a-z ]+:\n", re.MULTILINE)
PLAYED = ("won", "lost", "out_of_steps")
_LABEL = re.compile(r"\[step ([\d., ]{1,80})\] ")

Judged = Callable[[Question, str], bool | None]
"""Gives a judge's grade of a reply, if it has one."""


@dataclass(frozen=True)
class Decision:
    """What an agent had before it at one question and budget, and what it answered."""

    trace: Trace
    reader: Reader
    store: Store
    question: Question
    window: Sequence[Item]
    characters_so_far: int
    """Of all steps."""
    events: Sequence[Event]
    answer: Answer
    reports: bool
    """Whether the trace shows what the agent recalls. If not, its prompt may hold anything."""
    judged: Judged | None = None

    @cached_property
    def recalls(self) -> list[Recall]:
        return [event for event in self.events if type(event) is Recall]

    @cached_property
    def recalled(self) -> list[Item]:
        items = [item for recall in self.recalls for item in recall.items]
        if any(recall.every_step for recall in self.recalls):
            # The other steps cannot change the verdict.
            steps = sorted(set(map(self.reader.step_of, self.question.passages)))
            shown = (step for step in steps if 0 <= step <= self.question.after)
            items += [Item(text=self.reader.steps.texts[step], steps=(step,)) for step in shown]
        return items

    @cached_property
    def quoted(self) -> Quoted:
        """What the window and the recalled text quote."""
        reported = [*self.window, *self.recalled]
        quoted = Quoted(self.reader, self.question, reported)
        if quoted.verdict is not Verdict.YES and (more := self._unreported(reported)):
            with_more = Quoted(self.reader, self.question, [*reported, *more])
            return with_more if with_more.verdict is Verdict.YES else quoted
        return quoted

    @cached_property
    def verdict(self) -> Verdict:
        if self.trace.end.status == "crashed" and not self.recalls and not self.answer.reply:
            return Verdict.NO
        return self.quoted.verdict if self.reports else max(self.quoted.verdict, Verdict.UNKNOWN)

    @property
    def is_answered(self) -> bool:
        """Whether a model was to answer. Until format 3, only questions with choices were put."""
        start, question = self.trace.start, self.question
        has_crashed = start.format >= 3 and self.trace.end.status == "crashed"
        is_open = question.has_answer and (self.answer.reply is not None or has_crashed)
        is_put = bool(question.choices) or is_open
        return is_put and start.model is not None and start.reader != "exact"

    @property
    def correct(self) -> bool | None:
        """None where no model answers, and for a reply that no judge has graded."""
        return self.grade[0]

    @cached_property
    def grade(self) -> tuple[bool | None, str | None]:
        """Whether it is correct, and by what: `choice`, `engine`, `match` or `judge`."""
        question, answer = self.question, self.answer
        if not self.is_answered:
            return None, None
        if not question.is_open:
            right = NOT_SEEN if question.unanswerable else question.answer
            by_engine = question.names or self.trace.end.status in PLAYED
            is_right = answer.choice is not None and answer.choice == right
            return is_right, "engine" if by_engine else "choice"
        if (is_match := matches(answer.reply or "", question)) is not None:
            return is_match, "match"
        said = self.judged(question, answer.reply or "") if self.judged else None
        return said, None if said is None else "judge"

    @property
    def evidence_share(self) -> float | None:
        """Of the recalled characters. None if they hold text of the memory's own."""
        quoted, characters = self.quoted, sum(len(item.text) for item in self.recalled)
        if quoted.own_texts or not self.reports:
            return None
        if any(recall.every_step for recall in self.recalls):
            characters = self.characters_so_far
        in_window = {item.steps[0] for item in self.window}
        sizes = {
            step: len(passage.text)
            for passages in self.question.evidence
            for passage in passages
            if (step := self.reader.step_of(passage)) not in in_window
            and quoted.quotes(passage) is not Verdict.NO
        }
        return min(1, sum(sizes.values()) / (characters or 1))

    @property
    def over_budget(self) -> bool:
        """Whether a ceiling missed it, because the evidence does not fit."""
        if self.trace.start.role != "ceiling" or not self.question.evidence:
            return False
        is_cut = any(item.cut_off for item in self.recalled)
        has_lost = is_cut or any(recall.dropped for recall in self.recalls)
        return has_lost and self.verdict is not Verdict.YES

    def _unreported(self, reported: Sequence[Item]) -> list[Item]:
        """Parts of the prompts that quote evidence which no read of the memory reported."""
        calls = (call for call in self.events if type(call) is Call and call.purpose == "acting")
        texts = (str(message.get("content") or "") for call in calls for message in call.messages)
        parts = dict.fromkeys(part for text in texts for part in _PROMPT_PART.split(text))
        if not parts:
            return []
        question = self.question
        # The question and its choices may read like a short step.
        known = [question.text, *question.choices, *(item.text for item in reported)]
        accounted_for = comparable("\n".join(known))
        passages = {comparable(passage.text) for each in question.evidence for passage in each}
        missing = [passage for passage in passages if passage not in accounted_for]
        quoting = (part for part in parts if any(map(comparable(part).__contains__, missing)))
        return [_as_item(part.strip()) for part in quoting]


def decisions(trace: Trace, judged: Judged | None = None) -> Iterator[Decision]:
    """One for each question and budget. An `error` and an episode that is not scored have none."""
    start, has_questions = trace.start, bool(trace.of(Asked))
    if trace.end.status == "error" or not start.scored or not (has_questions or start.evidence):
        return
    reader = reader_of(trace)
    store = Store(trace, reader)
    reports = start.model is None or start.reader == "exact" or start.contestant == "baseline"
    reports = reports or bool(trace.of(Recall) or trace.of(Contents))
    shown: list[Played] = []
    size = 0
    question: Question | None = None
    events: list[Event] = []
    texts = reader.steps.texts
    for event in trace.events if has_questions else _as_history(trace):
        if type(event) is Played:
            shown.append(event)
            size += len(event.text)
        elif type(event) is Asked:
            question, events = upgraded_question(start, event.question, texts), []
        elif type(event) is Answer and question:
            latest = shown[max(0, len(shown) - start.window) :]
            window = [Item(text=step.text, steps=(step.number,)) for step in latest]
            events = list(upgraded_events(start, events, event.memory_tokens, texts))
            yield Decision(
                trace, reader, store, question, window, size, events, event, reports, judged
            )
            events = []
        else:
            events.append(event)


def reader_of(trace: Trace) -> Reader:
    return Reader({step.number: step.text for step in (*trace.earlier_steps, *trace.of(Played))})


def _as_history(trace: Trace) -> list[Event]:
    """A probe that was played in the engine: its question is the last decision."""
    start, status = trace.start, trace.end.status
    assert start.evidence is not None
    places = [index for index, event in enumerate(trace.events) if isinstance(event, Played)]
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
    return [*trace.events[:first], Asked(question=question), *trace.events[first:last], answer]


def _as_item(part: str) -> Item:
    label = _LABEL.match(part)
    if label is None:
        return Item(text=part)
    return Item(text=part[label.end() :], steps=tuple(map(int, re.findall(r"\d+", label[1]))))
