"""The study's plot."""

from itertools import product

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from study_tables import MAIN, NEAR, PROBES, main_games, sweep

from twagents.analysis import plot_style as style
from twagents.analysis.runs import Runs
from twagents.analysis.summary import win_rate


def plot(runs: Runs) -> Figure:
    near, far = main_games(runs), sweep(runs)
    near = near[near.agent.isin(MAIN)]
    legend = style.agent_legend(runs, {*near.agent, *far.agent})
    legend.append(Line2D([], [], label="chance", **style.CHANCE))
    notes = ["One small model, SmolLM2-1.7B. Bars are 95% intervals. Hollow markers are controls."]
    figure = style.new_figure("Win rate by memory", 3.0, notes, legend)
    left, right = style.panels(figure, 2)
    _panel(left, runs, near, "suite", list(PROBES), joined=False)
    left.set(xlabel=f"Probe, at distance {NEAR}", ylabel="Win rate")
    _panel(right, runs, far, "dial", sorted(set(far.dial)), joined=True)
    right.set(xlabel="recall, by steps from the cue to the question")
    return figure


def _panel(
    axes: Axes, runs: Runs, games: pd.DataFrame, column: str, values: list, *, joined: bool
) -> None:
    groups = dict(list(games.groupby(["agent", column])))
    rates = pd.DataFrame(
        {"agent": agent, "value": value} | win_rate(groups[agent, value])
        for agent, value in product(runs.agents, values)
        if (agent, value) in groups
    )
    line = {} if joined else {"linestyle": "none"}
    looks = {agent: look | line for agent, look in style.looks(runs).items()}
    style.draw_rates(axes, rates, values, looks, spread=0.07 if joined else 0.11)
    axes.axhline(games.chance.mean(), **style.CHANCE)
    axes.set_xticks(range(len(values)), list(map(str, values)))
    style.tidy(axes, "y")
