"""From traces to answers: tables, statistics, diagnosis, plots and the report."""

from twagents.analysis import font_cache  # noqa: F401
from twagents.analysis.episodes import write_episodes
from twagents.analysis.report import write_report
from twagents.analysis.results import Results, load
from twagents.analysis.terminal import print_summary

__all__ = ["Results", "load", "print_summary", "write_episodes", "write_report"]
