"""How much of a recalled text is in words that the reader of quests does not know."""

import re
from collections.abc import Iterable

from twagents.gametext.wording import PLAIN_FORMS

_BREAK = re.compile(r"\n|(?<=[.!?]) +|\[step \d[\d, .]*\]|(-= .+? =-)")


class Unread:
    """A sentence is read if the game printed it, or if it has one of the plain forms."""

    def __init__(self, steps: Iterable[str]) -> None:
        self._printed = "\n".join(dict.fromkeys(steps)).casefold()
        self._counts: dict[str, int] = {}

    def characters(self, text: str) -> int:
        if text not in self._counts:
            sentences = (it.strip() for it in _BREAK.split(text.casefold()) if it)
            self._counts[text] = sum(len(it) for it in sentences if not self._is_read(it))
        return self._counts[text]

    def _is_read(self, sentence: str) -> bool:
        return sentence in self._printed or any(form.search(sentence) for form in PLAIN_FORMS)
