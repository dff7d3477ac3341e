"""A thing moves from place to place, and only the last move counts."""

from dataclasses import replace
from random import Random

from pydantic import Field

from twagents.suites.probes.plot import HOW_TO_PLAY, ChoiceDials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.storeroom import Storeroom
from twagents.suites.probes.words import MATERIALS, TREASURES

# The first move is worded like the others, so that only their order tells them apart.
_MOVES = (
    "{who} moves the {thing} to the {where}.",
    "{who} takes the {thing} and puts it in the {where}.",
    "{who} carries the {thing} over to the {where} and leaves it inside.",
)


class UpdateDials(ChoiceDials):
    changes: int = Field(3, ge=1, le=30, description="Times that the fact is replaced.")


def _plot(dials: UpdateDials, rng: Random, answer: int) -> Plot:
    room = Storeroom.drawn(rng, dials.choices)
    treasure = rng.choice(TREASURES)
    # No place is used twice, or an outdated fact would read like the true one. The latest places
    # are the choices, and any before those are not on offer.
    shifts = rng.sample(range(1, dials.choices), min(dials.changes, dials.choices - 1))
    elsewhere = [material for material in MATERIALS if material not in room.materials]
    places = rng.sample(elsewhere, dials.changes - len(shifts))
    places += [room.materials[(answer + shift) % dials.choices] for shift in (*shifts, 0)]
    moves = [room.put(rng, treasure, place, _MOVES) for place in places]
    goal = f"Open the {room.container} where the {treasure} ends up. {HOW_TO_PLAY}"
    return replace(room.plot(goal, treasure, beats=moves, facts=moves[-1:]), outdated=moves[:-1])


UPDATE = Probe("update", "Act on the latest state of something that changed.", UpdateDials, _plot)
