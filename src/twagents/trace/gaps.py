"""Finds where a line is missing in a trace of format 1 or 2, which does not count its lines."""

from collections.abc import Sequence
from itertools import pairwise

from twagents.trace.events import Answer, Asked, Call, End, Event, Played, Recall, Remember, Start

_MEMORIES = frozenset({"retrieval", "linked", "recent", "shuffled", "oracle_memory", "summary"})
"""In those formats, each decision of these had one read, and one call if a model chose."""


def gap_in(start: Start, events: Sequence[Event], end: End) -> str:
    """What is missing, or nothing. A line that not every step or question has leaves no gap."""
    steps = [event.number for event in events if type(event) is Played]
    for before, after in pairwise(steps):
        if after != before + 1:
            return f"step {before + 1}"
    if end.status in ("crashed", "error"):
        return ""
    return _gap_in_steps(events, end) or _gap_in_decisions(start, events)


def _gap_in_steps(events: Sequence[Event], end: End) -> str:
    step, remembered = None, True
    for event in events:
        if type(event) is Played:
            if not remembered:
                return f"the remembering of step {step}"
            step, remembered = event.number, False
        elif type(event) is Remember:
            if remembered:
                return "the first step" if step is None else f"step {step + 1}"
            remembered = True
    # The last step of a game is not remembered.
    return f"the remembering of step {step}" if not remembered and end.status == "finished" else ""


def _gap_in_decisions(start: Start, events: Sequence[Event]) -> str:
    is_exact, is_memory = start.reader == "exact", start.contestant in _MEMORIES
    reads = not start.rule_player and (is_memory or (is_exact and start.contestant != "baseline"))
    calls = not is_exact and (is_memory or start.contestant == "baseline")
    answers: list[tuple[str, list[int]]] = []
    has_read = has_called = False
    for event in events:
        if type(event) is Asked:
            answers.append((event.question.id, []))
        elif type(event) is Recall:
            has_read = True
        elif type(event) is Call:
            has_called |= event.purpose == "acting"
        elif type(event) is Answer:
            if not answers or event.memory_tokens in answers[-1][1]:
                return "a question"
            name, budgets = answers[-1]
            # `baseline` is called once for all budgets, and no one without choices.
            needs_call = calls and event.reply is not None and (is_memory or not budgets)
            if (reads and not has_read) or (needs_call and not has_called):
                return f"a recall or a model call for question {name!r}"
            budgets.append(event.memory_tokens)
            has_read = has_called = False
        elif type(event) is Played and event.by == "agent":
            if (reads and not has_read) or (calls and not has_called):
                return f"a recall or a model call before step {event.number}"
            has_read = has_called = False
    if not answers and (has_called or (is_memory and has_read)):
        return "the last step"
    most = max([_count_of_budgets(start), *(len(budgets) for _, budgets in answers)])
    short = (name for name, budgets in answers if len(budgets) < most)
    return next((f"an answer to question {name!r}" for name in short), "")


def _count_of_budgets(start: Start) -> int:
    budgets = start.conditions.shared.get("memory_tokens") if start.conditions else None
    return len(set(budgets)) if isinstance(budgets, list) and not start.family else 1
