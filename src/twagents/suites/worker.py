"""A process that builds the games that it is sent, until its pipe closes.

Each game is built in a fork. TextWorld is then imported once, yet nothing that one game's
generator changes reaches the next, and a crash or a hang costs only the fork.
"""

import importlib
import os
import re
import signal
import sys
import tempfile
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path

from twagents.errors import InputError
from twagents.suites.building import STORY, finish_game, read_game
from twagents.suites.registry import SUITES
from twagents.suites.suite import GameSpec

_MOST_SECONDS = 900


def serve(parent: Connection) -> None:
    # Leaving by an exception removes the draft and ends the fork.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    importlib.import_module("textworld")
    with suppress(EOFError, ConnectionError):
        while True:
            spec, folder = parent.recv()
            try:
                parent.send(_build(spec, folder, parent))
            except ConnectionError:
                raise
            except OSError as error:
                parent.send(f"{folder.parent}: {error.strerror}. TWAGENTS_CACHE moves this folder.")


def _build(spec: GameSpec, folder: Path, parent: Connection) -> str:
    """The message for the user if it fails, and else nothing."""
    if read_game(folder):
        return ""
    SUITES[spec.suite].warm_up()
    with tempfile.TemporaryDirectory(prefix=".building-", dir=folder.parent) as scratch:
        draft = Path(scratch, "game")
        draft.mkdir()
        if failure := _build_in_fork(spec, draft, parent):
            return failure
        if not read_game(folder):
            with suppress(FileNotFoundError):
                folder.rename(Path(scratch, "damaged"))
        try:
            draft.rename(folder)
        except OSError:
            # Another run may have finished the same game first.
            if not read_game(folder):
                raise
    return ""


def _build_in_fork(spec: GameSpec, draft: Path, parent: Connection) -> str:
    result, report = Pipe(duplex=False)
    if not (fork := os.fork()):
        try:
            os.setpgid(0, 0)
            parent.close()
            report.send(_write(spec, draft))
        finally:
            os._exit(0)
    # Set on both sides, so that the group exists whichever side runs first.
    with suppress(OSError):
        os.setpgid(fork, fork)
    report.close()
    ready = wait([result, parent], _MOST_SECONDS)
    try:
        if parent in ready:
            raise ConnectionAbortedError
        if not ready:
            return f"{spec.source or spec.name}: not built after {_MOST_SECONDS} seconds."
        return result.recv()
    except EOFError:
        return f"{spec.source or spec.name}: it crashes or hangs TextWorld. The game is broken."
    finally:
        result.close()
        # The group includes the Inform compilers.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(fork, signal.SIGKILL)
        os.waitpid(fork, 0)


def _write(spec: GameSpec, draft: Path) -> str:
    # What a killed compiler leaves is then removed with the draft.
    tempfile.tempdir = str(draft.parent)
    try:
        finish_game(draft, SUITES[spec.suite].build(spec, draft / STORY))
    except InputError as error:
        # The draft is gone by the time that the user reads this.
        drafted = re.escape(str(draft)) + r"/[\w.]*\w"
        return re.sub(drafted, lambda _: str(spec.source or spec.name), str(error))
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return f"{spec.source or spec.name}: cannot be built ({cause:.600})."
    return ""


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
