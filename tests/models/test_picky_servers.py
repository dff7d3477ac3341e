"""Servers that want their own fields back, or that refuse a kind of request."""

import json
from dataclasses import replace

import openai
import pytest
from fakes import WordEmbedder
from langchain_core.messages import HumanMessage, ToolMessage
from models.apis import ACT, ASK, Anthropic, Bedrock, Ollama, OpenAI, only
from scripted import call, say, text_of

from twagents import InputError
from twagents.models.chat import MeteredChat
from twagents.models.connect import check_model
from twagents.models.gateway import open_gateway
from twagents.models.provider import ProviderError
from twagents.tools.react import ReactLoop
from twagents.tools.tool import Tool
from twagents.trace.recorder import Recorder

SEARCH = Tool("search", "Search.", "query", lambda query: "Nothing.")
QUESTION = {"role": "user", "content": "Well?"}
IN_JSON = replace(ASK, response_format={"type": "json_object"})


def signed_search(api):
    """A search with the provider's private fields, and the parts that it must get back."""
    answer = api.write(call("search", query="key"))
    if isinstance(api, Anthropic):
        parts = [
            {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
            {"type": "redacted_thinking", "data": "c2VjcmV0"},
        ]
        answer["content"][0]["seal"] = "c2VhbA"
        answer["content"][:0] = parts
        return answer, [*parts, "c2VhbA", "toolu_1"]
    if isinstance(api, Bedrock):
        api.name = "bedrock:anthropic.claude-sonnet-4-6"
        api.path = "/model/anthropic.claude-sonnet-4-6/converse"
        parts = [
            {"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": "c2ln"}}},
            {"reasoningContent": {"redactedContent": "//4A"}},
        ]
        answer["output"]["message"]["content"][:0] = parts
        return answer, [*parts, "t1"]
    message = answer["message"] if isinstance(api, Ollama) else answer["choices"][0]["message"]
    extra = {"google": {"thought_signature": "c2ln"}}
    message["thinking" if isinstance(api, Ollama) else "reasoning_content"] = "Hmm."
    message["tool_calls"][0] |= {"id": "functions.search:0", "extra_content": extra}
    message["tool_calls"][0]["function"]["seal"] = "c2VhbA"
    return answer, ["Hmm.", extra, "c2VhbA", "functions.search:0"]


def our_loop(meter):
    return ReactLoop(meter, Recorder(), 2).decide([QUESTION], (), lambda: [SEARCH])


def langchain_loop(meter):
    model, messages = (
        MeteredChat(meter=meter).bind_tools([SEARCH.schema()]),
        [HumanMessage("Well?")],
    )
    first = model.invoke(messages)
    model.invoke(
        [*messages, first, ToolMessage("Nothing.", tool_call_id=first.tool_calls[0]["id"])]
    )
    return first


def gateway_loop(meter):
    with open_gateway(meter, WordEmbedder()) as gateway:
        chat = openai.OpenAI(base_url=gateway.base_url, api_key=gateway.api_key).chat.completions
        first = chat.create(model="any", messages=[QUESTION], tools=[SEARCH.schema()])
        (made,) = first.choices[0].message.tool_calls
        bare = {"id": made.id, "type": "function", "function": made.function.model_dump()}
        turn = {"role": "assistant", "tool_calls": [bare]}
        result = {"role": "tool", "tool_call_id": made.id, "content": "Nothing."}
        chat.create(model="any", messages=[QUESTION, turn, result], tools=[SEARCH.schema()])
    return first


@pytest.mark.parametrize("loop", [our_loop, langchain_loop, gateway_loop])
def test_a_providers_own_fields_go_back_to_it_and_to_nobody_else(mock, loop):
    (answer, parts), (meter, _, events) = signed_search(mock.api), mock.meter()
    mock.faults = [(200, answer, {})]
    seen = loop(meter)
    sent = json.dumps(mock.bodies[1]["messages"], sort_keys=True)
    assert [it for it in parts if json.dumps(it, sort_keys=True) not in sent] == []
    assert sent.count(parts[-1]) == 2, "the result names the call"
    assert "Hmm" not in f"{seen}{events}"


def test_they_go_back_from_a_saved_reply_too(mock):
    answer, (meter, kept, _) = signed_search(mock.api)[0], mock.meter()
    mock.faults = [(200, answer, {}), mock.api.refuse(503, "Down.")]
    with pytest.raises(ProviderError):
        our_loop(meter)
    resumed = mock.meter()[0]
    resumed.begin(kept)
    our_loop(resumed)
    assert mock.bodies[2] == mock.bodies[1]
    assert "c2ln" in json.dumps(mock.bodies[2])


def refusing(mock, word, status=400, text="Bad request."):
    def fault(body):
        mock.bodies.append(body)
        if word in json.dumps(body):
            return mock.api.refuse(status, text)
        return mock.faults.pop(0) if mock.faults else None

    mock.fault = fault


@only(OpenAI)
def test_a_server_that_refuses_its_own_fields_is_served_without_them(mock):
    refusing(mock, "reasoning_content")
    mock.faults = [(200, signed_search(mock.api)[0], {})]
    assert our_loop(mock.meter()[0]) == "look"


@only(OpenAI)
@pytest.mark.parametrize(
    ("status", "text"),
    [
        (400, "tool_choice must be auto or none"),
        (422, "Bad request."),
        (404, "No endpoints found that support the provided 'tool_choice' value."),
        (500, "Unsupported param: tool_choice"),
    ],
)
def test_after_the_check_no_call_is_forced_on_a_server_that_refuses_that(mock, status, text):
    refusing(mock, '"tool_choice"', status, text)
    meter = mock.meter(check_model(mock.connection(), tools=True))[0]
    mock.bodies.clear()
    assert meter.complete(ACT).tool_calls
    assert len(mock.bodies) == 1


@only(OpenAI, Ollama)
@pytest.mark.parametrize("checked", [True, False])
def test_json_is_asked_for_in_words_where_its_mode_is_refused(mock, checked):
    refusing(mock, 'format"', text="'response_format.type' must be 'json_schema' or 'text'")
    meter = mock.meter(check_model(mock.connection(), tools=False, json_mode=checked))[0]
    mock.bodies.clear()
    mock.model = lambda body: say('```json\n{"facts": []}\n```')
    assert [meter.complete(IN_JSON).content for _ in range(2)] == ['{"facts": []}'] * 2
    assert len(mock.bodies) == (2 if checked else 3)
    assert "JSON" in text_of(mock.bodies[-1])


@only(OpenAI)
def test_a_refused_schema_is_put_in_the_prompt_and_the_next_one_is_tried(mock):
    refusing(mock, '"oneOf": []')
    meter = mock.meter()[0]
    for schema in ({"oneOf": []}, {"type": "object"}):
        wanted = {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}
        meter.complete(replace(ASK, response_format=wanted))
    assert "oneOf" in text_of(mock.bodies[1])
    assert mock.bodies[2]["response_format"] == wanted


@only(OpenAI)
def test_a_refusal_that_names_no_cause_weakens_no_later_request(mock):
    meter = mock.meter()[0]
    mock.faults = [mock.api.refuse(400, "Oops.")]
    meter.complete(ACT)
    meter.complete(ACT)
    assert [body.get("tool_choice") for body in mock.bodies] == ["required", None, "required"]


@only(OpenAI)
def test_the_instructions_join_the_users_message_where_their_role_is_refused(mock):
    refusing(mock, '"system"', text="System role not supported")
    mock.meter()[0].complete(ASK)
    assert mock.bodies[1]["messages"] == [{"role": "user", "content": "Play.\n\nWell?"}]


@only(OpenAI)
@pytest.mark.parametrize("word", ['"tools"', "tool_call_id", "JSON"])
def test_a_kind_of_request_that_cannot_be_served_stops_the_run_at_the_check(mock, word):
    refusing(mock, word, text="Never.")
    check_model(mock.connection(), tools=False)
    with pytest.raises(InputError, match="Never"):
        check_model(mock.connection(), tools=True, json_mode=True)


@only(OpenAI, Ollama)
@pytest.mark.parametrize(
    ("settings", "limit"),
    [({"context": 40_000}, 16_384), ({"context": 8192}, 4096), ({"max_tokens": 99}, 99)],
)
def test_a_model_that_is_seen_to_think_unasked_gets_room(mock, settings, limit):
    mock.faults = [(200, mock.api.write(say("<think>Hmm.</think>Ready.")), {})]
    mock.meter(check_model(mock.connection(**settings), tools=False))[0].complete(ASK)
    assert mock.api.limits(mock.bodies[-1])[0] == limit


@only(OpenAI)
def test_a_thinking_model_that_cannot_write_that_much_keeps_the_usual_limit(mock):
    refusing(mock, "16384", text="max_tokens is at most 5000.")
    mock.faults = [(200, mock.api.write(say("<think>Hmm.</think>Ready.")), {})]
    assert mock.meter(check_model(mock.connection(), tools=False))[0].complete(ASK).content


@only(OpenAI)
def test_a_reply_that_is_all_thought_fails_the_check(mock):
    mock.faults = [(200, mock.api.write(say("<think>Hmm, "), cut=True), {})]
    with pytest.raises(InputError, match=r"raise model\.max_tokens"):
        check_model(mock.connection(max_tokens=5), tools=False)
