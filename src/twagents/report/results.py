"""The results of one or more runs, as a notebook or a script sees them."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from twagents.analysis import episodes, questions, quests, recalled, summary, topics
from twagents.analysis.comparisons import comparisons
from twagents.analysis.headlines import headlines
from twagents.analysis.primary import primary
from twagents.analysis.runs import Runs
from twagents.errors import InputError, unknown
from twagents.report import answers, caveats, export, plots, verdict
from twagents.report.fonts import set_fonts
from twagents.report.house_map import house_map
from twagents.report.pages import render
from twagents.report.tables import Table, readable
from twagents.report.viewer import Packs
from twagents.trace.files import Trace, read_trace

_TABLES: dict[str, Callable[["Analysis"], pd.DataFrame]] = {
    "answers": lambda it: answers.answers(it.answers),
    "primary": lambda it: primary(it.runs),
    "score_comparisons": lambda it: topics.score_comparisons(it.topics),
    "recalled": lambda it: recalled.recalled(it.runs),
    "recalled_by_ability": lambda it: recalled.broken_down(it.runs, "ability"),
    "recalled_by_wording": lambda it: recalled.broken_down(it.runs, "reworded"),
    "recalled_comparisons": lambda it: recalled.comparisons(it.runs, it.numbers("recalled")),
    "summary": lambda it: summary.summary(it.runs, by_suite=False),
    "summary_by_suite": lambda it: summary.summary(it.runs, by_suite=True),
    "comparisons": lambda it: comparisons(it.runs, by_suite=False),
    "comparisons_by_suite": lambda it: comparisons(it.runs, by_suite=True),
    "headlines": lambda it: headlines(it.runs),
    "costs": lambda it: summary.costs(it.runs),
    "causes": lambda it: summary.causes(it.runs),
    "dials": lambda it: summary.dials(it.runs),
    "play": lambda it: quests.play(it.runs),
    "play_causes": lambda it: quests.causes(it.runs),
}
PLOTS: dict[str, Callable[["Analysis"], Figure | None]] = {
    "budgets": lambda it: plots.budgets(it.runs, it.by_suite),
    "ranking": lambda it: plots.ranking(it.runs, it.by_suite),
    "dials": lambda it: plots.dials(it.runs),
    "suites": lambda it: plots.suites(it.runs, it.by_suite),
    "tradeoff": lambda it: plots.tradeoff(it.runs, it.by_suite),
    "causes": lambda it: plots.causes(it.runs, it.by_suite),
    "progress": lambda it: plots.progress(it.runs),
    "map": lambda it: house_map(it.runs),
}


class Analysis:
    """The tables and the verdict, each worked out once, when it is first asked for."""

    def __init__(self, runs: Runs, packs: Packs | None = None) -> None:
        self.runs: Runs = runs
        self.packs = packs or Packs()
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = readable(self.runs, name, _TABLES[name](self))
        return self._tables[name]

    def numbers(self, name: str) -> pd.DataFrame:
        return self.table(name).numbers

    @cached_property
    def topics(self) -> list[topics.Topic]:
        return topics.topics(self.runs)

    @cached_property
    def answers(self) -> list[verdict.Answer]:
        return [verdict.Answer(topic, self.numbers) for topic in self.topics]

    @cached_property
    def spoken(self) -> list[verdict.Answer]:
        """Those that get a sentence and a picture: all that a memory played, if any did."""
        return [answer for answer in self.answers if answer.topic.ranked] or self.answers

    @cached_property
    def by_suite(self) -> list[verdict.Answer]:
        return [at for at in self.spoken if not at.topic.ability and len(at.topic.suites) == 1]

    @cached_property
    def primary(self) -> list[str]:
        return verdict.primary_paragraph(self.numbers("primary"))

    @cached_property
    def remainder(self) -> list[str]:
        """A paragraph on what has no sentence of its own, or nothing."""
        others = [at for at in self.answers if at not in self.spoken and not at.topic.ability]
        return verdict.only_controls(others) if self.answers else ["No episode has a result yet."]

    @cached_property
    def findings(self) -> list[list[str]]:
        """Paragraphs, each led by its conclusion."""
        said = [[at.lead, *([] if at.topic.ability else at.details)] for at in self.spoken]
        return [paragraph for paragraph in (self.primary, *said, self.remainder) if paragraph]

    @cached_property
    def crashes(self) -> list[str]:
        return caveats.crashes(self.runs)

    @cached_property
    def caveats(self) -> list[str]:
        return caveats.caveats(self.runs, self.numbers)

    @cached_property
    def notes(self) -> list[str]:
        """Who read and played, and then the caveats."""
        return [*filter(None, [verdict.sources(self.answers)]), *self.caveats]

    def write_files(self, folder: Path, every_format: bool) -> list[Path]:
        written = []
        for name in _TABLES:
            written += export.write_table(folder / "tables", name, self.table(name))
        for name in PLOTS:
            written += export.write_plot(folder / "plots", name, self.plot(name), every_format)
        return written

    def plot(self, name: str) -> Figure | None:
        if figure := PLOTS[name](self):
            set_fonts(figure)
        return figure


def load(*runs: str | Path) -> "Results":
    """Reads the runs in these folders, finished or not. Needs no model and no game."""
    return Results(Analysis(Runs(runs)))


def write_episodes(run: str | Path, *others: str | Path) -> "Results":
    """Rebuilds the first run's `episodes.csv` and `questions.csv`, and returns what `load` does."""
    packs = Packs()  # A report follows.
    results = Results(Analysis(Runs([run, *others], packs.watch), packs))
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

    def answers(self) -> pd.DataFrame:
        """The verdict's figures: each agent on each suite and ability, on games that it shares."""
        return self._table("answers")

    def primary(self) -> pd.DataFrame:
        """The comparisons that the experiment names, corrected as a family of their own."""
        return self._table("primary")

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
        set_fonts(figure)
        return figure

    def verdict(self) -> str:
        """Which memory, for what, how sure and at what cost: the report's first screen, as text."""
        analysis = self._analysis
        paragraphs = [analysis.crashes, *analysis.findings, analysis.notes]
        return "\n\n".join("\n".join(sentences) for sentences in paragraphs if sentences)

    @property
    def plots(self) -> list[str]:
        """The names of the plots for which these results have data."""
        return [name for name, draw in PLOTS.items() if draw(self._analysis) is not None]

    def plot(self, name: str) -> Figure:
        """One of those that `plots` names."""
        if name not in PLOTS:
            raise InputError(unknown("plot", name, PLOTS))
        figure = self._analysis.plot(name)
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
