"""Reads a user's questions: from a log's lines, or from a file of their own."""

import ast
import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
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
from twagents.suites.histories.drafting import MOST_LISTED, Citation, Draft, Text, as_text
from twagents.suites.histories.fields import (
    DECODER,
    Fields,
    Pairs,
    fields_of,
    given,
    listed,
    refuse_slips,
    snake_case,
)
from twagents.suites.histories.records import opened, records, utf8_size
from twagents.suites.histories.shapes import refuse_other_suites
from twagents.suites.histories.times import iso_time, not_a_time

_LIMITED = Field(max_length=MOST_LISTED)
_ANSWER_KEYS = ("answers", "expected", "expected_answer", "ground_truth", "reference_answer")
_LIST_KEYS = ("evidence", "choices", "rubric", "answer", *_ANSWER_KEYS)


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


class QuestionLine(BaseModel):
    question: Text
    id: Text = ""
    ability: Text = ""
    evidence: list[Annotated[list[Citation], _LIMITED]] = []
    """Any one set settles the question."""
    choices: Annotated[list[Annotated[Text, AfterValidator(_single_spaced)]], _LIMITED] = []
    answer: Annotated[list[Text], _LIMITED] = []
    rubric: Annotated[list[Text], _LIMITED] = []
    unanswerable: bool = False
    time: str | None = None
    log: Text = ""
    """In a file of questions: the name of the log that it is about."""
    place: str
    unused: frozenset[str]
    """The keys of its line that mean nothing to us."""

    @field_validator("answer", "rubric", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> list[Any]:
        if isinstance(value, bool):
            return ["yes", "true"] if value else ["no", "false"]
        texts = value if isinstance(value, list) else [value]
        return [text for text in texts if text is not None and str(text).strip()]

    @field_validator("unanswerable", mode="before")
    @classmethod
    def _trimmed(cls, value: Any) -> Any:
        return (value.strip() or False) if isinstance(value, str) else value

    @field_validator("time", mode="before")
    @classmethod
    def _iso(cls, value: Any) -> str:
        if time := iso_time(value):
            return time
        raise ValueError(not_a_time(value))

    @field_validator("evidence", mode="before")
    @classmethod
    def _as_sets(cls, evidence: Any) -> list[list[Citation]]:
        items = evidence if isinstance(evidence, list) else [evidence]
        sets = [item for item in items if isinstance(item, list)]
        if sets and (len(sets) < len(items) or not all(sets)):
            raise ValueError("must be a list of ids, or a list of such lists, none empty.")
        return [list(map(_citation, each)) for each in sets or [items]]

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.unanswerable:
            if self.evidence or self.choices:
                raise ValueError('an unanswerable question has no "evidence" and no "choices".')
            self.answer, self.rubric = [], []  # They can only say "not mentioned".
        elif self.choices:
            self._check_choices()
        elif not (self.evidence or self.answer or self.rubric):
            unused = f" These keys are not read: {listed(self.unused)}." if self.unused else ""
            raise ValueError(
                'nothing can score this question. Give it an "answer", a "rubric" or "evidence", '
                f'or mark it "unanswerable".{unused}'
            )
        return self

    def _check_choices(self) -> None:
        spellings = {choice.casefold(): choice for choice in self.choices if choice}
        if len(spellings) < max(2, len(self.choices)):
            raise ValueError('"choices" needs at least two, all different and none empty.')
        written = " or ".join(self.answer)
        if not (answer := spellings.get(_single_spaced(written).casefold())):
            fault = f"is {written!r:.60}" if written else "is missing"
            raise ValueError(f'"answer" {fault}. It must be the text of one of the choices.')
        self.answer = [answer]

    def add_to(self, draft: Draft) -> None:
        draft.add_question(
            self.id or f"q{len(draft.questions) + 1}",
            self.evidence,
            text=self.question,
            ability=self.ability.lower() or "general",
            choices=self.choices,
            answer=next(iter(self.answer), None),
            other_answers=self.answer[1:],
            rubric=self.rubric,
            unanswerable=self.unanswerable,
            time=self.time,
        )


QUESTION_KEYS = tuple(key for key in QuestionLine.model_fields if key not in ("place", "unused"))


def question_of(line: Fields, place: str) -> QuestionLine:
    fields = given(line)
    if other := next((key for key in _ANSWER_KEYS if key in fields), None):
        fields.setdefault("answer", fields.pop(other))
    refuse_slips(fields, QUESTION_KEYS)
    if "question" not in line:
        raise InputError(f'a question needs "question". Its keys: {listed(line)}.')
    own = {"place": place, "unused": fields.keys() - QUESTION_KEYS}
    try:
        return QuestionLine.model_validate({"question": ""} | fields | own)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def read_questions(file: Path) -> list[QuestionLine]:
    """From JSON Lines, a JSON array, an object with `questions`, or a table."""
    questions = []
    with at(file):
        for place, value in _rows(file) if file.suffix.lower() in (".csv", ".tsv") else _json(file):
            with at(place):
                refuse_other_suites(value, "histories")
                if given(line := fields_of(value, QUESTION_KEYS)):
                    questions.append(question_of(line, place))
        if not questions:
            raise InputError("it has no question.")
    return questions


def _json(file: Path) -> Iterator[tuple[str, Any]]:
    for record in records(file, DECODER):
        inner = fields_of(record.value).get("questions") if isinstance(record.value, dict) else None
        if isinstance(inner, list):
            yield from ((f"question {number}", item) for number, item in enumerate(inner, 1))
        else:
            yield record.place, record.value


def _rows(file: Path) -> Iterator[tuple[str, Pairs]]:
    """The header is the first row with a cell `question`, which also tells the delimiter."""
    with opened(file) as stream:
        utf8_size(text := stream.read().removeprefix("\ufeff"))
    delimiter = max(",;\t|", key=lambda delimiter: len(_header(text, delimiter)))
    if not (header := _header(text, delimiter)):
        raise InputError('no row names a column "question". Add a header, as in question,answer.')
    rows = _reader(text, delimiter, strict=True)
    next(row for row in _reader_errors(rows) if row == header)
    for row in _reader_errors(rows):
        place, cells = f"line {rows.line_num}", [cell.strip() for cell in row]
        if row == header:
            continue
        names = [*header, *[""] * len(cells)]
        if any(cell and not name.strip() for name, cell in zip(names[1:], cells[1:], strict=False)):
            raise InputError(
                f"{place}: a cell has no column name. "
                f'Put a text that holds "{delimiter}" in double quotes.'
            )
        pairs = zip(map(snake_case, header), cells, strict=False)
        yield place, Pairs([(key, _cell(key, cell)) for key, cell in pairs if key])


def _reader(text: str, delimiter: str, *, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _reader_errors(rows: Any) -> Iterator[list[str]]:
    try:
        yield from rows
    except csv.Error as error:
        raise InputError(
            f"line {rows.line_num}: not valid CSV ({error}). Check the double quotes up to there."
        ) from None


def _header(text: str, delimiter: str) -> list[str]:
    rows = _reader_errors(_reader(text, delimiter))
    return next((row for row in rows if "question" in map(snake_case, row)), [])


def _cell(key: str, cell: str) -> Any:
    """A list is written as JSON, or as pandas writes one."""
    if key in _LIST_KEYS and cell.startswith(("[", "{") if key == "evidence" else "["):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return parse(cell)
    return cell


def _citation(item: Any) -> Citation:
    fields = given(fields_of(item)) if isinstance(item, dict) else {"id": item}
    texts = {key: as_text(fields[key], "evidence") for key in ("id", "quote") if key in fields}
    if len(texts) < len(fields) or not any(texts.values()):
        raise ValueError(f'needs an "id", a "quote" or both, and nothing else, not {item!r:.60}.')
    return Citation(**texts)
