"""Requests to the embedded server, which holds its model to the commands and tools on offer."""

import copy
import json
import os
from typing import Any

from twagents.models.provider import ACT, Reply, Request
from twagents.models.providers.base import THINKING
from twagents.models.providers.openai import OpenAIProvider
from twagents.models.text_calls import json_calls_in_text
from twagents.models.thoughts import without_thoughts


class EmbeddedProvider(OpenAIProvider):
    def _send(self, request: Request, without: frozenset[str]) -> Reply:
        reply = super()._send(request, without)
        if request.must_call and (
            calls := json_calls_in_text(without_thoughts(reply.content), request.tools)
        ):
            return reply.model_copy(update={"content": "", "tool_calls": calls})
        return reply

    def _body(self, request: Request, without: frozenset[str]) -> dict[str, Any]:
        body = super()._body(request, without)
        thinks = self._settings.thinks and THINKING not in without
        body["chat_template_kwargs"] = {"enable_thinking": thinks}
        if not request.tools:
            if request.commands:
                choice = " | ".join(
                    json.dumps(command, ensure_ascii=False) for command in request.commands
                )
                body["grammar"] = _after_thought(choice) if thinks else f"root ::= {choice}"
            return body
        body["tools"] = [_with_commands(request.commands, tool) for tool in request.tools]
        if request.must_call:
            # With `required`, llama.cpp lets text come first, and a small model never ends it.
            # With `none`, it still shows the tools, and takes a grammar for the whole reply.
            body["tool_choice"] = "none"
            schema = json.dumps(_any_call([tool["function"] for tool in body["tools"]]))
            if thinks:
                body["grammar"] = _after_thought(f"%json {schema}")
            elif os.environ.get("TWAGENTS_LLAMA_SERVER"):
                # Most builds lack llguidance, in which the wheel writes its grammars.
                body["json_schema"] = json.loads(schema)
            else:
                body["grammar"] = _grammar(schema)
            # Tools stand at the top of the prompt, so a shorter list would have it all read again.
            body["tools"] = request.earlier_tools or body["tools"]
        return body


def _with_commands(commands: tuple[str, ...], tool: dict[str, Any]) -> dict[str, Any]:
    if commands and tool["function"]["name"] == ACT:
        tool = copy.deepcopy(tool)
        tool["function"]["parameters"]["properties"]["command"]["enum"] = list(commands)
    return tool


def _any_call(functions: list[dict[str, Any]]) -> dict[str, Any]:
    calls = [
        _without_extra_keys(
            {
                "properties": {
                    "name": {"const": function["name"]},
                    "arguments": _without_extra_keys(function.get("parameters") or {}),
                },
                "required": ["name", "arguments"],
            }
        )
        for function in functions
    ]
    # References point at the root of the schema, which is now ours.
    shared = {
        name: schema
        for function in functions
        for name, schema in (function.get("parameters") or {}).get("$defs", {}).items()
    }
    # Left free to indent its JSON, a small model can write white space up to the reply's limit.
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return {"anyOf": calls, "$defs": shared, "x-guidance": spacing}


def _without_extra_keys(schema: dict[str, Any]) -> dict[str, Any]:
    """The grammar would otherwise let the model add keys of its own, without end."""
    return {"type": "object", "additionalProperties": False, **schema}


def _grammar(schema: str) -> str:
    from xllamacpp import json_schema_to_grammar

    return json_schema_to_grammar(schema)


def _after_thought(answer: str) -> str:
    """A grammar that lets the model think first, and holds only its answer."""
    return (
        '%llguidance {}\nstart: ("<think>" thought /\\n{0,2}/)? answer\n'
        f"thought[lazy]: /(?s:.*)<\\/think>/\nanswer: {answer}"
    )
