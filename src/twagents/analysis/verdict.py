"""The verdict in plain sentences: which memory wins, by how much, at what cost, and how surely."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from twagents.analysis import statistics, wording
from twagents.analysis.comparisons import ESTABLISHED, MEASURES, UNPAIRED
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.runs import RecordedAgent, Runs, by_world
from twagents.analysis.summary import per_result
from twagents.analysis.wording import counted, listed, percent, points

_MEASURE_NAMES = {"win_rate": "win rate", "score": "score"}
_RIVALS_IN_FULL = 3


def findings(runs: Runs, overall: pd.DataFrame, by_suite: pd.DataFrame) -> list[list[str]]:
    """Paragraphs, each led by its conclusion. The tables are those of `comparisons`."""
    if runs.finished.empty:
        return [["No episode has a result yet."]]
    paragraphs = []
    for group, agents in runs.groups.items():
        own = list(_GroupVerdict(runs, group, overall, by_suite).paragraphs())
        if len(runs.groups) > 1:
            where = listed(list(dict.fromkeys(agent.run.name for agent in agents)))
            own[0][0] = f"In {where}: {own[0][0]}"
        paragraphs += own
    return paragraphs


def caveats(runs: Runs) -> list[str]:
    """What a reader must know before trusting the findings."""
    played, agents = runs.played, runs.agents.values()
    notes = []
    if len(runs.groups) > 1:
        conditions = [run.conditions for run in runs.each]
        keys = dict.fromkeys(key for each in conditions for key in each)
        differing = [k for k in keys if any(c.get(k) != conditions[0].get(k) for c in conditions)]
        notes.append(
            f"The runs differ in {listed(differing)}, so they stand side by side and are not "
            "ranked against each other."
        )
    if unplayed := {agent.name: agent.unplayed for agent in agents if agent.unplayed}:
        notes.append(f"Not played yet: {_tally(unplayed, 'episode')}. The figures may still move.")
    notes += [notice for run in runs.each for notice in run.skipped]
    for status, meaning in (
        ("error", "Errors, which count neither as wins nor as losses"),
        ("crashed", "Crashes, which count as not won"),
    ):
        if len(failed := played[played.status == status]):
            reason = failed.reason.mode().iloc[0]
            tally = _tally(failed.agent.value_counts().to_dict(), "episode")
            notes.append(f"{meaning}: {tally}." + (f" Most often: {reason}" if reason else ""))
    if not all(map(runs.same_games, runs.groups.values())):
        notes.append(
            "The agents did not all play the same games, so their overall rates don't compare. "
            "The differences do: each uses only the games that both agents finished."
        )
    if len(faulty := played[played.faulty_calls > 0]):
        tally = _tally(faulty.groupby("agent").faulty_calls.sum().to_dict(), "call")
        notes.append(f"Model calls with a fault, such as a cut reply or no token count: {tally}.")
    return notes


def _tally(counts: dict[str, int], noun: str) -> str:
    each = ", ".join(f"{agent} {count:,}" for agent, count in counts.items())
    return f"{counted(sum(counts.values()), noun)} ({each})"


class _GroupVerdict:
    """The verdict on agents that played under the same conditions."""

    def __init__(
        self, runs: Runs, group: str, overall: pd.DataFrame, by_suite: pd.DataFrame
    ) -> None:
        self._runs, self._group, self._agents = runs, group, runs.groups[group]
        names = [agent.name for agent in self._agents]
        self._overall = overall[overall.agent.isin(names)]
        self._by_suite = by_suite[by_suite.agent.isin(names) & (by_suite.finding == ESTABLISHED)]
        played = runs.played
        self._played = played[played.agent.isin(names) & played.suite.isin(runs.rankable(group))]
        finished = set(self._played.agent[self._played.won.notna()])
        self._memories = [at for at in self._agents if at.name in finished and not at.control]

    def paragraphs(self) -> Iterator[list[str]]:
        limits = list(self._limits())
        if len(self._memories) > 1:
            yield from self._rankings()
        elif self._memories:
            only = self._memories[0]
            lead = f"Only {only.title} has a result to rank, so no winner is named."
            yield [lead, *self._record(only, "win_rate"), *self._exceptions(only, "win_rate")]
        elif not limits:
            controls = self._played.won.notna().any()
            yield ["Only controls have results." if controls else "No episode has a result yet."]
        yield from limits

    def _limits(self) -> Iterator[list[str]]:
        for (group, suite), oracle in self._runs.limited.items():
            if group != self._group:
                continue
            chance, worlds = by_world(oracle, "chance").mean(), oracle.cluster.nunique()
            paragraph = [
                f"Results on {suite} are limited by the model, so nothing is ranked there.",
                f"Given exactly the evidence, oracle_memory won {oracle.won.sum():.0f} of "
                f"{len(oracle)}, which is not shown to beat chance ({percent(chance)}).",
            ]
            if statistics.rate([1] * worlds).low <= chance:
                paragraph.append("With so few games, no result could show that: play more.")
            if self._memories:
                paragraph.append("The verdict's other figures leave this suite out.")
            yield paragraph

    def _rankings(self) -> Iterator[list[str]]:
        names = [agent.name for agent in self._memories]
        pairs = self._overall[self._overall.agent.isin(names) & self._overall.other.isin(names)]
        pairs = pairs[pairs.finding != UNPAIRED]
        if pairs.empty:
            yield ["The agents have no finished game in common, so no winner is named."]
        for measure, rows in pairs.groupby("measure", sort=False):
            if measure == "win_rate" and not self._played.won[self._played.agent.isin(names)].any():
                yield ["No memory won a game."]
            else:
                yield self._ranking(rows, str(measure))

    def _ranking(self, pairs: pd.DataFrame, measure: str) -> list[str]:
        def standing(agent: RecordedAgent) -> tuple[int, float, float]:
            ahead, behind = (pairs[side == agent.name] for side in (pairs.agent, pairs.other))
            margin = round(behind.difference.sum() - ahead.difference.sum(), 9)
            tokens = self._tokens(agent)
            return (behind.difference > 0).sum(), margin, 0 if pd.isna(tokens) else tokens

        compared = set(pairs.agent) | set(pairs.other)
        leader, *rivals = sorted((at for at in self._memories if at.name in compared), key=standing)
        against = {rival.name: _between(pairs, leader, rival) for rival in rivals}
        beaten = [rival for rival in rivals if _beats(against[rival.name], leader)]
        sentences = [self._conclusion(leader, beaten, pairs, measure)]
        sentences += self._record(leader, measure)

        baselines = [rival for rival in rivals if rival.contestant == "baseline"][:1]
        in_full = rivals if len(rivals) <= _RIVALS_IN_FULL else rivals[:1] + baselines
        rows = [against[rival.name] for rival in rivals if rival in in_full]
        if len(rivals) <= _RIVALS_IN_FULL and baselines:
            rows += [_between(pairs, at, baselines[0]) for at in rivals if at is not baselines[0]]
        sentences += [self._difference(row) for row in rows if row is not None]
        return sentences + list(self._exceptions(leader, measure))

    def _conclusion(
        self, leader: RecordedAgent, beaten: list[RecordedAgent], pairs: pd.DataFrame, measure: str
    ) -> str:
        on = f"on {_MEASURE_NAMES[measure]}"
        others = [at for at in self._memories if at is not leader and at not in beaten]
        if not others and leader.contestant == "baseline":
            return f"No memory helps {on}: {leader.title} beats them all."
        if not others:
            return f"{leader.title} wins {on}."
        if beaten:
            close = [other.title for other in others]
            return (
                f"No single winner {on}: {leader.title} beats {_some(beaten)}, "
                f"but is not shown to beat {listed(close)}."
            )
        if (pairs.finding == ESTABLISHED).any():
            return f"No single winner {on}: the lead of {leader.title} is not established."
        return f"No difference in {_MEASURE_NAMES[measure]} is established."

    def _record(self, agent: RecordedAgent, measure: str) -> Iterator[str]:
        frame = self._played[self._played.agent == agent.name]
        mean, low, high = statistics.rate(by_world(frame, MEASURES[measure]))
        figure = f"{percent(mean)} (95% interval {percent(low)} to {percent(high)})"
        if measure == "score":
            yield f"{agent.title} scored {figure} of the maximum."
            return
        tokens, dollars = self._tokens(agent), per_result(frame, "dollars")
        price = "an unknown number of" if pd.isna(tokens) else f"{tokens:,.0f}"
        price += f" tokens and {wording.dollars(dollars)}" if dollars > 0 else " tokens"
        yield (
            f"{agent.title} won {frame.won.sum():,.0f} of {counted(frame.won.count(), 'episode')}"
            f", a win rate of {figure}, for {price} an episode."
        )
        if len(failures := frame.cause.dropna()):
            cause = failures.mode().iloc[0]
            count = f"{(failures == cause).sum():,} of {len(failures):,}"
            yield f"Its most common failure on probes: {CAUSES[cause]} ({count})."

    def _difference(self, row: Any) -> str:
        agent, other = (self._runs.agents[name].title for name in (row.agent, row.other))
        games = counted(row.games, "shared game")
        games += f" in {counted(row.worlds, 'world')}" if row.worlds < row.games else ""
        games += f", {row.unpaired:,} more unpaired" if row.unpaired else ""
        p = wording.p_value(row.p_holm)
        p = p.replace("<", "< ") if p.startswith("<") else f"= {p}"
        detail = f"(95% interval {points(row.low)} to {points(row.high)}; corrected p {p}; {games})"
        price = (
            "" if pd.isna(row.token_ratio) else f", with {wording.times(row.token_ratio)} tokens"
        )
        size = f"{points(row.difference).lstrip('+')} points"
        if row.finding == ESTABLISHED:
            return f"{agent} beats {other} by {size} {detail}{price}."
        if row.difference == 0:
            return f"{agent} ties with {other} {detail}{price}."
        lead = f"{agent} is {size} ahead of {other} {detail}{price}. That is not established"
        if pd.isna(row.more_games):
            return f"{lead}."
        unit = "more world" if row.worlds < row.games else "more game"
        return (
            f"{lead}: if the lead is real, about {counted(row.more_games, unit)} would settle it."
        )

    def _exceptions(self, leader: RecordedAgent, measure: str) -> Iterator[str]:
        """Whoever is shown to beat the leader, without being handed the answer."""
        rows = pd.concat([self._overall[self._overall.finding == ESTABLISHED], self._by_suite])
        rows = rows[(rows.other == leader.name) & (rows.measure == measure)]
        for name, own in rows.groupby("agent", sort=False):
            rival = self._runs.agents[str(name)]
            if rival.contestant not in ("oracle_memory", "walkthrough"):
                suites = [suite for suite in own.suite if suite in self._runs.suites]
                where = f"on {listed(suites)}" if len(suites) == len(own) else "overall"
                kind = "The control " if rival.control else ""
                yield f"{kind}{rival.title} beats {leader.title} {where}."

    def _tokens(self, agent: RecordedAgent) -> float:
        frame = self._played[self._played.agent == agent.name]
        return per_result(frame, "input_tokens") + per_result(frame, "output_tokens")


def _between(pairs: pd.DataFrame, first: RecordedAgent, second: RecordedAgent) -> Any:
    names = [first.name, second.name]
    return next(pairs[pairs.agent.isin(names) & pairs.other.isin(names)].itertuples(), None)


def _beats(row: Any, agent: RecordedAgent) -> bool:
    return row is not None and row.finding == ESTABLISHED and row.agent == agent.name


def _some(agents: list[RecordedAgent]) -> str:
    if len(agents) > _RIVALS_IN_FULL:
        return f"{len(agents)} other agents"
    return listed([agent.title for agent in agents])
