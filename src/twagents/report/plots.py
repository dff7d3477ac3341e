"""The plots. Each is None where the data hold nothing for it to show."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from twagents.analysis import outcomes, tables
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.standings import Standing
from twagents.reader import CAUSES
from twagents.report import plot_style as style
from twagents.report.house_map import house_map
from twagents.report.verdict import Verdict, cost_unit, sources
from twagents.report.wording import MEASURES, counted, listed, share

_FRONT: dict[str, Any] = {"color": "#c8c8c8", "linewidth": 3}
_BAND: dict[str, Any] = {"alpha": 0.25, "linewidth": 7}
_CHANCE = style.key("chance", style.CHANCE)
# In the order of `CAUSES`. Pale, and hatched in turn, so that no cause is taken for an agent.
_FILLS = [("#BB99CC", "++"), ("#BBCC33", "--"), ("#77AADD", ""), ("#EE8866", ""), ("#DDCCAA", "oo")]
_FILLS += [("#FFAABB", "\\\\\\"), ("#AAAA00", "xx"), ("#EEDD88", "///"), ("#44BB99", "..")]
_FILLS += [("#99DDFF", ""), ("#DDDDDD", "")]
_Series = dict[Any, outcomes.Figure]
"""An agent's figure at each value of the horizontal axis."""


def budgets(verdict: Verdict) -> Figure | None:
    """For each suite of histories, and each of games that was played at several budgets."""
    facets = [
        (standing, measure, series)
        for standing in verdict.by_suite
        for measure in standing.measures[: None if standing.history else 1]
        if (series := _at_each_budget(standing, measure))
        if standing.history or any(len(own) > 1 for own in series.values())
    ]
    if not facets:
        return None
    agents = {agent.unswept_title: agent for *_, series in facets for agent in series}
    looks, notes = style.looks(verdict.runs), _notes([own for own, *_ in facets], agents.values())
    legend = [style.key(title, looks[agent.name]) for title, agent in agents.items()]
    legend += [_CHANCE] if any(measure == "correct" for _, measure, _ in facets) else []
    lines = (own for *_, series in facets for own in series.values())
    if any(point.unknown for own in lines for point in own.values()):
        notes.append("A pale band above a marker is the share unknown.")
    figure, panels = style.panelled("Result by budget", facets, notes, legend)
    for axes, (standing, measure, series) in panels:
        values = _draw_series(axes, series, looks, chance=measure == "correct")
        axes.set_xticks(range(len(values)), [f"{value:,}" for value in values])
        axes.set(xlabel="Budget of recalled tokens", ylabel=MEASURES[measure].heading)
        style.tidy(axes, "y", _title(standing, measure, 45))
    return figure


def _at_each_budget(standing: Standing, measure: str) -> dict[RecordedAgent, _Series]:
    figures = standing.figures[measure]
    agents = [agent for agent in standing.together if agent in figures]
    if standing.history:
        return {agent: standing.by_budget[measure, agent.name] for agent in agents}
    swept = [agent.memory_tokens for agent in agents if agent.unswept != agent.label]
    series: dict[RecordedAgent, _Series] = {}
    for agent in agents:
        first = next(other for other in agents if other.unswept_title == agent.unswept_title)
        # An agent that ignores the budget played once, and that stands for each.
        own = swept if agent.unswept == agent.label else [agent.memory_tokens]
        series.setdefault(first, {}).update(dict.fromkeys(own, figures[agent]))
    return series


def dials(verdict: Verdict) -> Figure | None:
    table, agents = tables.dials(verdict.runs, shared=True), verdict.runs.agents
    if table.empty:
        return None
    legend = style.agent_legend(verdict.runs, map(agents.__getitem__, table.agent))
    legend += [_CHANCE] if table.chance.notna().any() else []
    notes = ["Bars are 95% intervals. Agents are set a little apart at each value."]
    facets = list(table.groupby(["suite", "dial"], sort=False))
    figure, panels = style.panelled("Win rate by dial", facets, notes, legend)
    for axes, ((suite, dial), rows) in panels:
        series: dict[RecordedAgent, _Series] = {}
        for row in rows.itertuples():
            point = outcomes.Figure(row.win_rate, row.win_low, row.win_high, 0, row.chance)
            series.setdefault(agents[row.agent], {})[row.value] = point
        values = _draw_series(axes, series, style.looks(verdict.runs), chance=True)
        axes.set_xticks(range(len(values)), [style.label(str(value), 12) for value in values])
        axes.tick_params(axis="x", labelrotation=90 if len(values) > 8 else 0)
        axes.set(xlabel=style.label(str(dial)), ylabel="Win rate")
        style.tidy(axes, "y", style.label(str(suite)))
    return figure


def _draw_series(
    axes: Axes, series: dict[RecordedAgent, _Series], looks: dict[str, Any], *, chance: bool
) -> list:
    """Each agent's rates and intervals, set a little apart. Returns the values of the axis."""
    values = sorted({value for own in series.values() for value in own}, key=tables.numbers_first)
    spread = min(0.05, 0.3 / len(series)) if len(values) > 1 else 0.8 / len(series)
    for order, (agent, own) in enumerate(series.items()):
        look, points = looks[agent.name], pd.DataFrame(own.values(), map(values.index, own))
        points = points.sort_index()
        places, means = points.index + (order - (len(series) - 1) / 2) * spread, points["mean"]
        axes.vlines(places, points.low, points.high, color=look["color"], alpha=0.4, lw=1)
        if points.unknown.any():
            axes.vlines(places, means, means + points.unknown, look["color"], **_BAND)
        axes.plot(places, means, linewidth=1.3, **look)
        if len(values) == 1:
            _annotate(axes, places[0], own[values[0]])
    if chance:
        rows = [{value: point.chance for value, point in own.items()} for own in series.values()]
        levels = pd.DataFrame(rows, columns=values).mean()
        axes.stairs(levels, np.arange(len(values) + 1) - 0.5, baseline=None, **style.CHANCE)
    axes.set_xlim(-0.5, len(values) - 0.5)
    return values


def ranking(verdict: Verdict) -> Figure | None:
    """The first screen's pictures, one below the other."""
    standings, looks, facets = verdict.by_suite, style.looks(verdict.runs), []
    for standing in standings:
        for measure in standing.measures:
            figures, order = standing.figures[measure], verdict.in_order(standing)
            rows = {agent: figures[agent] for agent in order if agent in figures}
            labels = [_row_label(standing, agent) for agent in rows]
            facets.append((standing, measure, rows, labels))
    if not facets:
        return None
    notes = _notes(standings, [agent for own in standings for agent in own.agents])[:2]
    if any(point.chance > 0 for *_, rows, _ in facets for point in rows.values()):
        notes[1] += " A dotted line is chance."
    if any(point.unclear for *_, rows, _ in facets for point in rows.values()):
        notes[1] += " A pale band is the share unknown."
    if any(standing.apart for standing in standings):
        notes.append("Shaded rows are on other games, and don't compare with the rest.")
    heights = [_rows_height(labels) for *_, labels in facets]
    figure = style.new_figure("Result by agent", sum(heights) + 0.75 * len(facets), notes)
    panels = figure.subplots(len(facets), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (standing, measure, rows, labels) in zip(panels, facets, strict=True):
        for place, (agent, point) in enumerate(rows.items()):
            look = looks[agent.name]
            if point.unclear:
                axes.hlines(place, point.mean, point.mean + point.unknown, look["color"], **_BAND)
            else:
                axes.hlines(place, point.low, point.high, look["color"])
            axes.plot(point.mean, place, **look)
            _beside(axes, place, share(point, interval=False))
            if agent in standing.apart:
                axes.axhspan(place - 0.5, place + 0.5, color="#f3f3f3", zorder=0)
        if measure != "score" and (chance := next(iter(rows.values())).chance) > 0:
            axes.axvline(chance, **style.CHANCE)
        _rows_axes(axes, labels, MEASURES[measure].heading, _title(standing, measure, 70))
    return figure


def _row_label(standing: Standing, agent: RecordedAgent) -> str:
    games = counted(len(standing.games_of(agent)), "game")
    return style.label(agent.title_with_role + (f", {games}" if agent in standing.apart else ""))


def suites(verdict: Verdict) -> Figure | None:
    columns = [standing for standing in verdict.by_suite if not standing.history]
    if len(columns) < 2:
        return None
    present = {agent for standing in columns for agent in standing.agents}
    agents = [agent for agent in verdict.runs.agents.values() if agent in present]
    labels = [style.label(agent.title) for agent in agents]
    notes = ["Each cell has the win rate, and below it the number of games."]
    if any(standing.apart for standing in columns):
        notes.append("A white cell is on other games than the rest of its column.")
    if any(standing.limit("win_rate") for standing in columns):
        notes.append("* Not ranked: oracle_memory does not beat chance.")
    crowded = len(columns) > 5
    height = max(0.4 * len(agents), _rows_height(labels)) + (1.1 if crowded else 0.55)
    figure = style.new_figure("Win rate by agent and suite", height, notes)
    axes, rates = figure.add_subplot(), np.full((len(agents), len(columns)), np.nan)
    for column, standing in enumerate(columns):
        mark = "*" if standing.limit("win_rate") else ""
        for agent, point in standing.figures["win_rate"].items():
            row = agents.index(agent)
            rates[row, column] = np.nan if agent in standing.apart else point.mean
            colour = "white" if rates[row, column] > 0.6 else "black"
            text: dict[str, Any] = {"ha": "center", "color": colour}
            rate, size = share(point, interval=False) + mark, 7.5 if len(columns) > 9 else 9
            axes.text(column + 0.5, row + 0.55, rate, va="bottom", size=size, **text)
            axes.text(column + 0.5, row + 0.6, f"{point.games:,}", va="top", size=6.5, **text)
    axes.pcolormesh(rates, cmap="Purples", vmin=-0.1, vmax=1, edgecolor="white", lw=1)
    turned: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
    names = [style.label(standing.title, 22 if crowded else 14) for standing in columns]
    axes.set_xticks(np.arange(len(columns)) + 0.5, names, **turned)
    axes.set_yticks(np.arange(len(agents)) + 0.5, labels)
    axes.invert_yaxis()
    axes.set_xlabel("Suite", size=9)
    axes.tick_params(length=0, labelsize=8.5)
    axes.spines[:].set_visible(False)
    return figure


def tradeoff(verdict: Verdict) -> Figure | None:
    """Each suite's result against its cost, with a point for each budget."""
    facets = [(standing, rows) for standing in verdict.by_suite if len(rows := _priced(standing))]
    if not facets:
        return None
    agents = list(dict.fromkeys(agent for _, rows in facets for agent in rows.agent))
    standings, looks = [standing for standing, _ in facets], style.looks(verdict.runs)
    notes = _notes(standings, agents)
    if any(len(standing.budgets) > 1 for standing in standings):
        notes.append("A line joins an agent's budgets. Each point has its own budget's cost.")
    if any(point.unknown for _, rows in facets for point in rows.point):
        notes.append("A pale band above a marker is the share unknown.")
    if unpriced := {agent.name for own in standings for agent in {*own.together} - {*agents}}:
        notes.append(f"Not shown, as their cost is none or unknown: {listed(sorted(unpriced))}.")
    legend = style.agent_legend(verdict.runs, agents)
    legend.append(style.key("Pareto front of memories", _FRONT))
    figure, panels = style.panelled("Result against cost", facets, notes, legend)
    for axes, (standing, rows) in panels:
        left, right, measure = rows.cost.min() / 1.5, rows.cost.max() * 1.5, rows.measure[0]
        if len(front := pareto_front(rows[rows.ranked])) and not standing.limit(measure):
            scores = [*front.score, front.score.iloc[-1]]
            axes.step([*front.cost, right], scores, where="post", zorder=1, **_FRONT)
        for agent, own in rows.groupby("agent", sort=False):
            axes.vlines(own.cost, own.low, own.high, color=looks[agent.name]["color"], linewidth=1)
            unknown = [point.unknown for point in own.point]
            if any(unknown):
                axes.vlines(
                    own.cost, own.score, own.score + unknown, looks[agent.name]["color"], **_BAND
                )
            axes.plot(own.cost, own.score, linewidth=1, **looks[agent.name])
            if len(own) == 1:
                _annotate(axes, own.cost.iloc[0], own.point.iloc[0])
        axes.set(xscale="log", xlim=(left, right), ylabel=MEASURES[measure].heading)
        axes.set_xlabel(f"{rows.unit[0].capitalize()} a game (log scale)")
        decades = np.log10(right / left)
        logarithmic = LogLocator(subs=(1, 2, 5) if decades < 2 else (1,))
        axes.xaxis.set_major_locator(logarithmic if decades > 1 else MaxNLocator(4))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.xaxis.set_minor_locator(NullLocator())
        style.tidy(axes, "y", _title(standing, measure, 45))
    return figure


def _priced(standing: Standing) -> pd.DataFrame:
    measure = standing.measures[0 if standing.history else -1]
    unit = "tokens" if cost_unit([standing]) == "Tokens" else "seconds"
    return pd.DataFrame(
        {"agent": agent, "cost": cost, "unit": unit, "measure": measure, "score": point.mean}
        | {"point": point, "low": point.low, "high": point.high}
        | {"ranked": not agent.control and not point.unclear}
        for agent in standing.together
        for budget, point in standing.by_budget.get((measure, agent.name), {}).items()
        if (cost := getattr(standing.costs[agent][budget], unit)) > 0
    )


def pareto_front(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that no other matches in `score` at a lower `cost`."""
    ordered = table.sort_values(["cost", "score"], ascending=[True, False])
    return ordered[ordered.score > ordered.score.cummax().shift(fill_value=-1)]


def causes(verdict: Verdict) -> Figure | None:
    """A panel for each probe, and for each ability of a suite of histories."""
    table, agents = tables.causes(verdict.runs), verdict.runs.families | verdict.runs.agents
    fills: dict[str, dict[str, Any]] = {
        cause: {"facecolor": colour, "hatch": hatch}
        for cause, (colour, hatch) in zip(CAUSES, cycle(_FILLS))
        if table[cause].any()
    }
    if not fills:
        return None
    legend = [Patch(label=CAUSES[cause], edgecolor="white", **fills[cause]) for cause in fills]
    names, facets = list(table.agent.unique()), list(table.groupby(["suite", "ability"]))
    labels = [style.label(agents[name].title) for name in names]
    notes = ["Each missed question or lost probe has one cause. A question counts at each budget."]
    title, height = "Why questions and probes were missed", _rows_height(labels) + 0.6
    figure, panels = style.panelled(title, facets, notes, legend, height)
    for order, (axes, ((suite, ability), rows)) in enumerate(panels):
        places, left = rows.agent.map(names.index), 0 * rows.asked
        for cause, fill in fills.items():
            found, part = rows[cause] > 0, rows[cause] / rows.asked
            axes.barh(places[found], part[found], 0.7, left[found], edgecolor="white", **fill)
            left += part
        for place, missed, asked in zip(places, rows.missed, rows.asked, strict=True):
            _beside(axes, place, f"{missed:,} of {asked:,}")
        title = style.label(f"{suite}: {ability}" if ability else str(suite))
        _rows_axes(axes, [""] * len(names) if order % 2 else labels, "Missed", title)
    return figure


def progress(verdict: Verdict) -> Figure | None:
    runs = verdict.runs
    free = runs.shared[(runs.shared["mode"] == "free") & runs.shared.normalised.notna()]
    if free.empty:
        return None
    facets, looks = list(free.groupby("base_suite")), style.looks(runs)
    notes = ["The mean over games that all played. One that has ended keeps its last score."]
    legend = style.agent_legend(runs, map(runs.agents.__getitem__, free.agent.unique()))
    figure, panels = style.panelled("Score over steps in free play", facets, notes, legend)
    for axes, (suite, frame) in panels:
        steps = range(max(1, frame.steps.max()) + 1)
        gap = max(1, len(steps) // 4)
        for order, (agent, own) in enumerate(frame.groupby("agent", sort=False)):
            changes: Counter[int] = Counter()
            for game in own.base_game.unique():
                changes.update(runs.agents[agent].score_changes[str(suite), game])
            means = np.cumsum([changes[step] for step in steps]) / len(own)
            every = (order * gap // frame.agent.nunique(), gap)
            axes.plot(steps, means, markevery=every, linewidth=1.3, **looks[agent])
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set(xlabel="The agent's steps", ylabel="Score, as a share of the maximum")
        style.tidy(axes, "y", style.label(str(suite)))
    return figure


PLOTS: dict[str, Callable[[Verdict], Figure | None]] = {
    plot.__name__: plot for plot in (budgets, ranking, dials, suites, tradeoff, causes, progress)
}
PLOTS["map"] = lambda verdict: house_map(verdict.runs)


def _notes(standings: Sequence[Standing], agents: Iterable[RecordedAgent]) -> list[str]:
    hollow = " Hollow markers are controls." if any(agent.control for agent in agents) else ""
    apart = list(dict.fromkeys(agent.name for standing in standings for agent in standing.apart))
    left_out = f"Left out where they played other games: {listed(apart)}." if apart else ""
    return [sources(standings), f"Bars are 95% intervals.{hollow}", left_out]


def _title(standing: Standing, measure: str, width: int) -> str:
    parts = [standing.title, counted(len(standing.games), "game"), standing.limit(measure)]
    return style.label(", ".join(filter(None, parts)), width)


def _annotate(axes: Axes, place: float, point: outcomes.Figure) -> None:
    text = share(point, interval=False).replace(" to ", " to\n")
    axes.annotate(text, (place, point.mean), (5, 3), textcoords="offset points", size=8)


def _beside(axes: Axes, place: float, text: str) -> None:
    axes.text(1.01, place, text, transform=axes.get_yaxis_transform(), va="center", size=8.5)


def _rows_height(labels: list[str]) -> float:
    lines = [style.lines_in([text]) for text in labels]
    neighbours = max(map(sum, pairwise([lines[0], *lines, lines[-1]])))
    return len(labels) * (0.12 + style.LINE_HEIGHT * neighbours / 2)


def _rows_axes(axes: Axes, labels: list[str], measure: str, title: str) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=measure)
    style.tidy(axes, "x", title)
    axes.tick_params(axis="y", length=0)
