"""`twagents bench`, on the frozen histories."""

import json
import re
import subprocess
import sys

import pytest
from playing import command, forked_command
from scripted import say

import twagents
from twagents.benchmark import HOUSE_1
from twagents.reader import VERSION
from twagents.suites import plan_worlds
from twagents.suites.house import House

WITHOUT_TEXTWORLD = "raise ImportError('the frozen histories need no engine')"
PLUGINS = """
class Caller:
    def __init__(self, model): pass
    def remember(self, step): pass
    def recall(self, situation): return []

class Fragile:
    def remember(self, step):
        if step.number == 0 and step.observation == {first!r}:
            raise ValueError("a bug")
    def recall(self, situation): return []
"""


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
    assert scores["content_hash"] == HOUSE_1.content_hash("small")
    assert scores["part"] is None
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
        ({"benchmark": "errands-9"}, '--benchmark: no benchmark "errands-9".*errands-1'),
        ({"count": 0}, "--count: must be from 1 to this tier's 16"),
        ({"count": 17, "seed": 3}, "--count: must be from 1 to this tier's 16"),
        ({"budget": 0}, "--budget: give dollars above 0"),
        ({"budget": float("nan")}, "--budget: give dollars above 0"),
        ({"budget": 1, "model": "openai:my-own"}, "prices of openai:my-own are unknown"),
    ],
)
def test_bad_arguments_are_refused(arguments, said, tmp_path):
    with pytest.raises(twagents.InputError, match=said):
        twagents.bench(**{"agents": "recent", "out": tmp_path} | arguments)


def plugin(folder, name):
    [(spec,)] = plan_worlds("house", {"tier": "small"}, 1, 0, folder)
    first = House().history(spec).steps[0].observation
    (folder / "plugins.py").write_text(PLUGINS.format(first=first))
    return f"{folder}/plugins.py:{name}"


def test_a_part_is_marked_everywhere_and_has_a_folder_of_its_own(tmp_path):
    done = forked_command("bench", "baseline", "--count", 1, "--fail-under", 0.5, cwd=tmp_path)
    scores = json.loads((tmp_path / "logs/bench-small-count1/scores.json").read_bytes())
    assert scores["part"] == {"histories": 1, "of": 16}
    assert scores["agents"]["baseline"]["histories"] == 1
    assert scores["content_hash"] != HOUSE_1.content_hash("small")
    first, *_, last = done.stdout.splitlines()
    assert first == "A part, and not the score on house-1: the first 1 of 16 histories."
    assert last.endswith("the first 1 of 16 histories, and --fail-under judged only those)")
    assert done.returncode == 1 and "on the first 1 of 16 histories, below" in done.stderr


def test_a_part_does_not_stay_among_the_scores_of_more_histories(tmp_path):
    twagents.bench("baseline", count=1, out=tmp_path, quiet=True)
    with pytest.raises(twagents.InputError, match="baseline has played only the first 1 of"):
        twagents.bench("oracle_memory", out=tmp_path, quiet=True)
    scores = twagents.bench(["oracle_memory", "baseline"], count=2, out=tmp_path, quiet=True)
    assert [own["histories"] for own in scores["agents"].values()] == [2, 2]
    with pytest.raises(twagents.InputError, match="can gain games, not lose them"):
        twagents.bench("baseline", count=1, out=tmp_path, quiet=True)


def test_fail_on_crash_fails_a_memory_that_still_has_a_score(tmp_path):
    arguments = ["bench", plugin(tmp_path, "Fragile"), "--count", 2]
    assert forked_command(*arguments, cwd=tmp_path).returncode == 0
    done = forked_command(*arguments, "--fail-on-crash", cwd=tmp_path)
    assert done.returncode == 1 and "Fragile crashed in 1 episode(s)." in done.stderr


def priced(server, dollars):
    server.model = lambda body: say("not seen")
    return server.settings(prices={"input": dollars, "output": dollars})


def test_a_dry_run_needs_no_budget_and_plays_nothing(server, tmp_path):
    model = json.dumps(priced(server, 10_000))
    arguments = ["baseline", "--model", model, "--count", 1, "--benchmark", "house-1", "--dry-run"]
    done = forked_command("bench", *arguments, cwd=tmp_path)
    assert done.returncode == 0 and done.stdout.startswith("1 episode(s) to play")
    assert "Expected: about $" in done.stdout and "Time: roughly" in done.stdout
    assert not server.keys and not (tmp_path / "logs").exists()


def test_above_five_dollars_it_stops_before_any_call_unless_it_has_a_budget(server, tmp_path):
    arguments = ["bench", "baseline", "--model", json.dumps(priced(server, 1000)), "--count", 1]
    done = forked_command(*arguments, cwd=tmp_path)
    assert float(re.match(r"Expected cost: about \$(\S+) for", done.stdout)[1]) > 5
    assert done.returncode == 2 and "Give --budget DOLLARS" in done.stderr
    assert not server.keys and not (tmp_path / "logs").exists()

    done = forked_command(*arguments, "--budget", 1, cwd=tmp_path)
    assert "stops once its folder has cost $1. That is less than expected" in done.stdout
    assert done.returncode == 1 and "the budget is used up" in done.stderr
    assert 1 <= sum(sum(usage.values()) for usage in server.usage) / 1000 < 1.5


def test_only_what_is_left_to_play_counts_against_five_dollars(server, tmp_path, capsys):
    arguments = {"model": priced(server, 220), "out": tmp_path}
    with pytest.raises(twagents.InputError, match="is above \\$5"):
        twagents.bench("baseline", count=2, quiet=True, **arguments)
    for count in (1, 2):
        asked = len(server.requests)
        twagents.bench("baseline", count=count, **arguments)
        calls = len(server.requests) - asked
        assert re.match(rf"Expected cost: about \S+ for {calls} calls", capsys.readouterr().out)


def test_calls_that_cannot_be_estimated_need_a_budget(server, tmp_path, capsys):
    agents = [plugin(tmp_path, "Caller")]
    arguments = {
        "model": priced(server, 0.01),
        "reader": "exact",
        "count": 1,
        "out": tmp_path / "run",
    }
    with pytest.raises(twagents.InputError, match=r"Caller can't be estimated.*--budget"):
        twagents.bench(agents, **arguments)
    assert capsys.readouterr().out == "Expected cost: unknown for Caller.\n"
    assert not server.keys
    assert twagents.bench(agents, budget=1, **arguments)["agents"]["Caller"]["histories"] == 1


def test_a_model_without_prices_is_not_taken_for_free(server, tmp_path, capsys):
    twagents.bench("baseline", model=server.settings(), count=1, out=tmp_path)
    assert capsys.readouterr().out.startswith("The prices of openai:scripted are unknown")
