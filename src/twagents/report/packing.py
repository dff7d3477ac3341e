"""Packs all agents' traces of one game for the viewer, with each text once and nothing left out."""

import base64
import gzip
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

from pydantic_core import to_json

from twagents.reader import Reader, Verdict
from twagents.reader.readings import reader_of
from twagents.report.escaping import shareable
from twagents.trace.events import Asked, Call, Contents, Item, Played, Recall, Remember
from twagents.trace.evidence import Question, Statement
from twagents.trace.files import Trace


def packed(value: Any) -> str:
    return base64.b64encode(gzip.compress(to_json(value, inf_nan_mode="null"), 5, mtime=0)).decode()


class _Numbered(dict[Hashable, int]):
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
        self._questions: dict[str, dict[str, Any]] = {}
        self._marks: dict[tuple[str, tuple[int, ...]], str] = {}
        self._episodes: dict[str, dict[str, Any]] = {}

    def add(self, place: str, trace: Trace) -> None:
        start, steps, events, before = trace.start, trace.of(Played), [], 0
        paraphrases = _Paraphrases(trace) if start.evidence else None
        for event in trace.events:
            kind = type(event)
            if kind is Played:
                before += 1
            elif kind is not Remember:
                events.append([before, self._event(event, paraphrases)])
        self._episodes[place] = {
            "goal": start.goal,
            "probe": start.evidence and _question(start.evidence.as_question(start.suite, "", 0)),
            "steps": self._steps.gaps(
                (it.number, it.command, it.observation, it.by, it.invalid, it.time) for it in steps
            ),
            "events": events,
            "end": trace.end.model_dump() | {"reason": shareable(trace.end.reason)},
        }

    def as_text(self) -> str:
        return packed(
            {
                "steps": list(self._steps),
                "items": list(self._items),
                "marks": {self._items[item]: mark for item, mark in self._marks.items() if mark},
                "lines": list(self._lines),
                "questions": self._questions,
                "episodes": self._episodes,
            }
        )

    def _event(self, event: Any, paraphrases: "_Paraphrases | None") -> dict[str, Any]:
        if isinstance(event, Asked):
            if event.question.id not in self._questions:
                self._questions[event.question.id] = _question(event.question)
            return {"event": event.event, "id": event.question.id}
        fields = dict(vars(event))
        if isinstance(event, Call):
            fields["messages"] = [self._message(message) for message in event.messages]
        elif isinstance(event, Recall | Contents):
            items = [(item.text, item.steps) for item in event.items or ()]
            fields["items"] = self._items.gaps(items)
            if paraphrases:
                self._marks |= {
                    it: paraphrases.mark(it[0]) for it in items if it not in self._marks
                }
        return fields

    def _message(self, message: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(text := message.get("content"), str):
            return {"fields": message}
        return {"fields": message | {"content": None}, "lines": self._lines.gaps(text.split("\n"))}


def _question(question: Question) -> dict[str, Any]:
    def dumped(statements: Iterable[Statement]) -> list[dict[str, Any]]:
        return [{"text": it.text, "step": it.step, "terms": it.key + it.value} for it in statements]

    first, *others = question.evidence or [()]
    return question.model_dump(include={"id", "text", "ability", "answer", "choices"}) | {
        "facts": dumped(first),
        "other_sets": len(others),
        "other_facts": dumped(dict.fromkeys(it for each in others for it in each)),
        "outdated": dumped(question.outdated),
    }


class _Paraphrases:
    """In a probe, whether a memory's own words hold `evidence` or an `outdated` statement.

    The viewer finds quotes by itself. Among many questions, reading each item would take minutes.
    """

    def __init__(self, trace: Trace) -> None:
        assert trace.start.evidence is not None
        self._trace, self._question = trace, trace.start.evidence.as_question("", "", 0)
        self._kinds = {"evidence": self._question.evidence[0], "outdated": self._question.outdated}
        statements = sum(self._kinds.values(), ())
        self._terms = [at.casefold() for it in statements for at in (*it.key, *it.value, it.text)]

    @cached_property
    def _reader(self) -> Reader:
        return reader_of(self._trace)

    def mark(self, text: str) -> str:
        folded = text.casefold()
        if not any(term in folded for term in self._terms) or text in self._reader.said.texts:
            return ""
        found = {
            kind: self._reader.states(self._question, own, [Item(text=text)])
            for kind, own in self._kinds.items()
        }
        unsure = "unsure" if found["evidence"] is Verdict.UNKNOWN else ""
        return next((kind for kind in found if found[kind] is Verdict.YES), unsure)
