"""The verdict in plain sentences: which memory, for what, how sure, and at what cost."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from twagents.analysis import statistics, wording
from twagents.analysis.comparisons import ESTABLISHED, LIMITED, NOT_ESTABLISHED
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.recorded import RULE_PLAYER, RecordedAgent
from twagents.analysis.runs import ALL
from twagents.analysis.topics import Block, Figure, Topic
from twagents.analysis.wording import counted, listed, percent, points

MEASURE_NAMES = {"win_rate": "won", "score": "score", "recalled": "recalled", "correct": "correct"}
_DID = {
    "win_rate": "won {} of",
    "score": "scored {} of the maximum on",
    "recalled": "recalled {} of",
    "correct": "was correct on {} of",
}
_NOTHING = {
    "win_rate": "no memory won a game",
    "score": "no memory scored",
    "recalled": "no memory recalled any evidence",
    "correct": "no memory was ever correct",
}
_MOST_NAMED = 4

Tables = Callable[[str], pd.DataFrame]
"""Gives the numbers of a table by its name."""


class Answer:
    """All that the verdict says of one topic."""

    def __init__(self, topic: Topic, table: Tables) -> None:
        self.topic, self._table = topic, table
        self.rankings = [Ranking(self, measure, table) for measure in topic.measures]

    @cached_property
    def block(self) -> Block:
        """The one whose figures are quoted: it has the most of those who are shown to be ahead."""
        ahead = {agent for ranking in self.rankings for agent in ranking.ahead}

        def fitness(block: Block) -> tuple[int, int, int]:
            ranked = sum(not agent.control for agent in block.agents)
            return min(2, ranked), len(ahead.intersection(block.agents)), len(block.games)

        return max(self.topic.blocks, key=fitness)

    @cached_property
    def blocks(self) -> list[Block]:
        """`block`, and then those that add an agent."""
        blocks = [self.block]
        for block in self.topic.blocks:
            if set(block.agents).difference(*(each.agents for each in blocks)):
                blocks.append(block)
        return blocks

    @cached_property
    def sentences(self) -> list[tuple[str, str]]:
        """For each measure, its conclusion and the figures that follow it."""
        topic = self.topic
        place = f"On {topic.title}" if topic.budget is None else f"At {topic.budget:,} tokens"
        if not topic.history and any(agent.player == RULE_PLAYER for agent in topic.agents):
            place += f", with {RULE_PLAYER}"
        first, *others = self.rankings
        said = [(place, first)]
        if topic.history or (topic.ranked and not first.limit):
            said += [("By correct answers" if topic.history else "By score", at) for at in others]
        conclusions = ((start, *ranking.conclusion()) for start, ranking in said)
        return [(f"{start}, {claim}", rest) for start, claim, rest in conclusions]

    @property
    def lead(self) -> str:
        return " ".join(claim + rest for claim, rest in self.sentences)

    @cached_property
    def details(self) -> list[str]:
        details = [sentence for ranking in self.rankings for sentence in ranking.details()]
        return details + [answer.lead for answer in self.by_budget]

    @cached_property
    def by_budget(self) -> list["Answer"]:
        topics = [] if self.topic.ability else self.topic.by_budget()
        return [Answer(topic, self._table) for topic in topics]

    def source(self, measure: str) -> str:
        """Who read or played."""
        if measure == "recalled":
            return "the exact reader"
        players = {agent.player for agent in self.topic.agents if agent.player}
        return listed(sorted(players)) if players else "the controls themselves"

    def price(self, agent: RecordedAgent) -> str:
        tokens, dollars, seconds = self.block.costs[agent]
        each = "a history" if self.topic.history else "an episode"
        if tokens == 0:
            return f"{wording.duration(seconds)} {each}"
        count = "an unknown number of" if math.isnan(tokens) else f"{tokens:,.0f}"
        return f"{count} tokens{f' and {wording.dollars(dollars)}' if dollars > 0 else ''} {each}"


class Ranking:
    """One topic by one measure. "Beats" is said only of an established difference."""

    def __init__(self, answer: Answer, measure: str, table: Tables) -> None:
        self._answer, self._topic, self.measure = answer, answer.topic, measure
        self.limit = self._topic.limit(measure)
        rows = _comparisons(self._topic, table)
        rows = rows[(rows.measure == measure) & rows.finding.isin([ESTABLISHED, NOT_ESTABLISHED])]
        self._pairs = {(row.agent, row.other): row for row in rows.itertuples()}
        self._shown = {pair for pair, row in self._pairs.items() if row.finding == ESTABLISHED}
        self._primary = _established_as_primary(self._topic, measure, table("primary"))
        self._shown |= self._primary

    def beats(self, agent: RecordedAgent, other: RecordedAgent) -> bool:
        return (agent.name, other.name) in self._shown

    @property
    def ahead(self) -> list[RecordedAgent]:
        ranked = self._topic.ranked
        return [agent for agent in ranked if any(self.beats(agent, other) for other in ranked)]

    @cached_property
    def figures(self) -> dict[RecordedAgent, Figure]:
        return self._answer.block.figures.get(self.measure, {})

    @cached_property
    def order(self) -> list[RecordedAgent]:
        """Those of the block that can be ranked, best first. Of equals, the cheaper leads."""
        ranked = [at for at, it in self.figures.items() if not at.control and not it.unclear]

        def standing(agent: RecordedAgent) -> tuple[bool, float, bool, float]:
            tokens = self._answer.block.costs[agent].tokens
            beaten = any(self.beats(other, agent) for other in ranked)
            return beaten, -round(self.figures[agent].mean, 9), math.isnan(tokens), tokens

        return sorted(ranked, key=standing)

    def conclusion(self) -> tuple[str, str]:
        if self.limit:
            return f"nothing is ranked, as results are {self.limit}", "."
        if not self._topic.ranked:
            return "only controls have results", "."
        vague = [at for at, it in self.figures.items() if it.unclear and not at.control]
        ranges = [f"{at.short_title} ({self._share(at)})" for at in vague]
        if not self.order:
            return "no memory can be ranked", f": {listed(ranges)}." if ranges else "."
        claim, support = self._claim()
        rest = f": {support}." if support else "."
        rest += f" Too often unknown to be ranked: {listed(ranges)}." if vague else ""
        leader = self.order[0]
        for rival in (at for at in self.figures if at.rival and self.beats(at, leader)):
            memories = f" Among the others, {claim}{rest}" if len(self._topic.ranked) > 1 else ""
            every = all(self.beats(rival, other) for other in self._topic.ranked)
            beaten = "every memory" if every and len(self._topic.ranked) > 2 else leader.short_title
            claim = f"{rival.name}, which needs no memory, beats {beaten}"
            rest = f": it {self._against(rival, leader, both_prices=True)}.{memories}"
            break
        return claim, " ".join([rest, *self._exceptions(leader)])

    def _claim(self) -> tuple[str, str]:
        leader, *rivals = self.order
        others = [at for at in self._topic.ranked if at is not leader]
        if not rivals:
            if others and not any(self._between(leader, at) for at in self._topic.agents):
                unclear = any(it.unclear for it in self.figures.values())
                if not unclear:
                    return "no winner is named", "the agents have no finished game in common"
            return f"{leader.short_title} {self._record(leader)}{self._at_price(leader)}", ""
        if not any(self.figures[agent].mean for agent in self.order):
            return _NOTHING[self.measure], ""
        if self._topic.history and self._topic.rows.cluster.nunique() == 1:
            support = f"{leader.short_title} {self._against(leader, rivals[0])}"
            return "one history is too few for a ranking", support
        close = [at for at in others if not self.beats(leader, at)]
        baseline = next((at for at in self.order if at.role == "baseline"), None)
        if not [at for at in close if at in rivals or self._between(leader, at)]:
            claim = (
                f"{leader.short_title} beats {_some(rivals)}"
                if close
                else f"{leader.short_title} is best"
            )
            claim = "no memory helps" if leader is baseline else claim
            subject = leader.short_title if leader is baseline else "it"
            return claim, f"{subject} {self._against(leader, rivals[0])}"
        close = [at for at in rivals if at in close] or close
        if baseline is None:
            nearest = close[0] if close[0] in rivals else rivals[0]
            ahead = nearest in close and self.figures[leader].mean > self.figures[nearest].mean
            claim = (
                f"{leader.short_title} is {'ahead, but ' * ahead}not shown to beat {_some(close)}"
            )
            return claim, f"it {self._against(leader, nearest)}"
        helping = [at for at in dict.fromkeys([*self.order, *others]) if self.beats(at, baseline)]
        if not helping:
            best = next(at for at in self.order if at is not baseline)
            claim = f"no memory is shown to beat {baseline.short_title}"
            return claim, f"{best.short_title} {self._against(best, baseline)}"
        verb = "beat" if len(helping) > 1 else "beats"
        support = f"{leader.short_title} {self._against(leader, baseline)}"
        claim = f"{_some(helping)} {verb} {baseline.short_title}"
        return claim, f"{support}, but is not shown to beat {_some(close)}"

    def _exceptions(self, leader: RecordedAgent) -> Iterator[str]:
        """Whoever is shown to beat the leader, without being handed the answer."""
        parts = [
            (ranking, f"{answer.topic.budget:,}")
            for answer in self._answer.by_budget
            for ranking in answer.rankings
            if ranking.measure == self.measure
        ]
        for other in (at for at in self._topic.agents if at.role != "ceiling"):
            name = (
                f"The control {other.short_title}" if other.kind == "control" else other.short_title
            )
            if self.beats(other, leader):
                yield from [f"{name} beats {leader.short_title}."] * (not other.rival)
            elif budgets := [budget for ranking, budget in parts if ranking.beats(other, leader)]:
                yield f"{name} beats {leader.short_title} at {listed(budgets)} tokens."
            elif other.rival and other in self.figures and not self.beats(leader, other):
                yield (
                    f"{other.name}, which needs no memory, is not shown to do worse: "
                    f"{self._share(other)}{self._at_price(other)}."
                )

    def details(self) -> Iterator[str]:
        if self.limit:
            yield from self._why_limited()
        if self.limit or not self.order:
            return
        leader, *rivals = self.order
        mean, low, high, *_ = self.figures[leader]
        if not mean:
            return
        interval = f"95% interval {percent(low)} to {percent(high)}"
        yield f"{leader.short_title} {self._record(leader)} ({interval})."
        baselines = [at for at in self.order if at.role == "baseline"][:1]
        pairs = [(leader, at) for at in (*rivals[:1], *baselines)]
        pairs += [(at, other) for at in rivals[: _MOST_NAMED - 1] for other in baselines]
        pairs += [(leader, at) for at in self._topic.agents if at.rival]
        rows = {row.Index: row for pair in pairs if (row := self._between(*pair))}
        yield from map(self._difference, rows.values())
        rows_of_leader = self._answer.block.rows_of(leader)
        if self.measure == "win_rate" and len(failures := rows_of_leader.cause.dropna()):
            cause = failures.mode().iloc[0]
            count = f"{(failures == cause).sum():,} of {len(failures):,}"
            yield f"The most common failure of {leader.short_title}: {CAUSES[cause]} ({count})."

    def _why_limited(self) -> Iterator[str]:
        if self.measure == "score":
            return
        topic = self._topic
        rows = topic.rows_of[next(agent.name for agent in topic.agents if agent.oracle)]
        figure, chance = topic.figure(rows, self.measure), topic.chance(rows)
        assert figure is not None
        given = "exactly the evidence" if self.limit == LIMITED else "as much evidence as fits"
        yield (
            f"Given {given}, oracle_memory {self._did(figure)}, which is not shown to beat "
            f"chance ({percent(chance)})."
        )
        if not topic.history and statistics.rate([1] * rows.cluster.nunique()).low <= chance:
            yield "With so few games, no result could show that: play more."

    def _between(self, one: RecordedAgent, other: RecordedAgent) -> Any:
        return self._pairs.get((one.name, other.name)) or self._pairs.get((other.name, one.name))

    def _difference(self, row: Any) -> str:
        titles = {agent.name: agent.short_title for agent in self._topic.agents}
        agent, other = titles[row.agent], titles[row.other]
        if self._topic.history:
            shared = counted(row.questions, "shared question")
        else:
            shared = counted(row.games, "shared game")
            shared += f" in {counted(row.worlds, 'world')}" if row.worlds < row.games else ""
        as_primary = row.finding != ESTABLISHED and (row.agent, row.other) in self._primary
        p = "a primary comparison" if as_primary else wording.corrected_p(row.p_holm)
        detail = f"(95% interval {points(row.low)} to {points(row.high)}; {p}; {shared})"
        if not pd.isna(ratio := getattr(row, "token_ratio", math.nan)):
            detail += f", with {wording.times(ratio)} tokens"
        size = wording.in_points(points(row.difference).lstrip("+"))
        if len(self._topic.measures) > 1:
            size += " in " + self.measure.replace("_", " ")
        if (row.agent, row.other) in self._shown:
            return f"{agent} beats {other} by {size} {detail}."
        if row.difference == 0:
            return f"{agent} ties with {other} {detail}."
        lead = f"{agent} is ahead of {other} by {size} {detail}. That is not established"
        if pd.isna(more := getattr(row, "more_games", math.nan)):
            return f"{lead}."
        unit = "more world" if row.worlds < row.games else "more game"
        return f"{lead}: if the lead is real, about {counted(more, unit)} would settle it."

    def _against(
        self, agent: RecordedAgent, other: RecordedAgent, both_prices: bool = False
    ) -> str:
        text = f"{self._record(agent)}{self._at_price(agent)}"
        text += f", against {self._share(other)} for {other.short_title}"
        return text + self._at_price(other) * both_prices

    def _record(self, agent: RecordedAgent) -> str:
        budgets = len(self._topic.budgets)
        return self._did(self.figures[agent]) + f" over {budgets} budgets" * (budgets > 1)

    def _did(self, figure: Figure) -> str:
        count = counted(figure.size, "question" if self._topic.history else "game")
        return f"{_DID[self.measure].format(percent(figure.mean))} {count}"

    def _at_price(self, agent: RecordedAgent) -> str:
        """A history is paid for as a whole, and the first sentence on it says what it cost."""
        part = self._topic.ability or self._topic.budget is not None
        return "" if part else f" at {self._answer.price(agent)}"

    def _share(self, agent: RecordedAgent) -> str:
        return self.figures[agent].text


def primary_paragraph(table: pd.DataFrame) -> list[str]:
    """Its conclusion, and a sentence for each comparison. Empty if the experiment names none."""
    if table.empty:
        return []
    count = int((table.finding == ESTABLISHED).sum())
    lead = (
        f"Of the {len(table)} primary comparisons, {count or 'none'} {'are' if count > 1 else 'is'}"
    )
    if len(table) == 1:
        lead = f"The primary comparison is{'' if count else ' not'}"
    return [f"{lead} established.", *map(_primary_sentence, table.itertuples())]


def _primary_sentence(row: Any) -> str:
    agent = wording.at_budget(row.agent, row.memory_tokens)
    other = wording.at_budget(row.other, row.other_memory_tokens)
    if row.finding not in (ESTABLISHED, NOT_ESTABLISHED):
        return f"{agent} against {other} can't be tested: {row.finding}."
    verb = "is not shown to differ from"
    if row.finding == ESTABLISHED:
        verb = "beats" if row.difference > 0 else "loses to"
    unit = "game" if row.measure in ("win_rate", "score") else "question"
    return (
        f"{agent} {verb} {other} on {row.on}: {wording.in_points(points(row.difference))} in "
        f"{row.measure.replace('_', ' ')} (95% interval {points(row.low)} to {points(row.high)}; "
        f"{wording.corrected_p(row.p_holm)}; {counted(row.paired, unit)})."
    )


def only_controls(answers: Sequence[Answer]) -> list[str]:
    """A paragraph on the suites that no memory played."""
    if not answers:
        return []
    paragraph = [f"Only controls played {listed([answer.topic.title for answer in answers])}."]
    for answer in answers:
        if cause := next((ranking.limit for ranking in answer.rankings if ranking.limit), ""):
            why = " ".join(answer.details)
            paragraph.append(f"Results on {answer.topic.title} are {cause}. {why}")
    return paragraph


def sources(answers: Sequence[Answer]) -> str:
    """Says who stands behind each measure."""
    found: dict[str, dict[str, None]] = {}
    for answer in answers:
        for measure in answer.block.figures:
            found.setdefault(measure, {})[answer.source(measure)] = None
    meanings = {
        "win_rate": "Games were played by {}.",
        "recalled": "Recalled: {} found the evidence in the prompt.",
        "correct": "Correct: {} chose the right answer.",
    }
    said = [text.format(listed(list(found[at]))) for at, text in meanings.items() if at in found]
    return " ".join(said + ["No model answered."] * (set(found) == {"recalled"}))


def _comparisons(topic: Topic, table: Tables) -> pd.DataFrame:
    if not topic.history:
        rows = table("comparisons" if topic.suite == ALL else "comparisons_by_suite")
    elif topic.budget is None:
        rows = table("score_comparisons")
        rows = rows[rows.ability == topic.ability]
    else:
        rows = table("recalled_comparisons")
        rows = rows[
            (rows.memory_tokens == topic.budget) & (rows.other_memory_tokens == topic.budget)
        ]
    return rows[rows.suite == topic.suite]


def _established_as_primary(
    topic: Topic, measure: str, table: pd.DataFrame
) -> set[tuple[str, str]]:
    """Those that cover just this topic. The one that is ahead comes first."""
    scope = listed([suite for suite in topic.runs.suite_order if suite in topic.suites])
    scope += f": {topic.ability}" if topic.ability else ""
    rows = table[(table.finding == ESTABLISHED) & (table.measure == measure) & (table.on == scope)]
    found = set()
    for row in rows.itertuples():
        budgets = {
            None if pd.isna(at) else at for at in (row.memory_tokens, row.other_memory_tokens)
        }
        if budgets == {topic.budget} or budgets == set(topic.budgets[:1]) == set(topic.budgets):
            found.add((row.agent, row.other) if row.difference > 0 else (row.other, row.agent))
    return found


def _some(agents: list[RecordedAgent]) -> str:
    titles = [agent.short_title for agent in agents]
    if len(titles) > _MOST_NAMED:
        titles[_MOST_NAMED - 1 :] = [f"{len(titles) - _MOST_NAMED + 1} more"]
    return listed(titles)
