import json
import uuid

import pytest
from fakes import harness
from models.apis import Kept
from scripted import call, completion, say, text_of

from twagents import Situation, Step
from twagents.agents.summary import Summary
from twagents.models.chat import MeteredChat
from twagents.models.embedder import Embedder
from twagents.models.meter import MOST_REPLY_CHARACTERS
from twagents.models.provider import ProviderError, Request
from twagents.tools.tool import ACT_TOOL

WRITTEN_CALL = '<tool_call>{"name": "act", "arguments": {"command": "look"}}</tool_call>'


def asking(text="Hello"):
    return Request([{"role": "user", "content": text}], [ACT_TOOL.schema()])


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (lambda body: say(None), "empty"),
        (lambda body: completion(body, say("look"), usage=None), "no_usage"),
        (lambda body: say(WRITTEN_CALL), "tool_call_in_text"),
        (lambda body: say("x" * (MOST_REPLY_CHARACTERS + 1)), "cut_at_limit"),
        (
            lambda body: (
                completion(body, {})
                | {"choices": [{"message": say("I think"), "finish_reason": "length"}]}
            ),
            "cut_at_limit",
        ),
    ],
)
def test_an_odd_reply_is_traced_as_such(server, model, fault):
    server.model, parts = model, harness(server)
    reply = parts["meter"].complete(asking())
    assert parts["recorder"].events[0].faults == [fault]
    assert len(reply.content) <= MOST_REPLY_CHARACTERS
    assert [it.name for it in reply.tool_calls] == (["act"] if "tool" in fault else [])


def test_half_a_surrogate_pair_can_still_be_written(server):
    server.model, parts = lambda body: say("look \ud83d"), harness(server)
    assert parts["meter"].complete(asking()).content == "look ?"


def test_a_body_that_is_no_reply_is_the_providers_failure_and_stays_on_record(server):
    server.fault, meter = lambda body: (200, {"error": "overloaded"}, {}), harness(server)["meter"]
    with pytest.raises(ProviderError, match="overloaded"):
        meter.complete(asking())
    assert meter.failure


def test_a_saved_reply_is_found_under_other_ids_and_dates_and_names_the_new_id(server):
    server.model = lambda body: call("act", command=text_of(body).split()[0])
    meter, kept = harness(server)["meter"], Kept()
    for day in (1, 2):
        meter.begin(kept)
        fresh = str(uuid.uuid4())
        reply = meter.complete(asking(f"{fresh} on 2030-01-0{day}"))
        assert json.loads(reply.tool_calls[0].arguments) == {"command": fresh}
    assert len(server.requests) == 1


def test_the_same_request_twice_in_an_episode_gets_two_replies(server):
    meter = harness(server)["meter"]
    meter.begin(Kept())
    meter.complete(asking())
    meter.complete(asking())
    assert len(server.requests) == 2


def test_a_hosted_embedders_vectors_are_saved_for_a_replay(server):
    meter, kept = harness(server)["meter"], Kept()
    embedder = Embedder({"name": "openai:words", "base_url": server.url}, meter)
    meter.begin(kept)
    vector = embedder.embed_query("a brass key")
    server.close()
    meter.begin(kept)
    assert embedder.embed_query("a brass key") == vector
    assert meter.embedding_calls == 1


@pytest.mark.parametrize(
    "form",
    [
        "<think>{0}</think>\n\n{1}",
        "{0}</think>{1}",
        "{1}\n<THINKING>{0}",
        "<think>{0}</think>{1}<think>{0}</think>",
        "[THINK]{0}[/THINK]{1}",
        "<seed:think>{0}</seed:think>{1}",
        "<|channel|>analysis<|message|>{0}<|end|><|start|>assistant<|channel|>final<|message|>{1}",
    ],
)
def test_no_agent_or_library_is_given_a_thought(server, form):
    fact, parts, kept = "The key is in the jar.", harness(server), Kept()
    server.model = lambda body: say(form.format("Hmm. " * 600, fact))
    parts["meter"].begin(kept)
    summary = Summary(parts["meter"], parts["prompter"], parts["recorder"])
    summary.remember(Step(0, None, fact))
    assert [it.text for it in summary.recall(Situation("", "", ()))] == [fact]
    assert MeteredChat(meter=parts["meter"]).invoke("Well?").content == fact
    assert "Hmm" not in str(kept.replies)


def test_json_that_mentions_a_thoughts_tag_stays_whole(server):
    text = json.dumps({"facts": ["The wall says </think>."]})
    server.model = lambda body: say(text)
    assert harness(server)["meter"].complete(asking()).content == text


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call><function=act><parameter=command>look</parameter></function></tool_call>",
        "So:\n<tool_call>\n<function=act>\n<parameter=command>\nlook\n</function>\n</tool_call>",
        '<function=act>{"command": "look"}</function>',
        "<tool_call>act\n<arg_key>command</arg_key>\n<arg_value>look</arg_value>\n</tool_call>",
        '<invoke name="act">\n<parameter name="command">look</parameter>\n</invoke>',
        '[TOOL_CALLS]act[ARGS]{"command": "look"}',
        '[TOOL_CALLS][{"name": "act", "arguments": {"command": "look"}}]',
        '<|channel|>commentary to=functions.act <|constrain|>json<|message|>{"command": "look"}',
        '<\uff5ctool\u2581call\u2581begin\uff5c>act<\uff5ctool\u2581sep\uff5c>{"command": "look"}',
        '[act(command="look")]',
        "<think><function=act><parameter=command>quit</parameter></think>" + WRITTEN_CALL,
    ],
)
def test_a_call_written_in_any_usual_form_is_traced_and_run(server, text):
    server.model, parts = lambda body: say(text), harness(server)
    (made,) = parts["meter"].complete(asking()).tool_calls
    assert (made.name, json.loads(made.arguments)) == ("act", {"command": "look"})
    assert parts["recorder"].events[0].faults == ["tool_call_in_text"]


def test_arguments_in_tags_take_the_types_of_the_tools_schema(server):
    properties = {"text": {"type": "string"}, "limit": {"type": "integer"}}
    tool = {"function": {"name": "find", "parameters": {"properties": properties}}}
    text = "<function=find><parameter=text>7</parameter><parameter=limit>3</parameter></function>"
    server.model = lambda body: say(text)
    (made,) = harness(server)["meter"].complete(Request(asking().messages, [tool])).tool_calls
    assert json.loads(made.arguments) == {"text": "7", "limit": 3}


def test_a_written_call_that_was_cut_off_is_traced_and_not_run(server):
    server.model, parts = lambda body: say("<function=act><parameter=command>eat"), harness(server)
    assert parts["meter"].complete(asking()).tool_calls == []
    assert parts["recorder"].events[0].faults == ["tool_call_in_text"]


def test_a_saved_reply_is_found_under_the_key_that_stored_runs_hold(server):
    text = "<think>Hmm.</think>look"
    parts, kept = harness(server), Kept()
    kept.replies["5720d79c4b6119a0a55e6767a6d732ef-1"] = json.dumps({"content": text})
    parts["meter"].begin(kept)
    reply = parts["meter"].complete(asking())
    assert (reply.content, reply.tool_calls) == (text, [])
    assert parts["recorder"].events[0].faults == ["no_usage"]


def test_the_langchain_model_ends_its_reply_at_a_stop_text(server):
    server.model = lambda body: say("look\nObservation: A hall.")
    model = MeteredChat(meter=harness(server)["meter"])
    assert model.invoke("Well?", stop=["\nObservation"]).text == "look"
