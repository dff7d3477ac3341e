"""What a contestant sees and what it must offer. Nothing here is hidden from a player."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Step:
    """One command and the game's answer, or one entry of a history.

    Args:
        number: Counts from 0, and keeps counting through the episodes of a series.
        command: None for a game's opening text, and for a step of a conversation.
        observation: The game's answer, or the entry's text.
        watched: Whether a script played this step and will play on, so the agent can't act on it.
        time: When it happened, in ISO 8601, if its history says so.
        role: For a message of a chat: `user`, `assistant`, `system` or `tool`. The text does not
            repeat it.
        session: Names the session that it belongs to, if its history has sessions.

    Example:
        >>> Step(1, "go north", "Rain falls on the lane.").as_text()
        '> go north\\nRain falls on the lane.'
    """

    number: int
    command: str | None
    observation: str
    watched: bool = False
    time: str | None = None
    role: str | None = None
    session: str | None = None

    def as_text(self) -> str:
        return f"> {self.command}\n{self.observation}" if self.command else self.observation


class _UsualQuery(str):
    """Marks a query that was not given, so that `dataclasses.replace` makes it anew."""


@dataclass(frozen=True)
class Situation:
    """All that is in front of the player at a decision or a question.

    Args:
        goal: What the player is to achieve.
        observation: What the player sees now, or the text of a question.
        commands: The commands or choices on offer. Empty when the experiment hides them.
        window: Working memory: the latest steps, oldest first, ending with the current one.
        templates: The forms that commands take, if the experiment shows those instead.
        memory_tokens: The budget that recalled text may fill. A run always sets it.
        query: The one text that every memory is asked. By default it is `as_text()`.
        is_question: Whether this is a question about the history, and not a move in a game.
            Being asked must teach the memory nothing.
        time: When the question is asked, in ISO 8601, if its history has times.

    Example:
        >>> print(Situation(goal="Find the key.", observation="You are in the hall.").query)
        Find the key.
        You are in the hall.
    """

    goal: str
    observation: str
    commands: tuple[str, ...] = ()
    window: tuple[Step, ...] = ()
    templates: tuple[str, ...] = ()
    memory_tokens: int | None = None
    query: str = ""
    is_question: bool = False
    time: str | None = None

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
    """One item that a memory returns.

    Args:
        text: What the prompt will show.
        steps: The numbers of the steps that the text came from, if the memory knows them.
        stamp: The harness sets it, from those steps: the date and the role that the prompt shows.

    Example:
        >>> step = Step(7, None, "The key is under the mat.")
        >>> Recalled(step.as_text(), (step.number,))
        Recalled(text='The key is under the mat.', steps=(7,))
    """

    text: str
    steps: tuple[int, ...] = ()
    stamp: str = field(default="", repr=False, compare=False)


class Latest(list[Recalled]):
    """Steps, newest first. The budget ends at the first that does not fit, and so leaves no gap."""


def named_steps(steps: tuple[int, ...]) -> tuple[int, ...]:
    """The steps that a text's label names in a prompt: the first and the last two."""
    return steps if len(steps) <= 3 else (steps[0], *steps[-2:])


def items_that_fit(memory_tokens: int) -> int:
    """An upper bound on the items that fit a budget, as each label alone takes six tokens."""
    return memory_tokens // 6 + 1


class Memory(Protocol):
    """What a memory must offer. A class needs these methods, and need not inherit from this one.

    It may also offer `contents()`, `save(folder)`, `load(folder)` and `close()`, and these:

    - `remember_many(steps)` gets, in place of `remember`, the steps of one session in order. A
      batch ends early at a question or a decision, and at 100 steps or 16,000 characters.
    - `flush()` is called before a question or a decision if steps came since the last call. It
      returns when they can be found.

    Example:
        >>> class Latest:
        ...     def remember(self, step):
        ...         self.text = step.as_text()
        ...
        ...     def recall(self, situation):
        ...         return [self.text]
    """

    def remember(self, step: Step) -> None:
        """Is called once for each step, in order."""
        ...

    def recall(self, situation: Situation) -> Sequence[str | Recalled]:
        """Returns what may help in `situation`, best first. The harness keeps what fits."""
        ...


class Agent(Protocol):
    """What a whole agent must offer. It may offer the same optional methods as a `Memory`.

    Example:
        >>> class FirstCommand:
        ...     def observe(self, step):
        ...         pass
        ...
        ...     def act(self, situation):
        ...         return situation.commands[0]
    """

    def observe(self, step: Step) -> None:
        """Is called once for each step, in order."""
        ...

    def act(self, situation: Situation) -> str:
        """Returns a command, or a reply that holds one."""
        ...
