"""`--dry-run` costs nothing, and a real run stays within what it says."""

import re

import pytest
from playing import RECALL, experiment, rows, traces
from scripted import call, is_check, reader, say, tools_of

import twagents

PRICES = {"input": 2, "output": 10}
CALLER = """
class Caller:
    def __init__(self, model): pass
    def remember(self, step): pass
    def recall(self, situation): return []
"""


@pytest.fixture
def dry_run(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")

    def show(settings):
        assert twagents.run(settings, out=tmp_path / "run", dry_run=True) is None
        return capsys.readouterr().out

    return show


def line(text, agent):
    """Episodes, calls, input tokens, output tokens and dollars."""
    return re.split(r"\s{2,}", re.search(rf"^{agent}\s+(.+?)\s*$", text, re.M)[1])


def numbers(cell):
    return [float(it.replace(",", "")) for it in re.findall(r"[\d,.]+", cell)]


def test_it_needs_no_key_and_builds_and_writes_nothing(dry_run, tmp_path, monkeypatch):
    monkeypatch.setenv("TWAGENTS_CACHE", str(tmp_path / "cache"))
    games = [RECALL, {"suite": "cooking", "count": 2}]
    agents = ["baseline", "random", "oracle_memory"]
    text = dry_run(experiment(model="openai:gpt-4o-mini", agents=agents, games=games))
    assert len(re.findall(r"^  \w+ on ", text, re.M)) == 16
    assert line(text, "baseline")[:2] == ["6", f"6 to {4 * 3 + 2 * 50}"]
    assert line(text, "oracle_memory")[:2] == ["4", "4 to 12"]
    assert line(text, "random") == ["6", "0", "0", "0", "$0.00"]
    assert not (tmp_path / "run").exists()
    assert not list(tmp_path.rglob("*.z8"))


def test_what_is_unknown_or_unbounded_is_not_shown_as_a_number(dry_run, tmp_path, server):
    (tmp_path / "caller.py").write_text(CALLER)
    agents = ["baseline", f"{tmp_path}/caller.py:Caller"]
    assert line(dry_run(experiment(server, agents=agents)), "baseline")[4] == "unknown"
    text = dry_run(experiment(model=server.settings(prices=PRICES), agents=agents))
    assert line(text, "Caller") == ["4", *["no bound"] * 4]
    assert line(text, "total") == ["8", *["no bound"] * 4]
    assert not server.keys


def test_a_big_plan_is_listed_by_its_settings(dry_run, server):
    games = [{"suite": "recall", "count": 50, "distance": [4, 16]}]
    text = dry_run(experiment(server, games=games, repeats=1000))
    assert "  recall distance=16, guided: baseline 50,000" in text
    assert len(text.splitlines()) < 20


def test_a_wasteful_run_stays_within_the_bounds_and_then_is_not_listed(dry_run, tmp_path, server):
    def wasteful(body):
        """Never chooses, and uses every turn."""
        tools = tools_of(body)
        if "search_episodes" in tools:
            return call("search_episodes", query="chest " * 20)
        if tools == ["act"]:
            return call("act", command="dance " * 15)
        return reader(body) if tools else say("dance " * 15)

    server.model = wasteful
    settings = experiment(
        model=server.settings(prices=PRICES, max_tokens=64),
        embedder={"name": "openai:words", "base_url": server.url},
        agents=["baseline", "full_history", "recent", "langmem"],
        window=3,
    )
    text = dry_run(settings)
    twagents.run(settings, out=tmp_path / "run", quiet=True)
    assert not any(map(is_check, server.requests))
    for agent in settings["agents"]:
        played = [row for row in rows(tmp_path / "run") if row["agent"] == agent]
        episodes, calls, *ceilings = map(numbers, line(text, agent))
        spent = [sum(int(row[it]) for row in played) for it in ("input_tokens", "output_tokens")]
        spent.append((2 * spent[0] + 10 * spent[1]) / 1e6)
        made = sum(int(row["model_calls"]) for row in played)
        assert episodes == [len(played)]
        assert calls[0] <= made <= calls[1] <= (2 * made if agent == "langmem" else made)
        assert all(0 < used <= most for used, (most,) in zip(spent, ceilings, strict=True))

    assert dry_run(settings).startswith("0 episode(s)")
    game = traces(tmp_path / "run", "recent")[0].start.game
    (tmp_path / "run" / "recent" / f"{game}.r0.jsonl").unlink()
    assert re.findall(r"^  (\w+) on (\S+),", dry_run(settings), re.M) == [("recent", game)]
    with pytest.raises(twagents.InputError, match="window was 3"):
        dry_run(settings | {"window": 2})


def test_a_narrow_table_keeps_a_label_whole(dry_run, server, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    agents = [{"name": "baseline", "label": "a_very_long_label"}]
    text = dry_run(experiment(server, agents=agents, repeats=1000))
    assert line(text, "a_very_long_label")[0] == "4,000"
