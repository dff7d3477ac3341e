"""What a tool's answer means. Many servers report a failure, or no match, only in words."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_PASSING = re.compile(
    r"time[d ]*out|rate.?limit|too many (?:requests|conn)|unavailable|overloaded|connection|ECONN"
    r"|throttl|quota\b|try again|retry (?:later|after|in)|temporar|\bbusy\b|database is locked"
    r"|bad gateway|unauthori[sz]ed|resource.exhausted|ETIMEDOUT|ENOTFOUND|fetch failed"
    r"|session\b.{0,50}(?:expired|not found|terminated)|(?:valid|unknown|expired) session"
    r"|(?:HTTP|status|code|error)\W{1,4}(?:40[1238]|42[59]|5\d\d)\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"\W*(?:(?:\w+ )?(?:\w*error|exception|failed|failure)\b|(?:could ?n.?.t|unable to|cannot)\b"
    r"|rate.?limit|too many requests|quota|(?:service|server) (?:is )?(?:unavailable|busy))",
    re.IGNORECASE,
)
_NO_MATCH = re.compile(
    r"(?:\b(?:no|0|zero)|n.t (?:find|have) any) (?:\w+ ){0,3}"
    r"(?:memor(?:y|ies)|results?|match(?:es)?|entries|entities|items|documents|notes|facts"
    r"|records|nodes|hits|information)"
    r"(?:\W*$|[.!\"]| (?:were|was|are|found|match\w*|for|in|on|about|rel\w+|stored|yet)\b)"
    r"|\bnothing (?:\w+ )?(?:found|relevant|match)|found nothing",
    re.IGNORECASE,
)
_REPEAT = re.compile(r"duplicate|already.(?:exists|stored|known)", re.IGNORECASE)
_LONGEST_REMARK = 300


class ToolError(Exception):
    """The server refused a call, or answered in another form than the experiment says."""


class ToolUnavailableError(Exception):
    """A fault that may pass. The runner knows it by its name."""


def is_passing(said: str) -> bool:
    """An error is only a text, so its words must tell a passing fault from a bug."""
    return bool(_PASSING.search(said))


def says_no_match(said: str) -> bool:
    return len(said) <= _LONGEST_REMARK and bool(_NO_MATCH.search(said)) and not is_passing(said)


def says_repeat(said: str) -> bool:
    """Whether a write was refused because the server already has its text."""
    return bool(_REPEAT.search(said))


def opens_as_failure(said: str) -> bool:
    return bool(_FAILURE.match(said))


def texts_of(result: Any) -> list[str]:
    blocks = (getattr(block, "resource", block) for block in result.content)
    return [block.text for block in blocks if hasattr(block, "text")]


def json_of(result: Any) -> Any:
    """None where the result is prose."""
    if result.structured_content is not None:
        return result.structured_content
    with suppress(ValueError, RecursionError):
        return [json.loads(text) for text in texts_of(result)]
    return None


def is_prose(result: Any) -> bool:
    try:
        return not all(isinstance(json.loads(text), dict | list) for text in texts_of(result))
    except (ValueError, RecursionError):
        return True


def reports_failure(result: Any) -> bool:
    """Whether its JSON says so, as in `{"success": false}` or `{"error": "..."}`."""
    answers = [result.structured_content]
    for text in texts_of(result):
        with suppress(ValueError, RecursionError):
            answers.append(json.loads(text))
    return any(
        answer.get("error")
        or answer.get("errors")
        or answer.get("isError")
        or any(answer.get(name) is False for name in ("success", "ok"))
        or str(answer.get("status")).lower() in ("error", "failed", "failure")
        for answer in answers
        if isinstance(answer, dict)
    )


def texts_at(found: Any, keys: list[str]) -> Iterator[str]:
    """Raises a LookupError, with what it wanted, where `found` has another form."""
    if isinstance(found, list):
        for each in found:
            yield from texts_at(each, keys)
    elif keys and isinstance(found, dict) and keys[0] in found:
        if found[keys[0]] is not None:
            yield from texts_at(found[keys[0]], keys[1:])
    elif isinstance(found, str) and not keys:
        yield found
    else:
        raise LookupError(f'the key "{keys[0]}"' if keys else "a text")
