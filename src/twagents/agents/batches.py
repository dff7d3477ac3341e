"""Cuts a history into the batches that a memory's `remember_many` gets."""

from twagents.agents.labels import date_of
from twagents.protocols import Step

MOST_STEPS = 100
MOST_CHARACTERS = 16_000
"""About 4,000 tokens. A step that is longer comes alone."""


class Batch:
    """The steps that wait for a memory. They are all of one session."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._characters = 0

    def ends_before(self, step: Step) -> bool:
        return bool(self._steps) and (
            _session_of(step) != _session_of(self._steps[-1])
            or len(self._steps) == MOST_STEPS
            or self._characters + len(step.as_text()) > MOST_CHARACTERS
        )

    def add(self, step: Step) -> None:
        self._steps.append(step)
        self._characters += len(step.as_text())

    def take(self) -> list[Step]:
        """Its steps. It is then empty."""
        steps, self._steps, self._characters = self._steps, [], 0
        return steps


def _session_of(step: Step) -> str:
    """In a log that names no sessions, each day is one."""
    return step.session or date_of(step.time or "")
