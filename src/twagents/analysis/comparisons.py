"""Chooses the comparisons of a run, and the family in which each is corrected."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise, product
from typing import Any

import pandas as pd

from twagents.analysis.outcomes import HISTORY_MEASURES, Pair, Side, compare
from twagents.analysis.recorded import RecordedAgent, Run
from twagents.analysis.runs import ALL, Runs
from twagents.analysis.standings import Standing, game_measures, judge_limit, limit
from twagents.primary import Primary

MEMORIES = "memories"
SETTINGS = "settings"
"""Stands in `table` for one agent under two prompts or models. No ranking reads those rows."""
_SIDES = ["agent", "memory_tokens", "other", "other_memory_tokens"]
_OPPOSITES = {"agent": "other", "memory_tokens": "other_memory_tokens", "low": "high"}
_ABOUT = ["table", "suite", "ability", "on", "measure", *_SIDES]
_TEST = ["difference", "low", "high", "p", "p_holm", "finding"]
_OF_GAMES = ["suite", "measure", "agent", "other", *_TEST]
_OF_GAMES += ["more_games", "games", "worlds", "unpaired"]
_OF_QUESTIONS = [*_TEST, "questions", "histories", "unpaired", "games"]
TABLES = {
    "primary": [
        *("agent", "other", "memory_tokens", "other_memory_tokens", "on", "measure"),
        *(*_TEST, "paired", "games", "worlds", "unpaired"),
    ],
    "comparisons_by_suite": _OF_GAMES,
    "comparisons": _OF_GAMES,
    "score_comparisons": ["suite", "ability", "measure", "agent", "other", *_OF_QUESTIONS],
    "recalled_comparisons": ["suite", "measure", *_SIDES, *_OF_QUESTIONS],
}
"""The columns of each table. A comparison that is in several is corrected in the first."""


def comparisons(runs: Runs, standings: Sequence[Standing]) -> pd.DataFrame:
    """All comparisons, with the name of their table in `table`.

    A primary one is `agent` minus `other`, so it may be negative. In the rest, `agent` is ahead.
    """
    pairs = [_primary(runs, run, named) for run in runs.each for named in run.primary]
    pairs += [*_of_games(runs), *_of_histories(standings), *_at_each_budget(runs)]
    pairs += _across_settings(runs, standings)
    found = compare(pairs)
    found = found.reindex(columns=list(dict.fromkeys([*_ABOUT, *found])))
    found = found.astype({"memory_tokens": "Int64", "other_memory_tokens": "Int64"})
    found["ability"] = found.ability.astype(object).fillna("")
    behind = found[(found.difference < 0) & (found.table != "primary")]
    found = pd.concat([found.drop(behind.index), turned(behind)]).sort_index()
    return found.assign(questions=found.paired, histories=found.worlds)


def turned(rows: pd.DataFrame) -> pd.DataFrame:
    """The same comparisons, each with its sides exchanged."""
    rows = rows.rename(columns=_OPPOSITES | {other: own for own, other in _OPPOSITES.items()})
    return rows.assign(**{name: 0 - rows[name] for name in ("difference", "low", "high")})


def compared(agent: RecordedAgent, other: RecordedAgent) -> str:
    """What pairing them compares: memories, models, prompts, or the last two. Else it is empty."""
    if agent.group == other.group:
        return MEMORIES
    kinds = {"model": "models", "instructions": "prompts"}
    differing = {key.partition(".")[0] for key in agent.conditions.differing(other.conditions)}
    is_same = agent.name_in_run == other.name_in_run
    if is_same and agent.conditions.has_agent_of(other.conditions) and differing <= set(kinds):
        return " and ".join(kinds[key] for key in kinds if key in differing)
    return ""


def _primary(runs: Runs, run: Run, named: Primary) -> Pair:
    played = runs.played[runs.played.run == run.name]
    kinds = list(zip(played.base_suite, played.options, strict=True))
    covered = {kind for kind in set(kinds) if named.covers(kind[0], json.loads(kind[1]))}
    rows = runs.outcomes
    rows = rows[rows.episode.isin(played.index[[kind in covered for kind in kinds]])]
    rows = rows[rows.ability == named.ability] if named.ability else rows
    (agent, labels), (other, others) = (_labels(runs, run, name) for name, _ in named.sides)
    present = set(rows.measure[rows.label.isin(labels)])
    measure = named.measure or next(
        (name for name in ("win_rate", "done", "correct") if name in present), "recalled"
    )
    rows = rows[rows.measure == measure]
    (_, budget), (_, other_budget) = named.sides
    own = _at_budget(rows[rows.label.isin(labels)], budget)
    theirs = _at_budget(rows[rows.label.isin(others)], other_budget)
    shared = set(own.suite[own.task.isin(theirs.task)])
    *first, last = [suite for suite in runs.suite_order if suite in shared] or [""]
    scope = f"{', '.join(first)} and {last}" if first else last
    scope += f": {named.ability}" if named.ability else ""
    options = [f"{key} {value}" for key, value in named.games.items() if key != "suite"]
    about: dict[str, Any] = {"table": "primary", "on": ", ".join(filter(None, [scope, *options]))}
    about |= {"measure": measure, "agent": agent, "memory_tokens": budget}
    about |= {"other": other, "other_memory_tokens": other_budget}
    reason = judge_limit(runs, own) or judge_limit(runs, theirs)
    return Pair(Side(own), Side(theirs), about, family=run.name, limit=reason, planned=True)


def _labels(runs: Runs, run: Run, name: str) -> tuple[str, list[str]]:
    """The name in tables, and the labels of its episodes: several, if budgets were played apart."""
    found = [agent for agent in runs.agents.values() if agent.run is run and agent.is_named(name)]
    if not found:
        return name, []
    whole_family = found[0].unswept.casefold() == name.strip().casefold()
    return found[0].family if whole_family else found[0].name, [agent.name for agent in found]


def _at_budget(rows: pd.DataFrame, budget: int | None) -> pd.DataFrame:
    """An agent that ignores the budget has one result, which stands for all."""
    if budget is None:
        budgets = rows.groupby("task").memory_tokens.transform("nunique")
        return rows[budgets == budgets.max()]
    swept = any("memory_tokens=" in label for label in rows.label.unique())
    ignored = rows.memory_tokens.nunique() == 1 and not swept
    return rows if ignored else rows[rows.memory_tokens == budget]


def _of_games(runs: Runs) -> Iterator[Pair]:
    """On each suite, and then on all suites together that can be ranked."""
    for group, agents in runs.groups.items():
        rows = runs.outcomes[(runs.outcomes.group == group) & ~runs.outcomes.history]
        limits = {suite: limit(runs, own, "win_rate") for suite, own in rows.groupby("suite")}
        rankable = [suite for suite, reason in limits.items() if not reason]
        scopes = [("comparisons_by_suite", suite, [suite]) for suite in limits]
        for table, name, suites in [*scopes, ("comparisons", ALL, rankable or list(limits))]:
            own = rows[rows.suite.isin(suites)]
            reason = min((limits[suite] for suite in suites), default="")
            for measure in game_measures(own):
                about = {"table": table, "suite": name, "measure": measure}
                yield from _between(agents, own, about, family=(table, group), reason=reason)


def _of_histories(standings: Sequence[Standing]) -> Iterator[Pair]:
    """On each suite and each ability, over all budgets."""
    for whole in (standing for standing in standings if standing.history):
        for part in (whole, *whole.abilities):
            agents = [agent for agent in part.runs.families.values() if agent in part.agents]
            for measure in HISTORY_MEASURES:
                about = {"table": "score_comparisons", "suite": part.suite, "measure": measure}
                about["ability"] = part.ability
                family = "score_comparisons", agents[0].group, measure, bool(part.ability)
                yield from _between(agents, part.rows, about, family, reason=part.limit(measure))


def _across_settings(runs: Runs, standings: Sequence[Standing]) -> Iterator[Pair]:
    """Each agent against itself, in runs that differ only in their prompt or model."""
    parts = defaultdict(list)
    for whole in standings if len(runs.groups) > 1 else ():
        for part in (whole, *whole.abilities) if len(whole.suites) == 1 else ():
            parts[part.suite, part.ability, part.history].append(part)
    for (suite, ability, history), own in parts.items():
        for first, second in combinations(own, 2):
            for other, agent in product(first.agents, second.agents):
                if compared(other, agent) in ("", MEMORIES):
                    continue
                rows = pd.concat([first.rows, second.rows])
                rows = rows[rows.agent.isin([other.name, agent.name])]
                for measure in HISTORY_MEASURES if history else game_measures(rows):
                    about = {"table": SETTINGS, "suite": suite, "ability": ability}
                    about["measure"] = measure
                    # A weak model is no reason not to test here: it is what is being measured.
                    reason = judge_limit(runs, rows[rows.measure == measure])
                    family = SETTINGS, measure, bool(ability)
                    yield from _between([other, agent], rows, about, family, reason)


def _between(
    agents: Sequence[RecordedAgent],
    rows: pd.DataFrame,
    about: Mapping[str, Any],
    family: tuple,
    reason: str,
) -> Iterator[Pair]:
    rows = rows[rows.measure == about["measure"]]
    sides = {name: Side(own) for name, own in rows.groupby("agent")}
    for other, agent in combinations([agent for agent in agents if agent.name in sides], 2):
        names = {**about, "agent": agent.name, "other": other.name}
        # Pairs with a control are a family apart, so that controls don't blunt the other tests.
        controls = agent.control or other.control
        yield Pair(sides[agent.name], sides[other.name], names, (*family, controls), reason)


def _at_each_budget(runs: Runs) -> Iterator[Pair]:
    """Sides that differ in one thing only: the memory, its window or its budget."""
    for (suite, group), questions in runs.outcomes.groupby(["suite", "group"]):
        for measure in HISTORY_MEASURES:
            rows = questions[questions.measure == measure]
            about = {"table": "recalled_comparisons", "suite": suite, "measure": measure}
            sides = {key: Side(own) for key, own in rows.groupby(["family", "memory_tokens"])}
            limits: dict[int, str] = {}
            pairs: list[tuple[tuple[str, int], tuple[str, int]]] = []
            for budget, own in rows.groupby("memory_tokens"):
                limits[budget] = limit(runs, own, measure)
                pairs += combinations([(name, budget) for name in runs.families], 2)
            for name in runs.families:
                pairs += pairwise(key for key in sides if key[0] == name)
            for first, second in (pair for pair in pairs if sides.keys() >= set(pair)):
                other, agent = runs.families[first[0]], runs.families[second[0]]
                if agent.window == other.window or agent.contestant == other.contestant:
                    names = about | dict(zip(_SIDES, [*second, *first], strict=True))
                    kind = "budgets" if agent is other else agent.control or other.control
                    family = "recalled_comparisons", group, measure, kind
                    yield Pair(sides[second], sides[first], names, family, limits[second[1]])
