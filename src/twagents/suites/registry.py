"""The suites by name, and the games that a suite's options stand for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from twagents.errors import InputError, unknown
from twagents.suites.challenges import COIN_COLLECTOR, COOKING, SIMPLE, TREASURE_HUNTER
from twagents.suites.files import Files
from twagents.suites.guided_cooking import GUIDED_COOKING, GuidedCooking
from twagents.suites.histories import HISTORIES, LOCOMO, HistoryFiles
from twagents.suites.house import House
from twagents.suites.probes import PROBES
from twagents.suites.suite import GameSpec, Suite
from twagents.values import typed_fields

SUITES: Mapping[str, Suite] = {
    **PROBES,
    "house": House(),
    "cooking": COOKING,
    GUIDED_COOKING: GuidedCooking(),
    "coin_collector": COIN_COLLECTOR,
    "treasure_hunter": TREASURE_HUNTER,
    "simple": SIMPLE,
    "files": Files(),
    "histories": HISTORIES,
    "locomo": LOCOMO,
}


def source_of(suite: str, mode: str | None) -> str:
    """The entry of `SUITES` that makes the games. Guided, `cooking` has a generator of its own."""
    return GUIDED_COOKING if (suite, mode) == ("cooking", "guided") else suite


def suite_of(source: str) -> str:
    """The name under which its results stand."""
    return "cooking" if source == GUIDED_COOKING else source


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
        return model.model_validate(typed_fields(model, options))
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
