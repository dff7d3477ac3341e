"""Tables of free play: how each agent played, and why its quests failed."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import Runs, by_world
from twagents.analysis.summary import agent_columns, win_rate

CAUSES = {
    "not_seen": "never seen",
    "not_in_prompt": "not recalled",
    "stale": "outdated",
    "not_used": "recalled, not used",
    "guessed": "guessed",
    "crashed": "crashed",
    "undetermined": "undetermined",
}
"""Those of `diagnosis.CAUSES` that a quest can have."""
_MEANS = ("progress", "rooms_reentered", "failed_again", "recipe_reread", "unread")


def play(runs: Runs) -> pd.DataFrame:
    """For each suite, on the games that all its agents played."""
    rows = [
        agent_columns(agent)
        | {"suite": suite}
        | win_rate(frame)
        | _steps(frame, agent.conditions.shared.get("max_steps") or 0)
        | {column: _mean(by_world(frame, column)) for column in _MEANS}
        for agent, suite, frame in _free_play(runs)
    ]
    columns = ["agent", "remark", "control", "suite", "episodes", "worlds", "wins", "win_rate"]
    columns += ["win_low", "win_high", "steps", "steps_low", "steps_high", "steps_ratio", *_MEANS]
    return pd.DataFrame(rows, columns=columns)


def causes(runs: Runs) -> pd.DataFrame:
    """No rows for a suite in which no quest has a cause."""
    played = list(_free_play(runs))
    failed = {suite for _, suite, frame in played if frame.cause.notna().any()}
    rows = [
        agent_columns(agent)
        | {"suite": suite, "episodes": len(frame), "wins": int(frame.won.sum())}
        | {cause: Counter(frame.cause)[cause] for cause in CAUSES}
        for agent, suite, frame in played
        if suite in failed
    ]
    columns = ["agent", "remark", "control", "suite", "episodes", "wins", *CAUSES]
    return pd.DataFrame(rows, columns=columns)


def _free_play(runs: Runs) -> Iterator[tuple[RecordedAgent, str, pd.DataFrame]]:
    games = runs.shared
    free = games[(games["mode"] == "free") & games.won.notna() & games.chance.isna()]
    for suite, frame in free.groupby("suite"):
        for name, agent in runs.agents.items():
            if len(own := frame[frame.agent == name]):
                yield agent, str(suite), own


def _steps(frame: pd.DataFrame, max_steps: int) -> dict[str, Any]:
    """A game that was not won counts as all the steps allowed, or losing early would look quick."""
    limit = max(max_steps, frame.steps.max(), 1)
    shares = frame.assign(share=frame.steps.where(frame.won == 1, limit) / limit)
    mean, low, high = (limit * it for it in statistics.rate(by_world(shares, "share")))
    won = frame[(frame.won == 1) & frame.walkthrough_steps.notna()]
    ratio = won.steps.sum() / won.walkthrough_steps.sum() if len(won) else math.nan
    return {"steps": mean, "steps_low": low, "steps_high": high, "steps_ratio": ratio}


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else math.nan
