from contextlib import suppress

import openai
import pytest
from pydantic import BaseModel
from scripted import call, say, word_vector

from twagents.models.provider import ProviderError
from twagents.runner.playing.failures import CrashError, ask
from twagents.trace.events import Call, Note

HELLO = {"model": "any", "messages": [{"role": "user", "content": "Hello."}]}
TOOLS = [{"type": "function", "function": {"name": "save", "parameters": {"type": "object"}}}]
FLAT_TOOLS = [{"type": "function", **TOOLS[0]["function"]}]
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}


def client_of(services):
    gateway = services.gateway
    return openai.OpenAI(base_url=gateway.base_url, api_key=gateway.api_key)


def notes(services):
    return [event.data for event in services.recorder.events if isinstance(event, Note)]


def calls(services):
    return [event for event in services.recorder.events if isinstance(event, Call)]


def test_a_call_is_metered_for_the_series_whose_key_it_carries(offer, server):
    mine, other = offer(), offer()
    server.model = lambda body: say("Hi.")
    client_of(other)
    with mine.recorder.remembering():
        answer = client_of(mine).chat.completions.create(**HELLO, temperature=2)
    assert answer.choices[0].message.content == "Hi."
    (traced,) = calls(mine)
    assert traced.purpose == "remembering"
    assert traced.input_tokens == answer.usage.prompt_tokens == server.usage[0]["prompt_tokens"]
    assert (server.requests[0]["model"], server.requests[0]["temperature"]) == ("scripted", 0)
    assert not calls(other)


def test_a_stream_carries_tool_calls_and_usage(offer, server):
    server.model = lambda body: call("save", text="x")
    services = offer()
    with client_of(services).chat.completions.stream(**HELLO, tools=TOOLS) as stream:
        answer = stream.get_final_completion()
    (made,) = answer.choices[0].message.tool_calls
    assert (made.function.name, made.function.arguments) == ("save", '{"text": "x"}')
    assert answer.usage.prompt_tokens == server.usage[0]["prompt_tokens"]


def test_embeddings_come_from_the_runs_embedder(offer):
    services = offer()
    answer = client_of(services).embeddings.create(model="any", input=["a map", "a key"])
    assert answer.data[1].embedding == pytest.approx(word_vector("a key"))
    assert services.meter.embedding_calls == 1


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [({"input": "a", "dimensions": 1536}, "1536.*64"), ({"input": [[1, 2]]}, "not tokens")],
)
def test_embeddings_that_cannot_be_given_end_the_episode(offer, asked, complaint):
    services = offer()
    with pytest.raises(openai.APIStatusError, match=complaint):
        client_of(services).embeddings.create(model="any", **asked)
    assert isinstance(services.meter.failure, ProviderError)


def test_a_key_stops_working_when_its_series_ends(offer, server):
    services = offer()
    with services.cleanup:
        client = client_of(services)
    with pytest.raises(openai.AuthenticationError):
        client.chat.completions.create(**HELLO)
    assert not server.requests


def test_a_malformed_request_is_the_callers_own_fault(offer):
    services = offer()
    with pytest.raises(openai.BadRequestError):
        client_of(services).chat.completions.create(model="any", messages=[{"content": "a"}])
    assert services.meter.failure is None
    assert "not a request" in notes(services)[0]["refused"]


def test_the_model_is_listed(offer):
    services = offer()
    models = client_of(services).models
    assert [model.id for model in models.list()] == [services.gateway.model]
    assert models.retrieve("any/name").id == "any/name"


def test_stop_and_n_are_served(offer, server):
    server.model, services = lambda body: say(f"Reply {len(server.requests)}. More; more"), offer()
    answer = client_of(services).chat.completions.create(**HELLO, n=2, stop=[";", ". "])
    choices = [(choice.index, choice.message.content) for choice in answer.choices]
    assert choices == [(0, "Reply 0"), (1, "Reply 1")]
    assert answer.usage.prompt_tokens == sum(traced.input_tokens for traced in calls(services))
    assert len(calls(services)) == 2


def test_a_library_that_wants_one_call_at_a_time_gets_one(offer, server):
    server.model = lambda body: {"tool_calls": call("save")["tool_calls"] * 2}
    services = offer()
    chat = client_of(services).chat.completions
    answer = chat.create(**HELLO, tools=TOOLS, parallel_tool_calls=False)
    assert len(answer.choices[0].message.tool_calls) == 1


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/chat/completions", {"messages": [{"role": "user", "content": [IMAGE]}]}, "image_url"),
        ("/chat/completions", HELLO | {"logprobs": True}, "logprobs"),
        ("/chat/completions", HELLO | {"functions": [{"name": "save"}]}, "functions"),
        ("/responses", {"input": [{"role": "user", "content": [{"type": "input_file"}]}]}, "file"),
        ("/responses", {"input": "Hello.", "tools": [{"type": "web_search"}]}, "web_search"),
        ("/responses", {"input": [{"type": "item_reference", "id": "a"}]}, "item_reference"),
        ("/responses", {"input": "Hello.", "previous_response_id": "a"}, "previous_response_id"),
        ("/rerank", {}, "rerank"),
    ],
)
def test_what_is_not_served_is_noted_and_ends_the_episode(offer, server, path, body, named):
    services = offer()
    with pytest.raises(openai.APIStatusError, match=named):
        client_of(services).post(path, body=body, cast_to=object)
    assert named in notes(services)[0]["refused"]
    assert named in str(services.meter.failure)
    assert not server.requests


def test_a_probe_and_an_unknown_field_are_noted_and_play_goes_on(offer):
    services = offer()
    client = client_of(services)
    with pytest.raises(openai.NotFoundError):
        client.get("/health", cast_to=object)
    client.chat.completions.create(**HELLO, top_p=0.1, extra_body={"guided_choice": ["a"]})
    probe, unknown = notes(services)
    assert "/v1/health" in probe["refused"]
    assert unknown == {"ignored": ["guided_choice"]}
    assert services.meter.failure is None


@pytest.mark.parametrize("by_id", [False, True])
def test_a_tool_loop_goes_through_the_responses_api(offer, server, by_id):
    services = offer()
    responses, asked = client_of(services).responses, {"model": "any", "tools": FLAT_TOOLS}
    server.model = lambda body: call("save", text="x")
    choice = {"type": "function", "name": "save"}
    first = responses.create(**asked, input="Hello.", instructions="Old.", tool_choice=choice)
    type(first).model_validate(first.to_dict())
    (made,) = first.output
    result = {"type": "function_call_output", "call_id": made.call_id, "output": "Saved."}
    history = {"input": [*HELLO["messages"], made, result]}
    if by_id:
        history = {"input": [result], "previous_response_id": first.id}
    server.model = lambda body: say("Done.")
    second = responses.create(**asked, **history, instructions="New.")
    assert (second.output_text, second.status) == ("Done.", "completed")
    assert second.usage.input_tokens == calls(services)[1].input_tokens
    assert server.requests[0]["tool_choice"] == "required"
    sent = server.requests[1]
    assert [turn["content"] for turn in sent["messages"]] == ["New.", "Hello.", "", "Saved."]
    assert sent["messages"][2]["tool_calls"][0]["function"]["arguments"] == '{"text": "x"}'
    assert sent["tools"] == TOOLS


def test_a_streamed_response_follows_its_schema(offer, server):
    class Facts(BaseModel):
        facts: list[str]

    server.model = lambda body: say('{"facts": ["a"]}')
    services = offer()
    responses = client_of(services).responses
    with responses.stream(model="any", input="Hello.", text_format=Facts) as stream:
        text = "".join(event.delta for event in stream if event.type.endswith("text.delta"))
        assert stream.get_final_response().output_parsed == Facts(facts=["a"])
    assert text == '{"facts": ["a"]}'
    assert "facts" in server.requests[0]["response_format"]["json_schema"]["schema"]["properties"]


def test_without_a_model_a_chat_call_is_a_crash_even_if_it_is_swallowed(offer, server):
    services = offer(name="none")

    def remember():
        with suppress(openai.APIStatusError):
            client_of(services).chat.completions.create(**HELLO)

    with pytest.raises(CrashError) as crash:
        ask(services.meter, remember)
    assert "model: none" in str(crash.value.__cause__)
    assert not server.requests
