"""From traces to numbers: one table of outcomes, the statistics, and one `compare()`."""

from twagents.libraries import lazy_names

__all__ = [
    "Results",
    "load",
    "print_scores",
    "print_summary",
    "scores",
    "write_episodes",
    "write_report",
]
# The manual shows these names here. They are defined in `report`, which imports this package.
__getattr__ = lazy_names("twagents", **dict.fromkeys(__all__, "report"))
