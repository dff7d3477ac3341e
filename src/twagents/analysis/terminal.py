"""The summary that ends a run in the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from twagents.analysis.escaping import one_line
from twagents.analysis.results import Results
from twagents.analysis.tables import Table

_HEADING_WIDTH = 14
_MEANS = ("Steps", "Invalid", "Calls", "Tokens in", "Tokens out", "Dollars")
_TROUBLES = ("No choice", "Crashed", "Errors", "Not played")


def print_summary(results: Results, console: Console) -> None:
    """Prints a table of results, one of costs, and the verdict. Fits 80 columns."""
    analysis = results._analysis
    table = analysis.table("summary")
    if table.rows:
        rates = [at for at in table.headings[1:] if at not in _MEANS + _TROUBLES]
        _print_table(console, "Results", table, rates)
        _print_table(console, "Means per episode", table, _MEANS)
        if table.numbers[["no_choice", "crashed", "errors", "not_played"]].to_numpy().any():
            _print_table(console, "Episodes without a choice or a result", table, _TROUBLES)
        else:
            console.print("No errors, no crashes, and no probe without a choice.\n")
    for lead, *sentences in analysis.findings:
        console.print(Text(one_line(lead), style="bold"))
        _print_list(console, sentences, "")
    if analysis.caveats:
        console.print("Keep in mind", style="bold")
        _print_list(console, analysis.caveats, "yellow")


def _print_table(console: Console, title: str, table: Table, headings: Sequence[str]) -> None:
    shown = [at for at, heading in enumerate(table.headings) if heading in headings]
    # Only the label gives way when the line is short: a cut number would be another number.
    columns = [Column("Agent", overflow="fold", min_width=8)]
    for at in shown:
        heading = table.headings[at]
        width = max(map(len, [heading[:_HEADING_WIDTH], *(row[at] for row in table.rows)]))
        columns.append(Column(heading, justify="right", width=width))
    grid = Grid(
        *columns,
        show_edge=False,
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        padding=(0, 0, 0, 1),
    )
    for row in table.rows:
        grid.add_row(*(Text(one_line(row[at])) for at in (0, *shown)))
    console.print(Text(title, style="bold"), grid, "")


def _print_list(console: Console, sentences: list[str], style: str) -> None:
    grid = Grid.grid(Column(), Column(overflow="fold"), padding=(0, 1))
    for sentence in sentences:
        grid.add_row(" -", Text(one_line(sentence), style=style))
    if sentences:
        console.print(grid)
