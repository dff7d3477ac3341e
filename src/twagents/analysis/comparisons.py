"""Paired differences in wins and scores, corrected for how many are tested."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.runs import ALL, Runs

ESTABLISHED = "established"
NOT_ESTABLISHED = "not established"
LIMITED = "limited by the model"
OVER_BUDGET = "limited by the budget"
UNPAIRED = "no games in common"

TEST_COLUMNS = {
    "difference": "float64",
    "low": "float64",
    "high": "float64",
    "p": "float64",
    "p_holm": "float64",
    "finding": "object",
}
_COLUMNS = {
    "suite": "object",
    "measure": "object",
    "agent": "object",
    "other": "object",
    **TEST_COLUMNS,
    "more_games": "Int64",
    "games": "int64",
    "worlds": "int64",
    "unpaired": "int64",
    "token_ratio": "float64",
}
MEASURES = {"win_rate": "won", "score": "normalised"}


class Pairing:
    """For each agent, one value per game: the mean of its repeats, or NaN if it has none."""

    def __init__(self, runs: Runs, group: str) -> None:
        played = runs.games
        own = played.agent.isin([agent.name for agent in runs.groups[group]])
        frame = played.loc[own, ["agent", "game", "suite", "cluster", "scored", "status"]].assign(
            won=played.won[own],
            normalised=played.normalised[own],
            tokens=(played.input_tokens + played.output_tokens)[own].astype(float),
        )
        games = frame.groupby(["suite", "game"]).scored.any()
        self._suites = games.index.get_level_values("suite")
        self._values: dict[tuple[str, str], np.ndarray] = {}
        for agent, episodes in frame[frame.status != "error"].groupby("agent"):
            by_game = episodes.groupby(["suite", "game"])
            means = by_game[["won", "normalised", "tokens"]].mean()
            means["tokens"] = means.tokens.where(by_game.tokens.count() == by_game.size())
            means["cluster"] = pd.factorize(by_game.cluster.first())[0]
            for column, values in means.reindex(games.index).items():
                self._values[str(agent), str(column)] = values.to_numpy(dtype=float)

    def has(self, agent: str, suites: Sequence[str], column: str = "won") -> bool:
        return (agent, column) in self._values and bool(self.shared([agent], suites, column).any())

    def shared(self, agents: Sequence[str], suites: Sequence[str], column: str) -> np.ndarray:
        """Which games of these suites have a value for every one of the agents."""
        known = [~np.isnan(self._values[agent, column]) for agent in agents]
        return np.logical_and.reduce([self._suites.isin(suites), *known])

    def by_world(self, agents: Sequence[str], games: np.ndarray, column: str) -> list[np.ndarray]:
        """For each agent, its mean in each cluster of these games."""
        # Where one agent played as a series what another played apart, the series is the sample.
        clusters = min(
            (self._values[agent, "cluster"][games] for agent in agents),
            key=lambda codes: len(np.unique(codes)),
        )
        _, world, size = np.unique(clusters, return_inverse=True, return_counts=True)
        return [np.bincount(world, self._values[agent, column][games]) / size for agent in agents]

    def graded(self, suites: Sequence[str]) -> bool:
        """Whether scores say more than wins do."""
        return any(
            np.nansum(abs(scores - self._values[agent, "won"])[self._suites.isin(suites)]) > 0
            for (agent, column), scores in self._values.items()
            if column == "normalised"
        )

    def token_ratio(self, agent: str, other: str, suites: Sequence[str]) -> float:
        """Over the games that both played, unscored ones included."""
        games = self.shared([agent, other], suites, "cluster")
        own, others = (self._values[name, "tokens"][games].sum() for name in (agent, other))
        return float(own / others) if others > 0 else math.nan


def comparisons(runs: Runs, by_suite: bool) -> pd.DataFrame:
    rows = []
    for group, agents in runs.groups.items():
        pairing, rankable = Pairing(runs, group), runs.rankable(group)
        scopes = {at: [at] for at in runs.suites} if by_suite else {ALL: rankable or runs.suites}
        # Pairs with a control are a family apart, so that controls don't blunt the other tests.
        families = defaultdict(list)
        for scope, suites in scopes.items():
            for measure in MEASURES if pairing.graded(suites) else ["win_rate"]:
                present = [at for at in agents if pairing.has(at.name, suites, MEASURES[measure])]
                for first, second in combinations(present, 2):
                    row, differences = _pair(pairing, second.name, first.name, suites, measure)
                    rows.append(row)
                    row["suite"] = scope
                    if not differences.size:
                        row["finding"] = UNPAIRED
                    elif not set(suites) & set(rankable):
                        row["finding"] = limit(runs, group, suites)
                    else:
                        families[first.control or second.control].append((row, differences))
        for family in families.values():
            _test(family)
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def limit(runs: Runs, group: str, suites: Sequence[str]) -> str:
    """Why `oracle_memory` does not beat chance on these suites."""
    return OVER_BUDGET if any(runs.over_budget(group, suite) for suite in suites) else LIMITED


def _pair(
    pairing: Pairing, agent: str, other: str, suites: list[str], measure: str
) -> tuple[dict[str, Any], np.ndarray]:
    """The row names the agent that is ahead first."""
    column = MEASURES[measure]
    games = pairing.shared([agent, other], suites, column)
    either = pairing.shared([agent], suites, column) | pairing.shared([other], suites, column)
    own, others = pairing.by_world([agent, other], games, column)
    differences = own - others
    if differences.sum() < 0:
        agent, other, differences = other, agent, -differences
    estimate = statistics.difference(differences)
    row = {
        "measure": measure,
        "agent": agent,
        "other": other,
        "difference": round(estimate.mean, 12),
        "low": estimate.low,
        "high": estimate.high,
        "games": int(games.sum()),
        "worlds": differences.size,
        "unpaired": int((either & ~games).sum()),
        "token_ratio": pairing.token_ratio(agent, other, suites) if games.any() else math.nan,
    }
    return row, differences


def _test(family: list[tuple[dict[str, Any], np.ndarray]]) -> None:
    tests = statistics.paired_tests([differences for _, differences in family])
    for (row, differences), test in zip(family, tests, strict=True):
        row["p"], row["p_holm"] = test.p, test.p_holm
        row["finding"] = ESTABLISHED if test.established else NOT_ESTABLISHED
        if not test.established:
            row["more_games"] = statistics.more_games(differences, len(family))
