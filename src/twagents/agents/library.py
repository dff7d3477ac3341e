"""Calls into another party's library, kept out of the home folder and open to the trace."""

import logging
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from twagents.models.gateway import Gateway
from twagents.trace.recorder import Recorder
from twagents.trace.text import without_keys

_IMPORTING = threading.RLock()
_recorder: ContextVar[Recorder] = ContextVar("recorder")


class _ToTrace(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if recorder := _recorder.get(None):
            text = without_keys(record.getMessage())[:500]
            recorder.note("library_warning", logger=record.name, message=text)
        elif logging.lastResort:
            logging.lastResort.handle(record)


@cache
def _home() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="libraries-", ignore_cleanup_errors=True)


@contextmanager
def importing(logger: str, home_variable: str = "") -> Iterator[None]:
    """Around a library's imports, which are circular and so not safe in two threads at once."""
    with _IMPORTING:
        if home_variable:
            os.environ[home_variable] = _home().name
        yield
        log = logging.getLogger(logger)
        log.handlers, log.propagate = [_ToTrace()], False
        log.setLevel(logging.WARNING)


@contextmanager
def reporting(recorder: Recorder) -> Iterator[None]:
    """These libraries log a failure and play on. Inside, what they log goes to this trace."""
    token = _recorder.set(recorder)
    try:
        yield
    finally:
        _recorder.reset(token)


def openai_client(gateway: Gateway) -> Any:
    import openai

    # The meter has the run's own time-out and retries. A second try would be paid twice.
    return openai.OpenAI(
        base_url=gateway.base_url, api_key=gateway.api_key, timeout=None, max_retries=0
    )
