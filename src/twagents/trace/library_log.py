"""Libraries log a failure and play on. This takes what they log from the terminal to the trace."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from twagents.keys import without_keys
from twagents.trace.recorder import Recorder

_listening: ContextVar[tuple[Recorder, list[str]]] = ContextVar("listening")


class _ToTrace(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if listening := _listening.get(None):
            recorder, warnings = listening
            text = without_keys(record.getMessage())[:500]
            warnings.append(text)
            recorder.note("library_warning", logger=record.name, message=text)
        elif logging.lastResort:
            logging.lastResort.handle(record)


def listen_to(logger: str) -> None:
    log = logging.getLogger(logger)
    log.handlers, log.propagate = [_ToTrace()], False
    log.setLevel(logging.WARNING)


@contextmanager
def reporting(recorder: Recorder) -> Iterator[list[str]]:
    """Inside, the warnings of the loggers listened to go to this trace, and to the list."""
    warnings: list[str] = []
    token = _listening.set((recorder, warnings))
    try:
        yield warnings
    finally:
        _listening.reset(token)
