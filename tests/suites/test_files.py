import json
import re
import shutil
from pathlib import Path

import pytest
from stock import play_beside_stock

from twagents import InputError
from twagents.game import Game
from twagents.suites import build_games, built_game, plan_worlds

ROUTE = "First, go north. Then go east. Then take the coin."


@pytest.fixture(scope="module")
def coin():
    return built_game(plan_worlds("coin_collector", {}, 1, 0, Path())[0][0])


@pytest.fixture
def write(coin, tmp_path):
    """Writes the coin game as a user's file, with changes to its description."""

    def write(name, **changes):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        data = json.loads(coin.path.with_suffix(".json").read_text()) | changes
        path.with_suffix(".json").write_text(json.dumps(data))
        if path.suffix != ".json":
            shutil.copy(coin.path, path)
        return path

    return write


def plan(base, path, count=None, **options):
    return [world[0] for world in plan_worlds("files", {"path": path, **options}, count, 0, base)]


def test_each_kind_of_file_plays_and_nothing_is_written_beside_it(coin, write, tmp_path):
    write("pair.z8")
    write("old.ulx", objective=ROUTE)
    write("questless.json", quests=[], metadata={}, objective=None)
    before = set(tmp_path.iterdir())
    specs = [*plan(tmp_path, "[pq]*"), *plan(tmp_path, "*.ulx", goal="brief")]
    build_games(specs, progress=False)
    pair, questless, old = map(built_game, specs)
    assert set(tmp_path.iterdir()) == before

    assert pair.path.read_bytes() == coin.path.read_bytes()
    assert pair.secrets == old.secrets == coin.secrets
    assert Game(old.path).start().observation.startswith("Find the coin and take it.\n")
    assert questless.secrets.walkthrough is None
    with Game(questless.path) as game:
        turns = [game.step(command) for command in coin.secrets.walkthrough]
        assert (game.goal, game.max_score, turns[-1].outcome) == ("", 0, None)
        assert "drop coin" in turns[-1].commands


def test_a_game_of_an_older_textworld_plays_from_either_file(coin, write, tmp_path):
    """It has a command and a quest's action with no rule, and its walkthrough elsewhere."""
    data = json.loads(coin.path.with_suffix(".json").read_text())
    knowledge, quests = data["KB"], data["quests"]
    won = quests[0]["win_events"][0]
    won["actions"] = [won["condition"] | {"name": "take-P-r-o-I"}]
    knowledge["logic"], removed = re.subn(r"inventory :: at\(.*", "", knowledge["logic"])
    assert removed == 1
    route = ["look", *coin.secrets.walkthrough]
    for name in ("a.z8", "b.json"):
        write(name, KB=knowledge, quests=quests, metadata={}, main_quest={"commands": route})
    specs = plan(tmp_path, "*")
    build_games(specs, progress=False)
    for built in map(built_game, specs):
        assert built.secrets.walkthrough == tuple(route)
        play_beside_stock(built, rounds=1)
        with Game(built.path) as game:
            assert "inventory" not in game.start().commands
            assert not game.step("inventory").invalid


def test_an_objective_that_spells_out_the_route_is_pointed_out(write, tmp_path, caplog):
    write("plain.json")
    write("route.json", objective=ROUTE)
    plan(tmp_path, "plain.json")
    assert not caplog.text
    plan(tmp_path, "*.json")
    assert "route.json" in caplog.text
    assert "goal: brief" in caplog.text


def test_a_game_is_known_by_its_content(write, tmp_path):
    write("a/game.json")
    write("b/game.json", objective="Another.")
    write("c/copy.json")
    first, second = plan(tmp_path, "**/*.json")
    assert first.name != second.name
    [copy], [brief] = plan(tmp_path, "c"), plan(tmp_path, "c", goal="brief")
    assert copy.content == first.content
    assert len({first.content, second.content, brief.content}) == 3
    assert plan(tmp_path, "**/*.json", count=1) == [first]
    with pytest.raises(InputError, match="matches only 2 different"):
        plan(tmp_path, "**/*.json", count=3)


def test_a_games_name_is_the_one_that_stored_runs_have(tmp_path):
    parts = dict.fromkeys(["KB", "world", "infos", "quests", "grammar"])
    (tmp_path / "a.json").write_text(json.dumps(parts))
    assert plan(tmp_path, "a.json")[0].name == "files-a-11fac9b38df0"


def test_files_as_windows_saves_them_are_the_same_game(write, tmp_path):
    story = write("game.z8")
    [plain] = plan(tmp_path, "*")
    description = story.with_suffix(".json")
    text = json.dumps(json.loads(description.read_text()), indent=2)
    description.write_text(text, encoding="utf-8-sig", newline="\r\n")
    description.rename(tmp_path / "game.JSON")
    story.rename(tmp_path / "game.Z8")
    assert [spec.name for spec in plan(tmp_path, "*.z8")] == [plain.name]


def test_no_absolute_path_is_recorded(write, tmp_path):
    [spec] = plan(Path(), str(write("my [best] games/Game 1.z8")))
    assert spec.options["path"] == "Game 1.z8"
    assert spec.name.startswith("files-game_1-")


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        (".z8", lambda data: data[:200_000], r"game\.z8: damaged or cut short"),
        (".z8", lambda data: data[:9000] + b"\xff" * 99 + data[9099:], r"game\.z8: damaged"),
        (".z8", lambda data: b"", r"game\.z8: not a \.z8 game"),
        (".json", lambda data: data[:500], r"game\.json: not valid JSON"),
        (".json", lambda data: b"[]", r"game\.json: not a TextWorld game"),
        (".json", lambda data: data.decode().encode("utf-16"), r"game\.json: not UTF-8"),
    ],
)
def test_a_damaged_file_is_named_before_any_build(write, tmp_path, suffix, damage, message):
    file = write("game.z8").with_suffix(suffix)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        plan(tmp_path, "*.z8")


def test_a_missing_file_is_named(write, tmp_path):
    write("game.z8").with_suffix(".json").unlink()
    with pytest.raises(InputError, match=r"game\.json is not beside it"):
        plan(tmp_path, "*.z8")
    with pytest.raises(InputError, match=r'"games/\*" matches no'):
        plan(tmp_path, "games/*")


def test_a_story_that_brings_the_interpreter_down_gives_a_message(write, tmp_path):
    story = write("game.z8")
    data = bytearray(story.read_bytes())
    # The checksum does not cover the header, where this sets the size of the writable memory.
    data[0x0E:0x10] = b"\0\0"
    story.write_bytes(data)
    with pytest.raises(InputError, match=r"game\.z8: "):
        build_games(plan(tmp_path, "game.z8"), progress=False)


def test_a_story_beside_another_games_description_is_refused(write, tmp_path):
    write("game.z8", objective="Bake a cake.")
    with pytest.raises(InputError, match=r"game\.z8: not the game that game\.json describes"):
        build_games(plan(tmp_path, "game.z8"), progress=False)
