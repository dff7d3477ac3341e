"""`make figures`: writes the reference study's tables into the pages, and draws its plot."""

import io
import re
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from study_tables import MAIN, NEAR, PROBES, TABLES, main_games, markdown, sweep

from twagents.analysis import plot_style as style
from twagents.analysis.runs import Runs
from twagents.analysis.summary import win_rate

ROOT = Path(__file__).parents[1]
RUN = ROOT / "logs/reference"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PLOT = ROOT / "docs/study.png"
BLOCK = re.compile(r"<!-- study: (\w+) -->\n.*?<!-- end -->", re.DOTALL)


def read_study() -> Runs:
    return Runs([RUN])


def with_tables(page: str, runs: Runs) -> str:
    def fill(block: re.Match[str]) -> str:
        return f"<!-- study: {block[1]} -->\n{markdown(TABLES[block[1]](runs))}\n<!-- end -->"

    return BLOCK.sub(fill, page)


def plot(runs: Runs) -> bytes:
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
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=160)
    return image.getvalue()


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


def main() -> None:
    runs = read_study()
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8"), runs), encoding="utf-8")
    PLOT.write_bytes(plot(runs))


if __name__ == "__main__":
    main()
