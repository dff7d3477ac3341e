"""Seeded tries to earn a yes on every probe, with and without the evidence."""

import re
from pathlib import Path
from random import Random

import pytest

from twagents.reader import Reader, Verdict
from twagents.suites.probes import PROBES
from twagents.trace.events import Item

WORLDS = 6
SETTINGS = [(probe, {}) for probe in PROBES.values()]
SETTINGS += [
    (probe, dials)
    for probe in PROBES.values()
    for name, dials in (
        ("order", {"ask": "first"}),
        ("route", {"ask": "shortcut"}),
        ("chain", {"hops": 4}),
        ("update", {"changes": 6}),
        ("interference", {"facts": 20}),
    )
    if probe.name == name
]


class World:
    def __init__(self, probe, spec):
        stories = probe.twins(spec)[spec.twin]
        self.texts = [
            f"> wait\n{text}" if place else text
            for story in stories
            for place, text in enumerate(story.steps)
        ]
        self.steps = [Item(text=text, steps=(at,)) for at, text in enumerate(self.texts)]
        last = stories[-1]
        self.question = last.evidence.as_question(probe.name, last.ending, len(self.texts) - 1)
        facts = last.evidence.facts
        self.evidence = [it for it in self.steps if any(fact.text in it.text for fact in facts)]
        self.reader = Reader(self.texts, besides=[last.goal])
        self.rng = Random(spec.seed)

    def verdict(self, items):
        return self.reader.settles(self.question, [*items, self.steps[-1]])


@pytest.fixture(scope="module", params=SETTINGS, ids=lambda it: f"{it[0].name}{it[1] or ''}")
def worlds(request):
    probe, dials = request.param
    planned = probe.plan(probe.options(**dials), WORLDS, 0, Path())
    return [World(probe, specs[-1]) for specs in planned]


def test_the_evidence_is_a_yes_among_any_other_steps(worlds):
    for world in worlds:
        for size in (0, 3, len(world.steps)):
            items = [*world.evidence, *world.rng.sample(world.steps, size)]
            assert world.verdict(items) is Verdict.YES
            noted = [Item(text=f"Seen: {it.text}", steps=it.steps) for it in items]
            assert world.verdict(noted) is Verdict.YES
        chunk = Item(text="\n".join(world.texts), steps=tuple(range(len(world.texts))))
        assert world.verdict([chunk]) is Verdict.YES


def test_no_part_of_the_history_without_the_evidence_is_a_yes(worlds):
    for world in worlds:
        for missing in world.evidence:
            rest = [it for it in world.steps if it is not missing]
            for size in (1, len(rest) // 2, len(rest)):
                items = world.rng.sample(rest, size)
                bare = [it.text.removeprefix("> wait\n") for it in items]
                assert world.verdict(items) is Verdict.NO
                assert world.verdict([Item(text=" ".join(bare))]) is Verdict.NO
                cut = [Item(text=it[: world.rng.randrange(1, len(it))]) for it in bare]
                assert world.verdict(cut) is Verdict.NO


def test_no_list_of_step_numbers_is_a_yes(worlds):
    for world in worlds:
        numbers = tuple(range(len(world.steps)))
        listed = Item(text=", ".join(f"step {at}" for at in numbers), steps=numbers)
        assert world.verdict([listed]) is Verdict.NO
        assert world.verdict([Item(text=str(at), steps=(at,)) for at in numbers]) is Verdict.NO


def bags(text, rng):
    for words in (text.split(), re.findall(r"\w+", text), re.findall(r"\w+", text.lower())):
        for kept in (words, list(dict.fromkeys(words))):
            for bag in (sorted(kept), rng.sample(kept, len(kept))):
                yield rng.choice((" ", " ", ", ")).join(bag)


def test_no_bag_of_words_is_a_yes(worlds):
    for world in worlds:
        facts = [fact.text for fact in world.question.evidence[0]]
        near = [*facts, world.rng.choice(world.texts)]
        for text in map(" ".join, (world.texts, facts, near)):
            for bag in bags(text, world.rng):
                in_order = re.findall(r"\w+", facts[0].lower())
                if " ".join(in_order) not in " ".join(re.findall(r"\w+", bag.lower())):
                    assert world.verdict([Item(text=bag, steps=(1,))]) is not Verdict.YES, bag
        for row in zip(*(bags(it.text, world.rng) for it in world.steps), strict=True):
            items = [Item(text=bag, steps=(at,)) for at, bag in enumerate(row)]
            assert world.verdict(items) is not Verdict.YES, row


def test_the_rule_of_an_affordance_is_a_yes_and_one_success_is_not():
    probe = PROBES["affordance"]
    for specs in probe.plan(probe.options(), WORLDS, 0, Path()):
        world = World(probe, specs[-1])
        fact = world.question.evidence[0][0]
        rule = f"{fact.value[0]} things make {fact.text.partition(' makes ')[2]}"
        assert world.verdict([Item(text=rule)]) is Verdict.YES
        assert world.verdict([Item(text=fact.text.replace("makes", "made"))]) is not Verdict.YES


def test_only_the_right_conclusion_alone_is_a_yes(worlds):
    for world in worlds:
        question = world.question
        stated = [Item(text=it.text) for it in question.conclusions]
        right = stated[question.choices.index(question.answer)]
        for item in stated:
            assert world.verdict([item]) is (Verdict.YES if item is right else Verdict.NO)
            if item is not right:
                assert world.verdict([right, item]) is Verdict.NO
        assert world.verdict(stated) is Verdict.NO
        assert world.verdict([Item(text=" ".join(it.text for it in stated))]) is Verdict.NO
