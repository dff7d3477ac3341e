"""The table of outcomes, and the two things that are done with it: `estimate` and `compare`.

A game won, a game's score, a question recalled or answered and an errand done are rows of one kind.
Every rate, interval, difference and corrected p that twagents shows is computed here, from them.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from twagents.analysis import statistics

GAME_MEASURES = ("win_rate", "score")
QUESTION_MEASURES = ("recalled", "correct")
HISTORY_MEASURES = (*QUESTION_MEASURES, "done")
MOST_UNKNOWN = 0.05
"""Above this share of unknown verdicts, an agent has a range and no rank."""

ESTABLISHED = "established"
NOT_ESTABLISHED = "not established"
UNPAIRED = "no games in common"
UNCLEAR = "too many unknown"

_UNGRADED = {"judged": False, "f1": math.nan}
_RESULT = dict.fromkeys(["difference", "low", "high", "p", "p_holm"], "float64")
_RESULT |= {"finding": "object", "more_games": "Int64"}
_RESULT |= dict.fromkeys(["paired", "games", "worlds", "unpaired"], "int64")


def measured(frame: pd.DataFrame, measure: str, column: str | None = None) -> pd.DataFrame:
    """The outcomes in one measure, from games or questions with a `task`, `cluster` and `cell`.

    The values, from 0 to 1, are in `column`, or else in that of the measure. NaN is left out.
    """
    rows = frame[frame[column or measure].notna()]
    rows = rows.assign(measure=measure, value=rows[column or measure])
    if measure in ("recalled", "done"):
        return rows.assign(chance=math.nan, **_UNGRADED)  # Only a choice can be guessed.
    if measure == "correct":
        return rows.assign(unknown=rows.ungraded)
    return rows.assign(unknown=0.0, **_UNGRADED)


def cells(questions: pd.DataFrame, mean_over: Mapping[str, str]) -> pd.Series:
    """Each question's cell. Cells weigh alike in a mean, however many questions they hold.

    `mean_over` names the column of cells for each `base_suite`. In others, questions weigh alike.
    """
    found = pd.Series("", index=questions.index, dtype=object)
    for suite, column in mean_over.items():
        found = found.mask(questions.base_suite == suite, f"{suite}: " + questions[column])
    return found


class Figure(NamedTuple):
    """A rate with its 95% interval, and what it stands on."""

    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    unknown: float = math.nan
    chance: float = math.nan
    tasks: int = 0
    """Distinct games or questions."""
    games: int = 0
    worlds: int = 0

    def named(self, mean: str, low: str, high: str) -> dict[str, float]:
        """The rate and its interval as columns of a table."""
        return {mean: self.mean, low: self.low, high: self.high}

    @property
    def unclear(self) -> bool:
        """Whether too many verdicts or grades are unknown for one number or a rank."""
        return round(self.unknown, 9) > MOST_UNKNOWN


def estimate(rows: pd.DataFrame) -> Figure:
    """The rate of some outcomes, with the world or the history as the sample.

    Args:
        rows: One agent's outcomes in one measure. Without any, the figure is NaN.

    Example:
        estimate(results.outcomes.query("agent == 'retrieval' and measure == 'correct'")).mean
    """
    if rows.empty:
        return Figure()
    tasks, games = len(set(rows.task.to_numpy())), len(set(rows.game.to_numpy()))
    clusters, worlds = pd.factorize(rows.cluster.to_numpy())
    weights = _weights(rows.cell.to_numpy())
    unknown = _mean(rows.unknown, weights)
    if tasks == games and weights is None:
        rate, chance = statistics.rate(by_world(rows, "value")), _mean(rows.chance, clusters)
    else:
        rate = statistics.clustered_rate(rows.value.to_numpy(), clusters, tasks, weights)
        chance = _mean(rows.chance, weights)
    return Figure(*rate, unknown, chance, tasks, games, len(worlds))


def by_world(frame: pd.DataFrame, column: str) -> np.ndarray:
    """One mean per cluster: repeats and the episodes of a series are not more samples."""
    values = frame[column].to_numpy(dtype=float)
    known = ~np.isnan(values)
    worlds, _ = pd.factorize(frame.cluster.to_numpy()[known])
    return np.bincount(worlds, values[known]) / np.bincount(worlds)


class Side:
    """One agent's outcomes in one measure, as a mean for each task over repeats and budgets."""

    def __init__(self, rows: pd.DataFrame) -> None:
        tasks = rows.task.to_numpy()
        self.tasks, first, task_of_row = np.unique(tasks, return_index=True, return_inverse=True)
        self.values = np.bincount(task_of_row, rows.value.to_numpy()) / np.bincount(task_of_row)
        self.games = pd.factorize(rows.game)[0][first]
        self.clusters = pd.factorize(rows.cluster)[0][first]
        self.cells = rows.cell.to_numpy()[first]
        unknown = _mean(rows.unknown, _weights(rows.cell.to_numpy()))
        self.unclear = Figure(unknown=unknown).unclear
        columns = rows.measure, rows.label, rows.memory_tokens
        self.identity = tuple(frozenset(column.unique()) for column in columns)


class Pair(NamedTuple):
    """A comparison that is to be made: `own` minus `other`."""

    own: Side
    other: Side
    about: Mapping[str, Any] = {}
    """Columns that say in the result what was compared."""
    family: Hashable = None
    """The p-values of one family are corrected together."""
    limit: str = ""
    """A reason not to test it, which becomes its finding."""
    planned: bool = False
    """It counts in its family even if it can't be tested, so that this eases no other test."""


def compare(pairs: Sequence[Pair]) -> pd.DataFrame:
    """Paired differences with their intervals, and Holm's correction within each family.

    A comparison has one corrected p: if several pairs compare the same outcomes, all get the p and
    the finding of the first. Each still counts in its own family.

    Args:
        pairs: In order of precedence. The result has a row for each.

    Example:
        compare([Pair(Side(retrieval), Side(baseline))]).finding
    """
    rows: list[dict[str, Any]] = []
    families: dict[Hashable, list[statistics.Difference]] = defaultdict(list)
    tests = []
    for pair in pairs:
        tested, sample, counts, tasks = _difference(pair.own, pair.other)
        unclear = pair.own.unclear or pair.other.unclear
        obstacle = UNPAIRED if not len(tasks) else UNCLEAR if unclear else pair.limit
        row = {**pair.about, **counts, "difference": round(tested.mean, 12), "finding": obstacle}
        rows.append(row | {"low": tested.low, "high": tested.high})
        if not obstacle:
            identity = frozenset([pair.own.identity, pair.other.identity]), tasks.tobytes()
            tests.append((rows[-1], identity, pair.family, len(families[pair.family]), sample))
        if not obstacle or pair.planned:
            families[pair.family].append(tested._replace(p=1.0) if obstacle else tested)
    corrected = {name: statistics.corrected(family) for name, family in families.items()}
    decided: dict[Hashable, dict[str, Any]] = {}
    for row, identity, family, place, sample in tests:
        if identity not in decided:
            p, p_holm, established = corrected[family][place]
            more = None if established else statistics.more_games(sample, len(families[family]))
            finding = ESTABLISHED if established else NOT_ESTABLISHED
            decided[identity] = {"p": p, "p_holm": p_holm, "finding": finding, "more_games": more}
        row |= decided[identity]
    about = dict.fromkeys(name for pair in pairs for name in pair.about)
    return pd.DataFrame(rows, columns=[*about, *_RESULT]).astype(_RESULT)


def _difference(
    own: Side, other: Side
) -> tuple[statistics.Difference, np.ndarray, dict[str, int], np.ndarray]:
    """The test; its sample, if each game is one task; what it stands on; the shared tasks."""
    tasks, mine, theirs = np.intersect1d(own.tasks, other.tasks, return_indices=True)
    differences, weights = own.values[mine] - other.values[theirs], _weights(own.cells[mine])
    # Where one agent played as a series what another played apart, the series is the sample.
    clusters = min(own.clusters[mine], other.clusters[theirs], key=lambda codes: len(set(codes)))
    _, worlds, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    counts = {"paired": len(tasks), "games": len(set(own.games[mine])), "worlds": len(sizes)}
    counts["unpaired"] = len(own.tasks) + len(other.tasks) - 2 * len(tasks)
    if counts["games"] == len(tasks) and weights is None:
        sample = np.bincount(worlds, differences) / sizes
        return statistics.paired(sample), sample, counts, tasks
    return statistics.clustered_difference(differences, worlds, weights), np.empty(0), counts, tasks


def _weights(cells: np.ndarray) -> np.ndarray | None:
    """A number for each row's cell, or None if all rows weigh alike."""
    codes, names = pd.factorize(cells)
    return codes if len(names) > 1 and all(names) else None


def _mean(values: pd.Series, groups: np.ndarray | None) -> float:
    """The mean of the groups' means. NaN if any value is, or if there is none."""
    numbers = values.to_numpy(dtype=float)
    if groups is not None:
        numbers = np.bincount(groups, numbers) / np.bincount(groups)
    return float(numbers.mean()) if len(numbers) else math.nan
