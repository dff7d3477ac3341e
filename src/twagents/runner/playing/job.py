"""Plays one job: builds the agent, carries its memory between episodes, ends each trace."""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from twagents.keys import add_keys
from twagents.memory.history import WorkingMemory
from twagents.models.embedding_meter import IN_PLAY
from twagents.models.meter import Meter, Replies
from twagents.models.provider import Provider, ProviderError
from twagents.models.stable import new_scope
from twagents.runner.planning.plan import Episode
from twagents.runner.playing import snapshot
from twagents.runner.playing.failures import CrashError, Trouble, reason_for
from twagents.runner.playing.history import take_in, unanswered
from twagents.runner.playing.messages import Ended, Play, Setup
from twagents.runner.playing.player import Player
from twagents.suites import BuiltGame, Secrets
from twagents.suites.life.suite import PackedLife
from twagents.suites.suite import History
from twagents.trace.events import End, Played, Start, Status
from twagents.trace.files import Trace
from twagents.trace.recorder import Recorder, events_without_keys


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
        self._player: Player | None = None
        add_keys(self._spec.recorded_options()[1])
        self._memory = play.memory
        self._step = snapshot.bookmark_of(play.memory).step if play.memory else 0
        self._crash = self._warning = self._scope = ""

    def play(self, replies: Callable[[str], Replies], ended: Callable[[Ended], None]) -> None:
        IN_PLAY.set(self.meter.embedding)  # Each job has a thread of its own.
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
                with suppress(ProviderError):
                    self._close()

    def _play_episode(self, episode: Episode) -> Ended:
        game = self._play.games[episode.spec.name]
        start, end = self._setup.start(self._play.job, episode, game), End(status="crashed")
        started, self._warning = self.meter.clock(), ""
        trouble: Trouble = None
        try:
            if isinstance(game, PackedLife):
                status = self._do_errands(game, episode, start)
            elif isinstance(game, History):
                game, start.goal = game.starting_at(self._step), game.goal
                status = self._read_history(game, episode, start)
            else:
                status = self._play_game(game, episode, start, end)
            self._carry_over(episode)
            end.status = status
        except HaltedError:
            raise
        except CrashError as crash:
            end.reason = self._crash or reason_for(crash)[0]
            self._crash = self._crash or f"An earlier episode of the series crashed.\n{end.reason}"
        except Exception as error:
            end.status, (end.reason, trouble) = "error", reason_for(error)
        events = list(self.recorder.events)
        if end.status == "crashed" and isinstance(game, PackedLife):
            from twagents.runner.playing.errands import undone

            events += undone(game.unpack(), self._spec.budgets, events, free=episode.mode == "free")
        elif end.status == "crashed" and isinstance(game, History):
            events += unanswered(game, self._spec.budgets, events)
        end.score = next(
            (event.score for event in reversed(events) if isinstance(event, Played)), 0
        )
        end.embedding_calls = self.meter.embedding_calls
        end.embedded_tokens = self.meter.embedding.tokens
        end.embedding_seconds = round(self.meter.embedding.seconds, 6)
        end.cut_steps = len(self.meter.cut_texts)
        end.seconds = round(self.meter.clock() - started, 4)
        return Ended(
            job=self._play.number,
            episode=episode,
            status=end.status,
            trace=Trace(start, events_without_keys(events), end).as_bytes(),
            memory=None if end.reason else self._memory,
            reason=end.reason,
            trouble=trouble,
            warning=self._warning,
        )

    def _read_history(self, history: History, episode: Episode, start: Start) -> Status:
        player = self._ready(episode, Secrets(evidence=history.evidence), start, history.is_chat)
        take_in(history, player, self._rules)
        self._step += len(history.steps)
        return "finished"

    def _do_errands(self, history: PackedLife, episode: Episode, start: Start) -> Status:
        from twagents.runner.playing.errands import ErrandsLoop

        player = self._ready(episode, Secrets(), start, is_chat=False)
        seed = f"{episode.spec.name} {self._play.job.repeat}"
        loop = ErrandsLoop(history.unpack(), player, seed, self._step, free=episode.mode == "free")
        loop.play()
        self._step = loop.number
        return "finished"

    def _play_game(self, built: BuiltGame, episode: Episode, start: Start, end: End) -> Status:
        # Here, so that a run of histories never loads the engine.
        from twagents.game import Game
        from twagents.runner.playing.episode import GameLoop

        listed = self._rules.commands == "listed" and episode.mode == "free"
        with Game(built.path, list_commands=listed) as game:
            start.goal, end.max_score = game.goal, game.max_score
            player = self._ready(episode, built.secrets, start, is_chat=False)
            repeat = self._play.job.repeat
            loop = GameLoop(game, episode, built.secrets, player, self._rules, repeat, self._step)
            status = loop.play()
        self._step = loop.number
        return status

    def _ready(self, episode: Episode, secrets: Secrets, start: Start, is_chat: bool) -> Player:
        """The agent of the series, with an empty window. It is built if it was closed."""
        if self._crash:
            raise CrashError
        player, job = self._player, self._play.job
        if player is None:
            player = self._player = Player(
                self._spec,
                self._setup,
                self.meter,
                self.recorder,
                is_chat=is_chat,
                lists_choices=not episode.has_errands or self._rules.commands == "listed",
            )
            game = f"{job.episodes[0].spec.name} {job.repeat}"
            seed = int(_digest(f"{game} {episode.part}")[:7], 16)
            # Until format 3 this was the scope, so the saved replies of such runs still fit.
            alias = f"s{_digest(f'{job.label} {game}')[:15]}"
            # A lasting store still has, under an earlier scope, steps from after the question.
            saved = snapshot.bookmark_of(self._memory) if self._memory else None
            self._scope = (saved.scope or alias) if saved else new_scope()
            self.meter.aliases = {self._scope: alias}
            player.build(self._new_folder(), seed, self._scope, secrets)
            if self._memory:
                folder = self._new_folder()
                for step in snapshot.unpack(self._memory, folder):
                    player.labels.add(step)
                player.for_memory(lambda: player.memory.load(folder))
        assert player.agent is not None
        player.working = WorkingMemory(self._spec.window)
        # The rule player and the exact reader bound any agent's recall.
        if start.reader != "exact" or not (start.rule_player or self._spec.plays_alone):
            start.remark = self._spec.remark_on(player.agent)
        return player

    def _carry_over(self, episode: Episode) -> None:
        assert self._player
        memory = self._player.memory
        if episode.followed:
            self._player.catch_up()
        if episode.followed and hasattr(memory, "save") and hasattr(memory, "load"):
            # Saved and loaded even if the run goes on, so that a resumed series cannot differ.
            folder = self._new_folder()
            self._player.for_memory(lambda: memory.save(folder))
            bookmark = snapshot.Bookmark(episode.part + 1, self._step, scope=self._scope)
            self._memory = snapshot.pack(folder, bookmark, self._player.labels.stamped)
            self._close()
        elif not episode.followed or "secrets" in self._spec.wants:
            self._close()

    def _close(self) -> None:
        player, self._player = self._player, None
        if player:
            self._warning = player.close()

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
