"""The summary that ends a run in the terminal."""

from rich.console import Console

from twagents.analysis.results import Results


def print_summary(results: Results, console: Console) -> None:
    table = results.summary()[["agent", "episodes", "win_rate", "win_low", "win_high", "errors"]]
    console.print(table.to_string(index=False), markup=False)
