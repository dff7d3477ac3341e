"""The script that lives in the houses. It knows each floor plan, and so what each step shows."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from twagents.game.interpreter import Interpreter
from twagents.gametext import names
from twagents.models.tokens import count_tokens
from twagents.suites.house.floor_plan import FloorPlan

_HANDS = 4
_VISIT_TOKENS = 1600


@dataclass(frozen=True)
class Act:
    """One step, with what it tells a player."""

    command: str
    room: str
    """Where the player is afterwards."""
    furniture: str | None = None
    """The piece that the command names."""
    shown: Mapping[str, str] = field(default_factory=dict)
    """Each thing whose place the step gives: a piece of furniture, or a room for its floor."""
    handled: tuple[str, ...] = ()
    """Things that the step names without a place."""
    has_heading: bool = False
    """It describes the room, under the room's name."""
    house: str = ""
    number: int = 0
    text: str = ""

    @property
    def verb(self) -> str:
        return self.command.partition(" ")[0]


def live(
    houses: Mapping[str, FloorPlan], engines: Mapping[str, Interpreter], tokens: int, seed: int
) -> list[Act]:
    """Plays for `tokens` tokens. Both mappings go by the house's name."""
    rng = random.Random(seed)
    residents = {name: _Resident(plan, rng) for name, plan in houses.items()}
    days = {name: resident.days() for name, resident in residents.items()}
    acts: list[Act] = []
    spent = 0
    for house, until in _visits(list(houses), tokens, rng):
        while spent < until:
            arrives = not acts or acts[-1].house != house
            act = residents[house].view("look") if arrives else next(days[house])
            text = f"{house}\n> {act.command}\n{engines[house].send(act.command).text}"
            acts.append(replace(act, house=house, number=len(acts), text=text))
            spent += count_tokens(text)
    return acts


def _visits(houses: list[str], tokens: int, rng: random.Random) -> Iterator[tuple[str, int]]:
    """Each visit's house, and the token at which it ends.

    A house has its season, so that some facts lie far back and are never shown again.
    """
    count = max(2 * len(houses), tokens // _VISIT_TOKENS)
    # With few houses, each is needed for its share of the questions.
    weights = [rng.lognormvariate(0, min(0.7, 0.04 * len(houses))) for _ in houses]
    visits = sorted(
        (number / len(houses) + rng.gauss(0, 0.25), house, rng.uniform(0.5, 1.5))
        for number, (house, weight) in enumerate(zip(houses, weights, strict=True))
        for _ in range(max(2, round(count * weight / sum(weights))))
    )
    whole, so_far = sum(length for *_, length in visits), 0.0
    for _, house, length in visits:
        so_far += length
        yield house, round(tokens * so_far / whole)


class _Resident:
    """Potters about one house. It heeds no recipe, so that what it does gives none away."""

    def __init__(self, plan: FloorPlan, rng: random.Random) -> None:
        self._plan, self._rng = plan, rng
        self._room = next(iter(plan.exits))
        self._entered = Counter([self._room])
        self._places = dict(plan.places)
        self._former = {name: {place, plan.furniture[place]} for name, place in plan.places.items()}
        """A thing never goes back to a place, or an outdated statement could be right by luck."""
        containers = [piece for piece in plan.furniture if piece in names.CONTAINERS]
        self._disused = rng.sample(containers, 5)
        """It looks into these once."""
        handy = [thing for thing, place in plan.places.items() if place not in self._disused]
        self._portable = {*rng.sample(handy, min(10, len(handy))), names.KNIFE} - {names.COOKBOOK}
        self._carried: list[str] = []
        self._open = set(names.SUPPORTERS)
        self._locked = set(plan.locks)
        self._done: set[tuple[str, str]] = set()

    def days(self) -> Iterator[Act]:
        """Each act changes the state before it is yielded, since a visit may end on any."""
        while True:
            yield from self._tidy()
            yield from self._drop()
            for piece in self._rng.sample(pieces := self._pieces(), len(pieces)):
                yield from self._cook(piece) if piece in names.COOKERS else self._use(piece)
            yield from self._potter()
            yield from self._drop()
            exits = self._plan.exits[self._room]
            way = min(exits, key=lambda way: self._visited(exits[way]) + 2 * self._rng.random())
            self._room = exits[way]
            self._entered[self._room] += 1
            yield self.view(f"go {way}")

    def view(self, command: str) -> Act:
        in_sight = [self._room, *(piece for piece in self._pieces() if piece in self._open)]
        return Act(command, self._room, shown=self._lying(*in_sight), has_heading=True)

    def _visited(self, room: str) -> float:
        return self._entered[room] / len(self._plan.exits[room])

    def _use(self, piece: str) -> Iterator[Act]:
        if piece in self._locked:
            yield from self._try_keys(piece)
        if piece in self._locked:
            return
        portable = (thing for thing in self._lying(piece) if thing in self._portable)
        taken = [thing for thing in portable if self._maybe(0.8)]
        left = [thing for thing in self._carried if self._belongs(thing, piece)]
        if piece not in self._open:
            if not (self._first_time("open", piece) or taken or left):
                return
            self._open.add(piece)
            yield Act(f"open {piece}", self._room, piece, self._lying(piece))
        for thing in left:
            self._put_down(thing, piece)
            verb, joint = ("put", "on") if piece in names.SUPPORTERS else ("insert", "into")
            yield Act(f"{verb} {thing} {joint} {piece}", self._room, piece, {thing: piece})
        for thing in taken[: _HANDS - len(self._carried)]:
            self._pick_up(thing)
            yield Act(f"take {thing} from {piece}", self._room, piece, {thing: piece})
        if self._places[names.COOKBOOK] == piece and (
            self._first_time("read", piece) or self._maybe(0.05)
        ):
            yield Act(f"examine {names.COOKBOOK}", self._room)
        if piece in names.CONTAINERS and (piece in self._disused or self._maybe(0.7)):
            self._open.remove(piece)
            yield Act(f"close {piece}", self._room, piece)

    def _belongs(self, thing: str, piece: str) -> bool:
        new = piece not in self._former[thing] and piece not in self._disused
        return new and self._maybe(0.15 if thing == names.KNIFE else 0.8)

    def _try_keys(self, piece: str) -> Iterator[Act]:
        lock = self._plan.locks[piece]
        if self._first_time("try", piece):
            yield Act(f"unlock {piece} with {lock.wrong_key}", self._room, piece)
            if self._maybe(0.3):
                return
        self._locked.remove(piece)
        yield Act(f"unlock {piece} with {lock.key}", self._room, piece)

    def _cook(self, cooker: str) -> Iterator[Act]:
        for food in self._foods_in_hand():
            if self._maybe(0.5) and self._first_time("cook", food):
                yield Act(f"cook {food} with {cooker}", self._room, cooker, handled=(food,))

    def _tidy(self) -> Iterator[Act]:
        for thing in self._lying(self._room):
            if len(self._carried) < _HANDS and self._maybe(0.7):
                self._pick_up(thing)
                yield Act(f"take {thing}", self._room, shown={thing: self._room})

    def _drop(self) -> Iterator[Act]:
        room = self._room
        for thing in list(self._carried):
            if room not in self._former[thing] and self._maybe(0.15):
                self._put_down(thing, room)
                yield Act(f"drop {thing}", room, shown={thing: room})

    def _potter(self) -> Iterator[Act]:
        room, rng = self._room, self._rng
        for food in self._foods_in_hand():
            if names.KNIFE in self._carried and self._maybe(0.5) and self._first_time("cut", food):
                verb = rng.choice(("chop", "dice", "slice"))
                yield Act(f"{verb} {food} with {names.KNIFE}", room, handled=(food, names.KNIFE))
        walls = [way for way in names.OPPOSITE if way not in self._plan.exits[room]]
        if walls and self._maybe(0.08):
            yield Act(f"go {rng.choice(walls)}", room)
        if self._maybe(0.04):
            piece = rng.choice(self._pieces())
            yield Act(f"take {piece}", room, piece)
        if self._maybe(0.04):
            yield Act("inventory", room, handled=tuple(self._carried))

    def _pieces(self) -> list[str]:
        return [piece for piece, room in self._plan.furniture.items() if room == self._room]

    def _lying(self, *places: str) -> dict[str, str]:
        return {thing: place for thing, place in self._places.items() if place in places}

    def _foods_in_hand(self) -> list[str]:
        return [thing for thing in self._carried if thing != names.KNIFE]

    def _pick_up(self, thing: str) -> None:
        del self._places[thing]
        self._carried.append(thing)

    def _put_down(self, thing: str, place: str) -> None:
        self._carried.remove(thing)
        self._places[thing] = place
        self._former[thing] |= {place, self._room}

    def _maybe(self, chance: float) -> bool:
        return self._rng.random() < chance

    def _first_time(self, deed: str, name: str) -> bool:
        first = (deed, name) not in self._done
        self._done.add((deed, name))
        return first
