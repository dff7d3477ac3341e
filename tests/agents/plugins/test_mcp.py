"""An MCP server's episodes stay apart, and none of its failures passes for an empty recall."""

import json
import runpy
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from twagents import InputError, Situation, Step
from twagents.agents.spec import find_agent
from twagents.conformance import check_memory
from twagents.runner.playing.failures import CrashError, ServiceError, ask, reason_for
from twagents.trace.recorder import Recorder

pytestmark = pytest.mark.extra("mcp")
MOCK = str(Path(__file__).with_name("ways") / "mock_mcp.py")
STORE = {"tool": "add", "arguments": {"text": "{text}"}}
SEARCH = {"tool": "find", "arguments": {"query": "{query}"}, "results": "found.text"}
LOCAL = {"command": [sys.executable, "-S", MOCK], "env": {"NOTES": "{scratch}/notes"}}
BY_USER = {
    "store": STORE
    | {"arguments": {"text": "{text}", "user": "{scope}", "step": "{step}", "time": "{time}"}},
    "search": SEARCH | {"arguments": {"query": "{query}", "user": "{scope}"}},
}


def opened(address=LOCAL, **options):
    spec = find_agent("mcp", None, {"store": STORE, "search": SEARCH, **address, **options})
    return closing(spec.factory.load()(Recorder(), **spec.options))


def recall(memory, query):
    return ask(SimpleNamespace(failure=None), lambda: memory.recall(Situation(query, "")))


@pytest.fixture
def remote():
    answer = runpy.run_path(MOCK)["answer"]
    state = SimpleNamespace(notes=[], status=200, keys=set())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.keys.add(self.headers["Authorization"])
            if not state.status:
                return
            replies = "id" in request and state.status == 200
            body = json.dumps(answer(request, state.notes)).encode() if replies else b""
            self.send_response(state.status if "id" in request else 202)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        state.address = {"url": f"http://127.0.0.1:{http.server_port}/mcp"}
        yield state
        http.shutdown()


def test_a_running_server_keeps_episodes_apart_by_scope(remote, monkeypatch):
    monkeypatch.setenv("NOTES_TOKEN", "abc")
    options = remote.address | BY_USER | {"headers": {"Authorization": "Bearer ${NOTES_TOKEN}"}}
    assert find_agent("mcp", None, options).recorded_options()[1] == {}
    check_memory("mcp", options)
    with opened(options) as memory:
        assert recall(memory, "sextant") == []
        memory.remember(Step(7, None, "{scope} ${NOTES_TOKEN}"))
    assert remote.notes[-1] | {"user": ""} == {
        "text": "{scope} ${NOTES_TOKEN}",
        "step": 7,
        "user": "",
    }
    assert remote.keys == {"Bearer abc"}


def test_a_shared_store_is_refused(remote, tmp_path):
    with pytest.raises(InputError, match="all episodes would share"):
        opened(remote.address)
    assert remote.keys == set()
    ignores_scope = remote.address | {"headers": {"X-User": "{scope}"}}
    saves_at_exit = LOCAL | {"env": {"NOTES": str(tmp_path / "notes")}}
    for address in (ignores_scope, saves_at_exit):
        with pytest.raises(InputError, match="one episode found what another had stored"):
            opened(address)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": None}, "`command` or its `url`"),
        ({"command": "./no-server --stdio"}, "no-server cannot be started"),
        ({"env": {"NOTES": "${NOT_SET_ANYWHERE}"}}, "set NOT_SET_ANYWHERE"),
        ({"store": STORE | {"tool": "ad"}}, 'Did you mean "add"'),
        ({"store": STORE | {"arguments": {"text": "{txt}"}}}, 'Did you mean "text"'),
        ({"store": STORE | {"arguments": {"text": {"text": None}}}}, "in quotes"),
        ({"search": SEARCH | {"arguments": {"query": "a", "limt": 1}}}, 'Did you mean "limit"'),
        ({"search": SEARCH | {"arguments": {}}}, "needs the argument query"),
        ({"search": SEARCH | {"results": "found.body"}}, 'expected the key "body"'),
        ({"search": BY_USER["search"]}, "did not find a sentence"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        opened(**options)


def test_a_tools_error_is_never_an_empty_recall():
    before = set(psutil.Process().children())
    with opened() as memory:
        for query, kind, reason in [
            ("fail on a bad index", CrashError, "bad index"),
            ("prose", CrashError, "Not ready"),
            ("fail with HTTP 429", ServiceError, "429"),
            ("exit", ServiceError, "out of luck"),
        ]:
            with pytest.raises(kind) as failure:
                recall(memory, query)
            assert reason in reason_for(failure.value)[0]
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("status", "kind"), [(503, ServiceError), (0, ServiceError), (400, CrashError)]
)
def test_a_passing_fault_of_a_running_server_is_no_crash(remote, status, kind):
    with opened(remote.address | BY_USER) as memory:
        remote.status = status
        with pytest.raises(kind):
            recall(memory, "key")
    with pytest.raises(kind):
        ask(SimpleNamespace(failure=None), lambda: opened(remote.address | BY_USER))
