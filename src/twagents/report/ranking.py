"""Who beats whom on one standing, in one measure."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.outcomes import ESTABLISHED
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.standings import LIMITED, NOT_GRADED, OVER_BUDGET, Standing
from twagents.report import wording
from twagents.report.wording import MEASURES, TOO_FEW, counted, listed, percent

_MOST_NAMED = 4
_NOT_GRADED = "too many replies are not graded"


class Ranking:
    """One standing in one measure."""

    def __init__(self, standing: Standing, measure: str, found: pd.DataFrame) -> None:
        self.standing, self.measure, self.limit = standing, measure, standing.limit(measure)
        self.figures, self.comparisons = standing.figures.get(measure, {}), found
        names = [agent.name for agent in standing.agents]
        found = found[(found.suite == standing.suite) & (found.measure == measure)]
        found = found[found.agent.isin(names) & found.other.isin(names) & found.p.notna()]
        self._by_budget = found[found.memory_tokens == found.other_memory_tokens]
        differences = found[found.memory_tokens.isna() & (found.ability == standing.ability)]
        self._pairs = {(row.agent, row.other): row for row in differences.itertuples()}

    def test(self, agent: RecordedAgent, other: RecordedAgent) -> Any:
        """Their row of the comparisons, if they were tested."""
        pairs = self._pairs
        return pairs.get((agent.name, other.name)) or pairs.get((other.name, agent.name))

    def beats(self, agent: RecordedAgent, other: RecordedAgent) -> bool:
        row = self._pairs.get((agent.name, other.name))
        return row is not None and row.finding == ESTABLISHED

    @cached_property
    def order(self) -> list[RecordedAgent]:
        """Those that stand together and can be ranked, best first. Of equals, the cheaper leads."""
        clear = [agent for agent, figure in self.figures.items() if not figure.unclear]
        ranked = [agent for agent in clear if agent in self.standing.together and not agent.control]

        def place(agent: RecordedAgent) -> tuple[bool, float, bool, float]:
            tokens = min((cost.tokens for cost in self.standing.costs[agent].values()), default=0)
            beaten = any(self.beats(other, agent) for other in ranked)
            return beaten, -round(self.figures[agent].mean, 9), math.isnan(tokens), tokens

        return sorted(ranked, key=place)

    @cached_property
    def rows(self) -> list[RecordedAgent]:
        """Best first: those that are ranked and the rival, the controls, and then those apart."""
        standing = self.standing

        def place(agent: RecordedAgent) -> tuple:
            figures = [standing.figures[measure].get(agent) for measure in standing.measures]
            means = [-round(own.mean, 9) if own and not self.limit else 0 for own in figures]
            kind = agent in standing.apart, agent.control and not agent.rival
            return kind, means[0], agent not in self.order[:1], means

        return sorted(standing.agents, key=place)

    @cached_property
    def offered(self) -> list[RecordedAgent]:
        """Those that a user could take, best first: `order`, and the rival among them."""
        rivals = [own for own, figure in self.figures.items() if own.rival and not figure.unclear]
        together = [agent for agent in self.rows if agent in self.standing.together]
        return [own for own in together if own in self.order or own in rivals]

    def against_leader(self, agent: RecordedAgent) -> str:
        """By the paired test, which is sharper than two intervals side by side."""
        if self.limit or not any(self.figures[own].mean for own in self.offered):
            return wording.NOTHING
        if self.is_too_few:
            return TOO_FEW
        leader = self.offered[0]
        best = self.figures[leader].mean
        if agent in self.offered and math.isclose(self.figures[agent].mean, best):
            return "leads"
        if self.beats(leader, agent) or self.beats(agent, leader):
            return "clearly behind" if self.beats(leader, agent) else "clearly ahead"
        if (test := self.test(leader, agent)) is None:
            return "not ranked"
        return TOO_FEW if wording.is_too_few(test.low, test.high) else "undecided"

    @cached_property
    def is_too_few(self) -> bool:
        """Whether no test between those offered narrows their difference down at all."""
        tests = [test for pair in combinations(self.offered, 2) if (test := self.test(*pair))]
        return bool(tests) and all(wording.is_too_few(test.low, test.high) for test in tests)

    def wins_at_budgets(self, loser: RecordedAgent) -> Iterator[tuple[str, str]]:
        """Whoever beats it at some of several budgets, and at which."""
        won = self._by_budget[self._by_budget.finding == ESTABLISHED]
        for other in self.figures if len(self.standing.budgets) > 1 else ():
            budgets = won.memory_tokens[(won.agent == other.name) & (won.other == loser.name)]
            if len(budgets) and other.role != "ceiling":
                yield other.name, listed([f"{budget:,}" for budget in budgets])

    def sentences(self, *, brief: bool) -> Iterator[str]:
        """The first lacks its opening. `brief` is for a measure that follows another."""
        if self.limit:
            why = f"results are {self.limit}"
            yield f"nothing is ranked, as {_NOT_GRADED if self.limit == NOT_GRADED else why}."
            if self.limit == NOT_GRADED and not all(agent.run.grades for agent in self.figures):
                yield "Add a judge to the experiment and run it again: only the judge is asked."
            if self.limit in (LIMITED, OVER_BUDGET):
                yield from self._why_limited()
            return
        if self.order:
            yield from self._claim(brief=brief)
            yield from self._exceptions(brief=brief)
        else:
            yield "no memory can be ranked." if self.standing.ranked else "only controls played."
        together = [agent for agent in self.figures if agent in self.standing.together]
        vague = [agent for agent in together if self.figures[agent].unclear and not agent.control]
        if vague and self.measure == "done":
            yield f"The rule player can't read the text of {self._named(vague)}."
            yield "Use a model as player to rank such a memory."
        elif vague:
            yield f"Too much is unknown to rank {self._named(vague)} by evidence recalled."
            if "correct" not in self.standing.figures:
                yield "Use a model as reader to score such a memory."

    def _claim(self, *, brief: bool) -> Iterator[str]:
        standing, named = self.standing, self._named
        leader, *rest = self.order
        others = [agent for agent in standing.ranked if agent is not leader]
        close = [agent for agent in rest if not self.beats(leader, agent)]
        baselines = [agent for agent in others if self.test(leader, agent)] + [leader]
        baseline = next((agent for agent in baselines if agent.role == "baseline"), None)
        undecided = close[:1]
        is_unclear = (self.figures[agent].unclear for agent in others if agent in self.figures)
        ranked = " that can be ranked" if any(is_unclear) else ""
        opening = ""
        for rival in (agent for agent in self.figures if agent.rival and self.beats(agent, leader)):
            yield f"{named([rival])}, which needs no memory, beats {named([leader])}."
            opening = "Among the others, "
            if not rest:
                return
        shares_games = any(standing.games & standing.games_of(agent) for agent in others)
        if not rest and others and not shares_games:
            claim = "no winner is named, as the agents have no finished game in common."
        elif not rest:
            figure = self.figures[leader]
            count = counted(figure.tasks, MEASURES[self.measure].task)
            claim = f"{leader.short_title()} reached {percent(figure.mean)} on {count}."
        elif not any(self.figures[agent].mean for agent in self.order):
            claim = f"every memory{ranked} has 0%."
        elif standing.history and self.figures[leader].worlds == 1:
            claim = "one history is too few for a ranking."
        elif self.is_too_few:
            claim = f"there are {TOO_FEW} for a ranking."
        elif not close and leader is baseline:
            claim = f"no memory{ranked} helps: {named([leader])} beats {named(rest)}."
        elif all(self.beats(leader, agent) for agent in others):
            claim = f"{named([leader])} is best, clearly ahead of {named(rest)}."
        elif not close:
            claim = f"{named([leader])} clearly beats {named(rest)}."
        elif baseline is None:
            claim = f"{named([leader])} does not clearly beat {named(close)}."
        elif helping := [agent for agent in self.order if self.beats(agent, baseline)]:
            verb = "beat" if len(helping) > 1 else "beats"
            yield f"{opening}{named(helping)} clearly {verb} {named([baseline])}."
            opening = ""
            claim = f"{leader.name} does not clearly beat {named(close, shares=False)}."
        else:
            leader = next(agent for agent in self.order if agent is not baseline)
            claim = f"none of the memories{ranked} clearly beats {named([baseline])}, "
            claim += f"not even {named([leader])}."
            undecided = [baseline]
        yield opening + claim
        row = self._pairs.get((leader.name, undecided[0].name)) if undecided else None
        if row is not None and not pd.isna(row.more_games) and not brief:
            more = counted(row.more_games, "more world" if row.worlds < row.games else "more game")
            yield f"If its lead over {row.other} is real, about {more} would settle it."

    def _exceptions(self, *, brief: bool) -> Iterator[str]:
        """Whoever beats the leader without being handed the answer, and how the rival fares."""
        leader = self.order[0]
        wins = dict(self.wins_at_budgets(leader))
        for other in (agent for agent in self.figures if agent.role != "ceiling"):
            name = f"The control {other.name}" if other.kind == "control" else other.name
            if self.beats(other, leader):
                if not other.rival:
                    yield f"{name} beats {leader.name} on the games that both finished."
            elif other.name in wins:
                yield f"{name} beats {leader.name} at {wins[other.name]} tokens."
            elif other.rival and not self.beats(leader, other) and not brief:
                yield f"{self._named([other])}, which needs no memory, is not clearly worse."

    def _why_limited(self) -> Iterator[str]:
        oracle = next(agent for agent in self.figures if agent.oracle)
        figure = self.figures[oracle]
        given = "exactly the evidence" if self.limit == LIMITED else "as much evidence as fits"
        chance = percent(figure.chance)
        yield f"Given {given}, {self._named([oracle])} does not clearly beat chance ({chance})."
        if not self.standing.history and statistics.rate([1] * figure.worlds).low <= figure.chance:
            yield "With so few games, no result could show that: play more."

    def _named(self, agents: Sequence[RecordedAgent], *, shares: bool = True) -> str:
        names = []
        for agent in agents:
            figure = self.figures[agent]
            share = wording.share(figure, interval=False)
            share += f" of {counted(figure.games, 'game')}" if agent in self.standing.apart else ""
            names.append(agent.short_title(share) if shares else agent.name)
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
        return listed(names)
