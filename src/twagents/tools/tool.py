"""A tool: what the model is shown, and what runs."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from twagents.models.provider import ACT
from twagents.writing import encodable

# Without a bound, a small model rambles on to the reply's limit, and the call is lost.
_TEXT = {"type": "string", "maxLength": 300}

MOST_CALLS_A_TURN = 16


class BadCallError(Exception):
    """The model's own mistake. It is told, the call is counted, and play goes on."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    argument: str
    """The name of the one required argument, which is a text."""
    run: Callable[..., str]
    optional: dict[str, Any] = field(default_factory=dict)
    """JSON schemas of further arguments, by name."""
    is_free_text: bool = False
    """The argument is an answer, which may be of any length, or a number."""

    def schema(self) -> dict[str, Any]:
        text = {"type": "string"} if self.is_free_text else _TEXT
        parameters = {
            "type": "object",
            "properties": {self.argument: text, **self.optional},
            "required": [self.argument],
        }
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def call(self, arguments: str) -> str:
        try:
            given = json.loads(arguments, strict=False)
        except (ValueError, RecursionError):
            raise BadCallError("the arguments are not valid JSON.") from None
        if self.is_free_text and isinstance(given, dict) and len(given) == 1:
            # An answer is graded by what it says, whatever name or type the model gave it.
            (value,) = given.values()
            given = {self.argument: str(value) if isinstance(value, int | float) else value}
        text = given.pop(self.argument, None) if isinstance(given, dict) else None
        if not isinstance(text, str) or not text.strip():
            raise BadCallError(f'"{self.argument}" must be a text that is not empty.')
        given = {name: value for name, value in given.items() if value is not None}
        if extra := given.keys() - self.optional.keys():
            raise BadCallError(f"{self.name} has no argument {min(extra)[:50]!a}.")
        return self.run(encodable(text.strip()), **given)


ACT_TOOL = Tool(ACT, "Send your command to the game.", "command", lambda command: command)
# The embedded server holds an argument of this name to the choices.
CHOICE_TOOL = Tool(ACT, "Send your choice.", "command", lambda choice: choice)
ANSWER_TOOL = Tool(ACT, "Send your answer.", "answer", lambda answer: answer, is_free_text=True)
