"""The keys of a line in a user's file, however they are spelt."""

import json
import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from twagents.errors import InputError
from twagents.suites.histories.times import iso_time

Fields = dict[str, Any]
_MOST_KEYS_NAMED = 10
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\s-]+")


class Pairs(dict[str, Any]):
    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs
        """The keys and values as they were written. A dict hides a key that is there twice."""


DECODER = json.JSONDecoder(object_pairs_hook=Pairs)


def fields_of(value: Any, read: Collection[str] = ()) -> Fields:
    """An object's keys in snake case. An empty value is None. Each of `read` may be there once."""
    if not isinstance(value, dict):
        raise InputError(f"not a JSON object, but {value!r:.60}.")
    fields: Fields = {}
    for written, item in value.pairs if isinstance(value, Pairs) else value.items():
        key = snake_case(written)
        # A table that is saved as JSON Lines has every column in every line.
        if item in (None, "", [], {}) or item != item:  # pandas writes NaN.
            fields.setdefault(key, None)
        elif key in read and fields.get(key) is not None:
            raise InputError(f'"{key}" is there twice. Keep one.')
        else:
            fields[key] = item
    return fields


def given(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if value is not None}


@lru_cache(maxsize=1024)
def snake_case(key: str) -> str:
    return _WORD_BREAK.sub("_", key.strip()).lower()


def refuse_slips(fields: Fields, known: tuple[str, ...]) -> None:
    """Refuses a key that is nearly a known one, where that one is missing."""
    fields = given(fields)
    for key in sorted(fields.keys() - known):
        meant = _closest(key, known)
        # Where a slip for "id" matters, evidence names an id that no step has.
        if meant not in (None, "id", *fields) and (meant != "time" or iso_time(fields[key])):
            raise InputError(f'no key "{key:.60}". Did you mean "{meant}"? If not, rename it.')


def listed(keys: Iterable[str]) -> str:
    return ", ".join(f"{key!r:.40}" for key in sorted(keys)[:_MOST_KEYS_NAMED]) or "none"


@lru_cache(maxsize=1024)
def _closest(key: str, known: tuple[str, ...]) -> str | None:
    return next(iter(get_close_matches(key, known, n=1, cutoff=0.75)), None)
