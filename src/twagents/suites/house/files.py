"""A history as a compressed file: in the cache, or frozen in the package."""

import hashlib
import lzma
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel

from twagents.protocols import Step
from twagents.suites.suite import History
from twagents.trace.evidence import Question
from twagents.writing import write_whole


class _Stored(BaseModel):
    steps: list[str]
    questions: tuple[Question, ...]


def write_history(path: Path, history: History) -> str:
    """Returns its digest."""
    write_whole(path, lzma.compress(_content(history)))
    return digest_of(history)


def digest_of(history: History) -> str:
    """Of its content, so that it does not depend on the compressor."""
    return hashlib.sha256(_content(history)).hexdigest()


def _content(history: History) -> bytes:
    texts = [step.observation for step in history.steps]
    stored = _Stored(steps=texts, questions=history.questions)
    return stored.model_dump_json(exclude_defaults=True).encode()


def read_history(path: Path, digest: str = "") -> History | None:
    """None if the file is missing or damaged, or if its content has another digest."""
    try:
        content = lzma.decompress(path.read_bytes())
        stored = _Stored.model_validate_json(content)
    except (FileNotFoundError, lzma.LZMAError, ValueError):
        return None
    if digest and hashlib.sha256(content).hexdigest() != digest:
        return None
    return History(tuple(as_steps(stored.steps)), stored.questions)


def as_steps(texts: Iterable[str]) -> Iterator[Step]:
    """A session is a visit: the steps in a row whose first line names one house."""
    visits = groupby(enumerate(texts), lambda numbered: numbered[1].partition("\n")[0])
    for visit, (_, steps) in enumerate(visits, 1):
        for number, text in steps:
            yield Step(number, None, text, watched=True, session=str(visit))
