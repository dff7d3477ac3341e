"""A verdict of a stored run may change only together with the reader's version."""

import hashlib
from pathlib import Path

from twagents.reader import VERSION, readings
from twagents.trace.files import read_trace, trace_paths

ROOT = Path(__file__).parents[2]
RUNS = [
    "tests/stored/1d60718/probes",
    "tests/stored/1ab10b7/mixed",
    "tests/stored/1ab10b7/bench",
    "logs/reference",
]
# Add a line for a new version, and change none: published scores name them.
VERDICTS = {2: "f12e9ab197e6ca7e"}


def test_the_stored_runs_have_the_verdicts_of_this_version():
    verdicts = [
        reading.recalled
        for run in RUNS
        for path in trace_paths(ROOT / run)
        for reading in readings(read_trace(path))
    ]
    assert set(verdicts) == {True, False, None}
    digest = hashlib.sha256(repr(verdicts).encode()).hexdigest()[:16]
    assert VERDICTS.get(VERSION) == digest, "A verdict changed. Raise twagents.reader.VERSION."
