"""Evidence that is a part of a step."""

import pytest

from twagents.reader import Reader, Verdict
from twagents.trace.events import Item
from twagents.trace.evidence import Passage, Question

SAID = "I put the key in the pine chest."
CALL = '{"op": "grab", "cargo": "Wizard"}'
CODE = "Run it like this:\n```\nmake test ARGS=-q\n```\nand wait."


def verdict(steps, quote, step):
    passage = Passage(text=quote, wordings=(quote,), step=0)
    question = Question(id="1", text="?", ability="", after=len(steps), evidence=[[passage]])
    return Reader(dict(enumerate(steps))).settles(question, [Item(text=quote, steps=(step,))])


@pytest.mark.parametrize(("named", "expected"), [(0, Verdict.YES), (1, Verdict.NO)])
def test_a_part_of_a_named_step_is_from_it_though_another_step_says_just_that(named, expected):
    assert verdict([f"Eli: {SAID}", SAID], SAID, named) is expected


def test_a_quotation_may_hold_a_fence_of_code():
    assert verdict([f"First install it. {CODE} Good luck."], CODE, 0) is Verdict.YES


@pytest.mark.parametrize("others", [[], [CALL]])
def test_a_short_json_object_in_a_line_of_a_log_is_a_quotation(others):
    assert verdict([f"19:10 robot: {CALL}", *others], CALL, 0) is Verdict.YES
