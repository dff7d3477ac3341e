"""An install without the game engine and the embedded server, as on a platform that lacks them."""

import json
import os
import subprocess
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from playing import forked_command, traces, write

from twagents.trace.events import Call

ROOT = Path(__file__).parents[1]
NATIVE = ("jericho", "textworld", "xllamacpp")
LOG = [
    {"role": "user", "content": "I adopted a beagle called Miso.", "id": "a"},
    {"question": "What is my dog called?", "answer": "Miso", "evidence": [{"id": "a"}]},
]
LOGS = {"agents": ["recent"], "games": [{"suite": "histories", "path": "log*.jsonl"}]}


@pytest.mark.parametrize(
    ("system", "machine", "expected"),
    [
        ("linux", "x86_64", NATIVE),
        ("linux", "aarch64", ("xllamacpp",)),
        ("darwin", "arm64", ("xllamacpp",)),
        ("win32", "AMD64", ()),
    ],
)
def test_a_platform_gets_only_what_runs_on_it(system, machine, expected):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    platform = {"sys_platform": system, "platform_machine": machine}
    native = (each for each in map(Requirement, project["dependencies"]) if each.name in NATIVE)
    assert tuple(each.name for each in native if each.marker.evaluate(platform)) == expected


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A new environment, with links to all of our packages but the three."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not package.name.startswith(NATIVE):
            (packages / package.name).symlink_to(package)
    return folder / "bin/python"


@pytest.fixture
def bare(python, tmp_path):
    """Runs a command there. Its output has the encoding of a pipe on Windows."""
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, LOG)))
    return lambda *arguments: subprocess.run(
        [python, "-m", "twagents", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "src"), "PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
        timeout=600,
    )


def without_times(value):
    if not isinstance(value, dict):
        return value
    return {
        key: without_times(inner)
        for key, inner in value.items()
        if not {"seconds", "ms"} & set(key.split("_"))
    }


@pytest.mark.parametrize(("benchmark", "least"), [("house-1", 0.5), ("house-2", 0.25)])
def test_bench_gives_the_same_scores(bare, tmp_path, benchmark, least):
    line = [
        "bench",
        "{name: linked, label: 記憶}",
        "--benchmark",
        benchmark,
        "--count",
        "1",
        "--out",
    ]
    ended = bare(*line, "without")
    assert ended.returncode == 0, ended.stderr
    assert forked_command(*line, "with", cwd=tmp_path).returncode == 0
    without, whole = (
        without_times(json.loads((tmp_path / run / "scores.json").read_bytes()))
        for run in ("without", "with")
    )
    assert without == whole
    assert without["agents"]["記憶"]["score"] > least


def test_a_hosted_model_answers_on_a_log(bare, server, tmp_path):
    ended = bare("run", write(tmp_path, LOGS | {"model": server.settings()}))
    assert ended.returncode == 0, ended.stderr
    [trace] = traces(tmp_path / "logs/study")
    [call] = trace.of(Call)
    assert "beagle" in json.dumps(call.messages)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run"], "needs the game engine"),
        (["bench", "recent", "--benchmark", "errands-1"], "needs the game engine"),
        (["bench", "recent", "--seed", "1"], "needs the game engine"),
        (["run", "study.yaml", "--model", "local:nobody/nothing"], "needs the embedded server"),
        (["run", "study.yaml"], "judge: local:nobody/judge needs the embedded server"),
    ],
)
def test_what_needs_more_says_so_before_any_call(bare, server, tmp_path, arguments, cause):
    judge = {} if "--model" in arguments else {"judge": "local:nobody/judge"}
    write(tmp_path, LOGS | {"model": server.settings(), **judge})
    ended = bare(*arguments)
    assert ended.returncode == 2
    assert cause in ended.stderr
    assert "Traceback" not in ended.stderr
    assert server.requests == []
