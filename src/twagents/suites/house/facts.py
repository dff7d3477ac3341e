"""What can be asked about a house at some moment, and every set of steps that settles it.

This works from the script's own record. `twagents verify` finds the sets again from the text.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, islice, product

from twagents.gametext import names
from twagents.gametext.passages import SENTENCE_END, has_name
from twagents.models.tokens import count_tokens
from twagents.suites.house.floor_plan import VARIETIES_IN_A_HOUSE, FloorPlan, exits_leave_open
from twagents.suites.house.script import Act
from twagents.trace.evidence import HouseFact, Passage

SMALLEST_BUDGET = 128
_LABEL_TOKENS = 12
# What was shown more often than this is not asked about: every trace would list all its sets.
_MOST_SETS = 64
_FAR_APART = 20
_SEVERAL = 3

Proof = dict[int, str]
"""A set of evidence: for each step's number, the name whose sentence matters there, if any."""


@dataclass(frozen=True)
class Askable:
    fact: HouseFact
    evidence: tuple[tuple[Passage, ...], ...]
    """The plainest and shortest set comes first."""
    outdated: tuple[Passage, ...] = ()
    misleading: frozenset[str] = frozenset()
    """The wrong answers that a careless reader of the history would give."""

    @cached_property
    def is_of_a_drop(self) -> bool:
        drops = ("> drop" in passage.text for passage in self.evidence[0])
        return self.fact.relation == "room" and any(drops)

    @cached_property
    def last_step(self) -> int:
        return max(each[-1].step or 0 for each in self.evidence)


class Facts:
    """The steps played so far in one house."""

    def __init__(self, plan: FloorPlan, acts: Sequence[Act]) -> None:
        self._plan, self._house = plan, acts[0].house
        self._acts = {act.number: act for act in acts}
        self._headings: dict[str, list[int]] = defaultdict(list)
        self._rests: dict[str, list[list[Act]]] = defaultdict(list)
        """For each thing and each place where it lay, in order, the steps that show it there."""
        self.naming: dict[str, list[int]] = defaultdict(list)
        """For each thing, the steps that name it."""
        for act in acts:
            if act.has_heading:
                self._headings[act.room].append(act.number)
            for thing in (*act.shown, *act.handled):
                self.naming[thing].append(act.number)
            for thing in act.shown:
                rests = self._rests[thing]
                if not rests or _is_taken(rests[-1]):
                    rests.append([])
                rests[-1].append(act)
        self._found: dict[str, list[Askable]] = {}

    def askable(self, ability: str) -> list[Askable]:
        if ability not in self._found:
            self._found[ability] = [found for found in getattr(self, f"_{ability}")() if found]
        return self._found[ability]

    def _where(self) -> Iterator[Askable | None]:
        for thing, rests in self._lying():
            if len(self.naming[thing]) == 1 and thing != names.COOKBOOK:
                place = _place(thing, rests[-1])
                yield self._askable("place", (thing,), (place,), _each(thing, rests[-1]))

    def _update(self) -> Iterator[Askable | None]:
        for thing, rests in self._lying():
            *former, place = (_place(thing, rest) for rest in rests)
            if len(former) >= _SEVERAL and place in self._plan.furniture:
                proofs = _each(thing, rests[-1])
                yield self._askable("place", (thing,), (place,), proofs, rests[:-1], former)

    def _earlier(self) -> Iterator[Askable | None]:
        """The event is another thing's move, so that only its time leads to the answer."""
        moves = [act for act in self._acts.values() if act.verb in ("put", "insert")]
        for thing, rests in self._rests.items():
            places = [_place(thing, rest) for rest in rests]
            for index, (place, rest) in enumerate(zip(places[:-1], rests, strict=False)):
                events = [
                    act
                    for act in moves
                    if rest[0].number < act.number < rest[-1].number and act.furniture != place
                ]
                if events and len(rests) > _SEVERAL and place in self._plan.furniture:
                    event = events[len(events) // 2]
                    subject = (thing, *event.shown, *event.shown.values())
                    proofs = _joined(_each(thing, rest), _each("", [event]))
                    others = set(places) - {place}
                    yield self._askable("before", subject, (place,), proofs, rests[:index], others)

    def _link(self) -> Iterator[Askable | None]:
        for thing, rests in self._lying():
            *former, room = (rest[0].room for rest in rests)
            if room in former or any(act.has_heading for act in rests[-1]):
                continue
            if (place := _place(thing, rests[-1])) == room:
                proofs = self._rooms_of_drop(rests[-1][0].number)
            else:
                proofs = _joined(_each(thing, rests[-1]), self._rooms_of(place))
            yield self._askable("room", (thing,), (room,), proofs, rests[:-1], former)

    def _way(self) -> Iterator[Askable | None]:
        for start, exits in self._plan.exits.items():
            for way, end in exits.items():
                if exits_leave_open(self._plan.exits, start, end):
                    yield self._askable("way", (start, end), (way,), self._walks(start, end))

    def _recipe(self) -> Iterator[Askable | None]:
        readings = [act for act in self._acts.values() if act.verb == "examine"]
        for food, verb in self._plan.recipe.items():
            yield self._askable("recipe", (food,), (verb,), _each(food, readings))

    def _works(self) -> Iterator[Askable | None]:
        """A player wants a key for what it leads to, so that is how a success is asked."""
        tried = {act.command: act for act in self._acts.values() if act.verb == "unlock"}
        for piece, lock in self._plan.locks.items():
            if failure := tried.get(f"unlock {piece} with {lock.wrong_key}"):
                proofs = _each("", [failure])
                yield self._askable("fails", (piece,), (lock.wrong_key,), proofs, (), [lock.key])
        for thing, rests in self._lying():
            *former, place = (_place(thing, rest) for rest in rests)
            keys = [self._plan.locks[piece].key for piece in former if piece in self._plan.locks]
            if place in self._plan.locks and (lock := self._plan.locks[place]).key not in keys:
                success = tried[f"unlock {place} with {lock.key}"]
                both = _joined(_each(thing, rests[-1]), _each("", [success]))
                wrong = [lock.wrong_key, *keys]
                yield self._askable("reaches", (thing,), (lock.key,), both, rests[:-1], wrong)

    def _gather(self) -> Iterator[Askable | None]:
        for kind, varieties in names.VARIETIES.items():
            seen = tuple(thing for thing in varieties if thing in self.naming)
            steps = [self.naming[thing] for thing in seen]
            if len(seen) < VARIETIES_IN_A_HOUSE or any(
                set(ours) & set(theirs) for ours, theirs in combinations(steps, 2)
            ):
                continue
            if all(max(each) - min(each) >= _FAR_APART for each in product(*steps)):
                proofs = (dict(zip(each, seen, strict=True)) for each in product(*steps))
                yield self._askable("kind", (kind,), seen, proofs)

    def proofs_of_room(self, thing: str) -> list[Proof]:
        """Of the room where it lies on or in a piece of furniture."""
        rest = self._rests[thing][-1]
        rooms = self._rooms_of(_place(thing, rest))
        return _minimal(room | seen for room in rooms for seen in _each(thing, rest))

    def proofs_of_way(self, start: str, end: str) -> list[Proof]:
        return _minimal(self._walks(start, end))

    def _lying(self) -> Iterator[tuple[str, list[list[Act]]]]:
        return ((thing, rests) for thing, rests in self._rests.items() if not _is_taken(rests[-1]))

    def _rooms_of(self, piece: str) -> list[Proof]:
        """Every description of a room names all its furniture."""
        return [{number: piece} for number in self._headings[self._plan.furniture[piece]]]

    def _rooms_at(self, number: int) -> list[Proof]:
        """What tells the room of a step: the steps back to a heading, or to furniture."""
        run = {number: ""}
        while not (act := self._acts[number]).has_heading:
            if act.furniture:
                return list(_joined([run], self._rooms_of(act.furniture)))
            number -= 1
            run[number] = ""
        return [run]

    def _rooms_of_drop(self, number: int) -> Iterator[Proof]:
        """The steps after it tell the room too, by its furniture or by the way out."""
        yield from self._rooms_at(number)
        room, run = self._acts[number].room, {number: ""}
        while act := self._acts.get(number := number + 1):
            run[number] = ""
            if act.furniture:
                yield from _joined([run], self._rooms_of(act.furniture))
                return
            if act.room != room:
                yield from _joined([run], self._walks(room, act.room))
                return

    def _walks(self, start: str, end: str) -> Iterator[Proof]:
        """Through the passage, in either direction."""
        for here, there in ((start, end), (end, start)):
            for number in self._headings[there]:
                if self._acts[number].verb == "go" and self._acts[number - 1].room == here:
                    yield from _joined([{number: ""}], self._rooms_at(number - 1))

    def _askable(
        self,
        relation: str,
        subject: tuple[str, ...],
        value: tuple[str, ...],
        proofs: Iterable[Proof],
        outdated: Sequence[Sequence[Act]] = (),
        misleading: Iterable[str] = (),
    ) -> Askable | None:
        found = list(islice(proofs, 4 * _MOST_SETS))
        if len(found) == 4 * _MOST_SETS or not 0 < len(found := _minimal(found)) <= _MOST_SETS:
            return None
        sets = [tuple(self._passage(*entry) for entry in sorted(proof.items())) for proof in found]
        sets.sort(key=_cost)
        if relation == "before":
            # What a thing's place was at an event is plainest from a step before the event.
            sets.sort(key=lambda passages: subject[0] not in passages[0].text)
        if _cost(sets[0]) > SMALLEST_BUDGET:
            return None
        return Askable(
            HouseFact(house=self._house, relation=relation, subject=subject, value=value),
            tuple(sets),
            tuple(self._passage(act.number, subject[0]) for rest in outdated for act in rest),
            frozenset(misleading),
        )

    def _passage(self, number: int, name: str) -> Passage:
        return Passage(text=_excerpt(self._acts[number].text, name), step=number)


@lru_cache(maxsize=4096)
def _excerpt(step: str, name: str) -> str:
    """The lines of a step that matter. They begin with its house and its command."""
    house, command, first, *sentences = SENTENCE_END.split(step)
    if "Directions:" in sentences:
        first, *sentences = sentences[sentences.index("Directions:") :]
    elif not first.startswith("-= "):
        return step
    naming = [line for line in sentences if name and has_name(line, name) and line[-1] != "?"]
    return "\n".join([house, command, first, *naming[:1]])


def _place(thing: str, rest: Sequence[Act]) -> str:
    return rest[0].shown[thing]


def _is_taken(rest: Sequence[Act]) -> bool:
    return rest[-1].verb == "take"


def _each(name: str, acts: Iterable[Act]) -> list[Proof]:
    return [{act.number: name} for act in acts]


def _joined(these: Iterable[Proof], those: Iterable[Proof]) -> Iterator[Proof]:
    return (this | that for this, that in product(these, those))


def _minimal(proofs: Iterable[Proof]) -> list[Proof]:
    kept: list[Proof] = []
    for proof in sorted(proofs, key=len):
        if not any(smaller.keys() <= proof.keys() for smaller in kept):
            kept.append(proof)
    return kept


def _cost(passages: Sequence[Passage]) -> int:
    return sum(count_tokens(passage.text) + _LABEL_TOKENS for passage in passages)
