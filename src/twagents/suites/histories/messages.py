"""Reads OpenAI-style messages: the role of each, and its parts and tool calls as one text."""

import json
import unicodedata
from typing import Any

from twagents.errors import InputError
from twagents.suites.histories.fields import Fields, fields_of, listed
from twagents.suites.histories.shapes import refuse_exports

_ROLES = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "bot", "gpt", "model"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function"], "tool"),
}
_ITEMS = {"function_call": "assistant", "function_call_output": "tool", "reasoning": "assistant"}
"""The items of the Responses API that name no role."""
_CONTENT = ("content", "text", "tool_calls", "function_call", "refusal", "audio")
MESSAGE_KEYS = (*_CONTENT, "role", "name", "type", "arguments", "output", "tool_call_id", "call_id")
_LISTS = ("messages", "input", "conversation")
_REQUESTS = ("request", "body")
CONVERSATION_KEYS = (*_LISTS, *_REQUESTS, "response", "choices", "output")


def is_message(fields: Fields) -> bool:
    is_item = str(fields.get("type")) in _ITEMS and not isinstance(fields.get("text"), str)
    return fields.get("role") is not None or is_item


def messages_in(line: Fields) -> list[Any]:
    """The messages that a line lists, or that its request does."""
    requests = (fields_of(line[key]) for key in _REQUESTS if isinstance(line.get(key), dict))
    held = [holder.get(key) for holder in (line, *requests) for key in _LISTS]
    # The Responses API takes one message of the user's as a bare text.
    texts = ([{"role": "user", "content": text}] for text in held if text and isinstance(text, str))
    lists = (found for found in held if isinstance(found, list))
    return next(lists, None) or ([] if line.get("messages") is not None else next(texts, []))


def replies_in(line: Fields) -> list[Any]:
    """The reply that was logged beside a request, or in a line of its own."""
    return _replies(line.get("response") or line, is_beside_a_request=bool(messages_in(line)))


def _replies(response: Any, *, is_beside_a_request: bool) -> list[Any]:
    match fields_of(response) if isinstance(response, dict) else response:
        case str() if is_beside_a_request:
            return [{"role": "assistant", "content": response}]
        case [dict(), *_]:
            return list(response)
        case {"choices": [{"message": dict() as message}, *_]} | {"message": dict() as message}:
            return [message]
        case {"output": held} if held:
            return _replies(held, is_beside_a_request=is_beside_a_request)
        case {"body": dict() as held}:
            return _replies(held, is_beside_a_request=is_beside_a_request)
        case {"role": str()}:
            return [response]
    return []


def role_and_text(message: Fields) -> tuple[str | None, str]:
    """A speaker's name, and a role that is none of the four, open the text."""
    if not is_message(message):
        refuse_exports(message)
        raise InputError(f'a message needs "role" and "content". Its keys: {listed(message)}.')
    if message.get("role") is None:
        return _ITEMS[message["type"]], _part(message)
    if all(message.get(key) is None for key in _CONTENT):
        refuse_exports(message)
        if message.keys().isdisjoint(_CONTENT):
            raise InputError(f'a message needs "content". Its keys: {listed(message)}.')
    if not isinstance(message["role"], str):
        raise InputError(f'"role" must be text, such as "user", not {message["role"]!r:.60}.')
    written = unicodedata.normalize("NFKC", message["role"]).strip().rstrip(".:")
    role = _ROLES.get(written.lower())
    content = message.get("text") if message.get("content") is None else message["content"]
    audio = message.get("audio")
    texts = [
        _content(content, is_data=role == "tool"),
        _content(message.get("refusal")),
        (_content(audio.get("transcript")) or "[audio]") if isinstance(audio, dict) else "",
        *map(_call, _as_list(message.get("tool_calls") or message.get("function_call"))),
    ]
    text = "\n".join(filter(None, texts))
    speaker = str(message.get("name") or ("" if role else written)).strip()
    return role, f"{speaker}: {text}" if text and speaker and speaker.lower() != role else text


def _content(content: Any, *, is_data: bool = False) -> str:
    """A tool's result may be any JSON."""
    parts = _as_list(content)
    if is_data and not isinstance(content, str) and not all(map(_is_text_or_image, parts)):
        return json.dumps(content, ensure_ascii=False)
    return "\n".join(filter(None, map(_part, parts)))


def _is_text_or_image(part: Any) -> bool:
    kind = str(part.get("type")) if isinstance(part, dict) else ""
    return "image" in kind or (kind.endswith("text") and part.keys() >= {"text"})


def _part(written: Any) -> str:
    if isinstance(written, str | int | float):
        return (written if isinstance(written, str) else json.dumps(written)).strip()
    part = fields_of(written) if isinstance(written, dict) else {}
    kind = str(part.get("type") or "").lower()
    if kind in ("reasoning", "thinking", "redacted_thinking"):
        return ""
    if kind in ("function_call", "tool_use", "tool_call"):
        return _call(part)
    if kind in ("function_call_output", "tool_result"):
        return _content(part.get("output", part.get("content")), is_data=True)
    if "text" in part or "refusal" in part:
        text = part.get("text", part.get("refusal"))
        return _content(text.get("value") if isinstance(text, dict) else text)
    for medium in ("image", "audio", "video", "file", "document"):
        if medium in kind:
            return f"[{medium}]"
    raise InputError(
        '"content" must be text, or parts such as {"type": "text", "text": …}, '
        f"not {written!r:.80}."
    )


def _call(written: Any) -> str:
    call = fields_of(written) if isinstance(written, dict) else {}
    if isinstance(inner := call.get("function") or call.get("custom"), dict):
        call = fields_of(inner)
    if not call.get("name"):
        raise InputError(f'a tool call needs its function\'s "name": {written!r:.80}.')
    arguments = call.get("arguments") or call.get("input") or call.get("args")
    return f"[calls {call['name']}({_content(arguments, is_data=True)})]"


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
