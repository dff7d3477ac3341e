"""Starts the other interpreter, passes requests to it, and ends it."""

import json
import os
import queue
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import psutil

from twagents.agents.options import as_json
from twagents.agents.plugins.interpreter import guest
from twagents.errors import InputError
from twagents.streams import await_channel, send

# The working folder must not shadow the environment's packages.
_START = (
    "import sys; sys.version_info < (3, 9) and sys.exit(1); sys.path[:] = filter(None, sys.path); "
    "import runpy; runpy.run_path(sys.argv[1], run_name='__main__')"
)
_POLL_SECONDS, _SECONDS_TO_EXIT = 0.2, 5
_KNOWN_BY_CLASS = (InputError, MemoryError, socket.gaierror)


class ExitedError(ConnectionError):
    """The interpreter ended before it answered. That is an `error`, as it may have been killed."""


class PluginTraceback(Exception):
    """The traceback in the other interpreter."""


class Process:
    """The other interpreter. It stays in the worker's process group, and so ends with a worker."""

    def __init__(self, python: str, note: Callable[..., None] = lambda name, **data: None) -> None:
        self._note = note
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        ours_only = ("PYTHONPATH", "PYTHONHOME")
        environment = {name: value for name, value in os.environ.items() if name not in ours_only}
        try:
            self._process = subprocess.Popen(
                [python, "-c", _START, guest.__file__],
                env=environment | {"PYTHONUNBUFFERED": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            assert self._process.stdin
            self._requests = self._process.stdin
            threading.Thread(target=self._read, daemon=True).start()
            self._reply()
        except OSError as error:
            cause = error.strerror or "it is no Python 3.9 or later"
            raise InputError(
                f"python: {python} cannot be run ({cause}). Name an interpreter, as in "
                "other-venv/bin/python, relative to the experiment file."
            ) from None

    def ask(self, *request: Any) -> Any:
        line = json.dumps(request, default=as_json).encode() + b"\n"
        with suppress(OSError, ValueError):  # It has ended, which the wait for its reply reports.
            send(self._requests, line)
        return self._reply()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        started = []
        with suppress(psutil.Error):
            if self.is_running:
                started = psutil.Process(self._process.pid).children(recursive=True)
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)
        self._process.kill()
        self._process.wait()
        for child in started:
            with suppress(psutil.Error):
                child.kill()

    def _reply(self) -> Any:
        while message := self._receive():
            kind, content = message
            if kind == "result":
                return content
            if kind == "raised":
                raise _rebuilt(*content)
            self._note(content[0], **content[1])
        self.close()
        raise ExitedError(f"the plug-in's interpreter ended with {self._process.returncode}.")

    def _receive(self) -> Any:
        while True:
            try:
                line = self._inbox.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                # A plug-in's fork holds the pipe open, and so would hide that it died.
                if not self.is_running:
                    return None
            else:
                return json.loads(line) if line.endswith(b"\n") else None

    def _read(self) -> None:
        # In a thread, because Windows cannot wait for a pipe with a timeout.
        assert self._process.stdout
        with suppress(OSError), self._process.stdout as replies:
            await_channel(replies)
            for line in replies:
                self._inbox.put(line)
        self._inbox.put(b"")


def _rebuilt(chain: list[list[Any]], traceback: str) -> Exception:
    """Copies an exception's class names, texts and HTTP statuses, as its class isn't importable."""
    cause: Exception = PluginTraceback(f"\n{traceback}")
    for names, text, statuses in reversed(chain):
        kind: Any = next((known for known in _KNOWN_BY_CLASS if known.__name__ in names), Exception)
        for name in reversed(names):
            kind = type(name, (kind,), {"__module__": "builtins"})
        error = kind(text)
        error.status_code, error.status, first, second = [*statuses, None, None, None, None][:4]
        error.response = SimpleNamespace(status_code=first, status=second)
        error.__cause__, cause = cause, error
    return cause
