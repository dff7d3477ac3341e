"""Chat completions from OpenAI, and from any server that speaks its protocol."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from twagents.errors import InputError
from twagents.models.provider import (
    AccessError,
    PromptTooLongError,
    ProviderError,
    Reply,
    Request,
)
from twagents.models.settings import ModelSettings
from twagents.trace.events import ToolCall

_NO_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|exceeded your current quota")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|maximum (model|context) length|prompt is too long", re.I
)


def open_client(settings: ModelSettings, key: str | None = None) -> openai.OpenAI:
    base_url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or None
    key = key or os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and not base_url:
        raise InputError(
            f"{settings.name} needs a key. Set OPENAI_API_KEY in the environment or in .env, "
            "or give the model a base_url."
        )
    return openai.OpenAI(
        api_key=key or "none",
        base_url=base_url or "https://api.openai.com/v1",
        timeout=settings.seconds_per_try,
        max_retries=settings.retries,
        http_client=openai.DefaultHttpxClient(event_hooks={"response": [_mark_final]}),
    )


def _mark_final(response: httpx2.Response) -> None:
    # An exhausted quota comes as a 429, which the client would go on retrying.
    if response.status_code == 429 and _NO_QUOTA.search(response.read().decode(errors="replace")):
        response.headers["x-should-retry"] = "false"


@contextmanager
def provider_errors(client: openai.OpenAI) -> Iterator[None]:
    """Turns the client's exceptions, and a body that is not what it should be, into ours."""
    try:
        yield
    except openai.APIStatusError as error:
        detail = f"HTTP {error.status_code}: {error.response.text.strip()[:400]}"
        if error.status_code in (401, 403):
            raise AccessError(
                f"{client.base_url} refused the key ({detail}). Check OPENAI_API_KEY."
            ) from error
        if error.status_code == 402 or _NO_QUOTA.search(detail):
            raise AccessError(f"the quota at {client.base_url} is used up ({detail}).") from error
        if error.status_code == 404:
            raise AccessError(
                f"{client.base_url} does not know that model or path ({detail}). "
                "Check the model's name, and that base_url ends in /v1."
            ) from error
        if error.status_code == 413 or (error.status_code != 429 and _TOO_LONG.search(detail)):
            raise PromptTooLongError(detail) from error
        raise ProviderError(f"{client.base_url} answered {detail}") from error
    except openai.APITimeoutError as error:
        raise ProviderError(f"{client.base_url} did not answer in time.") from error
    except openai.APIError as error:
        raise ProviderError(
            f"cannot reach {client.base_url} ({error.__cause__ or error}). Is the server running?"
        ) from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ProviderError(
            f"{client.base_url} sent something that is not an OpenAI-style reply ({error!r:.200})."
        ) from error


class OpenAIProvider:
    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        self._settings = settings
        self._client = open_client(settings, key)

    def complete(self, request: Request) -> Reply:
        body = self._body(request)
        with provider_errors(self._client):
            # `chat.completions.create` would type-check the whole prompt again on each call.
            answer = self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
            return _read(answer.json())

    def _body(self, request: Request) -> dict[str, Any]:
        settings = self._settings
        body: dict[str, Any] = {"model": settings.model, "messages": request.messages}
        if settings.reasons:
            body["max_completion_tokens"] = settings.reply_limit
            if settings.reasoning_effort == "none":  # Only then is a temperature accepted.
                body["temperature"] = settings.temperature
        else:
            body |= {"max_tokens": settings.reply_limit, "temperature": settings.temperature}
        if settings.reasoning_effort:
            body["reasoning_effort"] = settings.reasoning_effort
        if request.tools:
            body["tools"] = request.tools
            body["tool_choice"] = "required" if request.must_call else "auto"
        if request.response_format:
            body["response_format"] = request.response_format
        return body


def _read(answer: dict[str, Any]) -> Reply:
    if answer.get("error"):
        raise ValueError(str(answer["error"]))
    choice = answer["choices"][0]
    message, usage = choice["message"], answer.get("usage") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    # No prompt is empty, so a server that reports 0 tokens is not counting.
    counted = bool(usage.get("prompt_tokens"))
    return Reply(
        content=content,
        tool_calls=[_read_call(call["function"]) for call in message.get("tool_calls") or []],
        input_tokens=usage["prompt_tokens"] if counted else None,
        output_tokens=usage.get("completion_tokens") if counted else None,
        cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        cut=choice.get("finish_reason") == "length",
    )


def _read_call(function: dict[str, Any]) -> ToolCall:
    arguments = function.get("arguments") or "{}"
    return ToolCall(
        name=function.get("name") or "",
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
    )
