"""OpenAI's Responses API, and the choice between it and chat completions."""

from dataclasses import replace

import pytest
import yaml
from models.apis import ACT, ASK
from models.responses_server import ResponsesServer, called, refusal, response, said, thought
from models.test_picky_servers import gateway_loop, langchain_loop, our_loop
from playing import RECALL, experiment, rows

import twagents
from twagents.models.connect import Connection, check_model
from twagents.models.meter import Meter
from twagents.models.provider import PromptTooLongError, ProviderError, Request
from twagents.models.settings import ModelSettings
from twagents.trace.recorder import Recorder

MODEL = "openai:gpt-6-sol"
ONE_GAME = [RECALL | {"count": 1}]


@pytest.fixture
def current():
    server = ResponsesServer()
    yield server
    server.close()


def connection(server, **changes):
    return Connection(ModelSettings(**server.settings(**{"name": MODEL, "retries": 0} | changes)))


def meter_of(opened):
    provider = opened.open()
    return Meter(lambda: provider, opened.settings, Recorder())


def recorded_api(run):
    return yaml.safe_load((run / "experiment.yaml").read_text())["model"]["api"]


def test_langmem_wins_where_chat_refuses_tools_and_replays_without_a_server(current, tmp_path):
    settings = experiment(
        model=current.settings(name=MODEL, reasoning_effort="low"),
        embedder={"name": "openai:words", "base_url": current.url},
        agents=[{"name": "langmem", "cutoff": 0}],  # The mock's vectors rank poorly.
        games=ONE_GAME,
    )
    twagents.run(settings, out=tmp_path, workers=1, quiet=True)
    played = rows(tmp_path)
    assert [row["status"] for row in played] == ["won"]
    assert recorded_api(tmp_path) == "responses"
    assert {(body["reasoning"]["effort"], body["store"]) for body in current.bodies} == {
        ("low", False)
    }
    assert not any("temperature" in body for body in current.bodies)
    current.close()
    twagents.run(settings, out=tmp_path, workers=1, replay=True, quiet=True)
    assert rows(tmp_path) == played


@pytest.mark.parametrize("loop", [our_loop, langchain_loop, gateway_loop])
def test_reasoning_goes_back_in_its_place_and_to_nobody_else(current, loop):
    search = called(1, "search", '{"query": "key"}')
    turn = [thought(1), said("I will search.", phase="commentary"), search]
    current.answers = [response(*turn)]
    seen = loop(meter_of(connection(current)))
    first, second = current.bodies
    if loop is gateway_loop:
        del turn[1]  # That loop sends its call back without the text.
    result = {"type": "function_call_output", "call_id": "call_1", "output": "Nothing."}
    assert second["input"] == [*first["input"], *turn, result]
    assert first["tools"][0]["strict"] is False, "or every optional argument would be required"
    assert "c2VhbA" not in str(seen)


def test_a_call_that_the_agent_left_out_is_not_sent_back(current):
    current.answers = [response(thought(1), called(1, "search"), thought(2), called(2, "act"))]
    meter = meter_of(connection(current))
    reply = meter.complete(ACT)
    del reply.tool_calls[1]
    result = {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "Nothing."}
    meter.complete(replace(ACT, messages=[*ACT.messages, reply.as_message(), result]))
    assert current.bodies[1]["input"][2:-1] == [thought(1), called(1, "search")]


def test_a_reply_has_its_final_answer_its_tokens_and_its_ending(current):
    output = [said("Perhaps west.", phase="commentary"), said("go east", phase="final_answer")]
    ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    current.answers = [response(*output), response(thought(1), **ending)]
    provider = connection(current).open()
    whole, cut = provider.complete(ASK), provider.complete(ASK)
    assert (whole.content, whole.cut, cut.content, cut.cut) == ("go east", False, "", True)
    assert (whole.input_tokens, whole.output_tokens) == (1000, 70)
    assert (whole.cached_tokens, whole.cache_write_tokens) == (400, 500)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"status": "failed", "error": {"code": "server_error", "message": "Broke."}}, "Broke"),
        ({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "filter"),
        ({"status": "in_progress"}, "in_progress"),
        ({"output": [said("", content=[{"type": "refusal", "refusal": "No."}])]}, "declined"),
    ],
)
def test_an_answer_that_is_no_reply_is_an_error(current, changes, reason):
    current.answers = [response(said("look")) | changes]
    with pytest.raises(ProviderError, match=reason):
        connection(current).open().complete(ASK)


def test_a_prompt_past_the_context_is_named(current):
    current.answers = [refusal("Your input exceeds the context window of this model.")]
    with pytest.raises(PromptTooLongError):
        connection(current).open().complete(ASK)


def test_a_schema_and_an_image_reach_the_server(current):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    schema = {"name": "facts", "schema": {"type": "object"}}
    wanted = {"type": "json_schema", "json_schema": schema}
    current.answers = [response(said("{}"))]
    request = Request([{"role": "user", "content": [image]}], response_format=wanted)
    connection(current).open().complete(request)
    (body,) = current.bodies
    assert body["text"] == {"format": {"type": "json_schema", **schema}}
    assert body["input"][0]["content"][0]["image_url"] == image["image_url"]["url"]


def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning_again(current):
    current.answers = [refusal("Encrypted content is not supported.")]
    current.answers += [response(said("ready"), usage=None)] * 2
    plain = connection(current, name="openai:plain", api="responses")
    check_model(plain, tools=False).open().complete(ASK)
    assert ["include" in body for body in current.bodies] == [True, False, False]
    assert current.bodies[-1]["temperature"] == 0


def test_an_unknown_model_moves_to_the_responses_api_if_its_server_says_so(current):
    assert check_model(connection(current, name="openai:alias"), tools=True).settings.api == (
        "responses"
    )
    with pytest.raises(twagents.InputError, match="use /v1/responses"):
        check_model(connection(current, api="chat"), tools=True)


def test_a_proxy_without_the_responses_api_is_played_and_recorded_as_chat(server, tmp_path):
    server.fault = lambda body: refusal("Not found.", 404) if "input" in body else None
    settings = experiment(model=server.settings(name=MODEL), games=ONE_GAME)
    twagents.run(settings, out=tmp_path, workers=1, quiet=True)
    assert (len(rows(tmp_path)), recorded_api(tmp_path)) == (1, "chat")


def test_a_run_from_before_the_setting_stays_on_chat(current, tmp_path):
    def play(count, **api):
        model = current.settings(name=MODEL, **api)
        settings = experiment(model=model, games=[RECALL | {"count": count}])
        twagents.run(settings, out=tmp_path, workers=1, quiet=True)

    play(1, api="chat")
    for file in [tmp_path / "experiment.yaml", *tmp_path.glob("*/*.jsonl")]:
        text = file.read_text()
        file.write_text(
            older := text.replace("  api: chat\n", "").replace('"model.api":"chat",', "")
        )
        assert older != text
    with pytest.raises(twagents.InputError, match="api was 'chat' and is now 'responses'"):
        play(2, api="responses")
    play(2)
    assert (len(rows(tmp_path)), current.bodies) == (2, [])


def test_only_openai_models_take_the_responses_api():
    with pytest.raises(ValueError, match="only for openai: models"):
        ModelSettings(name="ollama:qwen3", api="responses")
