"""A map of one game's house, with each agent's path through it side by side."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from twagents.analysis.play import Position, floor_plan, positions
from twagents.analysis.runs import Runs
from twagents.errors import InputError, unknown
from twagents.report import plot_style as style
from twagents.report.wording import counted
from twagents.trace.files import read_trace

_Cells = dict[str, tuple[int, int]]
_STEPS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}
_HALF_A_ROOM, _DRIFT = 0.39, 0.19
_MOST_AGENTS = 12
_START: dict[str, Any] = {"marker": "o", "markerfacecolor": "white", "linestyle": "", "ms": 6}
_END: dict[str, Any] = {"marker": "s", "linestyle": "", "ms": 5.5}
_OUTCOMES = {"won": "won in", "lost": "lost after", "crashed": "crashed after"}


def house_map(runs: Runs, hidden: Collection[str], game: str | None = None) -> style.Plot | None:
    """Without `game`, of the first game that the most agents played and that one of them left.

    None if nobody changed rooms.
    """
    episodes = runs.games[(runs.games["mode"] == "free") & runs.games.result]
    episodes = episodes[~episodes.agent.isin(hidden)]
    episodes = episodes.sort_values("repeat", kind="stable").drop_duplicates(["agent", "game"])
    if game is None:
        walked = episodes[episodes.game.isin(episodes.game[episodes.moves > 0])]
        if walked.empty:
            return None
        # Chosen by its name, so that no result decides which game is shown.
        game = str(walked.groupby("game").size().idxmax())
    elif not (episodes.game == game).any():
        raise InputError(unknown("game of free play", game, episodes.game.unique()[:50]))
    own = episodes[episodes.game == game].set_index("agent")
    return _figure(runs, game, own.loc[[name for name in runs.agents if name in own.index]])


def lay_out(paths: Sequence[Sequence[Position]]) -> _Cells:
    """Each room's column and row. A room that was reached by no direction stands apart."""
    cells: _Cells = {}
    for position in (position for path in paths for position in path):
        if position.room is None or position.room in cells:
            continue
        if position.came_from not in cells or not position.way:
            cells[position.room] = (max((x + 2 for x, _ in cells.values()), default=0), 0)
            continue
        (x, y), (right, up) = cells[position.came_from], _STEPS[position.way]
        if (x + right, y + up) in cells.values():
            # A maze need not fit a grid. All rooms beyond move on, and keep their directions.
            cells = {
                room: (a + right, b + up) if (a - x) * right + (b - y) * up > 0 else (a, b)
                for room, (a, b) in cells.items()
            }
        cells[position.room] = (x + right, y + up)
    return cells


def _figure(runs: Runs, game: str, episodes: pd.DataFrame) -> style.Plot | None:
    shown = episodes[:_MOST_AGENTS]
    agents = [runs.agents[name] for name in shown.index]
    traces = (read_trace(agent.run.folder / shown.trace[agent.name]) for agent in agents)
    paths = [[position for position in positions(trace) if position.room] for trace in traces]
    if not (cells := lay_out(paths)):
        return None
    plan = floor_plan([position for path in paths for position in path])
    passages = {(room, other) for room, ways in plan.leads_to.items() for other in ways.values()}
    width, depth = np.ptp(list(cells.values()), axis=0) + 1
    columns = min(len(agents), 3 if width <= 5 else 2)
    rows = -(-len(agents) // columns)
    cell = min(0.8, (style.WIDTH - 0.3) / columns / width, 4 / depth)
    notes = [
        f"One game, as an example: {game}. North is up, and rooms that no agent entered are left "
        "out. Each line is one move, so a thick bundle is a walk to and fro. A room's number "
        "counts the times that the agent was there."
    ]
    if len(shown) < len(episodes):
        notes.append(f"These are the first {len(shown)} of {len(episodes)} agents.")
    ink = {"color": style.INK}
    legend = [style.key("start", _START | ink), style.key("end", _END | ink)]
    figure = style.new_figure("Paths through the house", rows * (depth * cell + 0.7), notes, legend)
    looks = style.looks(runs)
    for place, (agent, path) in enumerate(zip(agents, paths, strict=True), 1):
        axes, episode = figure.add_subplot(rows, columns, place), shown.loc[agent.name]
        stays = [position for position in path if position.came_from or position.step.by == "game"]
        rooms = [position.room for position in stays]
        _draw_house(axes, cells, passages, rooms, min(7.5, 12 * cell))
        _draw_path(axes, cells, stays, looks[agent.name]["color"])
        outcome = _OUTCOMES.get(episode.status, "unfinished after")
        title = style.label(agent.title, 110 // columns)
        axes.set_title(f"{title}\n{outcome} {counted(episode.steps, 'step')}", size=8, loc="left")
    return figure


def _draw_house(
    axes: Axes, cells: _Cells, passages: set[tuple[str, str]], stays: list[str | None], size: float
) -> None:
    for room, other in passages:
        axes.plot(*zip(cells[room], cells[other], strict=True), color=style.FAINT, lw=5, zorder=0)
    for room, (x, y) in cells.items():
        count, corner = stays.count(room), (x - _HALF_A_ROOM, y - _HALF_A_ROOM)
        fill, ink = ("#f1f1f1", style.INK) if count else ("white", "#999999")
        side = 2 * _HALF_A_ROOM
        axes.add_patch(Rectangle(corner, side, side, fc=fill, ec="#bbbbbb", lw=0.7, zorder=1))
        words: dict[str, Any] = {"size": size, "color": ink, "zorder": 4}
        name = style.label(room.capitalize(), 12)
        axes.text(x, y + _HALF_A_ROOM - 0.03, name, ha="center", va="top", **words)
        if count:
            axes.text(x + side / 2 - 0.03, corner[1], str(count), ha="right", va="bottom", **words)
    (left, bottom), (right, top) = np.min(list(cells.values()), 0), np.max(list(cells.values()), 0)
    axes.set(xlim=(left - 0.5, right + 0.5), ylim=(bottom - 0.5, top + 0.5), aspect="equal")
    axes.set_anchor("NW")
    axes.set_axis_off()


def _draw_path(axes: Axes, cells: _Cells, stays: Sequence[Position], colour: str) -> None:
    if not stays:
        return
    # Later moves lie a little further up and to the right, so that none hides another.
    drift = np.linspace(-1, 1, len(stays)) * min(_DRIFT, 0.03 * len(stays))
    centres = np.array([cells[position.room or ""] for position in stays])
    points = centres + drift[:, None] - (0, 0.08)
    restarts = [index for index, position in enumerate(stays) if index and not position.came_from]
    for attempt in np.split(points, restarts):
        axes.plot(*attempt.T, color=colour, lw=0.9, alpha=0.85, zorder=2)
    axes.plot(*points[0], color=colour, zorder=3, **_START)
    axes.plot(*points[-1], color=colour, zorder=3, **_END)
