"""The gateway's side of the Responses API, whichever API the run's own model has.

A library sees no reasoning item. The meter keeps those, and returns them to the provider.
"""

import json
import secrets
from collections.abc import Iterator
from typing import Any

from twagents.models.gateway_chat import UnservedError, tokens_of
from twagents.models.provider import Reply

_Item = dict[str, Any]


class Responses:
    """One memory's use of the API. It keeps the turns that `previous_response_id` may name."""

    def __init__(self) -> None:
        self._stored: dict[str, tuple[str | None, list[_Item]]] = {}
        """By a response's id: the id of the previous response, and the items since."""

    def as_chat(self, body: dict[str, Any]) -> dict[str, Any]:
        """The same request as a body for chat completions."""
        chat = dict(body)
        items, previous = _input_items(chat.pop("input")), chat.pop("previous_response_id", None)
        while previous:
            if previous not in self._stored:
                raise UnservedError("a previous_response_id that it has not stored")
            previous, earlier = self._stored[previous]
            items = earlier + items
        if instructions := chat.pop("instructions", None):
            items = [{"role": "system", "content": instructions}, *items]
        chat["messages"] = _messages(items)
        chat["tools"] = [_nested(tool, "function") for tool in body.get("tools") or []]
        if isinstance(body.get("tool_choice"), dict):
            chat["tool_choice"] = _nested(body["tool_choice"], "function")
        wanted = (chat.pop("text", None) or {}).get("format")
        if wanted and wanted["type"] != "text":
            chat["response_format"] = _nested(wanted, "json_schema")
        return chat

    def write_answer(self, body: dict[str, Any], reply: Reply) -> dict[str, Any]:
        name = secrets.token_hex(12)
        output = list(_output_items(reply, name))
        if body.get("store") is not False:
            items = _input_items(body["input"]) + output
            self._stored[f"resp_{name}"] = (body.get("previous_response_id"), items)
        answer = {
            "id": f"resp_{name}",
            "object": "response",
            "created_at": 0,
            "model": body.get("model", ""),
            "status": "incomplete" if reply.cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if reply.cut else None,
            "output": output,
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "tool_choice": body.get("tool_choice") or "auto",
            "tools": body.get("tools") or [],
            "text": body.get("text"),
        }
        if tokens := tokens_of([reply]):
            answer["usage"] = {
                "input_tokens": tokens[0],
                "input_tokens_details": {
                    "cached_tokens": reply.cached_tokens,
                    "cache_write_tokens": reply.cache_write_tokens,
                },
                "output_tokens": tokens[1],
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": sum(tokens),
            }
        return answer


def _input_items(given: Any) -> list[_Item]:
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def _nested(flat: dict[str, Any], kind: str) -> dict[str, Any]:
    """Chat completions put the fields of a function or a schema under the name of their type."""
    if flat["type"] != kind:
        return flat
    fields = {name: value for name, value in flat.items() if name != "type" and value is not None}
    return {"type": kind, kind: fields}


def _messages(items: list[_Item]) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for item in items:
        match item.get("type") or "message":
            case "message":
                messages.append({"role": item["role"], "content": item["content"]})
            case "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": ""})
                function = {"name": item["name"], "arguments": item["arguments"]}
                call = {"id": item["call_id"], "type": "function", "function": function}
                messages[-1].setdefault("tool_calls", []).append(call)
            case "function_call_output":
                result = {"tool_call_id": item["call_id"], "content": item["output"]}
                messages.append({"role": "tool", **result})
            case kind:
                raise UnservedError(f"an input item of the type {kind}")
    return messages


def _output_items(reply: Reply, name: str) -> Iterator[_Item]:
    if reply.content or not reply.tool_calls:
        yield {
            "type": "message",
            "id": f"msg_{name}",
            "role": "assistant",
            "status": "incomplete" if reply.cut else "completed",
            "content": [{"type": "output_text", "text": reply.content, "annotations": []}],
        }
    for call in reply.tool_calls:
        yield {
            "type": "function_call",
            "id": f"fc_{call.id}",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
            "status": "completed",
        }


def as_stream(answer: dict[str, Any]) -> str:
    """Clients build the answer from the events, so each item is opened, filled and closed."""
    begun: dict[str, Any] = answer | {"status": "in_progress", "output": [], "usage": None}
    events: list[tuple[str, dict[str, Any]]] = [("created", {"response": begun})]
    for index, item in enumerate(answer["output"]):
        events += [(kind, {"output_index": index, **fields}) for kind, fields in _events(item)]
    events.append((answer["status"], {"response": answer}))
    numbered = (
        {"type": f"response.{kind}", "sequence_number": number, **fields}
        for number, (kind, fields) in enumerate(events)
    )
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in numbered)


def _events(item: _Item) -> Iterator[tuple[str, dict[str, Any]]]:
    place = {"item_id": item["id"]}
    if item["type"] == "function_call":
        yield "output_item.added", {"item": item | {"arguments": ""}}
        yield "function_call_arguments.delta", place | {"delta": item["arguments"]}
        yield "function_call_arguments.done", place | {"arguments": item["arguments"]}
    else:
        (part,) = item["content"]
        place |= {"content_index": 0}
        yield "output_item.added", {"item": item | {"content": []}}
        yield "content_part.added", place | {"part": part | {"text": ""}}
        yield "output_text.delta", place | {"delta": part["text"], "logprobs": []}
        yield "output_text.done", place | {"text": part["text"], "logprobs": []}
        yield "content_part.done", place | {"part": part}
    yield "output_item.done", {"item": item}
