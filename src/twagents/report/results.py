"""The results of one or more runs, as a notebook or a script sees them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from twagents.analysis import changes, comparisons, episodes, errands, questions, tables
from twagents.analysis.runs import Runs
from twagents.benchmark import MEAN_OVER
from twagents.benchmark.scores import agent_scores
from twagents.errors import InputError, unknown
from twagents.report import answers, export, page
from twagents.report.house_map import house_map
from twagents.report.plot_style import Plot, with_fonts
from twagents.report.plots import PLOTS
from twagents.report.tables import Table, readable
from twagents.report.verdict import Verdict
from twagents.report.viewer import Packs, contents
from twagents.report.wording import MEASURES
from twagents.trace.files import Trace, read_trace


class Results:
    """What `twagents.load` returns. Every table is a new DataFrame; NaN means unknown.

    Example:
        results = twagents.load("logs/first")
        print(results.verdict())
        results.recalled(by_ability=True)
        results.plot("budgets")
    """

    def __init__(
        self, runs: Runs, packs: Packs | None = None, between: tuple[str, str] | None = None
    ) -> None:
        self.runs: Runs = runs
        self._between = between
        self._packs = packs or Packs()

    @property
    def episodes(self) -> pd.DataFrame:
        """One row an episode: the columns of `episodes.csv`, and `run`."""
        return self.runs.episodes.copy()

    @property
    def questions(self) -> pd.DataFrame:
        """One row for each agent, question and budget: those of `questions.csv`, and `run`."""
        return self.runs.questions.copy()

    @property
    def errands(self) -> pd.DataFrame:
        """One row for each agent, errand and budget: those of `errands.csv`, and `run`."""
        return self.runs.errands.copy()

    @property
    def outcomes(self) -> pd.DataFrame:
        """Games won, scores, and questions recalled or answered, as rows of one kind."""
        return self.runs.outcomes.copy()

    @cached_property
    def findings(self) -> Verdict:
        """The verdict in its parts, for the terminal and the report."""
        return Verdict(self.runs, self._between)

    def verdict(self) -> str:
        """Which memory, how sure and at what cost: a few sentences and one table."""
        found = self.findings
        table = [found.table.as_text()] if found.table.rows else []
        paragraphs = [found.crashes, *found.findings, table, found.notes]
        return "\n\n".join("\n".join(sentences) for sentences in paragraphs if sentences)

    def answers(self) -> pd.DataFrame:
        """The verdict's figures: each agent on each suite and ability, and at each budget."""
        return tables.answers(self.findings.standings)

    def primary(self) -> pd.DataFrame:
        """The comparisons that the experiment names, corrected as a family of their own."""
        return self._compared("primary")

    def recalled(self, *, by_ability: bool = False, by_wording: bool = False) -> pd.DataFrame:
        """For each agent, suite and budget, the shares recalled, unknown and correct.

        Args:
            by_ability: Gives each ability rows of its own.
            by_wording: Gives the reworded questions rows of their own.
        """
        wanted = {"ability": by_ability, "reworded": by_wording}
        return tables.recalled(self.runs, [column for column in wanted if wanted[column]])

    def recalled_comparisons(self) -> pd.DataFrame:
        """Differences between agents and between budgets, paired by question."""
        return self._compared("recalled_comparisons")

    def changes(self) -> pd.DataFrame:
        """The questions and errands gained and lost: a row for each, at each budget and repeat."""
        return _stacked([own.items for own in self.findings.changes], changes.ITEM_COLUMNS)

    def changes_by_ability(self) -> pd.DataFrame:
        """Counts of `changes` with the paired difference: for a suite, and for each ability."""
        return _stacked([own.counts for own in self.findings.changes], changes.COUNT_COLUMNS)

    def between(self, before: str, after: str) -> "Results":
        """The same results, in which what changed is told of these two agents.

        Args:
            before: An agent's name, as the verdict shows it.
            after: The agent whose gains and losses are listed.

        Example:
            twagents.load("logs/bench-small").between("retrieval", "linked").changes()
        """
        changes.check_pair(self.runs, before, after)
        results = Results(self.runs, self._packs, (before, after))
        if not results.findings.changes:
            raise InputError(
                f'"{before}" and "{after}" have no questions or errands to pair. Name two agents '
                "with results on the same suite of histories, and with the same window."
            )
        return results

    def summary(self, *, by_suite: bool = False) -> pd.DataFrame:
        """Each agent's win rate, score and means per episode: in all, or `by_suite`."""
        return tables.summary(self.runs, by_suite=by_suite)

    def comparisons(self, *, by_suite: bool = False) -> pd.DataFrame:
        """Differences between agents, paired by game and corrected: in all, or `by_suite`."""
        return self._compared("comparisons_by_suite" if by_suite else "comparisons")

    def headlines(self) -> pd.DataFrame:
        """For each memory and probe, the share of the gap closed and the horizon."""
        return tables.headlines(self.runs, self.findings.standings)

    def costs(self) -> pd.DataFrame:
        """For each agent and budget: tokens, dollars, times, and the size of the store."""
        return tables.costs(self.runs)

    def judges(self) -> pd.DataFrame:
        """For each judged run: its judge's errors in its check, and what the judge cost."""
        return tables.judges(self.runs)

    def causes(self, *, by_budget: bool = False) -> pd.DataFrame:
        """For each agent and ability or probe, how many were missed for each cause.

        Args:
            by_budget: Gives each budget rows of its own. Otherwise a question counts at each.
        """
        return tables.causes(self.runs, by_budget=by_budget)

    def dials(self) -> pd.DataFrame:
        """Win rates at each value of every option that varies within a suite."""
        return tables.dials(self.runs)

    def play(self) -> pd.DataFrame:
        """For each agent and suite of free play, its wins, steps and measures of play."""
        return tables.play(self.runs)

    def play_causes(self) -> pd.DataFrame:
        """For each agent and suite of free play, how many quests failed for each cause."""
        return tables.play_causes(self.runs)

    @property
    def plots(self) -> list[str]:
        """The names of the plots for which these results have data."""
        return [name for name, draw in PLOTS.items() if draw(self.findings) is not None]

    def plot(self, name: str, agents: Iterable[str] | None = None) -> Plot:
        """Draws a matplotlib figure. It has no title: its `caption` says what it shows.

        Args:
            name: One of `plots`.
            agents: The names of those to show. By default all are shown.

        Example:
            results.plot("ranking", agents=["retrieval", "baseline"]).savefig("ranking.pdf")
        """
        if name not in PLOTS:
            raise InputError(unknown("plot", name, PLOTS))
        chosen = self._among(agents)
        if (figure := PLOTS[name](chosen.findings)) is None:
            others = ", ".join(chosen.plots) or "no plot"
            raise InputError(f'These results have no data for "{name}". They have: {others}.')
        return with_fonts(figure)

    def map(self, game: str, agents: Iterable[str] | None = None) -> Plot:
        """The paths of these `agents`, or of all, through a `game`, named as in `episodes`."""
        if (figure := house_map(self.runs, self._among(agents).findings.hidden, game)) is None:
            raise InputError(f"{game} shows no room, so it has no map.")
        return with_fonts(figure)

    def export(self, folder: str | Path, agents: Iterable[str] | None = None) -> list[Path]:
        """Writes every table and plot in every format, and returns their paths.

        Args:
            folder: It gets the files in `tables/` and `plots/`.
            agents: The names of those to show. Each p stays corrected for all agents of the run.

        Example:
            results.export("paper", agents=["retrieval", "langmem", "baseline"])
        """
        return self._among(agents)._write_files(Path(folder), every_format=True)[-1]

    def trace(self, agent: str, game: str, repeat: int = 0) -> Trace:
        """One episode's events. The `agent`, `game` and `repeat` are named as in `episodes`."""
        rows = self.runs.episodes
        for column, value in (("agent", agent), ("game", game), ("repeat", repeat)):
            if not (rows[column] == value).any():
                raise InputError(unknown(column, str(value), map(str, rows[column].unique()[:50])))
            rows = rows[rows[column] == value]
        return read_trace(self.runs.agents[agent].run.folder / rows.trace.iloc[0])

    def _among(self, agents: Iterable[str] | None) -> "Results":
        if agents is None:
            return self
        if not (names := [agents] if isinstance(agents, str) else list(agents)):
            raise InputError("agents: the list is empty. Name some, or leave it out to get all.")
        for name in names:
            if name not in self.runs.families:
                raise InputError(f"agents: {unknown('agent', str(name), self.runs.families)}")
        chosen = Results(self.runs)
        chosen.findings = Verdict(self.runs, self._between, names)
        return chosen

    def _compared(self, name: str) -> pd.DataFrame:
        found = self.findings.comparisons
        return found.loc[found.table == name, comparisons.TABLES[name]].reset_index(drop=True)

    def _write_files(
        self, folder: Path, *, every_format: bool
    ) -> tuple[dict[str, Table], dict[str, Plot], list[Path]]:
        frames = {
            "recalled": self.recalled(),
            "recalled_by_ability": _broken_down(self.runs, "ability"),
            "recalled_by_wording": _broken_down(self.runs, "reworded"),
            "changes_by_ability": self.changes_by_ability(),
            "summary": self.summary(),
            "summary_by_suite": self.summary(by_suite=True),
            "headlines": self.headlines(),
            "costs": self.costs(),
            "judges": self.judges(),
            "causes": self.causes(),
            "dials": self.dials(),
            "play": self.play(),
            "play_causes": self.play_causes(),
        } | {name: self._compared(name) for name in comparisons.TABLES}
        verdict, written = self.findings, []
        frames = {name: verdict.chosen(frame) for name, frame in frames.items()}
        uneven = "Each row is on the agent's own games. Rows on different games don't compare."
        texts, notes = {}, {"costs": "" if self.runs.costs_compare else uneven, "judges": ""}
        for name, frame in frames.items():
            measures = {*frame, *frame.get("measure", ())} & MEASURES.keys() or MEASURES
            note = notes.get(name, answers.sources(verdict.standings, measures))
            texts[name] = readable(self.runs, name, frame).in_blocks(note)
        texts |= verdict.overview
        frames |= {"answers": self.answers(), "changes": verdict.chosen(self.changes())}
        # A grid is named after its suite and measure, which an earlier export may have had.
        grids = (
            f"{kind}_{measure}.tex" for kind in ("abilities_*", "suites") for measure in MEASURES
        )
        earlier = [path.stem for grid in grids for path in (folder / "tables").glob(grid)]
        for name in dict.fromkeys([*texts, *frames, *earlier]):
            numbers, table = frames.get(name, pd.DataFrame()), texts.get(name, Table([], []))
            written += export.write_table(folder / "tables", name, numbers, table)
        plots = {name: with_fonts(plot) for name, draw in PLOTS.items() if (plot := draw(verdict))}
        for name in PLOTS:
            written += export.write_plot(folder / "plots", name, plots.get(name), every_format)
        return texts, plots, written

    def __repr__(self) -> str:
        runs = self.runs
        names = ", ".join(run.name for run in runs.each)
        return f"<Results of {names}: {len(runs.agents)} agents, {len(runs.episodes)} episodes>"

    def _repr_html_(self) -> str:
        return page.render("notebook.html.jinja", verdict=self.findings)


def _stacked(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    rows = [frame[columns] for frame in frames if len(frame)]
    return pd.concat(rows, ignore_index=True) if rows else pd.DataFrame(columns=columns)


def _broken_down(runs: Runs, column: str) -> pd.DataFrame:
    """`recalled` by this column, or no rows where they would only repeat those by suite."""
    varies = (runs.asked.groupby("suite")[column].nunique() > 1).any()
    return tables.recalled(runs, [column])[: None if varies else 0]


def load(*runs: str | Path | Iterable[str | Path]) -> Results:
    """Reads runs, finished or not. Needs no model and no game.

    Args:
        runs: The folders that `twagents run` wrote, one by one or as a list.

    Example:
        twagents.load("logs/first", "logs/second").verdict()
    """
    lists = ([given] if isinstance(given, str | PathLike) else given for given in runs)
    return Results(Runs([folder for folders in lists for folder in folders], mean_over=MEAN_OVER))


def write_episodes(run: str | Path, *others: str | Path) -> Results:
    """Rebuilds a run's CSV files, and returns what `load` does.

    Args:
        run: The folder to write in.
        others: Runs to load beside it.

    Example:
        write_report(write_episodes("logs/first"))
    """
    packs = Packs()  # A report follows.
    results = Results(Runs([run, *others], mean_over=MEAN_OVER, watch=packs.watch), packs)
    first = results.runs.each[0]
    export.write_rows(first.folder / "episodes.csv", episodes.COLUMNS, first.episodes)
    for name, columns, rows in (
        ("questions.csv", questions.COLUMNS, first.questions),
        ("errands.csv", errands.COLUMNS, first.errands),
    ):
        if rows:
            export.write_rows(first.folder / name, columns, rows)
        else:
            (first.folder / name).unlink(missing_ok=True)
    return results


def write_report(results: Results, *, games: Sequence[str] = (), export: bool = False) -> Path:
    """Writes `report.html`, `tables/` and `plots/` in the first run, and returns the report's path.

    Args:
        results: From `load` or `write_episodes`.
        games: Shell patterns for games that the viewer must hold, however large the run.
        export: Adds SVG and PDF to the plots' PNG.

    Example:
        write_report(twagents.load("logs/first"), games=["recall-*"])
    """
    folder = results.runs.each[0].folder
    traces = contents(results.runs, results._packs, games)
    parts = results._write_files(folder, every_format=export)
    return page.write(folder / "report.html", results.findings, *parts, *traces)


def scores(results: Results) -> dict[str, dict[str, Any]]:
    """The `agents` part of `scores.json`.

    Args:
        results: Of a run of histories.

    Example:
        scores(twagents.load("logs/bench-small"))["retrieval"]["score"]
    """
    return {name: agent_scores(results.runs, name) for name in results.runs.families}
