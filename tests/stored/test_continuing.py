"""A stored run continues while its episodes would play the same, or names the commit that can."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from playing import traces

import twagents
from twagents.agents import budget
from twagents.agents.registry import BUILT_IN
from twagents.runner.storage.record import LAST_COMMITS
from twagents.trace.events import FORMAT, Call, Recall

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ADVICE = "finish or replay it with commit 1ab10b7"


@pytest.fixture
def format_1(tmp_path):
    return shutil.copytree(Path(__file__).with_name("1d60718"), tmp_path / "stored")


@pytest.fixture
def format_2(tmp_path):
    return shutil.copytree(Path(__file__).with_name("1ab10b7"), tmp_path / "stored")


def edit_record(run, edit):
    settings = yaml.safe_load((run / "experiment.yaml").read_bytes())
    edit(settings)
    (run / "experiment.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("[!.]*.*")}


def test_every_earlier_format_has_its_commit():
    assert list(LAST_COMMITS) == list(range(1, FORMAT))


@pytest.mark.parametrize("flags", [{}, {"replay": True}, {"dry_run": True}], ids=str)
@pytest.mark.parametrize("given", ["run", "study.yaml"])
def test_a_run_of_format_1_is_refused_with_the_commit_and_left_as_it_is(format_1, given, flags):
    before = contents(format_1 / "run")
    with pytest.raises(twagents.InputError, match=f"run: began in format 1.*{ADVICE}"):
        twagents.run(format_1 / given, out=format_1 / "run", **flags)
    assert contents(format_1 / "run") == before


def test_a_run_of_format_1_that_was_continued_in_format_2_is_refused_too(format_2):
    edit_record(format_2 / "series", lambda record: record["recorded"].update(began_with_format=1))
    with pytest.raises(twagents.InputError, match=f"began in format 1.*{ADVICE}"):
        twagents.run(format_2 / "series")


def test_a_run_of_format_2_continues_from_its_saved_memory_and_replays(
    format_2, server, capsys, monkeypatch
):
    monkeypatch.setattr(budget, "VERSION", 1)

    def one_more_game(record):
        record["model"]["base_url"], record["games"][0]["count"] = server.url, 3

    run = format_2 / "series"
    edit_record(run, one_more_game)
    assert len(twagents.run(run, workers=1, quiet=True).episodes) == 6
    new = {trace.start.agent: trace for trace in traces(run) if trace.start.format == FORMAT}
    assert len(server.requests) == sum(len(trace.of(Call)) for trace in new.values()) == 2
    assert new["Notes"].of(Recall)[0].items
    twagents.run(run, replay=True, workers=1)
    assert "matches the run in every episode." in capsys.readouterr().out


@pytest.mark.parametrize("replay", [False, True])
def test_an_agent_that_has_changed_since_format_2_is_named_with_the_commit(
    format_2, monkeypatch, replay
):
    monkeypatch.setitem(BUILT_IN, "baseline", replace(BUILT_IN["baseline"], version=99))
    with pytest.raises(twagents.InputError, match=rf"baseline\.version was 1.*{ADVICE}"):
        twagents.run(format_2 / "series", replay=replay)


def test_a_memory_of_format_2_does_not_continue_under_todays_budget(format_2):
    with pytest.raises(twagents.InputError, match=rf"budget_version was 1 and is now 2.*{ADVICE}"):
        twagents.run(format_2 / "series")


def test_an_agent_that_was_removed_is_named_with_the_commit(format_2, monkeypatch):
    monkeypatch.delitem(BUILT_IN, "guess", raising=False)
    with pytest.raises(twagents.InputError, match=f"guess has been removed.*{ADVICE}"):
        twagents.run(format_2 / "mixed")


def test_a_replay_of_format_2_that_diverges_names_the_commit(format_2, capsys):
    plugin = format_2 / "notes.py"
    plugin.write_text(plugin.read_text().replace("[: self.keep]", "[:0]"))
    with pytest.warns(RuntimeWarning, match="diverged"):
        twagents.run(format_2 / "series", replay=True, workers=1)
    assert ADVICE in capsys.readouterr().err
