"""Finds what a request repeats of the conversation so far."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

_TELLING = 3
"""So many messages in a row are not the same by chance, as a greeting and its reply may be."""
_MOST_TRIED = 200
"""The latest places of a line's first message. Thousands of conversations may open with "Hi"."""


@dataclass
class _Conversation:
    session: str
    messages: list[int] = field(default_factory=list)
    day: str | None = None


class Conversations:
    """The conversations so far. Their requests may be interleaved, or keep only the last turns."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._places: dict[tuple[str | None, int], deque[tuple[_Conversation, int]]]
        self._places = defaultdict(lambda: deque(maxlen=_MOST_TRIED))
        self._latest: dict[str | None, _Conversation] = {}
        self._count = 0

    def add(
        self, messages: Sequence[Hashable], session: str | None, time: str | None
    ) -> tuple[str, int]:
        """A line's session, and how many of its first messages an earlier line had."""
        line, day = self._numbered(messages), time and time[:10]
        found, start, repeated = None, 0, 0
        for earlier, index in reversed(self._places[session, line[0]]) if line else ():
            pairs = zip(earlier.messages[index : index + len(line)], line, strict=False)
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            # The same words on another day were said again, unless the line goes on from them.
            same_day = day == earlier.day
            goes_on = index + shared == len(earlier.messages) and (shared < len(line) or same_day)
            is_edit = shared >= _TELLING and (same_day or session)
            if shared > repeated and (goes_on or is_edit):
                found, start, repeated = earlier, index, shared
        if not found:
            self._count += 1
            found = _Conversation(session or f"conversation {self._count}")
        found.day, self._latest[session] = day, found
        if new := line[repeated:]:
            del found.messages[start + repeated :]
            self._extend(found, new, session)
        return found.session, repeated

    def add_reply(self, messages: Sequence[Hashable], session: str | None) -> str | None:
        """A reply in a line of its own joins the latest request. Gives that request's session."""
        if not (latest := self._latest.get(session)):
            return session
        self._extend(latest, self._numbered(messages), session)
        return latest.session

    def _numbered(self, messages: Sequence[Hashable]) -> list[int]:
        return [self._numbers.setdefault(message, len(self._numbers)) for message in messages]

    def _extend(self, conversation: _Conversation, new: list[int], session: str | None) -> None:
        for number in new:
            self._places[session, number].append((conversation, len(conversation.messages)))
            conversation.messages.append(number)
