import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from twagents import InputError
from twagents.suites import plan_worlds
from twagents.suites.naming import world_name, world_seed


def plan(suite, count=None, seed=0, **options):
    return [world[0] for world in plan_worlds(suite, options, count, seed, Path())]


def test_raising_count_keeps_the_earlier_games():
    assert plan("cooking", 5)[:1] == plan("cooking")


def test_worlds_differ_across_options_seeds_and_places():
    specs = [
        spec
        for level in (1, 2, 5)
        for seed in (0, 1)
        for spec in plan("coin_collector", 4, seed, level=level)
    ]
    assert len({spec.seed for spec in specs}) == len({spec.name for spec in specs}) == 24


def test_a_new_option_with_a_default_changes_no_world():
    class Old(BaseModel):
        distance: int = 1

    class New(Old):
        noise: int = 0

    for derive in (world_name, world_seed):
        assert derive("recall", Old(distance=4), 0, 7) == derive("recall", New(distance=4), 0, 7)
    assert world_name("recall", New(distance=4), 0, 7) == "recall-distance4-s0-007"


def test_names_are_short_safe_and_distinct_whatever_the_options():
    class Options(BaseModel):
        text: str = ""

    texts = ["a/b", "a:b", "A_b", "a_b", "x" * 200, "x" * 201]
    names = {world_name("suite", Options(text=text), 0, 0) for text in texts}
    assert len(names) == len(texts)
    assert all(re.fullmatch(r"[a-z0-9_.-]{1,80}", name) for name in names)


@pytest.mark.parametrize(
    ("suite", "options", "message"),
    [
        ("cookin", {}, 'no suite "cookin". Did you mean "cooking"?'),
        ("cooking", {"recipes": 2}, 'no cooking option "recipes". Did you mean "recipe"?'),
        ("cooking", {"rooms": 5}, "cooking option rooms: should be 1, 6, 9 or 12, not 5."),
        ("cooking", {"take": 3}, "take is 3, but recipe is only 1. Lower take or raise recipe"),
        ("cooking", {"count": 0}, "count: must be at least 1"),
        ("coin_collector", {"level": True}, "level: should be a valid integer, not True"),
        ("coin_collector", {"level": 170}, "Choose 1-150 or 201-233"),
        ("simple", {"goal": "detailed"}, "should be 'brief' or 'none'"),
        ("files", {}, "files needs the option path"),
    ],
)
def test_a_mistake_is_named_with_its_way_out(suite, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan(suite, **options)
