"""Lines up the agents of one setup game by game."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from twagents.analysis.study import Study

MEASURES = {"win_rate": "won", "score": "normalised"}


class Pairing:
    """For each agent, one value per game: the mean of its repeats, or NaN if it has none."""

    def __init__(self, study: Study, setup: str) -> None:
        played = study.played
        own = played.agent.isin([entrant.name for entrant in study.setups[setup]])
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
