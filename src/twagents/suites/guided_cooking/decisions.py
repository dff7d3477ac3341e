"""The points of a quest at which the script's next move takes memory, and what settles each.

The choices of a decision were equally likely to be right when the quest was drawn, and the
latest steps tell none of them apart. `twagents verify` finds the evidence again from the text.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from twagents.gametext import names
from twagents.suites.guided_cooking.quest import Errand, Quest
from twagents.suites.guided_cooking.script import command_for
from twagents.suites.house.facts import Facts, Proof
from twagents.suites.house.script import Act
from twagents.trace.evidence import HouseFact

WIDEST_WINDOW = 3
"""No decision can be made from this many of the latest steps."""
WHOLE_STEP, INGREDIENTS = "whole step", "ingredients"
"""In a `Proof`, in place of a name."""
_MOST_CHOICES = 4


@dataclass(frozen=True)
class Decision:
    after: int
    fact: HouseFact
    proofs: list[Proof]
    """The plainest comes first."""


def find_decisions(quest: Quest, acts: Sequence[Act], rng: random.Random) -> list[Decision]:
    reading = next(act.number for act in acts if act.verb == "examine")
    takes = {thing: act.number for act in acts if act.verb == "take" for thing in act.shown}
    # The script sets out for an ingredient when it has taken the last thing, or read the recipe.
    departures = {
        max([reading, *(step for step in takes.values() if step < takes[errand.food])]): errand
        for errand in quest.errands
    }
    decisions: list[Decision] = []
    for after in range(reading, len(acts) - 1):
        point = _Point(quest, acts[: after + 1], reading, rng)
        if errand := departures.get(after):
            decisions += (*point.missing(errand), *point.room(errand))
        decisions += (*point.way(acts[after + 1]), *point.method(acts[after + 1]))
    return decisions


class _Point:
    """The quest after some step."""

    def __init__(self, quest: Quest, acts: Sequence[Act], reading: int, rng: random.Random) -> None:
        self._quest, self._acts, self._reading, self._rng = quest, acts, reading, rng
        self._window = acts[-WIDEST_WINDOW:]

    def missing(self, errand: Errand) -> Iterator[Decision]:
        """The other choices are ingredients in hand, and foods that the recipe does not name."""
        named = {thing for act in self._window for thing in (*act.shown, *act.handled)}
        had = {
            food: act.number
            for act in self._acts
            if act.verb in ("take", "inventory")
            for food in (*act.shown, *act.handled)
            if food in self._quest.directions and food not in named
        }
        unfit = {*named, *self._quest.directions, names.COOKBOOK, names.KNIFE}
        spare = [food for food in self._quest.house.places if food not in unfit]
        others = (self._shuffled(list(had))[:2] + self._shuffled(spare))[: _MOST_CHOICES - 1]
        proof = {self._reading: INGREDIENTS} | {had[food]: "" for food in others if food in had}
        if errand.food not in named:
            yield from self._decision("missing", (), errand.food, others, [proof])

    def room(self, errand: Errand) -> Iterator[Decision]:
        others = self._shuffled([room for room in errand.might_be_in if room != errand.room])
        proofs = Facts(self._quest.house, self._acts).proofs_of_room(errand.food)
        yield from self._decision("room", (errand.food,), errand.room, others, proofs)

    def way(self, coming: Act) -> Iterator[Decision]:
        """At a fork. A player sees the exits, and knows those that it has just used."""
        if coming.verb != "go":
            return
        exits, here, there = self._quest.house.exits, self._acts[-1].room, coming.room
        lately = {act.room for act in self._acts[-WIDEST_WINDOW - 1 :]}
        ways = [way for way, room in exits[here].items() if room not in lately]
        if (answer := coming.command.removeprefix("go ")) not in ways:
            return
        proofs = Facts(self._quest.house, self._acts).proofs_of_way(here, there)
        if sum(names.OPPOSITE[way] in exits[there] for way in ways) == 1:
            seen = (act for act in self._acts if act.has_heading and act.room == there)
            proofs += ({act.number: WHOLE_STEP} for act in seen)
        others = [way for way in ways if way != answer]
        yield from self._decision("way", (here, there), answer, others, proofs)

    def method(self, coming: Act) -> Iterator[Decision]:
        for food in coming.handled:
            for method, verbs in names.METHODS.items():
                for verb in (verb for verb in verbs if command_for(verb, food) == coming.command):
                    others = [other for other in verbs if other != verb]
                    proof = {self._reading: f"{verb} the {food}"}
                    yield from self._decision(method, (food,), verb, others, [proof])

    def _decision(
        self,
        relation: str,
        subject: tuple[str, ...],
        answer: str,
        others: list[str],
        proofs: list[Proof],
    ) -> Iterator[Decision]:
        if others and all(min(proof) < self._window[0].number for proof in proofs):
            offered = tuple(self._shuffled([answer, *others[: _MOST_CHOICES - 1]]))
            fact = HouseFact(
                house="", relation=relation, subject=subject, value=(answer,), offered=offered
            )
            yield Decision(self._acts[-1].number, fact, proofs)

    def _shuffled(self, items: list[str]) -> list[str]:
        return self._rng.sample(items, len(items))
