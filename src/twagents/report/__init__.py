"""Results as people read them: sentences, tables, plots, the report and its viewer."""

from twagents.report import font_cache  # noqa: F401
from twagents.report.page import write_report
from twagents.report.results import Results, load, write_episodes
from twagents.report.scores import print_scores, scores
from twagents.report.terminal import print_summary

__all__ = [
    "Results",
    "load",
    "print_scores",
    "print_summary",
    "scores",
    "write_episodes",
    "write_report",
]
