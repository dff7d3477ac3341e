"""Replies and embeddings from OpenAI, and from any server that speaks one of its two APIs."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx2
import openai

from twagents.errors import InputError
from twagents.models.provider import Reply, Request
from twagents.models.providers.base import ECHO, BaseProvider
from twagents.models.providers.failures import Server, ServerError, limit_reading, read_answer
from twagents.models.providers.openai_responses import read_reply, write_request
from twagents.models.providers.replies import as_dict, is_cut, read_chat_message, token_counts
from twagents.models.settings import ModelSettings

_MOST_TEXTS = 2048
"""OpenAI's limit for one request."""
_LONGEST_VECTOR = 1e18
"""Stores square a vector's numbers in 32 bits."""


class OpenAIProvider(BaseProvider):
    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        super().__init__(settings)
        base_url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = key or os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not base_url:
            raise InputError(
                f"{settings.name} needs a key. Set OPENAI_API_KEY in the environment or in .env, "
                "or give the model a base_url."
            )
        self._server = Server(
            base_url or "https://api.openai.com/v1",
            credentials="OPENAI_API_KEY",
            path_rule="base_url ends in /v1",
            timeout=settings.seconds_per_try,
            retries=settings.retries,
        )
        self._client = openai.OpenAI(
            api_key=key or "none",
            base_url=self._server.address,
            timeout=settings.seconds_per_try,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [limit_reading]}),
        )
        self._vector_size: int | None = None

    def embed(self, texts: list[str]) -> list[list[float]]:
        vectors = []
        for start in range(0, len(texts), _MOST_TEXTS):
            vectors += self._server.call(partial(self._embed, texts[start : start + _MOST_TEXTS]))
        return vectors

    def _embed(self, texts: list[str]) -> list[list[float]]:
        body = {"model": self._settings.model, "input": [text or " " for text in texts]}
        data = self._post("/embeddings", body | {"encoding_format": "float"})["data"]
        # Gemini leaves out an index of 0, and some servers number nothing.
        data.sort(key=lambda item: item.get("index") or 0)
        numbers = [item.get("index") or 0 for item in data]
        if numbers not in (list(range(len(texts))), [0] * len(texts)):
            raise ValueError(f"not one vector for each of {len(texts)} text(s)")
        vectors = [item["embedding"] for item in data]
        size = self._vector_size or len(vectors[0])
        for vector in vectors:
            if len(vector) != size or {type(number) for number in vector} - {int, float}:
                raise ValueError(f"a vector that is not {size} numbers")
            if not 0 < math.hypot(*vector) < _LONGEST_VECTOR:
                raise ValueError("a vector without a direction")
        self._vector_size = size
        return vectors

    def _send(self, request: Request, without: frozenset[str]) -> Reply:
        if self._settings.chosen_api == "responses":
            return self._respond(request, without)
        return self._chat(request, without)

    def _respond(self, request: Request, without: frozenset[str]) -> Reply:
        limit, keep_reasoning = self._reply_limit(without), ECHO not in without
        body = write_request(request, self._settings, limit, keep_reasoning=keep_reasoning)
        with _as_server_error():
            response = self._client.responses.with_raw_response.create(**body).http_response
        return read_reply(read_answer(response))

    def _chat(self, request: Request, without: frozenset[str]) -> Reply:
        answer = self._post("/chat/completions", self._body(request, without))
        choice = answer["choices"][0]
        if choice.get("error"):
            raise ServerError(200, json.dumps({"error": choice["error"]}))
        cut = is_cut(choice.get("finish_reason"))
        if refusal := choice["message"].get("refusal"):
            raise ValueError(f"the model declined: {refusal}")
        usage = as_dict(answer.get("usage"))
        cache = as_dict(usage.get("prompt_tokens_details"))
        thought = as_dict(usage.get("completion_tokens_details")).get("reasoning_tokens")
        counts = token_counts(
            usage.get("prompt_tokens"),
            usage.get("completion_tokens"),
            cached=cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
            stored=cache.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
            total=usage.get("total_tokens"),
            thought=thought,
        )
        reply = read_chat_message(choice["message"])
        unseen = counts.get("output_tokens") not in (None, usage.get("completion_tokens"))
        thinks = reply.thought or bool(thought) or unseen
        return reply.model_copy(update={**counts, "cut": cut, "thought": thinks})

    def _post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        with _as_server_error():
            # The client's typed methods would check the whole prompt again on each call.
            return read_answer(self._client.post(path, body=body, cast_to=httpx2.Response))

    def _body(self, request: Request, without: frozenset[str]) -> dict[str, Any]:
        settings, limit = self._settings, self._reply_limit(without)
        body: dict[str, Any] = {"model": settings.model, "messages": request.messages}
        body["max_completion_tokens" if settings.reasons else "max_tokens"] = limit
        if settings.takes_temperature:
            body["temperature"] = settings.temperature
        if settings.effort:
            body["reasoning_effort"] = settings.effort
        if request.tools:
            body["tools"] = request.tools
            if request.must_call:
                body["tool_choice"] = "required"
        if request.response_format:
            body["response_format"] = request.response_format
        return body


@contextmanager
def _as_server_error() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise ServerError(error.status_code, error.response.text, error.response.headers) from None
