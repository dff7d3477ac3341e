"""The plots. Each is None where the data hold nothing for it to show."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from twagents.analysis import outcomes, tables
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.standings import Standing
from twagents.reader import CAUSES
from twagents.report import plot_style as style
from twagents.report.answers import cost_unit, sources
from twagents.report.house_map import house_map
from twagents.report.plot_style import Plot
from twagents.report.ranking import Ranking
from twagents.report.verdict import Verdict
from twagents.report.wording import MEASURES, by, counted, listed, share

_BAR, _ROW_LABEL = 0.3, 42
_FRONT: dict[str, Any] = {"color": style.FAINT, "linewidth": 4}
_BAND: dict[str, Any] = {"alpha": 0.25, "linewidth": 7}
_INTERVAL: dict[str, Any] = {"color": style.INK, "linewidth": 1.2}
_CHANCE = style.key("chance", style.CHANCE)
_UNKNOWN = style.key("unknown", _BAND | {"color": "#777777"})
# In the order of `CAUSES`. Pale, and hatched in turn, so that no cause is taken for an agent.
_FILLS = [("#BB99CC", "++"), ("#BBCC33", "--"), ("#77AADD", ""), ("#EE8866", ""), ("#DDCCAA", "oo")]
_FILLS += [("#FFAABB", "\\\\\\"), ("#AAAA00", "xx"), ("#EEDD88", "///"), ("#44BB99", "..")]
_FILLS += [("#99DDFF", ""), ("#DDDDDD", "")]
_Series = dict[Any, outcomes.Figure]
"""An agent's figure at each value of the horizontal axis."""


def budgets(verdict: Verdict) -> Plot | None:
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
    looks, notes = style.looks(verdict.runs), _notes([own for own, *_ in facets])
    legend = [style.key(title, looks[agent.name]) for title, agent in agents.items()]
    legend += [_CHANCE] if any(measure == "correct" for _, measure, _ in facets) else []
    lines = (own for *_, series in facets for own in series.values())
    legend += [_UNKNOWN] if any(point.unknown for own in lines for point in own.values()) else []
    figure, panels = style.panelled("Result by budget", facets, notes, legend)
    for axes, (standing, measure, series) in panels:
        values = _draw_series(axes, series, looks, chance=measure == "correct")
        axes.set_xticks(range(len(values)), [f"{value:,}" for value in values])
        axes.set(xlabel="Budget of recalled tokens", ylabel=_measure(series, measure))
        _tidy(axes, "y", _title(standing, measure))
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


def dials(verdict: Verdict) -> Plot | None:
    table, agents = verdict.chosen(tables.dials(verdict.runs, shared=True)), verdict.runs.agents
    if table.empty:
        return None
    legend = style.agent_legend(verdict.runs, map(agents.__getitem__, table.agent))
    legend += [_CHANCE] if table.chance.notna().any() else []
    notes = ["Vertical lines are 95% intervals. Agents are set a little apart at each value."]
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
        axes.set(xlabel=style.label(str(dial)), ylabel=_measure(series, "win_rate"))
        _tidy(axes, "y", f"Suite: {suite}")
    return figure


def _draw_series(
    axes: Axes, series: dict[RecordedAgent, _Series], looks: dict[str, Any], *, chance: bool
) -> list:
    """Each agent's rates and intervals, set a little apart. Returns the values of the axis."""
    values = sorted({value for own in series.values() for value in own}, key=tables.numbers_first)
    spread = min(0.05, 0.3 / len(series)) if len(values) > 1 else 0.8 / len(series)
    for order, (agent, own) in enumerate(series.items()):
        shift = (order - (len(series) - 1) / 2) * spread
        present = [value for value in values if value in own]
        places = [values.index(value) + shift for value in present]
        points = [own[value] for value in present]
        _draw_points(axes, places, points, looks[agent.name])
    if chance:
        rows = [{value: point.chance for value, point in own.items()} for own in series.values()]
        levels = pd.DataFrame(rows, columns=values).mean()
        axes.stairs(levels, np.arange(len(values) + 1) - 0.5, baseline=None, **style.CHANCE)
    axes.set_xlim(-0.5, len(values) - 0.5)
    return values


def _draw_points(axes: Axes, places: Sequence, points: list[outcomes.Figure], look: dict) -> None:
    means, lows, highs, unknown = np.array([point[:4] for point in points]).T
    axes.vlines(places, lows, highs, color=look["color"], alpha=0.6, linewidth=1)
    axes.vlines(places, means, means + unknown, look["color"], **_BAND)
    axes.plot(places, means, linewidth=1.3, **look)
    if len(points) == 1:
        text = share(points[0], interval=False).replace(" to ", " to\n")
        axes.annotate(text, (places[0], means[0]), (5, 3), textcoords="offset points", size=8)


def ranking(verdict: Verdict) -> Plot | None:
    """The first screen's picture, and then the same for the other measures."""
    rankings = [ranking for standing in verdict.leading for ranking in verdict.rankings[standing]]
    rankings.sort(key=lambda ranking: ranking.measure != ranking.standing.measures[0])
    return _bars("Result by agent", rankings) if rankings else None


def suites(verdict: Verdict) -> Plot | None:
    rankings = verdict.firsts([own for own in verdict.by_suite if not own.history])
    return _bars("Games won on each suite", rankings) if len(rankings) > 1 else None


def _bars(title: str, rankings: Sequence[Ranking]) -> Plot:
    facets = [(own, _row_labels(own)) for own in rankings]
    points = [point for own in rankings if own.measure != "score" for point in own.figures.values()]
    legend = [style.key("95% interval", _INTERVAL)]
    legend += [_CHANCE] if any(point.chance > 0 for point in points) else []
    legend += [_UNKNOWN] if any(point.unclear for point in points) else []
    apart = Patch(label="on other games", facecolor="none", edgecolor="#777777")
    legend += [apart] if any(own.standing.apart for own in rankings) else []
    height = max(_rows_height(list(labels.values())) for _, labels in facets)
    notes = [sources([own.standing for own in rankings])]
    figure, panels = style.panelled(title, facets, notes, legend, height)
    for axes, (own, labels) in panels:
        for place, agent in enumerate(labels):
            point, colour = own.figures[agent], style.colour(agent)
            axes.barh(
                place, point.mean, _BAR, fc=colour, ec=colour, fill=agent in own.standing.together
            )
            if point.unclear:
                axes.barh(place, point.unknown, _BAR, point.mean, color="#777777", alpha=0.25)
            else:
                axes.hlines(place, point.low, point.high, **_INTERVAL)
            if own.measure != "score" and point.chance > 0:
                axes.vlines(point.chance, place - 0.6 * _BAR, place + _BAR, **style.CHANCE)
        values = [share(own.figures[agent], interval=False) for agent in labels]
        _rows_axes(axes, list(labels.values()), values, _measure(labels, own.measure, 44))
        _tidy(axes, "x", _title(own.standing, own.measure))
    return figure


def _row_labels(ranking: Ranking) -> dict[RecordedAgent, str]:
    labels = {agent: agent.title_with_role for agent in ranking.rows if agent in ranking.figures}
    for agent in labels.keys() & ranking.standing.apart:
        labels[agent] += f", {counted(ranking.figures[agent].games, 'game')}"
    return {agent: style.label(text, _ROW_LABEL) for agent, text in labels.items()}


def tradeoff(verdict: Verdict) -> Plot | None:
    """Each suite's result against its cost, with a point for each budget."""
    facets = [(standing, rows) for standing in verdict.by_suite if len(rows := _priced(standing))]
    if not facets:
        return None
    agents = list(dict.fromkeys(agent for _, rows in facets for agent in rows.agent))
    standings, looks = [standing for standing, _ in facets], style.looks(verdict.runs)
    notes = _notes(standings)
    if any(len(standing.budgets) > 1 for standing in standings):
        notes.append("A line joins an agent's budgets. Each point has its own budget's cost.")
    if unpriced := {agent.name for own in standings for agent in {*own.together} - {*agents}}:
        notes.append(f"Not shown, as their cost is none or unknown: {listed(sorted(unpriced))}.")
    legend = style.agent_legend(verdict.runs, agents)
    legend.append(style.key("Pareto front", _FRONT))
    legend += [_UNKNOWN] if any(point.unknown for _, rows in facets for point in rows.point) else []
    figure, panels = style.panelled("Result against cost", facets, notes, legend)
    for axes, (standing, rows) in panels:
        left, right, measure = rows.cost.min() / 1.5, rows.cost.max() * 1.5, rows.measure[0]
        if len(front := pareto_front(rows[rows.ranked])) and not standing.limit(measure):
            scores = [*front.score, front.score.iloc[-1]]
            axes.step([*front.cost, right], scores, where="post", zorder=1, **_FRONT)
        for agent, own in rows.groupby("agent", sort=False):
            _draw_points(axes, list(own.cost), list(own.point), looks[agent.name])
        axes.set(xscale="log", xlim=(left, right), ylabel=_measure(rows.agent, measure))
        axes.set_xlabel(f"{rows.unit[0].capitalize()} a game (log scale)")
        decades = np.log10(right / left)
        logarithmic = LogLocator(subs=(1, 2, 5) if decades < 2 else (1,))
        axes.xaxis.set_major_locator(logarithmic if decades > 1 else MaxNLocator(4))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.xaxis.set_minor_locator(NullLocator())
        _tidy(axes, "y", _title(standing, measure))
    return figure


def _priced(standing: Standing) -> pd.DataFrame:
    measure = standing.measures[0 if standing.history else -1]
    unit = "tokens" if cost_unit([standing]) == "Tokens" else "seconds"
    return pd.DataFrame(
        {"agent": agent, "cost": cost, "unit": unit, "measure": measure, "score": point.mean}
        | {"point": point, "ranked": not agent.control and not point.unclear}
        for agent in standing.together
        for budget, point in standing.by_budget.get((measure, agent.name), {}).items()
        if (cost := getattr(standing.costs[agent][budget], unit)) > 0
    )


def pareto_front(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that no other matches in `score` at a lower `cost`."""
    ordered = table.sort_values(["cost", "score"], ascending=[True, False])
    return ordered[ordered.score > ordered.score.cummax().shift(fill_value=-1)]


def causes(verdict: Verdict) -> Plot | None:
    """A panel for each probe, and for each ability of a suite of histories."""
    table = verdict.chosen(tables.causes(verdict.runs))
    agents = verdict.runs.families | verdict.runs.agents
    fills: dict[str, dict[str, Any]] = {
        cause: {"facecolor": colour, "hatch": hatch}
        for cause, (colour, hatch) in zip(CAUSES, cycle(_FILLS))
        if table[cause].any()
    }
    if not fills:
        return None
    legend = [Patch(label=CAUSES[cause], edgecolor="white", **fills[cause]) for cause in fills]
    labels = table.agent.map(lambda name: style.label(agents[name].title_with_role, _ROW_LABEL - 8))
    facets = list(table.groupby(["suite", "ability"]))
    notes = ["Each miss has one cause. A question or an errand counts at each budget."]
    title = "Causes of failure"
    height = max(_rows_height(labels[rows.index]) for _, rows in facets)
    figure, panels = style.panelled(title, facets, notes, legend, height)
    for axes, ((suite, ability), rows) in panels:
        places, left = np.arange(len(rows)), 0 * rows.asked
        for cause, fill in fills.items():
            found, part = rows[cause] > 0, rows[cause] / rows.asked
            axes.barh(places[found], part[found], _BAR, left[found], edgecolor="white", **fill)
            left += part
        values = list(map("{:,} of {:,}".format, rows.missed, rows.asked))
        _rows_axes(axes, list(labels[rows.index]), values, "Missed")
        _tidy(axes, "x", f"{suite}: {ability}" if ability else str(suite))
    return figure


def progress(verdict: Verdict) -> Plot | None:
    runs = verdict.runs
    free = runs.shared[(runs.shared["mode"] == "free") & runs.shared.normalised.notna()]
    if (free := verdict.chosen(free)).empty:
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
        agents = map(runs.agents.__getitem__, frame.agent.unique())
        axes.set(xlabel="The agent's steps", ylabel=_measure(agents, "score"))
        _tidy(axes, "y", f"{suite}, {counted(frame.game.nunique(), 'game')}")
    return figure


PLOTS: dict[str, Callable[[Verdict], Plot | None]] = {
    plot.__name__: plot for plot in (budgets, ranking, dials, suites, tradeoff, causes, progress)
}
PLOTS["map"] = lambda verdict: house_map(verdict.runs, verdict.hidden)


def _notes(standings: Sequence[Standing]) -> list[str]:
    apart = list(dict.fromkeys(agent.name for standing in standings for agent in standing.apart))
    left_out = f"Left out where they played other games: {listed(apart)}." if apart else ""
    return [sources(standings, MEASURES), "Vertical lines are 95% intervals.", left_out]


def _title(standing: Standing, measure: str) -> str:
    parts = [standing.title, counted(len(standing.games), "game"), standing.limit(measure)]
    return ", ".join(filter(None, parts))


def _measure(agents: Iterable[RecordedAgent], measure: str, width: int = 30) -> str:
    return style.label(f"{MEASURES[measure].heading}, {by(list(agents), measure)}", width)


def _tidy(axes: Axes, percent: str, name: str) -> None:
    """Above the only panel, its name would be a title."""
    name = style.label(name, 44)
    if len(axes.figure.axes) == 1:
        axes.set_xlabel(f"{axes.get_xlabel()}\n{name}")
    style.tidy(axes, percent, name if len(axes.figure.axes) > 1 else "")
    if percent == "x":
        axes.set_xlim(0, 1)
        axes.grid(visible=False)


def _rows_height(labels: Sequence[str]) -> float:
    return 0.7 + len(labels) * (0.19 + 0.17 * style.lines_in(labels))


def _rows_axes(axes: Axes, labels: list[str], values: list[str], measure: str) -> None:
    """A row's name and figure stand above its bar, which so has the whole width of a phone."""
    places = np.arange(len(labels)) - 0.65 * _BAR
    axes.set_yticks(places, labels, ha="left", va="bottom")
    for place, value in zip(places, values, strict=True):
        axes.text(1, place, value, ha="right", va="bottom", size=8.5, weight="bold")
    axes.set(xlabel=measure, ylim=(len(labels) - 0.6, -0.8))
    axes.tick_params(axis="y", length=0, pad=0)
    axes.spines["left"].set_visible(False)
