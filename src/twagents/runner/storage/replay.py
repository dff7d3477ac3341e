"""Compares a replayed episode with its trace."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

from twagents.runner.playing.messages import Ended
from twagents.trace.events import Note
from twagents.trace.files import Trace, parse_trace, read_trace

# Prompts are compared by the key of their saved reply, which leaves out dates.
_MAY_DIFFER = {"seconds", "messages", "reason", "format", "conditions"}


def divergence(path: Path, replayed: Ended) -> str | None:
    """Where the two first differ, timings aside."""
    if replayed.status == "error":
        return replayed.reason.strip().rpartition("\n")[2]
    step = 0
    stored = _events(read_trace(path), exclude_unset=True)
    none: dict[str, Any] = {}
    for old, new in zip_longest(stored, _events(parse_trace(replayed.trace, path)), fillvalue=none):
        same_kind = old.get("event") == new.get("event")
        fields = [key for key in old if not _holds(new.get(key), old[key])]
        if fields or not same_kind:
            kind, what = (old or new)["event"], ", ".join(fields) if same_kind else "kind"
            return f"after step {step}, the {kind} event differs in {what}."
        step = old.get("number", step)
    return None


def _events(trace: Trace, *, exclude_unset: bool = False) -> list[dict[str, Any]]:
    return [
        {"event": it.event} | it.model_dump(exclude=_MAY_DIFFER, exclude_unset=exclude_unset)
        for it in (trace.start, *trace.events, trace.end)
        if not isinstance(it, Note)
    ]


def _holds(new: Any, old: Any) -> bool:
    """A trace of an earlier format lacks the fields that came later."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_holds(new.get(key), value) for key, value in old.items())
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(_holds, new, old))
    return bool(new == old)
