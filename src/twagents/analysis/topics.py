"""What the verdict speaks of: each suite or ability, and its figures on games that agents share."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from twagents.analysis import recalled, statistics, wording
from twagents.analysis.comparisons import LIMITED, OVER_BUDGET, limit
from twagents.analysis.paired import BENCHMARK_SUITE, Outcomes
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import ALL, Runs, by_world
from twagents.analysis.summary import per_result

COLUMNS = {"win_rate": "won", "score": "normalised", "recalled": "recalled", "correct": "correct"}
"""The column that holds each measure."""
_NEARLY_ALL = 0.75


class Figure(NamedTuple):
    mean: float
    low: float
    high: float
    size: int
    """Games or questions."""
    unknown: float = 0.0

    @property
    def unclear(self) -> bool:
        return recalled.unclear(self.unknown)

    @property
    def text(self) -> str:
        if self.unclear:
            return wording.share_range(self.mean, self.unknown)
        return wording.percent(self.mean)

    @property
    def with_interval(self) -> str:
        return self.text if self.unclear else wording.with_interval(self.mean, self.low, self.high)


class Cost(NamedTuple):
    """Of one game or history. NaN means unknown."""

    tokens: float
    dollars: float
    seconds: float


@dataclass(eq=False)
class Topic:
    """One suite, all suites, or one ability or budget of a suite, for agents that compare."""

    runs: Runs
    group: str
    suites: list[str]
    rows: pd.DataFrame
    """Its rows of `Runs.games` or, for histories, of `Runs.asked`. All have a result."""
    history: bool
    window: int | None = None
    """Set if other topics have other windows."""
    ability: str = ""
    budget: int | None = None

    @property
    def suite(self) -> str:
        return self.suites[0] if len(self.suites) == 1 else ALL

    @property
    def title(self) -> str:
        suites = self.suite if len(self.suites) == 1 else f"all {len(self.suites)} suites together"
        title = f"{suites}: {self.ability}" if self.ability else suites
        title += f" with a window of {self.window}" if self.window else ""
        return title + (f" in {self.group}" if len(self.runs.groups) > 1 else "")

    @cached_property
    def rows_of(self) -> dict[str, pd.DataFrame]:
        return {str(name): own for name, own in self.rows.groupby("agent")}

    @cached_property
    def agents(self) -> list[RecordedAgent]:
        known = self.runs.families if self.history else self.runs.agents
        return [agent for name, agent in known.items() if name in self.rows_of]

    @cached_property
    def ranked(self) -> list[RecordedAgent]:
        return [agent for agent in self.agents if not agent.control]

    @cached_property
    def measures(self) -> list[str]:
        """Those on which agents are compared."""
        rows = self.rows
        if self.history:
            return [measure for measure in recalled.MEASURES if rows[measure].notna().any()]
        return ["win_rate", "score"] if (rows.normalised - rows.won).abs().sum() else ["win_rate"]

    @cached_property
    def budgets(self) -> list[int]:
        return sorted(map(int, self.rows.memory_tokens.unique())) if self.history else []

    @cached_property
    def abilities(self) -> list[str]:
        return sorted(self.rows.ability.unique()) if self.history else []

    @cached_property
    def weighs_abilities(self) -> bool:
        return self.suite == BENCHMARK_SUITE and len(self.abilities) > 1

    @cached_property
    def blocks(self) -> list["Block"]:
        """Largest first. There is one unless the agents played different games."""
        games = {agent: frozenset(self.rows_of[agent.name].game) for agent in self.agents}
        blocks: list[Block] = []
        for seed in sorted(self.agents, key=lambda at: (at.control, -len(games[at]))):
            if any(seed in block.agents for block in blocks):
                continue
            # An error or an unfinished run costs the block a few games, and not an agent.
            agents, shared = [], games[seed]
            for agent in self.agents:
                if len(shared & games[agent]) > _NEARLY_ALL * len(games[seed]):
                    agents.append(agent)
                    shared &= games[agent]
            blocks.append(Block(self, agents, shared))
        return blocks

    def by_ability(self) -> list["Topic"]:
        parts = self.rows.groupby("ability") if len(self.abilities) > 1 else ()
        return [replace(self, rows=rows, ability=str(ability)) for ability, rows in parts]

    def by_budget(self) -> list["Topic"]:
        each = self.budgets if len(self.budgets) > 1 else ()
        rows = self.rows
        return [replace(self, rows=rows[rows.memory_tokens == at], budget=at) for at in each]

    def limit(self, measure: str) -> str:
        """Why nothing is ranked, if `oracle_memory` does not beat chance."""
        if not self.history:
            limited = (self.group, self.suite) in self.runs.limited
            return limit(self.runs, self.group, self.suites) if limited else ""
        for oracle in (at for at in self.agents if at.oracle and measure == "correct"):
            rows = self.rows_of[oracle.name]
            figure = self.figure(rows, measure)
            if figure and recalled.at_chance(figure.low, figure.high, self.chance(rows)):
                return OVER_BUDGET if rows.over_budget.any() else LIMITED
        return ""

    def chance(self, rows: pd.DataFrame) -> float:
        """The share that a guess wins or answers correctly, or NaN."""
        if self.history:
            return rows.chance[rows.correct.notna()].mean()
        return by_world(rows, "chance").mean() if rows.chance.notna().all() else math.nan

    def figure(self, rows: pd.DataFrame, measure: str) -> Figure | None:
        if not (size := rows.number[rows[COLUMNS[measure]].notna()].nunique()):
            return None
        if measure not in recalled.MEASURES:
            return Figure(*statistics.rate(by_world(rows, COLUMNS[measure])), size)
        over = ["ability", "memory_tokens"] if self.weighs_abilities else []
        unknown = rows.groupby(over).unknown.mean() if over else rows.unknown
        estimate = recalled.share(rows, measure, over)
        return Figure(*estimate, size, unknown.mean() if measure == "recalled" else 0.0)


@dataclass(eq=False)
class Block:
    """Agents, and games that each of them finished. Only figures of one block compare."""

    topic: Topic
    agents: list[RecordedAgent]
    games: frozenset[str]

    def rows_of(self, agent: RecordedAgent) -> pd.DataFrame:
        rows = self.topic.rows_of[agent.name]
        return rows if len(self.topic.rows_of) == 1 else rows[rows.game.isin(self.games)]

    @cached_property
    def figures(self) -> dict[str, dict[RecordedAgent, Figure]]:
        """By measure. Probes that a model played also have *recalled*, which ranks nothing."""
        figures: dict[str, dict[RecordedAgent, Figure]] = defaultdict(dict)
        topic, asked = self.topic, self.topic.runs.asked
        if not topic.history:
            asked = asked[asked.suite.isin(topic.suites) & asked.game.isin(self.games)]
        for agent in self.agents:
            sources = dict.fromkeys(topic.measures, self.rows_of(agent))
            if not topic.history:
                sources["recalled"] = asked[asked.label == agent.name]
            for measure, rows in sources.items():
                if figure := topic.figure(rows, measure):
                    figures[measure][agent] = figure
        return dict(figures)

    @cached_property
    def chance(self) -> float:
        return self.topic.chance(self.rows_of(self.agents[-1]))

    @cached_property
    def costs(self) -> dict[RecordedAgent, Cost]:
        topic, played = self.topic, self.topic.runs.played
        played = played[played.suite.isin(topic.suites)]
        chosen = played.game.isin(self.games)
        played = played[chosen | (~played.scored & played.cluster.isin(played.cluster[chosen]))]
        names = {
            at.name: at.family if topic.history else at.name for at in topic.runs.agents.values()
        }
        rows_of = dict(list(played.groupby(played.agent.map(names))))

        def cost(rows: pd.DataFrame) -> Cost:
            # Where each budget of a history is an episode of its own, all are its price.
            sent, received, dollars, seconds = (
                per_result(rows, column) * rows.agent.nunique()
                for column in ("input_tokens", "output_tokens", "dollars", "seconds")
            )
            return Cost(sent + received, dollars, seconds)

        return {agent: cost(rows_of[agent.name]) for agent in self.agents}


def topics(runs: Runs) -> list[Topic]:
    """Suites in the experiment's order, each followed by its abilities."""
    found = []
    for group in runs.groups:
        own = [*_of_histories(runs, group), *_of_games(runs, group)]
        order = {suite: place for place, suite in enumerate(runs.suite_order)}
        found += sorted(own, key=lambda topic: order.get(topic.suite, len(order)))
    return found


def _of_histories(runs: Runs, group: str) -> Iterator[Topic]:
    windows = {name: at.window for name, at in runs.families.items() if at.group == group}
    asked = runs.asked[runs.asked.history & runs.asked.agent.isin(windows)]
    # A history that lacks a budget would tilt the mean over budgets.
    budgets = asked.groupby(["agent", "suite", "game"]).memory_tokens.transform("nunique")
    asked = asked[budgets == budgets.groupby(asked.suite).transform("max")]
    several = asked.agent.map(windows).nunique() > 1
    for (suite, window), rows in asked.groupby([asked.suite, asked.agent.map(windows)]):
        whole = Topic(runs, group, [str(suite)], rows, True, int(window) if several else None)
        yield from (topic for topic in (whole, *whole.by_ability()) if topic.measures)


def _of_games(runs: Runs, group: str) -> Iterator[Topic]:
    agents, games = runs.groups[group], runs.games
    games = games[games.won.notna() & games.agent.isin([agent.name for agent in agents])]
    each = [Topic(runs, group, [str(suite)], rows, False) for suite, rows in games.groupby("suite")]
    # Beside a suite's histories, its games that only a control played have nothing to say.
    histories = set(runs.played.suite[runs.played.history])
    yield from (topic for topic in each if topic.ranked or topic.suite not in histories)
    suites = [at.suite for at in each if at.ranked and at.suite in runs.rankable(group)]
    if len(suites) > 1 and runs.same_games([at for at in agents if not at.control]):
        yield Topic(runs, group, suites, games[games.suite.isin(suites)], False)


def score_comparisons(every: list[Topic]) -> pd.DataFrame:
    """Between agents on each suite of histories and each ability, over all budgets."""
    rows, families = [], defaultdict(list)
    for topic in (topic for topic in every if topic.history):
        for measure in topic.measures:
            cause, sides = topic.limit(measure), {}
            for agent in topic.agents:
                own = topic.rows_of[agent.name]
                if figure := topic.figure(own, measure):
                    sides[agent] = Outcomes(own, measure, topic.weighs_abilities), figure.unclear
            for pair in combinations(sides, 2):
                row: dict[str, Any] = {"suite": topic.suite, "ability": topic.ability}
                named = [({"agent": at.name}, sides[at][0]) for at in reversed(pair)]
                unclear = any(sides[at][1] for at in pair)
                if tested := recalled.compare(row, measure, named, unclear, cause):
                    kind = bool(topic.ability), any(at.control for at in pair)
                    families[topic.group, measure, kind].append((row, tested))
                rows.append(row)
    recalled.correct_each(families.values())
    kinds = {"suite": "object", "ability": "object"} | recalled.COMPARISONS
    kinds = {name: kind for name, kind in kinds.items() if not name.endswith("memory_tokens")}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
