"""From TextWorld's description of a game to the two files that it takes to play it."""

from pathlib import Path

import textworld
from textworld.generator.inform7 import compile_inform7_game, generate_inform7_source


def compile_game(game: textworld.Game, path: Path, *, extra_source: str = "") -> None:
    """Writes `path`, a `.z8`, and its `.json`. `extra_source` is Inform 7, indented by tabs."""
    source = f"{generate_inform7_source(game)}\n{extra_source}"
    game.save(str(path.with_suffix(".json")))
    try:
        compile_inform7_game(source, str(path))
    finally:
        path.with_suffix(".ni").unlink(missing_ok=True)
