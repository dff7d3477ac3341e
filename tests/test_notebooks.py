"""The four notebooks, top to bottom and in order, each in a real kernel."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from nbclient import NotebookClient
from playing import rows

import twagents
from twagents.errors import InputError
from twagents.trace.events import Call

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
NOTEBOOKS = ["baseline_runner", "retrieval_runner", "langmem_runner", "analysis"]


def outputs(name, root):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    assert not [cell for cell in notebook.cells if cell.get("outputs")], "commit it cleared"
    (root / "notebooks").mkdir(exist_ok=True)
    shutil.copy(ROOT / "notebooks/changing.py", root / "notebooks")
    place = {"metadata": {"path": root / "notebooks"}}
    NotebookClient(notebook, timeout=600, startup_timeout=300, resources=place).execute()
    return str([notebook.metadata.get("widgets"), *(it.get("outputs") for it in notebook.cells)])


def source(name, cell_id):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    return next(cell.source for cell in notebook.cells if cell.id == cell_id)


def prompt_in(name):
    names = {}
    exec(source(name, "settings"), names)
    return names["prompt"]


def test_a_mistyped_run_is_an_error_and_not_the_rule_players_results(tmp_path):
    cell = source("analysis", "load").replace("run = config.RUN", "run = mistyped", 1)
    config = SimpleNamespace(RUN=tmp_path / "notebooks")
    with pytest.raises(InputError, match="refrence: no such folder"):
        exec(cell, {"twagents": twagents, "config": config, "mistyped": tmp_path / "refrence"})


def test_the_analysis_notebook_has_the_rule_player_play_in_a_fresh_clone(tmp_path, monkeypatch):
    monkeypatch.setenv("TWAGENTS_COUNT", "1")
    shutil.copy(ROOT / "config.py", tmp_path)
    shown = outputs("analysis", tmp_path)
    assert "Reading notebooks_rule_player" in shown and "with the rule player" in shown
    assert "image/png" in shown


def test_the_notebooks_play_and_compare(server, tmp_path, monkeypatch):
    shutil.copy(ROOT / "config.py", tmp_path)
    (tmp_path / ".env").write_text(f"TWAGENTS_MODEL=openai:s\nTWAGENTS_BASE_URL={server.url}\n")
    monkeypatch.setenv("TWAGENTS_COUNT", "1")
    shown = {name: outputs(name, tmp_path) for name in NOTEBOOKS}

    agents = [row["agent"] for row in rows(tmp_path / "logs/notebooks")]
    assert sorted(agents) == ["baseline", "langmem", "retrieval"]
    assert all(re.search(r"Playing[^\\]*?100%", shown[name]) for name in NOTEBOOKS[:3])
    assert all("errand failed after" in shown[name] for name in NOTEBOOKS[:3])
    recalls = [name for name in NOTEBOOKS[:2] if re.search(r"recalled: [1-9]", shown[name])]
    assert recalls == ["retrieval_runner"]
    assert "errands done" in shown["analysis"] and "rule player" not in shown["analysis"]
    assert "created in semantic memory" in shown["langmem_runner"]
    assert "image/png" in shown["analysis"]
    compared = [re.search(r"\\n0 +(memories|prompts) +5 ", shown[name]) for name in NOTEBOOKS[:3]]
    assert [found and found[1] for found in compared] == ["prompts", "memories", "memories"]
    first = twagents.load(tmp_path / "logs/notebooks")
    sent = first.trace("retrieval", first.episodes.game[0]).of(Call)[0].messages[0]["content"]
    assert sent == prompt_in("retrieval_runner") == prompt_in("langmem_runner")
    assert not [name for name, output in shown.items() if "Warning" in output]
    assert list(tmp_path.glob("logs/notebooks/tables/*.tex"))
