"""Traces on disk: `<run>/<agent>/<episode>.jsonl`, one event a line."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from twagents.errors import InputError
from twagents.trace.events import FORMAT, End, Event, Start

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
    return sorted(run.glob("*/*.jsonl"))


def write_whole(path: Path, data: bytes) -> None:
    """Writes a file so that a kill or a full disk leaves the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_trace(path: Path) -> Trace:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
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
