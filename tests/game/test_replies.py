import subprocess
import sys

import pytest

from twagents.game import read_command


@pytest.mark.parametrize(
    "reply",
    [
        "go east",
        "  Go east.\n",
        "> go east",
        "**go east**",
        "`go east`",
        '"go east"',
        "\u201cgo\u00a0east\u201d",
        "e",
        "East",
        "1. go east",
        "Action: go east",
        "**Action:** go east",
        "**Next action**: `go east`",
        "### Action:\ngo east",
        "```\ngo east\n```",
        "Command:\n```text\ngo east\n```",
        "The kitchen must be there. Action: go east",
        "Thought: I could open fridge, but it is empty.\nAction: go east",
        "Action: go east\nObservation: You are in a kitchen.\nAction: open fridge",
        "Previous action: look\nAction: go east",
        "Look, the kitchen must be there.\n\ngo east",
        "go east\nYou are in a kitchen.\n> open fridge",
        "My options:\n- go west\n- open fridge\ngo east",
        "The kitchen must be there. I will go east.",
        "I think that `go east` is best here.",
        "go east (to find the kitchen)",
        "<think>Action: go west\nNo.</think>\ngo east",
        "go west, perhaps?</think>go east",
        "<action>go east</action>",
        "<|ACTION|>go east<|END|>",
        "The kitchen must be there.\n<|ACTION|>\ngo east\n<|END|>\n<|REASON|>look around<|END|>",
        "The form is <|ACTION|>YOUR_CHOSEN_ACTION<|END|>, so: <|ACTION|> go east <|END|>",
        "Action: <|ACTION|>go east<|END|>",
        "**Answer:** <action>go east</action>",
        "The kitchen must be there.\n<|ACTION|>go east",
        "<|action|>go east<|/action|>",
        "<|begin_of_box|>go east<|end_of_box|>",
        "I am sure. [ACTION] go east [/ACTION]",
        '<plan>go west</plan><next_move kind="walk">go east</next_move>',
        "<answer>\n<cmd>go east</cmd>\n</answer>",
        "<output>go east</output>",
        "So the move is $\\boxed{\\text{go east}}$.",
        '{"thought": "go west?", "command": "go east"}',
        '<tool_call>{"name": "act", "arguments": {"command": "go east"}}</tool_call>',
        'act(command="go east")',
    ],
)
def test_the_command_is_read_as_models_write_it(reply):
    assert read_command(reply) == "go east"


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Maybe\ngo east",
        "<think>go east</think>",
        "- go east\n- go west",
        "Either `go east` or `go west` would do.",
        "I should not go east.",
        "Do not `go east`, whatever happens.",
        "go east. go west",
        "go west. go east",
        "<plan>go west</plan> I cannot decide.",
        "<|ACTION|>go east. go west<|END|>",
        "<think><|ACTION|>go east<|END|></think>",
    ],
)
def test_no_command_is_guessed_from_a_reply_that_decides_on_none(reply):
    assert read_command(reply) not in ("go east", "go west")


def test_a_games_own_verb_wins_over_an_abbreviation():
    assert read_command("read sign") == "examine sign"
    assert read_command("Read sign", verbs={"read", "examine"}) == "read sign"


def test_names_keep_their_spelling():
    assert read_command("Take Ann\u2019s T-shirt.") == "take Ann's T-shirt"


@pytest.mark.parametrize(
    "unit",
    [
        " ",
        "\n",
        "<think>",
        "</think>",
        "Action: ",
        "*",
        "`",
        "act(",
        "<|ACTION|>",
        "<a>",
        "a. ",
        "\0",
        "\ud800",
    ],
)
def test_a_megabyte_reply_gives_a_short_printable_command(unit):
    filler = unit * (1_000_000 // len(unit))
    command = read_command(f"x{filler}x")
    assert len(command) < 130
    assert command.isprintable()


def test_the_command_is_found_after_long_reasoning():
    assert read_command("Let me think again. " * 50_000 + "\nAction: go east") == "go east"


def test_reading_and_planning_do_not_import_the_engine():
    script = "import sys, twagents.game, twagents.suites; print('textworld' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
