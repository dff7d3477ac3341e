"""`twagents play`: a game at the terminal, for a person or for an agent."""

from pathlib import Path
from typing import Any

from rich.console import Console

from twagents.cli.display import plain
from twagents.cli.watching import first_world, watch
from twagents.errors import InputError, at
from twagents.game import Game
from twagents.runner.request import make_request
from twagents.suites import SUITES
from twagents.suites.registry import source_of
from twagents.suites.suite import HasHistories
from twagents.yamlfile import parse_yaml

_FILES = (".z8", ".json", ".ulx")


def play_game(
    game: str,
    options: list[str],
    *,
    agent: str | None,
    model: str | None,
    base_url: str | None,
    seed: int,
) -> bool:
    """False if an agent's episode ended in an error."""
    is_file = Path(game).suffix.lower() in _FILES
    entry = {"suite": "files", "path": game} if is_file else {"suite": game}
    experiment = {
        "model": {"name": model, "base_url": base_url},
        "agents": [agent or "random"],
        "games": [{**entry, "control": True, **_options(options)}],
        "seed": seed,
    }
    if agent:
        return watch(experiment) != "error"
    mode = str(_options(options).get("mode")).lower()
    suite = SUITES.get(source_of(entry["suite"].lower(), mode))
    if isinstance(suite, HasHistories) and not suite.is_probe:
        raise InputError(
            f"{game} holds histories, which nobody plays. Watch one with --agent recent."
        )
    plan, games = first_world(make_request(experiment))
    console = Console()
    console.print("Type a command, or quit.", style="dim")
    for episode in plan.episodes():
        with Game(games.built(episode).path) as opened:
            if not _play_by_hand(opened, console):
                break
    return True


def _options(written: list[str]) -> dict[str, Any]:
    options = {}
    for name, value in map(_option, written):
        if name.lower() in options:
            raise InputError(f'the option "{name}" is given twice.')
        options[name.lower()] = value
    return options


def _option(written: str) -> tuple[str, Any]:
    name, equals, value = written.partition("=")
    if not equals:
        raise InputError(f'"{written}" is not an option. Write one as in distance=8.')
    with at(f'the option "{written}"'):
        return name, parse_yaml(value.encode(errors="replace"), keep_spelling=True)


def _play_by_hand(game: Game, console: Console) -> bool:
    """False if the person left."""
    console.print(plain(f"Goal: {game.goal}", "bold"))
    turn = game.start()
    while True:
        console.print(plain(f"\n{turn.observation}"))
        if turn.outcome:
            console.print(f"You {turn.outcome}, with {turn.score} of {game.max_score} points.")
            return True
        console.print(plain(f"Commands: {', '.join(turn.commands)}", "dim"))
        try:
            typed = console.input("> ")
        except (EOFError, KeyboardInterrupt):
            return False
        if typed.strip().lower() in ("quit", "q", "exit"):
            return False
        turn = game.step(typed)
