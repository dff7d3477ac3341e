"""What the driver and a worker send each other. A worker needs no part of the run's folder."""

from dataclasses import dataclass
from typing import Literal

from twagents.agents.contestant import Contestant
from twagents.models.connect import Connection
from twagents.models.settings import EmbedderSettings
from twagents.runner.planning.plan import Series, Stage
from twagents.runner.playing.episode import Rules
from twagents.suites import BuiltGame
from twagents.trace.conditions import ROLES_IN_FORMAT_1
from twagents.trace.events import Start, Status

Trouble = Literal["outage", "fatal", None]
"""What an `error` means for the other episodes: they may fail too, or they surely will."""


@dataclass(frozen=True)
class Setup:
    """Sent to each worker once."""

    contestants: dict[str, Contestant]
    connection: Connection
    embedder: EmbedderSettings
    rules: Rules
    instructions: str
    memory_tokens: int
    stall_seconds: float
    replay: bool = False

    def start(self, series: Series, stage: Stage, game: BuiltGame) -> Start:
        contestant, spec = self.contestants[series.label], stage.spec
        return Start(
            agent=series.label,
            contestant=contestant.name,
            role=ROLES_IN_FORMAT_1.get(contestant.name, "memory"),
            remark=contestant.needs.remark,
            model=self.connection.settings.shown_name if contestant.needs.model else None,
            suite=spec.suite,
            game=spec.name,
            options=spec.options,
            seed=spec.seed,
            repeat=series.repeat,
            cluster=stage.cluster,
            part=stage.part,
            scored=spec.scored,
            mode=stage.mode,
            window=self.rules.window,
            memory_tokens=self.memory_tokens,
            evidence=game.secrets.evidence,
        )


@dataclass(frozen=True)
class Task:
    """One episode of a job."""

    stage: Stage
    game: BuiltGame
    replies: dict[str, str]
    finished: bool
    """It has its trace, and is played again from its replies only to rebuild the memory."""


@dataclass(frozen=True)
class Job:
    number: int
    series: Series
    tasks: tuple[Task, ...]
    memory: bytes | None = None
    """The saved memory with which the first task starts."""


@dataclass(frozen=True)
class NewReply:
    """The worker waits until this is saved."""

    job: int
    game: str
    key: str
    reply: str
    tokens: int
    dollars: float


@dataclass(frozen=True)
class Saved:
    job: int
    key: str


@dataclass(frozen=True)
class Halt:
    """Start no further call. Those under way are still saved."""


@dataclass(frozen=True)
class Ended:
    """An episode is over."""

    job: int
    stage: Stage
    status: Status
    trace: bytes
    memory: bytes | None = None
    reason: str = ""
    trouble: Trouble = None


@dataclass(frozen=True)
class Done:
    job: int


@dataclass(frozen=True)
class Alive:
    stalled: tuple[int, ...] = ()
    """Jobs that have done nothing for too long, and are not waiting for the model."""


ToDriver = NewReply | Ended | Done | Alive
ToWorker = Setup | Job | Saved | Halt
