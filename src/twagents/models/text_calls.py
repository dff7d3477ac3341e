"""Finds tool calls that a model wrote as text, because its server did not parse them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from twagents.trace.events import ToolCall

CALL_MARK = re.compile(r"<tool_call>|<function=|<invoke name=|\[TOOL_CALLS\]")
"""Shows that a call was meant, even if it cannot be read."""

_MOST_CALLS = 32
_JSON_CALL = re.compile(r'\{\s*"(?:name|arguments|parameters)"')
_NAMED_CALL = re.compile(
    r"(?:<function="  # Qwen, Llama
    r"|(?:function|invoke) name="  # MiniMax, DeepSeek
    r"|<tool_call>\s{0,20}"  # GLM
    r"|\[TOOL_CALLS\]"  # Mistral
    r"|functions\."  # gpt-oss, Kimi
    "|\u2581(?:sep\uff5c>|begin\uff5c>(?!function<))"  # DeepSeek
    r""")["']?(?P<name>[\w-]{1,64})"""
)
_ARGUMENT = re.compile(
    r"""<(?:\W\w{1,8}\W)?parameter(?:=| name=)["']?([\w-]{1,64})[^<>]{0,40}>"""
    r"|<arg_key>([\w-]{1,64})</arg_key>\s{0,20}<arg_value>"
)
_VALUE_END = re.compile(r"</(?:\W\w{1,8}\W)?(?:parameter|arg_value|function|invoke|tool_call)>")
_BEFORE_JSON = re.compile(r"[^{]{0,80}(?=\{)")
_NO_ARGUMENTS = re.compile(r"""["']?>?\s{0,20}</""")
_PYTHON_CALL = re.compile(
    r"^(?:<tool_call>|<\|\w{1,20}\|>)?(\[?\w{1,64}\(\w{1,64} ?=.{1,4000}\)\]?)(?:<[^\n]{1,30})?$",
    re.MULTILINE,
)


def calls_in_text(text: str, tools: list[dict[str, Any]]) -> list[ToolCall]:
    """The calls of `tools` in `text`, in any of the forms in which open models write them."""
    if not tools:
        return []
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    return (
        list(_named_calls(text, functions))
        or json_calls_in_text(text, tools)
        or [call for call in _python_calls(text) if call.name in functions]
    )


def json_calls_in_text(text: str, tools: list[dict[str, Any]]) -> list[ToolCall]:
    """JSON objects in `text`, after any thinking, that name one of `tools` and give arguments."""
    names = [tool["function"]["name"] for tool in tools]
    text = text.rpartition("</think>")[2]
    calls, end = [], 0
    for start in islice(_JSON_CALL.finditer(text), _MOST_CALLS):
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


def _named_calls(text: str, functions: dict[str, Any]) -> Iterator[ToolCall]:
    """A mark and the tool's name, and then its arguments as tags or as one JSON object."""
    starts = list(islice(_NAMED_CALL.finditer(text), _MOST_CALLS + 1))
    ends = [*(start.start() for start in starts[1:]), len(text)]
    for start, end in zip(starts[:_MOST_CALLS], ends, strict=False):
        if function := functions.get(start["name"]):
            with suppress(ValueError, RecursionError):
                arguments = _arguments(text[start.end() : end], function)
                yield ToolCall(name=start["name"], arguments=json.dumps(arguments))


def _arguments(text: str, function: dict[str, Any]) -> dict[str, Any]:
    _, *parts = _ARGUMENT.split(text)
    if not parts and _NO_ARGUMENTS.match(text):
        return {}
    if not parts:
        if not (before := _BEFORE_JSON.match(text)):
            raise ValueError("no arguments follow the name")
        return json.JSONDecoder(strict=False).raw_decode(text, before.end())[0]
    if not _VALUE_END.search(parts[-1]):
        raise ValueError("the call was cut off")
    schemas = (function.get("parameters") or {}).get("properties") or {}
    return {
        (name or key): _typed(_VALUE_END.split(value)[0].strip(), schemas.get(name or key))
        for name, key, value in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    }


def _typed(value: str, schema: Any) -> Any:
    """Tags hold bare text, so only the tool's schema tells the number 3 from the text "3"."""
    if isinstance(schema, dict):
        kinds = [
            option.get("type")
            for option in [schema, *schema.get("anyOf", [])]
            if isinstance(option, dict)
        ]
        if not any("string" in str(kind) for kind in kinds):
            with suppress(ValueError):
                return json.loads(value)
    return value


def _python_calls(text: str) -> Iterator[ToolCall]:
    """A line such as `[act(command="look")]`, as Llama writes it. Nothing is evaluated."""
    for line in islice(_PYTHON_CALL.finditer(text), _MOST_CALLS):
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            tree = ast.parse(line[1], mode="eval").body
            for call in tree.elts if isinstance(tree, ast.List) else [tree]:
                if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
                    arguments = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
                    yield ToolCall(name=call.func.id, arguments=json.dumps(arguments))
