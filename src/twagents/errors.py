"""Failures that are reported to the user as one message, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any


class InputError(Exception):
    """Something that the user can correct: a setting, a file, a key, an address.

    Its message names the place, the cause and the way out.

    Example:
        >>> print(InputError(unknown("agent", "retreival", ["retrieval", "recent"])))
        no agent "retreival". Did you mean "retrieval"?
    """


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones."""
    names = sorted(known)
    if close := get_close_matches(name.lower(), names, n=1):
        return f'no {kind} "{name}". Did you mean "{close[0]}"?'
    return f'no {kind} "{name}". Choose from: {", ".join(names) or "(there are none)"}.'


def explain(error: Any) -> str:
    """The first complaint of a pydantic `ValidationError`: the place, then the cause."""
    first = error.errors()[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    if first["type"] == "missing":
        cause = "is required"
    elif first["type"] == "too_long":
        cause = f"has more than the limit of {first['ctx']['max_length']:,} items"
    elif first["type"] != "value_error":
        cause = f"{cause[0].lower()}{cause[1:]}, not {first['input']!r:.60}"
    return f"{place.lstrip('.')}: {cause}." if place else f"{cause}."


def innermost(error: BaseException) -> BaseException:
    """The first failure in a group, whose own message names no cause. Task groups raise those."""
    return innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


@contextmanager
def at(place: object) -> Iterator[None]:
    """Says where the InputErrors of a block were found."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__
