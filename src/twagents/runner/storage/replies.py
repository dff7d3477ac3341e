"""`responses.sqlite`: every reply that was paid for. Only the driver opens it."""

import errno
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twagents.errors import InputError

FORMAT = 1
_TABLE = """
CREATE TABLE IF NOT EXISTS replies (
    agent TEXT, game TEXT, repeat INTEGER, request TEXT, reply TEXT, tokens INTEGER, dollars REAL,
    PRIMARY KEY (agent, game, repeat, request)
)"""
_NOT_DAMAGE = ("FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "BUSY", "LOCKED")


class ReplyFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._errors():
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            # An exclusive log needs no shared memory, so it works on network disks too.
            self._db.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=NORMAL;")
            (number,) = self._db.execute("PRAGMA user_version").fetchone()
            if number > FORMAT:
                raise InputError(f"{path}: format {number} needs a newer twagents.")
            self._db.executescript(f"PRAGMA journal_mode=WAL; {_TABLE};")
            if not number:
                self._db.execute(f"PRAGMA user_version={FORMAT}")
            if (found := self._db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(found.rpartition("\n")[2])
            totals = self._db.execute("SELECT total(tokens), total(dollars) FROM replies")
            self.tokens, self.dollars = totals.fetchone()

    def of(self, agent: str, game: str, repeat: int) -> dict[str, str]:
        query = "SELECT request, reply FROM replies WHERE agent = ? AND game = ? AND repeat = ?"
        with self._errors():
            replies = dict(self._db.execute(query, (agent, game, repeat)))
            for reply in replies.values():
                json.loads(reply)
        return replies

    def add(
        self, agent: str, game: str, repeat: int, key: str, reply: str, tokens: int, dollars: float
    ) -> None:
        row = (agent, game, repeat, key, reply, tokens, dollars)
        with self._errors():
            self._db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.tokens += tokens
        self.dollars += dollars

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:
            kind = (getattr(error, "sqlite_errorname", None) or "_").split("_")[1]
            if kind in _NOT_DAMAGE:
                number = errno.ENOSPC if kind == "FULL" else 0
                raise OSError(number, str(error), str(self._path)) from error
            raise InputError(
                f"{self._path}: damaged ({error!s:.100}). Move it away to go on without the saved "
                "replies. Finished episodes stay; they can't be replayed, and a budget starts anew."
            ) from None
