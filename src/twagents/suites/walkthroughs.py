"""Proves a walkthrough by playing it."""

from collections.abc import Sequence
from pathlib import Path

from twagents.game import Game


def winning_part(path: Path, commands: Sequence[str]) -> tuple[str, ...] | None:
    """The commands up to the one that wins, or None if they do not win."""
    with Game(path, list_commands=False) as game:
        for played, command in enumerate(commands, 1):
            if outcome := game.step(command).outcome:
                return tuple(commands[:played]) if outcome == "won" else None
    return None
