"""The frozen histories of house-1. A change to any of them is house-2."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from twagents.benchmark import HOUSE_1
from twagents.errors import InputError
from twagents.suites import plan_worlds
from twagents.suites.frozen import TIERS
from twagents.suites.house import House
from twagents.suites.house.questions import ABILITIES
from twagents.suites.house.verify_evidence import evidence_faults
from twagents.suites.verify.guessers import ALL, Guessers, choice_terms

HASHES = {
    "small": "c6d22f2cf333b10efe261064e7e3d057dbbe0a22d0857351def6809833d90103",
    "medium": "75325453a1059a1c6ca7c3e6cd25d09283b03e71e9fd1ba30117d73da43fd842",
    "large": "22ca6397e8f6f11054ded1f093822792734ce004ccaa3331d322208a17118121",
}


def specs(tier, count=None, seed=0):
    return [spec for [spec] in plan_worlds("house", {"tier": tier}, count, seed, Path())]


@pytest.fixture(scope="module")
def small():
    return [House().history(spec) for spec in specs("small")]


@pytest.mark.parametrize("tier", TIERS)
def test_a_tier_has_its_content_and_a_thousand_questions_with_evidence(tier):
    assert HOUSE_1.content_hash(tier) == HASHES[tier]
    assert len(specs(tier)) == TIERS[tier].histories
    asked = Counter(
        question.ability for spec in specs(tier) for question in House().history(spec).questions
    )
    assert set(asked) == set(ABILITIES)
    assert asked.total() - asked["unseen"] >= 1000


def test_a_tier_is_the_same_at_every_seed_and_count_takes_its_first_histories():
    assert specs("small", count=2, seed=9) == specs("small")[:2]


def test_per_ability_asks_a_few_questions_of_the_same_histories(small):
    worlds = plan_worlds("house", {"tier": "small", "per_ability": 2}, 4, 0, Path())
    places = set()
    for [spec], whole_spec, whole in zip(worlds, specs("small"), small, strict=False):
        history = House().history(spec)
        assert (spec.world, history.steps) == (whole_spec.world, whole.steps)
        assert spec.name != whole_spec.name
        assert Counter(it.ability for it in history.questions) == dict.fromkeys(ABILITIES, 2)
        assert list(history.questions) == [it for it in whole.questions if it in history.questions]
        assert history == House().history(spec)
        places |= {int(5 * it.after / len(whole.steps)) for it in history.questions}
    assert places == set(range(5))


def test_a_history_with_other_content_is_refused():
    first, second = specs("small", count=2)
    with pytest.raises(InputError, match="missing or damaged"):
        House().history(replace(first, content=second.content))


def test_a_tier_is_read_without_the_engine():
    program = (
        "import sys; from twagents.suites import SUITES, plan_worlds;"
        "[(spec,)] = plan_worlds('house', dict(tier='small'), 1, 0, None);"
        "SUITES['house'].prepare([spec]); assert SUITES['house'].history(spec).questions;"
        "assert not {'textworld', 'jericho'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_text_alone_gives_just_the_frozen_evidence(small):
    assert [fault for history in small[:2] for fault in evidence_faults(history)] == []


def test_questions_and_their_evidence_are_spread_over_the_history(small):
    asked = [(it, len(history.steps)) for history in small for it in history.questions]
    assert sum(it.reworded for it, _ in asked) / len(asked) == pytest.approx(1 / 3, abs=0.02)
    assert {int(5 * it.after / length) for it, length in asked} == set(range(5))
    distances = [
        (it.after - max(each[-1].step for each in it.evidence)) / length
        for it, length in asked
        if it.evidence
    ]
    assert {int(5 * distance) for distance in distances} == set(range(5))


def test_not_seen_is_right_one_time_in_four(small):
    offered = [it for history in small for it in history.questions if "not seen" in it.choices]
    assert sum(it.answer == "not seen" for it in offered) / len(offered) == pytest.approx(
        0.25, abs=0.02
    )


def beating_chance(histories):
    guessers = Guessers()
    for history in histories:
        guessers.add(history)
    return {key for key, tally in guessers.tallies().items() if tally.beats_chance}


def answered(histories, choose):
    def again(history):
        questions = (
            it.model_copy(update={"answer": choose(it, history)}) for it in history.questions
        )
        return replace(history, questions=tuple(questions))

    return map(again, histories)


def test_no_guesser_beats_chance(small):
    assert beating_chance(small) == set()


def latest_named(question, history):
    said = " ".join(it.observation for it in history.steps[: question.after + 1]).lower()
    terms = {choice: choice_terms(question, choice) for choice in question.choices}
    return max(terms, key=lambda choice: said.rfind(terms[choice][0]) if terms[choice] else -1)


@pytest.mark.parametrize(
    ("choose", "guesser"),
    [
        (lambda question, _: max(question.choices, key=len), "the longest"),
        (lambda question, _: min(question.choices), "the usual answer for any thing"),
        (latest_named, "the latest named"),
    ],
)
def test_a_shortcut_that_works_is_found(small, choose, guesser):
    assert (guesser, ALL) in beating_chance(answered(small[:4], choose))
