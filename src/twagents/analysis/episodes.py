"""One row an episode: the contents of `episodes.csv`."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from twagents.analysis import diagnosis, play
from twagents.trace.events import (
    Answer,
    Asked,
    Call,
    Contents,
    Note,
    Played,
    Recall,
    Remember,
    ToolUse,
)
from twagents.trace.files import Trace

# Each column with its pandas type. Capitalised types can hold "unknown".
COLUMNS = {
    "agent": "object",
    "suite": "object",
    "game": "object",
    "repeat": "int64",
    "status": "object",
    "score": "int64",
    "max_score": "int64",
    "steps": "int64",
    "invalid_commands": "int64",
    "model_calls": "int64",
    "input_tokens": "Int64",
    "output_tokens": "Int64",
    "dollars": "float64",
    "contestant": "object",
    "remark": "object",
    "model": "object",
    "mode": "object",
    "options": "object",
    "seed": "int64",
    "cluster": "object",
    "part": "int64",
    "scored": "bool",
    "best_score": "int64",
    "watched_steps": "int64",
    "acting_calls": "int64",
    "acting_input_tokens": "Int64",
    "acting_output_tokens": "Int64",
    "remembering_calls": "int64",
    "remembering_input_tokens": "Int64",
    "remembering_output_tokens": "Int64",
    "faulty_calls": "int64",
    "tool_calls": "int64",
    "failed_tool_calls": "int64",
    "embedding_calls": "int64",
    "embedded_tokens": "Int64",
    "cut_steps": "int64",
    "unfound_steps": "int64",
    "cut_extractions": "int64",
    "recalls": "int64",
    "recalled_tokens": "int64",
    "dropped_items": "int64",
    "store_items": "Int64",
    "store_characters": "Int64",
    "distance": "Int64",
    "chance": "float64",
    **diagnosis.COLUMNS,
    "remember_seconds": "float64",
    "recall_seconds": "float64",
    "model_seconds": "float64",
    "embedding_seconds": "float64",
    "seconds": "float64",
    "reason": "object",
    "trace": "object",
    **play.COLUMNS,
}
COSTS = ["model_calls", "tokens", "acting_tokens", "remembering_tokens", "dollars"]
COSTS += ["remembering_dollars", "seconds", "own_seconds", "embedding_seconds"]


def episode_row(trace: Trace) -> dict[str, Any]:
    start, end, evidence = trace.start, trace.end, trace.start.evidence
    steps, calls = trace.of(Played), trace.of(Call)
    recalls, tools = trace.of(Recall), trace.of(ToolUse)
    contents = next(reversed(trace.of(Contents)), None)
    dollars = _total(call.dollars for call in calls)
    row = {
        "agent": start.agent,
        "suite": start.suite,
        "game": start.game,
        "repeat": start.repeat,
        "status": end.status,
        "score": 0 if end.status == "crashed" else end.score,
        "max_score": end.max_score,
        "steps": sum(step.by == "agent" for step in steps),
        "invalid_commands": sum(step.by == "agent" and step.invalid for step in steps),
        "model_calls": len(calls),
        "input_tokens": _total(call.input_tokens for call in calls),
        "output_tokens": _total(call.output_tokens for call in calls),
        "dollars": None if dollars is None else round(dollars, 10),
        "contestant": start.contestant,
        "remark": start.remark,
        "model": start.model,
        "mode": start.mode,
        "options": json.dumps(start.options, sort_keys=True, ensure_ascii=False),
        "seed": start.seed,
        "cluster": start.cluster,
        "part": start.part,
        "scored": start.scored,
        "best_score": max([end.score, *(step.score for step in steps)]),
        "watched_steps": sum(step.by == "script" for step in steps),
        "faulty_calls": sum(bool(call.faults) for call in calls),
        "tool_calls": len(tools),
        "failed_tool_calls": sum(tool.failed for tool in tools),
        "embedding_calls": end.embedding_calls,
        "embedded_tokens": end.embedded_tokens,
        "cut_steps": end.cut_steps,
        "unfound_steps": sum(note.name == "step_not_found" for note in trace.of(Note)),
        "cut_extractions": sum(note.name == "extraction_cut" for note in trace.of(Note)),
        "recalls": len(recalls),
        "recalled_tokens": sum(recall.tokens for recall in recalls),
        "dropped_items": sum(recall.dropped for recall in recalls),
        "store_items": contents.count if contents else None,
        "store_characters": contents.characters if contents else None,
        "distance": evidence.distance if evidence else None,
        "chance": evidence.chance if evidence else None,
        "remember_seconds": round(sum(event.seconds for event in trace.of(Remember)), 6),
        "recall_seconds": round(sum(recall.seconds for recall in recalls), 6),
        "model_seconds": round(sum(call.seconds for call in calls), 6),
        "embedding_seconds": end.embedding_seconds,
        "seconds": round(end.seconds, 6),
        "reason": _gist(
            end.reason, traceback=end.status == "crashed" or "Traceback (" in end.reason
        ),
    }
    for purpose in ("acting", "remembering"):
        own = [call for call in calls if call.purpose == purpose]
        row[f"{purpose}_calls"] = len(own)
        row[f"{purpose}_input_tokens"] = _total(call.input_tokens for call in own)
        row[f"{purpose}_output_tokens"] = _total(call.output_tokens for call in own)
    return row | play.measures(trace) | diagnosis.diagnose(trace)


def costs_by_budget(trace: Trace) -> dict[int | None, tuple]:
    """The `COSTS` that the episode would have if its questions were put at one budget only.

    Taking in the history counts in full at each budget. Without questions, the one key is None.
    """
    shared: list[Call | Recall] = []
    answering: dict[int | None, list[Call | Recall]] = defaultdict(list)
    pending: list[Call | Recall] = []
    before: list[Call | Recall] = []
    seconds = trace.end.seconds
    # Where a trace does not say what the embedder took, the memory's own time is unknown too.
    is_split = trace.end.embedding_seconds is not None
    embedding, remembered = trace.end.embedding_seconds or 0.0, _own_seconds(trace.of(Remember))
    for event in trace.events:
        if isinstance(event, Call | Recall):
            pending.append(event)
        elif isinstance(event, Asked):
            shared += pending
            pending, before = [], []
        elif isinstance(event, Answer):
            # An agent that ignores the budget is asked once, and its reads are recorded again.
            if not before or pending != [read for read in before if isinstance(read, Recall)]:
                before, seconds = pending, seconds - _seconds(pending)
                embedding -= _embedding_seconds(pending)
            answering[event.memory_tokens] += before
            pending = []
    costs = {}
    for budget, events in (answering or {None: []}).items():
        counted = (*shared, *pending, *events)
        calls = [event for event in counted if isinstance(event, Call)]
        acting = [call for call in calls if call.purpose == "acting"]
        remembering = [call for call in calls if call.purpose == "remembering"]
        tokens = map(_tokens, (calls, acting, remembering))
        dollars = (_total(call.dollars for call in own) for own in (calls, remembering))
        parts = (remembered + _own_seconds(counted), embedding + _embedding_seconds(events))
        split = (max(0, part) if is_split else None for part in parts)
        costs[budget] = (len(calls), *tokens, *dollars, max(0, seconds + _seconds(events)), *split)
    return costs


def _tokens(calls: Iterable[Call]) -> float | None:
    return _total(count for call in calls for count in (call.input_tokens, call.output_tokens))


def _seconds(events: Iterable[Call | Recall]) -> float:
    """A read's time includes the calls that the memory made for it."""
    return sum(
        event.seconds for event in events if isinstance(event, Recall) or event.purpose == "acting"
    )


def _embedding_seconds(events: Iterable[Call | Recall]) -> float:
    return sum(event.embedding_seconds for event in events if isinstance(event, Recall))


def _own_seconds(events: Iterable[Call | Recall | Remember]) -> float:
    """Of the memory's remembering and recalling, without the embedder."""
    timed = (event for event in events if not isinstance(event, Call))
    return sum(event.seconds - event.embedding_seconds for event in timed)


def _total(amounts: Iterable[float | None]) -> float | None:
    """One unknown amount makes the total unknown: a partial sum would look like a saving."""
    total: float = 0
    for amount in amounts:
        if amount is None:
            return None
        total += amount
    return total


def _gist(reason: str, traceback: bool) -> str:
    lines = reason.strip().splitlines() or [""]
    if traceback:
        # The exception follows the last indented line, and its message may span several.
        frames = [index for index, line in enumerate(lines[:-1]) if line.startswith("  ")]
        lines = lines[frames[-1] + 1 :] if frames else lines
    return " ".join(" ".join(lines).split())[:300]
