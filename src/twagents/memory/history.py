"""The control memories, which keep every step and do not search."""

import random

from twagents.protocols import Recalled, Situation, Step


class Recent:
    """The latest steps, as many as the budget allows."""

    def __init__(self) -> None:
        self._steps: list[Recalled] = []

    def remember(self, step: Step) -> None:
        self._steps.append(Recalled(step.as_text(), (step.number,)))

    def recall(self, situation: Situation) -> list[Recalled]:
        return self._steps[::-1]

    def contents(self) -> list[Recalled]:
        return self._steps


class Shuffled(Recent):
    """Steps chosen at random, as many as the budget allows."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._random = random.Random(seed)

    def recall(self, situation: Situation) -> list[Recalled]:
        return self._random.sample(self._steps, len(self._steps))
