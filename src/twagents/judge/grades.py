"""`grades.json`: what a run's judge said of each reply, and how it did in its own check."""

from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from twagents.errors import InputError, explain
from twagents.trace.evidence import Question

FILE = "grades.json"
FORMAT = 1
MOST_ERRORS = 0.2
"""Above this share of errors of either kind, nothing is ranked on a judge."""

Kind = Literal["reply", "right", "other_answer", "changed", "vague"]
"""An agent's reply, or an answer of the check: a right one, or one of three wrong ones."""


class Case(BaseModel):
    """All that a judge is shown. It names no agent, so equal replies get one grade."""

    model_config = ConfigDict(frozen=True)

    question: str
    accepted: tuple[str, ...] = ()
    rubric: tuple[str, ...] = ()
    unanswerable: bool = False
    reply: str

    @classmethod
    def of(cls, question: Question, reply: str) -> Self:
        return cls(
            question=question.text,
            accepted=question.accepted,
            rubric=question.rubric,
            unanswerable=question.unanswerable,
            reply=reply,
        )


class Grade(BaseModel):
    case: Case
    kind: Kind
    correct: bool | None
    """None if the judge gave no grade that can be read."""
    said: str
    input_tokens: int | None
    output_tokens: int | None
    dollars: float | None
    seconds: float


class Errors(NamedTuple):
    """Of the check's answers of one kind. One that got no grade is an error."""

    made: int
    of: int

    @property
    def rate(self) -> float:
        return self.made / self.of if self.of else float("nan")


class Grades(BaseModel):
    format: int = FORMAT
    judge: str
    version: int
    """Of the judge's prompt."""
    is_checked: bool
    """Whether the judge has graded all of its check."""
    grades: list[Grade]

    def correct(self, question: Question, reply: str) -> bool | None:
        return self._of_replies.get(Case.of(question, reply))

    @cached_property
    def _of_replies(self) -> dict[Case, bool | None]:
        return {grade.case: grade.correct for grade in self.grades if grade.kind == "reply"}

    @cached_property
    def right_rejected(self) -> Errors:
        return self._errors("right", expected=True)

    @cached_property
    def wrong_accepted(self) -> Errors:
        return self._errors("other_answer", "changed", "vague", expected=False)

    @cached_property
    def vague_accepted(self) -> Errors:
        """A part of `wrong_accepted`."""
        return self._errors("vague", expected=False)

    def _errors(self, *kinds: Kind, expected: bool) -> Errors:
        said = [grade.correct for grade in self.grades if grade.kind in kinds]
        return Errors(len(said) - said.count(expected), len(said))

    @property
    def passed(self) -> bool:
        errors = self.right_rejected, self.wrong_accepted
        return self.is_checked and all(kind.rate <= MOST_ERRORS for kind in errors)


def read_grades(run: Path) -> Grades | None:
    """None if the run has no judge."""
    file = run / FILE
    if not file.exists():
        return None
    way_out = "Delete it, and run the experiment again: the judge's replies are saved."
    try:
        grades = Grades.model_validate_json(file.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(f"{file}: damaged ({explain(error)}) {way_out}") from None
    if grades.format > FORMAT:
        raise InputError(f"{file}: format {grades.format} needs a newer twagents.")
    return grades
