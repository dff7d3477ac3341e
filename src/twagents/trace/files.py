"""Traces on disk: `<run>/<agent>/<episode>.jsonl`, one event a line, or that gzipped."""

import codecs
import gzip
import io
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from twagents.errors import InputError
from twagents.trace.conditions import ROLES_IN_FORMAT_1
from twagents.trace.events import EVENT, FORMAT, End, Event, Played, Start
from twagents.trace.gaps import gap_in
from twagents.trace.repeats import MARK, Packer, Unpacker
from twagents.writing import write_whole

MOST_UNPACKED = 500_000_000
_parse = EVENT.validator.validate_json
_WAY_OUT = "Repair the file, or delete it to play the episode again."
_LINES = "lines"
"""A field of the last line: how many the trace has."""
_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Trace:
    """One whole episode. `events` lie between `start` and `end`."""

    start: Start
    events: list[Event]
    end: End
    earlier_steps: Sequence[Played] = ()
    """Those of the series' earlier episodes, which its memory may quote. `Results` adds them."""

    def of(self, kind: type[_Kind]) -> list[_Kind]:
        return list(self._by_kind.get(kind, ()))

    @cached_property
    def _by_kind(self) -> dict[type, list[Any]]:
        """Analysis asks for each kind many times, and pydantic makes `isinstance` slow."""
        by_kind = defaultdict(list)
        for event in self.events:
            by_kind[type(event)].append(event)
        return by_kind

    def as_bytes(self) -> bytes:
        packer = Packer()
        events: Iterable[Event] = (self.start, *self.events)
        end = self.end.model_dump(mode="json") | {_LINES: len(self.events) + 2}
        # `join` would first hold every line as an object of its own.
        lines = io.BytesIO()
        lines.writelines(_line(event, packer) + b"\n" for event in events)
        lines.write(to_json(end) + b"\n")
        return lines.getvalue()


def trace_paths(run: Path) -> list[Path]:
    """Of a trace that is there both plain and gzipped, as `gzip -k` leaves it, the gzipped one."""
    paths = {path.with_suffix(""): path for path in run.glob("[!.]*/[!.]*.jsonl.gz")}
    return sorted(({path: path for path in run.glob("[!.]*/[!.]*.jsonl")} | paths).values())


def write_trace(path: Path, data: bytes) -> None:
    write_whole(path, gzip.compress(data) if path.suffix == ".gz" else data)


def read_trace(path: Path, parsed: dict[bytes, Event] | None = None) -> Trace:
    """Traces that are given one `parsed` share the events of the lines that they have in common."""
    return parse_trace(_bytes_of(path), path, parsed)


def parse_trace(data: bytes, path: Path, parsed: dict[bytes, Event] | None = None) -> Trace:
    """`path` is what messages call it."""
    unpacker, is_packed = Unpacker(), MARK in data
    events: list[Event] = []
    lines = data.splitlines()
    for number, line in enumerate(lines, 1):
        try:
            if parsed and (event := parsed.get(line)):
                events.append(event)
            elif is_packed and MARK in line:
                events.append(EVENT.validate_python(unpacker.unpack(from_json(line))))
            elif line and not line.isspace():
                events.append(_parse(line))
                if parsed is not None:
                    parsed[line] = events[-1]
        except ValueError as error:
            # A later format may have events that this one lacks.
            if events and isinstance(events[0], Start):
                _check_format(events[0], path)
            raise InputError(f"{path}: {_fault(data, number, error)}") from None
    start, end = (events[0], events[-1]) if events else (None, None)
    middle = events[1:-1]
    if (
        not isinstance(start, Start)
        or not isinstance(end, End)
        or not {Start, End}.isdisjoint(map(type, middle))
    ):
        raise InputError(f"{path}: not one whole episode. {_WAY_OUT}")
    start = _current(start, path)
    written = from_json(next(line for line in reversed(lines) if line.strip())).get(_LINES)
    if written not in (None, len(events)):
        raise InputError(f"{path}: damaged: it has {len(events)} of {written} lines. {_WAY_OUT}")
    if written is None and start.format < 3 and (gap := gap_in(start, middle, end)):
        raise InputError(f"{path}: damaged: the line of {gap} is missing. {_WAY_OUT}")
    return Trace(start, middle, end)


def read_ends(path: Path) -> tuple[Start, End]:
    """The first and last event. Damage between them goes unnoticed."""
    data = _bytes_of(path).strip()
    last_break = data.rfind(b"\n")
    with suppress(ValueError):
        start, end = _parse(data[: data.index(b"\n")]), _parse(data[last_break:])
        if isinstance(start, Start) and isinstance(end, End):
            return _current(start, path), end
    # This names the damage.
    trace = read_trace(path)
    return trace.start, trace.end


def _line(event: Event, packer: Packer) -> bytes:
    packed = packer.pack(event)
    return to_json(packed, inf_nan_mode="null") if packed else EVENT.dump_json(event)


def _current(start: Start, path: Path) -> Start:
    _check_format(start, path)
    if start.format == 1:
        start.role = ROLES_IN_FORMAT_1.get(start.contestant, "memory")
    return start


def _check_format(start: Start, path: Path) -> None:
    if start.format > FORMAT:
        raise InputError(f"{path}: trace format {start.format} needs a newer twagents.")


def _fault(data: bytes, number: int, error: ValueError) -> str:
    try:
        data.decode()
    except UnicodeDecodeError as undecoded:
        # A file that was cut inside a character is damaged, and not in another encoding.
        if undecoded.end < len(data):
            return "not UTF-8 text. Save it as UTF-8."
    cause = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
    return f"line {number} is not a trace event ({cause}). {_WAY_OUT}"


def _bytes_of(path: Path) -> bytes:
    try:
        data = _gunzipped(path) if path.suffix == ".gz" else path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    return data.removeprefix(codecs.BOM_UTF8)


def _gunzipped(path: Path) -> bytes:
    data = bytearray()
    try:
        with gzip.open(path) as file:
            while len(data) <= MOST_UNPACKED and (block := file.read(2**20)):
                data += block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error}). {_WAY_OUT}") from None
    if len(data) > MOST_UNPACKED:
        raise InputError(f"{path}: unpacks to more than {MOST_UNPACKED:,} bytes. Unpack it first.")
    return bytes(data)
