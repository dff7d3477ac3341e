"""The cache of built games: one folder a game, which is whole or else counts as absent."""

import hashlib
import json
import zlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from twagents.cache import cache_folder
from twagents.suites.registry import SUITES
from twagents.suites.spec import BuiltGame, GameSpec, Secrets

STORY = "game.z8"
_SECRETS = "secrets.json"
_CHECKSUMS = "checksums.json"

_SUITES = Path(__file__).parent


def game_folder(spec: GameSpec) -> Path:
    settings = [spec.suite, spec.name, spec.options, spec.seed, spec.twin, spec.part, spec.scored]
    key = json.dumps([_code_digest(spec.suite), settings], sort_keys=True)
    return cache_folder("games") / f"{spec.name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def finish_game(folder: Path, secrets: Secrets) -> None:
    """Adds to a built story and its description what `read_game` needs."""
    (folder / _SECRETS).write_text(secrets.model_dump_json(), encoding="utf-8")
    (folder / _CHECKSUMS).write_bytes(_checksums(folder))


def read_game(folder: Path) -> BuiltGame | None:
    """None if the game is not built, or any of its files has since been removed or changed."""
    try:
        if (folder / _CHECKSUMS).read_bytes() != _checksums(folder):
            return None
        secrets = Secrets.model_validate_json((folder / _SECRETS).read_bytes())
    except (OSError, ValueError):
        return None
    return BuiltGame(folder / STORY, secrets)


def _checksums(folder: Path) -> bytes:
    files = (folder / STORY, (folder / STORY).with_suffix(".json"), folder / _SECRETS)
    return json.dumps({file.name: zlib.crc32(file.read_bytes()) for file in files}).encode()


@cache
def _code_digest(suite: str) -> str:
    """A digest of the code that builds the suite's games, so that none is served stale."""
    package = type(SUITES[suite]).__module__.removeprefix(f"{__package__}.").partition(".")[0]
    sources = [
        *sorted((_SUITES / package).rglob("*")),
        _SUITES / f"{package}.py",
        _SUITES / "goals.py",
        _SUITES / "store.py",
        _SUITES / "walkthroughs.py",
        _SUITES.parent / "game" / "compile.py",
        _SUITES.parent / "gametext" / "names.py",
    ]
    digest = hashlib.sha256(version("textworld").encode())
    for source in sources:
        if source.is_file() and source.suffix != ".pyc":
            digest.update(source.read_bytes())
    return digest.hexdigest()
