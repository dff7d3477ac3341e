"""`twagents bench`, on the frozen histories."""

import json
import subprocess
import sys

import pytest
from playing import command

import twagents
from twagents.reader import VERSION
from twagents.suites.house import content_hash

WITHOUT_TEXTWORLD = "raise ImportError('the frozen histories need no engine')"


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    for name in ("textworld", "jericho"):
        (folder / f"{name}.py").write_text(WITHOUT_TEXTWORLD)
    # `python -m` puts the working folder first on the path, and the workers inherit that.
    blocked = subprocess.run([sys.executable, "-c", "import textworld"], cwd=folder, stderr=-1)
    assert blocked.returncode
    agents = ["Baseline", "{name: oracle_memory, label: top}"]
    return folder, command("bench", *agents, "--fail-under", 0.5, cwd=folder)


def test_it_writes_scores_a_run_and_a_report_without_the_engine(scored):
    run = scored[0] / "logs/bench-small"
    scores = json.loads((run / "scores.json").read_bytes())
    assert (scores["benchmark"], scores["tier"], scores["reader"]) == ("house-1", "small", "exact")
    assert (scores["format"], scores["reader_version"]) == (2, VERSION)
    assert f"the exact reader (version {VERSION})" in scored[1].stdout.splitlines()[0]
    assert scores["content_hash"] == content_hash("small")
    low, top = scores["agents"]["baseline"], scores["agents"]["top"]
    assert low["score"] <= 0.02 < 0.99 <= top["score"]
    assert top["low"] <= top["score"] <= top["high"]
    assert list(top["by_budget"]) == ["128", "512", "2048"]
    assert len(top["by_ability"]) == 8
    assert "unseen" not in top["by_ability"]
    assert (run / "report.html").exists()


def test_it_ends_with_at_most_40_lines(scored):
    lines = scored[1].stdout.splitlines()
    assert len(lines) <= 40
    assert lines[-1].startswith("Scores: ")
    assert any("each ability" in line for line in lines)


def test_a_score_below_fail_under_fails_the_command(scored):
    assert scored[1].returncode == 1
    assert "baseline scores 0.0" in scored[1].stderr
    assert "top scores" not in scored[1].stderr


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_python_continues_the_run_and_judges_only_the_agents_that_it_names(scored):
    run = scored[0] / "logs/bench-small"
    before = json.loads((run / "scores.json").read_bytes())
    top = {"name": "oracle_memory", "label": "top"}
    assert twagents.bench(top, out=run, fail_under=0.5, quiet=True) == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"tier": "smal"}, 'Did you mean "small"'),
        ({"fail_under": 41}, "from 0 to 1"),
        ({"agents": "summary"}, "summary needs a language model"),
        ({"reader": "judge"}, "--reader"),
    ],
)
def test_bad_arguments_are_refused(arguments, said, tmp_path):
    with pytest.raises(twagents.InputError, match=said):
        twagents.bench(**{"agents": "recent", "out": tmp_path} | arguments)
