"""The plots. Each is None where the data hold nothing for it to show."""

from collections import Counter, defaultdict
from collections.abc import Callable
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

from twagents.analysis import plot_style as style
from twagents.analysis import recalled, recalled_verdict, summary, wording
from twagents.analysis.comparisons import limit
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.house_map import house_map
from twagents.analysis.runs import Runs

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
_SHARED_GAMES = "Agents played different games. Each suite shows those that all its agents played."


def budgets(runs: Runs) -> Figure | None:
    """For each suite, on the histories that all its agents finished."""
    asked = runs.asked[runs.asked.history]
    players = asked.groupby("suite").label.transform("nunique")
    shared = asked[asked.groupby(["suite", "game"]).label.transform("nunique") == players]
    facets = [
        (suite, measure, frame)
        for suite, frame in shared.groupby("suite")
        for measure in recalled.MEASURES
        if frame[measure].notna().any()
    ]
    if not facets:
        return None
    agents = [agent for name, agent in runs.families.items() if name in set(shared.agent)]
    looks, values = style.looks(runs), sorted(set(shared.memory_tokens))
    legend = [
        Line2D([], [], label=style.label(at.title_with_role), **looks[at.name]) for at in agents
    ]
    if shared.correct.notna().any():
        legend.append(Line2D([], [], label="chance", **style.CHANCE))
    notes = [recalled_verdict.readers(runs), _key(any(agent.control for agent in agents))]
    notes[-1] += " A pale band above a marker is the share unknown." * bool(shared.unknown.any())
    notes += ["Only histories that all agents finished are counted."] * (len(shared) < len(asked))
    height = style.panels_height(len(facets))
    figure = style.new_figure("Evidence recalled, by budget", height, notes, legend)
    for axes, (suite, measure, frame) in zip(
        style.panels(figure, len(facets)), facets, strict=True
    ):
        rows = pd.DataFrame(
            {"agent": agent.name, "value": value, "unknown": own.unknown.mean()}
            | recalled.share(own, measure)._asdict()
            for agent in agents
            for value, own in frame[frame.agent == agent.name].groupby("memory_tokens")
        )
        spread = min(0.05, 0.3 / len(agents)) if len(values) > 1 else 0.8 / len(agents)
        places = style.draw_rates(axes, rows, values, looks, spread, ("mean", "low", "high"))
        if measure == "correct":
            axes.axhline(frame.chance.mean(), **style.CHANCE)
        elif rows.unknown.any():
            colours = [looks[agent]["color"] for agent in rows.agent]
            axes.vlines(
                places, rows["mean"], rows["mean"] + rows.unknown, colours, alpha=0.25, lw=7
            )
        axes.set_xticks(range(len(values)), [f"{value:,}" for value in values])
        axes.set(xlabel="Budget of recalled tokens", ylabel=measure.capitalize())
        size = wording.counted(frame.number[frame[measure].notna()].nunique(), "question")
        axes.set_title(style.label(f"{suite}, {size}", 45), size=9.5, loc="left")
        style.tidy(axes, "y")
    return figure


def ranking(runs: Runs) -> Figure | None:
    """Over the suites on which memories can be ranked: each apart, if agents' games differ."""
    rows, notes = [], [_key(any(agent.control for agent in runs.agents.values()))]
    notes += [_SHARED_GAMES] * runs.uneven
    limited = defaultdict(list)
    for group, agents in runs.groups.items():
        rankable = runs.rankable(group)
        suites = rankable or runs.suites
        contested = set(
            runs.games.suite[runs.games.agent.isin([at.name for at in agents if not at.control])]
        )
        if runs.uneven and contested & set(suites):
            suites = [suite for suite in suites if suite in contested]
        blocks = {f"{suite}: ": [suite] for suite in suites} if runs.uneven else {"": suites}
        for block, chosen in blocks.items():
            frame = runs.shared[runs.shared.suite.isin(chosen)]
            own = [(at, block, summary.win_rate(frame[frame.agent == at.name])) for at in agents]
            own = [row for row in own if row[2]["episodes"]]
            rows += sorted(own, key=lambda row: -row[2]["win_rate"]) if rankable else own
        for suite in [suite for at, suite in runs.limited if at == group]:
            limited[limit(runs, group, [suite]), group, bool(rankable)].append(suite)
    for (cause, group, others), suites in limited.items():
        treatment = "left out" if others else "so not ranked"
        where = f" in {group}" if len(runs.groups) > 1 else ""
        notes.append(f"{cause.capitalize()}{where}, {treatment}: {', '.join(suites)}.")
    if not rows:
        return None
    labels = [style.label(block + agent.title, 40 if block else 30) for agent, block, _ in rows]
    chances = [rate["chance"] for _, _, rate in rows]
    one_chance = np.allclose(chances, chances[0])
    notes += [f"The dotted line is chance, {wording.percent(chances[0])}."] if one_chance else []
    height = _rows_height(labels) + 0.55
    figure = style.new_figure("Win rate by agent", height, list(dict.fromkeys(notes)))
    axes, looks = figure.add_subplot(), style.looks(runs)
    for place, (agent, block, rate) in enumerate(rows):
        look = looks[agent.name]
        axes.plot([rate["win_low"], rate["win_high"]], [place, place], color=look["color"])
        axes.plot(rate["win_rate"], place, **look)
        figures = f"{wording.percent(rate['win_rate'])}  ({rate['wins']:,}/{rate['episodes']:,})"
        axes.text(1.01, place, figures, transform=axes.get_yaxis_transform(), va="center", size=8.5)
        if place and (agent.group, block) != (rows[place - 1][0].group, rows[place - 1][1]):
            axes.axhline(place - 0.5, color="#999999", linewidth=0.8)
    if one_chance:
        axes.axvline(chances[0], **style.CHANCE)
    _rows_axes(axes, labels, "Win rate")
    return figure


def dials(runs: Runs) -> Figure | None:
    table = summary.dials(runs)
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


def suites(runs: Runs) -> Figure | None:
    finished = runs.shared[runs.shared.won.notna()]
    if finished.suite.nunique() < 2:
        return None
    cells = finished.groupby(["suite", "agent"])
    table = pd.DataFrame(
        {"suite": suite, "agent": agent} | summary.win_rate(own) for (suite, agent), own in cells
    )
    agents = [name for name in runs.agents if name in set(table.agent)]
    columns = list(dict.fromkeys(table.suite))
    labels = [style.label(runs.agents[agent].title) for agent in agents]
    limited = [
        (runs.agents[row.agent].group, row.suite) in runs.limited for row in table.itertuples()
    ]
    notes = ["Each cell has the win rate, and below it the number of episodes."]
    notes += ["* Not ranked: oracle_memory does not beat chance."] if any(limited) else []
    notes += [_SHARED_GAMES] * runs.uneven
    crowded = len(columns) > 5
    height = max(0.4 * len(agents), _rows_height(labels)) + (1.1 if crowded else 0.55)
    figure = style.new_figure("Win rate by agent and suite", height, notes)
    axes = figure.add_subplot()
    rates = table.pivot(index="agent", columns="suite", values="win_rate").loc[agents, columns]
    axes.pcolormesh(rates.to_numpy(), cmap="Purples", vmin=-0.1, vmax=1, edgecolor="white", lw=1)
    for row, starred in zip(table.itertuples(), limited, strict=True):
        x, y = columns.index(row.suite) + 0.5, agents.index(row.agent) + 0.5
        text: dict[str, Any] = {"ha": "center", "color": "white" if row.win_rate > 0.6 else "black"}
        rate = wording.percent(row.win_rate) + "*" * starred
        axes.text(x, y + 0.05, rate, va="bottom", size=7.5 if len(columns) > 9 else 9, **text)
        axes.text(x, y + 0.1, f"{row.episodes:,}", va="top", size=6.5, **text)
    turned: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
    names = [style.label(suite, 22 if crowded else 14) for suite in columns]
    axes.set_xticks(np.arange(len(columns)) + 0.5, names, **turned)
    axes.set_yticks(np.arange(len(agents)) + 0.5, labels)
    axes.invert_yaxis()
    axes.set_xlabel("Suite", size=9)
    axes.tick_params(length=0, labelsize=8.5)
    axes.spines[:].set_visible(False)
    return figure


def tradeoff(runs: Runs) -> Figure | None:
    games = runs.games
    group = games.agent.map({name: agent.group for name, agent in runs.agents.items()})
    players = games.agent.groupby(group).transform("nunique")
    games = games[
        games.agent.groupby([group, games.suite, games.game]).transform("nunique") == players
    ]
    table = summary.summary(runs, False, games)
    table = table.assign(tokens=table.input_tokens + table.output_tokens)[table.score.notna()]
    shown = table[table.tokens > 0]
    if shown.empty:
        return None
    notes = [_key(shown.control.any())]
    if len(shown) < len(table):
        absent = ", ".join(table.agent[~(table.tokens > 0)])
        notes.append(f"Not shown, as they use no tokens or an unknown number: {absent}.")
    if runs.uneven:
        common = wording.counted(games.game.nunique(), "game")
        notes.append(
            f"Only the {common} that all agents played: {', '.join(games.suite.unique())}."
        )
    fronts = []
    for group, agents in runs.groups.items():
        if runs.rankable(group):
            own = shown[shown.agent.isin([at.name for at in agents]) & ~shown.control]
            fronts += [pareto_front(own)] if len(own) else []
    legend = style.agent_legend(runs, shown.agent)
    legend += [Line2D([], [], label="Pareto front of memories", **_FRONT)] if fronts else []
    figure = style.new_figure("Score against tokens", 3.4, list(dict.fromkeys(notes)), legend)
    axes, looks = figure.add_subplot(), style.looks(runs)
    left, right = shown.tokens.min() / 1.5, shown.tokens.max() * 1.5
    for front in fronts:
        scores = [*front.score, front.score.iloc[-1]]
        axes.step([*front.tokens, right], scores, where="post", zorder=1, **_FRONT)
    for row in shown.itertuples():
        look = looks[row.agent]
        axes.vlines(row.tokens, row.score_low, row.score_high, color=look["color"], linewidth=1)
        axes.plot(row.tokens, row.score, **look)
    axes.set(xscale="log", xlim=(left, right), ylabel="Score, as a share of the maximum")
    axes.set_xlabel("Tokens an episode, in and out (log scale)")
    decades = np.log10(right / left)
    logarithmic = LogLocator(subs=(1, 2, 5) if decades < 3.5 else (1,))
    axes.xaxis.set_major_locator(logarithmic if decades > 1 else MaxNLocator(6))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: wording.amount(value)))
    axes.xaxis.set_minor_locator(NullLocator())
    style.tidy(axes, "y")
    return figure


def pareto_front(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that no other matches in score for fewer tokens."""
    ordered = table.sort_values(["tokens", "score"], ascending=[True, False])
    return ordered[ordered.score > ordered.score.cummax().shift(fill_value=-1)]


def causes(runs: Runs) -> Figure | None:
    by_suite = summary.causes(runs, runs.shared)
    titles = by_suite.agent.map({name: agent.title for name, agent in runs.agents.items()})
    titles = by_suite.suite + ": " + titles if runs.uneven and len(titles) else titles
    table = by_suite.groupby(titles, sort=False)[["episodes", *CAUSES]].sum()
    found = [cause for cause in CAUSES if table[cause].any()]
    if not found:
        return None
    fills: dict[str, dict[str, Any]] = {
        cause: {"facecolor": colour, "hatch": hatch, "edgecolor": "white"}
        for cause, (colour, hatch) in _CAUSE_FILLS.items()
    }
    legend: list[Artist] = [Patch(label=CAUSES[cause], **fills[cause]) for cause in found]
    labels = [style.label(title, 40 if runs.uneven else 30) for title in table.index]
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


def _key(controls: bool) -> str:
    return "Bars are 95% intervals." + (" Hollow markers are controls." if controls else "")


def _rows_height(labels: list[str]) -> float:
    lines = [style.lines_in([text]) for text in labels]
    neighbours = max(map(sum, pairwise([lines[0], *lines, lines[-1]])))
    return len(labels) * (0.16 + style.LINE_HEIGHT * neighbours / 2)


def _rows_axes(axes: Axes, labels: list[str], measure: str) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=measure)
    style.tidy(axes, "x")
    axes.tick_params(axis="y", length=0)


PLOTS: dict[str, Callable[[Runs], Figure | None]] = {
    plot.__name__: plot for plot in (budgets, ranking, dials, suites, tradeoff, causes, progress)
} | {"map": house_map}
