"""Finds tool calls that a model wrote as plain text."""

import json
import re
from itertools import islice
from typing import Any

from twagents.trace.events import ToolCall

_CALL_START = re.compile(r'\{\s*"(?:name|arguments|parameters)"')
_MOST_CALLS = 32


def calls_in_text(text: str, tools: list[dict[str, Any]]) -> list[ToolCall]:
    """JSON objects in `text`, after any thinking, that name one of `tools` and give arguments."""
    names = [tool["function"]["name"] for tool in tools]
    text = text.rpartition("</think>")[2]
    calls, end = [], 0
    for start in islice(_CALL_START.finditer(text), _MOST_CALLS):
        if start.start() < end:
            continue
        try:
            call, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        arguments = call.get("arguments", call.get("parameters"))
        if call.get("name") in names and arguments is not None:
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            calls.append(ToolCall(name=call["name"], arguments=written))
    return calls
