"""Events that have nothing to do with any question."""

from dataclasses import dataclass
from random import Random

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
    """Composed from fragments, since a story file has no room for thousands of sentences."""

    fragments: tuple[tuple[str, ...], ...]

    @classmethod
    def drawn(cls, rng: Random) -> "Filler":
        return cls(tuple(tuple(rng.sample(part, len(part))) for part in (_WHO, _DOES, _WHERE)))

    def at(self, step: int) -> str:
        """The game program composes its filler by the same rule."""
        return " ".join(part[step % len(part)] for part in self.fragments) + "."
