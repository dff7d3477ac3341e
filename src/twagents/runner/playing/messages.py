"""What the driver and a worker send each other. A worker needs no part of the run's folder."""

from dataclasses import dataclass, field

from twagents.agents.spec import AgentSpec
from twagents.models.connect import Connection
from twagents.models.settings import EmbedderSettings
from twagents.runner.planning.games import identity
from twagents.runner.planning.plan import Episode, Job, Plan
from twagents.runner.playing.failures import Trouble
from twagents.suites import BuiltGame
from twagents.suites.registry import suite_of
from twagents.suites.suite import History
from twagents.trace.conditions import Conditions
from twagents.trace.events import Start, Status


@dataclass(frozen=True)
class Rules:
    """The part of an experiment that an episode needs."""

    commands: str
    max_steps: int
    choice_steps: int
    on_loss: str


@dataclass(frozen=True)
class Setup:
    """Sent to each worker once."""

    agents: dict[str, AgentSpec]
    connection: Connection
    embedder: EmbedderSettings
    rules: Rules
    instructions: str
    stall_seconds: float
    conditions: dict[str, Conditions] = field(default_factory=dict)
    """By label."""
    replay: bool = False

    @classmethod
    def of(cls, plan: Plan, connection: Connection) -> "Setup":
        experiment = plan.experiment
        return cls(
            agents=plan.agents,
            connection=connection,
            embedder=experiment.embedder,
            rules=Rules(
                commands=experiment.commands,
                max_steps=experiment.max_steps,
                choice_steps=experiment.choice_steps,
                on_loss=experiment.on_loss,
            ),
            instructions=experiment.instructions,
            stall_seconds=experiment.stall_seconds,
        )

    def start(self, job: Job, episode: Episode, game: BuiltGame | History) -> Start:
        agent, spec = self.agents[job.label], episode.spec
        conditions = self.conditions.get(job.label)
        is_read = agent.is_read_in_histories if isinstance(game, History) else agent.exact
        by_rules = is_read and (episode.mode == "free") != episode.has_errands
        remarks = [
            "rule player" if by_rules and not episode.has_errands else "",
            agent.needs.remark,
        ]
        solution = None if isinstance(game, History) or game.secrets.evidence else game.secrets
        return Start(
            agent=job.label,
            family=agent.family,
            role=agent.role,
            contestant=agent.name,
            remark=", ".join(filter(None, remarks)),
            rule_player=by_rules,
            walkthrough=solution.walkthrough if solution else None,
            model=self.connection.settings.shown_name if agent.needs.model else None,
            suite=suite_of(spec.suite),
            game=spec.name,
            options=spec.options,
            seed=spec.seed,
            repeat=job.repeat,
            cluster=episode.cluster,
            part=episode.part,
            scored=spec.scored,
            mode=episode.mode,
            window=agent.window,
            memory_tokens=max(agent.budgets),
            reader="exact" if is_read else "model",
            evidence=game.evidence if isinstance(game, History) else game.secrets.evidence,
            conditions=conditions and conditions.model_copy(update={"game": identity(spec)}),
        )


@dataclass(frozen=True)
class Play:
    """A job, and all that the worker needs for it. Games and replies go by the game's name."""

    number: int
    job: Job
    games: dict[str, BuiltGame | History]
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
    warning: str = ""


@dataclass(frozen=True)
class Done:
    job: int


@dataclass(frozen=True)
class Alive:
    stalled: tuple[int, ...] = ()
    """Jobs that have done nothing for too long, and are not waiting for the model."""


@dataclass(frozen=True)
class Check:
    """Find out whether the instances of this plug-in share what they remember."""

    label: str


@dataclass(frozen=True)
class Checked:
    shares_state: bool


ToDriver = NewReply | Ended | Done | Alive | Checked
ToWorker = Setup | Play | Saved | Halt | Check
