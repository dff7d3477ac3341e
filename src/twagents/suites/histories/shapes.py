"""Names the shape of a file that a suite does not read, and the nearest way in."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from twagents.errors import InputError, explain

_Model = TypeVar("_Model", bound=BaseModel)
_SUITES = {
    "locomo": ("LoCoMo", [{"qa", "conversation"}]),
    "longmemeval": ("LongMemEval", [{"haystack_sessions"}]),
    "beam": ("BEAM", [{"batch_number", "turns"}, {"plan_1"}, {"abstention", "event_ordering"}]),
}
"""For each suite, its data's name and the sets of keys that give it away."""
_EXPORTS = [
    (
        "ChatGPT's export",
        [{"mapping"}],
        'Follow "parent" from "current_node" through "mapping", reverse that, and take '
        '"author.role" and "content.parts" of each message',
    ),
    (
        "Claude's export",
        [{"chat_messages"}],
        'Rename "chat_messages" to "messages", and "sender" to "role"',
    ),
    (
        "ShareGPT's format",
        [{"from", "value"}],
        'Rename "conversations" to "messages", "from" to "role", and "value" to "content"',
    ),
    (
        'Gemini\'s format, or another with "parts"',
        [{"role", "parts"}],
        'Rename "contents" to "messages", and "parts" to "content"',
    ),
    (
        "LangChain's messages",
        [{"type", "data"}, {"lc", "kwargs"}, {"type", "content", "additional_kwargs"}],
        "Convert them with langchain_core.messages.convert_to_openai_messages",
    ),
    (
        "Slack's export",
        [{"type", "ts", "text"}, {"user", "ts", "text"}],
        'Keep "ts", and rename "user" to "role", and "text" to "content"',
    ),
]
_LISTS = ("conversations", "contents", "history", "data")


def refuse_other_suites(value: Any, suite: str) -> None:
    keys = {key.replace("-", "_") for key in value} if isinstance(value, dict) else set()
    for other, (name, marks) in _SUITES.items():
        if other != suite and any(mark <= keys for mark in marks):
            path = ", with a chat's folder as its path" if other == "beam" else ""
            raise InputError(f"this is {name}'s data. Use `suite: {other}`{path}.")


def refuse_exports(value: Any) -> None:
    """For a line that is no message. An export's marks may be on the first item of a list."""
    if not isinstance(value, dict):
        return
    firsts = [value[key][0] for key in _LISTS if isinstance(value.get(key), list) and value[key]]
    for item in (value, *firsts):
        for name, marks, advice in _EXPORTS:
            if isinstance(item, dict) and any(mark <= item.keys() for mark in marks):
                raise InputError(
                    f"this looks like {name}, and `suite: histories` reads OpenAI-style messages, "
                    f'{{"role": …, "content": …}}. {advice}.'
                )


def validated(model: type[_Model], value: Any, suite: str) -> _Model:
    """A part of a suite's published file."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        refuse_other_suites(value, suite)
        refuse_exports(value)
        raise InputError(
            f"not as {_SUITES[suite][0]} is published: {explain(error)} "
            "For logs of your own, use `suite: histories`."
        ) from None
