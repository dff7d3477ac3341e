"""Compares a replayed episode with its trace."""

import json
from itertools import zip_longest
from pathlib import Path
from typing import Any

from twagents.runner.playing.messages import Ended
from twagents.trace.files import read_trace

# Prompts are compared by the key of their saved reply, which leaves out dates.
_MAY_DIFFER = ("seconds", "messages", "reason")


def divergence(path: Path, replayed: Ended) -> str | None:
    """Where the two first differ, timings aside."""
    if replayed.status == "error":
        return replayed.reason.strip().rpartition("\n")[2]
    step = 0
    for old, new in zip_longest(_events(read_trace(path).as_bytes()), _events(replayed.trace)):
        if old != new:
            kind = (old or new)["event"]
            same_kind = old and new and new["event"] == kind
            fields = [key for key in old if old[key] != new.get(key)] if same_kind else ["kind"]
            return f"after step {step}, the {kind} event differs in {', '.join(fields)}."
        step = old.get("number", step)
    return None


def _events(trace: bytes) -> list[dict[str, Any]]:
    events = [json.loads(line) for line in trace.split(b"\n") if line]
    return [
        {key: value for key, value in event.items() if key not in _MAY_DIFFER}
        for event in events
        if event["event"] != "note"
    ]
