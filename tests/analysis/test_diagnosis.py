import pytest
from analysis.synthetic import (
    CUE,
    FACT,
    FILLER,
    OLD,
    OUTDATED,
    QUESTION,
    call,
    free_play,
    probe,
)

from twagents.analysis.diagnosis import diagnose
from twagents.trace.events import Item, Recall
from twagents.trace.evidence import Statement

UPDATE = {"shown": ("A hall.", OLD, CUE, FILLER, QUESTION), "outdated": (OUTDATED,)}


@pytest.mark.parametrize(
    ("cause", "episode"),
    [
        ("never_stored", {"recalled": [FILLER], "stored": [FILLER, QUESTION]}),
        ("never_stored", {"agent": "baseline"}),
        ("not_recalled", {"recalled": [FILLER], "stored": [CUE, FILLER]}),
        ("not_recalled", {"stored": [CUE]}),
        ("not_in_prompt", {"recalled": [FILLER]}),
        ("stale", {"recalled": [OLD], "stored": [OLD], **UPDATE}),
        ("stale", {"recalled": [OLD, CUE], "stored": [OLD, CUE], **UPDATE}),
        ("not_used", {"recalled": [f"Earlier: {OLD}", CUE], **UPDATE}),
        ("ambiguous", {"recalled": [CUE, "The silver key is in the green chest."]}),
        ("not_used", {"recalled": [f"> wait\n{CUE}"]}),
        ("not_used", {"agent": "baseline", "window": 3}),
        ("never_stored", {"agent": "baseline", "window": 2}),
        ("not_seen", {"shown": ("A hall.", QUESTION), "recalled": [], "stored": []}),
        ("undetermined", {"recalled": ["The note puts the silver key in the crimson one."]}),
        ("undetermined", {"agent": "opaque"}),
        ("not_used", {"agent": "opaque", "calls": [call(prompt=f"Earlier: {CUE}")]}),
        ("guessed", {"agent": "random", "calls": []}),
        ("no_choice", {"status": "out_of_steps", "recalled": [CUE]}),
        ("crashed", {"status": "crashed"}),
        (None, {"status": "error"}),
        (None, {"status": "won", "recalled": []}),
        (None, {"scored": False}),
    ],
)
def test_each_way_to_fail_gets_its_own_cause(cause, episode):
    assert diagnose(probe(**{"status": "lost"} | episode)).cause == cause


def test_a_game_that_is_no_probe_has_no_cause():
    assert diagnose(free_play()).cause is None


def test_stored_is_unknown_for_a_memory_that_lists_nothing():
    assert diagnose(probe(recalled=[FILLER])).stored is None
    assert diagnose(probe(recalled=[FILLER], stored=[])).stored is False
    assert diagnose(probe(recalled=[CUE])).stored is True


def test_only_the_last_decision_counts():
    trace = probe(status="lost", recalled=[FILLER], stored=[CUE])
    trace.events.insert(4, Recall(items=[Item(text=CUE)]))
    assert diagnose(trace).cause == "not_recalled"


def test_every_link_of_a_chain_is_needed():
    link = Statement(text="Ada hands everything to Boris.", key=("Ada",), value=("Boris",))
    chain = {"facts": (link, FACT), "shown": (link.text, CUE, FILLER, QUESTION)}
    one = probe(status="lost", recalled=[CUE], stored=[link.text, CUE], **chain)
    both = probe(status="lost", recalled=["Boris got it all from Ada.", CUE], **chain)
    assert (diagnose(one).cause, diagnose(both).cause) == ("not_recalled", "not_used")


def test_a_fact_of_an_earlier_episode_was_seen():
    earlier = FACT.model_copy(update={"earlier": True})
    other = ["A note says that the coin lies in the red chest."]
    trace = probe(status="lost", facts=(earlier,), shown=(QUESTION,), recalled=other, stored=other)
    assert diagnose(trace).cause == "never_stored"


def test_precision_and_size_describe_the_last_recall():
    diagnosis = diagnose(probe(recalled=[CUE, FILLER, QUESTION, "A bell rings."]))
    assert diagnosis.recall_precision == 0.25
    assert (diagnosis.decision_items, diagnosis.decision_tokens) == (4, 40)
    assert diagnosis.acted_on is True


@pytest.mark.parametrize(
    ("recalled", "text"),
    [
        (True, "Silver key: red chest"),
        (True, "A note says that the silver\nkey lies in the red chest."),
        (True, "I read about a silver key. It is in the red chest."),
        (True, "The coin is in the blue chest, the silver key is in the red chest, and I wait."),
        (True, "The silver key is in the red chest, not in the blue or the green chest."),
        (True, "The silver key was moved from the blue chest to the red chest."),
        (True, "Of the red, blue, green and white chests, the red one has the silver key."),
        (True, f"{QUESTION} I recall that the silver key is in the red chest."),
        (False, QUESTION),
        (False, f"{FILLER}\n{QUESTION}"),
        (False, "I must find the silver key in the red, blue, green or white chest."),
        (False, "Asked for the silver key; options: red chest, blue chest, green chest."),
        (False, "Is the silver key in the red chest or the blue chest?"),
        (False, "The silver key is in the blue chest."),
        (False, "The silver key is in the blue chest. A cat naps on the red chest."),
        (False, "There is a cat asleep on the red chest."),
        (False, "The silver key is hundred steps away, in the blue chest."),
        (False, "I need the silver key. I saw a cat that sleeps on the red chest."),
        (None, "The silver key is not in the red chest."),
        (None, "Perhaps the silver key is in the red chest."),
        (None, "The note says that the key lies in the red chest."),
        (None, "I heard of a silver key. Bells rang. The red chest matters."),
    ],
)
def test_a_paraphrase_counts_only_where_it_states_the_fact(recalled, text):
    assert diagnose(probe(recalled=[text])).recalled is recalled


def test_a_reworded_question_is_not_the_fact_even_without_rivals():
    sale = Statement(text="The red chest is sold.", key=("red", "chest"), value=("sold",))
    asked = "I am asked what was sold first: red chest, blue chest or green chest."
    assert diagnose(probe(facts=(sale,), recalled=[asked])).recalled is False
