"""How much of a recalled text is not the game's own, which is all that the rule player reads."""

import re
from collections.abc import Iterable

_BREAK = re.compile(r"\n|(?<=[.!?]) +|\[step \d[\d, .]*\]|(-= .+? =-)")


class Unread:
    def __init__(self, steps: Iterable[str]) -> None:
        self._printed = "\n".join(dict.fromkeys(steps)).casefold()
        self._counts: dict[str, int] = {}

    def characters(self, text: str) -> int:
        if text not in self._counts:
            sentences = (part.strip() for part in _BREAK.split(text.casefold()) if part)
            self._counts[text] = sum(len(part) for part in sentences if part not in self._printed)
        return self._counts[text]
