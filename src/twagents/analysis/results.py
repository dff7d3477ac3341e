"""The results of one or more runs."""

from pathlib import Path

import pandas as pd

from twagents.analysis import summary
from twagents.analysis.runs import open_runs
from twagents.analysis.study import Study


def load(*runs: str | Path) -> "Results":
    """Reads the traces of the runs in these folders."""
    return Results(Study(open_runs(runs)))


class Results:
    def __init__(self, study: Study) -> None:
        self._study = study

    @property
    def episodes(self) -> pd.DataFrame:
        return self._study.episodes.copy()

    def summary(self, *, by_suite: bool = False) -> pd.DataFrame:
        return summary.summary(self._study, by_suite)
