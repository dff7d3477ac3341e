"""Results as people read them: sentences, tables, plots, the report and its viewer."""

from twagents.report import font_cache  # noqa: F401
from twagents.report.results import Results, load, scores, write_episodes, write_report
from twagents.report.terminal import print_scores, print_summary

__all__ = [
    "Results",
    "load",
    "print_scores",
    "print_summary",
    "scores",
    "write_episodes",
    "write_report",
]
