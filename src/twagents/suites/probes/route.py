"""A tour of a tower, and then the way back, or a short cut, on one of its floors."""

from itertools import pairwise, product
from random import Random
from typing import Literal

from pydantic import Field

from twagents.suites.probes.plot import HOW_TO_PLAY, Dials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.words import COLOURS, ROOMS

_CLOCKWISE = ("north", "east", "south", "west")
_WALKS = (
    "You walk {way} from the {old} to the {new}.",
    "From the {old} you go {way} to the {new}.",
)
_CLIMBS = ("You climb from the {} to the {}.", "Stairs take you from the {} up to the {}.")
_DECOYS = ("A draught comes from {}.", "You hear bells from {}.", "Birds fly in from {}.")
_QUESTIONS = {
    "back": "Which way leads back to the {}",
    "shortcut": "Which way is the short cut to the {}",
}


class RouteDials(Dials):
    rooms: int = Field(4, ge=4, le=100, description="Rooms on the tour.")
    ask: Literal["back", "shortcut"] = Field(
        "back", description="Reverse one move, or close a loop of three by a way never walked."
    )


def _plot(dials: RouteDials, rng: Random, answer: int) -> Plot:
    ways = rng.sample(_CLOCKWISE, len(_CLOCKWISE))
    # With stairs between floors, a twin can turn one floor round and leave the rest as they are.
    size = 2 if dials.ask == "back" else 4
    asked = rng.randrange(dials.rooms // size)
    floors = _floors(rng, dials.rooms, size, asked)
    beats, facts = [], []
    for level, floor in enumerate(floors):
        if level:
            stairs = " ".join(floors[level - 1][-1]), " ".join(floor[0])
            beats.append(rng.choice(_CLIMBS).format(*stairs))
        anyway, turn = rng.choice(ways), rng.choice((1, -1))
        home = _CLOCKWISE.index(ways[answer] if level == asked else anyway)
        # Three sides of a square, the fourth of which leads home, or else one step away from it.
        headings = [home + turn * side for side in ((1, 2, 3) if size == 4 else (2,))]
        for (old, new), heading in zip(pairwise(floor), headings, strict=False):
            way = _CLOCKWISE[heading % 4]
            beats.append(rng.choice(_WALKS).format(way=way, old=" ".join(old), new=" ".join(new)))
            if level == asked:
                facts.append(beats[-1])
    target, *_, here = (" ".join(room) for room in floors[asked])
    start = " ".join(floors[0][0])
    return Plot(
        goal=f"Learn the way through the rooms as a guide leads you. {HOW_TO_PLAY}",
        scene=f"You are in the {start} of a tower. All its rooms are the same size.",
        beats=beats,
        facts=facts,
        question=f"You are led blindfold to the {here}. {_QUESTIONS[dials.ask].format(target)}: "
        f"{', '.join(ways[:-1])} or {ways[-1]}?",
        verb="go",
        names=tuple(ways),
        decoys=_DECOYS,
    )


def _floors(rng: Random, rooms: int, size: int, asked: int) -> list[list[tuple[str, str]]]:
    """No other room is named by the asked floor's words alone, so its moves have no double."""
    names = rng.sample(list(product(COLOURS, ROOMS)), len(COLOURS) * len(ROOMS))
    words = {word for name in names[:size] for word in name}
    tour = [name for name in names if not words.issuperset(name)][: rooms - size]
    tour[asked * size : asked * size] = names[:size]
    return [tour[first : first + size] for first in range(0, rooms, size)]


ROUTE = Probe("route", "Find the way back, or a short cut, through rooms.", RouteDials, _plot)
