"""What all providers check in a reply: how it ended, and what it cost."""

import json
from typing import Any

from twagents.models.provider import Reply
from twagents.trace.events import ToolCall

MALFORMED = Reply(tool_calls=[ToolCall(name="malformed_call", arguments="{}")])
"""The reply for a tool call that the provider could not read. That is the model's mistake."""

_COMPLETE = {"stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use"}
_COMPLETE |= {"eos", "eos_token", "complete", "tool_call"}
_CUT = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_MOST_TOKENS = 100_000_000


def is_cut(ending: Any) -> bool:
    """Raises for any ending that is not known to be good: servers have many words for a bad one."""
    word = str(ending).lower()
    if word not in _COMPLETE | _CUT:
        raise ValueError(f"the reply ended with {ending!r}")
    return word in _CUT


def token_counts(
    read: Any,
    written: Any,
    *,
    cached: Any = None,
    stored: Any = None,
    total: Any = None,
    thought: Any = None,
) -> dict[str, Any]:
    """The counts of a `Reply`, or none of them if one is missing or cannot be true."""
    if written is None and not total:
        return {}
    try:
        read, written, cached, total, thought = map(_count, (read, written, cached, total, thought))
        stored = _count(stored)
    except ValueError:
        return {}
    # No prompt is empty, so a server that reports 0 tokens is not counting.
    if not read or cached > read or (not written and 0 < total < read):
        return {}
    # Some servers leave the thinking, which is billed as output, out of the output's count.
    written = max(written + (thought if thought > written else 0), total - read)
    return {
        "input_tokens": read,
        "output_tokens": written,
        "cached_tokens": cached,
        "cache_write_tokens": min(stored, read - cached),
    }


def token_counts_with_cache(
    fresh: Any, cached: Any, stored: Any, written: Any, total: Any = None
) -> dict[str, Any]:
    """Like `token_counts`, for a prompt counted as uncached, read from a cache and put in one."""
    try:
        read = None if fresh is None else sum(map(_count, (fresh, cached, stored)))
    except ValueError:
        return {}
    return token_counts(read, written, cached=cached, stored=stored, total=total)


def with_openai_usage(reply: Reply, answer: dict[str, Any], read: str, written: str) -> Reply:
    """OpenAI's two APIs count alike, but have their own names for `read` and `written`."""
    usage = as_dict(answer.get("usage"))
    cache = as_dict(usage.get(f"{read}_details"))
    thought = as_dict(usage.get(f"{written}_details")).get("reasoning_tokens")
    counts = token_counts(
        usage.get(read),
        usage.get(written),
        cached=cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
        stored=cache.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
        total=usage.get("total_tokens"),
        thought=thought,
    )
    unseen = counts.get("output_tokens") not in (None, usage.get(written))
    return reply.model_copy(update={**counts, "thought": reply.thought or bool(thought) or unseen})


def _count(value: Any) -> int:
    if value is None:
        return 0
    number = int(value) if isinstance(value, str) else value
    if type(number) not in (int, float) or not 0 <= number <= _MOST_TOKENS or number % 1:
        raise ValueError("no count of tokens")
    return int(number)


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def other_fields(fields: dict[str, Any], *known: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in known and value}


def read_chat_message(message: dict[str, Any], *, cut: bool) -> Reply:
    """An assistant's message in OpenAI's format, which Ollama shares."""
    rest = other_fields(message, "role", "content", "tool_calls", "function_call", "annotations")
    content = "" if message.get("content") is None else message["content"]
    if isinstance(content, list):
        if any(part.get("type") != "text" for part in content):
            rest["content"] = content  # Mistral's thinking.
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    calls = message.get("tool_calls") or []
    if not calls and message.get("function_call"):
        calls = [{"function": message["function_call"]}]
    rest_of_calls = [
        other_fields(call, "type", "index", "function")
        | {"function": other_fields(call["function"], "name", "arguments", "index")}
        for call in calls
    ]
    return Reply(
        content=content,
        tool_calls=[_read_call(call["function"]) for call in calls],
        cut=cut,
        thought=any("reasoning" in name or name in ("thinking", "content") for name in rest),
        echo=json.dumps({"message": rest, "calls": rest_of_calls}),
    )


def _read_call(function: dict[str, Any]) -> ToolCall:
    arguments = function.get("arguments") or "{}"
    return ToolCall(
        name=function.get("name") or "",
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
    )
