"""The plots. Each is None where the data hold nothing for it to show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from twagents.analysis import summary, wording
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import Runs
from twagents.report import plot_style as style
from twagents.report.answers import best_first
from twagents.report.verdict import MEASURE_NAMES, Answer, sources

_FRONT: dict[str, Any] = {"color": "#c8c8c8", "linewidth": 3}
# Pale, and hatched in turn, so that no cause is taken for an agent.
_CAUSE_FILLS = {
    "not_seen": ("#77AADD", ""),
    "never_stored": ("#EE8866", ""),
    "not_recalled": ("#EEDD88", "///"),
    "not_in_prompt": ("#FFAABB", "\\\\\\"),
    "stale": ("#AAAA00", "xx"),
    "over_budget": ("#DDCCAA", "oo"),
    "ambiguous": ("#CCDDAA", "||"),
    "not_used": ("#99DDFF", ""),
    "no_choice": ("#44BB99", ".."),
    "guessed": ("#BBCC33", "--"),
    "crashed": ("#BB99CC", "++"),
    "undetermined": ("#DDDDDD", ""),
}
_BY_CHANCE = ("win_rate", "correct")
_SHARED_GAMES = (
    "Agents played different games. Each suite shows those that these agents all played."
)


def budgets(runs: Runs, answers: Sequence[Answer]) -> Figure | None:
    """For each suite of histories, and each of games that was played at several budgets."""
    facets = [
        (answer, measure, rows)
        for answer in answers
        for measure in answer.topic.measures[: None if answer.topic.history else 1]
        if len(rows := pd.DataFrame(_at_each_budget(answer, measure)))
        if answer.topic.history or rows.agent.duplicated().any()
    ]
    if not facets:
        return None
    agents = {row.agent: row.known for *_, rows in facets for row in rows.itertuples()}
    own_looks = style.looks(runs)
    looks = {name: own_looks[agent.name] for name, agent in agents.items()}
    titles = {name: it.title_with_role.replace(it.name, name, 1) for name, it in agents.items()}
    legend = [Line2D([], [], label=style.label(titles[name]), **looks[name]) for name in agents]
    if any(measure == "correct" for _, measure, _ in facets):
        legend.append(Line2D([], [], label="chance", **style.CHANCE))
    notes = [sources([answer for answer, *_ in facets]), _key(list(agents.values()))]
    if any(rows.unknown.any() for *_, rows in facets):
        notes[-1] += " A pale band above a marker is the share unknown."
    figure = style.new_figure("Result by budget", style.panels_height(len(facets)), notes, legend)
    for axes, (answer, measure, rows) in zip(
        style.panels(figure, len(facets)), facets, strict=True
    ):
        values, count = sorted(set(rows.value)), rows.agent.nunique()
        spread = min(0.05, 0.3 / count) if len(values) > 1 else 0.8 / count
        places = style.draw_rates(axes, rows, values, looks, spread, ("mean", "low", "high"))
        if measure == "correct":
            axes.axhline(answer.block.chance, **style.CHANCE)
        elif rows.unknown.any():
            colours = [looks[agent]["color"] for agent in rows.agent]
            axes.vlines(
                places, rows["mean"], rows["mean"] + rows.unknown, colours, alpha=0.25, lw=7
            )
        axes.set_xticks(range(len(values)), [f"{value:,}" for value in values])
        axes.set(xlabel="Budget of recalled tokens", ylabel=MEASURE_NAMES[measure].capitalize())
        axes.set_title(style.label(_title(answer, measure), 45), size=9.5, loc="left")
        style.tidy(axes, "y")
    return figure


def _at_each_budget(answer: Answer, measure: str) -> Iterator[dict[str, Any]]:
    topic, block = answer.topic, answer.block
    swept = sorted({it.memory_tokens for it in block.agents if it.unswept != it.label})
    for agent in block.agents:
        rows, name = block.rows_of(agent), agent.name
        if topic.history:
            parts = dict(list(rows.groupby("memory_tokens")))
        else:  # An agent that ignores the budget played once, and that stands for each.
            name = name.replace(agent.label, agent.unswept, 1)
            parts = dict.fromkeys(swept if name == agent.name else [agent.memory_tokens], rows)
        for budget, own in parts.items():
            if figure := topic.figure(own, measure):
                yield {"agent": name, "known": agent, "value": budget} | figure._asdict()


def ranking(runs: Runs, answers: Sequence[Answer]) -> Figure | None:
    """The first screen's pictures, one below the other."""
    facets = [(it, measure) for it in answers for measure in it.block.figures]
    facets = [(it, measure) for it, measure in facets if measure in it.topic.measures]
    if not facets:
        return None
    orders = [
        [agent for agent in best_first(it, it.block) if agent in it.block.figures[measure]]
        for it, measure in facets
    ]
    labels = [[style.label(agent.title_with_role) for agent in agents] for agents in orders]
    notes = [sources(answers), _key([it for each in orders for it in each])] + [
        _SHARED_GAMES
    ] * runs.uneven
    if any(it.block.chance > 0 for it, measure in facets if measure in _BY_CHANCE):
        notes[1] += " A dotted line is chance."
    heights, looks = list(map(_rows_height, labels)), style.looks(runs)
    figure = style.new_figure("Result by agent", sum(heights) + 0.75 * len(facets), notes)
    panels = figure.subplots(len(facets), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (answer, measure), agents, own in zip(panels, facets, orders, labels, strict=True):
        for place, agent in enumerate(agents):
            it, look = answer.block.figures[measure][agent], looks[agent.name]
            axes.plot([it.low, it.high], [place, place], color=look["color"])
            axes.plot(it.mean, place, **look)
            beside = axes.get_yaxis_transform()
            axes.text(1.01, place, it.text, transform=beside, va="center", size=8.5)
        if measure in _BY_CHANCE and answer.block.chance > 0:
            axes.axvline(answer.block.chance, **style.CHANCE)
        axes.set_title(style.label(_title(answer, measure), 70), size=9.5, loc="left")
        _rows_axes(axes, own, MEASURE_NAMES[measure].capitalize())
    return figure


def dials(runs: Runs) -> Figure | None:
    table = summary.dials(runs, shared=True)
    if table.empty:
        return None
    facets = list(table.groupby(["suite", "dial"], sort=False))
    legend = style.agent_legend(runs, table.agent)
    legend += [Line2D([], [], label="chance", **style.CHANCE)] if table.chance.notna().any() else []
    notes = ["Bars are 95% intervals. Agents are set a little apart at each value."]
    figure = style.new_figure("Win rate by dial", style.panels_height(len(facets)), notes, legend)
    looks = style.looks(runs)
    for axes, ((suite, dial), rows) in zip(style.panels(figure, len(facets)), facets, strict=True):
        values = sorted(set(rows.value), key=lambda value: (isinstance(value, str), value))
        spread = min(0.05, 0.4 / rows.agent.nunique()) * min(1, len(values) / 4)
        style.draw_rates(axes, rows, values, looks, spread)
        chance = [rows.chance[rows.value == value].mean() for value in values]
        axes.stairs(chance, np.arange(len(values) + 1) - 0.5, baseline=None, **style.CHANCE)
        axes.set_xticks(range(len(values)), [style.label(str(value), 12) for value in values])
        axes.tick_params(axis="x", labelrotation=90 if len(values) > 8 else 0)
        axes.set(xlabel=style.label(str(dial)), ylabel="Win rate")
        axes.set_title(style.label(str(suite)), size=9.5, loc="left")
        style.tidy(axes, "y")
    return figure


def suites(runs: Runs, answers: Sequence[Answer]) -> Figure | None:
    columns = [answer for answer in answers if not answer.topic.history]
    if len(columns) < 2:
        return None
    agents = [it for it in runs.agents.values() if any(it in at.block.agents for at in columns)]
    labels = [style.label(agent.title) for agent in agents]
    notes = ["Each cell has the win rate, and below it the number of games."]
    if any(answer.rankings[0].limit for answer in columns):
        notes.append("* Not ranked: oracle_memory does not beat chance.")
    notes += [_SHARED_GAMES] * runs.uneven
    crowded = len(columns) > 5
    height = max(0.4 * len(agents), _rows_height(labels)) + (1.1 if crowded else 0.55)
    figure = style.new_figure("Win rate by agent and suite", height, notes)
    axes, rates = figure.add_subplot(), np.full((len(agents), len(columns)), np.nan)
    for column, answer in enumerate(columns):
        for agent, it in answer.block.figures["win_rate"].items():
            rates[agents.index(agent), column] = it.mean
            x, y = column + 0.5, agents.index(agent) + 0.5
            text: dict[str, Any] = {"ha": "center", "color": "white" if it.mean > 0.6 else "black"}
            rate = it.text + "*" * bool(answer.rankings[0].limit)
            axes.text(x, y + 0.05, rate, va="bottom", size=7.5 if len(columns) > 9 else 9, **text)
            axes.text(x, y + 0.1, f"{it.size:,}", va="top", size=6.5, **text)
    axes.pcolormesh(rates, cmap="Purples", vmin=-0.1, vmax=1, edgecolor="white", lw=1)
    turned: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
    names = [style.label(answer.topic.title, 22 if crowded else 14) for answer in columns]
    axes.set_xticks(np.arange(len(columns)) + 0.5, names, **turned)
    axes.set_yticks(np.arange(len(agents)) + 0.5, labels)
    axes.invert_yaxis()
    axes.set_xlabel("Suite", size=9)
    axes.tick_params(length=0, labelsize=8.5)
    axes.spines[:].set_visible(False)
    return figure


def tradeoff(runs: Runs, answers: Sequence[Answer]) -> Figure | None:
    """Each suite's last measure against tokens, or against time where no agent uses any."""
    facets = [(answer, rows) for answer in answers if len(rows := _priced(answer))]
    if not facets:
        return None
    agents = list(dict.fromkeys(agent for _, rows in facets for agent in rows.agent))
    notes = [sources(answers), _key(agents)] + [_SHARED_GAMES] * runs.uneven
    others = {it.name for at, rows in facets for it in at.block.agents if it not in agents}
    if others:
        notes.append(f"Not shown, as their cost is none or unknown: {', '.join(sorted(others))}.")
    looks = style.looks(runs)
    legend = [Line2D([], [], label=style.label(it.title), **looks[it.name]) for it in agents]
    legend.append(Line2D([], [], label="Pareto front of memories", **_FRONT))
    figure = style.new_figure(
        "Result against cost", style.panels_height(len(facets)), notes, legend
    )
    for axes, (answer, rows) in zip(style.panels(figure, len(facets)), facets, strict=True):
        left, right = rows.cost.min() / 1.5, rows.cost.max() * 1.5
        ranking = answer.rankings[-1]
        if len(front := pareto_front(rows[rows.agent.isin(ranking.order)])) and not ranking.limit:
            scores = [*front.score, front.score.iloc[-1]]
            axes.step([*front.cost, right], scores, where="post", zorder=1, **_FRONT)
        for row in rows.itertuples():
            look = looks[row.agent.name]
            axes.vlines(row.cost, row.low, row.high, color=look["color"], linewidth=1)
            axes.plot(row.cost, row.score, **look)
        name = MEASURE_NAMES[ranking.measure].capitalize()
        axes.set(xscale="log", xlim=(left, right), ylabel=name)
        each = "a history" if answer.topic.history else "an episode"
        axes.set_xlabel(f"{rows.unit.iloc[0].capitalize()} {each} (log scale)")
        decades = np.log10(right / left)
        logarithmic = LogLocator(subs=(1, 2, 5) if decades < 2 else (1,))
        axes.xaxis.set_major_locator(logarithmic if decades > 1 else MaxNLocator(4))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_title(style.label(_title(answer, ranking.measure), 45), size=9.5, loc="left")
        style.tidy(axes, "y")
    return figure


def _priced(answer: Answer) -> pd.DataFrame:
    costs = answer.block.costs
    unit = "tokens" if any(it.tokens for it in costs.values()) else "seconds"
    return pd.DataFrame(
        {"agent": agent, "cost": cost, "unit": unit, "score": it.mean} | it._asdict()
        for agent, it in answer.rankings[-1].figures.items()
        if (cost := getattr(costs[agent], unit)) > 0
    )


def pareto_front(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that no other matches in score at a lower cost."""
    ordered = table.sort_values(["cost", "score"], ascending=[True, False])
    return ordered[ordered.score > ordered.score.cummax().shift(fill_value=-1)]


def causes(runs: Runs, answers: Sequence[Answer]) -> Figure | None:
    probes = [it for it in answers if not it.topic.history and it.block.chance > 0]
    counts = {
        f"{answer.topic.title}: " * (len(probes) > 1) + agent.title: {
            "episodes": len(rows := answer.block.rows_of(agent)),
            **Counter(rows.cause.dropna()),
        }
        for answer in probes
        for agent in answer.block.agents
    }
    table = pd.DataFrame(counts.values(), counts, ["episodes", *CAUSES]).fillna(0).astype(int)
    found = [cause for cause in CAUSES if table[cause].any()]
    if not found:
        return None
    fills: dict[str, dict[str, Any]] = {
        cause: {"facecolor": colour, "hatch": hatch, "edgecolor": "white"}
        for cause, (colour, hatch) in _CAUSE_FILLS.items()
    }
    legend: list[Artist] = [Patch(label=CAUSES[cause], **fills[cause]) for cause in found]
    labels = [style.label(title, 40) for title in table.index]
    notes = ["Each probe that was not won has one cause. Numbers count episodes."]
    notes += [_SHARED_GAMES] * runs.uneven
    figure = style.new_figure("Why probes were not won", _rows_height(labels) + 0.55, notes, legend)
    axes, left = figure.add_subplot(), np.zeros(len(table))
    for cause in found:
        share = (table[cause] / table.episodes).to_numpy()
        axes.barh(range(len(table)), share, left=left, height=0.7, **fills[cause])
        for place, count in enumerate(table[cause]):
            if share[place] > 0.02 * len(f"{count:,}") + 0.01:
                box = {"facecolor": fills[cause]["facecolor"], "linewidth": 0, "pad": 1}
                middle = left[place] + share[place] / 2
                axes.text(middle, place, f"{count:,}", ha="center", va="center", size=8, bbox=box)
        left += share
    for place, (_, row) in enumerate(table.iterrows()):
        count = f"{row[found].sum():,} of {row.episodes:,}"
        axes.text(1.01, place, count, transform=axes.get_yaxis_transform(), va="center", size=8.5)
    _rows_axes(axes, labels, "Share of probe episodes")
    axes.set_xlim(0, 1.02)
    return figure


def progress(runs: Runs) -> Figure | None:
    free = runs.shared[(runs.shared["mode"] == "free") & runs.shared.normalised.notna()]
    if free.empty:
        return None
    facets = list(free.groupby("base_suite"))
    notes = ["The mean over episodes. One that has ended keeps its last score."]
    notes += [_SHARED_GAMES] * runs.uneven
    legend, looks = style.agent_legend(runs, free.agent), style.looks(runs)
    height = style.panels_height(len(facets))
    figure = style.new_figure("Score over steps in free play", height, notes, legend)
    for axes, (suite, frame) in zip(style.panels(figure, len(facets)), facets, strict=True):
        counts = frame.agent.value_counts(sort=False)
        changes: dict[str, Counter[int]] = {agent: Counter() for agent in counts.index}
        for agent, game in set(zip(frame.agent, frame.base_game, strict=True)):
            changes[agent].update(runs.agents[agent].score_changes[str(suite), game])
        steps = range(max(1, frame.steps.max()) + 1)
        for order, (agent, own) in enumerate(changes.items()):
            means = np.cumsum([own.get(step, 0) for step in steps]) / counts[agent]
            gap = max(1, len(steps) // 4)
            every = (order * gap // len(changes), gap)
            axes.plot(steps, means, markevery=every, linewidth=1.3, **looks[agent])
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set(xlabel="The agent's steps", ylabel="Score, as a share of the maximum")
        axes.set_title(style.label(str(suite)), size=9.5, loc="left")
        style.tidy(axes, "y")
    return figure


def _key(agents: Sequence[RecordedAgent]) -> str:
    return "Bars are 95% intervals." + " Hollow markers are controls." * any(
        agent.control for agent in agents
    )


def _title(answer: Answer, measure: str) -> str:
    size = max(it.size for it in answer.block.figures[measure].values())
    noun = "question" if answer.topic.history else "game"
    limit = next(
        (f", {it.limit}" for it in answer.rankings if it.measure == measure and it.limit), ""
    )
    return f"{answer.topic.title}, {wording.counted(size, noun)}{limit}"


def _rows_height(labels: list[str]) -> float:
    lines = [style.lines_in([text]) for text in labels]
    neighbours = max(map(sum, pairwise([lines[0], *lines, lines[-1]])))
    return len(labels) * (0.16 + style.LINE_HEIGHT * neighbours / 2)


def _rows_axes(axes: Axes, labels: list[str], measure: str) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=measure)
    style.tidy(axes, "x")
    axes.tick_params(axis="y", length=0)
