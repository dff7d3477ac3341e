"""Plays one job: builds the agent, carries its memory between episodes, ends each trace."""

import hashlib
import re
import tempfile
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from twagents.agents.prompt import Prompter
from twagents.agents.services import Services
from twagents.agents.spec import memory_of
from twagents.errors import InputError
from twagents.game import Game
from twagents.models.meter import Meter, Replies
from twagents.models.provider import AccessError, PromptTooLongError, Provider, ProviderError
from twagents.protocols import Agent
from twagents.runner.planning.plan import Episode
from twagents.runner.playing import snapshot
from twagents.runner.playing.episode import CrashError, EpisodeLoop, ask
from twagents.runner.playing.messages import Ended, Play, Setup, Trouble
from twagents.trace.events import End, Played, Start, Status
from twagents.trace.files import Trace
from twagents.trace.recorder import Recorder
from twagents.trace.text import without_keys

_FOLDERS_IN_TRACEBACK = re.compile(r'(?<=File ")[^"]*/(?=[^"/]+/[^"/]+")')


class HaltedError(ProviderError):
    """The run is stopping. The episode leaves no trace, and goes on in the next run."""


class JobPlayer:
    def __init__(self, setup: Setup, play: Play, provider: Callable[[], Provider]) -> None:
        self._setup, self._play = setup, play
        self._spec = setup.agents[play.job.label]
        self._rules = setup.rules
        if self._spec.built_in.secret == "commands":
            self._rules = replace(setup.rules, commands="listed")
        self.recorder = Recorder()
        self.meter = Meter(provider, setup.connection.settings, self.recorder)
        self._agent: Agent | None = None
        self._cleanup = ExitStack()
        self._memory = play.memory
        self._step = snapshot.bookmark_of(play.memory).step if play.memory else 0
        self._crash = ""

    def play(self, replies: Callable[[str], Replies], ended: Callable[[Ended], None]) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as self._folder:
            try:
                for episode in self._play.job.episodes[self._play.first :]:
                    self.recorder.events = []
                    self.meter.begin(replies(episode.spec.name))
                    result = self._play_episode(episode)
                    ended(result)
                    if result.status == "error":
                        return
            except HaltedError:
                return
            finally:
                with suppress(CrashError, ProviderError):
                    self._close()

    def _play_episode(self, episode: Episode) -> Ended:
        start = self._setup.start(self._play.job, episode, self._play.games[episode.spec.name])
        started = self.meter.clock()
        status: Status = "crashed"
        reason, max_score = self._crash, 0
        trouble: Trouble = None
        try:
            listed = self._rules.commands == "listed" and episode.mode == "free"
            with Game(self._play.games[episode.spec.name].path, list_commands=listed) as game:
                start.goal, max_score = game.goal, game.max_score
                if not self._crash:
                    status = self._play_game(game, episode, start)
        except HaltedError:
            raise
        except CrashError as crash:
            reason = _traceback(crash.__cause__ or crash)
            self._crash = f"An earlier episode of the series crashed.\n{reason}"
        except Exception as error:
            status, (reason, trouble) = "error", _diagnose(error)
        scores = [event.score for event in self.recorder.events if isinstance(event, Played)]
        end = End(
            status=status,
            score=scores[-1] if scores else 0,
            max_score=max_score,
            reason=reason,
            embedding_calls=self.meter.embedding_calls,
            seconds=round(self.meter.clock() - started, 4),
        )
        trace = Trace(start, list(self.recorder.events), end).as_bytes()
        memory = None if reason else self._memory
        return Ended(self._play.number, episode, status, trace, memory, reason, trouble)

    def _play_game(self, game: Game, episode: Episode, start: Start) -> Status:
        agent = self._agent or self._build(episode)
        start.remark = self._spec.remark_on(agent)
        secrets, rules = self._play.games[episode.spec.name].secrets, self._rules
        loop = EpisodeLoop(
            game, episode, secrets, agent, rules, self.meter, self.recorder, self._step
        )
        status = loop.play()
        self._step = loop.number
        memory = memory_of(agent)
        if episode.followed and hasattr(memory, "save") and hasattr(memory, "load"):
            # An unbroken series takes the same way as a resumed one, so the two cannot differ.
            folder = self._new_folder()
            self._ask(lambda: memory.save(folder))
            bookmark = snapshot.Bookmark(episode.part + 1, self._step)
            self._memory = snapshot.pack(folder, bookmark)
            self._close()
        elif not episode.followed or "secrets" in self._spec.wants:
            self._close()
        return status

    def _build(self, episode: Episode) -> Agent:
        setup, job = self._setup, self._play.job
        game = f"{job.episodes[0].spec.name} {job.repeat}"
        services = Services(
            meter=self.meter,
            prompter=Prompter(setup.instructions, setup.memory_tokens, self.meter, self.recorder),
            recorder=self.recorder,
            embedder_settings=setup.embedder,
            scratch=self._new_folder(),
            seed=int(_digest(f"{game} {episode.part}")[:7], 16),
            scope=f"s{_digest(f'{job.label} {game}')[:15]}",
            secrets=self._play.games[episode.spec.name].secrets,
            cleanup=self._cleanup,
        )
        agent = self._agent = self._ask(lambda: self._spec.build(services))
        if self._memory:
            folder = self._new_folder()
            snapshot.unpack(self._memory, folder)
            self._ask(lambda: memory_of(agent).load(folder))
        return agent

    def _close(self) -> None:
        agent, self._agent = self._agent, None
        with self._cleanup:
            if agent and hasattr(memory_of(agent), "close"):
                self._ask(memory_of(agent).close)

    def _ask(self, call: Callable[[], Any]) -> Any:
        with self.recorder.remembering():
            return ask(self.meter, call)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))


def _diagnose(error: Exception) -> tuple[str, Trouble]:
    if isinstance(error, AccessError | InputError):
        return without_keys(str(error)), "fatal"
    if isinstance(error, ProviderError):
        return without_keys(str(error)), None if isinstance(error, PromptTooLongError) else "outage"
    return _traceback(error), "outage"


def _traceback(error: BaseException) -> str:
    """Runs get shared, so the folders of the user's machine are left out."""
    text = "".join(traceback.format_exception(error))
    return without_keys(_FOLDERS_IN_TRACEBACK.sub("", text))[-20_000:]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
