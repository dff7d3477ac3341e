"""The first screen's figures: as a table, as the rows of each picture, and as a grid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import ALL
from twagents.analysis.topics import Block, Figure
from twagents.report.verdict import Answer

_COLUMNS = ["suite", "ability", "block", "agent", "remark", "control", "measure", "source"]
_COLUMNS += ["value", "low", "high", "unknown", "size", "tokens", "dollars", "seconds"]
Link = dict[str, Any]
"""The viewer's filters that list the episodes or questions behind a number."""


def answers(every: Sequence[Answer]) -> pd.DataFrame:
    rows = [
        [
            *(answer.topic.suite, answer.topic.ability, number, agent.name, agent.remark),
            *(
                agent.control,
                measure,
                agent.player if measure != "recalled" else "the exact reader",
            ),
            *(figure.mean, figure.low, figure.high, figure.unknown, figure.size),
            *((math.nan,) * 3 if answer.topic.ability else block.costs[agent]),
        ]
        for answer in every
        for number, block in enumerate(answer.blocks, 1)
        for measure, figures in block.figures.items()
        for agent, figure in figures.items()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


@dataclass(frozen=True)
class Cell:
    figure: Figure
    link: Link


def cell(block: Block, agent: RecordedAgent, measure: str) -> Cell | None:
    if (figure := block.figures.get(measure, {}).get(agent)) is None:
        return None
    topic = block.topic
    link: Link = {"agent": agent.name, "suite": "" if topic.suite == ALL else topic.suite}
    if topic.history or measure == "recalled":
        link |= {"list": "questions", "ability": topic.ability}
    if topic.suite == ALL or len(topic.rows_of[agent.name].game.unique()) > len(block.games):
        link["games"] = block.games
    return Cell(figure, link)


def best_first(answer: Answer, block: Block) -> list[RecordedAgent]:
    """Those that are ranked and the rival, then the controls."""
    leaders = answer.rankings[0].order

    def standing(agent: RecordedAgent) -> tuple:
        figures = [block.figures.get(at, {}).get(agent) for at in answer.topic.measures]
        means = [
            0 if it is None or answer.rankings[0].limit else -round(it.mean, 9) for it in figures
        ]
        return agent.control and not agent.rival, means[0], agent not in leaders[:1], *means[1:]

    return sorted(block.agents, key=standing)


@dataclass(frozen=True)
class Grid:
    """Agents by suite or ability, for one measure. A column holds one block."""

    measure: str
    answers: list[Answer]
    rows: list[tuple[RecordedAgent, list[Cell | None]]]

    @property
    def headings(self) -> list[str]:
        """An ability follows its suite, and needs only its own name."""
        return [answer.topic.ability or answer.topic.title for answer in self.answers]


def grids(every: Sequence[Answer]) -> Iterator[Grid]:
    for measure in ("win_rate", "score", "recalled", "correct"):
        own = [at for at in every if at.topic.ranked and measure in at.topic.measures]
        if len(own) > 1:
            agents = dict.fromkeys(it for at in own for it in best_first(at, at.block))
            ordered = sorted(agents, key=lambda agent: agent.control and not agent.rival)
            rows = [(it, [cell(at.block, it, measure) for at in own]) for it in ordered]
            yield Grid(measure, own, [row for row in rows if any(row[1])])
