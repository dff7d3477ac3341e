"""Working memory."""

from collections import deque

from twagents.protocols import Recalled, Situation, Step


class WorkingMemory:
    """The last `window` steps."""

    def __init__(self, window: int = 1) -> None:
        self._steps: deque[Step] = deque(maxlen=window)

    @property
    def steps(self) -> tuple[Step, ...]:
        """Oldest first."""
        return tuple(self._steps)

    def remember(self, step: Step) -> None:
        self._steps.append(step)

    def recall(self, situation: Situation) -> list[Recalled]:
        return [Recalled(step.as_text(), (step.number,)) for step in reversed(self._steps)]
