"""How a game is named before it is built, and what is known of it afterwards."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from twagents.trace.evidence import Evidence


@dataclass(frozen=True)
class GameSpec:
    """All that it takes to build a game. A seed gives the same game but not the same bytes."""

    suite: str
    name: str
    """Safe as a file name. Differs whenever the games differ, and never depends on `count`."""
    options: dict[str, Any]
    """Every option of the suite, defaults included, as JSON values."""
    seed: int
    """The world's own seed."""
    world: str
    """A name shared by the games of one world, which are played in order."""
    twin: int = 0
    """Which of a probe's twins this is."""
    part: int = 0
    """The game's place in its world."""
    scored: bool = True
    """False for a game that only shows what a later one asks. A script plays all of it."""
    source: Path | None = None
    """A user's file. It stays out of `options`, which traces record."""
    content: str = ""
    """A digest that identifies a history or a user's game. Empty for a generated game."""


class Secrets(BaseModel):
    """What a player does not see. Only the harness and the controls get it."""

    walkthrough: tuple[str, ...] | None = None
    """Wins the game. For a scored probe, all but its last command lead to the decision."""
    evidence: Evidence | None = None


@dataclass(frozen=True)
class BuiltGame:
    path: Path
    """A `.z8` file, with its `.json` beside it. The two are all that it takes to play."""
    secrets: Secrets
