"""Many facts of one kind. Which of them matters is said only at the end."""

from random import Random

from pydantic import Field

from twagents.suites.probes.plot import HOW_TO_PLAY, ChoiceDials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.storeroom import Storeroom
from twagents.suites.probes.words import articles


class InterferenceDials(ChoiceDials):
    facts: int = Field(4, ge=2, le=200, description="Similar facts, one of which is asked for.")


def _plot(dials: InterferenceDials, rng: Random, answer: int) -> Plot:
    room = Storeroom.drawn(rng, dials.choices)
    things = articles(rng, dials.facts)
    facts, asked = room.scatter(rng, things, answer)
    goal = f"Watch where things are put: you must find one of them. {HOW_TO_PLAY}"
    return room.plot(goal, things[asked], beats=facts, facts=[facts[asked]])


INTERFERENCE = Probe(
    "interference", "Pick the right one of many similar facts.", InterferenceDials, _plot
)
