"""What follows from scenes of one house, and from which of them. docs/house.md has the rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

from twagents.gametext import names
from twagents.reader.house.claims import FLOOR, PAST, Claim
from twagents.reader.house.scenes import Scene
from twagents.trace.evidence import HouseFact

# Far more than a question lists. A memory that repeats itself could make millions.
_MOST_PROOFS = 1000
STEPS = -1
"""The clock of step numbers. Scenes with no number are ordered within their own item at most."""


@dataclass(frozen=True, eq=False)
class Moment:
    scene: Scene
    clock: int
    time: int
    exact: bool = True
    """The scene is this one step, so that the next number is the next thing that happened."""


Proof = frozenset[Moment]
_Placed = tuple[Claim, Moment]
_Found = Iterator[tuple[str, Proof]]


class Inference:
    def __init__(self, moments: Iterable[Moment]) -> None:
        self._moments = list(moments)
        self._at = {(it.clock, it.time): it for it in self._moments if it.exact}
        self._claims: dict[str, list[_Placed]] = defaultdict(list)
        for moment in self._moments:
            scene = moment.scene
            for claim in scene.claims:
                self._claims[claim.subject[0]].append((claim, moment))
            if scene.trial and scene.outcome:
                lock, key = scene.trial
                self._claims[lock].append((Claim(scene.outcome, (lock,), key), moment))

    def proofs(self, fact: HouseFact) -> tuple[list[Proof], list[Proof]]:
        """The sets of scenes that give the fact, and those of them that nothing else disputes."""
        first, value = fact.subject[0], fact.value[0]
        match fact.relation:
            case "place":
                return self._place(first, value)
            case "room":
                return self._room(first, value)
            case "before":
                return self._before(fact)
            case "kind":
                return self._kind(first, fact.value)
            case "reaches":
                return self._reaches(fact)
            case "way":
                return self._only(fact, self._ways(*fact.subject))
        return self._only(fact, self._stated(fact.relation, fact.subject))

    def _only(self, fact: HouseFact, answers: _Found) -> tuple[list[Proof], list[Proof]]:
        """For what never changes, so that any other answer disputes it."""
        found, first, value = list(answers), fact.subject[0], fact.value[0]
        right = [proof for answer, proof in found if answer == value]
        contrary = {"fits": "fails", "fails": "fits"}.get(fact.relation)
        denied = any(
            claim.value == value
            and claim.subject == fact.subject
            and claim.relation == (fact.relation if claim.denied else contrary)
            for claim, _ in self._claims[first]
        )
        return right, [] if denied or len(right) < len(found) else right

    def _about(self, name: str, *relations: str) -> list[_Placed]:
        return [it for it in self._claims[name] if it[0].relation in relations and not it[0].denied]

    def _stated(self, relation: str, subject: tuple[str, ...]) -> _Found:
        for claim, moment in self._about(subject[0], relation):
            if claim.subject == subject:
                yield claim.value, frozenset([moment])

    def _is_taken_back(self, placed: _Placed) -> bool:
        claim = placed[0]
        return any(
            it[0].value == claim.value
            and (it[0].denied or it[0].relation == "left")
            and not _is_later(placed, it)
            for it in self._claims[claim.subject[0]]
        )

    def _place(self, thing: str, place: str) -> tuple[list[Proof], list[Proof]]:
        claims = self._about(thing, "place")
        right = [it for it in claims if it[0].value == place]
        sure = [
            it
            for it in right
            if all(_follows(it, other) for other in claims if other[0].value != place)
            and not self._is_taken_back(it)
        ]
        return [frozenset([it[1]]) for it in right], [frozenset([it[1]]) for it in sure]

    def _room(self, thing: str, room: str) -> tuple[list[Proof], list[Proof]]:
        claims = self._about(thing, "place", "room")
        found = [list(self._rooms_of_claim(*it)) for it in claims]
        rooms = [{answer for answer, _ in each} for each in found]
        right: list[Proof] = []
        sure: list[Proof] = []
        for placed, each in zip(claims, found, strict=True):
            proofs = [proof for answer, proof in each if answer == room]
            right += proofs
            # A piece of furniture in an unknown room may stand in the room that is named.
            disputed = any(
                not _follows(placed, other)
                and its_rooms != {room}
                and (its_rooms or placed[0].relation == "place")
                and (its_rooms or other[0].value != placed[0].value or other[0].value == FLOOR)
                for other, its_rooms in zip(claims, rooms, strict=True)
            )
            if not disputed and not self._is_taken_back(placed):
                sure += proofs
        return right, sure

    def _before(self, fact: HouseFact) -> tuple[list[Proof], list[Proof]]:
        """The thing's nearest known place, before the event or else after it."""
        (thing, moved, onto), (place,) = fact.subject, fact.value
        claims = self._about(thing, "place", "left")
        others = [it for it in claims if it[0].value != place]
        stated = list(self._stated("before", fact.subject))
        right = [proof for answer, proof in stated if answer == place]
        sure, disputed = list(right), len(right) < len(stated)
        events = [it for it in self._about(moved, "put") if it[0].value == onto]
        for placed, event in product(claims, events):
            if placed[0].value != place:
                continue
            right.append(frozenset([placed[1], event[1]]))
            if _is_later(event, placed):
                nearest = all(_is_later(placed, it) or _is_later(it, event) for it in others)
            else:
                taken = [it for it in others if it[0].relation == "left" and _is_later(event, it)]
                nearest = _is_later(placed, event) and all(
                    _is_later(it, placed)
                    or any(_is_later(end, it) or end[1] is it[1] for end in taken)
                    for it in others
                )
            if nearest:
                sure.append(right[-1])
        return right, [] if disputed else sure

    def _reaches(self, fact: HouseFact) -> tuple[list[Proof], list[Proof]]:
        [thing] = fact.subject
        stated = list(self._stated("reaches", fact.subject))
        right, sure = map(list, self._only(fact, iter(stated)))
        disputed = len(sure) < len(stated)
        for lock in {claim.value for claim, _ in self._about(thing, "place")}:
            fits = fact.model_copy(update={"relation": "fits", "subject": (lock,)})
            for proofs, places, keys in zip(
                (right, sure), self._place(thing, lock), self.proofs(fits), strict=True
            ):
                proofs += (place | key for place, key in product(places, keys))
        return right, [] if disputed else sure

    def _kind(self, kind: str, members: tuple[str, ...]) -> tuple[list[Proof], list[Proof]]:
        seen = {
            thing: {moment for _, moment in self._about(thing, "place", "left", "room", "seen")}
            for thing in names.VARIETIES[kind]
        }
        sightings = product(*(seen[it] for it in members))
        right = [frozenset(each) for each in islice(sightings, _MOST_PROOFS)]
        return right, [] if any(seen[it] for it in seen if it not in members) else right

    def _rooms_of_claim(self, claim: Claim, moment: Moment) -> _Found:
        if claim.relation == "room":
            yield claim.value, frozenset([moment])
        elif claim.value == FLOOR:
            yield from self._rooms_up_to(moment)
            yield from self._rooms_after(moment)
        else:
            yield from _with(self._rooms_of([claim.value]), moment)
            if moment.scene.stays and not moment.scene.room:
                yield from _with(self._rooms_up_to(self._next(moment, -1)), moment)

    def _rooms_of(self, pieces: Iterable[str]) -> _Found:
        for piece in pieces:
            yield from self._stated("room", (piece,))
            for moment in self._moments:
                if moment.scene.room and piece in moment.scene.furniture:
                    yield moment.scene.room, frozenset([moment])

    def _next(self, moment: Moment, by: int) -> Moment | None:
        return self._at.get((moment.clock, moment.time + by)) if moment.exact else None

    def _rooms_up_to(self, moment: Moment | None) -> _Found:
        """Back through steps that were no moves, to a heading or to furniture."""
        run: list[Moment] = []
        while moment:
            run.append(moment)
            if moment.scene.room:
                yield moment.scene.room, frozenset(run)
                return
            if found := list(self._rooms_of(moment.scene.furniture)):
                yield from _with(found, *run)
                return
            moment = self._next(moment, -1) if moment.scene.stays else None

    def _rooms_after(self, start: Moment) -> _Found:
        """On through steps that were no moves, to furniture or to a known way out."""
        run = [start]
        while moment := self._next(run[-1], 1):
            run.append(moment)
            scene = moment.scene
            if scene.way and scene.room:
                for room in names.ROOMS:
                    ways = self._ways(room, scene.room)
                    yield from _with(((room, it) for way, it in ways if way == scene.way), *run)
            elif scene.stays and scene.room:
                yield scene.room, frozenset(run)
            elif scene.stays:
                yield from _with(self._rooms_of(scene.furniture), *run)
                continue
            return

    def _ways(self, start: str, end: str) -> _Found:
        for here, there in ((start, end), (end, start)):
            found = list(self._stated("way", (here, there)))
            for moment in self._moments:
                if (way := moment.scene.way) and moment.scene.room == there:
                    rooms = self._rooms_up_to(self._next(moment, -1))
                    found += _with(((way, proof) for room, proof in rooms if room == here), moment)
            yield from ((way if here == start else names.OPPOSITE[way], it) for way, it in found)


def without_recipes(moment: Moment) -> Moment:
    """A line such as "dice the carrot" is a recipe's only where the scene says so."""
    scene = moment.scene
    if scene.is_recipe or all(claim.relation != "recipe" for claim in scene.claims):
        return moment
    claims = [claim for claim in scene.claims if claim.relation != "recipe"]
    return replace(moment, scene=replace(scene, claims=claims))


def _with(found: Iterable[tuple[str, Proof]], *moments: Moment) -> _Found:
    return ((answer, proof.union(moments)) for answer, proof in found)


def _is_later(one: _Placed, other: _Placed) -> bool:
    return one[1].clock == other[1].clock and one[1].time > other[1].time


def _follows(one: _Placed, other: _Placed) -> bool:
    """By their steps, or else by their words. A note may be written late and still say "was"."""
    if _is_later(other, one):
        return other[0].tense == PAST < one[0].tense
    return _is_later(one, other) or one[0].tense > other[0].tense
