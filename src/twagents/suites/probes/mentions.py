"""Where the choices are named: all that a player has who counts names and does not read."""

import re
from collections.abc import Iterable, Sequence


def mentions(texts: Iterable[str], names: Sequence[str]) -> list[int]:
    """The index of each name that the texts hold, in the order of reading."""
    pattern = "|".join(f"({re.escape(name)})" for name in names)
    found = re.finditer(rf"\b(?:{pattern})\b", "\n".join(texts), re.IGNORECASE)
    return [match.lastindex - 1 for match in found if match.lastindex]
