"""Requests to the embedded server, which holds its model to the commands and tools on offer."""

import copy
import json
from typing import Any

from twagents.models.provider import ACT, Reply, Request
from twagents.models.providers.openai import OpenAIProvider
from twagents.models.text_calls import calls_in_text


class EmbeddedProvider(OpenAIProvider):
    def complete(self, request: Request) -> Reply:
        reply = super().complete(request)
        if request.must_call and (calls := calls_in_text(reply.content, request.tools)):
            return reply.model_copy(update={"content": "", "tool_calls": calls})
        return reply

    def _body(self, request: Request) -> dict[str, Any]:
        body = super()._body(request)
        body["chat_template_kwargs"] = {"enable_thinking": self._settings.reasons}
        if not request.tools:
            if request.commands:
                literals = (json.dumps(each, ensure_ascii=False) for each in request.commands)
                body["grammar"] = "root ::= " + " | ".join(literals)
            return body
        body["tools"] = [_with_commands(request.commands, tool) for tool in request.tools]
        if request.must_call:
            # With `required`, llama.cpp lets text come first, and a small model never ends it.
            # With `none`, it still shows the tools, and takes a grammar for the whole reply.
            body["tool_choice"] = "none"
            body["grammar"] = _grammar(_any_call([tool["function"] for tool in body["tools"]]))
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
    return {"anyOf": calls, "$defs": shared}


def _without_extra_keys(schema: dict[str, Any]) -> dict[str, Any]:
    """The grammar would otherwise let the model add keys of its own, without end."""
    return {"type": "object", "additionalProperties": False, **schema}


def _grammar(schema: dict[str, Any]) -> str:
    from xllamacpp import json_schema_to_grammar

    # Left free to indent its JSON, a small model can write white space up to the reply's limit.
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return json_schema_to_grammar(json.dumps({**schema, "x-guidance": spacing}))
