"""Things are tried on a device. Either their colour or their material makes it work."""

from random import Random
from typing import Self

from pydantic import Field, model_validator

from twagents.suites.probes.plot import HOW_TO_PLAY, Dials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.words import COLOURS, MATERIALS, THINGS, listed

_DEVICES = (("orb", "glow"), ("wheel", "spin"), ("gong", "ring"), ("statue", "speak"))
_FAILURES = ("The {} does nothing.", "The {} has no effect.")


class AffordanceDials(Dials):
    choices: int = Field(4, ge=3, le=6, description="Choices offered; chance is one in so many.")
    examples: int = Field(
        8, ge=6, le=100, description="Things tried, of which two work; at least twice the choices."
    )

    @model_validator(mode="after")
    def _tries_every_choice_twice(self) -> Self:
        if self.examples < 2 * self.choices:
            raise ValueError(f"examples must be at least twice the choices ({2 * self.choices})")
        return self


def _plot(dials: AffordanceDials, rng: Random, answer: int) -> Plot:
    count = dials.choices
    device, effect = rng.choice(_DEVICES)
    causes, others = (rng.sample(kind, len(kind)) for kind in rng.sample((COLOURS, MATERIALS), 2))
    new, *nouns = rng.sample(THINGS, len(THINGS))
    # Each choice's two properties are tried twice, never together, and each time with a property
    # of another choice. So one success leaves two choices open, and it takes both to tell.
    ring = rng.sample(range(count), count)
    pairs = [(causes[ring[n]], others[ring[n - back]]) for n in range(count) for back in (1, 2)]
    while len(pairs) < dials.examples:
        pairs.append((rng.choice(causes[count:]), rng.choice(others[count:])))
    rng.shuffle(pairs)
    failure = rng.choice(_FAILURES)
    beats, facts = [], []
    for cause, other in pairs:
        thing = _named(cause, other, rng.choice(nouns))
        if cause == causes[answer]:
            beats.append(f"The {thing} makes the {device} {effect}.")
            facts.append(beats[-1])
        else:
            beats.append(failure.format(thing))
    names = tuple(_named(causes[n], others[n], new) for n in range(count))
    return Plot(
        goal=f"Learn what kind of thing makes the {device} {effect}. {HOW_TO_PLAY}",
        scene=f"You are in a laboratory, where things are touched to the {device} one by one.",
        beats=beats,
        facts=facts,
        question=f"Now it is your turn. Which will work on the {device}: {listed(names, 'or')}?",
        verb="use",
        names=names,
    )


def _named(one: str, other: str, noun: str) -> str:
    return f"{one} {other} {noun}" if one in COLOURS else f"{other} {one} {noun}"


AFFORDANCE = Probe(
    "affordance", "Learn which property makes a thing work, and apply it.", AffordanceDials, _plot
)
