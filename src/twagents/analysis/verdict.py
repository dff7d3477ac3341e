"""The verdict in plain sentences: which memory wins, by how much, at what cost, and how surely."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from twagents.analysis import recalled_verdict, statistics, wording
from twagents.analysis.comparisons import ESTABLISHED, LIMITED, MEASURES, UNPAIRED, limit
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.runs import RecordedAgent, Runs, by_world
from twagents.analysis.summary import per_result
from twagents.analysis.wording import counted, listed, percent, points
from twagents.trace.conditions import Conditions

_MEASURE_NAMES = {"win_rate": "win rate", "score": "score"}
_RIVALS_IN_FULL = 3


def findings(runs: Runs, table: Callable[[str], pd.DataFrame]) -> list[list[str]]:
    """Paragraphs, each led by its conclusion. `table` gives the numbers of a table by its name."""
    paragraphs = []
    for group, agents in runs.groups.items():
        own = []
        if runs.has_histories:
            tables = table("recalled"), table("recalled_comparisons")
            own += recalled_verdict.findings(runs, group, *tables)
        # Beside histories, games that only a control played have nothing to say.
        players = [agent.name for agent in agents if not (own and agent.control)]
        if runs.finished.agent.isin(players).any():
            own += _on_games(runs, group, table("comparisons"), table("comparisons_by_suite"))
        if own and len(runs.groups) > 1:
            where = listed(list(dict.fromkeys(agent.run.name for agent in agents)))
            own[0][0] = f"In {where}: {own[0][0]}"
        paragraphs += own
    return paragraphs or [["No episode has a result yet."]]


def crashes(runs: Runs) -> list[str]:
    """A paragraph that goes before all else, or nothing."""
    played = runs.played
    crashed = played[played.status == "crashed"]
    if crashed.empty:
        return []
    meaning = "wins nothing and recalls nothing" if runs.has_histories else "counts as not won"
    paragraph = [f"{counted(len(crashed), 'episode')} crashed. A crashed episode {meaning}."]
    for agent, own in crashed.groupby("agent", sort=False):
        share, reason = f"{len(own):,} of {(played.agent == agent).sum():,}", own.reason.mode()[0]
        paragraph.append(f"{agent}: {share}." + (f" Most often: {reason}" if reason else ""))
    return paragraph


def caveats(runs: Runs, table: Callable[[str], pd.DataFrame]) -> list[str]:
    """What a reader must know before trusting the findings."""
    played, agents = runs.played, runs.agents.values()
    notes = []
    if len(runs.groups) > 1:
        shared = [own[0].conditions.shared for own in runs.groups.values()]
        keys = dict.fromkeys(key for own in shared for key in own)
        each = {key: [Conditions(shared={key: at.get(key)}) for at in shared] for key in keys}
        differing = [key for key, own in each.items() if not all(map(own[0].compares_with, own))]
        notes.append(
            f"The runs differ in {listed(differing)}, so they stand side by side and are not "
            "ranked against each other."
        )
    if changed := sorted(set(played.base_game[played.game != played.base_game])):
        notes.append(
            f"{counted(len(changed), 'game')}, such as {changed[0]}, had other content for some "
            "agents than for others. Results on different versions are not paired."
        )
    if unplayed := {agent.name: agent.unplayed for agent in agents if agent.unplayed}:
        notes.append(f"Not played yet: {_tally(unplayed, 'episode')}. The figures may still move.")
    notes += [notice for run in runs.each for notice in run.skipped]
    if len(failed := played[played.status == "error"]):
        tally, reason = (
            _tally(failed.agent.value_counts().to_dict(), "episode"),
            failed.reason.mode()[0],
        )
        notes.append(
            f"Errors, which count neither for nor against an agent: {tally}."
            + (f" Most often: {reason}" if reason else "")
        )
    if runs.has_histories:
        notes += recalled_verdict.caveats(runs, table("recalled"))
    for (suite, budget), own in runs.asked.groupby(["suite", "memory_tokens"]):
        if cut := own.number[own.over_budget].nunique():
            notes.append(
                f"On {suite}, the evidence does not fit the budget of {budget:,} tokens in "
                f"{cut:,} of {counted(own.number.nunique(), 'question')}. Raise memory_tokens."
            )
    if runs.uneven:
        notes.append(
            "The agents did not all play the same games, so their overall rates don't compare. "
            "The differences do: each uses only the games that both agents finished."
        )
    if apart := [suite for suite in runs.suites if suite not in set(runs.shared.suite)]:
        notes.append(
            f"On {listed(apart)}, no game was played by all the agents, so no plot shows them. "
            "tables/summary_by_suite.csv has each agent's own games."
        )
    if len(faulty := played[played.faulty_calls > 0]):
        tally = _tally(faulty.groupby("agent").faulty_calls.sum().to_dict(), "call")
        notes.append(f"Model calls with a fault, such as a cut reply or no token count: {tally}.")
    uncounted = played.input_tokens.isna() | played.output_tokens.isna()
    for unknown, what in (
        (uncounted, "Tokens and dollars are unknown, not zero, where a call had no sound count"),
        (played.dollars.isna() & ~uncounted, "Dollars are unknown, not zero, without model.prices"),
    ):
        if unknown.any():
            notes.append(
                f"{what}: {_tally(played.agent[unknown].value_counts().to_dict(), 'episode')}."
            )
    return notes


def _tally(counts: dict[str, int], noun: str) -> str:
    each = ", ".join(f"{agent} {count:,}" for agent, count in counts.items())
    return f"{counted(sum(counts.values()), noun)} ({each})"


def _on_games(
    runs: Runs, group: str, overall: pd.DataFrame, by_suite: pd.DataFrame
) -> Iterator[list[str]]:
    """One verdict on all suites if the agents played the same games, or else one on each."""
    agents, suites = runs.groups[group], runs.rankable(group)
    whole = _GroupVerdict(runs, group, suites, overall, by_suite)
    limits = list(whole.limits())
    if len(suites) > 1 and not runs.same_games([at for at in agents if not at.control]):
        for suite in suites:
            pairs = by_suite[by_suite.suite == suite]
            verdict = _GroupVerdict(runs, group, [suite], pairs, pairs[:0])
            for lead, *sentences in verdict.paragraphs():
                yield [f"On {suite}: {lead}", *sentences]
    else:
        yield from whole.paragraphs()
    if not whole.memories and not limits:
        yield ["Only controls have results."]
    yield from limits


class _GroupVerdict:
    """The verdict on agents that played under the same conditions."""

    def __init__(
        self,
        runs: Runs,
        group: str,
        suites: list[str],
        overall: pd.DataFrame,
        by_suite: pd.DataFrame,
    ) -> None:
        self._runs, self._group, self._agents = runs, group, runs.groups[group]
        names = [agent.name for agent in self._agents]
        self._overall = overall[overall.agent.isin(names)]
        self._by_suite = by_suite[by_suite.agent.isin(names) & (by_suite.finding == ESTABLISHED)]
        played = runs.games
        self._played = played[played.agent.isin(names) & played.suite.isin(suites)]
        finished = set(self._played.agent[self._played.won.notna()])
        self.memories = [at for at in self._agents if at.name in finished and not at.control]

    def paragraphs(self) -> Iterator[list[str]]:
        if len(self.memories) > 1:
            yield from self._rankings()
        elif self.memories:
            only = self.memories[0]
            lead = f"Only {only.title} has a result to rank, so no winner is named."
            yield [lead, *self._record(only, "win_rate"), *self._exceptions(only, "win_rate")]

    def limits(self) -> Iterator[list[str]]:
        for (group, suite), oracle in self._runs.limited.items():
            if group != self._group:
                continue
            chance, worlds = by_world(oracle, "chance").mean(), oracle.cluster.nunique()
            cause = limit(self._runs, group, [suite])
            given = "exactly the evidence" if cause == LIMITED else "as much evidence as fits"
            paragraph = [
                f"Results on {suite} are {cause}, so nothing is ranked there.",
                f"Given {given}, oracle_memory won {oracle.won.sum():.0f} of "
                f"{len(oracle)}, which is not shown to beat chance ({percent(chance)}).",
            ]
            if statistics.rate([1] * worlds).low <= chance:
                paragraph.append("With so few games, no result could show that: play more.")
            if self.memories:
                paragraph.append("The verdict's other figures leave this suite out.")
            yield paragraph

    def _rankings(self) -> Iterator[list[str]]:
        names = [agent.name for agent in self.memories]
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
        leader, *rivals = sorted((at for at in self.memories if at.name in compared), key=standing)
        against = {rival.name: _between(pairs, leader, rival) for rival in rivals}
        beaten = [rival for rival in rivals if _beats(against[rival.name], leader)]
        sentences = [self._conclusion(leader, beaten, pairs, measure)]
        baselines = [rival for rival in rivals if rival.role == "baseline"][:1]
        helping = [
            agent.title
            for agent in self.memories
            if baselines and _beats(_between(pairs, agent, baselines[0]), agent)
        ]
        if len(helping) > 1 and len(beaten) < len(rivals):
            on = f"on {_MEASURE_NAMES[measure]}"
            sentences = [f"No single winner {on}, but {listed(helping)} beat {baselines[0].title}."]
        sentences += self._record(leader, measure)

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
        others = [at for at in self.memories if at is not leader and at not in beaten]
        if not others and leader.role == "baseline":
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
            yield f"Its most common failure: {CAUSES[cause]} ({count})."

    def _difference(self, row: Any) -> str:
        agent, other = (self._runs.agents[name].title for name in (row.agent, row.other))
        games = counted(row.games, "shared game")
        games += f" in {counted(row.worlds, 'world')}" if row.worlds < row.games else ""
        games += f", {row.unpaired:,} more unpaired" if row.unpaired else ""
        p = wording.corrected_p(row.p_holm)
        detail = f"(95% interval {points(row.low)} to {points(row.high)}; {p}; {games})"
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
            if rival.role != "ceiling":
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
