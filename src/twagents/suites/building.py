"""The cache of built games, and the worker processes that build what it lacks.

Each game has one folder, which is whole or else counts as absent.
"""

import hashlib
import json
import os
import subprocess
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path

from rich.console import Console

from twagents.errors import InputError
from twagents.game.engine import engine_version
from twagents.progress import progress_bar
from twagents.suites.sources import files_used_by
from twagents.suites.suite import BuiltGame, GameSpec, Secrets
from twagents.writing import cache_folder

_MOST_WORKERS = 16
STORY = "game.z8"
_SECRETS = "secrets.json"
_CHECKSUMS = "checksums.json"

_SUITES = Path(__file__).parent


def built_game(spec: GameSpec) -> BuiltGame:
    """Returns a game from the cache, and builds it first if it is not there.

    Args:
        spec: A game that `plan_worlds` gave.

    Example:
        >>> from twagents.suites import plan_worlds
        >>> [(spec,)] = plan_worlds("coin_collector", {}, count=1, seed=0, base=Path())
        >>> built_game(spec).path.name
        'game.z8'
    """
    folder = game_folder(spec)
    if not (game := read_game(folder)):
        build_games([spec], progress=False)
        if not (game := read_game(folder)):
            raise InputError(f"{folder}: removed as soon as it was built. Run again.")
    return game


def build_games(specs: Sequence[GameSpec], *, progress: bool = True) -> None:
    """Builds in parallel the games that the cache lacks.

    Args:
        specs: Games that `plan_worlds` gave.
        progress: Whether to show a progress bar.

    Raises:
        InputError: For the first game that cannot be built. Those built by then are kept.

    Example:
        >>> from twagents.suites import plan_worlds
        >>> [(spec,)] = plan_worlds("coin_collector", {}, count=1, seed=0, base=Path())
        >>> build_games([spec], progress=False)
    """
    folders = {game_folder(spec): spec for spec in specs}
    jobs = [(spec, folder) for folder, spec in folders.items() if not read_game(folder)]
    if not jobs:
        return
    with progress_bar(Console(stderr=True), disable=not progress) as bar:
        task = bar.add_task("Building games", total=len(jobs))
        _build(jobs[::-1], lambda: bar.advance(task))


def _build(jobs: list[tuple[GameSpec, Path]], on_built: Callable[[], None]) -> None:
    with ExitStack() as stack:
        idle = [_start_worker(stack) for _ in range(min(len(jobs), _cores(), _MOST_WORKERS))]
        busy: dict[Connection, GameSpec] = {}
        while jobs or busy:
            while jobs and idle:
                worker, job = idle.pop(), jobs.pop()
                worker.send(job)
                busy[worker] = job[0]
            ready = wait(list(busy))
            for worker in [worker for worker in busy if worker in ready]:
                spec = busy.pop(worker)
                try:
                    failure = worker.recv()
                except (EOFError, ConnectionError):
                    failure = f"{spec.name}: the process that builds it died. Run again to retry."
                if failure:
                    raise InputError(failure)
                idle.append(worker)
                on_built()


def _start_worker(stack: ExitStack) -> Connection:
    """A fresh interpreter, since `multiprocessing` would run the user's script a second time."""
    ours, theirs = Pipe()
    environment = {
        **os.environ,
        # TextWorld's generators draw from sets of strings, whose order follows this seed.
        "PYTHONHASHSEED": "0",
        # TextWorld opens its files in the locale's encoding.
        "PYTHONUTF8": "1",
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        # The worker forks, which is safe only without threads.
        "OPENBLAS_NUM_THREADS": "1",
    }
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "twagents.suites.worker", str(theirs.fileno())],
            # TextWorld prefers a `textworld_data` in the working directory to its own rules.
            cwd=Path(__file__).parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            # Ctrl-C is ours to handle. If we are killed, the worker sees its pipe close.
            start_new_session=True,
        )
    stack.enter_context(ours)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    return ours


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def game_folder(spec: GameSpec) -> Path:
    settings = [spec.suite, spec.name, spec.options, spec.seed, spec.twin, spec.part, spec.scored]
    key = json.dumps([_code_digest(spec.built_by), settings], sort_keys=True)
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
def _code_digest(folders: tuple[str, ...]) -> str:
    """A digest of the code that builds a game, so that the cache serves no stale game."""
    digest = hashlib.sha256(engine_version().encode())
    for source in files_used_by(_SUITES / name for name in folders or (".",)):
        digest.update(source.read_bytes())
    return digest.hexdigest()
