import openai
import pytest
from scripted import call, say, word_vector

from twagents.models.provider import ProviderError
from twagents.trace.events import Call

HELLO = {"model": "any", "messages": [{"role": "user", "content": "Hello."}]}
TOOLS = [{"type": "function", "function": {"name": "save", "parameters": {"type": "object"}}}]


def client_of(services):
    gateway = services.gateway
    return openai.OpenAI(base_url=gateway.base_url, api_key=gateway.api_key)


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
