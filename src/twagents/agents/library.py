"""Calls into another party's library, kept out of the home folder and open to the trace."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from twagents.models.gateway import Gateway
from twagents.trace.library_log import listen_to

_IMPORTING = threading.RLock()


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
        listen_to(logger)


def openai_client(gateway: Gateway) -> Any:
    import openai

    # The meter has the run's own time-out and retries. A second try would be paid twice.
    return openai.OpenAI(
        base_url=gateway.base_url, api_key=gateway.api_key, timeout=None, max_retries=0
    )
