"""Writes `report.html`."""

from collections.abc import Sequence
from pathlib import Path

from twagents.analysis.results import Results
from twagents.trace.files import write_whole


def write_report(results: Results, *, games: Sequence[str] = (), export: bool = False) -> Path:
    path = results._study.runs[0].folder / "report.html"
    write_whole(path, results.summary().to_html().encode())
    return path
