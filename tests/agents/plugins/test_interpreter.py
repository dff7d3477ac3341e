"""A plug-in in another interpreter gets what any plug-in gets, and fails as any does."""

import sys
import venv
import warnings
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from playing import RECALL, experiment, traces

from twagents import InputError, Recalled, Situation, Step, run
from twagents.agents.plugins.fingerprint import source_digests
from twagents.agents.plugins.interpreter.process import Process
from twagents.agents.spec import find_agent, memory_of
from twagents.conformance import check_memory
from twagents.runner.planning.experiment import parse_experiment
from twagents.runner.playing.failures import CrashError, ServiceError, ask, reason_for
from twagents.runner.playing.player import Player

PLUGINS = """
import asyncio, dataclasses, enum, json, os, socket, subprocess, sys, time, urllib.request
from pathlib import Path
from typing import Literal, Optional
import only_there
from twagents import InputError, Recalled, Situation, Step

class Order(enum.Enum):
    NEW = "new"

@dataclasses.dataclass
class Index:
    file: Path

class Notes:
    def __init__(self, top_k: int = 5, mode: Literal["a", "b"] = "a", order: Order = Order.NEW,
                 index: Optional[Index] = None, sizes: "tuple[int, ...]" = (), code=""):
        self.items, self.loop = [], None
        self.given = [top_k, order, index, sizes]
    async def remember(self, step):
        print("[not, json", flush=True)
        assert self.loop in (None, asyncio.get_running_loop())
        self.loop = asyncio.get_running_loop()
        self.items.append(Recalled(step.as_text(), (step.number,)))
    def recall(self, situation):
        return eval(situation.goal[1:]) if situation.goal[0] == "!" else self.items
    def contents(self):
        yield from self.items
    def save(self, folder):
        (folder / "notes").write_text(json.dumps([it.text for it in self.items]))
    async def load(self, folder):
        self.items = json.loads((folder / "notes").read_text())

class Served(Notes):
    def __init__(self, gateway, scratch, seed, scope, recorder):
        key = {"Authorization": "Bearer " + gateway.api_key}
        body = json.dumps({"messages": [{"role": "user", "content": "Hello"}]}).encode()
        url = gateway.base_url + "/chat/completions"
        urllib.request.urlopen(urllib.request.Request(url, body, key))
        self.file = scratch / "closed"
        recorder.note("built", seed=seed, scope=scope)
    def close(self):
        self.file.touch()

class Embeds(Notes):
    def __init__(self, gateway):
        super().__init__()
        key = {"Authorization": "Bearer " + gateway.api_key}
        url = gateway.base_url + "/embeddings"
        urllib.request.urlopen(urllib.request.Request(url, b'{"input": "a map"}', key))

class Sessions:
    remark = "no extraction"
    def __init__(self):
        self.calls = []
    def remember_many(self, steps):
        self.calls.append(repr(steps))
    async def flush(self):
        self.calls.append("flush")
    def recall(self, situation):
        return [Recalled(it, (1,), "a stamp of its own") for it in (*self.calls, repr(situation))]

def embedding(embedder): ...

class ReadTimeout(Exception): ...
class Busy(Exception):
    status_code = 503

def throw(error, cause=None):
    raise error from cause
"""
HEALTHY = SimpleNamespace(failure=None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interpreter")
    venv.create(folder / "env", symlinks=True)
    (next(folder.glob("env/lib/*/site-packages")) / "only_there.py").touch()
    (folder / "notes.py").write_text(PLUGINS)
    return folder


def found(folder, name="Notes", **options):
    python = str(folder / "env/bin/python")
    return find_agent(f"{folder}/notes.py:{name}", None, {"python": python, **options})


@pytest.fixture(scope="module")
def notes(folder):
    return found(folder, top_k="3", order="new", index={"file": "x"}, sizes=[1], code="sk-MARK-123")


def opened(spec):
    return closing(spec.factory.load()(**spec.options))


def evaluate(memory, expression):
    return ask(HEALTHY, lambda: memory.recall(Situation(f"!{expression}", "")))


def test_it_passes_the_check_with_async_methods_contents_save_and_load(folder):
    assert check_memory(f"{folder}/notes.py:Notes", {"python": folder / "env/bin/python"}) is None


def test_options_and_situations_arrive_as_typed_and_on_no_command_line(notes):
    now = Situation("![repr(situation)]", "é", ("go",), (Step(1, "a", "b", True, "2026"),), (), 9)
    with opened(notes) as memory:
        assert memory.recall(now) == [repr(now)]
        given = "[3, <Order.NEW: 'new'>, Index(file=PosixPath('x')), (1,)]"
        assert evaluate(memory, "[repr(self.given)]") == [given]
        assert evaluate(memory, "[Recalled('a', (2,))]") == [Recalled("a", (2,))]
        process = psutil.Process(int(evaluate(memory, "[str(os.getpid())]")[0]))
        assert "MARK" not in f"{process.cmdline()} {process.environ()}"


def test_sessions_roles_and_times_arrive_as_they_are(folder):
    steps = [Step(n, None, "é", True, "2024-05-08", "user", "a") for n in range(2)]
    now = Situation("When?", "When?", window=(steps[1],), is_question=True, time="2024-06-01")
    spec = found(folder, "Sessions")
    with opened(spec) as memory:
        memory.remember_many(steps)
        memory.flush()
        items = memory.recall(now)
    assert items == [Recalled(it, (1,)) for it in (repr(steps), "flush", repr(now))]
    assert (spec.needs.by_session, found(folder).needs.by_session) == (True, False)


def test_its_remark_stands_beside_its_name_in_the_tables(folder, tmp_path):
    entry = {"name": f"{folder}/notes.py:Sessions", "python": str(folder / "env/bin/python")}
    settings = experiment(model="none", agents=[entry], games=[RECALL | {"count": 1}])
    results = run(settings, out=tmp_path, workers=1, quiet=True)
    assert set(results.episodes["remark"]) == {"no extraction"}


def test_services_reach_it(folder, offer, server):
    services = offer()
    memory_of(found(folder, "Served").build(services)).close()
    call, note = services.recorder.events
    assert call.messages == [{"role": "user", "content": "Hello"}]
    assert note.data == {"seed": services.seed, "scope": services.scope}
    assert (services.scratch / "closed").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topk": 1}, 'Did you mean "top_k"'),
        ({"top_k": True}, "top_k: should be a valid integer"),
        ({"mode": "c"}, "mode: should be 'a' or 'b'"),
        ({"order": "old"}, "order: 'old' is not a valid Order"),
        ({"code": len}, "code: only values that YAML can hold"),
        ({"name": "embedding"}, "`embedder` cannot reach another interpreter. Ask for `gateway`"),
        ({"name": "Nots"}, "has no attribute 'Nots'"),
        ({"python": "no/python"}, r"no/python cannot be run \(No such file"),
        ({"python": sys.executable}, "No module named 'only_there'"),
    ],
)
def test_bad_settings_are_refused_before_the_run(folder, options, message):
    with pytest.raises(InputError, match=message):
        found(folder, **options)


def test_its_errors_are_told_apart_like_any_plugins(notes):
    errors = {
        "KeyError('x')": CrashError,
        "asyncio.CancelledError()": CrashError,
        "SystemExit(1)": CrashError,
        "BrokenPipeError()": ServiceError,
        "socket.gaierror()": ServiceError,
        "Busy()": ServiceError,
        "RuntimeError(), ReadTimeout()": ServiceError,
        "InputError('no such index')": InputError,
    }
    with opened(notes) as memory:
        for error, kind in errors.items():
            with pytest.raises(kind):
                evaluate(memory, f"throw({error})")
        with pytest.raises(CrashError) as crash:
            evaluate(memory, "1 / 0")
    reason = reason_for(crash.value)[0]
    assert "notes.py" in reason and reason.endswith("ZeroDivisionError: division by zero\n")


def test_its_death_is_an_error_even_if_a_fork_holds_the_pipe(notes):
    with opened(notes) as memory:
        fork = psutil.Process(int(evaluate(memory, "[str(os.fork() or time.sleep(60))]")[0]))
        with pytest.raises(ServiceError) as crash:
            evaluate(memory, "os._exit(7)")
    fork.kill()  # In a run, the worker does that.
    assert "ended with 7" in reason_for(crash.value)[0]


def test_closing_ends_it_and_what_it_started(notes):
    with opened(notes) as memory:
        pids = evaluate(memory, "map(str, [os.getpid(), subprocess.Popen(['sleep', '60']).pid])")
        processes = [psutil.Process(int(it)) for it in pids]
    alive = psutil.wait_procs(processes, timeout=2)[1]
    assert [it for it in alive if it.status() != psutil.STATUS_ZOMBIE] == []


def test_starting_and_ending_it_are_not_on_the_episodes_clock(notes, offer, monkeypatch):
    services, ticks = offer(), []
    monkeypatch.setattr(
        "twagents.models.embedding_meter.time", SimpleNamespace(perf_counter=lambda: len(ticks))
    )
    for name, real in (("__init__", Process.__init__), ("close", Process.close)):
        monkeypatch.setattr(Process, name, lambda *it, real=real: ticks.append(real(*it)))
    setup = SimpleNamespace(instructions="", embedder=None)
    player = Player(notes, setup, services.meter, services.recorder)
    player.build(services.scratch, 0, "scope", services.secrets)
    assert (player.close(), len(ticks), services.meter.clock()) == ("", 2, 0)


def test_a_package_that_only_its_environment_has_is_fingerprinted_and_guarded(folder):
    package = next(folder.glob("env/lib/*/site-packages")) / "shelf"
    package.mkdir()
    (package / "__init__.py").write_text("from .core import Notes")
    (package / "core.py").write_text(PLUGINS)
    spec = find_agent("shelf:Notes", None, {"python": str(folder / "env/bin/python")})
    assert list(source_digests("", spec.factory)[0]) == ["shelf/__init__.py", "shelf/core.py"]
    (package / "core.py").write_text(PLUGINS + "x = 1")
    with pytest.raises(InputError, match=r"core\.py changed during the run"):
        opened(spec)


@pytest.mark.parametrize(
    "source",
    [
        "class Own(Base):\n  def __init__(self, python: str): ...",
        "class Own(Inherited): ...",
        "@dataclasses.dataclass\nclass Own(Base):\n  python: str",
        "def Own(*, python): ...",
    ],
)
def test_a_constructors_own_python_parameter_keeps_its_value(source, tmp_path):
    (tmp_path / "own_base.py").write_text(
        "class Base:\n  remember = recall = print\n"
        "class Runs(Base):\n  def __init__(self, python): ..."
    )
    imports = "import dataclasses\nfrom own_base import Base, Runs as Inherited\n"
    (tmp_path / "own.py").write_text(imports + source)
    settings = {"agents": [{"name": "own.py:Own", "python": "bin/python"}], "games": ["recall"]}
    (entry,) = parse_experiment(settings, Path(tmp_path)).agents
    assert find_agent(entry.name, None, entry.model_extra).options == {"python": "bin/python"}


def test_without_a_model_it_may_embed_and_a_chat_call_is_its_crash(folder, server, tmp_path):
    python = str(folder / "env/bin/python")
    settings = experiment(
        model="none",
        embedder={"name": "openai:words", "base_url": server.url},
        agents=[
            {"name": f"{folder}/notes.py:{name}", "python": python} for name in ("Embeds", "Served")
        ],
        games=[RECALL | {"count": 1}],
    )
    with warnings.catch_warnings(action="ignore"):
        run(settings, out=tmp_path, workers=1, quiet=True)
    ends = {trace.start.agent: trace.end for trace in traces(tmp_path)}
    assert ends["Embeds"].status in ("won", "lost", "finished")
    assert ends["Served"].status == "crashed"
    assert "model: none" in ends["Served"].reason
