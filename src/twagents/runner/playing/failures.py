"""Tells an agent's own bug, which is a `crashed`, from a failure that is an `error`."""

import re
import socket
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Literal, TypeVar

from twagents.errors import InputError, innermost
from twagents.keys import without_keys
from twagents.models.meter import Meter
from twagents.models.provider import AccessError, NoModelError, PromptTooLongError, ProviderError

Trouble = Literal["outage", "fatal", None]
"""What an `error` means for the other episodes: they may fail too, or they surely will."""

_FOLDERS_IN_TRACEBACK = re.compile(r'(?<=File ")[^"]*/(?=[^"/]+/[^"/]+")')
# Clients share no base class for these, but they do name them alike.
_PASSING = re.compile(
    r"Connect(?:ion)?(?:Error|Failure|Closed|Lost|Reset)|Disconnect|Timeout|TransportError"
    r"|NetworkError|RateLimit|TooManyRequests|Throttl|Unavailable|Overloaded|IncompleteRead"
)
_NOT_THE_CALLERS_BUG = frozenset({401, 402, 403, 408, 425, 429, *range(500, 600)})
_Result = TypeVar("_Result")


class CrashError(Exception):
    """The agent raised while the provider was healthy. The cause is its exception."""


class ServiceError(Exception):
    """A service that the agent calls did not answer. The cause is the agent's exception."""


def ask(meter: Meter, call: Callable[[], _Result]) -> _Result:
    """Runs an agent's code, and tells its failures from ours, the provider's and its service's."""
    try:
        result = call()
    except BaseException as error:
        on_main_thread = threading.current_thread() is threading.main_thread()
        if isinstance(error, KeyboardInterrupt) and on_main_thread:
            raise
        _raise_failure_of(meter)
        if isinstance(error, InputError | MemoryError) or _is_full_disk(error):
            raise
        if any(map(_is_passing, _chain(error, set()))):
            raise ServiceError from error
        raise CrashError from error
    _raise_failure_of(meter)
    return result


def _raise_failure_of(meter: Meter) -> None:
    if isinstance(meter.failure, NoModelError):
        raise CrashError from meter.failure
    if meter.failure:
        raise meter.failure from None


def reason_for(error: BaseException) -> tuple[str, Trouble]:
    if isinstance(error, AccessError | InputError):
        return without_keys(str(error)), "fatal"
    if isinstance(error, ProviderError):
        return without_keys(str(error)), None if isinstance(error, PromptTooLongError) else "outage"
    if isinstance(error, CrashError | ServiceError):
        # One agent's service may be down for good, and must not stop the other agents.
        return _traceback(error.__cause__ or error), None
    return _traceback(error), "outage"


def _is_full_disk(error: BaseException) -> bool:
    return "No space left on device" in str(error) or "disk is full" in str(error)


def _chain(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    """The error and those that it wraps, as a library wraps its client's."""
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield error
    context = None if error.__suppress_context__ else error.__context__
    grouped = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for inner in (error.__cause__, context, *grouped):
        yield from _chain(inner, seen)


def _is_passing(error: BaseException) -> bool:
    if isinstance(error, ConnectionError | socket.gaierror):
        return True
    if any(_PASSING.search(kind.__name__) for kind in type(error).__mro__):
        return True
    holders = (error, getattr(error, "response", None))
    statuses = (
        getattr(holder, name, None) for holder in holders for name in ("status_code", "status")
    )
    return any(isinstance(status, int) and status in _NOT_THE_CALLERS_BUG for status in statuses)


def _traceback(error: BaseException) -> str:
    """Runs get shared, so the folders of the user's machine are left out."""
    text = "".join(traceback.format_exception(innermost(error)))
    return without_keys(_FOLDERS_IN_TRACEBACK.sub("", text))[-20_000:]
