"""What a contestant sees and what it must offer. Nothing here is hidden from a player."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Step:
    """One command and the game's answer. A game's opening text has no command."""

    number: int
    """Counts from 0, and keeps counting through the episodes of a series."""
    command: str | None
    observation: str
    watched: bool = False
    """A script played this step, and will play on: the agent gets no turn to act on it."""
    time: str | None = None
    """When it happened, in ISO 8601, if its history says so."""

    def as_text(self) -> str:
        return f"> {self.command}\n{self.observation}" if self.command else self.observation


class _UsualQuery(str):
    """Marks a query that was not given, so that `dataclasses.replace` makes it anew."""


@dataclass(frozen=True)
class Situation:
    """All that is in front of the player at a decision."""

    goal: str
    observation: str
    commands: tuple[str, ...] = ()
    """The commands on offer; empty when the experiment hides them."""
    window: tuple[Step, ...] = ()
    """Working memory: the latest steps, oldest first, ending with the current observation."""
    templates: tuple[str, ...] = ()
    """The forms that commands take, when the experiment shows those instead of the commands."""
    memory_tokens: int | None = None
    """The budget that recalled text may fill. A run always sets it."""
    query: str = ""
    """The one text that every memory is asked. Unset, it is `as_text()`."""
    is_question: bool = False
    """A question about the history, and no move in a game. It must teach the memory nothing."""

    def __post_init__(self) -> None:
        if not self.query or isinstance(self.query, _UsualQuery):
            object.__setattr__(self, "query", _UsualQuery(self.as_text()))

    def as_text(self) -> str:
        """The goal and the observation: the usual query for a search."""
        if self.is_question and self.goal == self.observation:
            return self.goal
        return f"{self.goal}\n{self.observation}".strip()


@dataclass(frozen=True)
class Recalled:
    """A recalled text and the numbers of the steps that it came from, where they are known."""

    text: str
    steps: tuple[int, ...] = ()


def named_steps(steps: tuple[int, ...]) -> tuple[int, ...]:
    """Those that a text's label names in a prompt: the first and the last two."""
    return steps if len(steps) <= 3 else (steps[0], *steps[-2:])


def items_that_fit(memory_tokens: int) -> int:
    """More recalled steps than a budget can hold, as each one's label alone takes six tokens."""
    return memory_tokens // 6 + 1


class Memory(Protocol):
    """May also offer `contents()`, `save(folder)`, `load(folder)` and `close()`."""

    def remember(self, step: Step) -> None: ...

    def recall(self, situation: Situation) -> Sequence[str | Recalled]:
        """Best first. The harness keeps what fits the budget."""
        ...


class Agent(Protocol):
    """May offer the same optional methods as a `Memory`."""

    def observe(self, step: Step) -> None: ...

    def act(self, situation: Situation) -> str: ...
