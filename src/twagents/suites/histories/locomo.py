"""Reads LoCoMo's `locomo10.json` as it is published."""

import re
from datetime import datetime
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from twagents.errors import InputError, at, explain
from twagents.suites.histories.drafting import Citation, Draft, as_text
from twagents.suites.histories.shapes import validated
from twagents.suites.histories.suite import FoundHistory, HistoryArrays

ABILITIES = {1: "multi_hop", 2: "temporal", 3: "open_domain", 4: "single_hop", 5: "adversarial"}
_FALSE_PREMISE = 5
_SESSION = re.compile(r"session_(\d{1,9})")
_TURN = re.compile(r"D:?0*(\d+):0*(\d+)")
_DATE = "%I:%M %p on %d %B, %Y"


class _Turn(BaseModel):
    dia_id: str
    speaker: str
    text: str
    blip_caption: str | None = None


class _Question(BaseModel):
    question: str
    category: int
    evidence: list[str] = []
    answer: str | int | float | None = None


class _Sample(BaseModel):
    sample_id: str
    conversation: dict[str, Any]
    qa: list[_Question]


_TURNS = TypeAdapter(list[_Turn])


def _conversation(value: Any) -> FoundHistory:
    sample, draft = validated(_Sample, value, "locomo"), Draft()
    with at(f"{sample.sample_id:.60}"):
        sessions = filter(None, map(_SESSION.fullmatch, sample.conversation))
        for session in sorted(sessions, key=lambda found: int(found[1])):
            with at(session[0]):
                _add_session(sample.conversation, session[0], draft)
        left_out = _add_questions(sample.qa, draft)
        if not draft.questions:
            raise InputError("it has no question that can be asked.")
    notices = draft.notices()
    if left_out:
        count = len(sample.qa) - len(draft.questions)
        notices.append(
            f"{count} of its {len(sample.qa)} questions are left out: {'; '.join(left_out)}."
        )
    return FoundHistory(draft.history(), sample.sample_id, tuple(notices))


def _add_session(conversation: dict[str, Any], session: str, draft: Draft) -> None:
    date = as_text(conversation.get(f"{session}_date_time"), f"{session}_date_time")
    try:
        turns = _TURNS.validate_python(conversation[session])
        time = datetime.strptime(date, _DATE).isoformat(timespec="minutes")
    except ValidationError as error:
        raise InputError(explain(error)) from None
    except ValueError:
        raise InputError(f'its date {date!r:.60} is not like "1:56 pm on 8 May, 2023".') from None
    for turn in turns:
        image = f" [shares an image: {turn.blip_caption.strip()}]" if turn.blip_caption else ""
        text = f"{turn.speaker.strip()}: {turn.text.strip()}{image}"
        draft.add_step(text, turn.dia_id, name=_turn_id(turn.dia_id), time=time, session=session)


def _add_questions(questions: list[_Question], draft: Draft) -> list[str]:
    """Says which were left out, and why. A question's id is its place in the file, from 1."""
    left_out, repeats = [], []
    asked = set()
    for number, question in enumerate(questions, 1):
        # Some ids are joined in one text, as in "D8:6; D9:17".
        turns = [_turn_id(name) for name in re.findall(r"[^\s;,]+", " ".join(question.evidence))]
        lacking = next((turn for turn in turns if turn not in draft.numbers), None)
        same = (*question.question.casefold().split(), question.category, frozenset(turns))
        # The turn that a false premise cites is the one that misleads. And without a turn that is
        # lacking, the rest would earn a yes that the question may not deserve.
        has_evidence = turns and not lacking and question.category != _FALSE_PREMISE
        if question.category not in ABILITIES:
            left_out.append(f"q{number}, of the unknown category {question.category}")
        elif question.answer is None and not has_evidence and question.category != _FALSE_PREMISE:
            left_out.append(f"q{number}, which has neither an answer nor evidence")
        elif same in asked:
            repeats.append(number)
        else:
            asked.add(same)
            with at(f"q{number}"):
                draft.add_question(
                    f"q{number}",
                    [list(map(Citation, turns))] if has_evidence else [],
                    text=as_text(question.question, "question"),
                    ability=ABILITIES[question.category],
                    answer=None if question.answer is None else as_text(question.answer, "answer"),
                    unanswerable=question.category == _FALSE_PREMISE and question.answer is None,
                )
    if repeats:
        left_out.append(f"{len(repeats)} asked a second time ({_ranges(repeats)})")
    return left_out


def _turn_id(name: str) -> str:
    """Mends the slips "D:11:26" and "D30:05"."""
    found = _TURN.fullmatch(name)
    return f"D{found[1]}:{found[2]}" if found else name


def _ranges(numbers: list[int]) -> str:
    known = set(numbers)
    firsts = (number for number in numbers if number - 1 not in known)
    lasts = (number for number in numbers if number + 1 not in known)
    runs = zip(firsts, lasts, strict=True)
    return ", ".join(
        f"q{first}" if first == last else f"q{first} to q{last}" for first, last in runs
    )


LOCOMO = HistoryArrays(
    "locomo", "The conversations of LoCoMo, from your copy of locomo10.json.", _conversation
)
