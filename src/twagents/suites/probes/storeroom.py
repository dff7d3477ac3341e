"""The setting that several probes share: containers, and things put into them."""

from dataclasses import dataclass
from random import Random

from twagents.suites.probes.plot import Plot
from twagents.suites.probes.words import CONTAINERS, MATERIALS, PEOPLE, listed

_PLACES = ("hall", "storeroom", "attic", "cellar", "workshop", "vault", "shed", "warehouse")
_SCENES = (
    "You are in the {place}. You see {all}.",
    "You enter the {place}, where you notice {all}.",
    "Along one wall of the {place} stand {all}.",
)
_PUTS = (
    "{who} puts the {thing} in the {where}.",
    "{who} hides the {thing} in the {where}.",
    "{who} places the {thing} inside the {where}.",
    "{who} drops the {thing} into the {where}.",
)
_QUESTIONS = (
    "It is time to choose. Where is the {thing}: in {any}?",
    "Now you must choose. Which holds the {thing}: {any}?",
    "You may open one now. Is the {thing} in {any}?",
)


@dataclass(frozen=True)
class Storeroom:
    container: str
    materials: tuple[str, ...]
    """One for each choice, in the order offered."""
    scene: str
    asking: str

    @classmethod
    def drawn(cls, rng: Random, choices: int) -> "Storeroom":
        container = rng.choice(CONTAINERS)
        materials = tuple(rng.sample(MATERIALS, choices))
        seen = [f"{material} {container}" for material in rng.sample(materials, choices)]
        scene = rng.choice(_SCENES).format(place=rng.choice(_PLACES), all=listed(seen))
        return cls(container, materials, scene, rng.choice(_QUESTIONS))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{material} {self.container}" for material in self.materials)

    def plot(self, goal: str, thing: str, beats: list[str], facts: list[str]) -> Plot:
        """A plot that ends by asking which container holds the thing."""
        question = self.asking.format(thing=thing, any=listed(self.names, "or"))
        return Plot(goal, self.scene, beats, facts, question, verb="open", names=self.names)

    def put(self, rng: Random, thing: str, material: str, wordings: tuple[str, ...] = _PUTS) -> str:
        where = f"{material} {self.container}"
        return rng.choice(wordings).format(who=rng.choice(PEOPLE), thing=thing, where=where)

    def scatter(self, rng: Random, things: list[str], answer: int) -> tuple[list[str], int]:
        """Puts each thing somewhere. Also gives the number of the one that is at the answer."""
        asked = rng.randrange(len(things))
        places = [rng.choice(self.materials) for _ in things]
        places[asked] = self.materials[answer]
        pairs = zip(things, places, strict=True)
        return [self.put(rng, thing, place) for thing, place in pairs], asked
