"""Decides whether recalled texts settle a question of guided cooking. See docs/quests.md."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from twagents.gametext import names
from twagents.reader.claims import Verdict
from twagents.reader.house.claims import Claim, read_claims
from twagents.reader.house.coding import named, plain_words
from twagents.reader.house.inference import Moment
from twagents.reader.house.reader import HouseReader
from twagents.reader.house.scenes import Scene
from twagents.trace.events import Item
from twagents.trace.evidence import HouseFact

_HERE = "the quest's house"
_ARTICLES = re.compile(r"\b(?:a|an|the|some|my|your) ")
_FOODS = r"(?P<foods>T\d+(?: (?:\n |, |and )*T\d+)*\b)"
_NEEDED = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:ingredients?|missing|needs?|needed|requires?|calls for|gather) "
        rf"(?:(?:to (?:get|take|find|fetch)|for (?:recipe|meal)|needed|is|are|include|:|\n) )*"
        rf"{_FOODS}",
        rf"{_FOODS} (?:is |are )?(?:still )?(?:missing|needed|required|ingredients?)\b",
    )
]
_TAKEN = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"(?:^ ?|> |\b(?:you|i|player) )(?:(?:have|has|ve|are|am|is|already|now) )*"
        rf"(?:take|takes|took|taken|picked up|got|have|has|carrying|holding|inventory) "
        rf"(?:[:\n] )*{_FOODS}",
        rf"{_FOODS} (?:(?:is|are|was|were|has|have|been|already|now|:) )*(?:taken|in inventory)\b",
    )
]
_UNSURE = re.compile(r"\b(?:not|no|never|or|if|whether|maybe|may|might|perhaps|probably)\b|n't|\?")
_FORMS = {form: verb for verb, done in names.PREPARATIONS.items() for form in (verb, done)}
_AND_THEN = re.compile(rf"(T\d+)((?: (?:,|and|then))+ (?:{'|'.join(_FORMS)})) it\b")


class QuestReader(HouseReader):
    """A quest has one house, so a text need not name it."""

    def __init__(self, steps: Mapping[int, str]) -> None:
        super().__init__(steps)
        self._houses, self._first = {}, min(steps, default=0)

    def settles(self, fact: HouseFact, items: Iterable[Item], disputes: bool = True) -> Verdict:
        items = list(items)
        if fact.relation == "missing":
            return self._missing(fact, self._moments("", items), disputes)
        if fact.relation in names.METHODS:
            return self._method(fact, self._moments("", items), disputes)
        if any(self._told_by_exits(fact, items)):
            (start, end), [way] = fact.subject, fact.value
            items.append(Item(text=f"The {end} is {way} of the {start}."))
        return super().settles(fact, items, disputes)

    def evidence(self, fact: HouseFact, items: Iterable[Item]) -> set[frozenset[int]]:
        items = list(items)
        if fact.relation in ("room", "way"):
            by_exits = {frozenset([it.time]) for it in self._told_by_exits(fact, items)}
            return super().evidence(fact, items) | by_exits
        if self.settles(fact, items) is not Verdict.YES:
            return set()
        # A recipe is read once and a food is taken once, so there is one set.
        rests = ((it, [other for other in items if other is not it]) for it in items)
        needed = (it for it, rest in rests if self.settles(fact, rest) is not Verdict.YES)
        return {frozenset(it.steps[0] for it in needed)}

    def _moments(self, house: str, items: Iterable[Item]) -> list[Moment]:
        """Without what is labelled as of an earlier quest of the series."""
        ours = (it for it in items if not it.steps or max(it.steps) >= self._first)
        moments = super()._moments(house, ours)
        return [replace(it, scene=replace(it.scene, house=_HERE)) for it in moments]

    def _told_by_exits(self, fact: HouseFact, items: Sequence[Item]) -> Iterator[Moment]:
        """Whole descriptions of the room that a way leads to, whose exits fit only the answer."""
        if fact.relation != "way":
            return
        for moment in self._moments("", items):
            scene = moment.scene
            has_heading = any(it.startswith("-= ") for it in scene.sentences)
            is_whole = has_heading and any(it.endswith(scene.words) for it in self._whole_steps)
            if scene.room == fact.subject[1] and is_whole:
                exits = named(" ".join(it for it in scene.sentences if it[0] != ">"), "D")
                if tuple(it for it in fact.offered if names.OPPOSITE[it] in exits) == fact.value:
                    yield moment

    def _missing(self, fact: HouseFact, moments: Sequence[Moment], disputes: bool) -> Verdict:
        """The answer must be the one choice that is said to be needed and not to be taken."""
        needed: set[str] = set()
        taken: set[str] = set()
        open_to_doubt = set()
        for moment in moments:
            text = _ARTICLES.sub(
                "", " \n ".join(it for it in moment.scene.sentences if not _UNSURE.search(it))
            )
            needs = _foods(_NEEDED, text) | {it.subject[0] for it in _directions(moment.scene)}
            takes = _foods(_TAKEN, text)
            needed, taken = needed | needs, taken | takes
            lying = {
                it.subject[0] for it in moment.scene.claims if it.relation in ("place", "room")
            }
            own = named(" ".join(self._own(moment.scene)), "T")
            open_to_doubt |= set(own) - needs - takes - lying
        [answer] = fact.value
        rivals = needed.intersection(fact.offered) - taken - {answer} if disputes else set()
        if answer in taken or rivals - open_to_doubt:
            return Verdict.NO
        if answer in needed and not rivals:
            return Verdict.YES
        return Verdict.UNKNOWN if answer in needed | open_to_doubt else Verdict.NO

    def _method(self, fact: HouseFact, moments: Sequence[Moment], disputes: bool) -> Verdict:
        """A direction to cut says nothing of how to cook."""
        said = {
            (claim.value, claim.denied)
            for moment in moments
            for claim in _directions(moment.scene)
            if claim.subject == fact.subject and claim.value in fact.offered
        }
        [answer] = fact.value
        if (answer, False) in said:
            disputed = any(denied == (verb == answer) for verb, denied in said)
            return Verdict.NO if disputed and disputes else Verdict.YES
        for moment in moments if not said else ():
            own = " ".join(self._own(moment.scene))
            verbs = {_FORMS.get(word) for word in own.split()}.intersection(fact.offered)
            if verbs == {answer} and fact.subject[0] in named(own):
                return Verdict.UNKNOWN
        return Verdict.NO

    def _own(self, scene: Scene) -> list[str]:
        """The sentences that a memory wrote."""
        return [it for it in scene.sentences if plain_words(it) not in self._all_words]


def _foods(patterns: Sequence[re.Pattern[str]], text: str) -> set[str]:
    return {
        food for it in patterns for match in it.finditer(text) for food in named(match["foods"])
    }


def _directions(scene: Scene) -> Iterator[Claim]:
    """Nothing is asked after it is done, so "dice the leek" is a direction wherever it stands."""
    for sentence in scene.sentences:
        if not sentence.startswith(">") and not sentence.endswith("?"):
            claims = read_claims(_AND_THEN.sub(r"\1\2 \1", sentence), in_recipe=True) or []
            yield from (claim for claim in claims if claim.relation == "recipe")
