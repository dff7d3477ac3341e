"""Today's code still plays the study."""

import shutil

import pytest
import yaml
from study_runs import COSTS, HOUSE, LOGS, QUESTS

import twagents

CONFIGS = LOGS.with_name("configs")
RUNS = {QUESTS: "reference.yaml", COSTS: "reference_costs.yaml"}
RUNS |= dict.fromkeys(HOUSE.values(), "reference_house.yaml")


def test_the_stored_runs_fit_in_25_megabytes():
    patterns = ("reference*/*/*.jsonl*", "reference*/*.csv", "reference*/responses.sqlite")
    files = [file for pattern in patterns for file in LOGS.glob(pattern)]
    assert 1_000_000 < sum(file.stat().st_size for file in files) < 25_000_000


@pytest.mark.slow
@pytest.mark.parametrize("run", RUNS, ids=lambda it: it.name)
def test_the_first_game_replays_as_its_plan_has_it(run, tmp_path, capsys):
    """A change of a prompt, a game or a memory's ranking would void the study, and fails here."""
    later = shutil.ignore_patterns("*-01[0-9]*.r0.*", "*-00[1-9]*.r0.*")
    copy = shutil.copytree(run, tmp_path / "run", ignore=later)
    recorded = yaml.safe_load((run / "experiment.yaml").read_bytes())
    plan = yaml.safe_load((CONFIGS / RUNS[run]).read_bytes())
    assert [it["count"] for it in plan["games"]] == [it["count"] for it in recorded["games"]]
    plan["games"] = [entry | {"count": 1} for entry in plan["games"]]
    plan["model"] = recorded["model"]["name"]
    twagents.run(plan, out=copy, replay=True, workers=1)
    assert "matches the run in every episode." in capsys.readouterr().out
