"""The stored study is the planned one, and today's code still plays it."""

import shutil
from itertools import permutations

import pytest
import study_players
import yaml
from study_runs import LOGS, RULE_PLAYER, STUDY, difference, finished

import twagents
from twagents.runner.driver import plan_of
from twagents.runner.estimate.pending import pending
from twagents.runner.request import make_request

PLAN = LOGS.with_name("configs") / "reference.yaml"


def test_the_stored_runs_fit_in_25_megabytes():
    patterns = ("reference*/*/*.jsonl*", "reference*/*.csv", "reference*/responses.sqlite")
    files = [file for pattern in patterns for file in LOGS.glob(pattern)]
    assert 1_000_000 < sum(file.stat().st_size for file in files) < 25_000_000


@pytest.mark.slow
def test_each_agent_played_the_planned_number_of_lives():
    planned = {
        (agent, entry["suite"]): entry["count"]
        for entry in yaml.safe_load(PLAN.read_bytes())["games"]
        for agent in entry["agents"]
    }
    assert dict(finished(STUDY).episodes.groupby(["agent", "suite"]).size()) == planned


def first_life():
    """The plan, cut to the first life of the primary comparisons."""
    plan = yaml.safe_load(PLAN.read_bytes())
    agents = plan["games"][0].pop("agents")
    return plan | {"agents": agents, "games": [plan["games"][0] | {"count": 1}]}


@pytest.mark.slow
def test_the_first_life_replays(tmp_path, capsys):
    copy = shutil.copytree(STUDY, tmp_path / "run")
    plan = first_life()
    for trace in copy.glob("*/*.jsonl.gz"):
        if trace.parent.name not in plan["agents"] or not trace.match("errands-*-000.*"):
            trace.unlink()
    twagents.run(plan, out=copy, replay=True, workers=1)
    assert "matches the run in every episode." in capsys.readouterr().out


@pytest.mark.slow
def test_the_dry_run_expects_the_calls_that_the_embedded_model_got(tmp_path):
    request = make_request(first_life(), tmp_path)
    estimates = list(pending(plan_of(request), request.folder))
    played = finished(STUDY).episodes.set_index(["agent", "game"])
    made = [played.model_calls[each.label, each.episode.spec.name] for each in estimates]
    assert len(made) == 3
    assert [each.expected.calls for each in estimates] == pytest.approx(made, rel=0.15)


def clearly_ahead(run):
    """The pairs of memories that search by themselves in which the first is clearly ahead."""
    done = study_players.done(run)
    memories = [name for name in study_players.MEMORIES if name != "langmem_episodic"]
    return {(a, b) for a, b in permutations(memories, 2) if difference(done[a], done[b]).low > 0}


@pytest.mark.slow
def test_the_players_compare_as_the_page_says():
    for run in (STUDY, RULE_PLAYER):
        done = study_players.done(run)
        first, second, *_, last = sorted(done, key=lambda agent: -done[agent].value.mean())
        assert (first, second, last) == ("oracle_memory", "linked", "baseline")
    behind_linked = {other for own, other in clearly_ahead(RULE_PLAYER) if own == "linked"}
    assert behind_linked == {"retrieval", "bm25", "mem0_verbatim"}
    assert not clearly_ahead(STUDY)
