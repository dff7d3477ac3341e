"""Shows one guided quest decision by decision: what each memory held, recalled and chose."""

from collections import defaultdict
from collections.abc import Iterator

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from twagents.cli.display import plain
from twagents.reader import Verdict
from twagents.reader.decisions import Decision, decisions
from twagents.report import Results
from twagents.trace.events import Asked, Contents
from twagents.trace.files import Trace

_MOST_ITEMS = 2
_VERDICTS = {Verdict.YES: "enough", Verdict.NO: "not enough", Verdict.UNKNOWN: "unclear"}


def print_decisions(results: Results, console: Console) -> None:
    """Of the quest that the most agents finished. Prints nothing if there is none."""
    played = results.episodes
    played = played[(played.suite == "cooking") & (played.status == "finished")]
    if played.empty:
        return
    game = played.game.value_counts(sort=False).idxmax()
    rows: dict[str, list[tuple[Text, Text, Text]]] = defaultdict(list)
    for agent in played.agent[played.game == game].unique():
        trace = results.trace(agent, str(game))
        held = dict(_held(trace))
        for it in decisions(trace):
            asked = it.question
            title = f"After step {asked.after}: {asked.text} Answer: {asked.answer}."
            rows[title].append((plain(agent), _memory(it, held.get(asked.id)), _choice(it)))
    console.print(plain(f"A script plays {game}, and each agent decides along the way", "bold"))
    for title, own in rows.items():
        console.print("", plain(title, "yellow"), sep="\n")
        middle = Column(ratio=1, no_wrap=True, overflow="ellipsis")
        grid = Table.grid(Column(), middle, Column(width=19), padding=(0, 2), expand=True)
        for row in own:
            grid.add_row(*row)
        console.print(grid)
    console.print()


def _held(trace: Trace) -> Iterator[tuple[str, int]]:
    """For each question, how many items the memory held."""
    contents = None
    for event in trace.events:
        if isinstance(event, Contents):
            contents = event
        elif isinstance(event, Asked) and contents:
            yield event.question.id, contents.count


def _memory(decision: Decision, held: int | None) -> Text:
    if held is None and not decision.recalls:
        return plain("no memory", "dim")
    holding = "" if held is None else f"held {held}, "
    head = f"{holding}recalled {len(decision.recalled)}: {_VERDICTS[decision.verdict]}"
    items = (
        plain(f"{f'[{it.steps[-1]}] ' if it.steps else ''}{' '.join(it.text.split())}", "cyan")
        for it in decision.recalled[:_MOST_ITEMS]
    )
    return Text("\n").join([plain(head), *items])


def _choice(decision: Decision) -> Text:
    if decision.correct is None:
        return Text()
    if decision.correct:
        return plain("right", "green")
    return plain(f"wrong: {decision.answer.choice or 'no choice'}", "red")
