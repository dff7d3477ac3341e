"""The real LangSmith client, against a local server."""

import json
import threading
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playing import experiment, rows, traces

import twagents
from twagents.runner import langsmith_export as export
from twagents.trace.events import Call, End, Start, ToolUse
from twagents.trace.files import Trace

KEY, PROJECT = "lsv2-dummy-key", str(uuid.uuid4())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({} if self.path == "/info" else [])

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.posts.append((self.path.partition("?")[0], body))
        server.keys.add(self.headers["x-api-key"])
        if self.path == "/runs/batch":
            server.awake.wait()
            self.answer({}, server.status)
        else:
            self.answer({"id": PROJECT, "tenant_id": PROJECT, "reference_dataset_id": None})

    def answer(self, payload, status=200):
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class LangSmith(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.posts, self.keys, self.status, self.awake = [], set(), 200, threading.Event()
        self.awake.set()

    def got(self, path):
        return [json.loads(body) for place, body in self.posts if place == path]

    def runs(self):
        return [run for batch in self.got("/runs/batch") for run in batch["post"]]


@pytest.fixture
def smith(monkeypatch):
    server = LangSmith()
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        for name in ("TRACING", "TRACING_V2", "ENDPOINT", "PROJECT"):
            monkeypatch.setenv(f"{prefix}_{name}", "")
    monkeypatch.setenv("LANGCHAIN_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("LANGCHAIN_API_KEY", KEY)
    yield server
    server.awake.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def send_one(tmp_path):
    start = Start(agent="a", contestant="a", suite="s", game="g", cluster="g")
    path = tmp_path / "g.jsonl"
    path.write_bytes(Trace(start, [], End(status="lost")).as_bytes())

    def send():
        told = []
        with export.langsmith_export("run", told.append) as add:
            add(path)
        return "".join(told)

    return send


def test_each_episode_is_one_trace_with_its_calls_and_score(smith, server, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    embedder = {"name": "openai:words", "base_url": server.url}
    settings = experiment(server, agents=["langmem"], embedder=embedder)
    twagents.run(settings, out=tmp_path, quiet=True)

    assert {path for path, _ in smith.posts} == {"/sessions", "/runs/batch", "/feedback"}
    roots = [run for run in smith.runs() if not run.get("parent_run_id")]
    scores = {it["run_id"]: it["score"] for it in smith.got("/feedback")}
    assert len(roots) == len(smith.got("/feedback")) == len(rows(tmp_path)) == 4
    assert 1 in scores.values()
    for trace in traces(tmp_path):
        (root,) = [it for it in roots if it["extra"]["metadata"]["game"] == trace.start.game]
        metadata = root["extra"]["metadata"]
        assert (metadata["agent"], metadata["seed"]) == ("langmem", trace.start.seed)
        assert scores[root["id"]] == trace.end.score
        children = [it for it in smith.runs() if it.get("parent_run_id") == root["id"]]
        children.sort(key=lambda it: it["dotted_order"])
        prompts = [it["inputs"]["messages"] for it in children if it["run_type"] == "llm"]
        assert prompts == [call.messages for call in trace.of(Call)]
    assert smith.keys == {KEY}
    assert not any(KEY.encode() in body for _, body in smith.posts)

    smith.posts.clear()
    twagents.run(settings, out=tmp_path, replay=True, quiet=True)
    assert not smith.posts


@pytest.mark.parametrize(
    ("variables", "sent", "notice"),
    [
        ({}, 0, ""),
        ({"LANGSMITH_TRACING": "True"}, 1, ""),
        ({"LANGCHAIN_TRACING_V2": "true"}, 1, ""),
        ({"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "true"}, 0, "LangSmith is off"),
    ],
)
def test_it_is_on_only_when_the_user_says_so(smith, send_one, monkeypatch, variables, sent, notice):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert send_one().partition(":")[0] == notice
    assert len(smith.runs()) == sent
    assert bool(smith.posts) == bool(sent)


def test_a_refused_upload_is_one_line_and_no_failure(smith, send_one, monkeypatch, caplog):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    smith.status = 401
    assert send_one().startswith("1 of 1 episode(s) may be missing in LangSmith")
    assert not caplog.records


def test_a_server_that_never_answers_is_not_waited_for(smith, send_one, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setattr(export, "LAST_WAIT_SECONDS", 1)
    smith.awake.clear()
    assert "it was too slow" in send_one()
    smith.awake.set()
    for thread in threading.enumerate():
        if "langsmith" in thread.name and thread.name.startswith("twagents"):
            thread.join()


def test_an_episode_past_the_limit_of_a_trace_is_sent_in_parts(smith, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setattr(export, "MOST_RUNS", 4)
    uses = [ToolUse(name=f"tool{index}", arguments="{}", result="") for index in range(7)]
    start = Start(agent="a", contestant="a", suite="s", game="g", cluster="g")
    path = tmp_path / "g.jsonl"
    path.write_bytes(Trace(start, uses, End(status="lost")).as_bytes())
    with export.langsmith_export("run", pytest.fail) as add:
        add(path)
    runs = sorted(smith.runs(), key=lambda run: run["dotted_order"])
    assert list(Counter(run["trace_id"] for run in runs).values()) == [4, 4, 2]
    assert [run["name"] for run in runs if run.get("parent_run_id")] == [use.name for use in uses]
    roots = [run for run in runs if not run.get("parent_run_id")]
    assert [root["name"] for root in roots] == [f"a on g, part {part} of 3" for part in (1, 2, 3)]
    assert len({root["extra"]["metadata"]["thread_id"] for root in roots}) == 1
    assert len(smith.got("/feedback")) == 1, "or its score would count three times"
