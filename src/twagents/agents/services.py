"""What the harness hands an agent. A constructor asks for each by the parameter's name."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from twagents.agents.prompt import Prompter
from twagents.agents.sealed import sealed
from twagents.models.meter import Meter
from twagents.models.settings import EmbedderSettings
from twagents.suites.suite import Secrets
from twagents.trace.evidence import Question
from twagents.trace.recorder import Recorder

PUBLIC = frozenset(
    {"model", "embedder", "gateway", "scratch", "seed", "scope", "prompter", "recorder"}
)
ALL = PUBLIC | {"meter", "secrets", "question", "exact", "cleanup"}
"""The services that a built-in agent may ask for."""


@dataclass(frozen=True)
class Services:
    meter: Meter
    prompter: Prompter
    recorder: Recorder
    embedder_settings: EmbedderSettings
    scratch: Path
    """An empty folder, removed afterwards."""
    seed: int
    scope: str
    """A name that is new whenever a memory starts empty. A memory that is loaded keeps it."""
    secrets: Secrets
    question: Callable[[], Question | None] = lambda: None
    """The question that is being asked, with its evidence."""
    exact: bool = False
    """Whether the exact reader reads the memory, so that no model gets the prompt."""
    cleanup: ExitStack = field(default_factory=ExitStack)
    """Unwound once the agent is closed."""

    @property
    def model(self) -> Any:
        from twagents.models.chat import MeteredChat

        return MeteredChat(meter=sealed(self.meter))

    @property
    def embedder(self) -> Any:
        from twagents.models.embedder import Embedder

        return Embedder(self.embedder_settings, sealed(self.meter))

    @property
    def gateway(self) -> Any:
        from twagents.models.gateway import open_gateway

        return self.cleanup.enter_context(open_gateway(self.meter, self.embedder))
