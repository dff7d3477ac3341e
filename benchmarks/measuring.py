"""Runs twagents or the plain loop as a command, on the same games, and measures it from outside."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml
from stub_server import StubServer, stub_server

from twagents.suites import build_games, built_game, plan_worlds
from twagents.writing import cache_folder


@dataclass(frozen=True)
class Measured:
    seconds: float
    """Of the whole command, with its start-up and, for twagents, its report."""
    megabytes: float
    """The peak of the resident memory of all its processes together."""
    calls: list[float]
    """When the server answered each step."""


@dataclass(frozen=True)
class Games:
    suite: str
    count: int
    options: dict[str, Any]

    def paths(self) -> list[Path]:
        """Builds them, so that no measurement includes that."""
        specs = [spec for (spec,) in plan_worlds(self.suite, self.options, self.count, 0, Path())]
        build_games(specs, progress=True)
        return [built_game(spec).path for spec in specs]


def compile_imports() -> None:
    """`make` installs no bytecode. Without this, each measured process would compile its imports,
    which a user's does only once."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    games = Games("recall", 1, {})
    with stub_server() as server:
        plain_loop(server, games, steps=1)
        twagents(server, games, "guided", agents=["baseline", "retrieval", "oracle_memory"])


@contextmanager
def without_vectors() -> Iterator[dict[str, str]]:
    """An environment whose cache has the usual games and models, and no vectors yet."""
    with tempfile.TemporaryDirectory() as folder:
        for kind in cache_folder("games").parent.iterdir():
            if kind.name != "vectors":
                Path(folder, kind.name).symlink_to(kind)
        yield os.environ | {"TWAGENTS_CACHE": folder}


def twagents(server: StubServer, games: Games, mode: str = "free", **settings: Any) -> Measured:
    games.paths()
    entry = {"suite": games.suite, "count": games.count, "mode": mode, **games.options}
    model = {"name": "openai:stub", "base_url": server.url}
    experiment = {"model": model, "agents": ["baseline"], "games": [entry], **settings}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "benchmark.yaml")
        file.write_text(yaml.safe_dump(experiment), encoding="utf-8")
        return measure(["-m", "twagents", "run", file, "--out", Path(folder, "run")], server)


def plain_loop(server: StubServer, games: Games, steps: int, repeats: int = 1) -> Measured:
    script = Path(__file__).with_name("plain_loop.py")
    return measure([script, server.url, steps, repeats, *games.paths()], server)


def measure(arguments: list[Any], server: StubServer | None = None) -> Measured:
    peak, started = 0, time.monotonic()
    with tempfile.TemporaryFile("w+") as log, without_vectors() as environment:
        line = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(line, stdout=log, stderr=log, env=environment)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        if process.returncode:
            log.seek(0)
            print(log.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, process.args)
    return Measured(time.monotonic() - started, peak / 1e6, server.answered() if server else [])
