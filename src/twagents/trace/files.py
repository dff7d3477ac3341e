"""Traces on disk: `<run>/<agent>/<episode>.jsonl`, one event a line, or that gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from twagents.errors import InputError
from twagents.trace.conditions import ROLES_IN_FORMAT_1
from twagents.trace.events import FORMAT, End, Event, Start
from twagents.writing import write_whole

MOST_UNPACKED = 500_000_000
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Trace:
    """One whole episode. `events` lie between `start` and `end`."""

    start: Start
    events: list[Event]
    end: End

    def of(self, kind: type[_Kind]) -> list[_Kind]:
        return [event for event in self.events if isinstance(event, kind)]

    def as_bytes(self) -> bytes:
        events: Iterable[Event] = (self.start, *self.events, self.end)
        return b"".join(_EVENT.dump_json(event) + b"\n" for event in events)


def trace_paths(run: Path) -> list[Path]:
    return sorted([*run.glob("*/*.jsonl"), *run.glob("*/*.jsonl.gz")])


def write_trace(path: Path, data: bytes) -> None:
    write_whole(path, gzip.compress(data) if path.suffix == ".gz" else data)


def read_trace(path: Path) -> Trace:
    try:
        lines = io.TextIOWrapper(io.BytesIO(_bytes_of(path)), "utf-8-sig").read().split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    events: list[Event] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            event = _EVENT.validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise InputError(f"{path}: line {number} is not a trace event ({cause}).") from None
        if isinstance(event, Start) and event.format > FORMAT:
            raise InputError(f"{path}: trace format {event.format} needs a newer twagents.")
        if isinstance(event, Start) and event.format == 1:
            event.role = ROLES_IN_FORMAT_1.get(event.contestant, "memory")
        events.append(event)
    start, end = (events[0], events[-1]) if events else (None, None)
    middle = events[1:-1]
    if (
        not isinstance(start, Start)
        or not isinstance(end, End)
        or any(isinstance(event, Start | End) for event in middle)
    ):
        raise InputError(f"{path}: not one whole episode. Delete the file to play it again.")
    return Trace(start, middle, end)


def _bytes_of(path: Path) -> bytes:
    if path.suffix != ".gz":
        return path.read_bytes()
    data = bytearray()
    try:
        with gzip.open(path) as file:
            while len(data) <= MOST_UNPACKED and (block := file.read(2**20)):
                data += block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error}).") from None
    if len(data) > MOST_UNPACKED:
        raise InputError(f"{path}: unpacks to more than {MOST_UNPACKED:,} bytes. Unpack it first.")
    return bytes(data)
