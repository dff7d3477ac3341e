import json
import uuid

import pytest
from fakes import harness
from scripted import call, completion, say, text_of

from twagents.models.embedder import Embedder
from twagents.models.meter import MOST_REPLY_CHARACTERS, Unsaved
from twagents.models.provider import ProviderError, Request
from twagents.tools.tool import ACT_TOOL

WRITTEN_CALL = '<tool_call>{"name": "act", "arguments": {"command": "look"}}</tool_call>'


def asking(text="Hello"):
    return Request([{"role": "user", "content": text}], [ACT_TOOL.schema()])


class Kept(Unsaved):
    def __init__(self):
        self.replies = {}

    def saved(self, key):
        return self.replies.get(key)

    def save(self, key, reply, tokens, dollars):
        self.replies[key] = reply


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
