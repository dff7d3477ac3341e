"""From a suite's name and options, as a user wrote them, to the games that they stand for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from twagents.errors import InputError, unknown
from twagents.suites.files import Files
from twagents.suites.histories import HistoryFiles
from twagents.suites.house import House
from twagents.suites.registry import SUITES
from twagents.suites.spec import GameSpec
from twagents.values import fields_as_meant


def plan_worlds(
    suite: str, options: Mapping[str, Any], count: int | None, seed: int, base: Path
) -> list[tuple[GameSpec, ...]]:
    """The games of each world, none yet built. With no `count`: one world, or all the files."""
    if suite not in SUITES:
        raise InputError(unknown("suite", suite, SUITES))
    if count is not None and count < 1:
        raise InputError(f"count: must be at least 1, not {count}.")
    source = SUITES[suite]
    checked = _check(suite, source.options, options)
    if isinstance(source, Files | HistoryFiles | House):
        return source.plan(checked, count, seed, base)
    return source.plan(checked, count or 1, seed, base)


def _check(suite: str, model: type[BaseModel], options: Mapping[str, Any]) -> BaseModel:
    for name in options:
        if name not in model.model_fields:
            raise InputError(unknown(f"{suite} option", str(name), model.model_fields))
    try:
        return model.model_validate(fields_as_meant(model, options))
    except ValidationError as error:
        first = error.errors()[0]
    except ValueError as error:
        raise InputError(f"{suite} option {error}") from None
    cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    if not first["loc"]:
        raise InputError(f"{suite}: {cause}.")
    name = str(first["loc"][0])
    if first["type"] == "missing":
        raise InputError(f"{suite} needs the option {name}. {model.model_fields[name].description}")
    if first["type"] == "value_error":
        raise InputError(f"{suite} option {name}: {cause}.")
    raise InputError(f"{suite} option {name}: {cause}, not {first['input']!r:.60}.")
