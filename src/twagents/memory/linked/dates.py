"""Finds the days that a query is about."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_NAME, _DAY = rf"(?P<name>{'|'.join(_MONTHS)})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DATES = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/年년] ?(?P<month>\d\d?)(?:[-/月월] ?(?P<day>\d\d?))?",
        rf"{_DAY} (?:of )?{_NAME}\b(?:,? ?{_YEAR})?",
        rf"\b{_NAME} {_DAY}\b(?:,? ?{_YEAR})?",
        rf"\b{_NAME}(?:,| of)? {_YEAR}",
        rf"\b(?:in|during|last|of) {_NAME}\b",
        rf"\b(?:in|during|of) {_YEAR}",
    )
]
_DAYS_BACK = {"today": (0, 0), "yesterday": (1, 1), "last week": (13, 1), "last month": (61, 1)}
_RELATIVE = re.compile(rf"\b(?:{'|'.join(_DAYS_BACK)})\b")
_ASKS_WHEN = re.compile(r"(?i)^\W*(?:when|how long)\b|\b(?:what|which) (?:date|day|month|year)\b")
_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|(?:week|weekend|month|year)s?)\b"
)


class Period(NamedTuple):
    """Days, as ordinals."""

    first: int
    last: int
    words: str
    """As the query has them."""


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.search(query))


def tells_when(text: str) -> bool:
    return bool(_TELLS_WHEN.search(text.lower()))


def day_of(time: str | None) -> int:
    """The ordinal of its date, or 0 if it has none."""
    with suppress(ValueError):
        return date.fromisoformat((time or "")[:10]).toordinal()
    return 0


def period_in(query: str, today: int) -> Period | None:
    """The first that it names. A month with no year is the latest such month."""
    if not today:
        return None
    for found in filter(None, (form.search(query) for form in _DATES)):
        with suppress(ValueError):  # No such day.
            return _period(found, date.fromordinal(today))
    if relative := _RELATIVE.search(query.lower()):
        most, fewest = _DAYS_BACK[relative[0]]
        return Period(today - most, today - fewest, relative[0])
    return None


def _period(found: re.Match[str], today: date) -> Period:
    parts = found.groupdict()
    name, day = parts.get("name"), int(parts.get("day") or 0)
    month = _MONTHS.index(name.title()) + 1 if name else int(parts.get("month") or 0)
    year = int(parts.get("year") or today.year - (month > today.month))
    first = date(year, month or 1, day or 1)
    last = date(year, month or 12, day or monthrange(year, month or 12)[1])
    return Period(first.toordinal(), last.toordinal(), found[0])
