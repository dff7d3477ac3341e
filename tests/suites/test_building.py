import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from twagents.game import Game
from twagents.suites import building, built_game, plan_worlds

UNGUARDED_SCRIPT = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
from pathlib import Path
from twagents.suites import build_games, built_game, plan_worlds
[(spec,)] = plan_worlds(*{entry}, 1, 0, Path(__file__).parent)
build_games([spec])
print(built_game(spec).path)
"""


@pytest.fixture
def spec():
    return plan_worlds("coin_collector", {}, 1, 0, Path())[0][0]


def start_script(folder, entry, hash_seed="1"):
    (folder / "script.py").write_text(UNGUARDED_SCRIPT.format(entry=entry))
    environment = {**os.environ, "TWAGENTS_CACHE": str(folder), "PYTHONHASHSEED": hash_seed}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, folder / "script.py"], env=environment, **pipes)


def content(path):
    data = json.loads(path.with_suffix(".json").read_text())
    return sorted(map(str, data["world"])), data["infos"], data["metadata"]


@pytest.mark.slow
def test_two_unguarded_scripts_at_once_build_the_same_game_as_any_other_run(spec, tmp_path):
    scripts = [start_script(tmp_path, ("coin_collector", {}), hash_seed) for hash_seed in "12"]
    (first, progress), (second, _) = (script.communicate() for script in scripts)
    assert first == second
    assert "Building games" in progress
    path = Path(first.strip())
    assert list((tmp_path / "games").iterdir()) == [path.parent]
    assert content(path) == content(built_game(spec).path)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_stopped_build_leaves_no_process_and_no_half_game(spec, stop, tmp_path):
    shutil.copy(built_game(spec).path.with_suffix(".json"), tmp_path)
    with start_script(tmp_path, ("files", {"path": "game.json"})) as script:
        while len(children := psutil.Process(script.pid).children(recursive=True)) < 2:
            assert script.poll() is None
            time.sleep(0.02)
        script.send_signal(stop)
        # Every child holds the script's stderr, so this returns when the last has gone.
        script.communicate(timeout=60)
    alive = psutil.wait_procs(children, timeout=1)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    assert not list((tmp_path / "games").iterdir())


def test_a_cached_game_starts_no_process(spec, monkeypatch):
    game = built_game(spec)
    monkeypatch.delattr(building, "_start_worker")
    assert built_game(spec) == game


def halve(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def change_one_byte(file):
    """In a story, a byte of the header, which the story's own checksum leaves out."""
    data = bytearray(file.read_bytes())
    data[0x15] ^= 1
    file.write_bytes(data)


def make_folder(file):
    file.unlink()
    file.mkdir()


@pytest.mark.parametrize("damage", [halve, change_one_byte, Path.unlink, make_folder])
def test_a_game_with_any_damaged_file_counts_as_not_built(spec, damage, tmp_path):
    folder = built_game(spec).path.parent
    for file in folder.iterdir():
        copy = shutil.copytree(folder, tmp_path / file.name)
        assert building.read_game(copy)
        damage(copy / file.name)
        assert building.read_game(copy) is None, file.name


def test_a_damaged_game_is_built_again_and_so_is_its_damaged_program(tmp_path, monkeypatch):
    monkeypatch.setenv("TWAGENTS_CACHE", str(tmp_path))
    [(spec,)] = plan_worlds("recall", {}, 1, 0, Path())
    built = built_game(spec)
    for story in tmp_path.rglob("*.z8"):
        halve(story)
    assert built_game(spec) == built
    with Game(built.path) as game:
        assert [*map(game.step, built.secrets.walkthrough)][-1].outcome == "won"
    assert list((tmp_path / "games").iterdir()) == [built.path.parent]


@pytest.mark.parametrize(
    ("suite", "edited", "is_used"),
    [
        ("coin_collector", "suites/challenges/generator.py", True),
        ("coin_collector", "game/compile.py", True),
        ("house", "gametext/names.py", True),
        ("house", "gametext/passages.py", True),
        ("house", "game/replies.py", True),
        ("recall", "suites/naming.py", True),
        ("recall", "suites/probes/rules.ni", True),
        ("recall", "suites/house/script.py", False),
        ("house", "report/page.py", False),
    ],
)
def test_an_edit_of_any_code_that_a_generator_uses_serves_no_stale_game(
    suite, edited, is_used, monkeypatch
):
    [(spec,)] = plan_worlds(suite, {"tokens": 2000} if suite == "house" else {}, 1, 0, Path())
    before, read = building.game_folder(spec), Path.read_bytes
    monkeypatch.setattr(building, "_code_digest", building._code_digest.__wrapped__)
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: read(path) + b"\nX = 1" * path.match(edited)
    )
    assert (building.game_folder(spec) != before) == is_used
