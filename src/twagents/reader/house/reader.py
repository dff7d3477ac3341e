"""Decides whether recalled texts settle a question of the `house` suite."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise

from twagents.reader.claims import Verdict
from twagents.reader.house.coding import named, plain_words
from twagents.reader.house.inference import STEPS, Inference, Moment, without_recipes
from twagents.reader.house.scenes import Scene, read_scenes
from twagents.trace.events import Item
from twagents.trace.evidence import HouseFact

_TEXTS_KEPT = 8192


class HouseReader:
    """Built once for a history, from the text of each step by its number."""

    def __init__(self, steps: Mapping[int, str]) -> None:
        self._steps = steps
        self._houses = {text: text.partition("\n")[0] for text in steps.values()}
        self._scenes = lru_cache(_TEXTS_KEPT)(read_scenes)

    def settles(self, fact: HouseFact, items: Iterable[Item], disputes: bool = True) -> Verdict:
        """Without `disputes`: whether they give the answer, whatever else they give."""
        if not fact.value:
            return Verdict.NO

        def prove(moments: Iterable[Moment]) -> tuple[bool, bool]:
            proofs, undisputed = Inference(moments).proofs(fact)
            return bool(proofs), bool(undisputed if disputes else proofs)

        moments = self._moments(fact.house, items)
        stated, settled = prove(without_recipes(it) for it in moments if it.scene.house)
        if settled:
            return Verdict.YES
        if stated:
            return Verdict.NO
        # Text that names no house may be of this one, unless its label says otherwise.
        ours = [it for it in moments if it.scene.house or not self._is_elsewhere(it, fact.house)]
        unsure = prove(ours)[1] and prove(moments)[1]
        return Verdict.UNKNOWN if unsure or self._hints(fact, ours) else Verdict.NO

    def evidence(self, fact: HouseFact, items: Iterable[Item]) -> set[frozenset[int]]:
        """The smallest sets of these labelled steps that give the answer."""
        moments = map(without_recipes, self._moments(fact.house, items))
        sets = {frozenset(it.time for it in each) for each in Inference(moments).proofs(fact)[0]}
        return {each for each in sets if not any(other < each for other in sets)}

    def _moments(self, house: str, items: Iterable[Item]) -> list[Moment]:
        """The scenes of the house and of no named house, with the parts of each step joined."""
        steps: dict[tuple[int, int], Moment] = {}
        others = []
        for place, item in enumerate(items):
            if self._houses.get(item.text, house) != house or self._is_scrambled(item.text):
                continue
            for moment in self._place_in_time(item, place):
                key = moment.clock, moment.time
                part = steps.get(key)
                if not moment.exact or (part and not _agree(part.scene, moment.scene)):
                    others.append(replace(moment, exact=False))
                else:
                    joined = part and replace(part, scene=part.scene.joined(moment.scene))
                    steps[key] = joined or moment
        return [it for it in (*steps.values(), *others) if it.scene.house in (house, None)]

    def _place_in_time(self, item: Item, place: int) -> Iterator[Moment]:
        scenes = self._scenes(item.text)
        if len(scenes) == 1 and len(item.steps) == 1 and scenes[0].stamp is None:
            yield Moment(scenes[0], STEPS, item.steps[0])
            return
        words = [scene.words for scene in scenes]
        # Whole steps that are copied into one text stand in order. A budget may cut the last.
        copied = len(scenes) > 1 and all(it in self._whole_steps for it in words[:-1])
        # Of many labels the prompt shows three, and only a run of steps lets one count the rest.
        labels = item.steps if len(scenes) > 1 else sorted({*item.steps[:1], *item.steps[-2:]})
        time = 0
        for at, scene in enumerate(scenes):
            time += 1 if at and (words[at - 1], words[at]) in self._neighbors else 2
            quoted = [it for it in labels if words[at] in self._words.get(it, "")]
            if scene.stamp is not None:
                yield Moment(scene, STEPS, scene.stamp)
            elif quoted:
                yield from (Moment(scene, STEPS, number) for number in quoted)
            elif copied:
                yield Moment(scene, place, time)
            elif item.steps:
                yield Moment(scene, STEPS, max(item.steps), exact=False)
            else:
                yield Moment(scene, place, 0, exact=False)

    def _is_scrambled(self, text: str) -> bool:
        """The bare words of a step in another order, which may read as a claim by chance."""
        if not re.fullmatch(r"[\w\s]+", text):
            return False
        words = plain_words(text)
        return frozenset(words.split()) in self._vocabularies and words not in self._whole_steps

    def _is_elsewhere(self, moment: Moment, house: str) -> bool:
        step = self._steps.get(moment.time) if moment.clock == STEPS and moment.exact else None
        return step is not None and self._houses[step] != house

    def _hints(self, fact: HouseFact, moments: Sequence[Moment]) -> bool:
        """Whether a sentence that is not the game's has the fact's names, in an unknown form."""
        subject, value = {fact.subject[0]}, set(fact.value)
        if fact.relation == "kind":
            subject = value
        claims = [claim for it in moments for claim in it.scene.claims]
        if fact.relation in ("room", "reaches"):
            subject = subject | {it.value for it in claims if it.subject == fact.subject}
        for moment in moments:
            unclear = [it for it in moment.scene.unclear if set(named(it)) & (subject | value)]
            written = [set(named(it)) for it in unclear if plain_words(it) not in self._all_words]
            together = set().union(*written)
            if together & subject and (together & value or set(fact.subject) in written):
                return True
        return False

    @cached_property
    def _words(self) -> dict[int, str]:
        return {number: plain_words(text) for number, text in self._steps.items()}

    @cached_property
    def _whole_steps(self) -> set[str]:
        return set(self._words.values())

    @cached_property
    def _vocabularies(self) -> set[frozenset[str]]:
        return {frozenset(words.split()) for words in self._whole_steps}

    @cached_property
    def _neighbors(self) -> set[tuple[str, str]]:
        return set(pairwise(self._words.values()))

    @cached_property
    def _all_words(self) -> str:
        return " ".join(self._words.values())


def _agree(one: Scene, other: Scene) -> bool:
    """Notes that share a label need not be of one house or room."""
    pairs = ((one.house, other.house), (one.room, other.room))
    return all(ours == theirs or None in (ours, theirs) for ours, theirs in pairs)
