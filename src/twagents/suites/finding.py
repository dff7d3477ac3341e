"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["failure", "warning"]


@dataclass(frozen=True)
class Finding:
    game: str
    level: Level
    """A failure voids a result on the game. A warning limits what the result shows."""
    message: str
