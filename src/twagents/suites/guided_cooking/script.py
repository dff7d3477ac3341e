"""The script: it looks through the house, reads the recipe, fetches, cuts, cooks and eats."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from twagents.gametext import names
from twagents.suites.guided_cooking.quest import COOKER_FOR, KITCHEN, Quest, route
from twagents.suites.house.script import Act


def play(quest: Quest, rng: random.Random) -> list[Act]:
    """The steps of a quest, which have no text yet. The opening has no command."""
    moves = _Script(quest, rng).moves()
    return [replace(move, number=number) for number, move in enumerate(moves)]


class _Script:
    def __init__(self, quest: Quest, rng: random.Random) -> None:
        self._quest, self._house, self._rng = quest, quest.house, rng
        self._room = next(iter(self._house.exits))
        places = self._house.places.items()
        self._places = {thing: piece for thing, piece in places if thing not in quest.carried}
        self._closed = set(names.CONTAINERS if quest.closed else ())

    def moves(self) -> Iterator[Act]:
        quest = self._quest
        yield self._arrive("")
        if quest.carried:
            yield Act("inventory", self._room, handled=tuple(quest.carried))
        yield from self._explore(None)
        yield Act(f"examine {names.COOKBOOK}", KITCHEN, handled=tuple(quest.directions))
        if names.KNIFE in self._places:
            yield self._take(names.KNIFE)
        for errand in quest.errands:
            yield from self._walk(errand.room)
            yield self._take(errand.food)
        yield from self._walk(KITCHEN)
        for food, verbs in quest.directions.items():
            yield from (Act(command_for(verb, food), KITCHEN, handled=(food,)) for verb in verbs)
        yield Act("prepare meal", KITCHEN)
        yield Act("eat meal", KITCHEN)

    def _explore(self, came_from: str | None) -> Iterator[Act]:
        """Every room beyond this one. It takes the way to the kitchen last, and stays there."""
        here, exits = self._room, self._house.exits
        for piece, room in self._house.furniture.items():
            if room == here and piece in self._closed:
                self._closed.remove(piece)
                inside = {thing: piece for thing, place in self._places.items() if place == piece}
                yield Act(f"open {piece}", here, piece, inside)
        onward = route(exits, here, KITCHEN)[1:2]
        rooms = [room for room in exits[here].values() if room != came_from]
        for room in sorted(self._rng.sample(rooms, len(rooms)), key=onward.__contains__):
            yield from self._walk(room)
            yield from self._explore(here)

    def _walk(self, end: str) -> Iterator[Act]:
        for here, there in pairwise(route(self._house.exits, self._room, end)):
            self._room = there
            way = next(way for way, room in self._house.exits[here].items() if room == there)
            yield self._arrive(f"go {way}")

    def _arrive(self, command: str) -> Act:
        shown = {
            thing: piece
            for thing, piece in self._places.items()
            if self._house.furniture[piece] == self._room and piece not in self._closed
        }
        return Act(command, self._room, shown=shown, has_heading=True)

    def _take(self, thing: str) -> Act:
        piece = self._places.pop(thing)
        return Act(f"take {thing} from {piece}", self._room, piece, {thing: piece})


def command_for(verb: str, food: str) -> str:
    if verb in COOKER_FOR:
        return f"cook {food} with {COOKER_FOR[verb]}"
    return f"{verb} {food} with {names.KNIFE}"
