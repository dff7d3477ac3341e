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
    return Plot(
        goal=f"Open the {room.container} that holds the {treasure}. {HOW_TO_PLAY}",
        scene=room.scene,
        beats=(cue.text,),
        facts=(cue,),
        question=room.question(treasure),
        verb="open",
        names=room.names,
    )


RECALL = Probe("recall", "Use one fact seen long ago.", ChoiceDials, _plot)
