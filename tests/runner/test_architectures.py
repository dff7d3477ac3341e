"""What each architecture shows its model, judged from the requests that the server received."""

import re

import pytest
from playing import RECALL, experiment, rows, traces
from scripted import ScriptedServer, call, reader, text_of, tools_of

import twagents
from twagents.models.tokens import count_tokens
from twagents.trace.events import Call, Played, Recall, ToolUse, Write

AGENTS = {
    "baseline": {"name": "baseline"},
    "retrieval": {"name": "retrieval"},
    "apart": {"name": "retrieval", "queries": "apart"},
    "lexical": {"name": "retrieval", "ranking": "lexical"},
    "hybrid": {"name": "retrieval", "ranking": "hybrid", "recency": 0.1},
    "langmem": {"name": "langmem"},
    "static": {"name": "langmem", "control": "static", "stores": ["semantic"]},
    "both": {"name": "langmem", "control": "both"},
    "episodic": {"name": "langmem", "stores": ["episodic"]},
    "full_history": {"name": "full_history"},
    "recent": {"name": "recent"},
    "shuffled": {"name": "shuffled"},
    "oracle_memory": {"name": "oracle_memory"},
}
REMEMBERING = [label for label in AGENTS if label != "baseline"]


def play(out, labels, **settings):
    server = ScriptedServer()
    agents = [{**AGENTS[label], "label": label} for label in labels]
    twagents.run(experiment(server, agents=agents, **settings), out=out, quiet=True)
    server.close()
    return server


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, play(out, AGENTS)


def received(server, trace):
    """The requests of one episode, as the server got them."""
    prompts = [body["messages"] for body in server.requests]
    return [server.requests[prompts.index(it.messages)] for it in trace.of(Call)]


def recalled_text(body):
    """What stands under "You remember", and in the answers of tools."""
    section = re.search(r"You remember:\n(.*)\n\n", body["messages"][1]["content"], re.S)
    answers = [it["content"] for it in body["messages"] if it["role"] == "tool"]
    return "\n".join([*(section.groups() if section else ()), *answers])


def test_the_cue_is_absent_from_baselines_last_prompt(run):
    out, server = run
    assert len(traces(out, "baseline")) == RECALL["count"]
    for trace in traces(out, "baseline"):
        assert trace.start.evidence.facts[0].text not in text_of(received(server, trace)[-1])


@pytest.mark.parametrize("label", REMEMBERING)
def test_a_memory_brings_the_cue_into_the_last_prompt(run, label):
    out, server = run
    assert len(traces(out, label)) == RECALL["count"]
    for trace in traces(out, label):
        assert trace.start.evidence.facts[0].text in recalled_text(received(server, trace)[-1])
        assert trace.end.status == "won"


def test_langmem_saves_and_finds_the_cue_through_its_tools(run):
    for trace in traces(run[0], "langmem"):
        cue = trace.start.evidence.facts[0].text
        uses = trace.of(ToolUse)
        assert any(use.name == "manage_memory" and cue in use.arguments for use in uses)
        assert any(cue in write.text for write in trace.of(Write))
        assert any(use.name == "search_memory" and cue in use.result for use in uses)


def test_a_search_for_our_own_answer_recalls_nothing(server, tmp_path):
    def echoing(body):
        if "search_memory" not in tools_of(body):
            return reader(body)
        return call("search_memory", query="Nothing new was found.")

    server.model = echoing
    twagents.run(experiment(server, agents=["langmem"]), out=tmp_path, quiet=True)
    assert {row["recalls"] for row in rows(tmp_path)} == {"0"}
    assert {row["failed_tool_calls"] for row in rows(tmp_path)} == {"2"}


def test_nothing_passes_between_episodes(run):
    out, server = run
    everything = {step.observation for trace in traces(out) for step in trace.of(Played)}
    for trace in traces(out):
        own = "\n".join(step.observation for step in trace.of(Played))
        foreign = [text for text in everything if text not in own]
        assert foreign
        for body in received(server, trace):
            assert not [text for text in foreign if text in text_of(body)]


def test_a_prompt_holds_only_what_the_player_saw(run):
    out, server = run
    own_words = ("Goal:", "Now:", "Commands:", "You remember:", "Which command do you choose?")
    own_words += ("Nothing new was found.",)
    own_words += ("Which command do you choose? First search your memory for what you need.",)
    for trace in traces(out):
        steps = trace.of(Played)[:-1]
        seen = [trace.start.goal, *trace.start.evidence.choices, *own_words]
        seen += [f"> {step.command}\n{step.observation}" for step in steps]
        for message in received(server, trace)[-1]["messages"][1:]:
            for line in message["content"].splitlines():
                assert re.sub(r"^(\[step [\d, .]+\]|-) ", "", line) in "\n".join(seen)


def test_prompts_hold_no_random_ids(run):
    ids = re.findall(r"[0-9a-f]{8}-[0-9a-f-]{27}", "".join(map(text_of, run[1].requests)))
    assert ids
    assert all(each.startswith("00000000-") for each in ids)


def test_tokens_in_the_table_are_those_that_the_server_reported(run):
    out, server = run
    table = rows(out)
    assert sum(int(row["model_calls"]) for row in table) == len(server.requests)
    for column, field in {"input": "prompt", "output": "completion"}.items():
        reported = sum(usage[f"{field}_tokens"] for usage in server.usage)
        assert sum(int(row[f"{column}_tokens"]) for row in table) == reported


def test_calls_are_marked_as_acting_or_remembering(run):
    trace = traces(run[0], "langmem")[0]
    watched = len(trace.of(Played)) - 2
    assert [it.purpose for it in trace.of(Call)] == ["remembering"] * watched + ["acting"] * 2


@pytest.mark.slow
def test_the_cue_is_found_within_budget_in_a_history_twenty_times_as_long(tmp_path):
    budget, labels = 60, ["apart", "langmem", "episodic", "recent"]
    games = [{"suite": "recall", "count": 2, "distance": 100}]
    server = play(tmp_path, labels, games=games, memory_tokens=budget)
    assert len(traces(tmp_path)) == 8
    for trace in traces(tmp_path):
        assert sum(count_tokens(step.observation) for step in trace.of(Played)) > 20 * budget
        shown = recalled_text(received(server, trace)[-1])
        assert 0 < count_tokens(shown) <= sum(it.tokens for it in trace.of(Recall)) <= budget
        found = trace.start.evidence.facts[0].text in shown
        assert found == (trace.start.agent != "recent")


def test_langmems_search_leaves_out_weak_matches_by_default(run):
    played = traces(run[0], "langmem")
    shown = sum(len(recall.items) for trace in played for recall in trace.of(Recall))
    assert 0 < shown < sum(len(trace.of(Write)) for trace in played) / 2
