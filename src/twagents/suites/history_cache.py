"""The cache of fresh histories, which take the engine a while to play."""

import lzma
from collections.abc import Callable
from pathlib import Path

from twagents.suites.building import game_folder
from twagents.suites.suite import GameSpec
from twagents.writing import cache_folder, write_whole


def is_cached(spec: GameSpec) -> bool:
    return _file(spec).exists()


def cached(spec: GameSpec, play: Callable[[], bytes]) -> bytes:
    """A history that is missing or damaged in the cache is played again."""
    try:
        return lzma.decompress(_file(spec).read_bytes())
    except (FileNotFoundError, lzma.LZMAError):
        content = play()
        write_whole(_file(spec), lzma.compress(content, preset=1))
        return content


def _file(spec: GameSpec) -> Path:
    """Named as a built game is, so that a change of the generator serves none stale."""
    return cache_folder("histories") / f"{game_folder(spec).name}.json.xz"
