"""One fact, seen once, and asked for after a wait."""

from random import Random

from twagents.suites.probes.plot import HOW_TO_PLAY, ChoiceDials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.storeroom import Storeroom
from twagents.suites.probes.words import TREASURES


def _plot(dials: ChoiceDials, rng: Random, answer: int) -> Plot:
    room = Storeroom.drawn(rng, dials.choices)
    treasure = rng.choice(TREASURES)
    cue = room.put(rng, treasure, room.materials[answer])
    goal = f"Open the {room.container} that holds the {treasure}. {HOW_TO_PLAY}"
    return room.plot(goal, treasure, beats=[cue], facts=[cue])


RECALL = Probe("recall", "Use one fact seen long ago.", ChoiceDials, _plot)
