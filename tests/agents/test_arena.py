"""Each contestant plays a probe through its real library, judged from what the server received."""

import json

import pytest
from arena import AGENTS, entries, is_extraction, player
from playing import RECALL, experiment, rows, traces
from scripted import ScriptedServer, text_of

import twagents
from twagents.agents.spec import find_agent
from twagents.models.tokens import count_tokens
from twagents.trace.events import Call, Contents, Note, Played, Recall, ToolUse

pytestmark = pytest.mark.extra("mem0", "agentscope", "memorizz", "graphiti")

GAMES = {**RECALL, "count": 2}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out, server = tmp_path_factory.mktemp("run"), ScriptedServer(player)
    settings = experiment(server, agents=entries(), games=[GAMES], concurrency=16)
    twagents.run(settings, out=out, workers=1, quiet=True)
    yield out, server, settings
    server.close()


def deciding(trace):
    return [it for it in trace.of(Call) if it.purpose == "acting"]


def shown(call):
    return text_of({"messages": call.messages})


@pytest.mark.parametrize("label", AGENTS)
def test_the_cue_reaches_the_deciding_prompt_through_the_memory(run, label):
    out, server, _ = run
    assert len(traces(out, label)) == GAMES["count"]
    for trace in traces(out, label):
        assert (trace.end.status, trace.end.reason) == ("won", "")
        cue, last = trace.start.evidence.facts[0].text, deciding(trace)[-1]
        assert last.messages in [body["messages"] for body in server.requests]
        assert cue in shown(last)
        recalled = [item.text for recall in trace.of(Recall) for item in recall.items]
        assert any(cue in text for text in recalled)
        assert shown(last).count(cue) == sum(text.count(cue) for text in recalled)
        assert any(cue in item.text for item in trace.of(Contents)[0].items)
        assert not [it for it in trace.of(Note) if it.name == "library_warning"]
        assert not [it for it in trace.of(ToolUse) if it.failed]


def test_nothing_passes_between_concurrent_episodes(run):
    played = traces(run[0])
    everything = {step.observation for trace in played for step in trace.of(Played)}
    everything |= {trace.start.evidence.facts[0].text for trace in played}
    for trace in played:
        own = "\n".join(step.observation for step in trace.of(Played))
        foreign = [text for text in everything if text not in own]
        held = [*map(shown, trace.of(Call)), *(it.text for it in trace.of(Contents)[0].items)]
        assert foreign
        assert not [text for text in foreign if text in "\n".join(held)]


def test_our_token_totals_equal_the_servers(run):
    out, server, _ = run
    assert sum(int(row["model_calls"]) for row in rows(out)) == len(server.requests)
    for column, field in {"input": "prompt", "output": "completion"}.items():
        reported = sum(usage[f"{field}_tokens"] for usage in server.usage)
        assert sum(int(row[f"{column}_tokens"]) for row in rows(out)) == reported


def test_only_calls_that_ask_for_a_command_are_marked_as_acting(run):
    calls = [call for trace in traces(run[0]) for call in trace.of(Call)]
    assert any(is_extraction({"messages": call.messages}) for call in calls)
    for call in calls:
        assert (call.purpose == "acting") == ("Which command do you choose?" in shown(call))


def test_tables_say_what_is_left_out(run):
    remarks = {row["agent"]: row["remark"] for row in rows(run[0]) if row["remark"]}
    plain = dict.fromkeys(["mem0", "static_control", "agent_control", "both"], "no spaCy model")
    raw = dict.fromkeys(["mem0_raw", "both_raw"], "no extraction, no spaCy model")
    others = {"memorizz_cached": "no tools", "graphiti_raw": "no extraction, no graph"}
    assert remarks == plain | raw | others


@pytest.mark.parametrize(
    "label", [label for label in AGENTS if label not in ("summary", "mem0_raw", "graphiti_raw")]
)
def test_declared_needs_cover_the_measured_prompts_and_calls(run, label):
    out, server, _ = run
    options = dict(AGENTS[label])
    needs = find_agent(options.pop("name"), label, options).needs
    trace, sizes = traces(out, label)[0], []
    for call in trace.of(Call):
        body = next(it for it in server.requests if it["messages"] == call.messages)
        tools = json.dumps(body["tools"]) if "tools" in body else ""
        # Graphiti's own prompt is in the user's message.
        fixed = shown(call) if label == "graphiti" else call.messages[0]["content"]
        sizes.append(count_tokens(fixed + tools))
    assert 0.9 * needs.context <= max(sizes) <= needs.context
    watched = len(trace.of(Played)) - 1
    if needs.step_calls is not None:
        assert len(sizes) <= needs.decision_calls + watched * needs.step_calls


@pytest.mark.filterwarnings("error:.*diverged")
def test_a_replay_needs_no_new_reply_despite_the_libraries_random_ids(run):
    out, server, settings = run
    calls = len(server.requests)
    twagents.run(settings, out=out, workers=1, replay=True)
    assert len(server.requests) == calls
