"""A run's folder: where things go, and what has been played."""

import errno
import hashlib
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from twagents.errors import InputError
from twagents.runner.planning.plan import Episode, Job
from twagents.trace.files import read_ends, trace_paths

_PLAIN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,59}")
_TAKEN = ("plots", "tables")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def experiment(self) -> Path:
        return self.path / "experiment.yaml"

    @property
    def replies(self) -> Path:
        return self.path / "responses.sqlite"

    def trace(self, job: Job, episode: Episode) -> Path:
        packed = self._file(job, episode, "jsonl.gz")
        return packed if packed.exists() else self._file(job, episode, "jsonl")

    def memory(self, job: Job) -> Path:
        return self._file(job, job.episodes[0], "memory.zip")

    def is_finished(self, job: Job, episode: Episode) -> bool:
        path = self.trace(job, episode)
        return path.exists() and read_ends(path)[1].status != "error"

    def has_traces(self) -> bool:
        return bool(trace_paths(self.path))

    def has_replies(self) -> bool:
        """Whether a call was paid for. It can be asked while another run has the file open."""
        if not self.replies.exists():
            return False
        try:
            with closing(sqlite3.connect(self.replies, timeout=0)) as db:
                db.execute("PRAGMA locking_mode=EXCLUSIVE")
                return db.execute("SELECT 1 FROM replies WHERE tokens > 0").fetchone() is not None
        except sqlite3.DatabaseError:  # Locked or damaged, which the run will say.
            return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when its process ends, however that happens."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            held = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{self.path}: another run is using this folder. Wait for it, or change --out."
            ) from None
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
            raise InputError(f"{self.path}: cannot hold a run ({error.strerror}).") from None
        with held:
            yield

    def _file(self, job: Job, episode: Episode, suffix: str) -> Path:
        return self.of_agent(job.label) / f"{episode.spec.name}.r{job.repeat}.{suffix}"

    def of_agent(self, label: str) -> Path:
        if _PLAIN.fullmatch(label) and label.lower() not in _TAKEN:
            return self.path / label
        readable = "-".join(re.findall(r"\w+", label, re.ASCII))[:40] or "agent"
        return self.path / f"{readable}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"
