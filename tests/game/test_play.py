import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from twagents import InputError
from twagents.game import Game

WALKTHROUGH = ["open hatch", "go north", "take coin"]


def copy_game(game, path):
    shutil.copy(game.with_suffix(".json"), path.with_suffix(".json"))
    return shutil.copy(game, path)


@pytest.mark.parametrize("name", ["house.z8", "tw-house.z8"])
def test_text_has_no_banner_prompt_or_status_line(house, name, tmp_path):
    # Jericho treats a file whose name starts with "tw-" in a way of its own.
    with Game(copy_game(house, tmp_path / name)) as game:
        opening = r"Fetch the coin\.\n\n-= Hall =-\nIt is the hall\.\n\nThere is .* on the floor\."
        assert re.fullmatch(opening, game.start().observation)
        assert [game.step(command).observation for command in WALKTHROUGH] == [
            "You open hatch.",
            "-= Cellar =-\nIt is the cellar.\n\nThere is a coin on the floor.",
            "You pick up the coin from the ground.\n\n"
            "Your score has just gone up by one point.\n\n*** The End ***",
        ]


def test_the_game_describes_itself_and_shows_nothing_else(house):
    with Game(house) as game:
        assert (game.goal, game.max_score) == ("Fetch the coin.", 1)
        assert "take {o} from {c}" in game.templates
        assert {name for name in vars(game) if name[0] != "_"} == {"goal", "max_score", "templates"}


def test_the_outcome_stays_after_the_end(house):
    with Game(house) as game:
        turns = [game.step(command) for command in [*WALKTHROUGH, "restart", "look"]]
    assert [(t.score, t.outcome) for t in turns] == [(0, None)] * 2 + [(1, "won")] * 3


def test_a_custom_rule_can_end_the_game_and_change_the_score(house):
    with Game(house) as game:
        turn = game.step("open chest")
    assert (turn.score, turn.outcome, turn.invalid) == (-2, "lost", False)


def test_start_restarts_a_finished_game(house):
    with Game(house) as game:
        first = [game.start(), *map(game.step, WALKTHROUGH)]
        assert [game.start(), *map(game.step, WALKTHROUGH)] == first


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("take unicorn", "You can't see any such thing."),
        ("take key", "Which do you mean, the red key or the blue key?"),
        ("examine", "What do you want to examine?"),
        ("go", "You'll have to say which compass direction to go in."),
    ],
)
def test_what_the_parser_does_not_understand_is_invalid(house, command, answer):
    with Game(house) as game:
        turn = game.step(command)
        assert (turn.observation, turn.invalid) == (answer, True)
        assert game.step("examine red key").observation == "It is the red key."


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("go west", "You can't go that way."),
        ("go north", "You have to open the hatch first."),
        ("put red key on table", "You need to take the red key first."),
    ],
)
def test_a_command_that_is_understood_but_fails_is_valid(house, command, answer):
    with Game(house) as game:
        turn = game.step(command)
    assert (turn.observation, turn.invalid) == (answer, False)


@pytest.mark.parametrize(
    ("unlisted", "listed"),
    [
        ("take salt and pepper", "take salt and pepper from table"),
        ("go hatch", "go north"),
        ("go through hatch", "go north"),
    ],
)
def test_an_unlisted_command_that_works_is_valid_and_tracked(house, unlisted, listed):
    with Game(house) as game, Game(house) as other:
        offered = game.step("open hatch").commands
        other.step("open hatch")
        assert unlisted not in offered
        turn = game.step(unlisted)
        assert not turn.invalid
        assert turn.commands == other.step(listed).commands != offered


def test_commands_can_be_hidden(house):
    with Game(house, list_commands=False) as game:
        turns = [game.start(), *map(game.step, WALKTHROUGH)]
    assert {turn.commands for turn in turns} == {()}
    assert turns[-1].outcome == "won"


def test_games_in_threads_share_nothing(house, cooking):
    def play(number):
        path, commands = [(house, WALKTHROUGH), (cooking.path, cooking.secrets.walkthrough)][
            number % 2
        ]
        with Game(path) as game:
            return [game.step(command) for command in commands[number // 2 % 3 :]]

    with ThreadPoolExecutor(32) as pool:
        played = list(pool.map(play, range(32)))
    alone = [play(number) for number in range(6)]
    assert played == [alone[number % 6] for number in range(32)]


def test_closed_games_leave_no_files_or_libraries_behind(house, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    process = psutil.Process()
    descriptors = process.num_fds()
    for game in [Game(house) for _ in range(40)]:
        game.close()
    assert process.num_fds() <= descriptors
    assert not list(tmp_path.iterdir())
    if psutil.LINUX:
        assert sum(str(tmp_path) in library.path for library in process.memory_maps()) <= 16


def test_a_closed_game_cannot_disturb_the_next(house):
    with Game(house) as game:
        game.step("take red key")
    with Game(house) as following:
        with pytest.raises(ValueError, match="closed"):
            game.step("take blue key")
        assert following.step("inventory").observation == "You are carrying nothing."


def test_a_damaged_story_never_reaches_the_interpreter(house, tmp_path):
    path = copy_game(house, tmp_path / "cut.z8")
    path.write_bytes(house.read_bytes()[:100_000])
    with pytest.raises(InputError, match=r"cut\.z8: damaged or cut short"):
        Game(path)
