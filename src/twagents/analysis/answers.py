"""A study's tables and verdict, each worked out once, when it is first asked for."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from twagents.analysis import export, summary, verdict
from twagents.analysis.comparisons import comparisons
from twagents.analysis.headlines import headlines
from twagents.analysis.plots import PLOTS
from twagents.analysis.study import Study
from twagents.analysis.tables import Table, readable

_TABLES: dict[str, Callable[[Study], pd.DataFrame]] = {
    "summary": partial(summary.summary, by_suite=False),
    "summary_by_suite": partial(summary.summary, by_suite=True),
    "comparisons": partial(comparisons, by_suite=False),
    "comparisons_by_suite": partial(comparisons, by_suite=True),
    "headlines": headlines,
    "costs": summary.costs,
    "causes": summary.causes,
    "dials": summary.dials,
}


class Answers:
    def __init__(self, study: Study) -> None:
        self.study = study
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = readable(self.study, name, _TABLES[name](self.study))
        return self._tables[name]

    @cached_property
    def findings(self) -> list[list[str]]:
        overall, by_suite = self.table("comparisons"), self.table("comparisons_by_suite")
        return verdict.findings(self.study, overall.numbers, by_suite.numbers)

    @cached_property
    def caveats(self) -> list[str]:
        return verdict.caveats(self.study)

    def write_files(self, folder: Path, every_format: bool) -> list[Path]:
        written = []
        for name in _TABLES:
            written += export.write_table(folder / "tables", name, self.table(name))
        for name, draw in PLOTS.items():
            written += export.write_plot(folder / "plots", name, draw(self.study), every_format)
        return written
