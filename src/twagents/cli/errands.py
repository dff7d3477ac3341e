"""Shows one life errand by errand: what each agent recalled and chose, and what it got done."""

from collections import defaultdict
from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from twagents.cli.display import plain
from twagents.reader import Verdict
from twagents.reader.decisions import Decision, decisions
from twagents.report import Results

_EVIDENCE = {Verdict.YES: "recalled", Verdict.NO: "not recalled", Verdict.UNKNOWN: "unclear"}


def print_errands(results: Results, console: Console) -> None:
    """Of the life that the most agents finished. Prints nothing if there is none."""
    errands = results.errands[results.errands.status == "finished"]
    if errands.empty:
        return
    game = str(errands.game.value_counts(sort=False).idxmax())
    errands = errands[errands.game == game]
    choices: dict[tuple[str, str], list[Decision]] = defaultdict(list)
    for label in errands.label.unique():
        for choice in decisions(results.trace(label, game)):
            choices[label, choice.question.errand].append(choice)
    console.print(plain("Each agent lives the same life, and is sent on the same errands", "bold"))
    for (name, goal), rows in errands.groupby(["errand", "goal"], sort=False):
        console.print("", plain(str(goal), "yellow"), sep="\n")
        grid = Table.grid(Column(), Column(width=7), Column(ratio=1), padding=(0, 2), expand=True)
        for label, done in zip(rows.label, rows.done.astype("string").fillna(""), strict=True):
            grid.add_row(plain(label), _result(done), _chosen(choices[label, str(name)]))
        console.print(grid)
    console.print()


def _result(done: str) -> Text:
    results = {"True": ("done", "green"), "False": ("failed", "red")}
    return plain(*results.get(done, ("unknown", "")))


def _chosen(choices: Sequence[Decision]) -> Text:
    lines = []
    for each in choices:
        choice, answer = each.answer.choice or "no choice", each.question.answer
        outcome = f"{choice}: right" if choice == answer else f"{choice}: wrong, it was {answer}"
        evidence = f"evidence {_EVIDENCE[each.verdict]}" if each.recalls else "no memory"
        lines.append(Text.assemble(plain(outcome), plain(f" ({evidence})", "dim")))
    return Text("\n").join(lines)
