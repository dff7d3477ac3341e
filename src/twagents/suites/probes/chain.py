"""A thing passes from hand to hand. Only the first link names it."""

from itertools import pairwise
from random import Random

from pydantic import Field

from twagents.suites.probes.plot import ChoiceDials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.storeroom import Storeroom
from twagents.suites.probes.words import PEOPLE, TREASURES

# The goal has no word, however small, in common with these passes and ends.
_GOAL = "Find a lost {}. Type wait until you are asked, then choose once."
_STARTS = ("{1} picks up the {0}.", "{1} finds the {0} and keeps it.", "{1} pockets the {0}.")
_PASSES = ("{} gives everything to {}.", "{} hands everything over to {}.")
_ENDS = ("{} puts everything in the {} {}.", "{} stows everything inside the {} {}.")


class ChainDials(ChoiceDials):
    hops: int = Field(2, ge=2, le=8, description="Facts that must be joined.")


def _plot(dials: ChainDials, rng: Random, answer: int) -> Plot:
    room = Storeroom.drawn(rng, dials.choices)
    treasure = rng.choice(TREASURES)
    people = iter(rng.sample(PEOPLE, dials.choices * (dials.hops - 1)))
    hands = [[next(people) for _ in range(dials.hops - 1)] for _ in room.materials]
    # A chain leads to every choice, so that no later link gives the answer by itself.
    chains = [
        [rng.choice(_PASSES).format(*pair) for pair in pairwise(line)]
        + [rng.choice(_ENDS).format(line[-1], material, room.container)]
        for line, material in zip(hands, room.materials, strict=True)
    ]
    start = rng.choice(_STARTS).format(treasure, hands[answer][0])
    links = [link for hop in zip(*chains, strict=True) for link in rng.sample(hop, len(hop))]
    goal = _GOAL.format(treasure)
    return room.plot(goal, treasure, beats=[start, *links], facts=[start, *chains[answer]])


CHAIN = Probe("chain", "Join facts that were seen apart.", ChainDials, _plot)
