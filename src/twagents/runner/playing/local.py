"""Workers as processes of this machine. Run as a module, this is such a process."""

import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

import cloudpickle
import psutil

from twagents.runner.playing.messages import ToDriver, ToWorker
from twagents.runner.playing.worker import Worker


class LocalLink:
    """A fresh interpreter, since `multiprocessing` would run the user's script a second time."""

    def __init__(self, deliver: Callable[[ToDriver | None], None]) -> None:
        self._pipe, theirs = Pipe()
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
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), self._scratch],
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the driver's to handle.
            )
        self._born = psutil.Process(self._process.pid).create_time()
        threading.Thread(target=self._read, args=[deliver], daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._outlive, daemon=True).start()

    def send(self, message: ToWorker) -> None:
        self._outbox.put(message)

    def close(self) -> None:
        self._outbox.put(None)
        self._kill()
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _outlive(self) -> None:
        """A plug-in's fork holds the pipe open, and so would hide that the worker died."""
        self._process.wait()
        self._kill()

    def _kill(self) -> None:
        """The worker and whatever a plug-in started, in its process group or out of it."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                is_younger = process.create_time() >= self._born
                if is_younger and process.environ().get("TMPDIR") == self._scratch:
                    process.kill()

    def _read(self, deliver: Callable[[ToDriver | None], None]) -> None:
        with suppress(EOFError, OSError):
            while True:
                deliver(self._pipe.recv())
        deliver(None)

    def _write(self) -> None:
        # In a thread, because a write to a hung worker blocks.
        with suppress(OSError):
            while message := self._outbox.get():
                self._pipe.send_bytes(cloudpickle.dumps(message))


def _serve(pipe: Connection, scratch: str) -> None:
    sending = threading.Lock()

    def send(message: ToDriver) -> None:
        with sending, suppress(OSError):
            pipe.send(message)

    worker = Worker(send)
    with suppress(EOFError, OSError):
        while True:
            worker.receive(pipe.recv())
    # The driver is gone, perhaps killed, and cannot clean up after us.
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), sys.argv[2])
