"""Reads a user's history: JSON Lines, of which each is a step or a question."""

import io
import json
import re
from collections.abc import Iterable
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from twagents.errors import InputError, at
from twagents.suites.histories.drafting import Draft, as_text
from twagents.suites.histories.suite import FoundHistory

_STEP_KEYS = ("id", "text", "time")
_QUESTION_KEYS = ("id", "question", "evidence", "ability", "choices", "answer")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_KEYS_NAMED = 10

_Line = dict[str, Any]


class _Pairs(list[tuple[str, Any]]):
    """A JSON object as it was written. A dict would hide a key that is there twice."""

    def __repr__(self) -> str:
        return "an object"


_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs)


def read(text: str) -> list[FoundHistory]:
    draft = Draft()
    ignored: set[str] = set()
    empty: list[int] = []
    empty_ids: dict[str | None, int] = {}
    for number, written in enumerate(io.StringIO(text), 1):
        # Files that were joined keep their byte order marks.
        if not (written := written.lstrip("\ufeff").strip()):
            continue
        with at(f"line {number}"):
            line = _parse(written)
            if "question" in line:
                ignored |= _other_keys(line, _QUESTION_KEYS)
                _add_question(line, draft, empty_ids)
                continue
            ignored |= _other_keys(line, _STEP_KEYS)
            if said := as_text(line["text"], "text"):
                draft.add_step(_optional(line, "id"), said, _time(line))
            else:
                empty.append(number)
                empty_ids[_optional(line, "id")] = number
    if not draft.questions:
        raise InputError('it has no question. Add lines like {"question": …, "evidence": [ids]}.')
    notices = []
    if ignored:
        names = ", ".join(f"{key!r:.40}" for key in sorted(ignored)[:_KEYS_NAMED])
        notices.append(f"{len(ignored)} key(s) are not used, and no memory sees them: {names}.")
    if empty:
        notices.append(f"{len(empty)} step(s) with no text are left out, from line {empty[0]}.")
    return [FoundHistory(draft.history(), notices=tuple(notices))]


def _parse(written: str) -> _Line:
    advice = "A history has one whole JSON object on each line."
    try:
        pairs = _DECODER.decode(written)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(f"not valid JSON ({cause}). {advice}") from None
    except (ValueError, RecursionError):
        raise InputError("it has a number too long, or nesting too deep, to read.") from None
    if not isinstance(pairs, _Pairs):
        raise InputError(f"not a JSON object. {advice}")
    line: _Line = {}
    for written_key, value in pairs:
        key = written_key.strip().lower()
        # A table that is saved as JSON Lines has every column in every line.
        if value is None and key != "text":
            continue
        if key in line and key in (*_STEP_KEYS, *_QUESTION_KEYS):
            raise InputError(f'"{key}" is there twice. Keep one.')
        line[key] = "" if value is None else value
    if "text" in line and "question" in line:
        if line["text"] != "" and line["question"] != "":
            raise InputError('it has both "text" and "question". Give each a line of its own.')
        del line["question" if line["question"] == "" else "text"]
    if "text" not in line and "question" not in line:
        _other_keys(line, ("text", "question"))
        raise InputError('a step needs "text", and a question needs "question". It has neither.')
    return line


def _other_keys(line: _Line, known: tuple[str, ...]) -> set[str]:
    """Refuses one that looks like a slip for a known key, which the line then lacks."""
    others = {key for key, value in line.items() if key not in known and value not in ("", [])}
    for key in sorted(others):
        meant = _resembles(key, known)
        # Where a slip for "id" matters, evidence names an id that no step has.
        if meant in (None, "id", *line) or (meant == "time" and not _is_date(line[key])):
            continue
        raise InputError(f'no key "{key:.60}". Did you mean "{meant}"? If not, rename it.')
    return others


@lru_cache(maxsize=1024)
def _resembles(key: str, known: tuple[str, ...]) -> str | None:
    return next(iter(get_close_matches(key, known, n=1, cutoff=0.75)), None)


def _is_date(value: Any) -> bool:
    return isinstance(value, str) and _ISO_DATE.match(value) is not None


def _optional(line: _Line, key: str) -> str | None:
    return (as_text(line[key], key) or None) if key in line else None


def _time(line: _Line) -> str | None:
    if (time := _optional(line, "time")) is None:
        return None
    try:
        if _is_date(time):  # Python alone would take some counts of seconds for dates.
            datetime.fromisoformat(time)
            return time.replace(" ", "T", 1)
    except ValueError:
        pass
    raise InputError(f'"time" must be ISO 8601, such as "2026-03-01T09:30", not {time!r:.60}.')


def _add_question(line: _Line, draft: Draft, empty_ids: dict[str | None, int]) -> None:
    if not (text := as_text(line["question"], "question")):
        raise InputError('"question" is empty.')
    evidence, choices = _evidence(line.get("evidence", []), draft, empty_ids), _choices(line)
    if not evidence and not choices:
        raise InputError(
            'nothing can score this question. Give it "evidence", the ids of the steps that'
            ' settle it, or "choices" and an "answer".'
        )
    draft.add_question(
        _optional(line, "id") or f"q{len(draft.questions) + 1}",
        evidence,
        text=text,
        ability=(_optional(line, "ability") or "general").lower(),
        choices=choices,
        answer=_answer(line, choices),
    )


def _evidence(value: Any, draft: Draft, empty_ids: dict[str | None, int]) -> list[list[str]]:
    listed = value if type(value) is list else [] if value == "" else [value]
    sets = [each for each in listed if type(each) is list]
    if sets and (len(sets) < len(listed) or not all(sets)):
        raise InputError('"evidence" must be a list of ids, or a list of such lists, none empty.')
    names = [[as_text(it, "evidence") for it in each] for each in sets or [listed] if each]
    for name in (name for each in names for name in each):
        if name not in draft.numbers:
            if name in empty_ids:
                raise InputError(f'"evidence": the step on line {empty_ids[name]} has no text.')
            close = next((it for it in draft.numbers if it.lower() == name.lower()), None)
            advice = f'Did you mean "{close}"?' if close else "A question follows its evidence."
            raise InputError(f'"evidence": no earlier step has the id "{name:.60}". {advice}')
    return names


def _choices(line: _Line) -> tuple[str, ...]:
    listed = line.get("choices") or []
    if type(listed) is not list:
        raise InputError(f'"choices" must be a list, such as ["yes", "no"], not {listed!r:.60}.')
    choices = tuple(" ".join(as_text(it, "choices").split()) for it in listed)
    if choices and (len(_by_spelling(choices)) < max(2, len(choices)) or not all(choices)):
        raise InputError('"choices" needs at least two, all different and none empty.')
    return choices


def _answer(line: _Line, choices: tuple[str, ...]) -> str | None:
    if not choices:
        # Nothing is scored on it, so it may have any form.
        return _optional(line, "answer") if type(line.get("answer")) in (str, int, float) else None
    answer = " ".join(as_text(line.get("answer"), "answer").split())
    if answer.casefold() not in _by_spelling(choices):
        raise InputError(f'"answer" must be the text of one of the choices, not {answer!r:.60}.')
    return _by_spelling(choices)[answer.casefold()]


def _by_spelling(choices: Iterable[str]) -> dict[str, str]:
    return {choice.casefold(): choice for choice in choices}
