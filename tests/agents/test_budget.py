from itertools import count, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twagents import Recalled, Situation, Step
from twagents.agents.budget import RecallBudget
from twagents.agents.labels import in_time_order
from twagents.memory.history import Recent
from twagents.models import tokens as tokenizer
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


LONG = "A very long step. " * 100


def test_an_item_that_does_not_fit_is_skipped_until_fifty_in_a_row_do_not():
    def texts(skipped):
        returned = ["first", *(f"{number} {LONG}" for number in range(skipped)), "last"]
        return [item.text for item in kept(returned, 64)]

    assert texts(49) == ["first", "last"]
    assert texts(50) == ["first"]


def test_a_search_that_may_repeat_pays_again_and_only_if_nothing_is_new():
    recorder = Recorder()
    budget = RecallBudget(14, NOW, Meter(None, ModelSettings(), recorder), recorder)
    searches = [["A key."], ["A key.", "Rain."], ["A key.", "Rain."], ["A key."]]
    shown = [budget.recall(lambda found=found: found, "", repeats=True) for found in searches]
    assert [[item.text for item in items] for items in shown] == [
        ["A key."],
        ["Rain."],
        ["A key."],
        [],
    ]


def test_recent_leaves_no_gap():
    memory = Recent()
    for number, text in enumerate(["old", LONG, "new"]):
        memory.remember(Step(number, None, text))
    assert kept(memory.recall(NOW), 64) == [Recalled("new", (2,))]


def test_reading_stops_with_the_budget():
    numbers = count()
    shown = kept((f"Note {number} is of no use." for number in numbers), 64)
    assert len(shown) + 50 == next(numbers) < 60
    assert kept(repeat("The same again."), 64) == [Recalled("The same again.")]
    assert len(kept([*(f"{number} {LONG}" for number in range(60)), None], 64)) == 1


def test_no_more_of_a_huge_text_is_tokenized_than_the_budget_could_hold(monkeypatch):
    lengths, encode = [], tokenizer._encode
    monkeypatch.setattr(
        tokenizer, "_encode", lambda text: lengths.append(len(text)) or encode(text)
    )
    kept(["钥匙" * 10_000_000, "x" * 20_000_000], 512)
    assert 0 < max(lengths) <= 8 * 512


def test_the_window_is_not_paid_for_twice():
    assert kept(["A hall.", Recalled("A hall.", (9,)), "A key."], 99) == [Recalled("A key.")]


@pytest.mark.parametrize("returned", [None, "one text", [{"memory": "text"}]])
def test_a_memory_that_returns_no_list_of_texts_is_not_taken_for_an_empty_one(returned):
    with pytest.raises(TypeError, match="must return"):
        kept(returned, 99)
