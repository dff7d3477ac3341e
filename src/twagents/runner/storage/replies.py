"""`responses.sqlite`: every reply that was paid for. Only the driver opens it."""

import sqlite3
from pathlib import Path

from twagents.errors import InputError
from twagents.runner.planning.plan import Job
from twagents.runner.playing.messages import NewReply

FORMAT = 1
_TABLE = """
CREATE TABLE IF NOT EXISTS replies (
    agent TEXT, game TEXT, repeat INTEGER, request TEXT, reply TEXT, tokens INTEGER, dollars REAL,
    PRIMARY KEY (agent, game, repeat, request)
)"""


class ReplyFile:
    def __init__(self, path: Path) -> None:
        try:
            self._db = sqlite3.connect(path, isolation_level=None)
            # An exclusive log needs no shared memory, so it works on network disks too.
            self._db.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=NORMAL;")
            (number,) = self._db.execute("PRAGMA user_version").fetchone()
            if number > FORMAT:
                raise InputError(f"{path}: format {number} needs a newer twagents.")
            self._db.executescript(f"PRAGMA journal_mode=WAL; {_TABLE};")
            if not number:
                self._db.execute(f"PRAGMA user_version={FORMAT}")
            totals = self._db.execute("SELECT total(tokens), total(dollars) FROM replies")
            self.tokens, self.dollars = totals.fetchone()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{path}: damaged ({error}). Move it away to go on without the saved replies."
            ) from None

    def of(self, job: Job, game: str) -> dict[str, str]:
        query = "SELECT request, reply FROM replies WHERE agent = ? AND game = ? AND repeat = ?"
        return dict(self._db.execute(query, (job.label, game, job.repeat)))

    def add(self, job: Job, new: NewReply) -> None:
        row = (job.label, new.game, job.repeat, new.key, new.reply, new.tokens, new.dollars)
        self._db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.tokens += new.tokens
        self.dollars += new.dollars

    def close(self) -> None:
        self._db.close()
