"""A server's failure is retried and then an error, and its bill is true or unknown."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from models.apis import ACT, ASK, KEY, Anthropic, Ollama, OpenAI, only
from scripted import DROP, TRICKLE, call, say

from twagents.models.embedder import Embedder
from twagents.models.provider import AccessError, ProviderError

PRICES = {"input": 1, "output": 10, "cached_input": 0.1}
QUOTA = "You exceeded your current quota, please check your plan and billing details."


def gemini_quota(period):
    details = [{"violations": [{"quotaId": f"RequestsPer{period}"}]}, {"retryDelay": "1s"}]
    return 429, [{"error": {"code": 429, "message": QUOTA * 6, "details": details}}], {}


@pytest.mark.parametrize("ending", ["error", "abort", "content_filter", "refusal", "unload", None])
def test_only_a_known_good_ending_is_a_reply(mock, ending):
    served = mock.api.write(say(""))
    mock.api.end(served, ending)
    assert mock.reply(served, retries=1).content == "look"
    with pytest.raises(ProviderError, match=str(ending)):
        mock.reply(served)


@only(OpenAI)
def test_an_error_in_the_choice_outweighs_a_good_ending(mock):
    served = mock.api.write(say("go"))
    served["choices"][0]["error"] = {"code": 502, "message": "The upstream hung up."}
    assert mock.reply(served, retries=1).content == "look"


@pytest.mark.parametrize("body", [{"error": {"code": 429}}, {"error": "busy"}, b"<html>", b""])
def test_a_failure_that_comes_with_the_status_200_is_retried(mock, body):
    assert mock.reply((200, body, {}), retries=1).content == "look"


@only(OpenAI, Anthropic, Ollama)
def test_a_refused_key_that_comes_with_the_status_200_stops_the_run(mock):
    with pytest.raises(AccessError):
        mock.reply({"error": {"code": 401, "message": "No."}}, retries=1)


@only(OpenAI, Anthropic, Ollama)
def test_a_minutes_quota_is_waited_for_and_a_days_stops_the_run(mock, waits):
    assert mock.reply(gemini_quota("Minute"), retries=1).content == "look"
    assert waits == [1]
    with pytest.raises(AccessError, match="quota"):
        mock.reply(gemini_quota("Day"), retries=1)


def test_retry_after_is_followed_unless_it_is_very_long(mock, waits):
    status, body, headers = mock.api.refuse(429, "Slow down.")
    mock.reply((status, body, headers | {"Retry-After": "30"}), retries=1)
    with pytest.raises(ProviderError, match="Slow down"):
        mock.reply((status, body, headers | {"Retry-After": "86400"}), retries=1)
    assert waits == [30]


@only(OpenAI)
@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 5, "total_tokens": 1005},
        {"completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 900}},
        {"completion_tokens": 905, "completion_tokens_details": {"reasoning_tokens": 900}},
    ],
)
def test_thinking_is_billed_as_output_once(mock, usage):
    meter, kept, events = mock.meter(prices=PRICES)
    mock.faults = [
        (200, mock.api.write(say("look")) | {"usage": usage | {"prompt_tokens": 100}}, {})
    ]
    meter.complete(ASK)
    assert events[0].output_tokens == 905
    assert kept.costs == [(1005, pytest.approx(0.00915))]


def test_unsound_usage_leaves_the_reply_standing_with_its_cost_unknown(mock):
    meter, kept, events = mock.meter(prices=PRICES)
    for name in mock.api.counts:
        for count in (-1, 2**64, 1.5, "many", True, [7], float("nan"), None):
            served = mock.api.write(say("look"))
            served.get("usage", served).pop("totalTokens", None)
            served.get("usage", served)[name] = count
            mock.faults = [(200, served, {})]
            assert meter.complete(ASK).content == "look"
            traced = events[-1]
            assert (traced.output_tokens, traced.dollars, traced.faults) == (
                None,
                None,
                ["no_usage"],
            )
            assert 0 < kept.costs[-1][0] < 100


@only(OpenAI)
@pytest.mark.parametrize("cached", [1001, -1])
def test_cached_tokens_must_be_a_part_of_the_prompt(mock, cached):
    served = mock.api.write(say("look"))
    served["usage"]["prompt_tokens_details"]["cached_tokens"] = cached
    reply = mock.reply(served)
    assert (reply.input_tokens, reply.cached_tokens) == (None, 0)


def test_the_time_out_covers_a_body_that_never_ends(mock):
    pool = ThreadPoolExecutor()
    outcome = pool.submit(mock.reply, TRICKLE, timeout=0.5)
    pool.shutdown(wait=False)
    with pytest.raises(ProviderError, match="did not answer in time"):
        outcome.result(timeout=30)


@only(OpenAI, Anthropic, Ollama)
def test_a_body_that_never_ends_is_hung_up_on(mock):
    before = set(threading.enumerate())
    with pytest.raises(ProviderError):
        mock.reply(TRICKLE, timeout=0.5)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("status", [400, 403, 503])
def test_no_part_of_a_key_survives_where_an_error_is_cut(mock, status):
    meter = mock.meter()[0]
    for padding in range(280, 410, 5):
        mock.faults, meter.failure = [mock.api.refuse(status, "x" * padding + KEY)], None
        with pytest.raises(ProviderError) as raised:
            meter.complete(ASK)
        assert f"x{KEY[:3]}" not in str(raised.value)


@only(OpenAI)
def test_a_password_in_the_address_is_in_no_error(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", mock.address.replace("//", "//me:hunter2@"))
    with pytest.raises(ProviderError, match=mock.address):
        mock.reply(mock.api.refuse(503, "Down."), base_url=None)


def test_a_key_in_a_good_reply_is_neither_traced_nor_saved(mock):
    meter, kept, events = mock.meter()
    message = call("act", command=KEY) | {"content": f"Yours is {KEY}.", "reasoning": KEY}
    mock.faults = [(200, mock.api.write(message), {})]
    reply = meter.complete(ACT)
    assert reply.content.startswith("Yours is $")
    assert KEY not in f"{reply}{events}{kept.replies}"


ODD = [
    None,
    True,
    -1,
    0,
    2**64,
    1e308,
    float("nan"),
    "",
    "error",
    "\ud83d",
    [],
    [None],
    {},
    {"a": 1},
]


def damaged(value, draw):
    """`value` with one of its parts, at any depth, replaced or left out."""
    if not isinstance(value, dict | list) or not value or draw.random() < 0.1:
        return draw.choice(ODD)
    value = value.copy()
    at = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if draw.random() < 0.2:
        del value[at]
    else:
        value[at] = damaged(value[at], draw)
    return value


def arbitrary_answer(sound, draw):
    data = json.dumps(sound).encode()
    start = data[: draw.randrange(len(data))]
    if draw.random() < 0.7:
        return 200, damaged(sound, draw), {}
    return draw.choice(
        [
            DROP,
            (200, start, {}),
            (200, start, {"Content-Length": str(len(data)), "Connection": "close"}),
            (200, data, {"Content-Encoding": "gzip"}),
            (200, draw.randbytes(50), {}),
            (200, b"[" * 100_000, {}),
            (200, b"data: " + data + b"\n\n", {"Content-Type": "text/event-stream"}),
            (draw.choice([400, 401, 404, 418, 429, 500, 529]), damaged(sound, draw), {}),
            (503, b"", {"Retry-After": draw.choice(["-5", "nan", "inf", "soon", "1e400"])}),
        ]
    )


def test_any_answer_is_a_counted_reply_a_retry_or_an_error(mock, waits):
    draw, (meter, kept, events) = random.Random(0), mock.meter(prices=PRICES, retries=1)
    outcomes = set()
    for _ in range(150):
        sound = mock.api.write(draw.choice([say("look"), call("act", command="look")]))
        mock.faults = [arbitrary_answer(sound, draw) for _ in range(2)]
        meter.failure, sent = None, len(mock.bodies)
        try:
            meter.complete(ACT)
        except ProviderError:
            outcomes.add("error")
        else:
            outcomes.add("reply" if len(mock.bodies) == sent + 1 else "retry")
    assert outcomes == {"reply", "retry", "error"}
    assert len(events) == len(kept.costs)
    assert all(0 < tokens < 10**9 and 0 <= dollars < 1000 for tokens, dollars in kept.costs)
    assert all(0 < seconds <= 120 for seconds in waits)
    for traced in events:
        assert (traced.dollars is None) == ("no_usage" in traced.faults)
        assert json.loads(traced.model_dump_json())["event"] == "call"


def embedder_of(mock, **changes):
    meter, kept, _ = mock.meter(**changes)
    return Embedder({"name": "openai:words", "base_url": mock.address}, meter), meter, kept


def vectors(*rows):
    return 200, {"data": [{"index": at, "embedding": it} for at, it in enumerate(rows)]}, {}


@only(OpenAI)
@pytest.mark.parametrize(
    "bad",
    [
        vectors([None, None]),
        vectors(None),
        vectors([]),
        vectors([0, 0]),
        vectors([float("nan"), 1]),
        vectors(["1", "2"]),
        vectors([1, 2, 3]),
        vectors([1, 2], [1, 2]),
        (200, {"error": {"code": 429}}, {}),
        TRICKLE,
    ],
)
def test_an_embedding_that_is_no_vector_is_retried_and_then_an_error(mock, bad):
    embedder, meter, kept = embedder_of(mock, retries=1, timeout=1 if bad == TRICKLE else 60)
    mock.faults = [vectors([1, 0]), bad, vectors([0, 1]), bad, bad]
    assert [embedder.embed_query(text) for text in "ab"] == [[1, 0], [0, 1]]
    with pytest.raises(ProviderError):
        embedder.embed_query("c")
    assert meter.failure
    assert len(kept.replies) == 2


@only(OpenAI)
def test_vectors_are_put_in_the_order_of_their_texts(mock):
    mock.faults = [vectors([1, 0], [0, 1])]
    mock.faults[0][1]["data"].reverse()
    assert embedder_of(mock)[0].embed_documents(["a", "b"]) == [[1, 0], [0, 1]]


@only(OpenAI)
def test_any_answer_of_an_embedder_is_vectors_or_an_error(mock):
    draw, (embedder, meter, _) = random.Random(0), embedder_of(mock)
    sound = vectors([0.6, 0.8], [0.8, 0.6])
    mock.faults = [sound]
    found = [embedder.embed_documents(["a", "b"])]
    for number in range(150):
        mock.faults, meter.failure = [arbitrary_answer(sound[1], draw)], None
        try:
            found.append(embedder.embed_documents(["a", str(number)]))
        except ProviderError:
            assert meter.failure
    assert 1 < len(found) < 150
    assert all(len(it) == 2 and 0 < abs(it[0]) + abs(it[1]) < 10 for both in found for it in both)
    assert {len(both) for both in found} == {2}
