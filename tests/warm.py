"""Forks the workers of a test's run from a process that has already imported the libraries.

Importing them again for each run would be half of the tests' time. A run of the command line has
real workers, and so has a file marked `fresh_workers`.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from multiprocessing import connection, forkserver
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from twagents.runner.playing import local

PRELOADED = [
    __name__,
    "twagents.models.providers.openai",
    "twagents.models.embedder",
    "twagents.agents.adapters.langmem",
    "textworld",
    "chromadb",
]


class Forked:
    """What `LocalLink` needs of `Popen`."""

    def __init__(self, line, env, pass_fds, **_):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        # The server outlives this run, and its folder.
        with patch.dict(os.environ, env, TMPDIR=tempfile.gettempdir()):
            forkserver.ensure_running()
        with connection.Connection(os.dup(pass_fds[0])) as pipe:
            self._process = context.Process(target=serve, args=[pipe, line[-1], env])
            self._process.start()
        self.pid = self._process.pid

    def wait(self):
        connection.wait([self._process.sentinel])


def serve(pipe, scratch, environment):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = environment["PYTHONPATH"].split(os.pathsep)
    tempfile.tempdir = None
    local._serve(pipe, scratch)


@pytest.fixture(autouse=True, scope="module")
def warm_workers(request):
    is_fresh = request.node.get_closest_marker("fresh_workers")
    forking = SimpleNamespace(Popen=Forked, DEVNULL=subprocess.DEVNULL)
    with patch.object(local, "subprocess", subprocess if is_fresh else forking):
        yield
