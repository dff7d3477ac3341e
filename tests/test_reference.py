"""The stored study: its size, and how far today's code still plays it."""

import shutil

import pytest
import yaml
from study_runs import COSTS, HOUSE, LOGS, QUESTS

import twagents
from twagents.runner.driver import plan_of
from twagents.runner.estimate.pending import pending
from twagents.runner.request import make_request

CONFIGS = LOGS.with_name("configs")
RUNS = {QUESTS: "reference.yaml", COSTS: "reference_costs.yaml"}
RUNS |= dict.fromkeys(HOUSE.values(), "reference_house.yaml")


def test_the_stored_runs_fit_in_25_megabytes():
    patterns = ("reference*/*/*.jsonl*", "reference*/*.csv", "reference*/responses.sqlite")
    files = [file for pattern in patterns for file in LOGS.glob(pattern)]
    assert 1_000_000 < sum(file.stat().st_size for file in files) < 25_000_000


def first_game(run, tmp_path):
    """A copy of the run, and its plan, both cut to the first game."""
    later = shutil.ignore_patterns("*-01[0-9]*.r0.*", "*-00[1-9]*.r0.*")
    copy = shutil.copytree(run, tmp_path / "run", ignore=later)
    recorded = yaml.safe_load((run / "experiment.yaml").read_bytes())
    plan = yaml.safe_load((CONFIGS / RUNS[run]).read_bytes())
    assert [it["count"] for it in plan["games"]] == [it["count"] for it in recorded["games"]]
    plan["games"] = [entry | {"count": 1} for entry in plan["games"]]
    return copy, plan | {"model": recorded["model"]["name"]}


@pytest.mark.slow
@pytest.mark.parametrize("run", HOUSE.values(), ids=lambda it: it.name)
def test_the_agents_that_have_not_changed_replay_on_house(run, tmp_path, capsys):
    copy, plan = first_game(run, tmp_path)
    twagents.run(plan | {"agents": ["baseline", "oracle_memory"]}, out=copy, replay=True, workers=1)
    assert "matches the run in every episode." in capsys.readouterr().out


@pytest.mark.parametrize("run", [QUESTS, COSTS], ids=lambda it: it.name)
def test_the_quests_name_the_commit_that_replays_them(run, tmp_path):
    copy, plan = first_game(run, tmp_path)
    with pytest.raises(twagents.InputError, match="replay it with commit 1ab10b7"):
        twagents.run(plan, out=copy, replay=True, workers=1)


@pytest.mark.slow
def test_the_dry_run_expects_the_calls_that_the_embedded_model_got(tmp_path):
    plan = yaml.safe_load((CONFIGS / "reference_errands.yaml").read_bytes())
    agents, first_life = plan["games"][0].pop("agents"), plan["games"][0] | {"count": 1}
    request = make_request(plan | {"agents": agents, "games": [first_life]}, tmp_path)
    estimates = list(pending(plan_of(request), request.folder))
    played = twagents.load(LOGS / "reference_errands").episodes.set_index(["agent", "game"])
    made = [played.model_calls[each.label, each.episode.spec.name] for each in estimates]
    assert len(made) == 3
    assert [each.expected.calls for each in estimates] == pytest.approx(made, rel=0.15)
