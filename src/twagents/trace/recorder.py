"""Collects the events of the episode being played."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from twagents.keys import known_keys
from twagents.trace.events import Event, Note, Played, Purpose, Remember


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
    said = "\n".join(it.observation for it in events if isinstance(it, Played))
    keys = {value: name for value, name in known_keys().items() if value not in said}
    escaped = [json.dumps(value, ensure_ascii=False)[1:-1] for value in keys]

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {cleaned(name): cleaned(it) for name, it in value.items()}
        if isinstance(value, list):
            return [cleaned(it) for it in value]
        for key, name in keys.items() if isinstance(value, str) else ():
            value = value.replace(key, f"${name}")
        return value

    def clean(event: Event) -> Event:
        text = "" if isinstance(event, Remember) else event.model_dump_json()
        if not any(key in text for key in escaped):
            return event
        return type(event).model_validate(cleaned(event.model_dump(mode="json", exclude={"event"})))

    return list(map(clean, events)) if keys else events
