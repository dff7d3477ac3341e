"""Claude, through Anthropic's Messages API."""

import json
from typing import Any

from twagents.errors import InputError
from twagents.libraries import from_extra
from twagents.models.provider import Reply, Request
from twagents.models.providers.base import JSON_MODE, THINKING_OFF, BaseProvider, server_and_key
from twagents.models.providers.failures import check_response, read_answer
from twagents.models.providers.langchain import THINKING_BLOCKS, messages_of, options_of
from twagents.models.providers.replies import (
    MALFORMED,
    as_dict,
    is_cut,
    other_fields,
    token_counts_with_cache,
)
from twagents.models.settings import ModelSettings
from twagents.trace.events import ToolCall

with from_extra("anthropic"):
    import anthropic
    from langchain_anthropic import ChatAnthropic


class AnthropicProvider(BaseProvider):
    _can_switch_thinking_off = True

    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        super().__init__(settings)
        self.unsupported = frozenset({JSON_MODE})
        self._server, key = server_and_key(settings, key, "ANTHROPIC", "https://api.anthropic.com")
        options: dict[str, Any] = {
            "model": settings.model,
            "api_key": key,
            "base_url": self._server.address,
            "timeout": settings.seconds_per_try,
            "max_retries": 0,
            "reasoning_effort": None if settings.effort == "none" else settings.effort,
            "http_client": anthropic.DefaultHttpxClient(event_hooks={"response": [check_response]}),
        }
        try:
            chat = self._chat = ChatAnthropic(**options)
        except ValueError as error:
            raise InputError(f"{settings.name}: {error}") from error
        # The later models refuse a temperature. LangChain's profiles say which take one.
        if not settings.reasons and (not chat.profile or chat.profile.get("temperature")):
            chat.temperature = settings.temperature

    def _send(self, request: Request, without: frozenset[str]) -> Reply:
        # LangChain's own reading would lose a reply over its usage, and drop unknown fields.
        response = self._chat._create(self._body(request, without)).http_response
        return _read(read_answer(response))

    def _body(self, request: Request, without: frozenset[str]) -> dict[str, Any]:
        options = options_of(request, self._chat, self._reply_limit(request, without))
        body = self._chat._get_request_payload(messages_of(request), **options)
        if not self._settings.thinks and THINKING_OFF not in without:
            body["thinking"] = {"type": "disabled"}
        calls = {
            call["id"]: call for each in request.messages for call in each.get("tool_calls") or []
        }
        for message in body["messages"]:
            for block in message["content"] if isinstance(message["content"], list) else []:
                if block["type"] == "tool_use":
                    block |= other_fields(calls.get(block["id"], {}), "type", "function", "index")
        return body


def _read(answer: dict[str, Any]) -> Reply:
    cut = is_cut(answer.get("stop_reason"))
    blocks, usage = answer["content"], as_dict(answer.get("usage"))
    if not isinstance(blocks, list):
        raise ValueError("its content is no list of blocks")
    uses = [block for block in blocks if block["type"] == "tool_use"]
    thinking = [block for block in blocks if block["type"] not in ("text", "tool_use")]
    echo = {
        "message": {THINKING_BLOCKS: thinking},
        "calls": [other_fields(use, "type", "name", "input") for use in uses],
    }
    return Reply(
        content="".join(block["text"] for block in blocks if block["type"] == "text"),
        tool_calls=list(map(_read_call, uses)),
        cut=cut,
        thought=bool(thinking),
        echo=json.dumps(echo),
        **token_counts_with_cache(
            usage.get("input_tokens"),
            usage.get("cache_read_input_tokens"),
            usage.get("cache_creation_input_tokens"),
            usage.get("output_tokens"),
        ),
    )


def _read_call(use: dict[str, Any]) -> ToolCall:
    if not isinstance(use.get("input"), dict):
        return MALFORMED.tool_calls[0]
    return ToolCall(name=use["name"], arguments=json.dumps(use["input"]))
