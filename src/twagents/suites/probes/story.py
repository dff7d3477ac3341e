"""The whole text of one game, known without compiling it."""

from dataclasses import dataclass
from random import Random

from twagents.suites.suite import Secrets
from twagents.trace.evidence import Evidence

# The three lengths share no factor, so the first 23 * 29 * 31 sentences are all different.
# fmt: off
_WHO = (
    "A baker", "A sailor", "A tailor", "A farmer", "A soldier", "A painter", "A doctor", "A monk",
    "A child", "A poet", "A miller", "A shepherd", "A judge", "A nurse", "A pilgrim", "A barber",
    "A student", "A hunter", "A weaver", "A dancer", "An actor", "An old clerk", "A tired porter",
)
_DOES = (
    "hums a tune", "eats an apple", "ties a shoelace", "tells a joke", "feeds a pigeon",
    "mends a sock", "counts the clouds", "peels a potato", "sneezes twice", "takes a nap",
    "waves a hat", "calls a dog", "drinks some tea", "sweeps up leaves", "sharpens a pencil",
    "sings a hymn", "folds a blanket", "sketches a horse", "yawns loudly", "juggles plums",
    "chases a goose", "waters a fern", "knits a scarf", "recites a poem", "cracks a nut",
    "flies a kite", "grumbles about taxes", "shakes out a rug", "laughs at a crow",
)
_WHERE = (
    "by the well", "in the lane", "on the bridge", "near the pond", "under the arch",
    "at the gate", "in the orchard", "by the fountain", "on the lawn", "behind the hedge",
    "in the square", "by the river", "on the hill", "near the barn", "at the market",
    "in the meadow", "by the fence", "on the jetty", "in the rain", "beside a wagon",
    "in the shade", "near the mill", "at the corner", "on a bench", "by the canal",
    "in the field", "across the road", "beside a haystack", "on the ferry", "outside the inn",
    "at the crossroads",
)
# fmt: on


@dataclass(frozen=True)
class Filler:
    """Events that matter to no question. A game has no room for thousands, so it composes them."""

    fragments: tuple[tuple[str, ...], ...]

    @classmethod
    def drawn(cls, rng: Random) -> "Filler":
        return cls(tuple(tuple(rng.sample(part, len(part))) for part in (_WHO, _DOES, _WHERE)))

    def at(self, step: int) -> str:
        """The game program composes its filler by the same rule."""
        return " ".join(part[step % len(part)] for part in self.fragments) + "."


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
