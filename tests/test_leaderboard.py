"""The stored scores are today's, say what a run says, and can be checked."""

import json
import shutil

import leaderboard_board as board
import leaderboard_scores as scores
import leaderboard_tables as tables
import pytest

import leaderboard
import twagents
from twagents.agents.registry import BUILT_IN
from twagents.benchmark import HOUSE_1
from twagents.reader import VERSION


@pytest.fixture
def folder(tmp_path, monkeypatch):
    copy = shutil.copytree(scores.FOLDER, tmp_path / "scores")
    monkeypatch.setattr(scores, "FOLDER", copy)
    board.entries.cache_clear()
    yield copy
    board.entries.cache_clear()


def entry(label):
    return board.Entry(label, scores.read(label))


def test_every_entry_has_a_score_and_every_score_an_entry():
    assert {it.label for it in board.entries()} == set(leaderboard.entries())


def test_a_score_of_an_earlier_version_of_its_agent_says_so_by_its_reader():
    stored = [score for it in board.entries() for score in it.stored.values()]
    built_in = [score for score in stored if score["agent"]["contestant"] in BUILT_IN]
    assert len(built_in) > 10
    for score in built_in:
        is_current = score["agent"]["version"] == BUILT_IN[score["agent"]["contestant"]].version
        assert is_current or score["reader_version"] < VERSION


@pytest.mark.slow
def test_a_stored_score_is_what_bench_gives_and_a_forged_one_fails_the_check(
    folder, tmp_path, capsys
):
    figures = twagents.bench(["recent"], out=tmp_path / "small/recent", quiet=True)["agents"]
    expected = [figures["recent"][key] for key in ("score", "low", "high")]
    assert entry("recent").score("small")[:3] == pytest.approx(expected, abs=1e-6)

    check = ["recent", "--check", "--data", "small", "--out", str(tmp_path)]
    assert leaderboard.main(check) == 0
    assert len(list(tmp_path.glob("check-*/small/recent/recent/*.jsonl*"))) == 16, "played afresh"
    score = scores.read("recent")["small"]
    score["verdicts"]["where"]["128"] = score["verdicts"]["where"]["128"].replace("0", "1", 1)
    scores.write("recent", "small", score)
    assert leaderboard.main(check) == 1
    assert "the verdicts differ" in capsys.readouterr().out


@pytest.mark.slow
def test_stored_verdicts_give_the_paired_difference_of_the_run(tmp_path):
    def run(*agents, **more):
        games = [{"suite": "house", "tier": "small", "count": 3}]
        settings = {"model": "none", "memory_tokens": list(HOUSE_1.budgets), "games": games, **more}
        out = tmp_path / "-".join(agents)
        return twagents.run(settings | {"agents": list(agents)}, out=out, quiet=True)

    pair = {
        "agent": "shuffled",
        "memory_tokens": 512,
        "other": "recent",
        "other_memory_tokens": 2048,
    }
    [expected] = run("shuffled", "recent", primary=[pair]).primary().itertuples()
    one, other = (
        board.Entry(it, {"small": scores.of_run(run(it))}) for it in ("shuffled", "recent")
    )
    [found] = board.leads(one, 512, [other], 2048, "small").itertuples()
    for column in ("difference", "low", "high", "p_holm"):
        assert getattr(found, column) == pytest.approx(getattr(expected, column))


def test_an_entry_of_format_1_was_read_by_the_first_reader_and_stays_so(folder):
    small = scores.read("recent")["small"]
    del small["reader_version"]
    stored = {"format": 1, "scores": {"small": small}}
    (folder / "recent.json").write_text(json.dumps(stored), encoding="utf-8")
    scores.write("recent", "fresh", scores.read("shuffled")["fresh"] | {"reader_version": 2})
    [row] = (row for row in tables.board() if "`recent`" in row["Memory"])
    assert row["Reader"] == "1 and 2"


def test_scores_of_different_histories_are_not_ranked(folder):
    file = folder / "recent.json"
    stored = json.loads(file.read_bytes())
    stored["scores"]["small"]["content_hash"] = "other"
    file.write_text(json.dumps(stored), encoding="utf-8")
    with pytest.raises(ValueError, match="different histories"):
        board.entries()


@pytest.mark.parametrize(
    ("seconds", "cell"), [(119, "not run"), (121, "too slow: 121 s a `small` history")]
)
def test_only_a_measured_time_excuses_a_missing_tier(folder, seconds, cell):
    small = scores.read("recent")["small"]
    for file in folder.iterdir():
        file.unlink()
    scores.write("recent", "small", small | {"history_seconds": seconds})
    [row] = tables.board()
    assert (row["`medium`"], row["`large`"], row["LoCoMo"]) == (cell, cell, "not run")
