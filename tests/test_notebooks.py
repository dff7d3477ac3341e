"""The four notebooks, top to bottom and in order, each in a real kernel."""

import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playing import rows

ROOT = Path(__file__).parents[1]
NOTEBOOKS = ["baseline_runner", "retrieval_runner", "langmem_runner", "analysis"]


def test_the_notebooks_play_and_compare(server, tmp_path, monkeypatch):
    shutil.copy(ROOT / "config.py", tmp_path)
    (tmp_path / "notebooks").mkdir()
    (tmp_path / ".env").write_text(f"TWAGENTS_MODEL=openai:s\nTWAGENTS_BASE_URL={server.url}\n")
    monkeypatch.setenv("TWAGENTS_COUNT", "2")
    shown = {}
    for name in NOTEBOOKS:
        notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
        assert not [cell for cell in notebook.cells if cell.get("outputs")], "commit it cleared"
        place = {"metadata": {"path": tmp_path / "notebooks"}}
        NotebookClient(notebook, timeout=600, startup_timeout=300, resources=place).execute()
        shown[name] = str([cell.get("outputs") for cell in notebook.cells])

    agents = [row["agent"] for row in rows(tmp_path / "logs/notebooks")]
    assert sorted(agents) == ["baseline"] * 2 + ["langmem"] * 2 + ["retrieval"] * 2
    assert "recalled" not in shown["baseline_runner"]
    assert "recalled" in shown["retrieval_runner"]
    assert "created in semantic memory" in shown["langmem_runner"]
    assert "image/png" in shown["analysis"]
    assert not [name for name, output in shown.items() if "Warning" in output]
    assert list(tmp_path.glob("logs/notebooks/tables/*.tex"))
