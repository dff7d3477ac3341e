"""Calls into another party's library, kept out of the home folder and open to the trace."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from twagents.models.gateway import Gateway
from twagents.models.meter import Meter
from twagents.models.provider import Reply, Request
from twagents.protocols import Step
from twagents.tools.cut_replies import note_if_cut, with_whole_items
from twagents.trace.library_log import listen_to
from twagents.trace.recorder import Recorder

WHAT_TO_EXTRACT = (
    "The messages are steps of a history: a game's commands and answers, or turns of a "
    "conversation. Record what each says about people, things and places: where something is, "
    "its properties, what was done and what worked. Keep every name that tells a thing or a "
    "place from another. Record no question as a fact."
)
"""For a library whose own extraction prompt is about a user's personal facts. A chat gets none."""
START = datetime(2026, 1, 1, tzinfo=UTC)
_IMPORTING = threading.RLock()


@cache
def _home() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="libraries-", ignore_cleanup_errors=True)


@contextmanager
def importing(logger: str, home_variable: str = "") -> Iterator[None]:
    """Locks a library's imports, which are circular and so not safe in two threads at once."""
    with _IMPORTING:
        if home_variable:
            os.environ[home_variable] = _home().name
        yield
        listen_to(logger)


def time_of(step: Step) -> datetime:
    """The step's time, or else a minute a step. The real clock would measure the model's speed."""
    if not step.time:
        return START + timedelta(minutes=step.number)
    time = datetime.fromisoformat(step.time)
    # Steps of one time would come back in any order.
    return time.replace(tzinfo=time.tzinfo or UTC) + timedelta(milliseconds=step.number)


def extract(meter: Meter, recorder: Recorder, request: Request) -> Reply:
    """A library's call for a list in JSON. A reply that is cut keeps its whole items."""
    reply = meter.complete(request)
    note_if_cut(reply, recorder)
    return with_whole_items(reply)


def openai_client(gateway: Gateway, *, asynchronous: bool = False) -> Any:
    import openai

    # The meter has the run's own time-out and retries. A second try would be paid twice.
    return (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(
        base_url=gateway.base_url, api_key=gateway.api_key, timeout=None, max_retries=0
    )
