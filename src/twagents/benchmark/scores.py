"""The figures of `scores.json`. None stands for one that can't be given."""

import math
from typing import Any

import pandas as pd

from twagents.analysis.outcomes import estimate, measured
from twagents.analysis.runs import Runs, per_result
from twagents.analysis.tables import misstated, recalled_text
from twagents.benchmark.definition import ERRANDS_1

FORMAT = 2
_COSTS = ("seconds", "own_seconds", "embedding_seconds", "model_calls", "tokens", "dollars")


def measure_of(runs: Runs) -> str:
    """What `score` is a share of: errands done where all games are errands, and else recalled."""
    return "done" if set(runs.played.base_suite) == {ERRANDS_1.name} else "recalled"


def agent_scores(runs: Runs, name: str) -> dict[str, Any]:
    """One entry of `agents`, for the agent that `runs.families` has under this name."""
    played, spent = runs.played[runs.played.family == name], runs.spent[runs.spent.family == name]
    troubles = {
        "errors": int((played.status == "error").sum()),
        "crashes": int((played.status == "crashed").sum()),
        "not_played": sum(agent.unplayed for agent in runs.agents.values() if agent.family == name),
    }
    # A score on some of the histories would pass for the benchmark's.
    whole = not troubles["errors"] and not troubles["not_played"]
    asked = runs.asked[(runs.asked.agent == name) & whole]
    sent = runs.sent[(runs.sent.agent == name) & whole]
    recalled, correct = measured(asked, "recalled"), measured(asked, "correct")
    is_of_errands = measure_of(runs) == "done"
    scored = measured(sent, "done").assign(reworded=None) if is_of_errands else recalled
    # An errand's choices have recalled text too.
    read = runs.read[(runs.read.agent == name) & whole] if is_of_errands else asked
    return _score(scored) | {
        **_numbers(recalled_text(read)),
        "correct": _score(correct) | _numbers(misstated(asked)) if len(correct) else None,
        "role": runs.families[name].role,
        "histories": (sent if is_of_errands else asked).game.nunique(),
        "questions": recalled.task.nunique(),
        "errands": sent.task.nunique(),
        **troubles,
        "cost_by_budget": {
            str(budget): {cost: _number(per_result(own, cost)) for cost in _COSTS}
            for budget, own in spent.groupby("memory_tokens")
        },
        "seconds": _number(played.seconds.sum()),
        "model_calls": int(played.model_calls.sum()),
        "embedding_calls": int(played.embedding_calls.sum()),
        "embedding_seconds": _number(played.embedding_seconds.sum(skipna=False)),
        "embedded_tokens": _total(played.embedded_tokens),
        "tokens": _total(played.input_tokens + played.output_tokens),
    }


def _score(rows: pd.DataFrame) -> dict[str, Any]:
    def parts(column: str) -> dict[str, float | None]:
        return {str(value): _number(estimate(own).mean) for value, own in rows.groupby(column)}

    score, wording = estimate(rows), parts("reworded")
    return {
        "score": _number(score.mean),
        "low": _number(score.low),
        "high": _number(score.high),
        "unknown": _number(score.unknown),
        "by_budget": parts("memory_tokens"),
        "by_ability": parts("ability"),
        "reworded": wording.get("True"),
        "not_reworded": wording.get("False"),
    }


def _total(counts: pd.Series) -> int | None:
    """Unknown if any count is."""
    total = counts.astype(float).sum(skipna=False)
    return None if math.isnan(total) else int(total)


def _numbers(values: dict[str, float]) -> dict[str, float | None]:
    return {name: _number(value) for name, value in values.items()}


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 6)
