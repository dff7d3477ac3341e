from pathlib import Path

import pytest
import textworld
from textworld.generator.game import Event, Quest
from textworld.generator.world import World
from textworld.logic import Proposition

from twagents.game.compile import compile_game
from twagents.suites import BuiltGame, built_game, plan_worlds

NAMES = {
    "r_0": "hall",
    "r_1": "cellar",
    "d_0": "hatch",
    "s_0": "table",
    "c_0": "chest",
    "o_0": "salt and pepper",
    "o_1": "Ann's T-shirt",
    "o_2": "coin",
    "k_0": "red key",
    "k_1": "blue key",
}
FACTS = """
    at(P, r_0: r); north_of(r_1: r, r_0: r); south_of(r_0: r, r_1: r)
    link(r_0: r, d_0: d, r_1: r); link(r_1: r, d_0: d, r_0: r); closed(d_0: d)
    at(s_0: s, r_0: r); at(c_0: c, r_0: r); closed(c_0: c); on(o_0: o, s_0: s)
    at(o_1: o, r_0: r); at(o_2: o, r_1: r); at(k_0: k, r_0: r); at(k_1: k, r_0: r)
"""
EXTRA_RULES = """
Understand "keys" as the plural of a key.
Instead of opening c_0:
\tdecrease the score by 2;
\tend the story.
"""


@pytest.fixture(scope="session")
def house(tmp_path_factory) -> Path:
    """Two rooms. Taking the coin in the cellar wins; a rule of its own makes the chest fatal."""
    facts = [Proposition.parse(fact) for fact in FACTS.strip().replace("\n", ";").split(";")]
    won = Event(conditions=[Proposition.parse("in(o_2: o, I)")])
    game = textworld.Game(World.from_facts(facts), quests=[Quest(win_events=[won])])
    for entity, name in NAMES.items():
        game.infos[entity].name = name
        game.infos[entity].desc = f"It is the {name}."
    game.objective = "Fetch the coin."
    path = tmp_path_factory.mktemp("house") / "house.z8"
    compile_game(game, path, extra_source=EXTRA_RULES)
    return path


@pytest.fixture(scope="session")
def cooking() -> BuiltGame:
    skills = dict.fromkeys(["open", "cook", "cut", "drop"], True)
    options = {"recipe": 2, "take": 2, "rooms": 6, **skills}
    return built_game(plan_worlds("cooking", options, 1, 0, Path())[0][0])
