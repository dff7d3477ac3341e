"""Workers as processes of this machine. Run as a module, this is such a process."""

import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cloudpickle
import psutil

from twagents.runner.playing.messages import ToDriver, ToWorker
from twagents.runner.playing.worker import Worker
from twagents.streams import await_channel, send, take_streams

_CLOSED = (EOFError, OSError, pickle.UnpicklingError)
"""What reading raises when the other side has ended, perhaps in the middle of a message."""
_MOST_SECONDS_TO_DIE = 10


class LocalLink:
    """A fresh interpreter, since `multiprocessing` would run the user's script a second time."""

    def __init__(self, deliver: Callable[[ToDriver | None], None], *, silent: bool = False) -> None:
        self._outbox: queue.SimpleQueue[ToWorker | None] = queue.SimpleQueue()
        self._scratch = tempfile.mkdtemp(prefix="twagents-")
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
            "PYTHONHASHSEED": "0",
            "TMPDIR": self._scratch,
            "OPENBLAS_NUM_THREADS": "1",
            "TOKENIZERS_PARALLELISM": "false",
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._scratch],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if silent else None,
            # Ctrl-C is the driver's to handle. Windows takes the flag, and the others the session.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._born = psutil.Process(self._process.pid).create_time()
        threading.Thread(target=self._read, args=[deliver], daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()
        self._cleaner = threading.Thread(target=self._clean_up_after_worker, daemon=True)
        self._cleaner.start()

    def send(self, message: ToWorker) -> None:
        self._outbox.put(message)

    def close(self) -> None:
        """Returns when the worker, and all that it started, have ended."""
        self._outbox.put(None)
        _kill(self._process.pid, self._born, self._scratch)
        self._cleaner.join()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _clean_up_after_worker(self) -> None:
        """A plug-in's fork holds the pipe open, and so would hide that the worker died."""
        self._process.wait()
        _kill(self._process.pid, self._born, self._scratch)

    def _read(self, deliver: Callable[[ToDriver | None], None]) -> None:
        assert self._process.stdout
        with suppress(*_CLOSED), self._process.stdout as replies:
            await_channel(replies)
            while True:
                deliver(pickle.load(replies))
        deliver(None)

    def _write(self) -> None:
        # In a thread, because a write to a hung worker blocks.
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as requests:
            while message := self._outbox.get():
                send(requests, cloudpickle.dumps(message))


def _kill(worker: int, born: float, scratch: str) -> None:
    """The worker and whatever a plug-in started, in its process group or out of it."""
    killed = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            is_younger = process.create_time() >= born and process.pid != os.getpid()
            if is_younger and process.environ().get("TMPDIR") == scratch:
                process.kill()
                killed.append(process)
    # The group comes last, because a worker that cleans up after itself dies with it.
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker, signal.SIGKILL)
    # A killed process lives until it next gets a core. `wait_procs` would wait for zombies too.
    deadline = time.monotonic() + _MOST_SECONDS_TO_DIE
    for process in killed:
        with suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.001)


def _serve(scratch: str) -> None:
    requests, replies = take_streams()
    sending = threading.Lock()

    def reply(message: ToDriver) -> None:
        with sending, suppress(OSError):
            send(replies, pickle.dumps(message))

    worker = Worker(reply)
    with suppress(*_CLOSED):
        while True:
            worker.receive(pickle.load(requests))
    # The driver is gone, perhaps killed, and cannot clean up after us.
    shutil.rmtree(scratch, ignore_errors=True)
    _kill(os.getpid(), psutil.Process().create_time(), scratch)
    os._exit(1)


if __name__ == "__main__":
    _serve(sys.argv[1])
