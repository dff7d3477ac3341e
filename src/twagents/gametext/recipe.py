"""The recipe, from a whole page of the cookbook or from lines of it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from twagents.gametext.wording import APPLIANCES, CUTS, DIRECTION

_LISTED = re.compile(r"ingredients:\n(.*?)(?:\n\n|\ndirections:|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Recipe:
    """Each of the two maps gives an ingredient's verb."""

    ingredients: tuple[str, ...]
    cutting: dict[str, str]
    cooking: dict[str, str]
    whole: bool
    """It is known to lack nothing."""


def read_recipe(texts: Iterable[str], in_view: Collection[str]) -> Recipe:
    """From texts in time order. A whole page replaces all before it: they may be another game's."""
    lines: list[tuple[str, str, bool]] = []
    whole = False
    for text in texts:
        said = _lines(text)
        if said and "ingredients:" in text and text.endswith("prepare meal"):
            lines, whole = list(said), True
        elif not whole:
            lines += said
    # The budget may have cut a text in the middle of its last name.
    sure = {name for _, name, is_last in lines if not is_last or name in in_view}
    known = [(verb, name) for verb, name, _ in lines if name in sure]
    return Recipe(
        ingredients=tuple(dict.fromkeys(name for _, name in known)),
        cutting={name: verb for verb, name in known if verb in CUTS},
        cooking={name: verb for verb, name in known if verb in APPLIANCES},
        whole=whole,
    )


@lru_cache(maxsize=8192)
def _lines(text: str) -> tuple[tuple[str, str, bool], ...]:
    """Each line's verb, its ingredient, and whether the text ends there with no full stop."""
    listed = _LISTED.search(text)
    names = [line.strip() for line in listed[1].splitlines()] if listed else []
    lines = [("", name, text.endswith(name)) for name in names if name and " the " not in name]
    for match in DIRECTION.finditer(text):
        verb, name, full_stop = match.groups()
        lines.append((verb, name, not full_stop and match.end() == len(text)))
    return tuple(lines)
