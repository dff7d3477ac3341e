"""How the agents stand on each suite and ability: the figures behind every verdict and plot."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import pandas as pd

from twagents.analysis.outcomes import GAME_MEASURES, HISTORY_MEASURES, Figure, estimate
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import ALL, Runs, per_result

LIMITED = "limited by the model"
OVER_BUDGET = "limited by the budget"
POOR_JUDGE = "graded by a judge that did not pass its check"
NOT_GRADED = "not graded for too many replies"
OTHER_JUDGES = "graded by different judges"
_GOOD_READER = 0.9


class Cost(NamedTuple):
    """Of one game or history, at one budget. NaN means unknown."""

    tokens: float = math.nan
    dollars: float = math.nan
    seconds: float = math.nan


@dataclass(eq=False)
class Standing:
    """One suite, all suites of games, or one ability of a suite, for agents that compare.

    Agents that finished all of `games` stand together, and their figures are on those games. Any
    other agent stands apart, with figures on its own games.
    """

    runs: Runs
    suites: list[str]
    rows: pd.DataFrame
    """Its outcomes."""
    history: bool
    games: frozenset[str]
    together: list[RecordedAgent]
    apart: list[RecordedAgent]
    window: int | None = None
    """Set if other standings have other windows."""
    ability: str = ""

    @property
    def suite(self) -> str:
        return self.suites[0] if len(self.suites) == 1 else ALL

    @property
    def title(self) -> str:
        title = self.suite if len(self.suites) == 1 else f"all {len(self.suites)} suites together"
        title += f": {self.ability}" if self.ability else ""
        title += f" with a window of {self.window}" if self.window else ""
        return title + (f" in {self.agents[0].group}" if len(self.runs.groups) > 1 else "")

    @property
    def agents(self) -> list[RecordedAgent]:
        return [*self.together, *self.apart]

    @property
    def ranked(self) -> list[RecordedAgent]:
        return [agent for agent in self.agents if not agent.control]

    @cached_property
    def measures(self) -> list[str]:
        """Those that rank agents, the most telling first. A probe's *recalled* is only shown."""
        if not self.history:
            return game_measures(self.rows)
        planned = [named.measure for run in self.runs.each for named in run.primary]
        found = [name for name in reversed(HISTORY_MEASURES) if name in self.figures]
        return sorted(found, key=lambda name: (name not in planned, bool(self.limit(name))))

    @cached_property
    def budgets(self) -> list[int]:
        return sorted(map(int, self.rows.memory_tokens.unique())) if self.history else []

    @cached_property
    def outcomes(self) -> dict[tuple[str, str], pd.DataFrame]:
        """By measure and agent, the rows behind its figure."""
        apart = self.rows.agent.isin([agent.name for agent in self.apart])
        rows = self.rows[apart | self.rows.game.isin(self.games)]
        return dict(list(rows.groupby(["measure", "agent"])))

    @cached_property
    def figures(self) -> dict[str, dict[RecordedAgent, Figure]]:
        """By measure and agent. A mean over budgets, if there are several."""
        shown = HISTORY_MEASURES if self.history else [*game_measures(self.rows), "recalled"]
        figures: dict[str, dict[RecordedAgent, Figure]] = {}
        for measure in shown:
            for agent in self.agents:
                if (rows := self.outcomes.get((measure, agent.name))) is not None:
                    figures.setdefault(measure, {})[agent] = estimate(rows)
        return figures

    @cached_property
    def by_budget(self) -> dict[tuple[str, str], dict[int, Figure]]:
        """By measure and agent's name, the figure at each budget."""
        return {
            key: {int(budget): estimate(own) for budget, own in rows.groupby("memory_tokens")}
            for key, rows in self.outcomes.items()
        }

    @cached_property
    def leaves_games_out(self) -> bool:
        """Whether some agent finished more than `games`."""
        return not self.rows.game.isin(self.games).all()

    def games_of(self, agent: RecordedAgent) -> frozenset[str]:
        """Those that its figures stand on."""
        own = self.rows.game[self.rows.agent == agent.name]
        return frozenset(own) if agent in self.apart else self.games & set(own)

    @cached_property
    def costs(self) -> dict[RecordedAgent, dict[int, Cost]]:
        """By agent and budget, on the games that its figures stand on."""
        spent = self.runs.spent[self.runs.spent.suite.isin(self.suites)]
        costs = {}
        for agent in self.agents:
            if self.history:
                own = spent[(spent.family == agent.name) & spent.memory_tokens.isin(self.budgets)]
            else:
                own = spent[spent.agent == agent.name]
                own = own[own.memory_tokens == agent.memory_tokens]
            chosen = own.game.isin(self.games_of(agent))
            own = own[chosen | (~own.scored & own.cluster.isin(own.cluster[chosen]))]
            costs[agent] = {
                int(budget): Cost(*(per_result(rows, column) for column in Cost._fields))
                for budget, rows in own.groupby("memory_tokens")
            }
        return costs

    def f1(self, agent: RecordedAgent) -> float:
        """The mean token F1 of its open answers, on the games that its figures stand on."""
        rows = self.outcomes.get(("correct", agent.name))
        return math.nan if rows is None else float(rows.f1.mean())

    def limit(self, measure: str) -> str:
        return limit(self.runs, self.rows, measure)

    def is_part_of(self, other: "Standing") -> bool:
        """Whether the other is of several suites of games together, this one among them."""
        is_alike = not self.history and self.agents[0].group == other.agents[0].group
        return is_alike and set(self.suites) < set(other.suites)

    def among(self, names: Collection[str]) -> "Standing":
        """Of those of its agents that are named. What limits a ranking stays as it was."""
        rows = self.rows[self.rows.agent.isin(names)]
        chosen = _standing(self.runs, self.suites, rows, history=self.history)
        return replace(chosen, rows=self.rows, window=self.window)

    @cached_property
    def abilities(self) -> list["Standing"]:
        """On the same games as the whole. None if there is only one ability."""
        parts = self.rows.groupby("ability") if self.history and not self.ability else ()
        found = [replace(self, rows=rows, ability=str(ability)) for ability, rows in parts]
        return found if len(found) > 1 else []


def standings(runs: Runs) -> list[Standing]:
    """One for each group of agents and each suite, in the experiment's order."""
    order = {suite: place for place, suite in enumerate(runs.suite_order)}
    found = []
    for group in runs.groups:
        rows = runs.outcomes[runs.outcomes.group == group]
        own = [*_of_histories(runs, rows[rows.history]), *_of_games(runs, rows[~rows.history])]
        found += sorted(own, key=lambda standing: order.get(standing.suite, len(order)))
    return found


def game_measures(rows: pd.DataFrame) -> list[str]:
    """Scores are compared only where they say more than wins do."""
    values = rows[rows.measure.isin(GAME_MEASURES)].groupby("episode").value.nunique()
    return list(GAME_MEASURES) if (values > 1).any() else ["win_rate"]


def limit(runs: Runs, rows: pd.DataFrame, measure: str) -> str:
    """Why nothing is ranked on these outcomes, if anything speaks against it."""
    own = rows[rows.measure == measure]
    # Without a judge only abstentions and matches are graded, so a ranking would be of the worst.
    is_open = measure == "correct" and any(
        estimate(each).unclear for _, each in own.groupby("agent") if each.unknown.any()
    )
    limit = judge_limit(runs, own) or (NOT_GRADED if is_open else "")
    return limit or _oracle_limit(runs, rows, measure)


def judge_limit(runs: Runs, rows: pd.DataFrame) -> str:
    labels = rows.label[rows.judged].unique()
    graded = [grades for label in labels if (grades := runs.agents[label].run.grades)]
    if not all(grades.passed for grades in graded):
        return POOR_JUDGE
    return OTHER_JUDGES if len({(grades.judge, grades.version) for grades in graded}) > 1 else ""


def _oracle_limit(runs: Runs, rows: pd.DataFrame, measure: str) -> str:
    """Where `oracle_memory` does not beat chance."""
    oracles = rows[rows.label.isin([name for name, agent in runs.agents.items() if agent.oracle])]
    choices = oracles[oracles.measure == ("win_rate" if measure == "score" else measure)]
    choices = choices[choices.chance.notna()]
    if choices.empty or rows.suite.nunique() > 1:
        return ""
    for figure in (estimate(own) for _, own in choices.groupby("agent")):
        # An interval that reaches a good reader's figure shows too few histories, not a weak model.
        if figure.low > figure.chance or (measure == "correct" and figure.high >= _GOOD_READER):
            return ""
    return OVER_BUDGET if oracles.over_budget.any() else LIMITED


def _of_histories(runs: Runs, rows: pd.DataFrame) -> Iterator[Standing]:
    # A history that lacks a budget would tilt the mean over budgets.
    budgets = rows.groupby(["agent", "suite", "game"]).memory_tokens.transform("nunique")
    rows = rows[budgets == budgets.groupby(rows.suite).transform("max")]
    windows = rows.agent.map({name: agent.window for name, agent in runs.families.items()})
    for (suite, window), own in rows.groupby([rows.suite, windows]):
        standing = _standing(runs, [str(suite)], own, history=True)
        yield replace(standing, window=int(window)) if windows.nunique() > 1 else standing


def _of_games(runs: Runs, rows: pd.DataFrame) -> Iterator[Standing]:
    each = [_standing(runs, [str(name)], own, history=False) for name, own in rows.groupby("suite")]
    # Beside a suite's histories, its games that only a control played have nothing to say.
    histories = set(runs.played.suite[runs.played.history])
    yield from (own for own in each if own.ranked or own.suite not in histories)
    suites = [own.suite for own in each if own.ranked and not own.limit("win_rate")]
    if len(suites) > 1 and runs.same_games([agent for own in each for agent in own.ranked]):
        yield _standing(runs, suites, rows[rows.suite.isin(suites)], history=False)


def _standing(runs: Runs, suites: list[str], rows: pd.DataFrame, *, history: bool) -> Standing:
    """It stands on the most games that a primary pair, or else two ranked agents, finished."""
    finished = {name: frozenset(games.unique()) for name, games in rows.groupby("agent").game}
    known = runs.families if history else runs.agents
    agents = [agent for name, agent in known.items() if name in finished]

    def players(games: frozenset[str]) -> list[RecordedAgent]:
        return [agent for agent in agents if games <= finished[agent.name]]

    def merit(games: frozenset[str]) -> tuple[float, int, int, int]:
        ranked = sum(not agent.control for agent in players(games))
        return -_first_primary_pair(players(games)), min(2, ranked), len(games), ranked

    distinct = dict.fromkeys(finished[agent.name] for agent in agents)
    pairs = combinations_with_replacement(distinct, 2)
    games = max((one & other for one, other in pairs if one & other), key=merit)
    apart = [agent for agent in agents if agent not in players(games)]
    return Standing(runs, suites, rows, history, games, players(games), apart)


def _first_primary_pair(agents: Sequence[RecordedAgent]) -> float:
    """The place of the first primary comparison that is between these agents. Infinite if none."""
    places = (
        place
        for run in {agent.run.name: agent.run for agent in agents}.values()
        for place, named in enumerate(run.primary)
        if all(any(agent.is_named(name) for agent in agents) for name, _ in named.sides)
    )
    return min(places, default=math.inf)
