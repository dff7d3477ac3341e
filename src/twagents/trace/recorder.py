"""Collects the events of the episode being played."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from twagents.trace.events import Event, Note, Purpose


class Recorder:
    """One for a series, since a memory that outlives an episode keeps hold of it."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.purpose: Purpose = "acting"
        self.onlooker: Callable[[Event], None] | None = None

    def add(self, event: Event) -> None:
        self.events.append(event)
        if self.onlooker:
            self.onlooker(event)

    def note(self, name: str, **data: Any) -> None:
        """Puts a contestant's own observation, in JSON values, into the trace."""
        self.add(Note(name=name, data=Note(name=name, data=data).model_dump(mode="json")["data"]))

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Model calls made inside are the memory's cost."""
        before, self.purpose = self.purpose, "remembering"
        try:
            yield
        finally:
            self.purpose = before
