"""A worker as a Ray actor. Its node has neither the driver's games nor the run's folder."""

import os
import pickle
import queue
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from twagents.runner.playing.messages import Play, ToDriver
from twagents.runner.playing.worker import Worker
from twagents.suites import BuiltGame

_LONGEST_POLL_SECONDS = 1


@dataclass(frozen=True)
class GameFiles:
    """Sent ahead of the first job that plays the game."""

    path: Path
    """On the driver."""
    story: bytes
    description: bytes

    @classmethod
    def read(cls, path: Path) -> "GameFiles":
        return cls(path, path.read_bytes(), path.with_suffix(".json").read_bytes())


class WorkerActor:
    def __init__(self) -> None:
        self._scratch = tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp("", "twagents-")
        self._games: dict[Path, Path] = {}
        self._outbox: queue.SimpleQueue[ToDriver] = queue.SimpleQueue()
        self._worker = Worker(self._outbox.put)

    def set_environment(self, variables: dict[str, str]) -> None:
        os.environ.update(variables)

    def receive(self, pickled: bytes) -> None:
        for message in pickle.loads(pickled):
            if isinstance(message, GameFiles):
                self._keep(message)
            elif isinstance(message, Play):
                games = {name: self._here(game) for name, game in message.games.items()}
                self._worker.receive(replace(message, games=games))
            else:
                self._worker.receive(message)

    def collect(self) -> list[ToDriver]:
        """Waits a moment for the worker's messages."""
        messages = []
        with suppress(queue.Empty):
            messages.append(self._outbox.get(timeout=_LONGEST_POLL_SECONDS))
            while True:
                messages.append(self._outbox.get_nowait())
        return messages

    def clean_up(self) -> None:
        for child in psutil.Process().children(recursive=True):  # Whatever a plug-in started.
            with suppress(psutil.Error):
                child.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _keep(self, files: GameFiles) -> None:
        path = self._games[files.path] = Path(tempfile.mkdtemp(dir=self._scratch), files.path.name)
        path.write_bytes(files.story)
        path.with_suffix(".json").write_bytes(files.description)

    def _here(self, game: BuiltGame) -> BuiltGame:
        return replace(game, path=self._games[game.path])
