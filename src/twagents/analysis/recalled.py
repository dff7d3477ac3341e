"""Tables of questions: how often the evidence was recalled, and how often a model was correct."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.comparisons import (
    ESTABLISHED,
    LIMITED,
    NOT_ESTABLISHED,
    OVER_BUDGET,
    UNPAIRED,
)
from twagents.analysis.runs import Runs, by_world
from twagents.analysis.summary import agent_columns

MOST_UNKNOWN = 0.05
_GOOD_READER = 0.9
UNCLEAR = "too many unknown"
MEASURES = ("recalled", "correct")

_FIGURES = {
    "histories": "int64",
    "questions": "int64",
    "recalled": "float64",
    "recalled_low": "float64",
    "recalled_high": "float64",
    "unknown": "float64",
    "rank": "Int64",
    "answered": "int64",
    "correct": "float64",
    "correct_low": "float64",
    "correct_high": "float64",
    "chance": "float64",
    "recalled_tokens": "float64",
    "over_budget": "int64",
    "crashed": "int64",
}
_COMPARISONS = {
    "suite": "object",
    "measure": "object",
    "agent": "object",
    "memory_tokens": "int64",
    "other": "object",
    "other_memory_tokens": "int64",
    "difference": "float64",
    "low": "float64",
    "high": "float64",
    "p": "float64",
    "p_holm": "float64",
    "finding": "object",
    "questions": "int64",
    "histories": "int64",
    "unpaired": "int64",
}


def unclear(unknown: float) -> bool:
    """Whether the exact reader left too much open for one figure or a rank."""
    return round(unknown, 9) > MOST_UNKNOWN


def recalled(runs: Runs, by: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each suite, value of the columns `by`, budget and agent."""
    keys, rows = ["suite", *by, "memory_tokens"], []
    for values, frame in runs.asked.groupby(keys):
        own = dict(list(frame.groupby("agent")))
        agents = [agent for name, agent in runs.families.items() if name in own]
        rivals = defaultdict(list)
        for agent in agents:
            row: dict[str, Any] = agent_columns(agent) | dict(zip(keys, values, strict=True))
            row |= {"role": agent.role} | _figures(own[agent.name])
            rows.append(row)
            if not agent.control and row["questions"] and not unclear(row["unknown"]):
                rivals[agent.group, agent.window].append(row)
        for ranked in rivals.values():
            if len({frozenset(own[row["agent"]].game) for row in ranked}) == 1:
                for row in ranked:
                    row["rank"] = 1 + sum(at["recalled"] > row["recalled"] + 1e-9 for at in ranked)
    return _table(rows, keys)


def broken_down(runs: Runs, column: str) -> pd.DataFrame:
    """`recalled` by this column, or no rows where they would only repeat those by suite."""
    varies = (runs.asked.groupby("suite")[column].nunique() > 1).any()
    return recalled(runs, [column]) if varies else _table([], ["suite", column, "memory_tokens"])


def _table(rows: list[dict[str, Any]], keys: list[str]) -> pd.DataFrame:
    columns = ["agent", "remark", "control", "role", *keys, *_FIGURES]
    return pd.DataFrame(rows, columns=columns).astype(_FIGURES)


def _figures(frame: pd.DataFrame) -> dict[str, Any]:
    """For rows of `Runs.asked` of one agent."""
    row: dict[str, Any] = {"histories": frame.cluster.nunique()}
    for measure, count in zip(MEASURES, ("questions", "answered"), strict=True):
        names = (measure, f"{measure}_low", f"{measure}_high")
        row |= dict(zip(names, share(frame, measure), strict=True))
        row[count] = int(frame[measure].count())
    return row | {
        "unknown": frame.unknown.mean(),
        "chance": frame.chance[frame.correct.notna()].mean(),
        "recalled_tokens": frame.recalled_tokens.mean(),
        "over_budget": int(frame.over_budget.sum()),
        "crashed": frame.game[frame.status == "crashed"].nunique(),
    }


def share(frame: pd.DataFrame, measure: str, over: Sequence[str] = ()) -> statistics.Estimate:
    """The share of the questions, or its mean over the values of the columns `over`."""
    known = frame[measure].notna().to_numpy()
    questions = len(np.unique(frame.number.to_numpy()[known]))
    if not questions or (not over and questions == frame.game[known].nunique()):
        return statistics.rate(by_world(frame, measure))
    cells = frame.groupby(list(over)).ngroup().to_numpy()[known] if over else None
    values, clusters = frame[measure].to_numpy()[known], frame.cluster.to_numpy()[known]
    return statistics.clustered_rate(values, clusters, questions, cells)


def limited(runs: Runs, table: pd.DataFrame) -> dict[tuple[str, str, int], Any]:
    """By group, suite and budget, the row of `recalled` of an oracle that answers at chance."""
    oracles = [name for name, agent in runs.families.items() if agent.oracle]
    # An interval that reaches a good reader's figure shows too few histories, not a weak model.
    at_chance = (table.correct_low <= table.chance) & (table.correct_high < _GOOD_READER)
    rows = table[table.agent.isin(oracles) & at_chance]
    return {
        (runs.families[row.agent].group, row.suite, row.memory_tokens): row
        for row in rows.itertuples()
    }


def comparisons(runs: Runs, table: pd.DataFrame) -> pd.DataFrame:
    """Between agents at each budget, and between an agent's neighbouring budgets.

    `table` is that of `recalled`.
    """
    at_chance, rows, families = limited(runs, table), [], defaultdict(list)
    for suite, frame in runs.asked.groupby("suite"):
        games = np.full(frame.number.max() + 1, -1)
        games[frame.number] = pd.factorize(frame.game)[0]
        own = {
            key: _Outcomes(each, games) for key, each in frame.groupby(["agent", "memory_tokens"])
        }
        for measure in MEASURES:
            present = list(table[(table.suite == suite) & table[measure].notna()].itertuples())
            for first, second in _pairs(runs, present):
                one, other = (own[at.agent, at.memory_tokens] for at in (second, first))
                row, tested = _pair(one, other, measure)
                rows.append(row := row | {"suite": suite, "measure": measure})
                group = runs.families[first.agent].group
                oracle = at_chance.get((group, suite, second.memory_tokens))
                if not row["questions"]:
                    row["finding"] = UNPAIRED
                elif measure == "recalled" and (unclear(first.unknown) or unclear(second.unknown)):
                    row["finding"] = UNCLEAR
                elif measure == "correct" and oracle:
                    row["finding"] = OVER_BUDGET if oracle.over_budget else LIMITED
                else:
                    # Controls and budgets are corrected apart, and don't blunt the other tests.
                    kind = (
                        "budgets"
                        if first.agent == second.agent
                        else first.control or second.control
                    )
                    families[group, measure, kind].append((row, tested))
    for family in families.values():
        tests = statistics.corrected([tested for _, tested in family])
        for (row, _), test in zip(family, tests, strict=True):
            row["p"], row["p_holm"] = test.p, test.p_holm
            row["finding"] = ESTABLISHED if test.established else NOT_ESTABLISHED
    return pd.DataFrame(rows, columns=list(_COMPARISONS)).astype(_COMPARISONS)


def _pairs(runs: Runs, rows: list[Any]) -> Iterator[tuple[Any, Any]]:
    """The rows that differ in one thing only: the memory, its window or its budget."""
    for first, second in combinations(rows, 2):
        one, other = runs.families[first.agent], runs.families[second.agent]
        alike = one.window == other.window or one.contestant == other.contestant
        if first.memory_tokens == second.memory_tokens and one.group == other.group and alike:
            yield first, second
    for name in runs.families:
        yield from pairwise(row for row in rows if row.agent == name)


class _Outcomes:
    """One agent at one budget. For each question of the suite, the mean of its repeats or NaN."""

    def __init__(self, frame: pd.DataFrame, games: np.ndarray) -> None:
        self.agent, self.memory_tokens = frame.agent.iloc[0], frame.memory_tokens.iloc[0]
        self.games = games
        self.clusters = np.full(len(games), -1)
        self.clusters[frame.number] = pd.factorize(frame.cluster)[0]
        means = frame.groupby("number")[list(MEASURES)].mean().reindex(range(len(games)))
        self.values = {measure: means[measure].to_numpy() for measure in MEASURES}


def _pair(
    own: _Outcomes, other: _Outcomes, measure: str
) -> tuple[dict[str, Any], statistics.Difference]:
    """The row names the side that is ahead first."""
    known = [~np.isnan(side.values[measure]) for side in (own, other)]
    shared = known[0] & known[1]
    differences = (own.values[measure] - other.values[measure])[shared]
    # Where one agent played as a series what another played apart, the series is the sample.
    _, clusters, sizes = min(
        (
            np.unique(at.clusters[shared], return_inverse=True, return_counts=True)
            for at in (own, other)
        ),
        key=lambda found: len(found[0]),
    )
    one_each = len(np.unique(own.games[shared])) == len(differences)
    if one_each:
        differences = np.bincount(clusters, differences) / sizes
    if differences.sum() < 0:
        own, other, differences = other, own, -differences
    tested = (
        statistics.paired(differences)
        if one_each
        else statistics.clustered_difference(differences, clusters)
    )
    row = {
        "agent": own.agent,
        "memory_tokens": own.memory_tokens,
        "other": other.agent,
        "other_memory_tokens": other.memory_tokens,
        "difference": round(tested.mean, 12),
        "low": tested.low,
        "high": tested.high,
        "questions": int(shared.sum()),
        "histories": len(sizes),
        "unpaired": int((known[0] ^ known[1]).sum()),
    }
    return row, tested
