"""Probes in the real interpreter."""

from pathlib import Path

import pytest
import textworld

from twagents.game import Game
from twagents.suites import plan_worlds
from twagents.suites.probes import PROBES


def build(folder, name, **options):
    spec = plan_worlds(name, options, 1, 0, Path())[0][-1]
    PROBES[name].build(spec, folder / "game.z8")
    return folder / "game.z8", PROBES[name].story(spec)


@pytest.fixture(scope="module")
def recall(tmp_path_factory):
    return build(tmp_path_factory.mktemp("recall"), "recall")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("interference", {"facts": 200, "distance": 1000, "choices": 8}),
        ("revisit", {"distance": 9}),
    ],
)
def test_a_game_prints_its_description_word_for_word(tmp_path, name, options):
    path, story = build(tmp_path, name, **options)
    with Game(path) as game:
        turns = [game.start(), *map(game.step, story.secrets.walkthrough)]
        assert game.goal == story.goal
    assert tuple(turn.observation for turn in turns[:-1]) == story.steps
    assert (turns[-1].outcome, turns[-1].score) == ("won", 1)


def test_before_the_question_only_waiting_is_listed_and_moves_the_story_on(recall):
    path, story = recall
    with Game(path) as game:
        assert game.start().commands == ("wait",)
        for event in story.events:
            assert game.step("look").observation == story.scene
            early = game.step(story.evidence.answer)
            assert (early.outcome, early.observation) == (None, "Not yet. Type wait to go on.")
            turn = game.step("wait")
            assert (turn.observation, turn.commands) == (event, ("wait",))


def test_the_question_is_repeated_on_every_turn_spent_at_it(recall):
    path, story = recall
    container = story.names[0].split()[1]
    with Game(path) as game:
        for command in story.secrets.walkthrough[:-1]:
            game.step(command)
        for command in ("wait", "look", "inventory", "open", "open sesame", f"open {container}"):
            turn = game.step(command)
            assert turn.observation.count(story.ending) == 1, command
            assert set(turn.commands) == {*story.evidence.choices, "wait"}
        assert game.step(f"open the {story.evidence.answer.split()[1]}").outcome == "won"


@pytest.mark.filterwarnings("ignore::jericho.UnsupportedGameWarning")
def test_textworld_itself_plays_a_probe(recall):
    path, story = recall
    env = textworld.start(str(path), textworld.EnvInfos(admissible_commands=True))
    state = env.reset()
    for command in state["extra.walkthrough"]:
        assert command in state.admissible_commands
        state, score, done = env.step(command)
    env.close()
    assert (state.won, score, done, state.objective) == (True, 1, True, story.goal)
