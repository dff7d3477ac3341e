"""Other people's histories: users' logs, and LoCoMo."""

from twagents.suites.histories import locomo, logs
from twagents.suites.histories.suite import HistoryFiles

HISTORIES = HistoryFiles(
    "histories",
    "Your own logs, as JSON Lines of steps and questions.",
    (".jsonl", ".ndjson"),
    logs.read,
)
LOCOMO = HistoryFiles(
    "locomo",
    "The conversations of LoCoMo, from your copy of locomo10.json.",
    (".json",),
    locomo.read,
)

__all__ = ["HISTORIES", "LOCOMO", "HistoryFiles"]
