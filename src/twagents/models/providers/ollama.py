"""Models served by Ollama, which must not shorten a prompt unseen."""

import json
import os
from contextlib import suppress
from typing import Any

from twagents.libraries import from_extra
from twagents.models.provider import PromptTooLongError, Reply, Request
from twagents.models.providers.base import FORCED_CALL, BaseProvider, text_of
from twagents.models.providers.failures import Server, ServerError, check_response, read_answer
from twagents.models.providers.replies import (
    MALFORMED,
    as_dict,
    is_cut,
    read_chat_message,
    token_counts,
)
from twagents.models.settings import OLLAMA_CONTEXT, ModelSettings

with from_extra("ollama"):
    import ollama

_USUAL_CHARACTERS_PER_TOKEN, _MOST_CHARACTERS_PER_TOKEN = 4, 6
_ALWAYS_FITS = 4096
"""Characters. No model's context is so short, so a low count for fewer says nothing."""


class OllamaProvider(BaseProvider):
    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        super().__init__(settings)
        self.unsupported = frozenset({FORCED_CALL})
        self._context = settings.context or OLLAMA_CONTEXT
        address = settings.base_url or os.environ.get("OLLAMA_HOST") or "http://127.0.0.1:11434"
        self._server = Server(address, "OLLAMA_API_KEY", settings)
        self._client = ollama.Client(
            address, timeout=settings.seconds_per_try, event_hooks={"response": [check_response]}
        )

    def _send(self, request: Request, without: frozenset[str]) -> Reply:
        body = self._body(request, without)
        try:
            # `chat` lacks the switches against cutting, and drops the fields that it does not know.
            answer = read_answer(self._client._request_raw("POST", "/api/chat", json=body))
        except ServerError as error:
            if "error parsing tool call" in error.text:
                return MALFORMED
            raise
        cut = is_cut(answer.get("done_reason") if answer.get("done") else None)
        counts = token_counts(answer.get("prompt_eval_count"), answer.get("eval_count"))
        reply = read_chat_message(answer["message"], cut=cut).model_copy(update=counts)
        self._check_prompt_was_whole(request, reply)
        return reply

    def _body(self, request: Request, without: frozenset[str]) -> dict[str, Any]:
        settings = self._settings
        calls = [call for message in request.messages for call in message.get("tool_calls") or []]
        names = {call.get("id"): call["function"]["name"] for call in calls}
        body = {
            "model": settings.model,
            "messages": [_message(message, names) for message in request.messages],
            # Left out, it is on for every model that can think.
            "think": settings.thinks and (settings.effort or True),
            "options": {
                "temperature": settings.temperature,
                "num_ctx": self._context,
                "num_predict": self._reply_limit(request, without),
            },
            "truncate": False,
            "shift": False,
            "stream": False,
        }
        if request.tools:
            body["tools"] = request.tools
        if request.response_format:
            schema = as_dict(request.response_format.get("json_schema")).get("schema")
            body["format"] = schema or "json"
        return body

    def _check_prompt_was_whole(self, request: Request, reply: Reply) -> None:
        """An older server cuts a prompt whatever it is told. Only its token counts show that."""
        characters = sum(len(text_of(message)) for message in request.messages)
        read = reply.input_tokens
        if read is None:
            cut = characters > self._context * _USUAL_CHARACTERS_PER_TOKEN
        else:
            too_few = characters > max(_ALWAYS_FITS, read * _MOST_CHARACTERS_PER_TOKEN)
            cut = too_few or read + (reply.output_tokens or 0) >= self._context
        if cut:
            raise PromptTooLongError(
                f"Ollama read {read or 'an unknown number of'} tokens of {characters:,} "
                f"characters, with model.context at {self._context:,}"
            )


def _message(message: dict[str, Any], tool_names: dict[str, str]) -> dict[str, Any]:
    """Ollama takes arguments as an object, and its templates tell results apart by `tool_name`."""
    message = message | {"content": text_of(message)}
    if name := tool_names.get(message.get("tool_call_id", "")):
        message["tool_name"] = name
    if calls := message.get("tool_calls"):
        message["tool_calls"] = [call | {"function": _parsed(call["function"])} for call in calls]
    return message


def _parsed(function: dict[str, Any]) -> dict[str, Any]:
    arguments = function.get("arguments")
    with suppress(ValueError, TypeError):
        arguments = json.loads(function.get("arguments", ""))
    return function | {"arguments": as_dict(arguments)}
