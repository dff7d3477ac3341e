"""One row for each agent, question and budget: the contents of `questions.csv`."""

from collections.abc import Iterator
from typing import Any

from twagents.judge.grades import Grades
from twagents.reader import VERSION, readings
from twagents.trace.events import Asked, ErrandEnd
from twagents.trace.files import Trace

# Each column with its pandas type. Capitalised types and `boolean` can hold "unknown".
COLUMNS = {
    "agent": "object",
    "suite": "object",
    "game": "object",
    "question": "object",
    "ability": "object",
    "memory_tokens": "int64",
    "recalled": "boolean",
    "correct": "boolean",
    "cause": "object",
    "has_evidence": "bool",
    "reworded": "bool",
    "distance": "Int64",
    "chance": "float64",
    "abstained": "boolean",
    "recalled_tokens": "int64",
    "evidence_tokens": "Int64",
    "over_budget": "bool",
    "reader": "object",
    "reader_version": "int64",
    "window": "int64",
    "repeat": "int64",
    "cluster": "object",
    "mode": "object",
    "status": "object",
    "label": "object",
    "text": "object",
    "reply": "object",
    "f1": "float64",
    "graded_by": "object",
    "misstated": "object",
    "errand": "object",
}


def is_history(trace: Trace) -> bool:
    """Whether the episode asks questions and is neither won nor lost, even if it broke off."""
    start, status = trace.start, trace.end.status
    if status not in ("crashed", "error"):
        return status == "finished"
    unplayable = start.reader == "exact" or start.evidence is None
    return bool(trace.of(Asked) or trace.of(ErrandEnd)) or (start.mode == "guided" and unplayable)


def question_rows(trace: Trace, grades: Grades | None = None) -> Iterator[dict[str, Any]]:
    start, status = trace.start, trace.end.status
    # `random` and `walkthrough` choose without a prompt, so nothing is read for them.
    reader = start.reader if start.reader == "exact" or start.model else None
    has_errands = bool(trace.of(ErrandEnd))
    for reading in readings(trace, grades.correct if grades else None):
        question, recalled, correct = reading.question, reading.recalled, reading.correct
        f1, graded_by = reading.f1, reading.graded_by
        if status == "crashed":
            # All of the episode fails, or a crash after the last question would go unpunished.
            recalled = False if reading.has_evidence else None
            correct = False if reading.is_answered else None
            f1, graded_by = f1 and 0.0, None
        yield {
            "agent": start.family or start.agent,
            "suite": start.suite,
            "game": start.game,
            "question": question.id,
            "ability": question.ability,
            "memory_tokens": reading.memory_tokens,
            "recalled": recalled if reader else None,
            "correct": correct,
            "cause": reading.cause if reader else None,
            "has_evidence": reading.has_evidence,
            "reworded": question.reworded,
            "distance": reading.distance,
            "chance": question.chance,
            "abstained": reading.abstained,
            "recalled_tokens": reading.recalled_tokens,
            "evidence_tokens": reading.evidence_tokens,
            "over_budget": reading.over_budget,
            "reader": reader,
            "reader_version": VERSION,
            "window": start.window,
            "repeat": start.repeat,
            "cluster": start.cluster,
            "mode": start.mode,
            "status": status,
            "label": start.agent,
            "text": question.text,
            "reply": reading.reply,
            "f1": f1,
            "graded_by": grades.judge if grades and graded_by == "judge" else graded_by,
            "misstated": reading.misstated,
            "errand": question.errand if has_errands else None,
            "closest_set": reading.closest_set,  # For the report's viewer. It is not in the file.
        }
