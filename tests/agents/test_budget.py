import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twagents import Recalled, Situation, Step
from twagents.agents.budget import RecallBudget, in_time_order
from twagents.models.meter import Meter
from twagents.models.settings import ModelSettings
from twagents.models.tokens import count_tokens
from twagents.trace.recorder import Recorder

NOW = Situation("Win.", "A hall.", (), (Step(9, None, "A hall."),))
ITEMS = st.text(max_size=80) | st.builds(
    Recalled, st.text(max_size=80), st.lists(st.integers(0, 999), max_size=6).map(tuple)
)


def kept(returned, tokens):
    recorder = Recorder()
    budget = RecallBudget(tokens, NOW, Meter(None, ModelSettings(), recorder), recorder)
    return budget.recall(lambda: returned, "")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(ITEMS, max_size=8), st.integers(0, 120))
def test_the_text_that_is_shown_never_passes_the_budget(returned, tokens):
    assert count_tokens(in_time_order(kept(returned, tokens))) <= tokens


def test_the_best_items_are_kept_and_shown_in_time_order():
    best_first = [Recalled("late", (7,)), Recalled("early", (2,)), Recalled("worst", (4,))]
    assert in_time_order(kept(best_first, 16)) == "[step 2] early\n[step 7] late"


def test_one_huge_item_is_cut_and_not_dropped():
    (item,) = kept(["The key is here. " * 1_000_000], 20)
    assert item.text.startswith("The key is here. The key")


def test_the_window_is_not_paid_for_twice():
    assert kept(["A hall.", Recalled("A hall.", (9,)), "A key."], 99) == [Recalled("A key.")]


@pytest.mark.parametrize("returned", [None, "one text", [{"memory": "text"}]])
def test_a_memory_that_returns_no_list_of_texts_is_not_taken_for_an_empty_one(returned):
    with pytest.raises(TypeError, match="must return"):
        kept(returned, 99)
