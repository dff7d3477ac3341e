"""Plays one job: builds the contestant, carries its memory between episodes, ends each trace."""

import hashlib
import re
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from twagents.agents.contestant import Entered
from twagents.agents.prompt import Prompter
from twagents.agents.services import Services
from twagents.errors import InputError
from twagents.game import Game
from twagents.models.meter import Meter, Replies
from twagents.models.provider import AccessError, PromptTooLongError, Provider, ProviderError
from twagents.runner.playing import snapshot
from twagents.runner.playing.episode import CrashError, Episode, ask
from twagents.runner.playing.job import Ended, Job, Setup, Task, Trouble
from twagents.trace.events import End, Played, Start, Status
from twagents.trace.files import Trace
from twagents.trace.recorder import Recorder
from twagents.trace.text import without_keys

_FOLDERS_IN_TRACEBACK = re.compile(r'(?<=File ")[^"]*/(?=[^"/]+/[^"/]+")')


class HaltedError(ProviderError):
    """The run is stopping. The episode leaves no trace, and goes on in the next run."""


class SeriesPlayer:
    def __init__(self, setup: Setup, job: Job, provider: Callable[[], Provider]) -> None:
        self._setup, self._job = setup, job
        self._contestant = setup.contestants[job.series.label]
        self._rules = setup.rules
        if self._contestant.listing.secret == "commands":
            self._rules = replace(setup.rules, commands="listed")
        self.recorder = Recorder()
        self.meter = Meter(provider, setup.connection.settings, self.recorder)
        self._entered: Entered | None = None
        self._memory = job.memory
        self._step = snapshot.bookmark_of(job.memory).step if job.memory else 0
        self._crash = ""

    def play(self, replies: Callable[[Task], Replies], ended: Callable[[Ended], None]) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as self._folder:
            try:
                for task in self._job.tasks:
                    self.recorder.events = []
                    self.meter.begin(replies(task))
                    result = self._play_task(task)
                    ended(result)
                    if result.status == "error":
                        return
            except HaltedError:
                return
            finally:
                with suppress(CrashError, ProviderError):
                    self._close()

    def _play_task(self, task: Task) -> Ended:
        start = self._setup.start(self._job.series, task.stage, task.game)
        started = self.meter.clock()
        status: Status = "crashed"
        reason, max_score = self._crash, 0
        trouble: Trouble = None
        try:
            listed = self._rules.commands == "listed" and task.stage.mode == "free"
            with Game(task.game.path, list_commands=listed) as game:
                start.goal, max_score = game.goal, game.max_score
                if not self._crash:
                    status = self._play_game(game, task, start)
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
        return Ended(self._job.number, task.stage, status, trace, memory, reason, trouble)

    def _play_game(self, game: Game, task: Task, start: Start) -> Status:
        entered = self._entered or self._enter(task)
        start.remark = entered.remark
        secrets, rules = task.game.secrets, self._rules
        episode = Episode(
            game, task.stage, secrets, entered, rules, self.meter, self.recorder, self._step
        )
        status = episode.play()
        self._step = episode.number
        keeper = entered.keeper
        if task.stage.followed and hasattr(keeper, "save") and hasattr(keeper, "load"):
            # An unbroken series takes the same way as a resumed one, so the two cannot differ.
            folder = self._new_folder()
            self._ask(lambda: keeper.save(folder))
            bookmark = snapshot.Bookmark(task.stage.part + 1, self._step)
            self._memory = snapshot.pack(folder, bookmark)
            self._close()
        elif not task.stage.followed or "secrets" in self._contestant.wants:
            self._close()
        return status

    def _enter(self, task: Task) -> Entered:
        setup, series = self._setup, self._job.series
        game = f"{series.stages[0].spec.name} {series.repeat}"
        services = Services(
            meter=self.meter,
            prompter=Prompter(setup.instructions, setup.memory_tokens, self.meter, self.recorder),
            recorder=self.recorder,
            embedder_settings=setup.embedder,
            scratch=self._new_folder(),
            seed=int(_digest(f"{game} {task.stage.part}")[:7], 16),
            scope=f"s{_digest(f'{series.label} {game}')[:15]}",
            secrets=task.game.secrets,
        )
        entered = self._entered = self._ask(lambda: self._contestant.build(services))
        if self._memory:
            folder = self._new_folder()
            snapshot.unpack(self._memory, folder)
            self._ask(lambda: entered.keeper.load(folder))
        return entered

    def _close(self) -> None:
        entered, self._entered = self._entered, None
        if entered:
            with entered.cleanup:
                if hasattr(entered.keeper, "close"):
                    self._ask(entered.keeper.close)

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
