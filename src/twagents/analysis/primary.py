"""The comparisons that the experiment named, tested as a family of their own."""

import json
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from twagents.analysis import recalled, statistics
from twagents.analysis.comparisons import ESTABLISHED, NOT_ESTABLISHED, TEST_COLUMNS, UNPAIRED
from twagents.analysis.paired import BENCHMARK_SUITE, Outcomes, paired
from twagents.analysis.recorded import Run
from twagents.analysis.runs import Runs
from twagents.analysis.topics import COLUMNS
from twagents.analysis.wording import listed
from twagents.errors import InputError, explain
from twagents.primary import Primary

_COLUMNS = {
    "agent": "object",
    "other": "object",
    "memory_tokens": "Int64",
    "other_memory_tokens": "Int64",
    "on": "object",
    "measure": "object",
    **TEST_COLUMNS,
    "paired": "int64",
    "worlds": "int64",
    "unpaired": "int64",
}
_UNTESTED = statistics.Difference(0.0, -1.0, 1.0, 1.0)


def primary(runs: Runs) -> pd.DataFrame:
    """Each difference is `agent` minus `other`, so it may be negative."""
    rows = []
    for run in runs.each:
        family = [_compared(runs, run, each) for each in _named(run)]
        # One that can't be tested still counts, so that leaving an agent out eases no other test.
        tests = statistics.corrected([tested for _, tested in family])
        for (row, _), test in zip(family, tests, strict=True):
            if "finding" not in row:
                finding = ESTABLISHED if test.established else NOT_ESTABLISHED
                row |= {"p": test.p, "p_holm": test.p_holm, "finding": finding}
            rows.append(row)
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _named(run: Run) -> list[Primary]:
    try:
        return TypeAdapter(list[Primary]).validate_python(run.settings.get("primary") or [])
    except ValidationError as error:
        raise InputError(f"{run.folder / 'experiment.yaml'}: primary{explain(error)}") from None


def _compared(runs: Runs, run: Run, named: Primary) -> tuple[dict[str, Any], statistics.Difference]:
    played = runs.played[runs.played.run == run.name]
    kinds = list(zip(played.base_suite, played.options, strict=True))
    covered = {at for at in set(kinds) if named.covers(at[0], json.loads(at[1]))}
    played = played.loc[[at in covered for at in kinds]]
    (agent, labels), (other, others) = (_labels(runs, run, name) for name, _ in named.sides)
    asked = runs.asked[runs.asked.game.isin(played.game)]
    asked = asked[asked.ability == named.ability] if named.ability else asked
    games = runs.games[runs.games.index.isin(played.index)]
    measure = named.measure or "win_rate"
    if not named.measure and (named.ability or not games.agent.isin(labels).any()):
        measure = "correct" if asked.correct[asked.label.isin(labels)].notna().any() else "recalled"
    budgets = {name: at.memory_tokens for name, at in runs.agents.items()}
    games = games.assign(label=games.agent, memory_tokens=games.agent.map(budgets))
    rows = asked if measure in recalled.MEASURES else games
    rows = rows[rows[COLUMNS[measure]].notna()]
    sides = [
        _at_budget(rows[rows.label.isin(own)], budget)
        for own, (_, budget) in zip((labels, others), named.sides, strict=True)
    ]
    suites = set(sides[0].suite[sides[0].number.isin(sides[1].number)])
    by_ability = suites == {BENCHMARK_SUITE}
    pair = paired(*(Outcomes(side, COLUMNS[measure], by_ability) for side in sides))
    row = {
        "agent": agent,
        "other": other,
        "memory_tokens": named.sides[0][1],
        "other_memory_tokens": named.sides[1][1],
        "on": _scope([suite for suite in runs.suite_order if suite in suites], named),
        "measure": measure,
        "difference": pair.tested.mean,
        "low": pair.tested.low,
        "high": pair.tested.high,
        "paired": pair.shared,
        "worlds": pair.worlds,
        "unpaired": pair.unpaired,
    }
    if not pair.shared:
        return row | {"finding": UNPAIRED}, _UNTESTED
    if measure == "recalled" and any(recalled.unclear(side.unknown.mean()) for side in sides):
        return row | {"finding": recalled.UNCLEAR}, _UNTESTED
    return row, pair.tested


def _labels(runs: Runs, run: Run, name: str) -> tuple[str, list[str]]:
    """The name in tables, and the labels of its episodes: several, if budgets were played apart."""
    own, wanted = [at for at in runs.agents.values() if at.run is run], name.strip().casefold()
    if family := [at for at in own if at.unswept.casefold() == wanted]:
        return family[0].family, [at.name for at in family]
    found = [at.name for at in own if at.label.casefold() == wanted]
    return found[0] if found else name, found


def _at_budget(rows: pd.DataFrame, budget: int | None) -> pd.DataFrame:
    """An agent that ignores the budget has one result, which stands for all."""
    budgets = rows.groupby("number").memory_tokens.transform("nunique")
    if budget is None:
        return rows[budgets == budgets.max()]
    ignored = (
        rows.memory_tokens.nunique() == 1 and not rows.label.str.contains("memory_tokens=").any()
    )
    return rows if ignored else rows[rows.memory_tokens == budget]


def _scope(suites: list[str], named: Primary) -> str:
    """As `Topic.title` has it, where the comparison covers just one topic."""
    options = [f"{key} {value}" for key, value in named.games.items() if key != "suite"]
    scope = listed(suites) if suites else ""
    scope += f": {named.ability}" if named.ability else ""
    return ", ".join(filter(None, [scope, *options]))
