"""The memories that keep steps in order and do not search: the window, and two controls."""

import random
from collections import deque

from twagents.protocols import Latest, Recalled, Situation, Step, items_that_fit


class WorkingMemory:
    """The latest steps, recalled newest first.

    Args:
        window: How many steps it keeps.

    Example:
        >>> memory = WorkingMemory(window=1)
        >>> memory.remember(Step(0, None, "You are in the hall."))
        >>> memory.remember(Step(1, None, "A door slams."))
        >>> memory.recall(Situation(goal="", observation=""))
        [Recalled(text='A door slams.', steps=(1,))]
    """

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


class Recent:
    """The latest steps, as many as the budget allows."""

    def __init__(self) -> None:
        self._steps: list[Recalled] = []

    def remember(self, step: Step) -> None:
        self._steps.append(Recalled(step.as_text(), (step.number,)))

    def recall(self, situation: Situation) -> list[Recalled]:
        return Latest(self._steps[: -self._enough(situation) - 1 : -1])

    def contents(self) -> list[Recalled]:
        return self._steps

    def _enough(self, situation: Situation) -> int:
        """Steps that surely fill a question's budget. Its cost must not grow with the history."""
        if situation.is_question and situation.memory_tokens is not None:
            most = items_that_fit(situation.memory_tokens) + len(situation.window)
            return min(most, len(self._steps))
        return len(self._steps)


class Shuffled(Recent):
    """Steps chosen at random, as many as the budget allows."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._seed, self._random = seed, random.Random(seed)
        self._drawn: list[Recalled] = []

    def recall(self, situation: Situation) -> list[Recalled]:
        # A larger budget extends the same draw, and no question changes a later one.
        if situation.is_question:
            order = random.Random(f"{self._seed} {len(self._steps)} {situation.query}")
            drawn: dict[int, Recalled] = {}
            while len(drawn) < self._enough(situation):
                index = order.randrange(len(self._steps))
                drawn[index] = self._steps[index]
            return list(drawn.values())
        if len(self._drawn) < len(self._steps):
            self._drawn = self._random.sample(self._steps, len(self._steps))
        return self._drawn
