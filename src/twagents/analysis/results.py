"""The results of one or more runs, as a notebook or a script sees them."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from twagents.analysis.answers import Answers
from twagents.analysis.pages import render
from twagents.analysis.plots import PLOTS
from twagents.analysis.runs import open_runs
from twagents.analysis.study import Study
from twagents.errors import InputError, unknown
from twagents.trace.files import Trace, read_trace


def load(*runs: str | Path) -> "Results":
    """Reads the runs in these folders, finished or not. Needs no model and no game."""
    return Results(Answers(Study(open_runs(runs))))


class Results:
    """What `twagents.load` returns. Every table is a new DataFrame; NaN means unknown."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers

    @property
    def episodes(self) -> pd.DataFrame:
        """One row an episode: the columns of `episodes.csv`, and `run`."""
        return self._answers.study.episodes.copy()

    def summary(self, *, by_suite: bool = False) -> pd.DataFrame:
        """Each agent's win rate and score with 95% intervals, and its means per episode."""
        return self._table("summary_by_suite" if by_suite else "summary")

    def comparisons(self, *, by_suite: bool = False) -> pd.DataFrame:
        """Differences between agents, paired by game and tested with Holm's correction."""
        return self._table("comparisons_by_suite" if by_suite else "comparisons")

    def headlines(self) -> pd.DataFrame:
        """For each memory and probe, the share of the gap closed and the horizon."""
        return self._table("headlines")

    def costs(self) -> pd.DataFrame:
        """Each agent's tokens, dollars, time to remember and recall, and size of store."""
        return self._table("costs")

    def causes(self) -> pd.DataFrame:
        """For each agent and probe, how many episodes failed for each cause."""
        return self._table("causes")

    def dials(self) -> pd.DataFrame:
        """Win rates at each value of every option that varies within a suite."""
        return self._table("dials")

    def verdict(self) -> str:
        """Which memory wins, by how much and at what cost, in plain sentences."""
        paragraphs = [*self._answers.findings, self._answers.caveats]
        return "\n\n".join("\n".join(sentences) for sentences in paragraphs if sentences)

    @property
    def plots(self) -> list[str]:
        """The names of the plots for which these results have data."""
        return [name for name, draw in PLOTS.items() if draw(self._answers.study) is not None]

    def plot(self, name: str) -> Figure:
        """One of `ranking`, `dials`, `suites`, `tradeoff`, `causes` and `progress`."""
        if name not in PLOTS:
            raise InputError(unknown("plot", name, PLOTS))
        figure = PLOTS[name](self._answers.study)
        if figure is None:
            others = ", ".join(self.plots) or "no plot"
            raise InputError(f'These results have no data for "{name}". They have: {others}.')
        return figure

    def export(self, folder: str | Path) -> list[Path]:
        """Writes every table and plot in every format, to `tables/` and `plots/` in the folder."""
        return self._answers.write_files(Path(folder), every_format=True)

    def trace(self, agent: str, game: str, repeat: int = 0) -> Trace:
        """One episode's events. The agent and the game are named as in `episodes`."""
        study = self._answers.study
        rows = study.episodes
        for column, value in (("agent", agent), ("game", game), ("repeat", repeat)):
            if not (rows[column] == value).any():
                raise InputError(unknown(column, str(value), map(str, rows[column].unique()[:50])))
            rows = rows[rows[column] == value]
        return read_trace(study.entrants[agent].run.folder / rows.trace.iloc[0])

    def _table(self, name: str) -> pd.DataFrame:
        return self._answers.table(name).numbers.copy()

    def __repr__(self) -> str:
        study = self._answers.study
        runs = ", ".join(run.name for run in study.runs)
        return f"<Results of {runs}: {len(study.entrants)} agents, {len(study.episodes)} episodes>"

    def _repr_html_(self) -> str:
        return render("notebook.html.jinja", answers=self._answers)
