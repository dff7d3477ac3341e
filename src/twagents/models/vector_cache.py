"""Keeps the vectors of local embedders on disk, for all agents, workers and runs.

A cache that is damaged, locked, full or read-only costs time, and never a result.
"""

import hashlib
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np

from twagents.writing import cache_folder

MOST_BYTES = 10**9
"""At this size, the oldest tenth of the vectors makes room."""
_FILE = "vectors-1.sqlite"
_WAIT_SECONDS, _REST_SECONDS = 1, 30
"""How long we wait for another process's lock, and how long we then do without the cache."""
# No fsync is needed, as each row has a checksum. Large pages waste less room on rows of 3 KB.
_SETUP = """
    PRAGMA page_size = 16384;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, numbers BLOB, checksum INTEGER);
"""
_READ = """
    SELECT CAST(numbers AS BLOB), CAST(checksum AS INTEGER) FROM vectors
    WHERE key = ? AND numbers NOT NULL
"""
_DROP_OLDEST = """
    DELETE FROM vectors WHERE rowid IN
    (SELECT rowid FROM vectors ORDER BY rowid LIMIT 1 + (SELECT count(*) FROM vectors) / 10)
"""


class VectorCache:
    """One connection to the cache, for all threads. It holds no text, only its hash.

    Example:
        >>> vectors = VectorCache()
        >>> vectors.put("my embedder", "a brass key", [0.6, 0.8], seconds=0.01)
        >>> vectors.get("my embedder", "a brass key")
        ([0.6, 0.8], 0.01)
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._resting_until = 0.0

    def get(self, embedder: str, text: str) -> tuple[list[float], float] | None:
        """The vector and the seconds that it took to make, if the cache has them intact."""
        key = _key(embedder, text)
        with self._surviving():
            for numbers, checksum in self._open().execute(_READ, [key]).fetchall():
                if checksum == zlib.crc32(key + numbers):
                    seconds, *vector = np.frombuffer(numbers, "<f8").tolist()
                    return vector, seconds
        return None

    def put(self, embedder: str, text: str, vector: list[float], *, seconds: float) -> None:
        key, numbers = _key(embedder, text), np.array([seconds, *vector], "<f8").tobytes()
        row = (key, numbers, zlib.crc32(key + numbers))
        with self._surviving():
            try:
                self._open().execute("REPLACE INTO vectors VALUES (?, ?, ?)", row)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                self._open().execute(_DROP_OLDEST)
                self._open().execute("REPLACE INTO vectors VALUES (?, ?, ?)", row)

    def _open(self) -> sqlite3.Connection:
        if time.monotonic() < self._resting_until:
            raise TimeoutError
        if self._database is None:
            path = cache_folder("vectors") / _FILE
            self._database = sqlite3.connect(
                path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._database.executescript(f"{_SETUP} PRAGMA max_page_count = {MOST_BYTES // 16384}")
        return self._database

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        with self._lock, suppress(OSError):
            try:
                yield
            # SQLite's message about a damaged schema quotes its bytes, which may not be UTF-8.
            except (sqlite3.Error, UnicodeDecodeError) as error:
                # Another process may have replaced the file, so the next call opens it again.
                if self._database:
                    self._database.close()
                self._database = None
                code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
                if code == sqlite3.SQLITE_BUSY:
                    self._resting_until = time.monotonic() + _REST_SECONDS
                elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                    (cache_folder("vectors") / _FILE).unlink()


def vector_cache() -> VectorCache:
    """This process's own, since a connection must not cross a fork."""
    return _of_process(os.getpid())


@cache
def _of_process(pid: int) -> VectorCache:
    return VectorCache()


def _key(embedder: str, text: str) -> bytes:
    return hashlib.sha256(f"{embedder}\n{text}".encode(errors="surrogatepass")).digest()
