"""A server as an experiment describes it, and the fields in its templates."""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, JsonValue, model_validator

from twagents.errors import InputError, unknown
from twagents.keys import keys_given_to_server, map_texts
from twagents.protocols import Step

_FIELD = re.compile(r"\$?\{(\w+)\}")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_OF_INSTANCE = ("scope", "scratch")
_OF_STEP = ("text", "step", "time", "role", "session")
_OF_QUESTION = ("query", "limit", "memory_tokens")
KEEP_APART = (
    "Give each its own store: put {scratch}, an empty folder, in `command` or `env`, or put "
    "{scope}, a new name, in the `url`, the `headers`, or the arguments of both tools."
)


class ToolCall(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tool: str
    arguments: dict[str, JsonValue] = {}


class Store(ToolCall):
    per_step: str = ""
    """The keys, joined by dots, of a list in `arguments` that is repeated for each step."""

    def arguments_for(self, steps: Sequence[Step], own: Mapping[str, Any]) -> Any:
        """Outside the list that `per_step` names, a field is that of the first step."""
        values = [{**own, **_values_of(step)} for step in steps]
        arguments = filled_in(self.arguments, values[0])
        if self.per_step:
            template = self._list_in(self.arguments)
            entries = [entry for each in values for entry in filled_in(template, each)]
            self._list_in(arguments)[:] = entries
        return arguments

    def check_per_step(self) -> None:
        """Refuses settings with which a session would lose the text or the role of a step."""
        others = self.model_dump()["arguments"]
        try:
            self._list_in(others).clear()
        except (LookupError, TypeError):
            raise InputError(
                f'store: per_step: "{self.per_step}" is no list in `arguments`. Name one, as in '
                '`per_step: messages` for `messages: [{content: "{text}"}]`.'
            ) from None
        if outside := _fields("store", others, _OF_STEP) & {"text", "role"}:
            raise InputError(
                f'store: "{{{min(outside)}}}" differs from step to step. Move it into the list '
                f'"{self.per_step}", which `per_step` names.'
            )

    def _list_in(self, arguments: Any) -> list[Any]:
        found = reduce(getitem, self.per_step.split("."), arguments)
        if not isinstance(found, list):
            raise TypeError(f"{self.per_step} is no list.")
        return found


class Search(ToolCall):
    results: str = ""
    """The keys that lead to the texts in a JSON result, joined by dots."""


class Server(BaseModel):
    store: Store
    search: Search
    flush: ToolCall | None = None
    command: list[str] | str | None
    url: str | None
    env: dict[str, str]
    headers: dict[str, str]
    cwd: Path

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise InputError("mcp: give the server's `command` or its `url`, one of the two.")
        if self.headers if self.command else self.env:
            raise InputError("mcp: `env` goes with `command`, and `headers` with `url`.")
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise InputError("url: must begin with http:// or https://.")
        try:
            address = _fields("mcp", [self.words, self.url, self.env, self.headers], ())
        except ValueError as error:
            raise InputError(f"command: {error}. Give it as a list of words.") from None
        stored = _fields("store", self.store.arguments, _OF_STEP)
        searched = _fields("search", self.search.arguments, _OF_QUESTION)
        if "text" not in stored:
            raise InputError('store: arguments must hold "{text}", in quotes, for the step.')
        if self.store.per_step:
            self.store.check_per_step()
        if self.flush:
            _fields("flush", self.flush.arguments, ())
        if self.url and "scope" not in address | (stored & searched):
            raise InputError(f"all episodes would share this server's memories. {KEEP_APART}")
        return self

    @property
    def words(self) -> list[str]:
        return shlex.split(self.command) if isinstance(self.command, str) else self.command or []

    def secrets(self) -> dict[str, str]:
        """All that the server is given and must not pass on, with the name of each."""
        options = self.model_dump(mode="json") | {"command": self.words}
        names = _VARIABLE.findall(json.dumps(options))
        filled = map_texts(options, lambda text: _VARIABLE.sub(_variable, text))
        return keys_given_to_server(filled, {name: os.environ[name] for name in names})


def _values_of(step: Step) -> dict[str, Any]:
    """Servers demand a role and a session, also of a step that has none."""
    return {
        "text": step.as_text(),
        "step": step.number,
        "time": step.time,
        "role": step.role or "user",
        "session": step.session or "1",
    }


def _fields(place: str, template: Any, allowed: tuple[str, ...]) -> set[str]:
    names = {field[1] for field in _FIELD.finditer(json.dumps(template)) if field[0][0] != "$"}
    if odd := names - {*allowed, *_OF_INSTANCE}:
        raise InputError(f"{place}: {unknown('field', min(odd), (*allowed, *_OF_INSTANCE))}")
    if bare := re.search(
        rf'\{{"({"|".join(allowed + _OF_INSTANCE)})": null\}}', json.dumps(template)
    ):
        raise InputError(f'{place}: write "{{{bare[1]}}}" in quotes, or YAML reads a mapping.')
    return names


def filled_in(template: Any, values: Mapping[str, Any]) -> Any:
    """A field that stands alone keeps its type, and is left out where it has no value."""
    if isinstance(template, dict):
        filled = {name: filled_in(value, values) for name, value in template.items()}
        return {
            name: value
            for name, value in filled.items()
            if value is not None or template[name] is None
        }
    if isinstance(template, list):
        return [filled_in(item, values) for item in template]
    if not isinstance(template, str):
        return template
    alone = _FIELD.fullmatch(template) and template[0] != "$"
    return values[template[1:-1]] if alone else filled_text(template, values)


def filled_text(template: str, values: Mapping[str, Any]) -> str:
    """Fills in the fields in one pass, so that braces in a step stay text."""

    def value(field: re.Match[str]) -> str:
        if field[0][0] != "$":
            return "" if values[field[1]] is None else str(values[field[1]])
        return _variable(field)

    return _FIELD.sub(value, template)


def _variable(field: re.Match[str]) -> str:
    if field[1] not in os.environ:
        raise InputError(f"mcp: set {field[1]} in the environment or in .env.")
    return os.environ[field[1]]
