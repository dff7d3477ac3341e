"""Writes a request for OpenAI's Responses API, in the SDK's types, and reads its answer.

The server is asked to store nothing. Its reasoning comes back encrypted, is saved with the reply,
and is sent again in the next turn of a tool loop. So a resumed run needs no state of the server's.
"""

import json
from typing import Any

from openai.types.responses import (
    FunctionToolParam,
    ResponseInputContentParam,
    ResponseInputItemParam,
)
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from twagents.models.provider import ProviderError, Reply, Request
from twagents.models.providers.base import text_of
from twagents.models.providers.replies import as_dict, with_openai_usage
from twagents.models.settings import ModelSettings
from twagents.trace.events import ToolCall

_OUTPUT, _POSITION = "output", "position"
"""The fields of an echo: the items of the answer, and the index of a call among them."""


def write_request(
    request: Request, settings: ModelSettings, reply_limit: int, *, keep_reasoning: bool
) -> ResponseCreateParamsNonStreaming:
    body: ResponseCreateParamsNonStreaming = {
        "model": settings.model,
        "input": [item for message in request.messages for item in _items(message)],
        "max_output_tokens": reply_limit,
        "store": False,
    }
    if keep_reasoning:
        body["include"] = ["reasoning.encrypted_content"]
    if settings.takes_temperature:
        body["temperature"] = settings.temperature
    effort: Any = settings.effort
    if effort:
        body["reasoning"] = {"effort": effort}
    if request.tools:
        body["tools"] = [_tool(tool["function"]) for tool in request.tools]
        if request.must_call:
            body["tool_choice"] = "required"
    if wanted := request.response_format:
        body["text"] = {"format": {"type": wanted["type"], **wanted.get("json_schema", {})}}
    return body


def _tool(function: dict[str, Any]) -> FunctionToolParam:
    return {
        "type": "function",
        "name": function["name"],
        "description": function.get("description"),
        "parameters": function.get("parameters"),
        # Left out, it is on, and the model must then invent each optional argument.
        "strict": bool(function.get("strict")),
    }


def _items(message: dict[str, Any]) -> list[ResponseInputItemParam]:
    role, content = message["role"], message.get("content") or ""
    if role == "assistant":
        return _assistant_items(message)
    parts = content if isinstance(content, str) else list(map(_part, content))
    if role == "tool":
        output: Any = parts
        return [
            {"type": "function_call_output", "call_id": message["tool_call_id"], "output": output}
        ]
    return [{"role": role, "content": parts}]


def _part(part: dict[str, Any]) -> ResponseInputContentParam:
    if part["type"] == "text":
        return {"type": "input_text", "text": part["text"]}
    if part["type"] == "image_url":
        url, detail = part["image_url"]["url"], part["image_url"].get("detail", "auto")
        return {"type": "input_image", "image_url": url, "detail": detail}
    raise ProviderError(f"only text and images are sent to the model, and not {part['type']}.")


def _assistant_items(message: dict[str, Any]) -> list[Any]:
    """The model's own items in their order, with the text and the calls that the agent kept."""
    output, text = message.get(_OUTPUT, []), text_of(message)
    calls = message.get("tool_calls") or []
    by_position = {call[_POSITION]: call for call in calls if _POSITION in call}
    is_own_text = _answer_text(output) == text
    items = [{"role": "assistant", "content": text}] if text and not is_own_text else []
    for position, item in enumerate(output):
        if position in by_position:
            items.append(item | _call_item(by_position[position]))
        elif item["type"] != "function_call" and (item["type"] != "message" or is_own_text):
            items.append(item)
    while items and items[-1].get("type") == "reasoning":
        items.pop()  # The server refuses reasoning that nothing follows.
    return items + [_call_item(call) for call in calls if _POSITION not in call]


def _call_item(call: dict[str, Any]) -> dict[str, Any]:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    return {"type": "function_call", "call_id": call["id"], "name": name, "arguments": arguments}


def read_reply(answer: dict[str, Any]) -> Reply:
    status, reason = answer.get("status"), as_dict(answer.get("incomplete_details")).get("reason")
    cut = reason == "max_output_tokens"
    if status not in ("completed", None) and not cut:
        raise ValueError(f"the reply ended with {reason or status!r}")
    output = _without_nulls(answer["output"])
    calls = {index: item for index, item in enumerate(output) if item["type"] == "function_call"}
    thoughts = [item for item in output if item["type"] == "reasoning"]
    echo = {
        "message": {_OUTPUT: output},
        "calls": [{"id": call.get("call_id"), _POSITION: index} for index, call in calls.items()],
    }
    # The server would look in its store for reasoning that comes back as a bare id, and fail.
    can_go_back = all(item.get("encrypted_content") or item.get("content") for item in thoughts)
    reply = Reply(
        content=_answer_text(output),
        tool_calls=[
            ToolCall(name=call["name"], arguments=call.get("arguments") or "{}")
            for call in calls.values()
        ],
        cut=cut,
        thought=bool(thoughts),
        echo=json.dumps(echo) if can_go_back else "",
    )
    return with_openai_usage(reply, answer, "input_tokens", "output_tokens")


def _without_nulls(value: Any) -> Any:
    """An answer may hold null in a field where a request may not."""
    if isinstance(value, dict):
        return {name: _without_nulls(part) for name, part in value.items() if part is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _answer_text(output: list[dict[str, Any]]) -> str:
    """A model may comment on its way to an answer. The comments count only if no answer came."""
    messages = [item for item in output if item["type"] == "message"]
    final = [message for message in messages if message.get("phase") != "commentary"]
    return "\n".join("".join(map(_text, message["content"])) for message in final or messages)


def _text(part: dict[str, Any]) -> str:
    if part["type"] == "refusal":
        raise ValueError(f"the model declined: {part['refusal']}")
    return part.get("text") or ""
