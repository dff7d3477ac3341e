"""A visit to a house in the engine. It knows the state, and so which facts each step states."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from twagents.game import Game
from twagents.suites.life.facts import KEY, PLACE, RECIPE, ROOM, Truth, Value, fact
from twagents.suites.life.houses import names
from twagents.suites.life.houses.compiler import arranging, locating
from twagents.suites.life.houses.plan import HousePlan


class Claim(NamedTuple):
    """A statement in a step that has no number yet."""

    fact: str
    value: Value
    text: str


Show = Callable[[str, str, Sequence[Claim]], None]
"""Is given each command, the game's answer, and what that states."""


class Visit:
    """It begins in the hall, with all furniture shut. `lent` things lie on the tray."""

    def __init__(
        self, game: Game, plan: HousePlan, truth: Truth, lent: Collection[str], show: Show
    ) -> None:
        self.plan, self.truth, self.room = plan, truth, names.HALL
        self._game, self._show, self._away = game, show, set(lent)
        pairs = [(name.partition(" of ")[2], value.name) for name, value in truth.items()]
        game.start()
        for command in arranging(plan, [*pairs, *((thing, names.TRAY) for thing in lent)]):
            game.unguarded(command)

    def holder(self, name: str) -> str:
        """By the engine: the furniture or the room that holds it, or "yourself"."""
        return self._game.unguarded(locating(self.plan, name))

    def furniture(self) -> list[str]:
        """That of the present room."""
        pieces = self.plan.furniture
        return [piece for piece in pieces if self.truth[fact(ROOM, piece)].name == self.room]

    def things_in(self, piece: str) -> list[str]:
        things = (thing for thing in self.plan.things if thing not in self._away)
        return [thing for thing in things if self.truth[fact(PLACE, thing)].name == piece]

    def do(self, command: str) -> None:
        """For a command whose answer states no fact."""
        self._show(command, self._answer(command), ())

    def look(self, command: str = "look") -> None:
        answer = self._answer(command)
        heading, sight = answer.partition(".")[0].splitlines()
        sight += "."
        text = sight if self.room in sight else f"{heading}\n{sight}"
        self._show(command, answer, [self._claim(ROOM, each, text) for each in self.furniture()])

    def go(self, way: str) -> None:
        self.room = self.plan.exits[self.room][way]
        self.look(f"go {way}")

    def walk(self, room: str) -> None:
        for way in self.plan.way_between(self.room, room):
            self.go(way)

    def unlock(self, piece: str, key: str) -> bool:
        answer = self._answer(command := f"unlock {piece} with {key}")
        fits = self.truth[fact(KEY, piece)].name == key
        self._show(
            command, answer, [self._claim(KEY, piece, f"{command}\n{answer}")] if fits else ()
        )
        return fits

    def open(self, piece: str) -> None:
        """It must not be locked."""
        answer = self._answer(command := f"open {piece}")
        things = self.things_in(piece)
        self._show(command, answer, [self._claim(PLACE, thing, answer) for thing in things])

    def take(self, thing: str, piece: str) -> None:
        answer = self._answer(command := f"take {thing} from {piece}")
        self._away.add(thing)
        self._show(command, answer, [self._claim(PLACE, thing, answer)])

    def insert(self, thing: str, piece: str) -> None:
        """This changes `truth`."""
        answer, name = self._answer(command := f"insert {thing} into {piece}"), fact(PLACE, thing)
        self._away.discard(thing)
        self.truth[name] = Value(piece, self.truth[name].version + 1)
        self._show(command, answer, [self._claim(PLACE, thing, answer)])

    def prepare(self, food: str, verb: str) -> None:
        """In the kitchen, with the knife in hand."""
        self.do(f"take {food} from {names.COUNTER}")
        cooker = names.COOKERS.get(verb)
        command = f"cook {food} with {cooker}" if cooker else f"{verb} {food} with {names.KNIFE}"
        answer, is_right = self._answer(command), self.truth[fact(RECIPE, food)].name == verb
        self._show(command, answer, [self._claim(RECIPE, food, answer)] if is_right else ())

    def _answer(self, command: str) -> str:
        return self._game.unguarded(command)

    def _claim(self, relation: str, subject: str, text: str) -> Claim:
        if subject not in text:
            raise RuntimeError(f"{self.plan.name}: {text!r} does not show the {subject}.")
        return Claim(fact(relation, subject), self.truth[fact(relation, subject)], text)
