import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twagents.game import Game

DANGEROUS = [
    *["", "\\look", "\0", "look\\X", "look\0x", "take \\_apple", "take \ud800"],
    *["take " + "é" * 100, "take " + "key " * 60, "take" + " a" * 20 + " red key"],
    *["print_state", "enable print state option", "tw-extra-infos description"],
    *["look. print_state", "look then script", "look THEN script", "look, script", "look.save"],
    *["save", "script", "transcript", "restart", "restore", "quit", "q"],
    *["restrict commands", "superbrief", "undo", "again", "g", "oops key", "me, look"],
    *["take all", "take everything", "take red key and blue key", "take keys"],
    *["open hatch and go north", "take salt and pepper then script"],
]


@pytest.mark.parametrize("reply", DANGEROUS, ids=ascii)
def test_a_dangerous_reply_is_invalid_and_changes_nothing(house, reply, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Game(house) as game:
        before = game.step("look")
        turn = game.step(reply)
        assert turn.invalid
        assert 0 < len(turn.observation) < 80
        assert game.step("inventory").observation == "You are carrying nothing."
        assert game.step("look") == before
    assert not list(tmp_path.iterdir())


def test_a_line_break_does_not_send_a_second_command(house):
    with Game(house) as game:
        assert game.step("take red key\ntake blue key").command == "take red key"
        assert game.step("inventory").observation == "You are carrying: a red key."


@pytest.mark.parametrize("name", ["salt and pepper", "Ann's T-shirt"])
def test_a_name_may_hold_a_joining_word_or_punctuation(house, name):
    with Game(house) as game:
        turn = game.step(f"take {name}")
    assert not turn.invalid
    assert f"drop {name}" in turn.commands


@pytest.mark.parametrize("reply", ["wait", "z", "goal", "i", "l", "x table", "get red key", "n"])
def test_what_players_usually_type_is_valid(house, reply):
    with Game(house) as game:
        assert not game.step(reply).invalid


FRAGMENTS = st.sampled_from(
    [*DANGEROUS, "look ", "examine ", "take ", "Action: ", "\n", " ", ". ", " then ", "'", "-"]
)
ARBITRARY = st.lists(st.text(st.characters(), max_size=20) | FRAGMENTS, max_size=5).map("".join)


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(text=ARBITRARY, verb=st.sampled_from(["", "examine ", "look "]), place=st.integers(0, 2))
def test_after_arbitrary_text_the_walkthrough_gets_its_own_answers(house, text, verb, place):
    walkthrough = ["open hatch", "go north", "take coin"]
    with Game(house) as game:
        expected = [game.step(command).observation for command in walkthrough]
        game.start()
        for command in walkthrough[:place]:
            game.step(command)
        turn = game.step(verb + text)
        assert turn.command.isprintable()
        # Text that happens to be a real move is the player's to make.
        if turn.invalid or not turn.command.startswith(("take", "open", "go ")):
            rest = [game.step(command) for command in walkthrough[place:]]
            assert [turn.observation for turn in rest] == expected[place:]
            assert rest[-1].outcome == "won"
