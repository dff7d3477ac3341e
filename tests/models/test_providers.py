"""Each provider's real client, against a local server that speaks its HTTP API."""

import json
import sys
from dataclasses import replace

import pytest
from models.apis import ACT, ASK, KEY, Anthropic, Bedrock, Ollama, OpenAI, only
from playing import experiment, rows
from scripted import DROP, call, completion, say

import twagents
from twagents.models.connect import Connection, check_model
from twagents.models.meter import Meter
from twagents.models.provider import AccessError, PromptTooLongError, ProviderError, Request
from twagents.models.settings import ModelSettings, with_known_facts
from twagents.tools.react import ReactLoop
from twagents.tools.tool import Tool
from twagents.trace.events import ToolUse
from twagents.trace.recorder import Recorder


def test_a_reply_has_its_text_and_tokens_and_the_settings_reach_the_server(mock):
    reply = mock.reply(mock.api.write(say("look")), temperature=0.5, max_tokens=77)
    assert (reply.content, reply.input_tokens, reply.output_tokens) == ("look", 1000, 7)
    assert reply.cached_tokens == (0 if isinstance(mock.api, Ollama) else 400)
    assert not reply.cut
    assert mock.api.limits(mock.bodies[0]) == (77, 0.5)
    assert mock.api.read(mock.bodies[0])["messages"] == ASK.messages


def test_a_cut_empty_and_uncounted_reply_is_reported_as_such(mock):
    reply = mock.reply(mock.api.write(say(None), cut=True, usage=False))
    assert (reply.content, reply.input_tokens, reply.output_tokens) == ("", None, None)
    assert reply.cut
    assert mock.api.limits(mock.bodies[0]) == (1024, 0)


def test_a_call_and_its_answer_make_the_round_trip(mock):
    reply = mock.reply(mock.api.write(call("act", command="look")), ACT)
    assert [(it.name, json.loads(it.arguments)) for it in reply.tool_calls] == [
        ("act", {"command": "look"})
    ]
    reply.tool_calls[0].id = "a1"
    answer = {"role": "tool", "tool_call_id": "a1", "content": "Dark."}
    mock.reply(None, replace(ACT, messages=[*ACT.messages, reply.as_message(), answer]))
    assert '{"command": "look"}' in json.dumps(mock.bodies[1]).replace("\\", "")
    assert mock.api.read(mock.bodies[1])["messages"][-1] == {"role": "tool", "content": "Dark."}


@only(Anthropic, Bedrock)
def test_a_call_is_forced_only_when_it_must_be(mock):
    for request in (ACT, replace(ACT, must_call=False)):
        mock.reply(None, request)
    assert ['"any"' in json.dumps(body) for body in mock.bodies] == [True, False]


@only(Anthropic, Bedrock, Ollama)
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_a_malformed_call_is_the_models_slip_and_no_outage(mock):
    broken = {"function": {"name": "act", "arguments": '"look"'}}
    served = {
        Anthropic: lambda api: api.write({"content": "", "tool_calls": [broken]}),
        Bedrock: lambda api: api.refuse(424, "Model produced invalid sequence as part of ToolUse"),
        Ollama: lambda api: api.refuse(500, "error parsing tool call: raw='{look'"),
    }[type(mock.api)](mock.api)
    assert [it.name for it in mock.reply(served, ACT, retries=2).tool_calls] == ["malformed_call"]
    assert len(mock.bodies) == 1


@pytest.mark.parametrize("fault", [429, 503, DROP, 5.0])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_outage(mock, fault):
    served = mock.api.refuse(fault, "Slow down.") if isinstance(fault, int) else fault
    timeout = 1 if fault == 5.0 else 60
    assert mock.reply(served, retries=1, timeout=timeout).content == "look"
    assert len(mock.bodies) == 2
    with pytest.raises(ProviderError) as raised:
        mock.reply(served, timeout=timeout)
    assert type(raised.value) is ProviderError
    assert len(mock.bodies) == 3


def test_refusals_are_told_apart_and_not_retried(mock):
    refusals = {
        (403, "Bad key."): AccessError,
        (404, "No such model."): AccessError,
        (400, "Your credit balance is too low."): AccessError,
        mock.api.too_long: PromptTooLongError,
    }
    for refusal, kind in refusals.items():
        with pytest.raises(kind):
            mock.reply(mock.api.refuse(*refusal), retries=3)
    assert len(mock.bodies) == len(refusals)


def test_a_body_of_another_kind_is_an_outage_and_no_reply(mock):
    with pytest.raises(ProviderError, match="no usable reply"):
        mock.reply({"hello": "world"})


def test_a_react_loop_searches_and_then_acts_on_what_it_found(mock):
    connection, recorder = mock.connection(), Recorder()
    provider = connection.open()
    loop = ReactLoop(Meter(lambda: provider, connection.settings, recorder), recorder, 4)
    search = Tool("search_memory", "Search.", "query", lambda query: "The red chest has the key.")
    prompt = "Goal:\nFind the key\n\nCommands:\nopen blue chest\nopen red chest"
    check_model(connection, tools=True)
    command = loop.decide([{"role": "user", "content": prompt}], (), lambda: [search])
    assert command == "open red chest"
    assert [it.name for it in recorder.events if isinstance(it, ToolUse)] == [search.name, "act"]


@pytest.mark.report
@only(Bedrock)
def test_a_run_counts_the_providers_tokens_and_writes_no_key(mock, tmp_path):
    twagents.run(experiment(mock, agents=["recent"]), out=tmp_path, quiet=True)
    assert [(row["status"], row["input_tokens"]) for row in rows(tmp_path)] == [("won", "1000")] * 4
    assert all(KEY in header for header in mock.keys)
    assert not any(KEY.encode() in it.read_bytes() for it in tmp_path.rglob("*") if it.is_file())


@only(Anthropic, Bedrock, Ollama)
def test_a_missing_extra_names_its_install_command(mock, monkeypatch):
    extra = mock.api.name.partition(":")[0]
    monkeypatch.delitem(sys.modules, f"twagents.models.providers.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, extra.replace("bedrock", "boto3"), None)
    with pytest.raises(twagents.InputError, match=rf'pip install "\.\[{extra}\]"'):
        check_model(mock.connection(), tools=False)


@only(Bedrock)
@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_REGION"])
def test_bedrock_names_what_is_missing_before_any_call(mock, monkeypatch, variable):
    monkeypatch.delenv(variable)
    with pytest.raises(twagents.InputError, match=variable):
        check_model(mock.connection(), tools=False)
    assert not mock.bodies


@only(Bedrock)
def test_bedrock_takes_an_api_key_in_place_of_credentials(mock, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    # The client sends such a key over HTTPS only, which the mock does not speak.
    with pytest.raises(ProviderError, match="Bearer authorization requires an HTTPS"):
        mock.reply(None)


@pytest.mark.extra("anthropic")
def test_anthropic_names_its_missing_key(dummy_credentials, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(twagents.InputError, match="Set ANTHROPIC_API_KEY"):
        Connection(ModelSettings(name=Anthropic.name)).open()


@only(Anthropic)
def test_a_claude_that_always_thinks_gets_no_temperature_and_no_forced_call(mock):
    refusal = mock.api.refuse(400, 'tool_choice: type "any" is not supported for this model.')
    assert mock.reply(refusal, ACT, name="anthropic:claude-sonnet-5-5").tool_calls
    assert not {"temperature", "tool_choice"} & mock.bodies[1].keys()


@only(Ollama)
def test_ollama_is_told_its_context_and_not_to_cut(mock):
    mock.reply(None, context=16_000)
    body = mock.bodies[0]
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (16_000, False, False)


@only(Ollama)
@pytest.mark.parametrize("read", [8185, 4096, None])
def test_a_prompt_that_ollama_cut_anyway_is_an_error(mock, read):
    long = Request([{"role": "user", "content": "A baker hums a tune. " * 1700}])
    served = mock.api.write(say("look")) | {"prompt_eval_count": read}
    with pytest.raises(PromptTooLongError):
        mock.reply(served, long)
    assert mock.reply(served | {"prompt_eval_count": 9000}, long, context=16_000).content == "look"


@pytest.mark.parametrize(
    ("model", "effort", "sent"),
    [
        ("gpt-4o-mini", None, {"max_tokens": 1024, "temperature": 0}),
        ("gpt-35-turbo", None, {"max_tokens": 1024, "temperature": 0}),
        ("o4-mini", None, {"max_completion_tokens": 16_384}),
        ("gpt-5.4-mini", "low", {"max_completion_tokens": 16_384}),
        ("gpt-5.4-mini", "none", {"max_completion_tokens": 16_384, "temperature": 0}),
    ],
)
def test_openais_reasoning_models_get_their_own_parameters(server, model, effort, sent):
    server.model = lambda body: completion(body, say("look"))
    section = server.settings(name=f"openai:{model}", api="chat", reasoning_effort=effort)
    settings = ModelSettings(**section)
    Connection(settings).open().complete(ASK)
    body = server.requests[0]
    assert body.pop("reasoning_effort", None) == effort
    assert body == {"model": model, "messages": ASK.messages, **sent}


@only(Ollama)
@pytest.mark.parametrize(
    ("settings", "think", "limit"),
    [
        ({}, False, 1024),
        ({"reasoning_effort": "off"}, False, 1024),
        ({"reasoning_effort": "none"}, False, 1024),
        ({"reasoning": True}, True, 16_384),
        ({"reasoning_effort": "low"}, "low", 16_384),
    ],
)
def test_ollama_thinks_only_if_asked_and_then_has_room(mock, settings, think, limit):
    mock.reply(None, name="ollama:qwen3", **settings)
    body = mock.bodies[0]
    assert (body.get("think"), body["options"]["num_predict"]) == (think, limit)


@only(Anthropic, Bedrock)
@pytest.mark.parametrize(
    ("effort", "limit"), [(None, 1024), ("none", 1024), ("off", 1024), ("low", 16_384)]
)
def test_claude_thinks_only_if_asked_and_then_has_room(mock, effort, limit):
    name = "anthropic:" if isinstance(mock.api, Anthropic) else "bedrock:us.anthropic."
    mock.reply(mock.api.write(say("look")), name=f"{name}claude-sonnet-5", reasoning_effort=effort)
    assert mock.api.limits(mock.bodies[0])[0] == limit
    assert ('"thinking": {"type": "disabled"}' in json.dumps(mock.bodies[0])) == (limit == 1024)


@only(Anthropic)
def test_a_claude_whose_thinking_cannot_be_switched_off_gets_room(mock):
    refusal = mock.api.refuse(400, '"thinking.type.disabled" is not supported for this model.')
    assert mock.reply(refusal).content == "look"
    assert (mock.bodies[1].get("thinking"), mock.bodies[1]["max_tokens"]) == (None, 16_384)


@only(Ollama)
def test_ollama_is_told_which_tool_a_result_is_from(mock):
    made = {"role": "assistant", **call("act", command="look")}
    result = {"role": "tool", "tool_call_id": "x", "content": "Dark."}
    mock.reply(None, replace(ACT, messages=[*ACT.messages, made, result]))
    assert mock.bodies[0]["messages"][-1].get("tool_name") == "act"


@only(OpenAI, Anthropic, Bedrock)
def test_a_write_to_the_cache_is_billed_at_its_own_price(mock):
    usage = {
        OpenAI: {
            "prompt_tokens": 8000,
            "completion_tokens": 20,
            "prompt_tokens_details": {"cache_write_tokens": 8000},
        },
        Anthropic: {"input_tokens": 0, "cache_creation_input_tokens": 8000, "output_tokens": 20},
        Bedrock: {"inputTokens": 0, "cacheWriteInputTokens": 8000, "outputTokens": 20},
    }[type(mock.api)]
    mock.faults = [(200, mock.api.write(say("look")) | {"usage": usage}, {})]
    prices = with_known_facts(ModelSettings(name="openai:gpt-6-sol")).prices
    meter, kept, events = mock.meter(prices=prices)
    meter.complete(ASK)
    assert events[0].dollars == pytest.approx(0.0202)
    assert kept.costs == [(8020, events[0].dollars)]
