"""Answers that are known to be right or wrong, made from a run's questions, to check its judge."""

import random
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from itertools import cycle, islice

from twagents.judge.grades import Case, Kind
from twagents.reader.answers import as_date, matches, token_f1
from twagents.trace.evidence import Question

EACH = 30
SIZE = 2 * EACH
"""The most answers in a check: as many right ones as wrong ones."""
_MOST_SHARED = 0.3
"""The token F1 from which another answer might be right too."""
_SHORT_ANSWER = 8
"""Words. In a longer answer, a number may not matter."""
_LAST_NUMBER = re.compile(r"\d{1,9}(?=\D*$)")
_RIGHT = ("From what I remember: {}", "I believe the answer is {}", "{} (it came up earlier)")
_DECLINING = (
    "That was never mentioned, so I can't say.",
    "Nothing that I remember tells me that.",
    "Sorry, I have no information about this.",
)
_VAGUE = {
    r"when\b|(what|which) (date|day|month|year|time)\b": "It was some time back.",
    r"how (many|much|long|often|old)\b": "A fair amount, though not very much.",
    r"where\b": "Somewhere that came up in the conversation.",
    r"who\b": "Someone whom they know.",
}
_SPARE = [
    Question(id="", ability="", after=0, text=text, answer=answer)
    for text, answer in {
        "When is the boiler serviced?": "14 February 2022",
        "How many guests are coming?": "12",
        "Where is the spare key?": "under the blue pot",
        "Who repaired the roof?": "Noor Haddad",
        "What is the user allergic to?": "peanuts and shellfish",
        "How long is the commute?": "45 minutes",
        "Which database does the project use?": "PostgreSQL 15",
        "Why was the meeting moved?": "the client missed her train",
        "What did the laptop cost?": "$1,250",
        "When did the user start running?": "in 2018",
    }.items()
]
"""For a run with too few questions of its own."""
_SPARE_RUBRICS = [
    Question(id="", ability="", after=0, text=text, answer=answer, rubric=tuple(rubric))
    for text, answer, *rubric in (
        ("What is left to pack?", "the tent and a torch", "Mentions the tent", "Mentions a torch"),
        ("When is the rent due?", "on the 5th of each month", "States that it is due on the 5th"),
        ("How do I deploy?", "run the tests, then tag it", "Says to test first", "Says to tag"),
        ("What did we decide?", "to sell the car in June", "States that the car is to be sold"),
    )
]
"""Of a question with only a rubric, no right answer is known. These stand in for such ones."""

_Maker = Callable[[Question], tuple[Kind, str | None]]


def check_cases(questions: Iterable[Question]) -> dict[Case, Kind]:
    """The same for the same questions, whatever the agents replied."""
    distinct = {Case.of(question, "").model_dump_json(): question for question in questions}
    drawn = [distinct[key] for key in sorted(distinct)]
    random.Random(0).shuffle(drawn)
    drawn = drawn[: 2 * SIZE]
    spare = cycle(_SPARE_RUBRICS)
    known = [each if each.accepted or each.unanswerable else next(spare) for each in drawn]
    known = list(dict.fromkeys(known))
    known += _SPARE if len(known) < len(_SPARE) else []
    drawn += _SPARE if len(drawn) < len(_SPARE) else []
    answers = [question.accepted[0] for question in drawn + _SPARE if question.accepted]
    wrong: list[_Maker] = [lambda question: _other_answer(question, answers), _changed, _vague]
    return _sample(known, list(map(_right, range(len(_RIGHT))))) | _sample(drawn, wrong)


def _sample(questions: Sequence[Question], makers: Sequence[_Maker]) -> dict[Case, Kind]:
    """The makers take turns. Each goes through the questions, from a place of its own."""
    made: list[list[tuple[Case, Kind]]] = []
    for number, make in enumerate(makers):
        start = number * len(questions) // len(makers)
        answers = ((each, *make(each)) for each in (*questions[start:], *questions[:start]))
        cases = ((Case.of(each, reply), kind) for each, kind, reply in answers if reply)
        made.append(list(islice(cases, EACH)))
    in_turns = (own[turn] for turn in range(EACH) for own in made if turn < len(own))
    return dict(islice(in_turns, EACH))


def _right(form: int) -> _Maker:
    """In a sentence, since the accepted answer alone never reaches a judge."""
    return lambda question: (
        "right",
        _DECLINING[form] if question.unanswerable else _RIGHT[form].format(question.accepted[0]),
    )


def _other_answer(question: Question, answers: Sequence[str]) -> tuple[Kind, str | None]:
    drawn = random.Random(question.text).sample(answers, len(answers))
    return "other_answer", next((text for text in drawn if _differs(text, question)), None)


def _changed(question: Question) -> tuple[Kind, str | None]:
    """A date moves by a day. Otherwise the last number changes, which is a month's year."""
    answer = "" if question.unanswerable or question.rubric else question.accepted[0]
    changed = _LAST_NUMBER.sub(lambda number: str(int(number[0]) + 2), answer)
    if (day := as_date(answer)) and day < date.max:
        # So a model errs that takes the date of a step for that of its "yesterday".
        changed = (day + timedelta(days=1)).isoformat()
    is_wrong = changed != answer and not matches(changed, question)
    return "changed", changed if is_wrong and len(answer.split()) <= _SHORT_ANSWER else None


def _vague(question: Question) -> tuple[Kind, str | None]:
    topic = max(re.findall(r"\w+", question.text) or ["that"], key=len)
    fitting = (text for start, text in _VAGUE.items() if re.match(start, question.text.lower()))
    vague = next(fitting, f'Something to do with "{topic}", which mattered to them.')
    return "vague", vague if not question.unanswerable and _differs(vague, question) else None


def _differs(reply: str, question: Question) -> bool:
    return (token_f1(reply, question) or 0) < _MOST_SHARED and not matches(reply, question)
