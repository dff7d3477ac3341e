"""A failure of the provider's, or ours, is never a result."""

import itertools
import shutil
import threading

import pytest
from playing import RECALL, experiment, forked_command, rows, traces, write
from scripted import DROP, ScriptedServer, completion, is_check, reader

import twagents

THREE = ["baseline", "retrieval", "langmem"]
NO_QUOTA = (429, {"error": {"code": "insufficient_quota", "message": "No credit."}}, {})
SOON = {"retry-after-ms": "10"}


def after(count, fault):
    """Answers `count` requests, and then always fails."""
    numbers = itertools.count(1)
    return lambda body: fault if not is_check(body) and next(numbers) > count else None


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    out, server = tmp_path_factory.mktemp("clean"), ScriptedServer()
    settings = experiment(server, agents=THREE, concurrency=1)
    twagents.run(settings, out=out, workers=1, quiet=True)
    server.close()
    return out, settings


@pytest.mark.slow
def test_mixed_failures_and_two_workers_change_no_result(clean, server, tmp_path):
    numbers, lock, dealt = itertools.count(1), threading.Lock(), []
    faults = [(429, {}, {"Retry-After": "1"}), (500, {}, SOON), (503, {}, SOON), DROP, 3.5]

    def sometimes(body):
        with lock:
            if next(numbers) % 5 == 0:
                dealt.append(faults[len(dealt) % len(faults)])
                return dealt[-1]
        return None

    server.fault = sometimes
    model = server.settings(timeout=3, retries=10)
    twagents.run(experiment(model=model, agents=THREE), out=tmp_path, workers=2, quiet=True)
    assert len(dealt) >= len(faults)
    assert rows(tmp_path) == rows(clean[0])


def test_a_replay_needs_no_server_and_gives_the_same_table(clean, tmp_path):
    out = shutil.copytree(clean[0], tmp_path / "run")
    for path in out.glob("*/*000*.jsonl"):
        path.unlink()
    done = forked_command("run", "--out", out, "--replay", "--workers", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "matches the run" in done.stdout
    assert rows(out) == rows(clean[0])


def test_a_replay_names_an_episode_that_diverges(server, tmp_path):
    twagents.run(experiment(server), out=tmp_path, quiet=True)
    path = next(tmp_path.glob("baseline/*002*.jsonl"))
    edited = path.read_text().replace('"command":"wait"', '"command":"look"', 1)
    path.write_text(edited)
    done = forked_command("run", tmp_path, "--replay", cwd=tmp_path)
    assert done.returncode == 1
    assert "002, repeat 0: after step 0, the step event differs in command" in done.stderr
    assert "1 episode(s) diverged" in done.stderr
    assert path.read_text() == edited


def test_an_outage_gives_errors_which_the_next_run_retries(server, tmp_path):
    server.fault = after(0, DROP)
    file = write(tmp_path, experiment(model=server.settings(retries=1)))
    done = forked_command("run", file, cwd=tmp_path)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert [row["status"] for row in rows(tmp_path / "logs/study")] == ["error"] * RECALL["count"]

    server.fault = lambda body: None
    assert forked_command("run", file, cwd=tmp_path).returncode == 0
    assert {row["status"] for row in rows(tmp_path / "logs/study")} <= {"won", "lost"}


def test_a_long_outage_stops_the_run(server, tmp_path):
    server.fault = after(0, (500, {}, {}))
    settings = experiment(model=server.settings(retries=0), repeats=50, concurrency=2)
    with pytest.warns(RuntimeWarning, match="in a row ended in an error"):
        twagents.run(settings, out=tmp_path, quiet=True)
    assert 20 <= len(rows(tmp_path)) <= 22


def test_an_exhausted_quota_is_not_retried_and_stops_the_run(server, tmp_path):
    refused = []
    server.fault = lambda body: None if is_check(body) else refused.append(body) or NO_QUOTA
    with pytest.warns(RuntimeWarning, match="quota"):
        twagents.run(experiment(server, concurrency=1), out=tmp_path, quiet=True)
    assert len(refused) == 1
    assert [row["status"] for row in rows(tmp_path)] == ["error"]


@pytest.mark.report
def test_no_key_reaches_a_file_even_when_the_server_quotes_it(server, tmp_path, monkeypatch):
    key = "sk-test-0123456789abcdef"
    monkeypatch.delenv("OPENAI_API_KEY")
    (tmp_path / ".env").write_bytes(f"\ufeffOPENAI_API_KEY={key}\r\n".encode())
    server.fault = after(2, (401, {"error": {"message": f"Incorrect API key: {key}"}}, {}))
    done = forked_command("run", write(tmp_path, experiment(server, concurrency=1)), cwd=tmp_path)
    assert done.returncode == 1
    assert "refused the key" in done.stderr
    assert server.keys == {f"Bearer {key}"}
    assert len(rows(tmp_path / "logs/study")) == 3
    files = [path for path in (tmp_path / "logs").rglob("*") if path.is_file()]
    assert not [path for path in files if key.encode() in path.read_bytes()]
    assert key not in done.stdout + done.stderr


def test_a_prompt_past_the_context_is_an_error_that_says_what_to_lower(server, tmp_path):
    server.fault = after(3, (400, {"error": {"code": "context_length_exceeded"}}, {}))
    with pytest.warns(RuntimeWarning, match="1 episode"):
        twagents.run(experiment(server), out=tmp_path, quiet=True)
    (end,) = [trace.end for trace in traces(tmp_path) if trace.end.status == "error"]
    assert "Lower window" in end.reason


def test_missing_usage_is_unknown_and_still_uses_up_a_budget(server, tmp_path):
    server.model = lambda body: completion(body, reader(body), usage=None)
    settings = experiment(server, budget={"tokens": 200}, concurrency=1)
    with pytest.warns(RuntimeWarning, match="budget"):
        twagents.run(settings, out=tmp_path, quiet=True)
    assert {row["input_tokens"] for row in rows(tmp_path)} == {""}


def test_a_budget_in_dollars_stops_cleanly_and_a_higher_one_continues(server, tmp_path):
    model = server.settings(prices={"input": 1000, "output": 2000})
    settings = experiment(model=model, budget={"dollars": 0.2}, concurrency=1)
    with pytest.warns(RuntimeWarning, match="budget is used up"):
        twagents.run(settings, out=tmp_path, quiet=True)
    assert len(rows(tmp_path)) == len(server.requests) == 2

    twagents.run(settings | {"budget": {"dollars": 5}}, out=tmp_path, quiet=True)
    assert len(rows(tmp_path)) == len(server.requests) == RECALL["count"]
    owed = sum(it["prompt_tokens"] * 0.001 + it["completion_tokens"] * 0.002 for it in server.usage)
    assert sum(float(row["dollars"]) for row in rows(tmp_path)) == pytest.approx(owed)


TROUBLE = """
import os, signal, time
from pathlib import Path

class Trouble:
    def __init__(self, how, marks, times):
        self.how, self.marks, self.times = how, Path(marks), times

    def observe(self, step):
        pass

    def act(self, situation):
        if len(list(self.marks.iterdir())) < self.times:
            (self.marks / str(os.getpid())).touch()
            if self.how == "hang":
                time.sleep(3600)
            os.kill(os.getpid(), getattr(signal, self.how))
        return situation.commands[0]
"""


def troubled(folder, how, times):
    (folder / "trouble.py").write_text(TROUBLE)
    (folder / "marks").mkdir()
    options = {"how": how, "marks": str(folder / "marks"), "times": times}
    agents = [{"name": f"{folder}/trouble.py:Trouble", **options}, "walkthrough"]
    return experiment(agents=agents, games=[RECALL | {"count": 1}], stall_seconds=4)


@pytest.mark.parametrize("how", ["SIGKILL", "SIGSTOP", "hang"])
def test_a_worker_that_dies_or_hangs_costs_a_retry(how, tmp_path):
    twagents.run(troubled(tmp_path, how, 1), out=tmp_path / "run", quiet=True)
    assert len(list((tmp_path / "marks").iterdir())) == 1
    assert [row["status"] in ("won", "lost") for row in rows(tmp_path / "run")] == [True, True]


def test_an_episode_that_always_kills_its_worker_is_an_error_and_spares_the_others(tmp_path):
    with pytest.warns(RuntimeWarning, match="1 episode"):
        twagents.run(troubled(tmp_path, "SIGKILL", 99), out=tmp_path / "run", quiet=True)
    statuses = {row["agent"]: row["status"] for row in rows(tmp_path / "run")}
    assert statuses == {"Trouble": "error", "walkthrough": "won"}
