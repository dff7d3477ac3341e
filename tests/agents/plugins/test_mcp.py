"""An MCP server's episodes stay apart, and none of its failures passes for an empty recall."""

import base64
import gzip
import json
import re
import runpy
import shlex
import sys
import threading
import time
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from playing import experiment, forked_command, traces, write

from twagents import InputError, Situation, Step, run
from twagents.agents.spec import find_agent
from twagents.conformance import check_memory
from twagents.runner.playing.failures import CrashError, ServiceError, ask, reason_for
from twagents.trace.events import Note, Recall, Remember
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
CHAT = {
    "name": "session {session} from step {step}",
    "messages": [{"text": "{text}", "role": "{role}", "time": "{time}"}],
}
STORE_MANY = {"tool": "add_many", "arguments": {"user": "{scope}", "chat": CHAT}}
BY_SESSION = BY_USER | {"store": STORE_MANY | {"per_step": "chat.messages"}}


def opened(address=LOCAL, recorder=None, **options):
    spec = find_agent("mcp", None, {"store": STORE, "search": SEARCH, **address, **options})
    return closing(spec.factory.load()(recorder or Recorder(), **spec.options))


def guarded(call):
    return ask(SimpleNamespace(failure=None), call)


def recall(memory, query):
    return guarded(lambda: memory.recall(Situation(query, "")))


def saying(text, **more):
    return {"result": {"content": [{"type": "text", "text": text}], **more}}


@pytest.fixture
def remote():
    """`reply(tool, arguments)` may give a result or an error in place of the mock's own."""
    answer = runpy.run_path(MOCK)["answer"]
    state = SimpleNamespace(notes=[], status=200, keys=set(), streams=False)
    state.reply = lambda tool, arguments: None

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.keys.add(self.headers["Authorization"])
            state.request = f"{self.path} {self.headers}"
            if not state.status:
                return
            body = ""
            if "id" in request and state.status == 200:
                params = request.get("params", {})
                own = "name" in params and state.reply(params["name"], params["arguments"])
                frame = {"jsonrpc": "2.0", "id": request["id"]}
                body = json.dumps(frame | own if own else answer(request, state.notes))
            self.send_response(state.status if "id" in request else 202)
            kind = "text/event-stream" if state.streams else "application/json"
            self.send_header("Content-Type", kind)
            self.send_header("Mcp-Session-Id", "one")
            self.end_headers()
            self.wfile.write((f"data: {body}\n\n" if state.streams else body).encode())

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
        ({"store": STORE_MANY | {"per_step": "messages"}}, '"messages" is no list'),
        ({"store": STORE_MANY | {"per_step": "chat.name"}}, '"chat.name" is no list'),
        (
            {"store": {"tool": "add", "arguments": {"text": "{text}", "a": []}, "per_step": "a"}},
            'Move it into the list "a"',
        ),
        ({"flush": {"tool": "indx"}}, 'flush: .*Did you mean "index"'),
        ({"flush": {"tool": "index", "arguments": {"user": "{text}"}}}, "flush: no field"),
        ({"search": SEARCH | {"arguments": {}}}, "needs the argument query"),
        ({"search": SEARCH | {"results": "found.body"}}, 'expected the key "body"'),
        ({"search": BY_USER["search"]}, "did not find a sentence"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message, monkeypatch):
    monkeypatch.setattr("twagents.agents.plugins.mcp.trial._SECONDS_TO_INDEX", 0.1)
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
    ("status", "kind"),
    [(503, ServiceError), (0, ServiceError), (404, ServiceError), (400, CrashError)],
)
def test_a_passing_fault_of_a_running_server_is_no_crash(remote, status, kind):
    with opened(remote.address | BY_USER) as memory:
        remote.status = status
        with pytest.raises(kind):
            recall(memory, "key")
    with pytest.raises(kind):
        ask(SimpleNamespace(failure=None), lambda: opened(remote.address | BY_USER))


def test_a_refused_key_is_named_as_the_cause(remote):
    remote.status = 401
    with pytest.raises(ServiceError) as failure:
        guarded(lambda: opened(remote.address | BY_USER))
    assert "HTTP 401" in reason_for(failure.value)[0].strip().splitlines()[-1]


def test_the_reason_for_a_task_groups_failure_ends_with_its_innermost_cause():
    def fail():
        raise ExceptionGroup("outer", [ExceptionGroup("inner", [TimeoutError("too slow")])])

    with pytest.raises(ServiceError) as failure:
        guarded(fail)
    assert reason_for(failure.value)[0].strip().endswith("TimeoutError: too slow")


def test_each_way_to_report_a_failure_is_one_in_a_write_and_in_a_search(remote):
    failures = [
        (saying('{"success": false, "error": "rate limit exceeded"}'), ServiceError),
        (saying('{"status": "error", "message": "Quota used up"}'), ServiceError),
        (saying("Done.", structuredContent={"ok": False}), CrashError),
        (saying("Error adding to memory: request timed out"), ServiceError),
        (saying("Rate limit exceeded"), ServiceError),
        (saying("Error: no valid memory provider is set"), CrashError),
        ({"error": {"code": -32603, "message": "Rate limit exceeded"}}, ServiceError),
        ({"error": {"code": -32000, "message": "No valid session ID"}}, ServiceError),
        ({"error": {"code": -32602, "message": "text must be a list"}}, CrashError),
    ]
    for results in ("found.text", ""):
        search = BY_USER["search"] | {"results": results}
        remote.reply = lambda *call: None
        with opened(remote.address | BY_USER, search=search) as memory:
            for reply, kind in failures:
                remote.reply = lambda *call, reply=reply: reply
                with pytest.raises(kind):
                    guarded(lambda: memory.remember(Step(0, None, "The connection is down.")))
                with pytest.raises(kind):
                    recall(memory, "key")


def test_a_step_that_speaks_of_a_failure_is_none(remote):
    texts = ["Error: the connection timed out.", '{"success": false, "error": "rate limit"}']
    with opened(remote.address | BY_USER, search=BY_USER["search"] | {"results": ""}) as memory:
        for text in texts:
            for reply in (text, f"Stored {text}", '{"error": null}', '{"failed": 0}'):
                remote.reply = lambda *call, reply=reply: saying(reply)
                memory.remember(Step(0, None, text))
            remote.reply = lambda *call, text=text: saying(text)
            assert recall(memory, "key") == [text]


@pytest.mark.parametrize("results", ["found.text", ""])
def test_a_servers_own_words_for_no_match_are_an_empty_result(remote, results):
    def reply(tool, arguments):
        own = [it for it in remote.notes if it["user"] == arguments["user"]]
        if tool == "find" and not any(arguments["query"] in it["text"] for it in own):
            return saying(f"Nichts gefunden zu {arguments['query']}.")
        return None

    remote.reply = reply
    with opened(
        remote.address | BY_USER, search=BY_USER["search"] | {"results": results}
    ) as memory:
        assert recall(memory, "sextant") == []


def test_the_usual_words_for_no_match_are_an_empty_result(remote):
    with opened(remote.address | BY_USER) as memory:
        for reply in [
            saying("No relevant memories found."),
            saying("I couldn't find any results for that."),
            saying("No matches.", isError=True),
            saying('{"success": false, "error": "No memories found"}'),
            saying('{"found": null}'),
        ]:
            remote.reply = lambda *call, reply=reply: reply
            assert recall(memory, "memories") == []


def test_a_large_result_is_read_from_an_event_stream(remote):
    remote.streams, text = True, "key " * 300_000
    with opened(remote.address | BY_USER) as memory:
        remote.reply = lambda *call: saying(json.dumps({"found": [{"text": text}]}))
        assert recall(memory, "key") == [text]


def index_slowly(remote):
    """Each step takes 50 ms, one after another."""
    queue = []

    def reply(tool, arguments):
        now = time.monotonic()
        if tool == "find":
            remote.notes[:] = [note for due, note in queue if due <= now]
            return None
        for note in arguments["chat"]["messages"] if tool == "add_many" else [arguments]:
            due = max([now, *(due for due, _ in queue)]) + 0.05
            queue.append((due, note | {"user": arguments["user"]}))
        return saying("Queued.")

    remote.reply = reply


@pytest.mark.parametrize("options", [BY_USER, BY_SESSION], ids=["steps", "sessions"])
def test_waiting_for_a_background_index_counts_as_remembering(remote, options, tmp_path):
    index_slowly(remote)
    lines = [{"id": number, "text": f"Lamp {number} is lit."} for number in range(30)]
    lines += [{"text": "Lamp 1"}]  # A search for it finds an early step at once.
    lines += [{"question": f"Is lamp {number} lit?", "evidence": [number]} for number in (29, 0)]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    agents = [{"name": "mcp", **remote.address, **options}]
    games = [{"suite": "histories", "path": str(tmp_path / "log.jsonl")}]
    settings = experiment(model="none", agents=agents, games=games)
    run(settings, out=tmp_path / "run", workers=1, quiet=True)
    (trace,) = traces(tmp_path / "run", "mcp")
    assert [len(it.items) for it in trace.of(Recall)] == [30, 30]
    assert sum(it.seconds for it in trace.of(Remember)) > 1.4
    assert max(it.seconds for it in trace.of(Recall)) < 0.7
    assert "step_not_found" not in [it.name for it in trace.of(Note)]


def test_a_session_is_one_call_with_each_steps_role_and_time(remote):
    calls = []
    with opened(remote.address | BY_SESSION) as memory:
        remote.reply = lambda tool, arguments: calls.append(arguments.get("chat"))
        memory.remember_many(
            [
                Step(4, None, "Hello {role}.", time="2024-05-08", role="assistant", session="a"),
                Step(5, None, "Rain.", session="a"),
            ]
        )
        messages = [
            {"text": "Hello {role}.", "role": "assistant", "time": "2024-05-08"},
            {"text": "Rain.", "role": "user"},
        ]
        assert calls == [{"name": "session a from step 4", "messages": messages}]


def test_a_session_that_is_refused_for_a_repeat_is_a_failure(remote):
    steps = [Step(0, None, "Thanks."), Step(1, None, "The key is in the jar.")]
    with opened(remote.address | BY_SESSION) as memory:
        memory.remember_many(steps[:1])
        remote.reply = lambda *call: saying('{"success": false, "reason": "duplicate"}')
        memory.remember_many(steps[:1] * 2)
        with pytest.raises(CrashError):
            guarded(lambda: memory.remember_many(steps))


def test_a_failure_of_the_flush_tool_is_reported(remote):
    flush = {"tool": "index", "arguments": {"user": "{scope}"}}
    with opened(remote.address | BY_USER, flush=flush) as memory:
        memory.flush()
        remote.reply = lambda *call: saying('{"success": false, "error": "timed out"}')
        with pytest.raises(ServiceError) as failure:
            guarded(memory.flush)
    assert "index failed" in reason_for(failure.value)[0]


def test_only_a_write_that_was_accepted_and_lost_is_noted(remote):
    for reply, expected in [(None, []), (saying("Stored."), [{"step": 7}])]:
        recorder = Recorder()
        with opened(remote.address | BY_USER, recorder) as memory:
            remote.reply = lambda tool, arguments, reply=reply: tool == "add" and reply
            memory.remember(Step(7, None, "Ana:\nThe key is in the jar."))
        notes = [it for it in recorder.events if isinstance(it, Note)]
        assert [it.data for it in notes if it.name == "step_not_found"] == expected


def contents(path):
    """A file's bytes, and whatever is packed in them."""
    data = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return data + b"".join(map(archive.read, archive.namelist()))
    packed = (
        [data]
        if path.suffix == ".gz"
        else map(base64.b64decode, re.findall(rb"H4sI[\w+/=]+", data))
    )
    return data + b"".join(map(gzip.decompress, packed))


@pytest.mark.report
def test_no_secret_reaches_a_file_or_the_terminal_though_the_server_echoes_it(remote, tmp_path):
    def reply(tool, arguments):
        said = f"{remote.request} {remote.notes[-1:]}"
        if arguments.get("query") == "echo":
            return {"error": {"code": -32603, "message": said}}
        if arguments.get("query") == "Where?":
            return saying(json.dumps({"found": [{"text": said}]}))
        return "lost" in arguments.get("text", "") and saying("Stored.")

    remote.reply = reply
    (tmp_path / ".env").write_text("MY_PAT=MARK/+one\nSHORT=MARKa\nWHO=MARK-who\n")
    for name, question in (("echoed", "echo"), ("recalled", "Where?")):
        lines = [{"id": "a", "text": "The key is lost."}, {"question": question, "evidence": ["a"]}]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    flags = ["--api-key", "MARK flag", "--token=MARK-equals", "-k", "MARK7f3a9c21d", "${SHORT}"]
    flags += ["--header", "X-Api-Key: MARK-header", "postgres://ana:MARK-db@db.invalid/notes"]
    env = LOCAL["env"] | {"LOGIN": "MARK-literal", "A": "${MY_PAT}", "API_KEY": "MARK-named"}
    arguments = BY_USER["store"]["arguments"] | {"auth": {"id": "${WHO}", "key": "MARK-argument"}}
    shared = {"name": "mcp", **BY_USER, "store": STORE | {"arguments": arguments}}
    address = remote.address["url"].replace("//", "//ana:MARK-password@")
    agents = [
        shared | {"label": "list", "command": LOCAL["command"] + flags, "env": env},
        shared | {"label": "string", "command": shlex.join(LOCAL["command"] + flags), "env": env},
        shared | {"label": "http", "url": f"{address}/MARK8e41b07c/?code=MARK-query&u=${{WHO}}"},
    ]
    agents[2]["headers"] = {"X-Pat": "${MY_PAT}", "Cookie": "a=MARK-cookie; b=1"}
    games = [{"suite": "histories", "path": ["echoed.jsonl", "recalled.jsonl"]}]
    study = write(tmp_path, experiment(model="none", agents=agents, games=games))

    done = forked_command("run", study, "--out", "run", "--workers", 1, cwd=tmp_path)

    printed = " ".join((done.stdout + done.stderr).split())
    held = {path.name: contents(path) for path in (tmp_path / "run").rglob("*") if path.is_file()}
    held["terminal"] = printed.encode()
    marks = re.compile(rb"MARK|" + base64.b64encode(b"ana:MARK-pas"))
    assert {name: found[0] for name, data in held.items() if (found := marks.search(data))} == {}
    assert all(f"${name}".encode() in held["report.html"] for name in ("MY_PAT", "SHORT", "WHO"))
    assert "an MCP server did not find a step" in printed
