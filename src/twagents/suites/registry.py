"""The suites by name, and the games that a suite's options stand for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from twagents.errors import InputError, explain, unknown
from twagents.suites.challenges.suite import COIN_COLLECTOR, COOKING, SIMPLE, TREASURE_HUNTER
from twagents.suites.files.suite import Files
from twagents.suites.guided_cooking import GUIDED_COOKING, GuidedCooking
from twagents.suites.histories.beam import Beam
from twagents.suites.histories.locomo import LOCOMO
from twagents.suites.histories.longmemeval import LONGMEMEVAL
from twagents.suites.histories.own import OwnHistories
from twagents.suites.house import House
from twagents.suites.life.suite import Errands
from twagents.suites.probes import PROBES
from twagents.suites.suite import Suite, World
from twagents.values import typed_fields

ERRANDS = "errands"
SUITES: Mapping[str, Suite] = {
    **PROBES,
    "house": House(),
    ERRANDS: Errands(),
    "cooking": COOKING,
    GUIDED_COOKING: GuidedCooking(),
    "coin_collector": COIN_COLLECTOR,
    "treasure_hunter": TREASURE_HUNTER,
    "simple": SIMPLE,
    "files": Files(),
    "histories": OwnHistories(),
    "locomo": LOCOMO,
    "beam": Beam(),
    "longmemeval": LONGMEMEVAL,
}


def source_of(suite: str, mode: str | None) -> str:
    """The entry of `SUITES` that makes the games. Guided, `cooking` has a generator of its own."""
    return GUIDED_COOKING if (suite, mode) == ("cooking", "guided") else suite


def suite_of(source: str) -> str:
    """The name under which its results stand."""
    return "cooking" if source == GUIDED_COOKING else source


def plan_worlds(
    suite: str, options: Mapping[str, Any], count: int | None, seed: int, base: Path
) -> list[World]:
    """Plans a suite's games, and builds none.

    Args:
        suite: A name in `SUITES`.
        options: The suite's options, as in an experiment's entry of games.
        count: How many worlds. None gives one, or all that the files or the tier hold.
        seed: Another seed gives other worlds.
        base: The folder from which a `path` option starts.

    Returns:
        For each world, its games in the order of play. Most worlds have one game.

    Example:
        >>> worlds = plan_worlds("coin_collector", {"level": 2}, count=2, seed=0, base=Path())
        >>> [spec.name for (spec,) in worlds]
        ['coin_collector-level2-s0-000', 'coin_collector-level2-s0-001']
    """
    if suite not in SUITES:
        raise InputError(unknown("suite", suite, SUITES))
    if count is not None and count < 1:
        raise InputError(f"count: must be at least 1, not {count}.")
    checked = _checked_options(suite, SUITES[suite].options, options)
    return SUITES[suite].plan(checked, count, seed, base)


def _checked_options(suite: str, model: type[BaseModel], options: Mapping[str, Any]) -> BaseModel:
    for name in options:
        if name not in model.model_fields:
            raise InputError(unknown(f"{suite} option", str(name), model.model_fields))
    try:
        return model.model_validate(typed_fields(model, options))
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "missing":
            name = str(first["loc"][0])
            about = model.model_fields[name].description
            raise InputError(f"{suite} needs the option {name}. {about}") from None
        place = f"{suite} option" if first["loc"] else f"{suite}:"
        raise InputError(f"{place} {explain(error)}") from None
    except ValueError as error:
        raise InputError(f"{suite} option {error}") from None
