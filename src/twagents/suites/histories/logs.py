"""Reads a user's log, of which each line is a step, a message, a conversation or a question."""

from pathlib import Path
from typing import Any, NamedTuple

from twagents.errors import InputError, at
from twagents.suites.histories.drafting import Draft, as_text
from twagents.suites.histories.fields import DECODER, Fields, fields_of, given, listed, refuse_slips
from twagents.suites.histories.messages import (
    CONVERSATION_KEYS,
    MESSAGE_KEYS,
    is_message,
    messages_in,
    replies_in,
    role_and_text,
)
from twagents.suites.histories.questions import QUESTION_KEYS, QuestionLine, question_of
from twagents.suites.histories.records import records
from twagents.suites.histories.repeats import Conversations
from twagents.suites.histories.shapes import refuse_exports, refuse_other_suites
from twagents.suites.histories.times import iso_time, not_a_time

_TIMES = (
    *("time", "timestamp", "created_at", "created", "create_time"),
    *("sent_at", "start_time", "datetime", "date", "ts"),
)
_SESSIONS = ("session", "session_id", "conversation_id", "thread_id", "chat_id")
_LABELS = ("id", *_TIMES, *_SESSIONS)
_ONCE = frozenset(("text", "role", "content", "messages", *QUESTION_KEYS))


class _Message(NamedTuple):
    text: str
    role: str | None
    name: str | None
    time: str | None
    session: str | None


class Log:
    """One history, read from one file or from several in turn."""

    def __init__(self) -> None:
        self.draft = Draft()
        self._conversations = Conversations()
        self._system_prompts: set[str] = set()
        self._unused: set[str] = set()
        self._repeated = 0
        self._order_notices: list[str] = []

    def read(self, file: Path, *, part: int | None) -> None:
        """One `part` among several files is a session, unless its lines say otherwise."""
        session = f"log {part}" if part else None
        with at(file):
            for record in records(file, DECODER):
                place = f"{file.name}, {record.place}" if part else record.place
                with at(record.place):
                    self._add_line(record.value, place, session)

    def put_in_order(self) -> None:
        """Exports often have the newest first. A question in the log pins the order."""
        if not (place := self.draft.first_out_of_order()):
            return
        if self.draft.questions or not all(step.time for step in self.draft.steps):
            notice = "the steps keep the file's order, though their times go back"
        else:
            self.draft.sort_by_time()
            notice = "the steps are sorted, as their times went back"
        self._order_notices.append(f"{notice}: first at {place}.")

    def ask(self, question: QuestionLine) -> None:
        self._unused |= question.unused
        question.add_to(self.draft)

    def notices(self) -> list[str]:
        notices = []
        if self._unused:
            notices.append(
                f"{len(self._unused)} key(s) are not used, and no memory sees them: "
                f"{listed(self._unused)}."
            )
        if self._repeated:
            notices.append(
                f"{self._repeated:,} message(s) repeat a system prompt or the conversation so far, "
                "and are not stored again."
            )
        return notices + self.draft.notices() + self._order_notices

    def _add_line(self, value: Any, place: str, session: str | None) -> None:
        is_list = isinstance(value, list) and all(isinstance(item, dict) for item in value)
        line = fields_of({"messages": value} if is_list else value, _ONCE)
        refuse_other_suites(line, "histories")
        keys = given(line).keys()
        if "question" in keys and keys.isdisjoint({"content", "messages"}):
            self._add_question(line, place)
        elif is_message(line):
            self._add_message(self._message(line), place, None, session)
        # Beside a request, "text" is a setting of the Responses API.
        elif (messages_in(line) or replies_in(line)) and not isinstance(line.get("text"), str):
            self._add_conversation(line, place, session)
        elif "text" in keys:
            self._add_step(line, place, session)
        else:
            self._add_empty(line, place)

    def _add_conversation(self, line: Fields, place: str, session: str | None) -> None:
        self._unused |= given(line).keys() - {*CONVERSATION_KEYS, *_LABELS, "message"}
        request, response = messages_in(line), line.get("response")
        messages, replies = [], replies_in(line)
        if not replies:
            self._unused |= given(line).keys() & {"response", "output", "choices"}
        if not request:
            self._unused |= given(line).keys() & {"request", "input", "conversation"}
        for number, value in enumerate([*request, *replies], 1):
            with at(f"message {number}"):
                messages.append(self._message(fields_of(value, _ONCE)))
        time = _time(line) or (_time(response) if isinstance(response, dict) else None)
        # A system prompt may change with each request, so it has no say in what is a repeat.
        said = [message for message in messages if message.role != "system" and message.text]
        if request:
            session, repeated = self._conversations.add(said, _session(line), time)
        else:
            session, repeated = self._conversations.add_reply(said, _session(line)) or session, 0
        self._repeated += repeated
        first = len(self.draft.steps)
        for number, message in enumerate(messages, 1):
            if repeated and message.role != "system":
                repeated -= bool(message.text)
            else:
                own, is_within = f"{place}, message {number}", len(self.draft.steps) > first
                self._add_message(message, own, time, session, is_within=is_within)

    def _message(self, fields: Fields) -> _Message:
        self._unused |= given(fields).keys() - MESSAGE_KEYS - set(_LABELS)
        role, text = role_and_text(fields)
        return _Message(text, role, _label(fields, ("id",)), _time(fields), _session(fields))

    def _add_message(
        self,
        message: _Message,
        place: str,
        time: str | None,
        session: str | None,
        *,
        is_within: bool = False,
    ) -> None:
        if message.role == "system":
            if message.text in self._system_prompts:
                self._repeated += 1
                return
            self._system_prompts.add(message.text)
        self.draft.add_step(
            message.text,
            place,
            name=message.name,
            time=message.time or time,
            role=message.role,
            session=message.session or session,
            stays_behind=is_within and not message.time,
        )

    def _add_step(self, line: Fields, place: str, session: str | None) -> None:
        refuse_exports(line)
        # Here only "time" must hold a time: its other spellings may mean anything.
        others = {key for key in _TIMES[1:] if key in line and not iso_time(line[key])}
        self._unused |= given(line).keys() - {"text", *_LABELS} | given(line).keys() & others
        time = _time({key: value for key, value in line.items() if key not in others})
        if not time:
            refuse_slips(line, ("text", "id", "time"))
        text, name = as_text(line["text"], "text"), _label(line, ("id",))
        if name in self.draft.numbers:
            raise InputError(f'an earlier step has the id "{name:.60}" too. Give each its own.')
        self.draft.add_step(text, place, name=name, time=time, session=_session(line) or session)

    def _add_question(self, line: Fields, place: str) -> None:
        if line.get("text") is not None:
            raise InputError('it has both "text" and "question". Give each a line of its own.')
        question = question_of(line, place)
        if not (self.draft.steps or question.evidence):
            raise InputError(
                "a question is asked where it stands, and no step comes before this one. "
                "Move it down, or give a file of questions as `questions:`, beside the log's path."
            )
        self.ask(question)

    def _add_empty(self, line: Fields, place: str) -> None:
        """An empty step or conversation is left out with a notice. Anything else is refused."""
        refuse_exports(line)
        if line.get("messages") is not None:
            raise InputError(f'"messages" must be a list, not {line["messages"]!r:.60}.')
        is_blank = line.keys() & {"text", "content", "messages"} and line.get("content") is None
        if is_blank or not given(line):
            self.draft.add_step("", place, name=_label(line, ("id",)))
        elif "question" in line:
            raise InputError('"question" is empty.')
        else:
            refuse_slips(line, ("text", "question", "role", "messages"))
            raise InputError(
                'a line needs "role" and "content", or "messages", or "text", or "question". '
                f"Its keys: {listed(given(line))}."
            )


def _time(fields: Fields) -> str | None:
    keys = [key for key in _TIMES if fields.get(key) is not None]
    time = next(filter(None, (iso_time(fields[key]) for key in keys)), None)
    if keys and not time:
        raise InputError(f"{keys[0]}: {not_a_time(fields[keys[0]])}")
    return time


def _session(fields: Fields) -> str | None:
    return _label(fields, _SESSIONS)


def _label(fields: Fields, keys: tuple[str, ...]) -> str | None:
    texts = (as_text(fields[key], key) for key in keys if fields.get(key) is not None)
    return next(filter(None, texts), None)
