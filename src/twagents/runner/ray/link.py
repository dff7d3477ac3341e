"""A worker as a Ray actor, and the driver's link to it. Its node has no game and no run folder."""

import os
import pickle
import queue
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle
import psutil
import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from twagents.runner.playing.messages import Play, ToDriver, ToWorker
from twagents.runner.playing.worker import Worker
from twagents.suites import BuiltGame
from twagents.suites.suite import History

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

    def _here(self, game: BuiltGame | History) -> BuiltGame | History:
        return game if isinstance(game, History) else replace(game, path=self._games[game.path])


_CLEAN_UP_SECONDS = 2
# Ray stores and logs a runtime environment, so no key may ever be put here.
_AS_IN_A_LOCAL_WORKER = {
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class RayLink:
    def __init__(
        self, node: str, variables: dict[str, str], deliver: Callable[[ToDriver | None], None]
    ) -> None:
        self.node, self.closed, self.lost = node, False, False
        self._deliver = deliver
        self._outbox: queue.SimpleQueue[ToWorker | None] = queue.SimpleQueue()
        self._shipped: set[Path] = set()
        self._actor: Any = (
            ray.remote(WorkerActor)
            .options(
                # With a CPU reserved, a lost node's replacement would wait for one for ever.
                num_cpus=0,
                max_concurrency=3,  # One call each of receive, collect and clean_up.
                # Under a soft affinity, Ray places an actor that reserves nothing at random.
                scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
                runtime_env={"env_vars": _AS_IN_A_LOCAL_WORKER},
            )
            .remote()
        )
        self._threads = [
            threading.Thread(target=self._until_lost, args=[work], daemon=True)
            for work in (self._read, lambda: self._write(variables))
        ]
        for thread in self._threads:
            thread.start()

    def send(self, message: ToWorker) -> None:
        self._outbox.put(message)

    def close(self) -> None:
        self.closed = True
        self._outbox.put(None)
        with suppress(RayError, ConnectionError):
            try:
                ray.get(self._actor.clean_up.remote(), timeout=_CLEAN_UP_SECONDS)
            finally:
                ray.kill(self._actor)
        # A call that came after Ray's shutdown would start a new cluster.
        for thread in self._threads:
            thread.join(_CLEAN_UP_SECONDS)

    def _until_lost(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception:  # Whatever broke the link, the dispatcher has to hear of it.
            if not self.closed:
                self.lost = True
                self._deliver(None)

    def _read(self) -> None:
        while not self.closed:
            for message in ray.get(self._actor.collect.remote()):
                self._deliver(message)

    def _write(self, variables: dict[str, str]) -> None:
        # In a small call of their own: Ray keeps a constructor's arguments, and may spill large
        # ones to disk.
        ray.get(self._actor.set_environment.remote(variables))
        while True:
            messages = [self._outbox.get()]
            while not self._outbox.empty():
                messages.append(self._outbox.get())
            if self.closed:
                return
            batch = [part for message in messages for part in (*self._new_games(message), message)]
            # Waiting keeps the order, which a threaded actor does not.
            ray.get(self._actor.receive.remote(cloudpickle.dumps(batch)))

    def _new_games(self, message: ToWorker | None) -> list[GameFiles]:
        games = message.games.values() if isinstance(message, Play) else ()
        paths = {game.path for game in games if isinstance(game, BuiltGame)} - self._shipped
        self._shipped |= paths
        return [GameFiles.read(path) for path in paths]
