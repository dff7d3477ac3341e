"""Starts the tests' processes by forking a server that has already imported the libraries.

A new interpreter needs seconds for its imports, and a fork needs none. So the workers that play,
the workers that build games, and `playing.forked_command` are all forked. Each is still a process
of its own, which runs the same module with the same arguments, environment, folder and files.

A test of how a process starts, or of what it imports, is marked `fresh_workers` or calls
`playing.command`.

A run's report takes longer than the rest of a small run, so only tests marked `report` get one.
Mark each test that reads the report, its plots or its tables, or searches all of a run's files.
"""

import fcntl
import gc
import os
import runpy
import select
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace

from twagents import InputError
from twagents.libraries import collect_garbage_less_often

SOCKETS = "TWAGENTS_TEST_SERVERS"
"""The variable that names the folder of the servers' sockets."""
MARKS = "TWAGENTS_TEST_KIND"
"""The variable that lists the current test's marks, so that a forked command knows them too."""
STARTERS = ("twagents.runner.playing.local", "twagents.suites.building")
"""The modules that start workers."""
BUILDER = "twagents.suites.worker"
PRELOADED = [
    "twagents.cli.app",
    "twagents.cli.running",
    "twagents.report",
    "twagents.runner.playing.episode",
    "twagents.models.chat",
    "twagents.models.providers.openai",
    "twagents.agents.adapters.langmem",
    "bm25s",
    "chromadb.api.rust",
    "openai.resources",
]
# The settings of workers that Python and its libraries read only when they start.
START_UP = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


def speed_up_libraries():
    from httpx2._transports import default as transport

    from twagents.runner.playing.worker import skip_slow_imports

    skip_slow_imports()
    # Each model's client would read the system's certificates again, which takes 25 ms.
    transport.create_ssl_context = cache(transport.create_ssl_context)
    transport.HTTPTransport().close()
    collect_garbage_less_often()


def load_for_building():
    from twagents.suites import SUITES

    import_module(BUILDER)
    for suite in SUITES.values():
        if hasattr(suite, "warm_up"):
            suite.warm_up()


def load_for_playing():
    from twagents.game.logic import parse_logic
    from twagents.models.embedder import Embedder
    from twagents.models.tokens import count_tokens
    from twagents.suites.probes.compiler import _knowledge

    speed_up_libraries()
    for module in PRELOADED:
        import_module(module)
    # Most tests play the recall probe.
    parse_logic(_knowledge("open").logic.serialize(), {}, {})
    # Without the network, only the tests that need these models should fail.
    with suppress(InputError):
        count_tokens("")
        Embedder().embed_query("ready")


LOADERS = {"building": load_for_building, "playing": load_for_playing}


class Servers:
    """Listens for all of pytest's processes, and starts each server when it is first called."""

    def __init__(self):
        self._folder = os.environ[SOCKETS] = tempfile.mkdtemp(prefix="twagents-tests-")
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        self._environment = os.environ | START_UP | {"PYTHONPATH": path}
        self._processes = []
        for kind in LOADERS:
            listener = socket.create_server(f"{self._folder}/{kind}", family=socket.AF_UNIX)
            threading.Thread(target=self._start, args=[kind, listener], daemon=True).start()

    def _start(self, kind, listener):
        with listener:
            select.select([listener], [], [])
            server = subprocess.Popen(
                [sys.executable, "-P", __file__, kind, str(listener.fileno())],
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
            self._processes.append(server)

    def close(self):
        for server in self._processes:
            server.communicate()
        shutil.rmtree(self._folder)


class Forked:
    """What twagents and its tests need of `Popen`, for a line of `python [-P] -m module ...`."""

    def __init__(self, line, *, env=None, cwd=".", pass_fds=(), start_new_session=True, **options):
        assert start_new_session, "a fork always gets a session of its own"
        kind = "building" if BUILDER in line else "playing"
        with socket.socket(socket.AF_UNIX) as server, Path(os.devnull).open("r+") as null:
            files, piped = {number: number for number in (0, 1, 2, *pass_fds)}, []
            for number, name in enumerate(["stdin", "stdout", "stderr"]):
                if not (stream := options.get(name)):
                    continue
                if stream == subprocess.PIPE:
                    ends = list(map(os.fdopen, os.pipe(), ["rb", "wb"]))
                    stream, ours = ends if name == "stdin" else reversed(ends)
                    setattr(self, name, ours)
                    piped.append(stream)
                files[number] = (null if stream == subprocess.DEVNULL else stream).fileno()
            server.connect(f"{os.environ[SOCKETS]}/{kind}")
            socket.send_fds(server, [b"."], list(files.values()))
            for stream in piped:
                stream.close()
            self._server = Connection(server.detach())
        self._server.send((line, dict(env or os.environ), Path(cwd).absolute(), list(files)))
        self.pid, self.returncode = self._server.recv(), None
        self._waiting = threading.Lock()

    def wait(self, timeout=None):
        with self._waiting:
            if self.returncode is None:
                if not self._server.poll(timeout):
                    raise subprocess.TimeoutExpired(f"process {self.pid}", timeout)
                with self._server:
                    self.returncode = self._server.recv()
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def apply_marks():
    """Sets how this process starts workers, and whether its runs write a report."""
    marks = os.environ[MARKS].split()
    popen = subprocess.Popen if "fresh_workers" in marks else Forked
    for module in STARTERS:
        import_module(module).subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": popen})
    import_module("twagents.report").write_report = write_report_if_marked


def write_report_if_marked(results, **options):
    from twagents.report.results import write_report

    # `twagents report` passes options, and always gets its report. A run passes none.
    if options or "report" in os.environ[MARKS].split():
        return write_report(results, **options)
    return None


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = 1000

    def service_actions(self):
        super().service_actions()
        # However pytest ends, it closes our input.
        if select.select([sys.stdin], [], [], 0)[0]:
            os._exit(0)

    def finish_request(self, request, address):
        """Runs in a fork, which forks the process and reports its id and its exit status."""
        self.socket.close()
        received = socket.recv_fds(request, 1, 16)[1]
        client = Connection(request.detach())
        line, environment, folder, numbers = client.recv()
        started, starting = os.pipe()
        if not (pid := os.fork()):
            os.setsid()
            client.close()
            os.close(started)
            os.close(starting)
            take_files(dict(zip(numbers, received, strict=True)))
            os._exit(run_module(line, environment, folder))
        for number in (*received, starting):
            os.close(number)
        # The caller may signal the process's group, so the group must exist by then.
        os.read(started, 1)
        with suppress(ConnectionError):
            client.send(pid)
            client.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def take_files(files):
    """Gives each open file the number under which it is listed."""
    copies = {
        number: fcntl.fcntl(file, fcntl.F_DUPFD, max(files) + 1) for number, file in files.items()
    }
    for file in files.values():
        os.close(file)
    for number, copy in copies.items():
        os.dup2(copy, number)
        os.close(copy)


def run_module(line, environment, folder):
    """Does what the interpreter would do with the line, and returns the exit status."""
    try:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        tempfile.tempdir = None
        if "twagents" in line:
            apply_marks()
        first = [] if "-P" in line else [str(folder)]
        given = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
        sys.path[:] = dict.fromkeys([*first, *given, *sys.path])
        sys.argv = line[line.index("-m") + 1 :]
        if not hasattr(sys.modules.get(sys.argv[0]), "__path__"):
            sys.modules.pop(sys.argv[0], None)
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def serve(kind, listener):
    gc.disable()
    LOADERS[kind]()
    # A collection in a fork would otherwise touch, and so copy, every page of the server.
    gc.freeze()
    gc.enable()
    server = Server(None, None, bind_and_activate=False)
    server.socket = socket.socket(fileno=listener)
    server.serve_forever(0.1)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
