"""The study's plot."""

import pandas as pd
import study_errands
import study_players
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from study_players import MODEL, RULE
from study_runs import STUDY, finished, tokens

from twagents.analysis.outcomes import estimate
from twagents.report import plot_style as style
from twagents.report.wording import amount, percent

LOOKS = {MODEL: {"color": "#0072B2", "marker": "o"}, RULE: {"color": "#999999", "marker": "s"}}


def plot() -> Figure:
    legend = [Line2D([], [], label=player, ls="", **look) for player, look in LOOKS.items()]
    notes = [
        "A small model, of 3 billion weights: yours may differ. The rule player is a program, and "
        "uses no model. Lines are 95% intervals."
    ]
    drawn = style.new_figure("Errands done, by memory", 3.4, notes, legend)
    left, right = style.panels(drawn, 2)
    _architectures(left)
    _players(right)
    return drawn


def _architectures(axes: Axes) -> None:
    frames = study_errands.done()
    for row, errands in enumerate(frames.values()):
        _mark(axes, row, errands, MODEL)
    names = [f"{agent}\n{amount(tokens(own))} tokens a life" for agent, own in frames.items()]
    _frame(axes, "Primary", frames["baseline"], names)


def _players(axes: Axes) -> None:
    for shift, (player, run) in zip((-0.17, 0.17), study_players.PLAYERS.items(), strict=True):
        frames = study_players.done(run)
        for row, errands in enumerate(frames.values()):
            _mark(axes, row + shift, errands, player)
    agents = finished(STUDY).runs.agents
    names = [style.label(agents[agent].title_with_role, 24) for agent in frames]
    _frame(axes, "Exploratory", frames["baseline"], names)


def _mark(axes: Axes, row: float, errands: pd.DataFrame, player: str) -> None:
    mean, low, high, *_ = estimate(errands)
    axes.hlines(row, low, high, color=LOOKS[player]["color"], lw=1.2)
    axes.plot(mean, row, markersize=5, **LOOKS[player])
    if player == MODEL:
        axes.text(high + 0.03, row, percent(mean), va="center", fontsize=8)


def _frame(axes: Axes, title: str, errands: pd.DataFrame, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="Errands done")
    style.tidy(axes, "x", f"{title}: {errands.game.nunique()} lives")
