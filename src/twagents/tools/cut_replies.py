"""Keeps what is whole of a reply that was cut at its limit. A library would drop all of it."""

import json
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from twagents.models.provider import Reply
from twagents.trace.events import ToolCall
from twagents.trace.recorder import Recorder


def note_if_cut(reply: Reply, recorder: Recorder) -> None:
    """For a reply in which the model writes down what is to be remembered."""
    if reply.cut:
        message = "The reply was cut at its limit, so facts may be lost. Raise model.max_tokens."
        recorder.note("extraction_cut", message=message)


def with_whole_items(reply: Reply) -> Reply:
    """For a reply that is a JSON object with a list of objects."""
    end = max(reply.content.rfind("}"), reply.content.find("[")) + 1
    if reply.cut and (whole := _object_in(reply.content[:end])):
        return reply.model_copy(update={"content": json.dumps(whole), "cut": False})
    return reply


def with_closed_call(reply: Reply, tool: str, *, keep_cut_text: bool = False) -> Reply:
    """For a reply that ends inside a call of `tool`. The text that was cut is left out."""
    if not reply.cut:
        return reply
    if reply.tool_calls:
        *earlier, last = reply.tool_calls
        arguments = _object_in(last.arguments, keep_cut_text=keep_cut_text)
    else:  # The embedded model writes its call as text.
        written = _object_in(reply.content, keep_cut_text=keep_cut_text)
        earlier, last = [], ToolCall(id="cut000000", name=str(written.get("name")), arguments="")
        arguments = written.get("arguments", {})
    if last.name != tool or not arguments:
        return reply
    calls = [*earlier, last.model_copy(update={"arguments": json.dumps(arguments)})]
    return reply.model_copy(update={"content": "", "tool_calls": calls})


def _object_in(text: str, *, keep_cut_text: bool = False) -> dict[str, Any]:
    """The first JSON object, as far as it goes. Empty if there is none."""
    with suppress(ValueError):
        start = text[text.index("{") :]
        return from_json(start, allow_partial="trailing-strings" if keep_cut_text else True)
    return {}
