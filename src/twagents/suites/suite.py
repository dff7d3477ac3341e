"""What a suite must offer."""

from pathlib import Path
from typing import Protocol, runtime_checkable

from pydantic import BaseModel

from twagents.suites.history import History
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


@runtime_checkable
class HasHistories(Protocol):
    """A suite whose games can be taken in as histories, with no game engine.

    A probe has both forms. Any other such suite has no game to build or to play freely. It may
    offer `prepare(specs, progress)`, which makes slow histories side by side before a run.
    """

    def history(self, spec: GameSpec) -> History: ...
