"""A history of version 1 as it is stored: in the cache, or frozen in the package."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from pydantic import BaseModel

from twagents.protocols import Step
from twagents.suites.suite import History
from twagents.trace.evidence import Question


class _Stored(BaseModel):
    steps: list[str]
    questions: tuple[Question, ...]


def as_bytes(history: History) -> bytes:
    texts = [step.observation for step in history.steps]
    stored = _Stored(steps=texts, questions=history.questions)
    return stored.model_dump_json(exclude_defaults=True).encode()


def from_bytes(content: bytes) -> History:
    stored = _Stored.model_validate_json(content)
    return History(tuple(as_steps(stored.steps)), stored.questions)


def as_steps(texts: Iterable[str]) -> Iterator[Step]:
    """A session is a visit: the steps in a row whose first line names one house."""
    visits = groupby(enumerate(texts), lambda numbered: numbered[1].partition("\n")[0])
    for visit, (_, steps) in enumerate(visits, 1):
        for number, text in steps:
            yield Step(number, None, text, watched=True, session=str(visit))
