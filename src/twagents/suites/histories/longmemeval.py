"""Reads LongMemEval's files as they are published: one history for each question."""

import re
from collections import defaultdict
from typing import Any

from pydantic import BaseModel

from twagents.errors import InputError, at
from twagents.suites.histories.drafting import Citation, Draft, Text
from twagents.suites.histories.messages import role_and_text
from twagents.suites.histories.shapes import validated
from twagents.suites.histories.suite import FoundHistory, HistoryArrays
from twagents.suites.histories.times import instant, iso_time

_WEEKDAY = re.compile(r" \(\w+\)")


class _Turn(BaseModel):
    role: str
    content: str | None
    has_answer: bool | None = None


class _Instance(BaseModel):
    question_id: Text
    question_type: Text
    question: Text
    answer: Text
    question_date: str
    haystack_session_ids: list[Text]
    haystack_dates: list[str]
    haystack_sessions: list[list[_Turn]]


def _history(value: Any) -> FoundHistory:
    instance, draft = validated(_Instance, value, "longmemeval"), Draft()
    # Its own evaluation scores no retrieval for these.
    unanswerable = instance.question_id.endswith("_abs")
    has_rubric = instance.question_type == "single-session-preference" and not unanswerable
    with at(f"{instance.question_id:.60}"):
        evidence = _add_sessions(instance, draft)
        draft.add_question(
            instance.question_id,
            [] if unanswerable else evidence,
            text=instance.question,
            ability="abstention" if unanswerable else instance.question_type.replace("-", "_"),
            answer=None if unanswerable or has_rubric else instance.answer or None,
            rubric=[instance.answer] if has_rubric else [],
            unanswerable=unanswerable,
            time=_time(instance.question_date),
        )
    notices = draft.notices()
    if not (evidence or unanswerable):
        notices.append('no turn has "has_answer", so only a model\'s answer scores its question.')
    return FoundHistory(draft.history(), instance.question_id, tuple(notices))


def _add_sessions(instance: _Instance, draft: Draft) -> list[list[Citation]]:
    """Gives the sets of evidence. Of a session that is there twice, either copy will do."""
    ids, sessions = instance.haystack_session_ids, instance.haystack_sessions
    times = list(map(_time, instance.haystack_dates))
    if not len(ids) == len(times) == len(sessions):
        raise InputError(
            f"it has {len(sessions)} sessions, {len(ids)} ids and {len(times)} dates. "
            "Each session needs one of each."
        )
    copies: dict[tuple[str, str], list[Citation]] = defaultdict(list)
    in_order = sorted(range(len(sessions)), key=lambda index: instant(times[index]))
    for number, index in enumerate(in_order, 1):
        # No memory gets the published ids: those of sessions with evidence hold "answer".
        session, time = f"session {number}", times[index]
        for position, turn in enumerate(sessions[index], 1):
            name, (role, text) = f"{session}, turn {position}", role_and_text(vars(turn))
            draft.add_step(text, name, name=name, time=time, role=role, session=session)
            if turn.has_answer and text:
                copies[ids[index], text].append(Citation(name))
    if not draft.steps:
        raise InputError("it has no message.")
    sets = (tuple(each[end] for each in copies.values()) for end in (0, -1))
    return [list(each) for each in dict.fromkeys(sets) if each]


def _time(date: str) -> str:
    if time := iso_time(_WEEKDAY.sub("", date)):
        return time
    raise InputError(f'the date {date!r:.60} is not like "2023/05/20 (Sat) 02:21".')


LONGMEMEVAL = HistoryArrays(
    "longmemeval", "The histories of LongMemEval, from your copy of one of its files.", _history
)
