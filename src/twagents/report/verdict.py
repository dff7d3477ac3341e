"""The verdict: a few plain sentences and one table. "Beats" is said only of what is established."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.changes import Change, changes
from twagents.analysis.comparisons import comparisons
from twagents.analysis.outcomes import ESTABLISHED, NOT_ESTABLISHED
from twagents.analysis.recorded import RULE_PLAYER, RecordedAgent
from twagents.analysis.runs import Runs
from twagents.analysis.standings import (
    LIMITED,
    NOT_GRADED,
    OVER_BUDGET,
    Standing,
    standings,
)
from twagents.report import wording
from twagents.report.caveats import caveats, crashes, judges
from twagents.report.tables import Table
from twagents.report.wording import MEASURES, NOTHING, counted, listed, percent, points

_MOST_NAMED = 4
_NOT_GRADED = "too many replies are not graded"


class Verdict:
    """What the results say, worked out once for the terminal, the report and the plots."""

    def __init__(self, runs: Runs, between: tuple[str, str] | None = None) -> None:
        self.runs, self.between = runs, between
        self.standings = standings(runs)
        # Suites that only controls played get no more than a sentence, if memories played others.
        self.shown = [standing for standing in self.standings if standing.ranked] or self.standings
        self.by_suite = [standing for standing in self.shown if len(standing.suites) == 1]
        self.crashes = crashes(runs)
        self.judges = list(judges(runs))
        self.caveats = caveats(runs, self.shown)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return comparisons(self.runs, self.standings)

    @cached_property
    def changes(self) -> list[Change]:
        return changes(self.runs, self.standings, self.comparisons, self.between)

    @cached_property
    def rankings(self) -> dict[Standing, list["Ranking"]]:
        """One for each measure, the most telling first."""
        return {
            standing: [Ranking(standing, name, self.comparisons) for name in standing.measures]
            for standing in self.standings
        }

    @cached_property
    def primary(self) -> list[str]:
        """A conclusion, and a sentence for each primary comparison. Empty if there is none."""
        rows = self.comparisons[self.comparisons.table == "primary"]
        count = int((rows.finding == ESTABLISHED).sum())
        verb = "are" if count > 1 else "is"
        lead = f"Of the {len(rows)} primary comparisons, {count or 'none'} {verb}"
        if len(rows) == 1:
            lead = f"The primary comparison is{'' if count else ' not'}"
        return [f"{lead} established.", *map(_primary, rows.itertuples())] if len(rows) else []

    def conclusions(self, standing: Standing) -> list[str]:
        """The sentences on one standing. The first names the suite, and is the one to read."""
        by_rules = any(agent.player == RULE_PLAYER for agent in standing.agents)
        has_player = not standing.history or "done" in standing.figures
        place = f" on {standing.title}"
        place += f", with {RULE_PLAYER}" if by_rules and has_player else ""
        sentences: list[str] = []
        for ranking in self.rankings[standing]:
            claim, *rest = ranking.sentences(brief=bool(sentences))
            noun = MEASURES[ranking.measure].noun
            opening = f"In {noun}{place}".replace("errands done on errands", "errands done")
            sentences += [f"{opening}, {claim}", *rest]
            place = ""
            if not standing.history and (ranking.limit or not standing.ranked):
                break
        return sentences

    @cached_property
    def remainder(self) -> list[str]:
        """A paragraph on what has no table, or nothing."""
        if not self.standings:
            return ["No episode has a result yet."]
        others = [standing for standing in self.standings if standing not in self.shown]
        return [sentence for standing in others for sentence in self.conclusions(standing)]

    @cached_property
    def findings(self) -> list[list[str]]:
        """Paragraphs, each led by its conclusion."""
        paragraphs = [self.primary, *map(self.conclusions, self.shown), self.remainder]
        return [paragraph for paragraph in paragraphs if paragraph]

    @cached_property
    def notes(self) -> list[str]:
        """Who read and played, and then the caveats."""
        several = any(len(standing.budgets) > 1 for standing in self.shown)
        who = sources(self.shown) + (" Shares are means over the budgets." if several else "")
        return [*filter(None, [who]), *self.judges, *self.caveats]

    def in_order(self, standing: Standing) -> list[RecordedAgent]:
        """Best first: those that are ranked and the rival, the controls, and then those apart."""
        first = self.rankings[standing][0]

        def place(agent: RecordedAgent) -> tuple:
            figures = [standing.figures[measure].get(agent) for measure in standing.measures]
            means = [-round(own.mean, 9) if own and not first.limit else 0 for own in figures]
            kind = agent in standing.apart, agent.control and not agent.rival
            return kind, means[0], agent not in first.order[:1], means

        return sorted(standing.agents, key=place)

    def _heading(self, measure: str) -> str:
        is_poor = measure == "correct" and any(
            it.has_poor_judge for it in self.runs.agents.values()
        )
        return f"{MEASURES[measure].heading} (95%){', judge failed' if is_poor else ''}"

    @cached_property
    def table(self) -> Table:
        """Every agent's figures and cost. A row without figures heads the rows below it."""
        measures = [name for name in MEASURES if any(name in own.figures for own in self.shown)]
        budgets = sorted({budget for standing in self.shown for budget in standing.budgets})
        columns: Sequence[int | None] = budgets if len(budgets) > 1 else [None]
        unit = cost_unit(self.shown)
        headings = ["Agent", "Games", *(self._heading(name) for name in measures)]
        has_f1 = any(_is_ungraded(standing) for standing in self.shown)
        headings += ["Token F1"] if has_f1 else []
        headings += [unit + (f" at {budget:,}" if budget else "") for budget in columns]
        rows = []
        for standing in self.shown:
            if len(self.shown) > 1:
                rows.append([f"{standing.title}:"])
            for place, agent in enumerate(self.in_order(standing)):
                if place == len(standing.together):
                    rows.append([f"{apart(standing)}:"])
                figures = (standing.figures.get(name, {}).get(agent) for name in measures)
                row = [agent.title_with_role, f"{len(standing.games_of(agent)):,}"]
                row += [wording.share(figure) if figure else NOTHING for figure in figures]
                row += [percent(standing.f1(agent))] if has_f1 else []
                rows.append(row + [cost_text(standing, agent, own, unit) for own in columns])
        return Table(headings, [row + [""] * (len(headings) - len(row)) for row in rows])


class Ranking:
    """One standing in one measure."""

    def __init__(self, standing: Standing, measure: str, found: pd.DataFrame) -> None:
        self.standing, self.measure, self.limit = standing, measure, standing.limit(measure)
        self.figures = standing.figures[measure]
        names = [agent.name for agent in standing.agents]
        found = found[(found.suite == standing.suite) & (found.measure == measure)]
        found = found[found.agent.isin(names) & found.other.isin(names) & found.p.notna()]
        self._by_budget = found[found.memory_tokens == found.other_memory_tokens]
        self.differences = found[found.memory_tokens.isna() & (found.ability == "")]
        self._pairs = {(row.agent, row.other): row for row in self.differences.itertuples()}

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
        baselines = [agent for agent in others if self._is_tested(leader, agent)] + [leader]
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

    def _is_tested(self, agent: RecordedAgent, other: RecordedAgent) -> bool:
        return (agent.name, other.name) in self._pairs or (other.name, agent.name) in self._pairs

    def _exceptions(self, *, brief: bool) -> Iterator[str]:
        """Whoever beats the leader without being handed the answer, and how the rival fares."""
        leader = self.order[0]
        won = self._by_budget[self._by_budget.finding == ESTABLISHED]
        for other in (agent for agent in self.figures if agent.role != "ceiling"):
            name = f"The control {other.name}" if other.kind == "control" else other.name
            budgets = won.memory_tokens[(won.agent == other.name) & (won.other == leader.name)]
            if self.beats(other, leader):
                if not other.rival:
                    yield f"{name} beats {leader.name} on the games that both finished."
            elif len(budgets) and len(self.standing.budgets) > 1:
                tokens = listed([f"{budget:,}" for budget in budgets])
                yield f"{name} beats {leader.name} at {tokens} tokens."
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


def _is_ungraded(standing: Standing) -> bool:
    return any(figure.unknown for figure in standing.figures.get("correct", {}).values())


def _primary(row: Any) -> str:
    agent = wording.at_budget(row.agent, row.memory_tokens)
    other = wording.at_budget(row.other, row.other_memory_tokens)
    if row.finding not in (ESTABLISHED, NOT_ESTABLISHED):
        return f"{agent} against {other} can't be tested: {row.finding}."
    verb = "does not clearly differ from"
    if row.finding == ESTABLISHED:
        verb = "beats" if row.difference > 0 else "loses to"
    return (
        f"{agent} {verb} {other} on {row.on}: {wording.in_points(row.difference)} in "
        f"{MEASURES[row.measure].noun} ({points(row.low)} to {points(row.high)}; "
        f"{wording.corrected_p(row.p_holm)}; {counted(row.games, 'game')})."
    )


def sources(standings: Sequence[Standing]) -> str:
    """Says who stands behind each measure."""
    sentences = []
    for name, measure in MEASURES.items():
        agents = [agent for standing in standings for agent in standing.figures.get(name, ())]
        if agents and measure.meaning:
            sentences.append(measure.meaning.format(wording.source(agents, name)))
    read_only = standings and all(set(own.figures) == {"recalled"} for own in standings)
    return " ".join([*sentences, "No model answered."] if read_only else sentences)


def apart(standing: Standing) -> str:
    """Heads the agents that stand apart."""
    fewer = all(len(standing.games_of(agent)) < len(standing.games) for agent in standing.apart)
    return f"Apart, on {'fewer' if fewer else 'other'} games"


def cost_unit(standings: Sequence[Standing]) -> str:
    """Cost is told in tokens, or in time where no agent uses any."""
    costs = (by_budget for standing in standings for by_budget in standing.costs.values())
    return "Tokens" if any(cost.tokens for own in costs for cost in own.values()) else "Time"


def cost_text(standing: Standing, agent: RecordedAgent, budget: int | None, unit: str) -> str:
    """Of one game or history. Without a budget, at the only one that the agent has."""
    costs = standing.costs[agent]
    if (cost := costs.get(budget or max(costs, default=0))) is None:
        return NOTHING
    if unit == "Time":
        return wording.duration(cost.seconds)
    dollars = f" ({wording.dollars(cost.dollars)})" if cost.dollars > 0 else ""
    return wording.amount(cost.tokens) + dollars
