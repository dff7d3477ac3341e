"""Chooses a history's questions, when each is asked, and its choices.

The choices are the answers to a group of questions that could all be asked at that moment, and
one of the group is then drawn. So nothing about a choice, such as how often or how lately it
was named, makes it likelier to be right.
"""

import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from twagents.gametext import names
from twagents.suites.house.facts import Askable, Facts
from twagents.suites.house.floor_plan import FloorPlan
from twagents.suites.house.script import Act
from twagents.trace.evidence import NOT_SEEN, HouseFact, Question

ABILITIES = ("where", "update", "earlier", "link", "way", "recipe", "works", "gather", "unseen")
_CHOICES = 4
# These offer "not seen", and `unseen` borrows their wording, so it is right one time in four.
_OFFER_NOT_SEEN = ("where", "update", "link")
_LEAST_DISTANCE = 10
_HOUSES_TRIED = 8
_TRIES = 25

# The first wording uses the game's own words. The second shares only names with the evidence.
_QUESTIONS = {
    "where": (
        "In {house}, where did you see the {0}?",
        "What is the location of the {0} in {house}?",
    ),
    "update": (
        "In {house}, where is the {0} now?",
        "What is the present location of the {0} in {house}?",
    ),
    "earlier": (
        "In {house}, where was the {0} just before you put the {1} {then}?",
        "Which spot in {house} had the {0} when the {1} was relocated to the {2}?",
    ),
    "link": (
        "In {house}, which room is the {0} in now?",
        "Which part of {house} currently has the {0}?",
    ),
    "way": (
        "In {house}, which way do you go from the {0} to the {1}?",
        "Toward which compass point does the {1} lie from the {0} of {house}?",
    ),
    "recipe": (
        "What do the directions of the recipe in {house} say to do with the {0}?",
        "How should the {0} be treated for the dish of {house}?",
    ),
    "reaches": (
        "In {house}, which key did you use to unlock the container that the {0} is in now?",
        "What gave access to the spot where the {0} is stored in {house}?",
    ),
    "fails": (
        "In {house}, which key did you try on the {0} that did not fit the lock?",
        "What was used in vain on the {0} in {house}?",
    ),
    "gather": (
        "In {house}, which {plural} did you see?",
        "Which varieties of {0} were present in {house}?",
    ),
}

Value = tuple[str, ...]


@dataclass(frozen=True)
class _Draft:
    asked: Askable
    values: Sequence[Value]
    worded_as: str


def draw_questions(
    houses: Mapping[str, FloorPlan], acts: Sequence[Act], each: int, seed: int
) -> tuple[Question, ...]:
    """Up to `each` of every ability. A short history may have too little to ask about."""
    rng = random.Random(seed)
    examiner = _Examiner(houses, acts, rng)
    questions: list[Question] = []
    for ability in ABILITIES:
        reworded = rng.sample([number % 3 == 2 for number in range(each)], each)
        for number in range(each):
            share = 0.1 + 0.9 * (number + rng.random()) / each
            for _ in range(_TRIES):
                after = int(share * len(acts))
                if draft := examiner.draft(ability, after, number):
                    questions.append(_question(ability, draft, after, reworded[number], rng))
                    break
                share = min(share + 0.1 * rng.random(), rng.uniform(0.7, 1))
    rng.shuffle(questions)
    questions.sort(key=lambda question: question.after)
    return tuple(
        question.model_copy(update={"id": str(number)})
        for number, question in enumerate(questions, 1)
    )


def _question(
    ability: str, draft: _Draft, after: int, reworded: bool, rng: random.Random
) -> Question:
    fact = draft.asked.fact
    values = rng.sample(draft.values, _CHOICES)
    offered = [fact.model_copy(update={"value": value}) for value in values]
    return Question(
        id="",
        text=_question_text(draft.worded_as, fact, reworded),
        ability=ability,
        after=after,
        evidence=draft.asked.evidence,
        outdated=draft.asked.outdated,
        choices=tuple(map(_choice_text, offered)),
        answer=_choice_text(fact),
        reworded=reworded,
        fact=fact,
    )


class _Examiner:
    def __init__(
        self, houses: Mapping[str, FloorPlan], acts: Sequence[Act], rng: random.Random
    ) -> None:
        self._plans, self._rng = houses, rng
        self._acts: dict[str, list[Act]] = defaultdict(list)
        self._mentions: dict[str, list[int]] = defaultdict(list)
        for act in acts:
            self._acts[act.house].append(act)
            for thing in (*act.shown, *act.handled):
                self._mentions[thing] += [act.number] * act.text.count(thing)
        self._knowledge: dict[str, tuple[int, Facts]] = {}
        self._asked: set[tuple[object, ...]] = set()
        self._ranks: Counter[tuple[int, int]] = Counter()

    def draft(self, ability: str, after: int, number: int) -> _Draft | None:
        # Aiming at a distance spreads the evidence over all of the history so far.
        aim = self._rng.uniform(0, after)
        if ability == "gather":
            return self._gather(after, aim)
        worded_as = _OFFER_NOT_SEEN[number % 3] if ability == "unseen" else ability
        skipped = "fails" if number % 3 else "reaches"
        groups = []
        for house in self._some_houses(after):
            pool = self._pool(house, worded_as, after)
            pool = [one for one in pool if one.fact.relation != skipped]
            if group := self._group(worded_as, pool):
                groups.append(group)
        if not groups:
            return None
        group = min(groups, key=lambda group: abs(fmean(one.last_step for one in group) - aim))
        asked: Askable | None = self._rng.choice(group)
        values = [one.fact.value for one in group] + [()] * (_CHOICES - len(group))
        if asked and ability == "unseen":
            asked = self._never_shown(asked.fact, after)
        return _Draft(asked, values, worded_as) if asked and self._is_new(asked.fact) else None

    def _some_houses(self, after: int) -> list[str]:
        begun = [house for house, acts in self._acts.items() if acts[0].number <= after]
        return self._rng.sample(begun, min(len(begun), _HOUSES_TRIED))

    def _known(self, house: str, after: int) -> Facts:
        count = bisect_right(self._acts[house], after, key=lambda act: act.number)
        if house not in self._knowledge or self._knowledge[house][0] != count:
            known = Facts(self._plans[house], self._acts[house][:count])
            self._knowledge[house] = count, known
        return self._knowledge[house][1]

    def _pool(self, house: str, ability: str, after: int) -> list[Askable]:
        pool = self._known(house, after).askable(ability)
        return [one for one in pool if one.last_step <= after - _LEAST_DISTANCE]

    def _group(self, ability: str, pool: Sequence[Askable]) -> list[Askable] | None:
        """Preferably one that is not used up, and whose answers mislead on each other."""
        size = _CHOICES - (ability in _OFFER_NOT_SEEN)
        groups = []
        for _ in range(12):
            group: list[Askable] = []
            for one in self._rng.sample(pool, len(pool)):
                if len(group) < size and all(_go_together(one.fact, other.fact) for other in group):
                    group.append(one)
            if len(group) == size and any(_topic(one.fact) not in self._asked for one in group):
                groups.append(group)
        return max(groups, key=_temptation, default=None)

    def _is_new(self, fact: HouseFact) -> bool:
        new = _topic(fact) not in self._asked
        self._asked.add(_topic(fact))
        return new

    def _never_shown(self, fact: HouseFact, after: int) -> Askable | None:
        """A thing like the fact's, which only other houses have shown."""
        plan, [thing] = self._plans[fact.house], fact.subject
        kinds = names.VARIETIES.values()
        alike = next((foods for foods in kinds if thing in foods), names.INGREDIENTS)
        absent = [food for food in alike if food not in plan.places]
        absent = [food for food in absent if self._mentioned(food, after)]
        if not absent:
            return None
        subject = (self._rng.choice(absent),)
        return Askable(fact.model_copy(update={"subject": subject, "value": ()}), ())

    def _mentioned(self, thing: str, after: int) -> list[int]:
        return self._mentions[thing][: bisect_right(self._mentions[thing], after)]

    def _gather(self, after: int, aim: float) -> _Draft | None:
        """Each choice leaves out one of four varieties, so that it takes all three to choose.

        These choices answer no other question. Instead, the variety that the house lacks is
        picked so that it takes each rank in turn, by how often, early and lately it was named.
        """
        options = [
            (one, extra, list(self._ranks_of(extra, one.fact.value, after)))
            for house in self._some_houses(after)
            for one in self._pool(house, "gather", after)
            if _topic(one.fact) not in self._asked
            for extra in names.VARIETIES[one.fact.subject[0]]
            if extra not in one.fact.value and self._mentioned(extra, after)
        ]
        if not options:
            return None
        asked, extra, ranks = min(
            options,
            key=lambda option: (
                sum(self._ranks[rank] for rank in option[2])
                + 8 * abs(option[0].last_step - aim) / after
            ),
        )
        self._ranks.update(ranks)
        self._asked.add(_topic(asked.fact))
        four = sorted([*asked.fact.value, extra])
        choices = [tuple(food for food in four if food != left_out) for left_out in four]
        return _Draft(asked, choices, "gather")

    def _ranks_of(self, extra: str, seen: Value, after: int) -> Iterator[tuple[int, int]]:
        mentions = [self._mentioned(thing, after) for thing in (extra, *seen)]
        measures = ((len(steps), steps[0], steps[-1]) for steps in mentions)
        for number, (own, *others) in enumerate(zip(*measures, strict=True)):
            yield number, sum(other < own for other in others)


def _go_together(one: HouseFact, other: HouseFact) -> bool:
    """Their answers differ, and neither question names the answer to the other."""
    return (
        one.value != other.value
        and one.value[0] not in other.subject
        and other.value[0] not in one.subject
    )


def _temptation(group: Sequence[Askable]) -> int:
    """Things seldom stay unseen on a floor, so those that do count as well."""
    answers = {one.fact.value[0] for one in group}
    return sum(bool(one.misleading & answers) + one.is_of_a_drop for one in group)


def _topic(fact: HouseFact) -> tuple[object, ...]:
    """A passage is asked about once, in either direction."""
    value = () if fact.relation == "way" else fact.value
    return fact.house, fact.relation, frozenset(fact.subject), value


def _question_text(ability: str, fact: HouseFact, reworded: bool) -> str:
    wording = _QUESTIONS[fact.relation if ability == "works" else ability][reworded]
    last = fact.subject[-1]
    return wording.format(
        *fact.subject, house=fact.house, then=_in_or_on(last), plural=names.KINDS.get(last)
    )


def _choice_text(fact: HouseFact) -> str:
    match fact.relation, fact.value:
        case _, ():
            return NOT_SEEN
        case "place" | "before", (place,):
            return _in_or_on(place)
        case "recipe", (verb,):
            return f"{verb} it"
        case "way", (way,):
            return way
        case _, (name,):
            return f"the {name}"
    *others, last = (f"the {name}" for name in fact.value)
    return f"{', '.join(others)} and {last}"


def _in_or_on(place: str) -> str:
    return f"{'on' if place in names.SUPPORTERS else 'in'} the {place}"
