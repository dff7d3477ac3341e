from dataclasses import replace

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
from twagents.trace.events import Item, Played, Recall
from twagents.trace.evidence import Passage

UPDATE = {"shown": ("A hall.", OLD, CUE, FILLER, QUESTION), "outdated": (OUTDATED,)}


@pytest.mark.parametrize(
    ("cause", "episode"),
    [
        ("never_stored", {"recalled": [FILLER], "stored": [FILLER, QUESTION]}),
        ("never_stored", {"agent": "baseline"}),
        ("not_recalled", {"recalled": [FILLER], "stored": [CUE, FILLER]}),
        ("not_recalled", {"stored": [CUE]}),
        ("not_recalled", {"recalled": [FILLER]}),
        ("never_stored", {"recalled": [OLD], "stored": [OLD], **UPDATE}),
        ("stale", {"recalled": [OLD], "stored": [OLD, CUE], **UPDATE}),
        ("not_used", {"recalled": [OLD, CUE], "stored": [OLD, CUE], **UPDATE}),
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
    assert diagnose(probe(**{"status": "lost"} | episode))["cause"] == cause


def test_a_game_that_is_no_probe_has_no_cause():
    assert diagnose(free_play())["cause"] is None


def test_stored_is_unknown_for_a_memory_that_lists_nothing():
    assert diagnose(probe(recalled=[FILLER]))["stored"] is None
    assert diagnose(probe(recalled=[FILLER], stored=[]))["stored"] is False
    assert diagnose(probe(recalled=[CUE]))["stored"] is True


def test_only_the_last_decision_counts():
    trace = probe(status="lost", recalled=[FILLER], stored=[CUE])
    trace.events.insert(4, Recall(items=[Item(text=CUE)]))
    assert diagnose(trace)["cause"] == "not_recalled"


def test_every_link_of_a_chain_is_needed():
    link = Passage(text="Ada hands everything to Boris.")
    chain = {"facts": (link, FACT), "shown": (link.text, CUE, FILLER, QUESTION)}
    one = probe(status="lost", recalled=[CUE], stored=[link.text, CUE], **chain)
    both = probe(status="lost", recalled=[link.text, CUE], **chain)
    assert (diagnose(one)["cause"], diagnose(both)["cause"]) == ("partly_recalled", "not_used")


def test_a_fact_of_an_earlier_episode_was_seen():
    earlier = FACT.model_copy(update={"earlier": True})
    other = ["A note says that the coin lies in the red chest."]
    trace = probe(status="lost", facts=(earlier,), shown=(QUESTION,), recalled=other, stored=other)
    assert (diagnose(trace)["seen"], diagnose(trace)["cause"]) == (True, "undetermined")
    trace = replace(trace, earlier_steps=[Played(number=-9, observation=other[0], by="script")])
    assert diagnose(trace)["cause"] == "never_stored"


def test_precision_and_size_describe_the_last_recall():
    diagnosis = diagnose(probe(recalled=[CUE, FILLER, QUESTION, "You enter a hall."]))
    assert diagnosis["recall_precision"] == 0.25
    assert (diagnosis["decision_items"], diagnosis["decision_tokens"]) == (4, 40)
    assert diagnosis["acted_on"] is True
