"""The contestants of the arena, one at a time, with models that misbehave too."""

from datetime import UTC, datetime

import pytest
from arena import AGENTS, CUE, SITUATION, decide, is_extraction, marked, player, show_cue
from scripted import call, say, text_of, tools_of

from twagents import Situation, Step
from twagents.agents.spec import memory_of
from twagents.models.provider import ProviderError
from twagents.runner.playing.failures import ask
from twagents.trace.events import Call, Note, Recall, ToolUse

RIGHT = "open crimson chest"


@pytest.fixture(autouse=True)
def scripted(server):
    server.model = player


def of(recorder, kind):
    return [event for event in recorder.events if isinstance(event, kind)]


def notes(recorder, name):
    return [note.data for note in of(recorder, Note) if note.name == name]


def last_decision(server):
    return [text_of(it) for it in server.requests if "Which command" in text_of(it)][-1]


def empty(name, memory):
    """Empties the store itself, behind the contestant's back."""
    if name == "summary":
        memory._summary = ""
    elif name == "memento":
        memory._notes._notes.clear()
    elif name == "graphiti":
        memory._run(memory._graph.driver.execute_query("MATCH (n) DETACH DELETE n"))
    elif name == "memorizz":
        from memorizz import MemoryType

        memory._agent.memory_provider.delete_all(MemoryType.CONVERSATION_MEMORY)
    else:
        (memory if name == "mem0" else memory._memory)._memory.delete_all(user_id="scope")


@pytest.mark.parametrize("label", marked())
def test_the_cue_outlives_save_and_load_and_is_gone_once_the_memory_is_emptied(
    enter, server, tmp_path, label
):
    first, _ = enter(**AGENTS[label])
    show_cue(first)
    memory_of(first).save(tmp_path)
    empty(AGENTS[label]["name"], memory_of(first))
    decide(first)
    assert CUE not in last_decision(server)

    second, _ = enter(**AGENTS[label])
    memory_of(second).load(tmp_path)
    assert decide(second) == RIGHT
    assert CUE in last_decision(server)


@pytest.mark.parametrize("label", marked())
def test_no_earlier_step_gets_past_a_budget_of_nothing(enter, offer, server, label):
    agent, recorder = enter(services=offer(memory_tokens=0), **AGENTS[label])
    show_cue(agent)
    decide(agent)
    assert CUE not in last_decision(server)
    assert any(recall.dropped for recall in of(recorder, Recall))


@pytest.mark.parametrize("label", marked(["mem0", "static_control", "agent_control", "memorizz"]))
def test_an_outage_that_a_library_swallows_is_still_an_error(enter, offer, server, label):
    services = offer()
    agent, _ = enter(services=services, **AGENTS[label])
    server.fault = lambda body: "messages" in body and (500, {}, {})
    with pytest.raises(ProviderError, match="HTTP 500"):
        ask(services.meter, lambda: decide(agent))


@pytest.mark.parametrize("reply", ["no {JSON} here", '{"memory": ["a bare text"]}'])
@pytest.mark.parametrize("label", marked(["mem0", "static_control"]))
def test_an_extraction_that_mem0_cannot_read_shows_in_the_trace(enter, server, label, reply):
    server.model = lambda body: say(reply) if is_extraction(body) else player(body)
    agent, recorder = enter(**AGENTS[label])
    agent.observe(Step(0, None, CUE, watched=True))
    assert notes(recorder, "library_warning")
    assert notes(recorder, "nothing_extracted") == [{"step": 0}]


@pytest.mark.extra("mem0")
def test_mem0_stays_on_the_meter_though_an_openrouter_key_is_set(enter, server, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "not-a-real-key")
    monkeypatch.setenv("OPENROUTER_API_BASE", server.url)
    agent, recorder = enter("mem0")
    agent.observe(Step(0, None, CUE))
    assert len(of(recorder, Call)) == len(server.requests) == 1


@pytest.mark.parametrize("name", marked(["agentscope", "memorizz"]))
def test_a_model_that_only_makes_bad_calls_is_counted_and_made_to_act(enter, server, name):
    def model(body):
        if is_extraction(body):
            return player(body)
        return call("act", command=RIGHT) if tools_of(body) == ["act"] else call("no_such_tool")

    server.model = model
    agent, recorder = enter(name, max_turns=3)
    assert decide(agent) == RIGHT
    assert [use.failed for use in of(recorder, ToolUse)] == [True, True, False]


@pytest.mark.parametrize("name", marked(["agentscope", "memorizz"]))
def test_a_step_that_the_agent_played_is_recalled_later(enter, server, name):
    agent, _ = enter(name)
    cue = Step(1, "wait", CUE)
    agent.observe(cue)
    agent.act(type(SITUATION)(SITUATION.goal, CUE, ("wait",), (cue,)))
    assert decide(agent) == RIGHT
    assert "Commands:\nwait" not in last_decision(server)


@pytest.mark.extra("memorizz")
def test_memorizz_reports_cache_hits_and_its_context_window(enter, offer, server):
    services = offer(**server.settings(context=8192))
    agent, recorder = enter(services=services, **AGENTS["memorizz_cached"])
    assert decide(agent) == decide(agent)
    assert [it["hits"] for it in notes(recorder, "semantic_cache")] == [0, 1]
    (window,) = notes(recorder, "context_window")
    assert window["prompt_tokens"] == server.usage[0]["prompt_tokens"]
    assert window["context_window_tokens"] == 8192
    assert len(server.requests) == 1


def test_summary_shows_the_steps_that_it_has_not_yet_taken_in(enter, server):
    agent, recorder = enter("summary", every=3)
    show_cue(agent)
    agent.observe(Step(3, "wait", "It rains."))
    assert [it.steps for it in memory_of(agent).recall(SITUATION)] == [(), (3,)]
    assert len(of(recorder, Call)) == 1


def test_an_empty_reply_does_not_wipe_out_the_summary(enter, server):
    agent, _ = enter("summary")
    show_cue(agent)
    server.model = lambda body: say("")
    agent.observe(Step(3, "wait", "It rains."))
    assert CUE in memory_of(agent).contents()[0].text


@pytest.mark.extra("memorizz")
def test_memorizz_tools_leave_the_same_trace_each_time_despite_ids_and_times(enter, server):
    def model(body):
        turn = sum(it["role"] == "tool" for it in body["messages"])
        upsert = call("entity_memory_upsert")
        upsert["tool_calls"][0]["function"]["arguments"] = (
            '{"name": "map", "attributes": [{"name": "place", "value": "attic"}]}'
        )
        tools = ["context_window_stats_tool", "summarize_conversation"]
        return [upsert, *map(call, tools), call("act", command=RIGHT)][turn]

    server.model, played = model, []
    for _ in range(2):
        agent, recorder = enter("memorizz")
        assert decide(agent) == decide(agent) == RIGHT
        played.append([of(recorder, ToolUse), [it.items for it in of(recorder, Recall)]])
    assert played[0] == played[1]
    assert "map: place = attic" in last_decision(server)


@pytest.mark.extra("graphiti")
def test_graphiti_loses_no_result_when_a_thousand_steps_match(enter):
    agent, _ = enter(name="graphiti", infer=False, top_k=1000)
    memory = memory_of(agent)
    for numbers in (range(1000), range(1000, 1003)):
        for number in numbers:
            memory.remember(Step(number, None, f"A radish lies in box {number}."))
        assert len(memory.recall(Situation("Where is the radish?", ""))) == 1000


@pytest.mark.extra("graphiti")
def test_graphiti_loses_no_fact_to_its_keyword_search_though_facts_are_saved_again(enter):
    memory = memory_of(enter(name="graphiti")[0])
    from graphiti_core.edges import EntityEdge
    from graphiti_core.nodes import EntityNode
    from graphiti_core.search.search_filters import SearchFilters
    from graphiti_core.search.search_utils import edge_fulltext_search
    from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk

    driver, now = memory._graph.driver, datetime(2026, 1, 1, tzinfo=UTC)
    ends = [EntityNode(name=it, group_id="", name_embedding=[1.0]) for it in ("radish", "box")]
    shared = {"source_node_uuid": ends[0].uuid, "target_node_uuid": ends[1].uuid, "group_id": ""}
    shared |= {"name": "LIES_IN", "created_at": now, "fact_embedding": [1.0]}
    facts = [EntityEdge(**shared, fact=f"A radish lies in box {it}.") for it in range(1003)]
    outdated = [it.model_copy(update={"invalid_at": now}) for it in facts[:10]]
    memory._run(add_nodes_and_edges_bulk(driver, [], [], ends, facts + outdated, None))

    found = memory._run(edge_fulltext_search(driver, "radish", SearchFilters(), None, 2000))
    assert (len(found), sum(bool(it.invalid_at) for it in found)) == (1003, 10)
