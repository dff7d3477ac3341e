"""Shows an episode as it is played: the game on the left, memory and model on the right."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from twagents.trace.events import (
    Answer,
    Asked,
    Call,
    Contents,
    ErrandEnd,
    Event,
    Item,
    Played,
    Recall,
    ToolUse,
    Write,
)
from twagents.writing import visible

_MOST_ITEMS = 12


def plain(text: str, style: str = "") -> Text:
    """Text from a game or a model, which must not steer the terminal."""
    return Text(visible(text), style)


class SideBySide:
    """Prints a step once all that the agent did with it is known."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._step: Played | None = None
        self._notes: list[Text] = []
        self._first = True
        self._answer: str | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Played):
            self.flush()
            self._step = event
        elif isinstance(event, Answer):
            if self._answer:
                self._notes.append(_outcome(event, self._answer))
        else:
            if isinstance(event, Asked):
                self._answer = event.question.answer
            self._notes += _notes(event)

    def flush(self) -> None:
        if step := self._step:
            table = Table(box=box.MINIMAL, show_header=self._first, show_edge=False, expand=True)
            table.add_column("Step", width=4, justify="right")
            table.add_column("Game", ratio=1, overflow="fold")
            table.add_column("Memory and model", ratio=1, overflow="fold")
            said = [] if step.command is None else [plain(f"> {step.command}", "bold")]
            game = Text("\n").join([*said, plain(step.observation)])
            table.add_row(str(step.number), game, Text("\n").join(self._notes))
            self._console.print(table)
            self._step, self._notes, self._first = None, [], False


def _outcome(given: Answer, answer: str) -> Text:
    if given.reply is None:
        return plain(f"answer: {answer}", "yellow")
    if given.choice == answer:
        return plain(f"right: {answer}", "bold green")
    return plain(f"wrong: it is {answer}", "bold red")


def _notes(event: Event) -> list[Text]:
    match event:
        case Asked():
            asked = plain(f"question: {event.question.text}", "bold yellow")
            choices = event.question.choices
            return [asked, plain(" | ".join(choices), "yellow")] if choices else [asked]
        case Write():
            return [plain(f"{event.action}d in {event.store} memory: {event.text}", "green")]
        case Recall():
            how = "recalled" if event.source == "recall" else f'{event.source} "{event.query}"'
            return [plain(f"{how}: {event.tokens} tokens", "bold cyan"), *_items(event.items)]
        case ToolUse(failed=True):
            return [plain(f"{event.name}: {event.result}", "red")]
        case Call(purpose="acting"):
            reply = event.content or ", ".join(call.name for call in event.tool_calls)
            tokens = "?" if event.input_tokens is None else event.input_tokens
            return [plain(f"model, after {tokens} tokens: {reply[:500]}", "magenta")]
        case ErrandEnd(done=True):
            return [plain(f"errand done in {event.steps} steps", "bold green")]
        case ErrandEnd():
            return [plain(f"errand failed after {event.steps} steps", "bold red")]
        case Contents():
            title = plain(f"stored by now: {event.count} items", "bold green")
            return [title, *_items(event.items or [], "green")]
    return []


def _items(items: list[Item], style: str = "cyan") -> list[Text]:
    lines = [
        f"{f'[{item.steps[-1]}]' if item.steps else '-'} {' '.join(item.text.split())[:300]}"
        for item in items[:_MOST_ITEMS]
    ]
    if len(items) > _MOST_ITEMS:
        lines.append(f"and {len(items) - _MOST_ITEMS} more")
    return [plain(line, style) for line in lines]
