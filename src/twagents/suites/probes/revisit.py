"""Earlier visits show where things are kept. The last one asks for one of them."""

from dataclasses import replace
from random import Random

from pydantic import Field

from twagents.suites.probes.plot import HOW_TO_PLAY, ChoiceDials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.storeroom import Storeroom
from twagents.suites.probes.words import TREASURES

_FACTS_A_VISIT = 2


class RevisitDials(ChoiceDials):
    distance: int = Field(2, ge=1, le=5000, description="Steps to the question in the last visit.")
    episodes: int = Field(2, ge=2, le=12, description="Visits to the world; the last is scored.")


def _plot(dials: RevisitDials, rng: Random, answer: int) -> Plot:
    room = Storeroom.drawn(rng, dials.choices)
    things = rng.sample(TREASURES, _FACTS_A_VISIT * (dials.episodes - 1))
    facts, asked = room.scatter(rng, things, answer)
    goal = f"You have been here before. Find the {things[asked]}. {HOW_TO_PLAY}"
    plot = room.plot(goal, things[asked], beats=facts, facts=[facts[asked]])
    return replace(plot, visits=tuple(range(_FACTS_A_VISIT, len(facts) + 1, _FACTS_A_VISIT)))


REVISIT = Probe("revisit", "Use what an earlier episode showed.", RevisitDials, _plot)
