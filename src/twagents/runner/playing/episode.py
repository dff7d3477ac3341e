"""The episode loop: a game and an agent take turns, and the recorder takes notes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from twagents.agents.budget import as_items
from twagents.agents.spec import memory_of
from twagents.errors import InputError
from twagents.game import Game, Turn
from twagents.memory.working import WorkingMemory
from twagents.models.meter import Meter
from twagents.protocols import Agent, Situation, Step
from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.plan import Episode
from twagents.suites import Secrets
from twagents.trace.events import Contents, Item, Played, Remember, Status
from twagents.trace.recorder import Recorder
from twagents.trace.text import encodable

_Result = TypeVar("_Result")
_Player = Literal["game", "script", "agent"]


class CrashError(Exception):
    """The agent raised while the provider was healthy. The cause is its exception."""


def ask(meter: Meter, call: Callable[[], _Result]) -> _Result:
    """Runs an agent's code, and tells its failures from ours and the provider's."""
    try:
        result = call()
    except (Exception, SystemExit) as error:
        if meter.failure:
            raise meter.failure from None
        if isinstance(error, InputError | MemoryError) or _is_full_disk(error):
            raise
        raise CrashError from error
    if meter.failure:
        raise meter.failure
    return result


def _is_full_disk(error: BaseException) -> bool:
    return "No space left on device" in str(error) or "disk is full" in str(error)


@dataclass(frozen=True)
class Rules:
    """The part of an experiment that an episode needs."""

    commands: str
    max_steps: int
    choice_steps: int
    on_loss: str
    window: int

    @classmethod
    def of(cls, experiment: Experiment) -> "Rules":
        return cls(**{name: getattr(experiment, name) for name in cls.__annotations__})


@dataclass
class EpisodeLoop:
    game: Game
    episode: Episode
    secrets: Secrets
    agent: Agent
    rules: Rules
    meter: Meter
    recorder: Recorder
    number: int = 0
    """Of the next step."""
    score: int = 0

    def play(self) -> Status:
        self._working = WorkingMemory(self.rules.window)
        evidence, walkthrough = self.secrets.evidence, self.secrets.walkthrough or ()
        if not self.episode.spec.scored:
            return _status(self._follow(walkthrough, decision=False))
        if self.episode.mode == "guided" and evidence:
            question = self._follow(walkthrough[:-1], decision=True)
            steps = min(self.rules.max_steps, self.rules.choice_steps)
            return self._act(replace(question, commands=evidence.choices), steps, guided=True)
        return self._act(self._open(), self.rules.max_steps, guided=False)

    def _open(self, *, watched: bool = False) -> Turn:
        turn = self.game.start()
        self._show(turn, "game", watched=watched)
        return turn

    def _follow(self, script: tuple[str, ...], *, decision: bool) -> Turn:
        turn = self._open(watched=bool(script))
        for count, command in enumerate(script, 1):
            turn = self.game.step(command)
            last = count == len(script)
            if turn.invalid or (turn.outcome and (decision or not last)):
                raise RuntimeError(f"the script of {self.episode.spec.name} fails at {command!r}.")
            # The question is the agent's to act on, so it is not merely watched.
            self._show(turn, "script", watched=not (last and decision))
        return turn

    def _act(self, turn: Turn, steps: int, *, guided: bool) -> Status:
        question = turn
        restarts = self.rules.on_loss == "restart" and not self.secrets.evidence
        for count in range(1, steps + 1):
            turn = self.game.step(self._reply(turn))
            if guided and not turn.outcome:
                turn = _asking_again(turn, question)
            again = restarts and turn.outcome == "lost" and count < steps
            over = count == steps or (bool(turn.outcome) and not again)
            if over:
                self._list_contents()
            self._show(turn, "agent", last=over)
            if over:
                break
            if again:
                turn = self._open()
        return _status(turn)

    def _reply(self, turn: Turn) -> str:
        commands = turn.commands if self.rules.commands == "listed" else ()
        templates = self.game.templates if self.rules.commands == "templates" else ()
        window = self._working.steps
        situation = Situation(self.game.goal, turn.observation, commands, window, templates)

        def act() -> str:
            reply = self.agent.act(situation)
            if not isinstance(reply, str):
                raise TypeError(f"act must return a text, not {type(reply).__name__}.")
            return encodable(reply)

        return ask(self.meter, act)

    def _show(self, turn: Turn, by: _Player, *, watched: bool = False, last: bool = False) -> None:
        command = None if by == "game" else turn.command
        step = Step(self.number, command, turn.observation, watched)
        self.number, self.score = self.number + 1, turn.score
        self.recorder.add(
            Played(
                number=step.number,
                command=command,
                observation=turn.observation,
                by=by,
                invalid=turn.invalid,
                score=turn.score,
            )
        )
        self._working.remember(step)
        if last and not self.episode.followed:
            return  # No decision is left that could use it, so it would only add cost.
        started = self.meter.clock()
        with self.recorder.remembering():
            ask(self.meter, lambda: self.agent.observe(step))
        self.recorder.add(Remember(seconds=round(self.meter.clock() - started, 5)))

    def _list_contents(self) -> None:
        memory = memory_of(self.agent)
        if not hasattr(memory, "contents"):
            return
        with self.recorder.remembering():
            held = ask(self.meter, lambda: as_items(memory.contents()))
        items = [Item(text=item.text, steps=item.steps) for item in held]
        self.recorder.add(
            Contents(
                count=len(items),
                characters=sum(len(item.text) for item in items),
                items=items if self.secrets.evidence else None,
            )
        )


def _asking_again(turn: Turn, question: Turn) -> Turn:
    """An invalid reply passes no time in the game, which therefore does not ask again itself."""
    observation = turn.observation
    if turn.invalid:
        observation = f"{observation}\n{question.observation}"
    return replace(turn, observation=observation, commands=question.commands)


def _status(turn: Turn) -> Status:
    return turn.outcome or "out_of_steps"
