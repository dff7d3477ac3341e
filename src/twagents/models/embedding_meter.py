"""Counts a series' embedding, so that no cost depends on what the cache of vectors holds."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from twagents.models.tokens import count_tokens
from twagents.writing import encodable


class EmbeddingMeter:
    """A clock that stands while a local embedder works, and is then charged for each vector.

    The charge is what the vector took when it was made, whether that was now or in another run.
    """

    def __init__(self) -> None:
        self.tokens = 0
        self.seconds = 0.0
        self._lock = threading.Lock()
        self._calls_under_way = 0
        self._stopped_at = self._stopped_seconds = 0.0

    def clock(self) -> float:
        with self._lock:
            now = self._stopped_at if self._calls_under_way else time.perf_counter()
            return now - self._stopped_seconds + self.seconds

    def charge(self, seconds: float) -> None:
        with self._lock:
            self.seconds += seconds

    @contextmanager
    def call(self, texts: list[str], *, is_hosted: bool) -> Iterator[None]:
        """A hosted embedder is charged the wait, which calls that overlap share."""
        with self._lock:
            if not self._calls_under_way:
                self._stopped_at = time.perf_counter()
            self._calls_under_way += 1
        tokens = 0
        try:
            tokens = sum(count_tokens(encodable(text)) for text in texts)
            yield
        finally:
            with self._lock:
                waited = time.perf_counter() - self._stopped_at
                self._stopped_at += waited
                self._stopped_seconds += waited
                self._calls_under_way -= 1
                self.tokens += tokens
                if is_hosted:
                    self.seconds += waited


IN_PLAY: ContextVar[EmbeddingMeter | None] = ContextVar("embedding_meter", default=None)
"""That of the series which this thread plays, for an embedder that a memory made itself."""
