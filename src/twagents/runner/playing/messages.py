"""What the driver and a worker send each other. A worker needs no part of the run's folder."""

from dataclasses import dataclass
from typing import Literal

from twagents.agents.spec import AgentSpec
from twagents.models.connect import Connection
from twagents.models.settings import EmbedderSettings
from twagents.runner.planning.plan import Episode, Job
from twagents.runner.playing.episode import Rules
from twagents.suites import BuiltGame
from twagents.trace.conditions import ROLES_IN_FORMAT_1
from twagents.trace.events import Start, Status

Trouble = Literal["outage", "fatal", None]
"""What an `error` means for the other episodes: they may fail too, or they surely will."""


@dataclass(frozen=True)
class Setup:
    """Sent to each worker once."""

    agents: dict[str, AgentSpec]
    connection: Connection
    embedder: EmbedderSettings
    rules: Rules
    instructions: str
    memory_tokens: int
    stall_seconds: float
    replay: bool = False

    def start(self, job: Job, episode: Episode, game: BuiltGame) -> Start:
        agent, spec = self.agents[job.label], episode.spec
        return Start(
            agent=job.label,
            contestant=agent.name,
            role=ROLES_IN_FORMAT_1.get(agent.name, "memory"),
            remark=agent.needs.remark,
            model=self.connection.settings.shown_name if agent.needs.model else None,
            suite=spec.suite,
            game=spec.name,
            options=spec.options,
            seed=spec.seed,
            repeat=job.repeat,
            cluster=episode.cluster,
            part=episode.part,
            scored=spec.scored,
            mode=episode.mode,
            window=self.rules.window,
            memory_tokens=self.memory_tokens,
            evidence=game.secrets.evidence,
        )


@dataclass(frozen=True)
class Play:
    """A job, and all that the worker needs for it. Games and replies go by the game's name."""

    number: int
    job: Job
    games: dict[str, BuiltGame]
    replies: dict[str, dict[str, str]]
    first: int = 0
    """The episode to begin with."""
    memory: bytes | None = None
    """The saved memory with which that episode starts."""
    finished: frozenset[str] = frozenset()
    """These have their traces, and are played from their replies only to rebuild the memory."""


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
    episode: Episode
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
ToWorker = Setup | Play | Saved | Halt
