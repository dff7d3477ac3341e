"""Reads the times that logs have, as ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2000, 2100))
"""Within these, a number's size tells its unit, and 20240508 is not taken for seconds."""


def iso_time(value: Any) -> str | None:
    """None if it is neither ISO 8601 nor an epoch time, which is read in UTC."""
    text = str(value).strip()
    with suppress(ValueError):
        if _YEAR_FIRST.match(text):  # Python alone would take some epoch times for dates.
            text = text.replace("/", "-").replace(" UTC", "Z").replace(" ", "T", 1)
            datetime.fromisoformat(text)
            return text
        for per_second in (1, 10**3, 10**6, 10**9):
            if _EARLIEST <= (seconds := float(text) / per_second) < _LATEST:
                return datetime.fromtimestamp(seconds, UTC).isoformat()
    return None


def not_a_time(value: Any) -> str:
    return (
        'must be ISO 8601, such as "2026-03-01T09:30", or seconds or milliseconds since 1970, '
        f"not {value!r:.60}."
    )


def instant(time: str) -> datetime:
    """For putting times in order. One without a zone counts as UTC."""
    moment = datetime.fromisoformat(time)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
