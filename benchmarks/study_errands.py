"""The study's first question: what do episodic and semantic memory add, and at what cost?"""

from collections import Counter
from collections.abc import Callable

import pandas as pd
from study_runs import STUDY, Row, costs, episodes, finished, minus, outcomes, tokens, who

from twagents.analysis.outcomes import ESTABLISHED, estimate
from twagents.reader import CAUSES
from twagents.report.wording import amount, p_value, percent, points_with_interval, share
from twagents.trace.events import Asked, Recall
from twagents.trace.files import read_trace

ARCHITECTURES = ("baseline", "retrieval", "langmem")
NEAR_NONE = 0.05
UNDECIDED = "undecided"


def done() -> dict[str, pd.DataFrame]:
    return outcomes(ARCHITECTURES, "done")


def decision(established: bool, low: float, high: float) -> str:
    """By the plan's rule."""
    if established:
        return ESTABLISHED
    return "within 5 points" if max(-low, high) <= NEAR_NONE else UNDECIDED


def findings() -> str:
    frames = done()
    baseline, retrieval, langmem = (percent(estimate(own).mean) for own in frames.values())
    over_baseline, of_langmem, over_langmem = (row["Finding"] for row in primary())
    [leads] = {over_baseline, over_langmem}
    return (
        f"Of its errands, SmolLM3-3B did {retrieval} with `retrieval`, {langmem} with `langmem` "
        f"and {baseline} with `baseline`. Both leads of `retrieval` are {leads},\nand the gap "
        f"between the other two is {of_langmem}. `langmem` spent "
        f"{tokens(frames['langmem']) / tokens(frames['retrieval']):.0f} times the tokens of "
        "`retrieval`."
    )


def main() -> list[Row]:
    return [
        who(agent) | {"Errands done": share(estimate(own))} | costs(own)
        for agent, own in done().items()
    ]


def primary() -> list[Row]:
    return [
        {
            "Primary comparison": minus(row.agent, row.other),
            "Lives": str(row.worlds),
            "Errands": str(row.paired),
            "Points (95% CI)": points_with_interval(row.difference, row.low, row.high),
            "p (Holm)": p_value(row.p_holm),
            "Finding": decision(row.finding == ESTABLISHED, row.low, row.high),
        }
        for row in finished(STUDY).primary().itertuples()
    ]


def by_kind() -> list[Row]:
    return [
        who(agent)
        | {
            f"`{kind}`": f"{rows.sum():.0f}/{len(rows)}"
            for kind, rows in own.groupby("ability").value
        }
        for agent, own in done().items()
    ]


def causes() -> list[Row]:
    counts = {agent: Counter(own.cause[own.value == 0]) for agent, own in done().items()}
    found = [cause for cause in CAUSES if any(own[cause] for own in counts.values())]
    return [
        who(agent)
        | {"Failed": str(own.total())}
        | {f"`{cause}`": str(own[cause]) for cause in found}
        for agent, own in counts.items()
    ]


def searches() -> list[Row]:
    rows = []
    for agent in ("langmem", "langmem_episodic"):
        played = episodes(outcomes([agent], "done")[agent])
        choices = [tools for trace in played.trace for tools in _searched(trace)]
        counts = {
            "Lives": len(played),
            "Choices": len(choices),
            "Searched its facts": sum("search_memory" in tools for tools in choices),
            "Searched its episodes": sum("search_episodes" in tools for tools in choices),
            "Did not search": choices.count(set()),
        }
        rows.append(who(agent) | {name: amount(count) for name, count in counts.items()})
    return rows


def _searched(trace: str) -> list[set[str]]:
    """For each choice of an episode, the tools with which the model searched."""
    choices: list[set[str]] = []
    for event in read_trace(STUDY / trace).events:
        if isinstance(event, Asked):
            choices.append(set())
        elif isinstance(event, Recall):
            choices[-1].add(event.source)
    return choices


TABLES: dict[str, Callable[[], list[Row] | str]] = {
    table.__name__: table for table in (findings, main, primary, by_kind, causes, searches)
}
