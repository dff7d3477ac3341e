"""What a memory's own words say about a statement: whether it holds, and when it did."""

import re
from dataclasses import dataclass
from enum import Flag, auto


class Mark(Flag):
    NONE = 0
    DOUBTED = auto()
    DENIED = auto()
    RETRACTED = auto()
    PAST = auto()
    PRESENT = auto()
    NEXT = auto()


@dataclass(frozen=True, order=True)
class Stamp:
    """A time that the text gives. Only stamps of one kind compare."""

    kind: str
    value: tuple[int, ...]


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


# In this order, as each is taken out before the next is looked for: "no longer" is no denial.
_WORDS = {
    Mark.RETRACTED: _any_of(
        r"no longer|any ?(?:more|longer)|out of date|outdated|obsolete|stale|superseded|expired"
        r"|invalid\w*|retracted|deleted|removed|gone|elsewhere|(?:moved|taken) (?:away|out)"
        r"|used to|formerly|(?:not|n['\u2019]t) (?:true|valid|correct|current)|untrue|false"
        r"|wrong|incorrect"
    ),
    Mark.DENIED: re.compile(
        r"\b(?:not|no|never|neither|nor|nothing|nobody|cannot)\b|n['\u2019]t\b", re.IGNORECASE
    ),
    Mark.DOUBTED: _any_of(
        r"if|whether|maybe|may|might|could|perhaps|possibly|probably|either|unsure|guess|suppose"
        r"|(?:un)?likely|supposedly|allegedly|apparently|nearly|hardly|wrongly|falsely"
    ),
    Mark.NEXT: _any_of(r"then|later|next(?! to)|afterwards?|after that|subsequently|followed by"),
    Mark.PAST: _any_of(
        r"earlier|previous(?:ly)?|originally|initially|at first|before that|old(?=\s*[:)\]])"
    ),
    Mark.PRESENT: _any_of(r"now|current(?:ly)?|finally|latest|in the end|end(?:s|ed) up"),
}
_PAST_TENSE = _any_of(r"(?:was|were|had been) (?:in|inside|on|at|with)")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"\b{date}(?!\d)", re.IGNORECASE)
    for date in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)T?",
        rf"{_DAY} {_MONTH},? (?P<year>\d{{4}})",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    )
]
_CLOCK = re.compile(r"\b(\d\d?):(\d\d)(?::(\d\d)[.\d]*)?Z?(?: ?([ap])m\b)?", re.IGNORECASE)
_COUNT = re.compile(r"\b(step|turn|note|day|time|t)[\"']?\s?[:=#]?\s?(\d{1,12})\b", re.IGNORECASE)


def marks_in(text: str) -> tuple[Mark, str]:
    """Also gives the text without the words that made them."""
    marks = Mark.PAST if _PAST_TENSE.search(text) else Mark.NONE
    for mark, words in _WORDS.items():
        text, found = words.subn(" ", text)
        if found:
            marks |= mark
    return marks, text


def stamp_in(text: str) -> tuple[Stamp | None, str]:
    """The first date, time of day or step number, and the text without any."""
    day: tuple[int, ...] = ()
    clock: tuple[int, ...] = ()
    for date in _DATES:
        if found := date.search(text):
            month = found["month"].lower()
            number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
            day, text = (int(found["year"]), number, int(found["day"])), date.sub(" ", text)
    if found := _CLOCK.search(text):
        hour, half = int(found[1]), (found[4] or "").lower()
        clock = (
            hour % 12 + 12 * (half == "p") if half else hour,
            int(found[2]),
            int(found[3] or 0),
        )
        text = _CLOCK.sub(" ", text)
    count, text = _COUNT.search(text), _COUNT.sub(" ", text)
    if count and (count[1].lower() == "step" or not (day or clock)):
        return Stamp(count[1].lower(), (int(count[2]),)), text
    return (Stamp("date" if day else "clock", day + clock) if day or clock else None), text
