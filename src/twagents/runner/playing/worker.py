"""A worker: plays each job that it is sent in a thread, and reports to the driver."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

# openai reads httpx from sys.modules, and fails while a library in another thread imports it.
import httpx  # noqa: F401

from twagents.libraries import collect_garbage_less_often, keep_libraries_from_tracing
from twagents.models.meter import Replies
from twagents.models.provider import Provider, ProviderError
from twagents.models.tokens import count_tokens
from twagents.runner.planning.plan import Job
from twagents.runner.playing.job import HaltedError, JobPlayer
from twagents.runner.playing.messages import (
    Alive,
    Check,
    Checked,
    Done,
    Halt,
    NewReply,
    Play,
    Saved,
    Setup,
    ToDriver,
    ToWorker,
)
from twagents.runner.playing.sharing import shares_state

HEARTBEAT_SECONDS = 0.5


def skip_slow_imports() -> None:
    """Chroma imports jsonschema, which takes seconds over this optional checker of addresses."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


class Worker:
    """The same on this machine and on a cluster. `send` must be safe to call from any thread."""

    def __init__(self, send: Callable[[ToDriver], None]) -> None:
        keep_libraries_from_tracing()
        skip_slow_imports()
        collect_garbage_less_often()
        self._send = send
        self._players: dict[int, JobPlayer] = {}
        self._unsaved: dict[tuple[int, str], threading.Event] = {}
        self._halted = False
        self._provider: Provider | None = None
        self._opening = threading.Lock()
        self._warming = threading.Lock()
        self._warm: set[str] = set()

    def receive(self, message: ToWorker) -> None:
        match message:
            case Setup():
                self._setup = message
                threading.Thread(target=self._watch, daemon=True).start()
            case Play():
                threading.Thread(target=self._play, args=[message], daemon=True).start()
            case Saved():
                self._unsaved.pop((message.job, message.key)).set()
            case Halt():
                self._halted = True
            case Check():
                threading.Thread(target=self._check, args=[message.label], daemon=True).start()

    def permit(self) -> None:
        if self._setup.replay:
            raise ProviderError("it made a request that has no saved reply.")
        if self._halted:
            raise HaltedError

    def save(self, reply: NewReply) -> None:
        saved = self._unsaved[reply.job, reply.key] = threading.Event()
        self._send(reply)
        saved.wait()

    def _play(self, play: Play) -> None:
        try:
            self._warm_up(play.job)
            player = self._players[play.number] = JobPlayer(self._setup, play, self._open)
            player.play(lambda game: _SavedReplies(self, play, game), self._send)
        finally:
            self._players.pop(play.number, None)
            self._send(Done(play.number))

    def _check(self, label: str) -> None:
        found = False
        try:
            found = shares_state(self._setup, label)
        finally:
            self._send(Checked(found))

    def _warm_up(self, job: Job) -> None:
        """Loads code and models first, or one episode's memory would be charged the seconds."""
        agent = self._setup.agents[job.label]
        # What fails here fails again inside the episode, where it is traced.
        with self._warming, suppress(Exception):
            if agent.label not in self._warm:
                self._warm.add(agent.label)
                agent.factory.load()
                if not agent.plays_alone and agent.role != "baseline":
                    count_tokens("")
                if "embedder" in agent.wants and self._setup.embedder.provider == "local":
                    from twagents.models.embedder import Embedder

                    Embedder(self._setup.embedder).embed_query("ready")
                if "chromadb" in agent.libraries:
                    import_module("chromadb")
                if agent.needs.model and not self._setup.replay:
                    self._open()

    def _open(self) -> Provider:
        with self._opening:
            self._provider = self._provider or self._setup.connection.open()
            return self._provider

    def _watch(self) -> None:
        moved: dict[int, tuple[object, float]] = {}
        while True:
            now, before, moved = time.monotonic(), moved, {}
            for job, player in list(self._players.items()):
                place = (id(player.recorder.events), len(player.recorder.events))
                old, since = before.get(job, (None, now))
                moved[job] = (place, since if place == old and not player.meter.waiting else now)
            limit = self._setup.stall_seconds
            self._send(
                Alive(tuple(job for job, (_, since) in moved.items() if now - since > limit))
            )
            time.sleep(HEARTBEAT_SECONDS)


@dataclass(frozen=True)
class _SavedReplies(Replies):
    worker: Worker
    play: Play
    game: str

    def saved(self, key: str) -> str | None:
        return self.play.replies[self.game].get(key)

    def permit(self) -> None:
        self.worker.permit()

    def save(self, key: str, reply: str, tokens: int, dollars: float) -> None:
        if self.play.replies[self.game].setdefault(key, reply) is reply:
            self.worker.save(NewReply(self.play.number, self.game, key, reply, tokens, dollars))
