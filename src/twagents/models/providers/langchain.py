"""What the providers that we reach through LangChain's integrations have in common."""

import json
import re
from abc import ABC, abstractmethod
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.outputs import ChatResult
from pydantic import ValidationError

from twagents.models.provider import AccessError, PromptTooLongError, ProviderError, Reply, Request
from twagents.trace.events import ToolCall

MALFORMED = Reply(tool_calls=[ToolCall(name="malformed_call", arguments="{}")])
"""For a call that the provider could not read: the model's slip, so no cause for an `error`."""

_CUT = {"max_tokens", "length", "model_context_window_exceeded"}
_NO_QUOTA = re.compile(r"credit balance|usage limits?\b|spend[_ ]limit", re.I)
_TOO_LONG = re.compile(
    r"(prompt|input) (is )?too long|input tokens exceeded|too many input tokens"
    r"|context[_ ](length|size|window|limit)",
    re.I,
)


class LangChainProvider(ABC):
    _chat: BaseChatModel
    _address: str
    """The server, as messages name it."""
    _credentials: str
    """Where a user should look when access is refused."""
    _can_force: bool
    """Whether the model can be made to call a tool."""

    def complete(self, request: Request) -> Reply:
        try:
            return self._send(request)
        except ProviderError:
            raise
        except Exception as error:  # The clients and their HTTP libraries share no base class.
            if self._is_malformed_call(error):
                return MALFORMED
            raise self._explain(error) from error

    def _send(self, request: Request) -> Reply:
        options: dict[str, Any] = {}
        if request.tools:
            choice = "any" if request.must_call and self._can_force else None
            bound: Any = self._chat.bind_tools(request.tools, tool_choice=choice)
            options |= bound.kwargs
        if request.response_format:
            options |= self._format(request.response_format)
        # `invoke` would go through LangChain's global cache and open a LangSmith trace of its own.
        return _read(self._chat._generate(convert_to_messages(request.messages), **options))

    def _format(self, response_format: dict[str, Any]) -> dict[str, Any]:
        """Without a schema there is nothing to enforce, and the prompt has to ask for JSON."""
        return {"response_format": response_format} if "json_schema" in response_format else {}

    def _is_malformed_call(self, error: Exception) -> bool:
        return isinstance(error, ValidationError) and "tool_calls" in error.errors()[0]["loc"]

    @abstractmethod
    def _status(self, error: Exception) -> int | None:
        """The HTTP status behind one of the client's exceptions, if there was an answer."""

    def _explain(self, error: Exception) -> ProviderError:
        status, address = self._status(error), self._address
        if status is None:
            return ProviderError(
                f"no usable reply from {address} ({type(error).__name__}: {error!s:.300})."
            )
        detail = f"HTTP {status}: {error!s:.400}"
        if status in (401, 403):
            return AccessError(f"{address} refused access ({detail}). Check {self._credentials}.")
        if status == 402 or _NO_QUOTA.search(detail):
            return AccessError(f"the quota at {address} is used up ({detail}).")
        if status == 404 or "model identifier is invalid" in detail:
            return AccessError(
                f"{address} does not know that model or path ({detail}). Check the model's name, "
                "and that base_url does not end in /v1."
            )
        if status == 413 or (status != 429 and _TOO_LONG.search(detail)):
            return PromptTooLongError(detail)
        return ProviderError(f"{address} answered {detail}")


def _read(result: ChatResult) -> Reply:
    generation = result.generations[0]
    message = generation.message
    assert isinstance(message, AIMessage)
    facts = (result.llm_output or {}) | (generation.generation_info or {})
    facts |= message.response_metadata
    stop = facts.get("stop_reason") or facts.get("stopReason") or facts.get("done_reason")
    calls = [
        ToolCall(name=it["name"], arguments=json.dumps(it["args"])) for it in message.tool_calls
    ]
    if stop == "malformed_tool_use" and not calls:
        calls = MALFORMED.tool_calls
    # The integrations put 0 for a count that is missing, and no prompt is empty.
    usage: Any = message.usage_metadata or {}
    counted = bool(usage.get("input_tokens"))
    return Reply(
        content=str(message.text),
        tool_calls=calls,
        input_tokens=usage["input_tokens"] if counted else None,
        output_tokens=usage["output_tokens"] if counted else None,
        cached_tokens=usage.get("input_token_details", {}).get("cache_read") or 0,
        cut=stop in _CUT,
    )
