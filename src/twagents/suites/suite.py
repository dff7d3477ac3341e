"""What a suite must offer."""

from pathlib import Path
from typing import Protocol

from pydantic import BaseModel

from twagents.suites.spec import GameSpec, Secrets


class Suite(Protocol):
    """May also offer `warm_up()`, to load in a worker what all the builds there will share."""

    @property
    def summary(self) -> str:
        """One line for `twagents list`."""
        ...

    @property
    def options(self) -> type[BaseModel]:
        """Its options, each with a default, bounds and a description."""
        ...

    @property
    def is_probe(self) -> bool: ...

    def plan(
        self, options: BaseModel, count: int, seed: int, base: Path
    ) -> list[tuple[GameSpec, ...]]:
        """The games of `count` worlds, without building any. Paths are relative to `base`."""
        ...

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        """Writes the game to `path`, a `.z8` file in an empty folder, and its `.json` beside it."""
        ...
