"""Works out from the game's text alone which steps settle a fact. docs/house.md has the rules.

Only `twagents verify` uses it, to check the evidence that the generators list from their scripts.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import product

from twagents.gametext import names
from twagents.gametext.passages import SENTENCE_END
from twagents.trace.evidence import HouseFact

Proof = frozenset[int]
_Answers = Iterator[tuple[str, Proof]]
_FLOOR = "floor"
_THING, _FURNITURE, _WAY = (
    re.compile(rf"\b(?:{'|'.join(each)})\b")
    for each in (names.THINGS, names.FURNITURE, names.OPPOSITE)
)


class _Scene:
    """What a step, or some lines of it, say."""

    def __init__(self, text: str) -> None:
        self.text, self.lines = text, SENTENCE_END.split(text)
        self.command = next((line[2:] for line in self.lines if line.startswith("> ")), "")
        self.room = next((line[3:-3].lower() for line in self.lines if line[:3] == "-= "), None)
        self.furniture = set(_FURNITURE.findall(text))
        is_walk = self.command.startswith("go ") and "You can't go that way." not in text
        self.way = self.command[3:] if is_walk else None
        self.stays = not is_walk and bool(self.command or not self.room)
        self.is_recipe = "Directions:" in self.lines or "Ingredients:" in self.lines
        self.takes = bool(re.search(r"^(?:> take|You take the|You pick up)", text, re.MULTILINE))
        self.puts = bool(re.search(r"^(?:> put|> insert|You put the)", text, re.MULTILINE))
        self.things = set(() if self.is_recipe else _THING.findall(text))
        self.places: dict[str, str] = {}
        for line in self.lines if self.things else ():
            pieces = set(_FURNITURE.findall(line)) - set(names.COOKERS)
            if re.search(r"^> drop|\b(?:floor|ground)\b", line):
                pieces.add(_FLOOR)
            if len(pieces) == 1 and not line.endswith("?"):
                self.places |= dict.fromkeys(_THING.findall(line), pieces.pop())


_scene = lru_cache(8192)(_Scene)


class Inference:
    """Made from texts of one house, by step number."""

    def __init__(self, texts: Mapping[int, str]) -> None:
        self._scenes = {number: _scene(text) for number, text in texts.items()}

    def proofs(self, fact: HouseFact) -> set[Proof]:
        """The smallest sets of steps that give the fact."""
        found = set(self._all_proofs(fact))
        return {proof for proof in found if not any(other < proof for other in found)}

    def _all_proofs(self, fact: HouseFact) -> Iterable[Proof]:
        first, value = (*fact.subject, "")[0], fact.value[0]
        scenes = self._scenes.items()
        match fact.relation:
            case "place":
                return _each(n for n, place in self._places_of(first) if place == value)
            case "room":
                return (proof for room, proof in self._rooms_of_thing(first) if room == value)
            case "before":
                _, moved, onto = fact.subject
                seen = (n for n, scene in scenes if scene.places.get(first) == value)
                events = (n for n, s in scenes if s.puts and s.places.get(moved) == onto)
                return _together(seen, events)
            case "kind":
                return _together(*([n for n, s in scenes if v in s.things] for v in fact.value))
            case "fails":
                return _each(self._trials(first, value, "That doesn't seem to fit the lock."))
            case "reaches":
                return (
                    frozenset([seen, trial])
                    for seen, lock in self._places_of(first)
                    for trial in self._trials(lock, value, f"You unlock the {lock}.")
                )
            case "way":
                walks = (proof for way, proof in self._ways(*fact.subject) if way == value)
                return [*walks, *_each(self._told_by_exits(fact))]
            case "missing":
                return self._missing(fact)
        return _each(n for n, scene in scenes if f"{value} the {first}" in scene.lines)

    def _places_of(self, thing: str) -> Iterator[tuple[int, str]]:
        for number, scene in self._scenes.items():
            if thing in scene.places and not scene.takes:
                yield number, scene.places[thing]

    def _trials(self, lock: str, key: str, reply: str) -> Iterator[int]:
        for number, scene in self._scenes.items():
            if scene.command == f"unlock {lock} with {key}" and reply in scene.lines:
                yield number

    def _missing(self, fact: HouseFact) -> Iterator[Proof]:
        """The recipe, and for each other choice that it lists, a step that shows it in hand."""
        scenes = self._scenes.items()
        in_hand = [(n, s) for n, s in scenes if s.takes or "You are carrying" in s.text]
        for number, recipe in scenes:
            if recipe.is_recipe and fact.value[0] in recipe.lines:
                others = set(fact.offered).intersection(recipe.lines) - set(fact.value)
                had = ([n for n, scene in in_hand if food in scene.things] for food in others)
                yield from _together([number], *had)

    def _told_by_exits(self, fact: HouseFact) -> Iterator[int]:
        """In a quest, descriptions of the room that a way leads to, whose exits fit one choice."""
        for number, scene in self._scenes.items():
            if scene.room == fact.subject[1] and fact.offered:
                exits = _WAY.findall(" ".join(line for line in scene.lines if line[:2] != "> "))
                if tuple(way for way in fact.offered if names.OPPOSITE[way] in exits) == fact.value:
                    yield number

    def _rooms_of_thing(self, thing: str) -> _Answers:
        for number, place in self._places_of(thing):
            scene = self._scenes[number]
            if place == _FLOOR:
                yield from self._rooms_up_to(number)
                yield from self._rooms_after(number)
            else:
                yield from _with(self._rooms_of([place]), number)
                if scene.stays and not scene.room:
                    yield from _with(self._rooms_up_to(number - 1), number)

    def _rooms_of(self, pieces: Iterable[str]) -> _Answers:
        for number, scene in self._scenes.items():
            if scene.room and not scene.furniture.isdisjoint(pieces):
                yield scene.room, frozenset([number])

    def _rooms_up_to(self, number: int) -> _Answers:
        """Back through steps that were no walks, to a heading or to furniture."""
        run = []
        while scene := self._scenes.get(number):
            run.append(number)
            if scene.room:
                yield scene.room, frozenset(run)
                return
            if found := list(self._rooms_of(scene.furniture)):
                yield from _with(found, *run)
                return
            if not scene.stays:
                return
            number -= 1

    def _rooms_after(self, number: int) -> _Answers:
        """On through steps that were no walks, to furniture or to a known way out."""
        run = [number]
        while scene := self._scenes.get(number := number + 1):
            run.append(number)
            if scene.way and scene.room:
                for room in names.ROOMS:
                    ways = self._ways(room, scene.room)
                    yield from _with(((room, p) for way, p in ways if way == scene.way), *run)
            elif scene.stays and scene.room:
                yield scene.room, frozenset(run)
            elif scene.stays:
                yield from _with(self._rooms_of(scene.furniture), *run)
                continue
            return

    def _ways(self, start: str, end: str) -> _Answers:
        for here, there in ((start, end), (end, start)):
            for number, scene in self._scenes.items():
                if scene.way and scene.room == there:
                    way = scene.way if here == start else names.OPPOSITE[scene.way]
                    rooms = self._rooms_up_to(number - 1)
                    yield from _with(((way, p) for room, p in rooms if room == here), number)


def _each(steps: Iterable[int]) -> Iterator[Proof]:
    return (frozenset([step]) for step in steps)


def _together(*choices: Iterable[int]) -> Iterator[Proof]:
    """Each way to take one step from each."""
    return map(frozenset, product(*choices))


def _with(answers: Iterable[tuple[str, Proof]], *steps: int) -> _Answers:
    return ((answer, proof.union(steps)) for answer, proof in answers)
