"""Our commands, score and outcome are stock TextWorld's, under every option of every suite."""

from pathlib import Path
from typing import get_args

import pytest
from stock import play_beside_stock

from twagents.suites import SUITES, built_game, plan_worlds
from twagents.suites.challenges.suite import Challenge
from twagents.suites.probes import PROBES

SKILLS = dict.fromkeys(["open", "cook", "cut", "drop"], True)
SHARED = [
    ("cooking", {"recipe": 2, "take": 2, "rooms": 6, **SKILLS}),
    ("treasure_hunter", {"level": 12}),
]
COVERING = [
    *SHARED,
    ("cooking", {}),
    # Nothing is in hand at first, so the inventory is in no fact until later.
    ("cooking", {"recipe": 4, "take": 4, "drop": True}),
    ("cooking", {"recipe": 3, "take": 0, "cut": True, "split": "train"}),
    ("cooking", {"recipe": 3, "take": 3, "rooms": 9, "cook": True, "split": "valid"}),
    ("cooking", {"recipe": 5, "take": 5, "rooms": 12, "split": "test"}),
    ("simple", {}),
    ("simple", {"rewards": "balanced", "goal": "none"}),
    ("simple", {"rewards": "sparse", "test": True}),
    ("coin_collector", {}),
    ("coin_collector", {"level": 102}),
    ("coin_collector", {"level": 202}),
    ("treasure_hunter", {"level": 2}),
    ("treasure_hunter", {"level": 21}),
    *((name, {}) for name in PROBES),
    ("order", {"ask": "first"}),
    ("route", {"ask": "shortcut"}),
]


def world(suite, options):
    return plan_worlds(suite, options, 1, 0, Path())[0]


def case(suite, options):
    """A game that no other test plays is slow, as it takes seconds to generate and compile."""
    is_shared = suite in PROBES or (suite, options) in SHARED or not options
    return pytest.param(suite, options, marks=[] if is_shared else [pytest.mark.slow])


@pytest.mark.parametrize(("suite", "options"), [case(*entry) for entry in COVERING], ids=str)
def test_random_play_equals_textworlds_and_the_walkthrough_wins(suite, options):
    for spec in world(suite, options):
        built = built_game(spec)
        assert built.secrets.walkthrough
        play_beside_stock(built)


def test_every_value_of_every_option_that_lists_its_values_is_played():
    for name, suite in SUITES.items():
        if name in PROBES or isinstance(suite, Challenge):
            played = [world(*entry)[0].options for entry in COVERING if entry[0] == name]
            assert played, name
            for option, field in suite.options.model_fields.items():
                values = (False, True) if field.annotation is bool else get_args(field.annotation)
                assert {each[option] for each in played} >= set(values), (name, option)
