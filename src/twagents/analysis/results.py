"""The results of one or more runs, as a notebook or a script sees them."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from twagents.analysis import (
    episodes,
    export,
    questions,
    quests,
    recalled,
    recalled_verdict,
    summary,
    verdict,
)
from twagents.analysis.comparisons import comparisons
from twagents.analysis.headlines import headlines
from twagents.analysis.house_map import house_map
from twagents.analysis.pages import render
from twagents.analysis.plots import PLOTS
from twagents.analysis.runs import Runs
from twagents.analysis.tables import Table, readable
from twagents.errors import InputError, unknown
from twagents.trace.files import Trace, read_trace

_TABLES: dict[str, Callable[["Analysis"], pd.DataFrame]] = {
    "recalled": lambda it: recalled.recalled(it.runs),
    "recalled_by_ability": lambda it: recalled.broken_down(it.runs, "ability"),
    "recalled_by_wording": lambda it: recalled.broken_down(it.runs, "reworded"),
    "recalled_comparisons": lambda it: recalled.comparisons(it.runs, it.numbers("recalled")),
    "summary": lambda it: summary.summary(it.runs, by_suite=False),
    "summary_by_suite": lambda it: summary.summary(it.runs, by_suite=True),
    "shared_summary_by_suite": lambda it: summary.on_shared_games(it.runs),
    "comparisons": lambda it: comparisons(it.runs, by_suite=False),
    "comparisons_by_suite": lambda it: comparisons(it.runs, by_suite=True),
    "headlines": lambda it: headlines(it.runs),
    "costs": lambda it: summary.costs(it.runs),
    "causes": lambda it: summary.causes(it.runs),
    "dials": lambda it: summary.dials(it.runs),
    "play": lambda it: quests.play(it.runs),
    "play_causes": lambda it: quests.causes(it.runs),
}


class Analysis:
    """The tables and the verdict, each worked out once, when it is first asked for."""

    def __init__(self, runs: Runs) -> None:
        self.runs: Runs = runs
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = readable(self.runs, name, _TABLES[name](self))
        return self._tables[name]

    def numbers(self, name: str) -> pd.DataFrame:
        return self.table(name).numbers

    @cached_property
    def findings(self) -> list[list[str]]:
        return verdict.findings(self.runs, self.numbers)

    @cached_property
    def crashes(self) -> list[str]:
        return verdict.crashes(self.runs)

    @cached_property
    def readers(self) -> str:
        return recalled_verdict.readers(self.runs)

    @cached_property
    def caveats(self) -> list[str]:
        return verdict.caveats(self.runs, self.numbers)

    def write_files(self, folder: Path, every_format: bool) -> list[Path]:
        written = []
        for name in _TABLES:
            written += export.write_table(folder / "tables", name, self.table(name))
        for name, draw in PLOTS.items():
            written += export.write_plot(folder / "plots", name, draw(self.runs), every_format)
        return written


def load(*runs: str | Path) -> "Results":
    """Reads the runs in these folders, finished or not. Needs no model and no game."""
    return Results(Analysis(Runs(runs)))


def write_episodes(run: str | Path, *others: str | Path) -> "Results":
    """Rebuilds the first run's `episodes.csv` and `questions.csv`, and returns what `load` does."""
    results = load(run, *others)
    first = results._analysis.runs.each[0]
    export.write_rows(first.folder / "episodes.csv", episodes.COLUMNS, first.episodes)
    if first.questions:
        export.write_rows(first.folder / "questions.csv", questions.COLUMNS, first.questions)
    else:
        (first.folder / "questions.csv").unlink(missing_ok=True)
    return results


class Results:
    """What `twagents.load` returns. Every table is a new DataFrame; NaN means unknown."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    @property
    def episodes(self) -> pd.DataFrame:
        """One row an episode: the columns of `episodes.csv`, and `run`."""
        return self._analysis.runs.episodes.copy()

    @property
    def questions(self) -> pd.DataFrame:
        """One row for each agent, question and budget: those of `questions.csv`, and `run`."""
        return self._analysis.runs.questions.copy()

    def recalled(self, *, by_ability: bool = False, by_wording: bool = False) -> pd.DataFrame:
        """For each agent, suite and budget, the shares recalled, unknown and correct.

        `by_wording` gives the reworded questions rows of their own.
        """
        by = ["ability"] * by_ability + ["reworded"] * by_wording
        return recalled.recalled(self._analysis.runs, by)

    def recalled_comparisons(self) -> pd.DataFrame:
        """Differences between agents and between budgets, paired by question."""
        return self._table("recalled_comparisons")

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

    def play(self) -> pd.DataFrame:
        """For each agent and suite of free play, its wins, steps and measures of play."""
        return self._table("play")

    def play_causes(self) -> pd.DataFrame:
        """For each agent and suite of free play, how many quests failed for each cause."""
        return self._table("play_causes")

    def map(self, game: str) -> Figure:
        """Each agent's path through the house of one game, which is named as in `episodes`."""
        figure = house_map(self._analysis.runs, game)
        if figure is None:
            raise InputError(f"{game} shows no room, so it has no map.")
        return figure

    def verdict(self) -> str:
        """Which memory wins, by how much and at what cost, in plain sentences."""
        analysis = self._analysis
        readers = [analysis.readers] if analysis.runs.has_histories else []
        paragraphs = [analysis.crashes, *analysis.findings, readers, analysis.caveats]
        return "\n\n".join("\n".join(sentences) for sentences in paragraphs if sentences)

    @property
    def plots(self) -> list[str]:
        """The names of the plots for which these results have data."""
        return [name for name, draw in PLOTS.items() if draw(self._analysis.runs) is not None]

    def plot(self, name: str) -> Figure:
        """One of `budgets`, `ranking`, `dials`, `suites`, `tradeoff`, `causes`, `progress`, `map`."""
        if name not in PLOTS:
            raise InputError(unknown("plot", name, PLOTS))
        figure = PLOTS[name](self._analysis.runs)
        if figure is None:
            others = ", ".join(self.plots) or "no plot"
            raise InputError(f'These results have no data for "{name}". They have: {others}.')
        return figure

    def export(self, folder: str | Path) -> list[Path]:
        """Writes every table and plot in every format, to `tables/` and `plots/` in the folder."""
        return self._analysis.write_files(Path(folder), every_format=True)

    def trace(self, agent: str, game: str, repeat: int = 0) -> Trace:
        """One episode's events. The agent and the game are named as in `episodes`."""
        runs = self._analysis.runs
        rows = runs.episodes
        for column, value in (("agent", agent), ("game", game), ("repeat", repeat)):
            if not (rows[column] == value).any():
                raise InputError(unknown(column, str(value), map(str, rows[column].unique()[:50])))
            rows = rows[rows[column] == value]
        return read_trace(runs.agents[agent].run.folder / rows.trace.iloc[0])

    def _table(self, name: str) -> pd.DataFrame:
        return self._analysis.numbers(name).copy()

    def __repr__(self) -> str:
        runs = self._analysis.runs
        names = ", ".join(run.name for run in runs.each)
        return f"<Results of {names}: {len(runs.agents)} agents, {len(runs.episodes)} episodes>"

    def _repr_html_(self) -> str:
        return render("notebook.html.jinja", analysis=self._analysis)
