"""Damage to a run's folder gets a message, and a way on that loses no finished episode."""

import errno
import os
import shutil
import sys

import pytest
from playing import RECALL, experiment, rows
from scripted import ScriptedServer

import twagents
from twagents.cli.app import app
from twagents.runner.storage import ledger


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    """Two episodes of a series of four, as its budget ran out."""
    out, server = tmp_path_factory.mktemp("begun"), ScriptedServer()
    agents = [{"name": "retrieval", "ranking": "lexical", "top_k": 2}]
    settings = experiment(server, agents=agents, memory_scope="series")
    with pytest.warns(RuntimeWarning, match="budget"):
        twagents.run(settings | {"budget": {"tokens": 250}}, out=out, quiet=True)
    assert len(rows(out)) == 2
    yield out, settings
    server.close()


@pytest.fixture
def run(begun, tmp_path):
    return shutil.copytree(begun[0], tmp_path / "run")


def finishes(run, settings):
    before = {path: path.read_bytes() for path in run.glob("*/*.jsonl")}
    twagents.run(settings, out=run)
    assert all(path.read_bytes() == data for path, data in before.items())
    return len(rows(run)) == RECALL["count"]


def test_a_saved_memory_that_is_cut_short_is_rebuilt(begun, run, capsys):
    (path,) = run.glob("*/*.memory.zip")
    path.write_bytes(path.read_bytes()[:100])
    assert finishes(run, begun[1])
    assert f"{path.name}: damaged" in capsys.readouterr().err


@pytest.mark.parametrize("page", [1, 2])
def test_a_damaged_page_of_replies_is_named_and_the_run_goes_on_without_them(begun, run, page):
    with (run / "responses.sqlite").open("r+b") as file:
        file.seek(page * 4096)
        file.write(b"\xff" * 64)
    with pytest.raises(twagents.InputError, match=r"responses\.sqlite: damaged.*Move it away"):
        twagents.run(begun[1], out=run, quiet=True)
    (run / "responses.sqlite").unlink()
    assert page == 2 or finishes(run, begun[1])


def test_the_traces_stand_in_for_a_damaged_record(begun, run):
    (run / "experiment.yaml").write_text("agents: [")
    with pytest.raises(twagents.InputError, match="move it away"):
        twagents.run(begun[1], out=run, quiet=True)
    (run / "experiment.yaml").unlink()
    with pytest.raises(twagents.InputError, match="window was 1"):
        twagents.run(begun[1] | {"window": 2}, out=run, quiet=True)
    assert finishes(run, begun[1])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_replay_of_a_run_that_stopped_early_says_what_was_not_played(run, capsys):
    twagents.run(run, replay=True)
    assert "2 episode(s) not played" in capsys.readouterr().out


def test_a_read_only_folder_is_not_blamed_on_a_full_disk(run, monkeypatch, capsys):
    def refuse(path, data):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))

    next(run.glob("*/*.jsonl")).unlink()
    monkeypatch.setattr(ledger, "write_trace", refuse)
    monkeypatch.setattr(sys, "argv", ["twagents", "run", str(run), "--replay"])
    with pytest.raises(SystemExit):
        app()
    said = capsys.readouterr().err
    assert "Read-only file system" in said
    assert "full" not in said.rpartition("Read-only")[2]
