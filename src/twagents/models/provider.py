"""What every provider takes, returns and raises. Messages and tools are in OpenAI's format."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel

from twagents.trace.events import ToolCall

ACT = "act"
"""The name of the tool through which a model sends a command."""


@dataclass(frozen=True)
class Echo:
    """The fields of a tool call, and of its message, that only the provider understands.

    Providers sign their thinking, and refuse or forget a tool loop that does not send it back.
    """

    message: dict[str, Any]
    call: dict[str, Any]


@dataclass(frozen=True)
class Request:
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] = field(default_factory=list)
    must_call: bool = False
    """The reply has to be a call of one of the tools."""
    commands: tuple[str, ...] = ()
    """The embedded model is held to these: in a bare reply, and in a call of `act`."""
    response_format: dict[str, Any] | None = None
    earlier_tools: list[dict[str, Any]] = field(default_factory=list)
    """The last turn's tools, if fewer may be called now. Only for the embedded server's cache."""
    echoes: dict[str, Echo] = field(default_factory=dict)
    """The echo of each tool call in `messages`, by its id. The meter fills them in."""
    is_for_a_session: bool = False
    """A memory reads a whole session, so the reply may be long. The meter fills it in."""


def chat_request(body: dict[str, Any]) -> Request:
    """The request for a body in OpenAI's format, as a library would send it."""
    tools, choice = body.get("tools") or [], body.get("tool_choice") or "auto"
    if choice not in ("auto", "required", "any", True):
        # llama.cpp ignores a named choice, so offer that tool alone. "none" leaves no tool.
        name = choice["function"]["name"] if isinstance(choice, dict) else choice
        tools = [tool for tool in tools if tool["function"]["name"] == name]
    return Request(
        body["messages"],
        tools,
        must_call=bool(tools) and choice != "auto",
        response_format=body.get("response_format"),
    )


def stop_texts(stop: str | list[str] | None) -> list[str]:
    """The texts of a library's `stop`, which is one text or several."""
    texts = [stop] if isinstance(stop, str) else list(stop or [])
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("stop must hold texts")
    return [text for text in texts if text]


class Reply(BaseModel):
    content: str = ""
    tool_calls: list[ToolCall] = []
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider read from its prefix cache."""
    cache_write_tokens: int = 0
    """The part of `input_tokens` that the provider wrote to that cache."""
    cut: bool = False
    """Whether the reply stopped at the length limit."""
    thought: bool = False
    """The provider says that the model thought first."""
    echo: str = ""
    """JSON with a `message` and a list of `calls`, from which the meter makes each `Echo`."""

    def stopped_at(self, stops: list[str]) -> "Reply":
        """The reply up to the first of these texts. Reasoning models take no `stop`."""
        ends = [self.content.index(stop) for stop in stops if stop in self.content]
        if not ends:
            return self
        return self.model_copy(update={"content": self.content[: min(ends)], "cut": False})

    def as_message(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self.content}
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in self.tool_calls
            ]
        return message


class Provider(Protocol):
    def complete(self, request: Request) -> Reply:
        """Raises ProviderError once its retries are used up."""
        ...


class ProviderError(Exception):
    """No reply could be had. The episode is an `error`, never a loss."""


class AccessError(ProviderError):
    """A bad key, an exhausted quota or an unknown model: no other episode can succeed either."""


class NoModelError(ProviderError):
    """An agent called the model under `model: none`. This one is the agent's crash."""

    def __init__(self) -> None:
        super().__init__("a language model was called, and the experiment has model: none.")


class PromptTooLongError(ProviderError):
    """The prompt is past the model's context. The provider itself is healthy."""

    def __init__(self, detail: str) -> None:
        super().__init__(
            f"the prompt is longer than the model's context ({detail}). Lower window, "
            "memory_tokens or history_tokens, or use a model with a longer context."
        )
