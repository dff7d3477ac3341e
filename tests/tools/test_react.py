"""LangMem's loop with a model that misbehaves."""

import itertools
import re

import pytest
from fakes import WordEmbedder, harness
from scripted import call, say, text_of, tools_of

from twagents import Recalled, Situation, Step
from twagents.agents.adapters.langmem import LangMem
from twagents.models.chat import MeteredChat
from twagents.trace.events import Recall, ToolUse, Write

NOW = Situation("Find the key.", "A hall.", ("look", "go east"))
MALFORMED = {"tool_calls": [{"function": {"name": "search_memory", "arguments": "{oops"}}]}


def agent(server, memory_tokens=512, **options):
    parts = harness(server, memory_tokens)
    made = LangMem(MeteredChat(meter=parts["meter"]), WordEmbedder(), **parts, **options)
    return made, parts["recorder"].events


def replying(*messages):
    turns = iter(messages)
    return lambda body: next(turns)


@pytest.mark.parametrize(
    "bad",
    [
        MALFORMED,
        call("search memory", query="key"),
        call("manage_memory"),
        call("manage_memory", content="A fact.", id="7"),
        call("search_memory", query="key", filter={"room": "hall"}),
        call("act", command=7),
    ],
)
def test_a_bad_call_goes_back_to_the_model_and_is_counted(server, bad):
    server.model = replying(bad, call("act", command="go east"))
    langmem, events = agent(server)
    assert langmem.act(NOW) == "go east"
    assert server.requests[1]["messages"][-1]["content"].startswith("Error: ")
    assert "{oops" not in str(server.requests[1])
    assert [it.failed for it in events if isinstance(it, ToolUse)] == [True, False]
    assert langmem.contents() == []


def test_a_model_that_only_searches_is_stopped_at_the_cap(server):
    numbers = itertools.count()
    server.model = lambda body: call("search_memory", query=f"try {next(numbers)}")
    assert agent(server, max_turns=5)[0].act(NOW) == ""
    assert [len(tools_of(body)) for body in server.requests] == [4, 4, 4, 4, 1]


def test_a_model_that_repeats_itself_is_offered_only_act(server):
    search = call("search_memory", query="key")
    server.model = replying(search, search, call("act", command="look"))
    assert agent(server, max_turns=9)[0].act(NOW) == "look"
    assert tools_of(server.requests[2]) == ["act"]


def test_a_bare_command_is_taken_as_it_is(server):
    server.model = replying(say("go east"))
    assert agent(server)[0].act(NOW) == "go east"


def test_the_searches_of_a_decision_share_one_budget(server):
    searches = [call("search_episodes", query=word) for word in ("red", "green", "blue")]
    server.model = replying(*searches, call("act", command="look"))
    langmem, events = agent(server, memory_tokens=30, top_k=1)
    for number, colour in enumerate(("red", "green", "blue")):
        langmem.observe(Step(number, None, f"The {colour} door is very firmly locked."))
    langmem.act(NOW)
    assert 20 < sum(it.tokens for it in events if isinstance(it, Recall)) <= 30
    assert "green door" in text_of(server.requests[-1])
    assert "blue door" not in text_of(server.requests[-1])


def test_a_fact_can_be_replaced_once_a_search_has_found_it(server):
    old, new = "The key is in the jar.", "The key is in the box."
    server.model = replying(
        call("manage_memory", content=old),
        call("search_memory", query="key"),
        call("manage_memory", content=new, replaces=old),
        call("act", command="look"),
    )
    langmem, _ = agent(server, stores=("semantic",))
    langmem.act(NOW)
    assert ["replaces" in str(body["tools"]) for body in server.requests[:3]] == [
        False,
        False,
        True,
    ]
    assert [item.text for item in langmem.contents()] == [new]


def test_a_watched_step_can_update_a_fact_and_delete_one(server):
    old, new, other = "The key is in the jar.", "The key is in the box.", "A cat is here."
    server.model = replying(
        call("manage_memory", content=old),
        call("manage_memory", content=other),
        call("manage_memory", content=new, replaces=old),
        call("manage_memory", content="It left.", replaces=other, delete=True),
        call("manage_memory", content="It left.", replaces=old),
    )
    langmem, events = agent(server, stores=("semantic",))
    for number in range(5):
        langmem.observe(Step(number, None, "Something happens.", watched=True))
    assert old in text_of(server.requests[2])
    assert langmem.contents() == [Recalled(new, (2,))]
    actions = [it.action for it in events if isinstance(it, Write)]
    assert actions == ["create", "create", "update", "delete"]
    assert [it.failed for it in events if isinstance(it, ToolUse)] == [False] * 4 + [True]


def test_saved_facts_stand_apart_from_the_step_and_only_they_can_be_replaced(server):
    server.model = replying(*(call("manage_memory", content=it) for it in ("A cat.", "A dog.")))
    langmem, _ = agent(server, stores=("semantic",))
    for number in range(2):
        langmem.observe(Step(number, None, "Something happens.", watched=True))
    (system, user), [tool] = server.requests[1]["messages"], server.requests[1]["tools"]
    assert system["content"].endswith("Saved facts:\n- A cat.")
    assert user["content"] == "Something happens."
    assert '"replaces"' in tool["function"]["description"]
    assert tool["function"]["parameters"]["properties"]["replaces"]["enum"] == ["A cat."]


def test_a_fact_that_the_budget_cut_is_not_offered_for_replacing(server):
    server.model = replying(
        call("manage_memory", content="The key is in the " + "very " * 40 + "old jar."),
        call("search_memory", query="key"),
        call("act", command="look"),
    )
    langmem, _ = agent(server, stores=("semantic",), memory_tokens=20)
    langmem.act(NOW)
    assert "The key is" in server.requests[2]["messages"][-1]["content"]
    assert "replaces" not in str(server.requests[2]["tools"])


def test_the_manager_can_update_a_fact_and_delete_one(server):
    def known(body):
        return re.search(r"[0-9a-f-]{36}", text_of(body))[0]

    patch = {"op": "replace", "path": "/content", "value": "A cellar."}
    langmem, events = agent(server, control="static", stores=("semantic",))
    held = []
    for number, server.model in enumerate(
        [
            lambda body: call("Fact", content="A hall."),
            lambda body: call(
                "PatchDoc", json_doc_id=known(body), planned_edits="", patches=[patch]
            ),
            lambda body: call("RemoveDoc", json_doc_id=known(body)),
        ]
    ):
        langmem.observe(Step(number, None, "Something happens."))
        held.append([item.text for item in langmem.contents()])
    assert held == [["A hall."], ["A cellar."], []]
    assert [it.action for it in events if isinstance(it, Write)] == ["create", "update", "delete"]


def test_the_manager_lists_the_ids_of_old_facts_in_the_same_order_in_every_run(server):
    server.model = lambda body: call("Fact", content=f"Hall {len(server.requests)}.")
    langmem, _ = agent(server, control="static", stores=("semantic",))
    for number in range(6):
        langmem.observe(Step(number, None, "A hall."))
    listed = re.findall(r"[0-9a-f-]{36}", str(server.requests[-1]["tools"]))
    assert listed == re.findall(r"id=(\S+)", text_of(server.requests[-1])) and len(listed) == 5


def test_a_manager_whose_repair_gets_plain_text_saves_nothing_and_plays_on(server):
    server.model = lambda body: say("Sorry.") if server.requests else call("Fact", wrong=1)
    langmem, events = agent(server, control="static", stores=("semantic",))
    langmem.observe(Step(0, None, "A hall."))
    assert langmem.contents() == []
    assert [it.failed for it in events if isinstance(it, ToolUse)] == [True]


def test_a_patch_that_the_manager_drops_is_a_failed_call_in_the_trace(server, caplog):
    patch = {"op": "replace", "path": "/content", "value": "A cellar."}
    invented = call("PatchDoc", json_doc_id="session_1", planned_edits="", patches=[patch])
    server.model = lambda body: invented if server.requests else call("Fact", content="A hall.")
    langmem, events = agent(server, control="static", stores=("semantic",))
    langmem.observe(Step(0, None, "A hall."))
    langmem.observe(Step(1, "down", "A cellar."))
    assert [item.text for item in langmem.contents()] == ["A hall."]
    assert [it.failed for it in events if isinstance(it, ToolUse)] == [True]
    assert ["session_1" in it.data["message"] for it in events if it.event == "note"] == [True]
    assert not caplog.records
