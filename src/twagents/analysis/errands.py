"""One row for each agent, errand and budget: the contents of `errands.csv`."""

from collections.abc import Iterator
from typing import Any

from twagents.reader.errands import errand_results
from twagents.trace.files import Trace

COLUMNS = {
    "agent": "object",
    "game": "object",
    "errand": "object",
    "kind": "object",
    "memory_tokens": "int64",
    "done": "boolean",
    "steps": "int64",
    "shortest": "int64",
    "cause": "object",
    "allowance": "int64",
    "player": "object",
    "suite": "object",
    "repeat": "int64",
    "cluster": "object",
    "mode": "object",
    "status": "object",
    "label": "object",
    "goal": "object",
}


def errand_rows(trace: Trace) -> Iterator[dict[str, Any]]:
    start = trace.start
    for result in errand_results(trace):
        errand = result.errand
        yield {
            "agent": start.family or start.agent,
            "game": start.game,
            "errand": errand.id,
            "kind": errand.kind,
            "memory_tokens": result.memory_tokens,
            "done": result.done,
            "steps": errand.steps,
            "shortest": errand.shortest,
            "cause": result.cause,
            "allowance": errand.allowance,
            "player": "rule" if start.rule_player else start.model,
            "suite": start.suite,
            "repeat": start.repeat,
            "cluster": start.cluster,
            "mode": start.mode,
            "status": trace.end.status,
            "label": start.agent,
            "goal": errand.goal,
        }
