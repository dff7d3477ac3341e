"""Reads the JSON values of a file one at a time, so that a file of any size fits in memory."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from twagents.errors import InputError, at

MOST_CHARACTERS = 50_000_000
"""Of one value: a line, or an item of an array."""
_CHUNK = 2**20
_LONGEST_TOKEN = 16
# Files that were joined keep their byte order marks.
_SPACE = re.compile(r"[\s\ufeff]*")
_LINES_OF_LISTS = re.compile(r"\[.*\][ \t\r]*\n\s*[\[{]")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Record:
    value: Any
    place: str
    """Such as `line 3`."""
    span: tuple[int, int]
    """Its bytes in the file."""


def records(file: Path, decoder: json.JSONDecoder = _DECODER) -> Iterator[Record]:
    """The items of a file's one array, or else its values, such as those of JSON Lines."""
    with opened(file) as stream:
        cursor = _Cursor(stream, decoder)
        if cursor.peek() == "[" and not cursor.is_at(_LINES_OF_LISTS):
            yield from _items(cursor)
        while cursor.peek():
            yield cursor.record(f"line {cursor.line}")


def value_at(file: Path, span: tuple[int, int]) -> Any:
    """Reads one record again."""
    try:
        with file.open("rb") as stream:
            stream.seek(span[0])
            return json.loads(stream.read(span[1] - span[0]))
    except (OSError, ValueError):
        raise InputError("it changed during the run. Run the experiment again.") from None


@contextmanager
def opened(file: Path) -> Iterator[TextIO]:
    """A text file. Pass what is read from it to `utf8_size`."""
    try:
        if file.exists() and not file.is_file():
            raise InputError("not an ordinary file. A history is read more than once.")
        with file.open(encoding="utf-8", errors="surrogateescape", newline="") as stream:
            if "\0" in stream.read(4096):
                raise InputError(
                    "not UTF-8 text, as it has zero bytes. Save it as UTF-8 text, or unpack it."
                )
            stream.seek(0)
            yield stream
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def utf8_size(text: str, first_line: int = 1) -> int:
    """The bytes of a text from `opened`. Refuses one that was not UTF-8."""
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        raise InputError(f"line {line}: not UTF-8 text. Save the file as UTF-8.") from None


def _items(cursor: "_Cursor") -> Iterator[Record]:
    cursor.skip()
    number = 0
    while cursor.peek() not in ("]", ""):
        number += 1
        yield cursor.record(f"item {number}, on line {cursor.line}")
        if cursor.peek() == ",":
            cursor.skip()
        elif cursor.peek() not in ("]", ""):
            raise InputError(f"line {cursor.line}: not valid JSON (no comma after item {number}).")
    if not cursor.peek():
        raise InputError('not valid JSON (the array has no closing "]"). Was the file cut short?')
    cursor.skip()


class _Cursor:
    def __init__(self, stream: TextIO, decoder: json.JSONDecoder) -> None:
        self._stream, self._decoder = stream, decoder
        self._text, self._index, self._byte = "", 0, 0
        self.line = 1

    def peek(self) -> str:
        """Passes white space, and gives the next character. Empty at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._index)
            assert space
            self._move_to(space.end())
            if self._index < len(self._text) or not self._read_more():
                return self._text[self._index : self._index + 1]

    def is_at(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.match(self._text, self._index))

    def skip(self) -> None:
        self._move_to(self._index + 1)

    def record(self, place: str) -> Record:
        with at(place):
            value, end = self._decoded()
        start = self._byte
        self._move_to(end)
        return Record(value, place, (start, self._byte))

    def _decoded(self) -> tuple[Any, int]:
        while True:
            try:
                return self._decoder.raw_decode(self._text, self._index)
            except json.JSONDecodeError as error:
                near_the_end = len(self._text) - error.pos < _LONGEST_TOKEN
                is_cut = near_the_end or error.msg.startswith("Unterminated")
                if not (is_cut and self._read_more()):
                    raise InputError(self._explained(error)) from None
            except (ValueError, RecursionError):
                raise InputError("it has a number too long, or nesting too deep.") from None

    def _explained(self, error: json.JSONDecodeError) -> str:
        line = self.line + self._text.count("\n", self._index, error.pos)
        found = self._text[error.pos : error.pos + 20].partition("\n")[0]
        where = f"at {found!a}" if found else "at the end"
        where += f" on line {line}" if line != self.line else ""
        return (
            f"not valid JSON ({error.msg.removesuffix(' at')} {where}). "
            "The file must be JSON Lines or one JSON array."
        )

    def _move_to(self, index: int) -> None:
        passed = self._text[self._index : index]
        if len(passed) > MOST_CHARACTERS:
            raise _too_long()
        self._byte += utf8_size(passed, self.line)
        self.line += passed.count("\n")
        self._index = index

    def _read_more(self) -> bool:
        left = len(self._text) - self._index
        if left > MOST_CHARACTERS:
            raise _too_long()
        if more := self._stream.read(max(_CHUNK, left)):
            self._text, self._index = self._text[self._index :] + more, 0
        return bool(more)


def _too_long() -> InputError:
    return InputError(
        f"past the limit of {MOST_CHARACTERS:,} characters in one line or item. Split it."
    )
