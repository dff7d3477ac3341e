"""The difference between two sides, on the questions or games that both have a result for."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from twagents.analysis import statistics

BENCHMARK_SUITE = "house"
"""Its score weighs each ability alike. Elsewhere each question does."""


class Outcomes:
    """One side: for each `number`, the mean of a column over its repeats and budgets."""

    def __init__(self, frame: pd.DataFrame, column: str, by_ability: bool = False) -> None:
        values = frame[column].to_numpy(dtype=float)
        known = ~np.isnan(values)
        self.numbers, first, rows = np.unique(
            frame.number.to_numpy()[known], return_index=True, return_inverse=True
        )
        self.values = np.bincount(rows, values[known]) / np.bincount(rows)

        def codes(name: str) -> np.ndarray:
            return pd.factorize(frame[name].to_numpy()[known][first])[0]

        self.games, self.clusters = codes("game"), codes("cluster")
        self.cells = codes("ability") if by_ability else None


class Paired(NamedTuple):
    tested: statistics.Difference
    shared: int
    """Questions or games."""
    worlds: int
    unpaired: int

    def turned(self) -> "Paired":
        mean, low, high, p = self.tested
        return self._replace(tested=statistics.Difference(0.0 - mean, -high, -low, p))


def paired(own: Outcomes, other: Outcomes) -> Paired:
    _, mine, theirs = np.intersect1d(own.numbers, other.numbers, True, return_indices=True)
    differences = own.values[mine] - other.values[theirs]
    # Where one agent played as a series what another played apart, the series is the sample.
    _, clusters, sizes = min(
        (
            np.unique(codes, return_inverse=True, return_counts=True)
            for codes in (own.clusters[mine], other.clusters[theirs])
        ),
        key=lambda found: len(found[0]),
    )
    if len(np.unique(own.games[mine])) == len(differences):
        tested = statistics.paired(np.bincount(clusters, differences) / sizes)
    else:
        cells = None if own.cells is None else own.cells[mine]
        tested = statistics.clustered_difference(differences, clusters, cells)
    unpaired = len(own.numbers) + len(other.numbers) - 2 * len(mine)
    return Paired(tested._replace(mean=round(tested.mean, 12)), len(mine), len(sizes), unpaired)
