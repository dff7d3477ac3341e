"""Seeded properties of the reader, on frozen `house` histories, every probe and a made-up chat."""

import json
import re
from pathlib import Path
from random import Random

import pytest

from twagents.gametext import names
from twagents.reader import Reader, Verdict
from twagents.suites import plan_worlds
from twagents.suites.house import House
from twagents.suites.probes import PROBES
from twagents.trace.events import Item
from twagents.trace.evidence import Passage, Question

YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN
FRAME_WORDS = ["2026-03-01", "09:30", "rank", "#3", "score=0.8", "memory", "user:", "[May]", "of"]


class Case:
    """One question of one history."""

    def __init__(self, reader, question):
        self.reader, self.question, self.rng = reader, question, Random(question.text)
        self.texts = {n: text for n, text in reader.steps.texts.items() if n <= question.after}
        self.sets = [[reader.step_of(passage) for passage in each] for each in question.evidence]

    def verdict(self, items):
        return self.reader.settles(self.question, items)

    def whole(self, steps):
        return [Item(text=self.texts[number], steps=(number,)) for number in steps]

    def others(self, count):
        """Steps with none of the evidence's texts."""
        used = {self.texts[number] for each in self.sets for number in each}
        rest = [number for number, text in self.texts.items() if text not in used]
        return self.rng.sample(rest, min(count, len(rest)))

    def framed(self, item):
        words = self.rng.choices(FRAME_WORDS, k=self.rng.randint(1, 12))
        cut = self.rng.randint(0, len(words))
        return item.model_copy(update={"text": " ".join([*words[:cut], item.text, *words[cut:]])})


def house_cases():
    [(spec,)] = plan_worlds("house", {"tier": "small"}, 1, 0, Path())
    history = House().history(spec)
    reader = Reader({step.number: step.as_text() for step in history.steps})
    return [Case(reader, question) for question in history.questions if question.evidence]


def probe_cases():
    for probe in PROBES.values():
        for *_, spec in probe.plan(probe.options(), 3, 0, Path()):
            stories = probe.twins(spec)[spec.twin]
            texts = [f"> wait\n{text}" for story in stories for text in story.steps]
            question = stories[-1].evidence.as_question("", stories[-1].ending, len(texts) - 1)
            yield Case(Reader(dict(enumerate(texts))), question)


def chat_cases():
    rng = Random(0)
    words = [
        "tea",
        "café",
        "-5",
        "+5",
        "C++",
        "C#",
        "👍",
        "钥匙",
        "ключ",
        "we",
        "met",
        "at",
        "noon",
    ]

    def sentence():
        return " ".join(rng.choices(words, k=rng.randint(3, 9))) + rng.choice(".?!")

    turns = (" ".join(sentence() for _ in range(rng.randint(1, 3))) for _ in range(60))
    texts = {n: f"{rng.choice(['Ana', 'Ben'])}: {turn}" for n, turn in enumerate(turns)}
    reader = Reader(texts)
    for number in range(20):
        evidence = [Passage(text=texts[n], step=n) for n in rng.sample(range(60), 1 + number % 2)]
        yield Case(
            reader, Question(id="", text=str(number), ability="", after=59, evidence=[evidence])
        )


@pytest.fixture(scope="module")
def house():
    return house_cases()


@pytest.fixture(scope="module", params=["house", "probes", "chat"])
def cases(request, house):
    return {"house": house, "probes": list(probe_cases()), "chat": list(chat_cases())}[
        request.param
    ]


def test_whole_steps_are_yes_just_when_they_hold_a_set(cases):
    found = set()
    for case in cases:
        for share in (0.3, 0.9):
            kept = {number for number in case.texts if case.rng.random() < share}
            expected = YES if any(kept.issuperset(each) for each in case.sets) else NO
            assert case.verdict(case.whole(kept)) is expected
            found.add(expected)
    assert found == {YES, NO}


def test_text_without_a_quotation_of_the_evidence_never_earns_yes(cases):
    for case in cases:
        rng, claimed = case.rng, tuple(case.sets[0])
        others = [case.texts[number] for number in case.others(8)]
        words = " ".join(case.texts[number] for number in claimed).split()
        cut = [text[rng.randrange(len(text)) :][: rng.randint(1, 80)] for text in others]
        tries = [others, [" ".join(others)], cut, words, [f"See steps {claimed}."]]
        tries += [[" ".join(bag)] for bag in (sorted(words), words[::-1])]
        for texts in tries:
            for steps in ((), claimed):
                # A step's own words, one to an item and under its number, may be its lines.
                if texts is not words or not steps:
                    items = [Item(text=text, steps=steps) for text in texts]
                    assert case.verdict(items) is not YES, texts


OWN_TEXTS = [
    "The {house} recipe calls for frying the {thing} and dicing the pear.",
    "In {house}, the iron key did not fit the {place} in the attic.",
    "The {thing} is on the {place} in {house}. (2026-01-02 - present)",
    "{house}: {thing} -> {place}",
    "{house}\n{thing}: {place}",
    "User left the {thing} on the {place} of {house}",
    "You put the {thing} on the {place} in {house}.",
    '{{"house": "{house}", "thing": "{thing}", "place": "{place}"}}',
    "on the {place}",
    "{thing}在{place}上",
]


def test_text_of_a_memorys_own_never_earns_no(cases):
    for case in cases:
        house = case.question.fact.house if case.question.fact else "Oak House"
        for wording in OWN_TEXTS:
            thing, place = case.rng.choice(names.INGREDIENTS), case.rng.choice(names.SUPPORTERS)
            text = wording.format(house=house, thing=thing, place=place)
            own = Item(text=text, steps=case.rng.choice([(), tuple(case.sets[0])]))
            assert case.verdict([*case.whole(case.others(3)), own]) is UNKNOWN, text


def test_a_frame_changes_nothing(cases):
    found = set()
    for case in cases:
        for steps in (case.others(4), case.sets[0], [*case.sets[-1][1:], *case.others(2)]):
            labelled = case.whole(steps)
            for items in (labelled, [Item(text=item.text) for item in labelled]):
                found.add(expected := case.verdict(items))
                framed = [case.framed(item) for item in items]
                assert case.verdict(framed) is expected, framed
                as_json = [
                    Item(text=json.dumps({"text": item.text, "score": 0.5}), steps=item.steps)
                    for item in items
                ]
                assert case.verdict(as_json) is expected, as_json
    assert found >= {YES, NO}


def test_chunks_of_a_history_are_quotations_wherever_they_are_cut(house):
    for size in (60, 500):
        case = house[20]
        text = "\n".join(case.texts.values())
        chunks = [text[start : start + size] for start in range(0, len(text) - size, 350)]
        assert [c for c in chunks if case.reader.steps.quotations(c).has_own_text] == []


def to_its_end(wording, step):
    """A wording may stop at the last name that matters."""
    *lines, last = wording.split("\n")
    return "\n".join(
        [*lines, re.search(re.escape(last) + r"((?<![.!?])[^.!?\n]*[.!?]?)?", step)[0]]
    )


def test_each_wording_of_a_passage_counts_and_needs_its_house(house):
    for case in house:
        for passages in case.question.evidence[:3]:
            items = [
                Item(
                    text=to_its_end(case.rng.choice(p.wordings), case.texts[p.step]), steps=[p.step]
                )
                for p in passages
            ]
            assert case.verdict(items) is YES, items
            bare = [Item(text=item.text.partition("\n")[2], steps=item.steps) for item in items]
            assert case.verdict(bare) is not YES, bare


def test_a_memory_may_keep_each_sentence_apart_with_its_house(house):
    for case in house:
        items = [
            Item(text=f"{case.question.fact.house}: {sentence}", steps=(number,))
            for number in case.sets[-1]
            for sentence in re.split(r"(?<=[.!?]) |\n+", case.texts[number])[1:]
        ]
        assert case.verdict(items) is YES, items


@pytest.mark.parametrize(
    "wording",
    [
        "[step {number}] In {house}, the {thing} is on the {place}.",
        "[step {number}] In {house}, you put the {thing} on the {place}.",
        "{house}: You put the {thing} on the {place}.",
    ],
)
def test_a_memory_that_stores_nothing_and_lists_every_place_is_never_yes(house, wording):
    asked = [case for case in house if case.question.ability == "earlier"]
    assert len(asked) == 9
    for case in asked:
        fact = case.question.fact
        thing, moved, onto = fact.subject
        items = [
            Item(text=wording.format(number=2 * index + offset, house=fact.house, **parts))
            for index, place in enumerate((*names.SUPPORTERS, *names.CONTAINERS))
            for offset, parts in enumerate(
                [{"thing": thing, "place": place}, {"thing": moved, "place": onto}]
            )
        ]
        assert case.verdict(items) is UNKNOWN


def test_two_places_with_their_tenses_are_yes_for_neither_answer(house):
    for case in (case for case in house if case.question.ability in ("update", "earlier")):
        fact = case.question.fact
        said = f"In {fact.house}, the {fact.subject[0]}"
        for now, before in ((fact.value[0], "crate"), ("crate", fact.value[0])):
            texts = [f"[step 1] {said} is in the {now}.", f"[step 2] {said} was in the {before}."]
            assert case.verdict([Item(text=text) for text in texts]) is UNKNOWN
