"""Collects the events of the episode being played."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from twagents.keys import known_keys, without_keys
from twagents.trace.events import EVENT, Event, Note, Played, Purpose, Remember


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


def events_without_keys(events: list[Event]) -> list[Event]:
    """A plug-in may note, store or send its key, and a service may echo it."""
    # A key that the history itself says, such as "anything", is a word, and evidence may need it.
    said = "\n".join(event.observation for event in events if isinstance(event, Played))
    keys = {key: name for key, name in known_keys().items() if key not in said}
    escaped = [json.dumps(key, ensure_ascii=False)[1:-1] for key in keys]

    def cleaned(event: Event) -> Event:
        text = "" if isinstance(event, Remember) else EVENT.dump_json(event).decode()
        if not any(key in text for key in escaped):
            return event
        fields = EVENT.dump_python(event, mode="json", exclude={"event"})
        return EVENT.validate_python(without_keys(fields, keys) | {"event": event.event})

    return list(map(cleaned, events)) if keys else events
