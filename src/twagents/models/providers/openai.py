"""Replies and embeddings from OpenAI, and from any server that speaks one of its two APIs."""

import json
import math
from functools import partial
from typing import Any

import httpx2
import openai

from twagents.models.provider import Reply, Request
from twagents.models.providers.base import ECHO, BaseProvider, server_and_key
from twagents.models.providers.failures import ServerError, check_response, read_answer
from twagents.models.providers.openai_responses import read_reply, write_request
from twagents.models.providers.replies import is_cut, read_chat_message, with_openai_usage
from twagents.models.settings import ModelSettings

_MOST_TEXTS = 2048
"""OpenAI's limit for one request."""
_LONGEST_VECTOR = 1e18
"""Stores square a vector's numbers in 32 bits."""


class OpenAIProvider(BaseProvider):
    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        super().__init__(settings)
        self._server, key = server_and_key(settings, key, "OPENAI", "https://api.openai.com/v1")
        self._client = openai.OpenAI(
            api_key=key,
            base_url=self._server.address,
            timeout=settings.seconds_per_try,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [check_response]}),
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
            limit, keep_reasoning = self._reply_limit(request, without), ECHO not in without
            body = write_request(request, self._settings, limit, keep_reasoning=keep_reasoning)
            return read_reply(self._post("/responses", body))
        answer = self._post("/chat/completions", self._body(request, without))
        choice = answer["choices"][0]
        if choice.get("error"):
            raise ServerError(200, json.dumps({"error": choice["error"]}))
        cut = is_cut(choice.get("finish_reason"))
        if refusal := choice["message"].get("refusal"):
            raise ValueError(f"the model declined: {refusal}")
        reply = read_chat_message(choice["message"], cut=cut)
        return with_openai_usage(reply, answer, "prompt_tokens", "completion_tokens")

    def _post(self, path: str, body: object) -> dict[str, Any]:
        # The client's typed methods would check the whole prompt again on each call.
        return read_answer(self._client.post(path, body=body, cast_to=httpx2.Response))

    def _body(self, request: Request, without: frozenset[str]) -> dict[str, Any]:
        settings, limit = self._settings, self._reply_limit(request, without)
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
