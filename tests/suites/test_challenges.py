import re
import zlib
from pathlib import Path

import pytest
import textworld
from textworld.generator.chaining import ChainingOptions, _Chainer
from textworld.logic import Proposition

from twagents.game import Game
from twagents.suites import SUITES, build_games, built_game, plan_worlds
from twagents.suites.challenges import generator

CHALLENGES = {
    "coin_collector": {},
    "cooking": {},
    "simple": {},
    "treasure_hunter": {"level": 12},
}


@pytest.fixture(scope="module")
def games():
    specs = [plan_worlds(*entry, 1, 0, Path())[0][0] for entry in CHALLENGES.items()]
    build_games(specs, progress=False)
    return {spec.suite: built_game(spec) for spec in specs}


@pytest.mark.parametrize("suite", CHALLENGES)
def test_the_walkthrough_wins_with_listed_commands(games, suite):
    with Game(games[suite].path) as game:
        turn = game.start()
        for command in games[suite].secrets.walkthrough:
            assert command in turn.commands
            turn = game.step(command)
        assert (turn.outcome, turn.score) == ("won", game.max_score)


@pytest.mark.parametrize("suite", CHALLENGES)
def test_the_goal_does_not_give_the_route_away(games, suite):
    with Game(games[suite].path) as game:
        assert game.start().observation.partition("\n\n-= ")[0] == game.goal
        assert game.step("goal").observation == game.goal
        assert not re.search(r"\b(north|south|east|west|open|unlock)\b", game.goal)


def test_the_games_change_only_with_their_suites_version(games):
    found = {}
    for suite, built in games.items():
        with Game(built.path) as game:
            turns = [game.start(), *map(game.step, built.secrets.walkthrough)]
        text = "\n".join(turn.observation for turn in turns)
        found[suite] = SUITES[suite].version, zlib.crc32(text.encode())
    assert found == {
        "coin_collector": (1, 2154747967),
        "cooking": (1, 421635671),
        "simple": (1, 3864805245),
        "treasure_hunter": (1, 1311794500),
    }


def test_the_treasure_hunters_goal_names_the_treasure(games):
    built = games["treasure_hunter"]
    treasure = built.secrets.walkthrough[-1].removeprefix("take ").partition(" from ")[0]
    assert Game(built.path).goal.startswith(f"Find the {treasure} and take it. If you take the ")


def test_a_seed_that_fails_or_searches_for_ever_gives_way_to_the_next(games, tmp_path, monkeypatch):
    good = games["coin_collector"]
    seeds = []

    def make(settings, options):
        seeds.append(options.seeds["quest"])
        if len(seeds) == 1:
            raise ValueError("no room for the coin")
        rng = options.rngs["quest"]
        while len(seeds) == 2:
            rng.shuffle([1, 2])
        return textworld.Game.load(str(good.path.with_suffix(".json")))

    monkeypatch.setitem(generator.CHALLENGES, "tw-unsteady", ("", make, None))
    walkthrough = generator.generate("unsteady", {}, 0, tmp_path / "game.z8", replace_goal=False)
    assert walkthrough == good.secrets.walkthrough
    assert len(set(seeds)) == 3


@pytest.mark.parametrize(
    ("facts", "consistent"),
    [
        (["at(o_99: o, r_0: r)"], True),
        (["open(d_0: d)", "closed(d_0: d)"], False),
        (["at(P, r_99: r)"], False),
    ],
)
def test_the_quick_check_of_a_world_agrees_with_textworlds(games, facts, consistent):
    game = textworld.Game.load(str(games["treasure_hunter"].path.with_suffix(".json")))
    state = game.world.state
    state.add_facts(map(Proposition.parse, facts))
    chainer = _Chainer(state, ChainingOptions())
    assert generator._is_consistent(chainer, state) == chainer.check_state(state) == consistent
