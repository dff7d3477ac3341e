"""Puts a history together from a file's steps and questions, within the limits of size."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator

from twagents.errors import InputError
from twagents.protocols import Step
from twagents.reader.text import Tokens, comparable
from twagents.suites.histories.times import instant
from twagents.suites.suite import History
from twagents.trace.evidence import Passage, Question
from twagents.writing import encodable

MOST_STEPS = 200_000
MOST_QUESTIONS = 10_000
MOST_CHARACTERS = 100_000
MOST_TEXT = 200_000_000
"""Characters in all the steps of a history."""
MOST_LISTED = 100
"""The most steps of evidence, and the most choices, that one question may have."""
MOST_EVIDENCE = 50_000_000
"""Characters. Each question in a trace holds the text of its evidence."""
_MOST_PLACES_NAMED = 3
_FEWEST_WORDS = 5
"""The exact reader takes fewer words from within a sentence for a memory's own."""


@dataclass(frozen=True)
class Citation:
    """Evidence as a file gives it: a step's id, words of a step, or both."""

    id: str = ""
    quote: str = ""


class Draft:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.questions: dict[str, Question] = {}
        self.numbers: dict[str, list[int]] = defaultdict(list)
        """The steps that have each id. A log may count its ids anew in each session."""
        self._places: list[str] = []
        self._order: list[str | None] = []
        """The time by which each step sorts."""
        self._comparable: list[str] = []
        self._empty: list[tuple[str | None, str]] = []
        self._cut: list[str] = []
        self._text = self._evidence = 0

    def add_step(
        self,
        text: str,
        place: str,
        *,
        name: str | None = None,
        time: str | None = None,
        role: str | None = None,
        session: str | None = None,
        stays_behind: bool = False,
    ) -> None:
        """Leaves out a step without text, and cuts a very long one. `notices` tells of both.

        With `stays_behind`, its time is only that of its line, and it sorts with the step before.
        """
        if not (text := encodable(text.strip())):
            self._empty.append((name, place))
            return
        if len(text) > MOST_CHARACTERS:
            self._cut.append(place)
            text = text[:MOST_CHARACTERS].rstrip()
        self._text += len(text)
        _check("steps in a history", len(self.steps) + 1, MOST_STEPS)
        _check("characters in a history", self._text, MOST_TEXT)
        if name is not None:
            self.numbers[name].append(len(self.steps))
        self._places.append(place)
        self._order.append(self._order[-1] if stays_behind else time)
        self.steps.append(Step(len(self.steps), None, text, True, time, role, session))

    def first_out_of_order(self) -> str | None:
        """The place of the first step that is older than the one before it."""
        timed = ((instant(time), number) for number, time in enumerate(self._order) if time)
        late = (number for (before, _), (after, number) in pairwise(timed) if after < before)
        return next((self._places[number] for number in late), None)

    def sort_by_time(self) -> None:
        """Before any question, and only if every step has a time."""
        steps = sorted(
            self.steps, key=lambda step: instant(self._order[step.number] or step.time or "")
        )
        moved = {step.number: number for number, step in enumerate(steps)}
        self._places = [self._places[step.number] for step in steps]
        self._order = [self._order[step.number] for step in steps]
        self.steps = [replace(step, number=moved[step.number]) for step in steps]
        for numbers in self.numbers.values():
            numbers[:] = [moved[number] for number in numbers]

    def add_question(
        self,
        name: str,
        evidence: Sequence[Sequence[Citation]],
        outdated: Sequence[Citation] = (),
        **fields: Any,
    ) -> None:
        """Adds a question after the steps so far, which must hold all its evidence."""
        _check("questions in a history", len(self.questions) + 1, MOST_QUESTIONS)
        _check("steps of evidence for a question", sum(map(len, evidence)), MOST_LISTED)
        _check("choices for a question", len(fields.get("choices", ())), MOST_LISTED)
        if not fields["text"]:
            raise InputError('"question" is empty.')
        if name in self.questions:
            raise InputError(f'an earlier question has the id "{name:.60}" too. Give each its own.')
        sets = tuple(map(self._passages, evidence))
        self._evidence += sum(len(passage.text) for each in sets for passage in each)
        _check("characters of evidence in a history", self._evidence, MOST_EVIDENCE)
        after = len(self.steps) - 1
        self.questions[name] = Question(
            id=name, after=after, evidence=sets, outdated=self._passages(outdated), **fields
        )

    def history(self) -> History:
        return History(tuple(self.steps), tuple(self.questions.values()), is_chat=True)

    def notices(self) -> list[str]:
        notices = []
        if self._empty:
            count, first = len(self._empty), self._empty[0][1]
            notices.append(f"{count:,} step(s) with no text are left out: the first is {first}.")
        if self._cut:
            notices.append(
                f"{len(self._cut):,} step(s) are cut to {MOST_CHARACTERS:,} characters: "
                f"the first is {self._cut[0]}."
            )
        return notices

    def _passages(self, citations: Iterable[Citation]) -> tuple[Passage, ...]:
        passages = dict.fromkeys(map(self._passage, citations))
        return tuple(sorted(passages, key=lambda passage: passage.step or 0))

    def _passage(self, citation: Citation) -> Passage:
        name, quote = citation.id, citation.quote
        if not quote and name not in self.numbers and " " in name:
            name, quote = "", name
        numbers = self._with_id(name) if name else range(len(self.steps))
        if quote:
            numbers = self._with_quote(quote, numbers)
        cited = f'the words "{quote:.60}"' if quote else f'the id "{name:.60}"'
        if not numbers:
            which = f'step with the id "{name:.60}"' if name else "earlier step"
            raise InputError(
                f'"evidence": no {which} has {cited}. Copy whole words from one step, or list '
                'ids as ["a1", "a2"].'
            )
        if len(numbers) > 1:
            places = "; ".join(self._places[number] for number in numbers[:_MOST_PLACES_NAMED])
            advice = "Quote words that only one has" if quote else 'Add a "quote" from one of them'
            raise InputError(f'"evidence": {len(numbers)} steps have {cited} ({places}). {advice}.')
        step = self.steps[numbers[0]]
        if not quote:
            return Passage(text=step.observation, step=step.number)
        return Passage(text=_excerpt(step.observation, quote), wordings=(quote,), step=step.number)

    def _with_id(self, name: str) -> Sequence[int]:
        if name in self.numbers:
            return self.numbers[name]
        if places := [place for empty, place in self._empty if empty == name]:
            raise InputError(f'"evidence": the step on {places[-1]} has no text.')
        close = next((known for known in self.numbers if known.lower() == name.lower()), None)
        advice = 'A question follows its evidence. To cite words, write {"quote": …}.'
        advice = f'Did you mean "{close}"?' if close else advice
        raise InputError(f'"evidence": no earlier step has the id "{name:.60}". {advice}')

    def _with_quote(self, quote: str, numbers: Iterable[int]) -> list[int]:
        """Compares as the exact reader does, so that what is found here can earn a yes."""
        unseen = self.steps[len(self._comparable) :]
        self._comparable += [comparable(step.observation) for step in unseen]
        wanted = comparable(quote)
        return [number for number in numbers if wanted in self._comparable[number]]


def _excerpt(text: str, quote: str) -> str:
    """What `oracle_memory` returns: the quote, and the words around it if it is very short."""

    def is_long(part: str) -> bool:
        tokens = Tokens(part)
        return tokens.count_words(0, len(tokens.tokens)) >= _FEWEST_WORDS

    if is_long(quote):
        return quote
    words = list(re.finditer(r"\S+", text))
    forms = [comparable(word[0]).rstrip() for word in words]
    ends, wanted = list(accumulate(map(len, forms))), comparable(quote).rstrip()
    start = f"{''.join(forms)} ".find(f"{wanted} ")
    first, last = bisect_right(ends, start), bisect_left(ends, start + len(wanted))
    for more in range(len(words) if start >= 0 else 0):
        around = words[max(0, first - more) : last + more + 1]
        if is_long(part := text[around[0].start() : around[-1].end()]):
            return part
    return text


def as_text(value: Any, key: str) -> str:
    """A number stands for its digits: ids and answers are often written so."""
    if value is None or value != value:  # pandas writes NaN.
        raise InputError(f'"{key}" is missing.')
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f'"{key}" must be text in quotes, not {value!r:.60}.')
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    _check(f'characters in "{key}"', len(text), MOST_CHARACTERS)
    return encodable(text.strip())


Text = Annotated[str, BeforeValidator(lambda value, info: as_text(value, info.field_name))]
"""A text in a pydantic model of a file's content."""


def _check(what: str, count: int, most: int) -> None:
    if count > most:
        raise InputError(f"past the limit of {most:,} {what}. Split it.")
