"""Adds to a trace of format 1 or 2 what the reader needs, and those formats did not record."""

from collections.abc import Iterable, Iterator, Mapping

from twagents.gametext.passages import with_wordings
from twagents.trace.events import Event, Item, Recall, Start
from twagents.trace.evidence import Question


def upgraded_question(start: Start, question: Question, steps: Mapping[int, str]) -> Question:
    return question if start.format >= 3 else with_wordings(question, steps)


def upgraded_events(
    start: Start, events: Iterable[Event], budget: int, steps: Mapping[int, str]
) -> Iterator[Event]:
    """One decision's events. The budget cuts only a best item, which takes all that is left."""
    for event in events:
        if start.format < 3 and type(event) is Recall:
            budget -= event.tokens
            if len(event.items) == 1 and budget <= 2:
                event = event.model_copy(update={"items": [_with_cut(event.items[0], steps)]})
        yield event


def _with_cut(item: Item, steps: Mapping[int, str]) -> Item:
    for number in item.steps:
        if steps.get(number, "").startswith(item.text):
            return item.model_copy(update={"cut_off": steps[number][len(item.text) :]})
    return item
