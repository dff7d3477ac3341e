"""Tables of each agent by itself: its results, its price, its failures."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import ALL, Runs, by_world

_RESULT = ["episodes", "worlds", "wins", "win_rate", "win_low", "win_high", "chance"]
_PRICES = ["dollars", "embedding_calls", "model_calls", "seconds"]
_MEANS = ["steps", "invalid_commands", "model_calls", "input_tokens", "output_tokens", "dollars"]


def summary(runs: Runs, by_suite: bool) -> pd.DataFrame:
    rows = []
    for agent, suite, frame in _games_by_agent(runs, by_suite):
        score = statistics.rate(by_world(frame, "normalised"))
        rows.append(
            agent_columns(agent)
            | {"suite": suite}
            | win_rate(frame)
            | {"score": score.mean, "score_low": score.low, "score_high": score.high}
            | {"best_score": _mean(by_world(frame, "normalised_best"))}
            | {column: per_result(frame, column) for column in _MEANS}
            | {
                "no_choice": int((frame.cause == "no_choice").sum()),
                "crashed": int((frame.status == "crashed").sum()),
                "errors": int((frame.status == "error").sum()),
                "not_played": agent.unplayed,
            }
        )
    columns = ["agent", "remark", "control", "suite", *_RESULT]
    columns += ["score", "score_low", "score_high", "best_score", *_MEANS]
    columns += ["no_choice", "crashed", "errors"]
    # The plan counts episodes by agent only.
    return pd.DataFrame(rows, columns=columns if by_suite else [*columns, "not_played"])


def costs(runs: Runs) -> pd.DataFrame:
    rows = []
    for agent in runs.agents.values():
        frame = runs.played[runs.played.agent == agent.name]
        usable = frame[frame.result]
        tokens = {
            f"{kind}tokens": per_result(frame, f"{kind}input_tokens")
            + per_result(frame, f"{kind}output_tokens")
            for kind in ("", "acting_", "remembering_")
        }
        rows.append(
            agent_columns(agent)
            | {"episodes": len(usable)}
            | tokens
            | {name: per_result(frame, name) for name in _PRICES}
            | _percentiles("remember", agent.remember_seconds)
            | _percentiles("recall", agent.recall_seconds)
            | {
                "store_items": usable.store_items.astype(float).mean(),
                "store_characters": usable.store_characters.astype(float).mean(),
                "crashed": int((frame.status == "crashed").sum()),
                "total_tokens": _sum(frame.input_tokens) + _sum(frame.output_tokens),
                "total_dollars": _sum(frame.dollars),
            }
        )
    columns = ["agent", "remark", "control", "episodes"]
    columns += ["tokens", "acting_tokens", "remembering_tokens"]
    columns += ["dollars", "embedding_calls", "remember_median_seconds", "remember_p95_seconds"]
    columns += ["recall_median_seconds", "recall_p95_seconds", "store_items", "store_characters"]
    columns += ["crashed", "total_tokens", "total_dollars", "model_calls", "seconds"]
    return pd.DataFrame(rows, columns=columns)


def causes(runs: Runs) -> pd.DataFrame:
    rows = []
    for agent, suite, frame in _games_by_agent(runs, True):
        probes = frame[frame.won.notna() & frame.chance.notna()]
        if len(probes):
            counts = Counter(probes.cause)
            rows.append(
                agent_columns(agent)
                | {"suite": suite, "episodes": len(probes), "wins": int(probes.won.sum())}
                | {cause: counts[cause] for cause in CAUSES}
            )
    columns = ["agent", "remark", "control", "suite", "episodes", "wins", *CAUSES]
    return pd.DataFrame(rows, columns=columns)


def dials(runs: Runs, shared: bool = False) -> pd.DataFrame:
    """Win rates at each value of every option that varies within a suite.

    `shared` keeps to the agents that played several values, and the games that all these finished.
    """
    rows = []
    for suite, whole in runs.finished.groupby("suite"):
        for dial, values in option_values(whole).items():
            if len(set(values.values())) < 2:
                continue
            frame = _shared_at_each(whole, whole.options.map(values)) if shared else whole
            frames = dict(list(frame.groupby([frame.agent, frame.options.map(values)], sort=False)))
            for agent in runs.agents.values():
                for value in sorted(set(values.values()), key=lambda at: (isinstance(at, str), at)):
                    if (agent.name, value) in frames:
                        where = {"suite": suite, "dial": dial, "value": value}
                        rows.append(
                            agent_columns(agent) | where | win_rate(frames[agent.name, value])
                        )
    columns = ["agent", "remark", "control", "suite", "dial", "value", *_RESULT]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(value=pd.Series([row["value"] for row in rows], dtype=object))


def _shared_at_each(frame: pd.DataFrame, value: pd.Series) -> pd.DataFrame:
    frame = frame[value.groupby(frame.agent).transform("nunique") > 1]
    players = frame.groupby(value, sort=False).agent.transform("nunique")
    return frame[frame.groupby("game").agent.transform("nunique") == players]


def option_values(frame: pd.DataFrame) -> dict[str, dict[str, float | str]]:
    """For each option, its value under each text of the `options` column."""
    values: dict[str, dict[str, float | str]] = {}
    for text in frame.options.unique():
        for option, value in json.loads(text).items():
            plain = isinstance(value, int | float | str) and not isinstance(value, bool)
            values.setdefault(option, {})[text] = value if plain else json.dumps(value)
    return dict(sorted(values.items()))


def _games_by_agent(
    runs: Runs, by_suite: bool
) -> Iterator[tuple[RecordedAgent, str, pd.DataFrame]]:
    played = runs.games
    for suite in runs.suites if by_suite else [ALL]:
        for agent in runs.agents.values():
            own = played.agent == agent.name
            frame = played[own & (played.suite == suite)] if by_suite else played[own]
            # An agent with no trace yet has a row, unless the run is one of histories.
            if len(frame) or not (by_suite or runs.has_histories):
                yield agent, suite, frame


def agent_columns(agent: RecordedAgent) -> dict[str, Any]:
    return {"agent": agent.name, "remark": agent.remark, "control": agent.control}


def win_rate(frame: pd.DataFrame) -> dict[str, Any]:
    frame = frame.loc[frame.won.notna(), ["cluster", "won", "chance"]]
    worlds = by_world(frame, "won")
    chance = _mean(by_world(frame, "chance")) if frame.chance.notna().all() else math.nan
    values = (len(frame), len(worlds), int(frame.won.sum()), *statistics.rate(worlds), chance)
    return dict(zip(_RESULT, values, strict=True))


def per_result(frame: pd.DataFrame, column: str) -> float:
    """The mean for an episode that has a result. Unknown if any amount is."""
    results = frame.result.sum()
    amounts = frame[column].to_numpy(dtype=float, na_value=math.nan)
    return float(amounts[frame.priced.to_numpy()].sum() / results) if results else math.nan


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else math.nan


def _sum(amounts: pd.Series) -> float:
    return float(amounts.astype(float).sum(skipna=False))


def _percentiles(name: str, tally: Counter[float]) -> dict[str, float]:
    median = p95 = math.nan
    if tally:
        weights = list(tally.values())
        median, p95 = np.quantile(list(tally), [0.5, 0.95], weights=weights, method="inverted_cdf")
    return {f"{name}_median_seconds": median, f"{name}_p95_seconds": p95}
