"""Tables of questions: how often the evidence was recalled, and how often a model was correct."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import statistics, wording
from twagents.analysis.comparisons import (
    ESTABLISHED,
    LIMITED,
    NOT_ESTABLISHED,
    OVER_BUDGET,
    TEST_COLUMNS,
    UNPAIRED,
)
from twagents.analysis.paired import Outcomes, paired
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
COMPARISONS = {
    "suite": "object",
    "measure": "object",
    "agent": "object",
    "memory_tokens": "int64",
    "other": "object",
    "other_memory_tokens": "int64",
    **TEST_COLUMNS,
    "questions": "int64",
    "histories": "int64",
    "unpaired": "int64",
}


def unclear(unknown: float) -> bool:
    """Whether the exact reader left too much open for one figure or a rank."""
    return round(unknown, 9) > MOST_UNKNOWN


def share_text(mean: float, low: float, high: float, unknown: float) -> str:
    """With its interval or, if it is unclear, as the range that the unknown verdicts allow."""
    if unclear(unknown):
        return wording.share_range(mean, unknown)
    return wording.with_interval(mean, low, high)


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


def at_chance(low: float, high: float, chance: float) -> bool:
    """Whether an oracle's interval shows that the model can't answer even with the evidence."""
    # An interval that reaches a good reader's figure shows too few histories, not a weak model.
    return low <= chance and high < _GOOD_READER


def comparisons(runs: Runs, table: pd.DataFrame) -> pd.DataFrame:
    """Between agents at each budget, and between an agent's neighbouring budgets.

    `table` is that of `recalled`.
    """
    limits = {
        (agent.group, row.suite, row.memory_tokens): OVER_BUDGET if row.over_budget else LIMITED
        for row in table.itertuples()
        if (agent := runs.families[row.agent]).oracle
        and at_chance(row.correct_low, row.correct_high, row.chance)
    }
    rows, families = [], defaultdict(list)
    for suite, frame in runs.asked.groupby("suite"):
        frames = dict(list(frame.groupby(["agent", "memory_tokens"])))
        for measure in MEASURES:
            present = list(table[(table.suite == suite) & table[measure].notna()].itertuples())
            sides = {
                at.Index: (
                    {"agent": at.agent, "memory_tokens": at.memory_tokens},
                    Outcomes(frames[at.agent, at.memory_tokens], measure),
                )
                for at in present
            }
            for first, second in _pairs(runs, present):
                row, group = {"suite": suite}, runs.families[first.agent].group
                vague = measure == "recalled" and unclear(max(first.unknown, second.unknown))
                cause = limits.get((group, suite, second.memory_tokens), "") * (
                    measure == "correct"
                )
                pair = [sides[second.Index], sides[first.Index]]
                if tested := compare(row, measure, pair, vague, cause):
                    # Controls and budgets are corrected apart, and don't blunt the other tests.
                    controls = first.control or second.control
                    kind = "budgets" if first.agent == second.agent else controls
                    families[group, measure, kind].append((row, tested))
                rows.append(row)
    correct_each(families.values())
    return pd.DataFrame(rows, columns=list(COMPARISONS)).astype(COMPARISONS)


def compare(
    row: dict[str, Any],
    measure: str,
    sides: list[tuple[dict[str, Any], Outcomes]],
    vague: bool,
    limit: str,
) -> statistics.Difference | None:
    """Fills the row, with the side that is ahead first. Returns what is to be tested, if anything.

    Each side comes with the cells that name it.
    """
    (ahead, own), (behind, other) = sides
    pair = paired(own, other)
    if pair.tested.mean < 0:
        ahead, behind, pair = behind, ahead, pair.turned()
    row |= ahead | {"other" if at == "agent" else f"other_{at}": it for at, it in behind.items()}
    row |= {"measure": measure, "difference": pair.tested.mean}
    row |= {"low": pair.tested.low, "high": pair.tested.high, "unpaired": pair.unpaired}
    row |= {"questions": pair.shared, "histories": pair.worlds}
    row["finding"] = UNPAIRED if not pair.shared else UNCLEAR if vague else limit
    return None if row["finding"] else pair.tested


def correct_each(families: Iterable[list[tuple[dict[str, Any], statistics.Difference]]]) -> None:
    """Gives each row its p-values and its finding."""
    for family in families:
        tests = statistics.corrected([tested for _, tested in family])
        for (row, _), test in zip(family, tests, strict=True):
            row["p"], row["p_holm"] = test.p, test.p_holm
            row["finding"] = ESTABLISHED if test.established else NOT_ESTABLISHED


def _pairs(runs: Runs, rows: list[Any]) -> Iterator[tuple[Any, Any]]:
    """The rows that differ in one thing only: the memory, its window or its budget."""
    for first, second in combinations(rows, 2):
        one, other = runs.families[first.agent], runs.families[second.agent]
        alike = one.window == other.window or one.contestant == other.contestant
        if first.memory_tokens == second.memory_tokens and one.group == other.group and alike:
            yield first, second
    for name in runs.families:
        yield from pairwise(row for row in rows if row.agent == name)
