"""The verdict on histories in plain sentences: which memory recalls the most, and how surely."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from twagents.analysis import wording
from twagents.analysis.comparisons import ESTABLISHED, LIMITED, NOT_ESTABLISHED, OVER_BUDGET
from twagents.analysis.recalled import MEASURES, MOST_UNKNOWN, limited, unclear
from twagents.analysis.runs import Runs
from twagents.analysis.wording import counted, listed, percent, points

_VERBS = {
    "recalled": ("recalls more than", "recalls the most", "recall the most"),
    "correct": (
        "is correct more often than",
        "is correct most often",
        "be correct most often",
    ),
}


def findings(runs: Runs, group: str, table: pd.DataFrame, pairs: pd.DataFrame) -> list[list[str]]:
    """A paragraph for each suite, window and measure. The tables are those of `recalled`."""
    played = runs.played
    agents = {name: agent for name, agent in runs.families.items() if agent.group == group}
    table = table[table.agent.isin(agents) & table.suite.isin(played.suite[played.history])]
    windows = table.agent.map({name: agent.window for name, agent in agents.items()})
    paragraphs = []
    for (suite, window), rows in table.groupby([table.suite, windows]):
        place = f"On {suite}" + (f" with a window of {window}" if windows.nunique() > 1 else "")
        for measure in MEASURES:
            if len(own := rows[rows[measure].notna()]):
                tested = pairs[(pairs.suite == suite) & (pairs.measure == measure)]
                paragraphs.append(_Verdict(runs, measure, own, tested).paragraph(place))
    return paragraphs


def readers(runs: Runs) -> str:
    """Says what stands behind each of the two measures."""
    recalled = "Recalled: the exact reader found the evidence in the prompt."
    labels = runs.asked.label[runs.asked.correct.notna()]
    models = sorted(set(runs.played.model[runs.played.agent.isin(labels)].dropna()))
    if not models:
        return f"{recalled} No model answered."
    return f"{recalled} Correct: {listed(models)} chose the right answer."


def caveats(runs: Runs, table: pd.DataFrame) -> Iterator[str]:
    played = runs.played
    table = table[table.suite.isin(played.suite[played.history]) & (table.role != "ceiling")]
    if vague := list(dict.fromkeys(table.agent[table.unknown.map(unclear).astype(bool)])):
        yield (
            f"For {listed(vague)}, the exact reader can't tell on more than "
            f"{percent(MOST_UNKNOWN)} of the questions. Such a memory gets a range and no rank. "
            "Use a model as reader to score it."
        )
    for suite, frame in runs.asked[runs.asked.history].groupby("suite"):
        if frame.groupby("agent").game.agg(frozenset).nunique() > 1:
            yield (
                f"On {suite}, the agents did not all finish the same histories, so their rates "
                "don't compare. The differences do: each uses only what both agents finished."
            )
        if frame.cluster.nunique() == 1 and frame.number.nunique() > 1:
            yield (
                f"{suite} has one history, which can't show how results vary between histories. "
                "So its intervals run from 0% to 100%, and no difference is established."
            )
        if unshown := frame.number[~frame.has_evidence].nunique():
            yield (
                f"On {suite}, recalled leaves out {counted(unshown, 'question')} whose answer the "
                "history never shows. Only a model as reader is scored on those."
            )


class _Verdict:
    """On one suite and one measure, for agents that played under the same conditions."""

    def __init__(self, runs: Runs, measure: str, table: pd.DataFrame, pairs: pd.DataFrame) -> None:
        self._agents, self._measure = runs.families, measure
        self._rows = list(table.itertuples())
        self._budgets = sorted(set(table.memory_tokens))
        self._memories = list(dict.fromkeys(table.agent[~table.control]))
        self._limited = list(limited(runs, table).values()) if measure == "correct" else []
        pairs = pairs[pairs.memory_tokens == pairs.other_memory_tokens]
        pairs = pairs[pairs.finding.isin([ESTABLISHED, NOT_ESTABLISHED])]
        self._pairs = {(at.memory_tokens, at.agent, at.other): at for at in pairs.itertuples()}

    def paragraph(self, place: str) -> list[str]:
        sentences: list[str] = []
        nothing: list[int] = []
        winners: dict[tuple[str, str], list[int]] = defaultdict(list)
        beaten: dict[tuple[str, str], list[int]] = defaultdict(list)
        for budget in self._budgets:
            rows = [row for row in self._rows if row.memory_tokens == budget]
            memories = [row for row in rows if not row.control]
            ranked = [row for row in memories if not self._unclear(row)]
            if not ranked or any(row.memory_tokens == budget for row in self._limited):
                continue
            whole = len(ranked) == len(memories)
            leader, *rivals = sorted(ranked, key=lambda row: self._standing(row, ranked))
            if any(getattr(row, self._measure) for row in ranked):
                sentences.append(self._record(leader, rivals))
            else:
                nothing.append(budget)
            if rivals and all(self._beats(leader, rival) for rival in rivals):
                more_than, the_most, _ = _VERBS[self._measure]
                named = f"{more_than} {listed([rival.agent for rival in rivals])}"
                claim = the_most if whole and len(rivals) > 1 else named
                winners[leader.agent, claim].append(budget)
            for row in rows:
                if row.role == "control" and self._beats(row, leader):
                    beaten[row.agent, leader.agent].append(budget)
        if nothing and len(self._memories) > 1:
            sentences.insert(0, f"No ranked memory is above 0% {self._when(nothing, 'any')}.")
        sentences += self._ranges()
        sentences += map(self._limit, self._limited)
        lead = f"{place}, {self._conclusion(winners)}."
        for (control, leader), budgets in beaten.items():
            lead += f" The control {control} beats {leader} {self._when(budgets)}."
        return [lead, *sentences]

    def _conclusion(self, winners: dict[tuple[str, str], list[int]]) -> str:
        if len({row.memory_tokens for row in self._limited}) == len(self._budgets):
            return "nothing is ranked by correct answers"
        if not self._memories:
            return "only controls have results"
        rows = [row for row in self._rows if not row.control]
        vague = [row for row in rows if self._unclear(row)]
        claims = [
            f"{self._title(name)} {claim} {self._when(budgets)}"
            for (name, claim), budgets in winners.items()
        ]
        if len(self._memories) == 1 and not vague:
            did = "recalled" if self._measure == "recalled" else "was correct on"
            shares = listed([percent(getattr(row, self._measure)) for row in rows])
            where = _at([row.memory_tokens for row in rows])
            return f"{self._title(rows[0].agent)} {did} {shares} of the questions {where}"
        if not claims and len({row.agent for row in rows if not self._unclear(row)}) > 1:
            claims.append(f"no memory is shown to {_VERBS[self._measure][2]}{self._helping()}")
        if vague:
            names = listed(list(dict.fromkeys(row.agent for row in vague)))
            when = self._when(sorted({row.memory_tokens for row in vague}), "any")
            claims.append(f"{names} can't be ranked {when}")
        return "; ".join(claims)

    def _helping(self) -> str:
        baselines = [row for row in self._rows if row.role == "baseline"]
        pairs = [(row, other) for row in self._rows if not row.control for other in baselines]
        helping = [
            row
            for row, other in pairs
            if row.memory_tokens == other.memory_tokens and self._beats(row, other)
        ]
        if not helping:
            return ""
        budget = max(row.memory_tokens for row in helping)
        names = [row.agent for row in helping if row.memory_tokens == budget]
        verb = "beats" if len(names) == 1 else "beat"
        return f", but {listed(names)} {verb} {baselines[0].agent} {_at([budget])}"

    def _standing(self, row: Any, ranked: list[Any]) -> tuple[int, float]:
        """By paired differences, so that easier histories give nobody the lead."""
        ahead = [self._pairs.get((row.memory_tokens, row.agent, at.agent)) for at in ranked]
        behind = [self._pairs.get((row.memory_tokens, at.agent, row.agent)) for at in ranked]
        gains, losses = ([at.difference for at in side if at] for side in (ahead, behind))
        return sum(loss > 0 for loss in losses), round(sum(losses) - sum(gains), 9)

    def _beats(self, row: Any, other: Any) -> bool:
        pair = self._pairs.get((row.memory_tokens, row.agent, other.agent))
        return pair is not None and pair.finding == ESTABLISHED

    def _record(self, leader: Any, rivals: list[Any]) -> str:
        mean, low, high = (getattr(leader, self._measure + end) for end in ("", "_low", "_high"))
        did, count = "recalled", leader.questions
        if self._measure == "correct":
            did, count = "was correct on", leader.answered
        sentence = (
            f"At {leader.memory_tokens:,} tokens, {self._title(leader.agent)} {did} {percent(mean)}"
            f" of {counted(count, 'question')} (95% interval {percent(low)} to {percent(high)})"
        )
        if not rivals:
            return f"{sentence}."
        budget, names = leader.memory_tokens, (leader.agent, rivals[0].agent)
        pair = self._pairs.get((budget, *names)) or self._pairs.get((budget, *names[::-1]))
        if pair is None:
            return f"{sentence}, and has no history in common with {rivals[0].agent}."
        if pair.difference == 0:
            return f"{sentence}, level with {rivals[0].agent}."
        side = "ahead of" if pair.agent == leader.agent else "behind"
        lead = f"{points(pair.difference).lstrip('+')} points {side} {rivals[0].agent}"
        detail = f"{points(pair.low)} to {points(pair.high)}; {wording.corrected_p(pair.p_holm)}"
        doubt = "" if pair.finding == ESTABLISHED else ", which is not established"
        return f"{sentence}: {lead} ({detail}){doubt}."

    def _ranges(self) -> Iterator[str]:
        for name in self._memories:
            if rows := [row for row in self._rows if row.agent == name and self._unclear(row)]:
                ranges = listed([wording.share_range(row.recalled, row.unknown) for row in rows])
                budgets = _at([row.memory_tokens for row in rows])
                yield f"{self._title(name)} recalled {ranges} {budgets}."

    def _limit(self, oracle: Any) -> str:
        cause = OVER_BUDGET if oracle.over_budget else LIMITED
        return (
            f"At {oracle.memory_tokens:,} tokens, results are {cause}: oracle_memory was correct "
            f"on {percent(oracle.correct)}, which is not shown to beat chance "
            f"({percent(oracle.chance)})."
        )

    def _unclear(self, row: Any) -> bool:
        return self._measure == "recalled" and unclear(row.unknown)

    def _title(self, name: str) -> str:
        return self._agents[name].title

    def _when(self, budgets: list[int], every: str = "every") -> str:
        return f"at {every} budget" if len(budgets) == len(self._budgets) > 1 else _at(budgets)


def _at(budgets: Sequence[int]) -> str:
    return f"at {listed([f'{budget:,}' for budget in budgets])} tokens"
