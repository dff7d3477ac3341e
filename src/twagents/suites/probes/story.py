"""The whole text of one game, known without compiling it."""

from dataclasses import dataclass

from twagents.suites.probes.filler import Filler
from twagents.suites.suite import Secrets
from twagents.trace.evidence import Evidence


@dataclass(frozen=True)
class Story:
    goal: str
    scene: str
    events: tuple[str, ...]
    """One for each `wait`."""
    ending: str
    """Printed by the `wait` after the events: the question, or the close of an earlier visit."""
    verb: str
    names: tuple[str, ...]
    evidence: Evidence | None
    """None for an earlier visit, which asks nothing and is won by waiting it out."""
    filler: Filler
    first_step: int = 0
    """The number of the opening step, counted through the episodes of the world."""

    @property
    def steps(self) -> tuple[str, ...]:
        """What the player reads, from the opening to the ending."""
        return (self.scene, *self.events, self.ending)

    @property
    def secrets(self) -> Secrets:
        waits = ("wait",) * (len(self.events) + 1)
        choice = (self.evidence.answer,) if self.evidence else ()
        return Secrets(walkthrough=waits + choice, evidence=self.evidence)
