"""Puts a history together from a file's steps and questions, within the limits of size."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from twagents.errors import InputError
from twagents.protocols import Step
from twagents.suites.suite import History
from twagents.trace.evidence import Passage, Question
from twagents.writing import encodable

MOST_STEPS = 200_000
MOST_QUESTIONS = 10_000
MOST_CHARACTERS = 100_000
MOST_LISTED = 100
"""The most steps of evidence, and the most choices, that one question may have."""
MOST_EVIDENCE = 50_000_000
"""Characters. Each question in a trace holds the text of its evidence."""


class Draft:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.questions: dict[str, Question] = {}
        self.numbers: dict[str, int] = {}
        """The number of each step that has an id."""
        self._evidence = 0

    def add_step(
        self,
        name: str | None,
        text: str,
        time: str | None,
        role: str | None = None,
        session: str | None = None,
    ) -> None:
        _check("steps in a history", len(self.steps) + 1, MOST_STEPS)
        if name in self.numbers:
            raise InputError(f'an earlier step has the id "{name:.60}" too. Give each its own.')
        if name is not None:
            self.numbers[name] = len(self.steps)
        self.steps.append(Step(len(self.steps), None, text, True, time, role, session))

    def add_question(self, name: str, evidence: Sequence[Sequence[str]], **fields: Any) -> None:
        """Adds a question after the steps so far, which must have all the ids of its evidence."""
        _check("questions in a history", len(self.questions) + 1, MOST_QUESTIONS)
        _check("steps of evidence for a question", sum(map(len, evidence)), MOST_LISTED)
        _check("choices for a question", len(fields.get("choices", ())), MOST_LISTED)
        if name in self.questions:
            raise InputError(f'an earlier question has the id "{name:.60}" too. Give each its own.')
        sets = tuple(map(self._passages, evidence))
        self._evidence += sum(len(passage.text) for each in sets for passage in each)
        _check("characters of evidence in a history", self._evidence, MOST_EVIDENCE)
        after = len(self.steps) - 1
        self.questions[name] = Question(id=name, after=after, evidence=sets, **fields)

    def history(self) -> History:
        return History(tuple(self.steps), tuple(self.questions.values()), is_chat=True)

    def _passages(self, names: Iterable[str]) -> tuple[Passage, ...]:
        numbers = sorted({self.numbers[name] for name in names})
        return tuple(
            Passage(text=self.steps[number].observation, step=number) for number in numbers
        )


def as_text(value: Any, key: str) -> str:
    """A number stands for its digits: ids and answers are often written so."""
    if value is None:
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
