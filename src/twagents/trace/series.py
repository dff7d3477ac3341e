"""Joins the episodes of a series, whose memory may quote any of the earlier ones."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from twagents.trace.events import Played, Start
from twagents.trace.files import Trace, read_ends, read_trace, trace_paths


class EarlierSteps:
    """Of one run. It reads nothing until an episode follows another."""

    def __init__(self, run: Path) -> None:
        self._run = run
        self._steps = cache(lambda path: read_trace(path).of(Played))
        self._paths: dict[tuple[str, str, int, int], Path] = {}

    def added_to(self, trace: Trace) -> Trace:
        start = trace.start
        if not start.part or not start.scored:
            return trace
        if not self._paths:
            starts = ((read_ends(path)[0], path) for path in trace_paths(self._run))
            self._paths = {_place(other, other.part): path for other, path in starts}
        paths = filter(None, (self._paths.get(_place(start, part)) for part in range(start.part)))
        return replace(trace, earlier_steps=[step for path in paths for step in self._steps(path)])


def _place(start: Start, part: int) -> tuple[str, str, int, int]:
    return start.agent, start.cluster, start.repeat, part
