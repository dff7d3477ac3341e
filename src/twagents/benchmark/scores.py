"""The figures of `scores.json`. None stands for one that can't be given."""

import math
from typing import Any

import pandas as pd

from twagents.analysis.outcomes import estimate, measured
from twagents.analysis.runs import Runs, per_result
from twagents.analysis.tables import recalled_text

FORMAT = 2
_COSTS = ("seconds", "model_calls", "tokens", "dollars")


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
    recalled, correct = measured(asked, "recalled"), measured(asked, "correct")
    tokens = (played.input_tokens + played.output_tokens).astype(float).sum(skipna=False)
    return _score(recalled) | {
        **{name: _number(value) for name, value in recalled_text(asked).items()},
        "correct": _score(correct) if len(correct) else None,
        "role": runs.families[name].role,
        "histories": asked.game.nunique(),
        "questions": recalled.task.nunique(),
        **troubles,
        "cost_by_budget": {
            str(budget): {cost: _number(per_result(own, cost)) for cost in _COSTS}
            for budget, own in spent.groupby("memory_tokens")
        },
        "seconds": _number(played.seconds.sum()),
        "model_calls": int(played.model_calls.sum()),
        "embedding_calls": int(played.embedding_calls.sum()),
        "tokens": None if math.isnan(tokens) else int(tokens),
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


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 6)
