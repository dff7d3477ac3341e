"""One memory scores the same as a plain class, async, in another Python, and behind MCP."""

import csv
import json
import shutil
import socket
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
import yaml
from playing import rows, traces, write

import twagents
from twagents.conformance import check_memory
from twagents.trace.events import Remember

pytestmark = [pytest.mark.extra("mcp"), pytest.mark.report]
WAYS = Path(__file__).with_name("ways")
KEY = "sk-MARK-0123456789"
BARE = f"""
import importlib.util, words
assert not importlib.util.find_spec("pydantic"), "imported in an environment that is not bare"

class Bare(words.Plain):
    def __init__(self, top_k: int, api_key: str):
        assert api_key == "sk-" + {KEY[3:]!r}
        super().__init__(top_k)
"""
AGENTS = {
    "plain": {"name": "words.py:Plain", "top_k": 3},
    "async": {"name": "words.py:Async", "top_k": 3},
    "bare": {
        "name": "bare.py:Bare",
        "python": "sk-learn-env/bin/python",
        "top_k": 3,
        "api_key": KEY,
    },
    "mcp": {
        "name": "mcp",
        "store": {"tool": "add", "arguments": {"user": "{scope}", "text": "{text}"}},
        "search": {
            "tool": "find",
            "arguments": {"user": "{scope}", "query": "{query}", "top_k": 3},
        },
    },
    "sessions": {"name": "words.py:Sessions", "top_k": 3},
    "async_sessions": {"name": "words.py:AsyncSessions", "top_k": 3},
}
AGENTS["apart_sessions"] = AGENTS["async_sessions"] | {"python": AGENTS["bare"]["python"]}
AGENTS["mcp_sessions"] = AGENTS["mcp"] | {
    "store": {
        "tool": "add_messages",
        "arguments": {"user": "{scope}", "messages": [{"role": "{role}", "content": "{text}"}]},
        "per_step": "messages",
    },
    "flush": {"tool": "index", "arguments": {"user": "{scope}"}},
}


def history(place):
    things = ["key", "map", "lamp", "café bill", "{query} note", "rope"]
    lines = [{"id": it, "text": f"The {it} is in {place} {n}."} for n, it in enumerate(things)]
    lines += [{"text": "Nothing more happens today."}]
    lines += [{"question": f"Where is the {it} now?", "evidence": [it]} for it in things]
    lines += [{"question": "What ties things?", "evidence": ["rope"]}]
    return "\n".join(map(json.dumps, lines))


@pytest.fixture(scope="module")
def agents():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    line = [sys.executable, "-B", WAYS / "words_server.py", str(address[1])]
    with subprocess.Popen(line) as server:
        try:
            while not is_listening(address):
                assert server.poll() is None
                time.sleep(0.1)
            url = {"url": f"http://127.0.0.1:{address[1]}/mcp"}
            yield {label: it | url if it["name"] == "mcp" else it for label, it in AGENTS.items()}
        finally:
            server.kill()


def is_listening(address):
    with socket.socket() as client:
        return client.connect_ex(address) == 0


@pytest.fixture(scope="module")
def study(tmp_path_factory, agents):
    folder = tmp_path_factory.mktemp("ways") / "study"
    shutil.copytree(WAYS, folder)
    (folder / "bare.py").write_text(BARE)
    venv.create(folder / "sk-learn-env", symlinks=True)
    for place in ("box", "drawer"):
        (folder / f"{place}.jsonl").write_text(history(place))
    settings = {
        "model": "none",
        "memory_tokens": [20, 128],
        "concurrency": 1,
        "agents": [it | {"label": label} for label, it in agents.items()],
        "games": [{"suite": "histories", "path": "*.jsonl"}],
    }
    twagents.run(write(folder, settings), out=folder / "run")
    return folder


def test_each_way_in_gives_the_same_questions(study):
    assert {it["status"] for it in rows(study / "run")} == {"finished"}
    by_agent = {label: [] for label in AGENTS}
    with (study / "run/questions.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            by_agent[row["agent"]].append(row | {"agent": "", "label": ""})
    assert len(by_agent["plain"]) == 28
    assert {it["recalled"] for it in by_agent["plain"]} == {"True", "False"}
    assert by_agent == dict.fromkeys(AGENTS, by_agent["plain"])


@pytest.mark.parametrize("label", AGENTS)
def test_each_way_in_gets_a_session_in_one_call_only_if_it_asks(label, study):
    expected = [7] if label.endswith("sessions") else [1] * 7
    assert [it.steps for it in traces(study / "run", label)[0].of(Remember)] == expected


@pytest.mark.parametrize("label", AGENTS)
def test_check_memory_takes_each_way_in(label, agents, study, monkeypatch):
    monkeypatch.chdir(study)
    options = dict(agents[label])
    assert check_memory(options.pop("name"), options) is None


def test_the_record_holds_relative_paths_and_no_key(study):
    agents = yaml.safe_load((study / "run/experiment.yaml").read_text())["agents"]
    assert (agents[2]["python"], agents[3]["cwd"]) == ("../sk-learn-env/bin/python", "..")
    files = filter(Path.is_file, (study / "run").rglob("*"))
    assert [it for it in files if KEY.encode() in it.read_bytes()] == []


def test_a_moved_run_continues_from_its_folder_until_a_source_changes(study, tmp_path, monkeypatch):
    monkeypatch.setenv("TWAGENTS_BARE_API_KEY", KEY)
    moved = shutil.copytree(study, tmp_path / "moved", symlinks=True)
    next((moved / "run").glob("**/bare*/*.jsonl*")).unlink()
    twagents.run(moved / "run")
    assert rows(moved / "run") == rows(study / "run")
    twagents.run(moved / "run", agents=["bare"], replay=True)
    (moved / "word_rank.py").write_text("def ranked(texts, query): return texts")
    with pytest.raises(twagents.InputError, match=r"word_rank\.py"):
        twagents.run(moved / "run", agents=["bare"])
