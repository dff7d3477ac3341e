"""From traces to results: tables, statistics, diagnosis, plots and the report."""

from twagents.analysis import font_cache  # noqa: F401
from twagents.analysis.benchmark import print_scores, scores
from twagents.analysis.report import write_report
from twagents.analysis.results import Results, load, write_episodes
from twagents.analysis.terminal import print_summary

__all__ = [
    "Results",
    "load",
    "print_scores",
    "print_summary",
    "scores",
    "write_episodes",
    "write_report",
]
