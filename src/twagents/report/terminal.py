"""The summary that ends a run in the terminal."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from twagents.analysis.wording import NOTHING, amount, counted
from twagents.report.answers import best_first
from twagents.report.escaping import one_line
from twagents.report.results import Results
from twagents.report.tables import Table
from twagents.report.verdict import MEASURE_NAMES, Answer

_HEADING_WIDTH = 15
_LABEL_WIDTH = 16
_MEANS = ("Steps", "Invalid", "Calls", "Tokens in", "Tokens out", "Dollars")
_TROUBLES = ("No choice", "Crashed", "Errors", "Not played")
_PRICES = ("Seconds", "Calls", "Tokens", "Embedding calls", "Dollars")


def print_summary(results: Results, console: Console) -> None:
    """Prints any crashes, then tables of results and costs, and the verdict. Fits 80 columns."""
    analysis = results._analysis
    runs = analysis.runs
    print_crashes(results, console)
    if runs.has_histories and (table := analysis.table("recalled")).rows:
        for suite, own in table.by_suite():
            title = f"{suite}: share of questions (95% interval), by budget"
            print_grid(console, title, own.headings, own.rows, words=2)
        _print_table(console, "Means per episode", analysis.table("costs"), _PRICES)
    if (table := analysis.table("summary")).rows:
        if runs.uneven:
            for answer in (at for at in analysis.by_suite if not at.topic.history):
                _print_blocks(console, answer)
        else:
            rates = [at for at in table.headings[1:] if at not in _MEANS + _TROUBLES]
            _print_table(console, "Results", table, rates)
        scope = ", on each agent's own games" * runs.uneven
        _print_table(console, f"Means per episode{scope}", table, _MEANS)
        if table.numbers[["no_choice", "crashed", "errors", "not_played"]].to_numpy().any():
            _print_table(console, "Episodes without a choice or a result", table, _TROUBLES)
        elif not runs.has_histories:
            console.print("No errors, no crashes, and no probe without a choice.\n")
    print_verdict(results, console)


def print_verdict(results: Results, console: Console) -> None:
    analysis = results._analysis
    for paragraph in analysis.findings:
        print_paragraph(console, paragraph, "bold")
    if analysis.notes:
        print_paragraph(console, ["Keep in mind", *analysis.notes], "bold", "yellow")


def print_crashes(results: Results, console: Console) -> None:
    if crashes := results._analysis.crashes:
        print_paragraph(console, crashes, "bold red")
        console.print()


def print_grid(
    console: Console, title: str, headings: Sequence[str], rows: list[list[str]], words: int = 1
) -> None:
    """The first `words` columns name a row. Figures that don't fit beside them go below."""
    widths = [
        max(map(cell_len, [heading[:_HEADING_WIDTH], *(row[at] for row in rows)]))
        for at, heading in enumerate(headings)
    ]
    names = min(widths[0], _LABEL_WIDTH) + sum(width + 2 for width in widths[1:words])
    parts: list[list[int]] = [[]]
    for at in range(words, len(headings)):
        if parts[-1] and names + sum(widths[each] + 2 for each in (*parts[-1], at)) > console.width:
            parts.append([])
        parts[-1].append(at)
    console.print(Text(one_line(title), style="bold"))
    for part in parts:
        shown = [*range(1, words), *part]
        # Only the label gives way when the line is short: a cut number would be another number.
        grid = Grid(
            Column(headings[0], overflow="fold", min_width=8),
            *(
                Column(
                    Text(one_line(headings[at])),
                    justify="left" if at < words else "right",
                    width=widths[at],
                )
                for at in shown
            ),
            show_edge=False,
            box=box.SIMPLE_HEAD,
            pad_edge=False,
            padding=(0, 0, 0, 1),
        )
        for row in rows:
            grid.add_row(*(Text(one_line(row[at])) for at in (0, *shown)))
        console.print(grid, "")


def print_paragraph(console: Console, paragraph: list[str], lead: str, rest: str = "") -> None:
    """`lead` is the style of the first sentence. The others follow as a list."""
    console.print(Text(one_line(paragraph[0]), style=lead))
    grid = Grid.grid(Column(), Column(overflow="fold"), padding=(0, 1))
    for sentence in paragraph[1:]:
        grid.add_row(" -", Text(one_line(sentence), style=rest))
    if paragraph[1:]:
        console.print(grid)


def _print_table(console: Console, title: str, table: Table, headings: Sequence[str]) -> None:
    shown = [0, *(at for at, heading in enumerate(table.headings) if heading in headings)]
    rows = [[row[at] for at in shown] for row in table.rows]
    print_grid(console, title, [table.headings[at] for at in shown], rows)


def _print_blocks(console: Console, answer: Answer) -> None:
    for block in answer.blocks:
        rows = []
        for agent in best_first(answer, block):
            figures = (block.figures[measure].get(agent) for measure in block.figures)
            shares = (it.with_interval if it else NOTHING for it in figures)
            rows.append([agent.title_with_role, *shares, amount(block.costs[agent].tokens)])
        title = (
            f"{answer.topic.title}, on {counted(len(block.games), 'game')} that these all played"
        )
        names = (f"{MEASURE_NAMES[measure].capitalize()} (95%)" for measure in block.figures)
        print_grid(console, title, ["Agent", *names, "Tokens"], rows)
