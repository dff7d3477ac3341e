"""No contestant needs a network or a home folder. Run as a script, this is the sealed side."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from arena import entries, player
from playing import RECALL, experiment, traces
from scripted import ScriptedServer, reader, tools_of

import twagents
from twagents.agents.registry import BUILT_IN
from twagents.trace.events import Note

SEALED = ["unshare", "--map-root-user", "--net"]
LIBRARIES = entries(["summary", "memento", "mem0", "both", "memorizz", "graphiti"])
NAMED = {"mcp", *(it["name"] for it in LIBRARIES)}  # `mcp` plays only with a user's server.
AGENTS = [*LIBRARIES, *(it for it in BUILT_IN if it not in NAMED)]
GAMES = 2
_SET_FLAGS, _UP = 0x8914, 1


def can_seal():
    try:
        return subprocess.run([*SEALED, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


@pytest.mark.extra("mem0", "agentscope", "memorizz", "graphiti", "mempalace")
def test_every_contestant_plays_with_only_loopback_and_leaves_home_empty(tmp_path):
    if not can_seal():
        pytest.skip("network namespaces are not permitted here")
    from huggingface_hub.constants import HF_HOME

    from twagents.models.embedder import Embedder
    from twagents.models.tokens import count_tokens

    count_tokens("Fills the cache.")
    Embedder().embed_query("Fills the cache.")
    home = tmp_path / "home"
    home.mkdir()
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("XDG", "MPL"))
    }
    tests = str(Path(__file__).parents[1])
    environment = {**kept, "HOME": str(home), "HF_HOME": HF_HOME, "PYTHONPATH": tests}
    line = [*SEALED, sys.executable, "-P", __file__, str(tmp_path / "run")]
    done = subprocess.run(line, env=environment, cwd=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert list(home.rglob("*")) == []
    played = traces(tmp_path / "run")
    assert len(played) == GAMES * len(AGENTS)
    assert [it.end.reason for it in played if it.end.reason] == []
    # A download that failed would have been logged.
    assert not [it for trace in played for it in trace.of(Note) if it.name == "library_warning"]


def _either_model(body):
    langmem = "manage_memory" in tools_of(body)
    return reader(body) if langmem else player(body)


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))] == []
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # A series, so that saving and loading are sealed in too.
    games = [{**RECALL, "count": GAMES, "memory_scope": "series"}]
    settings = experiment(ScriptedServer(_either_model), agents=AGENTS, games=games)
    twagents.run(settings, out=sys.argv[1], workers=1, quiet=True)
