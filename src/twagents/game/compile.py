"""From TextWorld's description of a game to a playable one: its files, goal and walkthrough."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import textworld
from textworld.generator.inform7 import compile_inform7_game, generate_inform7_source

from twagents.game.play import Game


def compile_game(game: textworld.Game, path: Path, *, extra_source: str = "") -> None:
    """Writes `path`, a `.z8`, and its `.json`. `extra_source` is Inform 7, indented by tabs."""
    source = f"{generate_inform7_source(game)}\n{extra_source}"
    game.save(str(path.with_suffix(".json")))
    try:
        compile_inform7_game(source, str(path))
    finally:
        path.with_suffix(".ni").unlink(missing_ok=True)


def brief_goal(game: Any) -> str | None:
    """An objective without the route, for a game that is won by taking one thing. Else None."""
    wins = [event for quest in game.quests for event in quest.win_events]
    wanted = _taken(game, wins)
    if len(wins) != 1 or len(wanted) != 1:
        return None
    fatal = _taken(game, (event for quest in game.quests for event in quest.fail_events))
    warnings = (f" If you take the {name}, you lose." for name in fatal)
    return f"Find the {wanted[0]} and take it.{''.join(warnings)}"


def _taken(game: Any, events: Iterable[Any]) -> list[str]:
    """An event that ends in unlocking also has a key in hand, but is not about taking it."""
    return sorted(
        game.infos[fact.arguments[0].name].name
        for event in events
        for fact in (event.actions[-1].added if event.actions else event.condition.preconditions)
        if fact.name == "in" and fact.arguments[1].type == "I"
    )


def winning_part(path: Path, commands: Sequence[str]) -> tuple[str, ...] | None:
    """The commands up to the one that wins, or None if they do not win."""
    with Game(path, list_commands=False) as game:
        for played, command in enumerate(commands, 1):
            if outcome := game.step(command).outcome:
                return tuple(commands[:played]) if outcome == "won" else None
    return None
