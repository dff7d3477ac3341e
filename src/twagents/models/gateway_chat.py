"""The gateway's side of chat completions: reads a library's request, and writes the answer."""

import json
from typing import Any

from twagents.models.provider import ProviderError, Reply, Request, chat_request

# A library that sends one of these needs something of the answer that we cannot give.
_UNSERVED = {"audio", "functions", "logit_bias", "logprobs", "top_logprobs", "web_search_options"}
_UNSERVED |= {"background", "context_management", "conversation", "moderation", "prompt"}
_SERVED = {"messages", "n", "parallel_tool_calls", "response_format", "stop", "stream", "tools"}
_SERVED |= {"stream_options", "tool_choice"}
_SET_BY_THE_EXPERIMENT = {"model", "temperature", "top_p", "seed", "reasoning", "reasoning_effort"}
_SET_BY_THE_EXPERIMENT |= {"max_tokens", "max_completion_tokens", "max_output_tokens", "verbosity"}
_SET_BY_THE_EXPERIMENT |= {"frequency_penalty", "presence_penalty", "service_tier"}
_BOOKKEEPING = {"metadata", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"}
_BOOKKEEPING |= {"include", "safety_identifier", "store", "user"}
_MOST_CHOICES = 128


class UnservedError(ProviderError):
    """The request is sound, and asks for something that the gateway does not offer."""

    def __init__(self, wanted: str) -> None:
        super().__init__(f"the gateway does not serve {wanted:.200}.")


def read_requests(body: dict[str, Any]) -> list[Request]:
    """One request for each of the `n` choices, as most providers give only one at a time."""
    # `logit_bias: {}` and `logprobs: false` ask for nothing.
    if fields := sorted(field for field in _UNSERVED if body.get(field)):
        raise UnservedError(", ".join(fields))
    for tool in body.get("tools") or []:
        if tool.get("type", "function") != "function":
            raise UnservedError(f"a tool of the type {tool['type']}")
    choice = body.get("tool_choice")
    if isinstance(choice, dict) and choice.get("type", "function") != "function":
        raise UnservedError(f"a tool_choice of the type {choice['type']}")
    request = chat_request({**body, "messages": list(map(_text_message, body["messages"]))})
    if not request.messages or not all(tool["function"]["name"] for tool in request.tools):
        raise ValueError("no message, or a tool without a name")
    choices = body.get("n") or 1
    if not 1 <= choices <= _MOST_CHOICES:
        raise ValueError(f"n must be from 1 to {_MOST_CHOICES}")
    return [request] * choices


def unknown_fields(body: dict[str, Any]) -> list[str]:
    known = _SERVED | _SET_BY_THE_EXPERIMENT | _BOOKKEEPING
    return sorted(field for field, value in body.items() if value and field not in known)


def _text_message(message: dict[str, Any]) -> dict[str, Any]:
    """The form of a message that every provider takes, and that the diagnosis can read."""
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "\n".join(map(_text, content))
    role = "system" if message["role"] == "developer" else message["role"]
    calls = {key: message[key] for key in ("tool_calls", "tool_call_id") if message.get(key)}
    return {"role": role, "content": content, **calls}


def _text(part: dict[str, Any]) -> str:
    if "text" not in part:
        raise UnservedError(f"content of the type {part['type']}, only text")
    return part["text"]


def tokens_of(replies: list[Reply]) -> tuple[int, int] | None:
    """The input and output tokens of all the replies, if the provider counted them."""
    read = written = 0
    for reply in replies:
        if reply.input_tokens is None or reply.output_tokens is None:
            return None
        read, written = read + reply.input_tokens, written + reply.output_tokens
    return read, written


def write_answer(body: dict[str, Any], replies: list[Reply]) -> dict[str, Any]:
    choices = [
        {"index": index, "finish_reason": _ending(reply), "message": reply.as_message()}
        for index, reply in enumerate(replies)
    ]
    answer = {"id": "twagents", "object": "chat.completion", "created": 0, "choices": choices}
    answer["model"] = body.get("model", "")
    if tokens := tokens_of(replies):
        answer["usage"] = {
            "prompt_tokens": tokens[0],
            "completion_tokens": tokens[1],
            "total_tokens": sum(tokens),
        }
    return answer


def _ending(reply: Reply) -> str:
    return "tool_calls" if reply.tool_calls else "length" if reply.cut else "stop"


def as_stream(answer: dict[str, Any]) -> str:
    """The whole answer as one chunk."""
    for choice in answer["choices"]:
        choice["delta"] = choice.pop("message")
        for index, call in enumerate(choice["delta"].get("tool_calls", [])):
            call["index"] = index
    chunk = answer | {"object": "chat.completion.chunk"}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
