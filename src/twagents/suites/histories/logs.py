"""Reads a user's history: JSON Lines, of which each is a step or a question."""

import io
import json
import re
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from twagents.errors import InputError, at, explain
from twagents.suites.histories.drafting import MOST_LISTED, Draft, Text
from twagents.suites.histories.suite import FoundHistory

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_KEYS_NAMED = 10
_LIMITED = Field(max_length=MOST_LISTED)


def _iso_time(time: str) -> str:
    if not time:
        return time
    if _ISO_DATE.match(time):  # Python alone would take some counts of seconds for dates.
        with suppress(ValueError):
            datetime.fromisoformat(time)
            return time.replace(" ", "T", 1)
    raise ValueError(f'must be ISO 8601, such as "2026-03-01T09:30", not {time!r:.60}.')


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


class StepLine(BaseModel):
    text: Text
    id: Text = ""
    time: Annotated[Text, AfterValidator(_iso_time)] = ""


class QuestionLine(BaseModel):
    question: Text
    id: Text = ""
    ability: Text = ""
    evidence: list[Annotated[list[Text], _LIMITED]] = []
    """Sets of the ids of earlier steps. Any one set settles the question."""
    choices: Annotated[list[Annotated[Text, AfterValidator(_single_spaced)]], _LIMITED] = []
    answer: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _without_unscored_answer(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Without choices nothing is scored on the answer, so any form of it is allowed."""
        is_text = type(fields.get("answer")) in (str, int, float)
        return fields if is_text or fields.get("choices") else fields | {"answer": ""}

    @field_validator("evidence", mode="before")
    @classmethod
    def _as_sets(cls, evidence: Any) -> list[Any]:
        listed = evidence if isinstance(evidence, list) else [evidence]
        sets = [item for item in listed if isinstance(item, list)]
        if sets and (len(sets) < len(listed) or not all(sets)):
            raise ValueError("must be a list of ids, or a list of such lists, none empty.")
        return sets or [listed]

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if not self.question:
            raise ValueError('"question" is empty.')
        if not self.evidence and not self.choices:
            raise ValueError(
                'nothing can score this question. Give it "evidence", the ids of the steps that'
                ' settle it, or "choices" and an "answer".'
            )
        if self.choices:
            spellings = {choice.casefold(): choice for choice in self.choices if choice}
            if len(spellings) < max(2, len(self.choices)):
                raise ValueError('"choices" needs at least two, all different and none empty.')
            if not (answer := spellings.get(_single_spaced(self.answer).casefold())):
                fault = f"is {self.answer!r:.60}" if self.answer else "is missing"
                raise ValueError(f'"answer" {fault}. It must be the text of one of the choices.')
            self.answer = answer
        return self


_KINDS: dict[str, type[StepLine | QuestionLine]] = {"text": StepLine, "question": QuestionLine}
"""Each kind of line, by the key that only it has."""
_KEYS = {kind: tuple(model.model_fields) for kind, model in _KINDS.items()}


class _JsonObject(dict[str, Any]):
    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs
        """The keys and values as they were written. A dict hides a key that is there twice."""


_DECODER = json.JSONDecoder(object_pairs_hook=_JsonObject)


def read(text: str) -> list[FoundHistory]:
    draft = Draft()
    unused_keys: set[str] = set()
    empty_steps: dict[int, str] = {}
    for number, written in enumerate(io.StringIO(text), 1):
        # Files that were joined keep their byte order marks.
        if not (written := written.lstrip("\ufeff").strip()):
            continue
        with at(f"line {number}"):
            line, unused = _validated(_fields(written))
            unused_keys |= unused
            if isinstance(line, QuestionLine):
                _add_question(line, draft, empty_steps)
            elif line.text:
                draft.add_step(line.id or None, line.text, line.time or None)
            else:
                empty_steps[number] = line.id
    if not draft.questions:
        raise InputError('it has no question. Add lines like {"question": …, "evidence": [ids]}.')
    notices = []
    if unused_keys:
        names = ", ".join(f"{key!r:.40}" for key in sorted(unused_keys)[:_MOST_KEYS_NAMED])
        notices.append(f"{len(unused_keys)} key(s) are not used, and no memory sees them: {names}.")
    if empty_steps:
        count, first = len(empty_steps), min(empty_steps)
        notices.append(f"{count} step(s) with no text are left out, from line {first}.")
    return [FoundHistory(draft.history(), notices=tuple(notices))]


def _fields(written: str) -> dict[str, Any]:
    """A line's keys, in lower case, and their values."""
    advice = "A history has one whole JSON object on each line."
    try:
        parsed = _DECODER.decode(written)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(f"not valid JSON ({cause}). {advice}") from None
    except (ValueError, RecursionError):
        raise InputError("it has a number too long, or nesting too deep, to read.") from None
    if not isinstance(parsed, _JsonObject):
        raise InputError(f"not a JSON object. {advice}")
    pairs = [(key.strip().lower(), value) for key, value in parsed.pairs]
    fields: dict[str, Any] = {}
    for key, value in pairs:
        # A table that is saved as JSON Lines has every column in every line.
        if value in (None, "", [], {}):
            continue
        if key in fields and any(key in known for known in _KEYS.values()):
            raise InputError(f'"{key}" is there twice. Keep one.')
        fields[key] = value
    if not fields.keys() & _KINDS.keys():
        # An empty step is left out with a notice, and an empty question is refused.
        fields |= dict.fromkeys([key for key in _KINDS if key in dict(pairs)][:1], "")
    return fields


def _validated(fields: dict[str, Any]) -> tuple[StepLine | QuestionLine, set[str]]:
    """The line, and the keys that its kind has no use for."""
    kinds = [key for key in _KINDS if key in fields]
    if len(kinds) > 1:
        raise InputError(f'it has both "{kinds[0]}" and "{kinds[1]}". Give each a line of its own.')
    known = _KEYS[kinds[0]] if kinds else tuple(_KINDS)
    unused = fields.keys() - known
    for key in sorted(unused):
        meant = _closest(key, known)
        # Where a slip for "id" matters, evidence names an id that no step has.
        is_slip = meant not in (None, "id", *fields)
        if is_slip and (meant != "time" or _ISO_DATE.match(str(fields[key]))):
            raise InputError(f'no key "{key:.60}". Did you mean "{meant}"? If not, rename it.')
    if not kinds:
        raise InputError('a step needs "text", and a question needs "question". It has neither.')
    try:
        return _KINDS[kinds[0]].model_validate(fields), unused
    except ValidationError as error:
        raise InputError(explain(error)) from None


@lru_cache(maxsize=1024)
def _closest(key: str, known: tuple[str, ...]) -> str | None:
    return next(iter(get_close_matches(key, known, n=1, cutoff=0.75)), None)


def _add_question(line: QuestionLine, draft: Draft, empty_steps: dict[int, str]) -> None:
    for name in (name for names in line.evidence for name in names if name not in draft.numbers):
        if numbers := [number for number, empty in empty_steps.items() if empty == name]:
            raise InputError(f'"evidence": the step on line {numbers[-1]} has no text.')
        close = next((known for known in draft.numbers if known.lower() == name.lower()), None)
        advice = f'Did you mean "{close}"?' if close else "A question follows its evidence."
        raise InputError(f'"evidence": no earlier step has the id "{name:.60}". {advice}')
    draft.add_question(
        line.id or f"q{len(draft.questions) + 1}",
        line.evidence,
        text=line.question,
        ability=line.ability.lower() or "general",
        choices=tuple(line.choices),
        answer=line.answer or None,
    )
