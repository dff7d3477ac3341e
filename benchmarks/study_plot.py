"""The study's plot."""

import pandas as pd
import study_house
import study_quests
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from study_runs import HOUSE, QUESTS, figure, finished

from twagents.report import plot_style as style
from twagents.report.wording import percent

MODELS = {"SmolLM3": ("#0072B2", "o"), "SmolLM2": ("#D55E00", "^")}


def plot() -> Figure:
    legend = [Line2D([], [], label=model, ls="", **_look(model)) for model in HOUSE]
    legend.append(Line2D([], [], label="chance", **style.CHANCE))
    notes = [
        "Small models, of 3 and 1.7 billion weights: yours may differ. Lines are 95% intervals."
    ]
    drawn = style.new_figure("Correct answers, by memory", 3.0, notes, legend)
    left, right = style.panels(drawn, 2)
    _quests(left)
    _house(right)
    return drawn


def _quests(axes: Axes) -> None:
    frames, agents = study_quests.asked(study_quests.MAIN), finished(QUESTS).runs.agents
    for row, questions in enumerate(frames.values()):
        _mark(axes, row, questions, "SmolLM3")
    names = [f"{name} ({agents[name].kind})" if agents[name].kind else name for name in frames]
    _frame(axes, "Cooking quests", names, frames["baseline"].chance.mean())


def _house(axes: Axes) -> None:
    settings = study_house.settings("SmolLM3")
    recalled = {key: figure(questions, "recalled").mean for key, questions in settings.items()}
    order = sorted(recalled, key=recalled.__getitem__)
    for place, model in enumerate(HOUSE):
        for key, questions in study_house.settings(model).items():
            shift = 0.3 * (place - (len(HOUSE) - 1) / 2)
            _mark(axes, order.index(key) + shift, questions, model)
    names = [
        f"{agent}{f' at {budget}' if budget else ''}\n{percent(recalled[agent, budget])} recalled"
        for agent, budget in order
    ]
    _frame(axes, "house-1, in order of recall", names, settings[order[0]].chance.mean())


def _mark(axes: Axes, row: float, questions: pd.DataFrame, model: str) -> None:
    mean, low, high, *_ = figure(questions, "correct")
    axes.hlines(row, low, high, color=MODELS[model][0], lw=1.2)
    axes.plot(mean, row, **_look(model))


def _look(model: str) -> dict[str, str]:
    return dict(zip(("color", "marker"), MODELS[model], strict=True))


def _frame(axes: Axes, title: str, names: list[str], chance: float) -> None:
    axes.axvline(chance, **style.CHANCE)
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="Correct")
    style.tidy(axes, "x", title)
