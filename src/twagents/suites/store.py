"""The cache of built games: one folder a game, which is either whole or absent."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

from twagents.cache import cache_folder
from twagents.suites.registry import SUITES
from twagents.suites.spec import BuiltGame, GameSpec, Secrets

STORY = "game.z8"
SECRETS = "secrets.json"

_SUITES = Path(__file__).parent


def game_folder(spec: GameSpec) -> Path:
    settings = [spec.suite, spec.name, spec.options, spec.seed, spec.twin, spec.part, spec.scored]
    key = json.dumps([_generator_version(spec.suite), settings], sort_keys=True)
    return cache_folder("games") / f"{spec.name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def read_game(folder: Path) -> BuiltGame | None:
    """None if the game is not built, or someone has since removed a part of it."""
    path = folder / STORY
    try:
        secrets = Secrets.model_validate_json((folder / SECRETS).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return (
        BuiltGame(path, secrets) if path.exists() and path.with_suffix(".json").exists() else None
    )


@cache
def _generator_version(suite: str) -> str:
    """A digest of the code that builds the suite's games, so that nobody has to bump a number."""
    package = type(SUITES[suite]).__module__.removeprefix(f"{__package__}.").partition(".")[0]
    sources = [
        *sorted((_SUITES / package).rglob("*")),
        _SUITES / f"{package}.py",
        _SUITES / "goals.py",
        _SUITES / "walkthroughs.py",
        _SUITES.parent / "game" / "compile.py",
    ]
    digest = hashlib.sha256(version("textworld").encode())
    for source in sources:
        if source.is_file() and source.suffix != ".pyc":
            digest.update(source.read_bytes())
    return digest.hexdigest()
