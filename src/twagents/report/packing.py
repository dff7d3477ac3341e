"""Packs all agents' traces of one game for the viewer, with each text once and nothing left out."""

import base64
import gzip
import json
import re
from collections.abc import Hashable, Iterable
from itertools import pairwise
from operator import attrgetter
from typing import Any

from pydantic_core import to_json

from twagents.reader.upgrade import upgraded_question
from twagents.report.escaping import shareable
from twagents.trace.events import Asked, Call, Contents, Played, Recall, Remember
from twagents.trace.evidence import Question
from twagents.trace.files import Trace
from twagents.writing import visible

_MOST_STORED_ITEMS = 300
_OF_A_STEP = attrgetter(
    "number", "command", "observation", "by", "invalid", "time", "role", "session"
)
_OF_A_QUESTION = {"id", "text", "ability", "choices", "time"}
_OF_A_QUESTION |= {"answer", "other_answers", "rubric", "unanswerable"}
_MAYBE_CONTROL = re.compile(r"\\(?:u00..|[bf\\])|[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""In JSON. An escaped backslash is matched so that it starts no other escape."""


def packed(value: Any) -> str:
    text = _MAYBE_CONTROL.sub(_spelled_out, to_json(value, inf_nan_mode="null").decode())
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def _spelled_out(sign: re.Match[str]) -> str:
    return json.dumps(visible(json.loads(f'"{sign[0]}"')))[1:-1]


class _Numbered(dict[Any, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = len(self)
        return self[key]

    def gaps(self, keys: Iterable[Hashable]) -> list[int]:
        """Each number less the one before: a run that was seen before compresses to nothing."""
        return [after - before for before, after in pairwise([0, *map(self.__getitem__, keys)])]


class GamePack:
    """`unpack.js` reads it."""

    def __init__(self) -> None:
        self._steps, self._items, self._lines = _Numbered(), _Numbered(), _Numbered()
        self._questions = _Numbered()
        self._episodes: dict[str, dict[str, Any]] = {}

    def add(self, place: str, trace: Trace) -> None:
        start, steps, events, before = trace.start, trace.of(Played), [], 0
        texts = {step.number: step.text for step in steps}
        for event in trace.events:
            kind = type(event)
            if kind is Played:
                before += 1
            elif type(event) is Asked:
                # As the reader has it. In errands, each agent has other steps as evidence.
                number = self._questions[upgraded_question(start, event.question, texts)]
                events.append([before, {"event": event.event, "number": number}])
            elif kind is not Remember:
                events.append([before, self._event(event)])
        self._episodes[place] = {
            "goal": start.goal,
            "probe": start.evidence and _question(start.evidence.as_question(start.suite, "", 0)),
            "steps": self._steps.gaps(map(_OF_A_STEP, steps)),
            "events": events,
            "end": trace.end.model_dump() | {"reason": shareable(trace.end.reason)},
        }

    def as_text(self) -> str:
        return packed(
            {
                "steps": list(self._steps),
                "items": list(self._items),
                "lines": list(self._lines),
                "questions": list(map(_question, self._questions)),
                "episodes": self._episodes,
            }
        )

    def _event(self, event: Any) -> dict[str, Any]:
        fields = dict(vars(event))
        if isinstance(event, Call):
            fields["messages"] = [self._message(message) for message in event.messages]
        elif isinstance(event, Recall | Contents):
            # A long history's store repeats its steps, and would crowd other games out.
            is_listed = isinstance(event, Recall) or event.count <= _MOST_STORED_ITEMS
            items = event.items or () if is_listed else ()
            fields["items"] = self._items.gaps((item.text, item.steps) for item in items)
        return fields

    def _message(self, message: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(text := message.get("content"), str):
            return {"fields": message}
        return {"fields": message | {"content": None}, "lines": self._lines.gaps(text.split("\n"))}


def _question(question: Question) -> dict[str, Any]:
    """Its sets of evidence and its outdated passages are numbers among its `passages`."""
    passages = _Numbered()
    return question.model_dump(include=_OF_A_QUESTION) | {
        "sets": [[passages[passage] for passage in each] for each in question.evidence],
        "outdated": [passages[passage] for passage in question.outdated],
        "passages": [each.model_dump(include={"text", "step", "wordings"}) for each in passages],
    }
