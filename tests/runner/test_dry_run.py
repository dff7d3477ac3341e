"""`--dry-run` costs nothing, and a real run stays within what it says."""

import gc
import json
import re

import pytest
from playing import RECALL, experiment, rows, traces
from scripted import ScriptedServer, call, is_check, reader, say, text_of, tools_of

import twagents
from twagents.runner.driver import plan_of
from twagents.runner.estimate.pending import pending
from twagents.runner.request import make_request
from twagents.suites.suite import History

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
    assert len(text.splitlines()) < 30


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


def expected(text, agent):
    """Calls, input tokens, output tokens and dollars, of the second table."""
    return [numbers(cell)[0] for cell in line(text.partition("calls expected")[2], agent)]


def made_up_chat(folder, words=30):
    """Four sessions, of which the last is too long for one batch, and nine questions."""
    sessions = {}
    for session, turns in enumerate([6, 9, 4, 130], 1):
        sessions[f"session_{session}_date_time"] = f"1:56 pm on {session} May, 2023"
        said = f"{'and then ' * (words // 2)}I found shell {session}"
        sessions[f"session_{session}"] = [
            {"speaker": "Ana", "dia_id": f"D{session}:{turn}", "text": f"{said}-{turn}."}
            for turn in range(1, turns + 1)
        ]
    questions = [
        {"question": f"What came at {turn}?", "answer": "a shell", "evidence": [f"D2:{turn}"]}
        | {"category": 4}
        for turn in range(1, 10)
    ]
    chat = {"sample_id": "shells", "conversation": sessions, "qa": questions}
    (folder / "chats.json").write_text(json.dumps([chat]))
    return {"suite": "locomo", "path": str(folder / "chats.json")}


def obliging(body):
    """Saves one fact when asked to, searches once, and answers in a sentence."""
    tools, fact = tools_of(body), f"Fact {len(text_of(body))} is that a shell was found."
    searches = [name for name in tools if name.startswith("search_")]
    if searches and body["messages"][-1]["role"] != "tool":
        return call(searches[-1], query="shell")
    if "act" in tools:
        return call("act", command=fact)
    if tools:
        return call("Facts", facts=[fact])
    return say(json.dumps({"memory": [{"text": fact}]}) if "response_format" in body else fact)


def metered(folder):
    played = rows(folder)
    return [sum(int(row[column]) for row in played) for column in ("model_calls", "input_tokens")]


@pytest.mark.parametrize("games", ["chat", "house"])
@pytest.mark.parametrize(
    "agent",
    [
        "retrieval",
        "full_history",
        "summary",
        "langmem",
        pytest.param("mem0", marks=pytest.mark.extra("mem0")),
    ],
)
def test_the_expected_calls_are_within_a_tenth_of_the_meters(
    agent, games, dry_run, server, tmp_path
):
    server.model = obliging
    house = {"suite": "house", "tier": "small", "count": 1, "per_ability": 1}
    settings = {
        "model": server.settings(prices=PRICES),
        "embedder": {"name": "openai:words", "base_url": server.url},
        "agents": [agent],
        "games": [house if games == "house" else made_up_chat(tmp_path)],
        "memory_tokens": [128, 512],
    }
    text = dry_run(settings)
    twagents.run(settings, out=tmp_path / "run", quiet=True)
    assert {row["status"] for row in rows(tmp_path / "run")} == {"finished"}
    calls, read = metered(tmp_path / "run")
    _, most_calls, most_read, *_ = map(numbers, line(text, "total"))
    assert expected(text, "total")[0] == pytest.approx(calls, rel=0.1)
    assert calls <= most_calls[-1] and read <= most_read[0]
    # The script writes less than a model would, and its token counts leave out the tools.
    if agent not in ("summary", "langmem"):
        assert 0.8 * read <= expected(text, "total")[1] <= 1.5 * read


def log(folder, *lines):
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return {"suite": "histories", "path": str(folder / "log.jsonl")}


def test_a_question_without_an_answer_costs_no_call_and_still_ends_a_batch(
    dry_run, server, tmp_path
):
    games = log(
        tmp_path,
        {"id": "a", "text": "The key is in the pot."},
        {"question": "Where is the key?", "evidence": ["a"]},
        *({"text": f"It rained on day {day}."} for day in range(20)),
        {"question": "Where is it?", "choices": ["pot", "box"], "answer": "pot"},
    )
    text = dry_run(
        experiment(
            model=server.settings(prices=PRICES), agents=["baseline", "summary"], games=[games]
        )
    )
    assert (expected(text, "baseline")[0], expected(text, "summary")[0]) == (1, 3)


def test_a_summary_that_waits_for_several_steps_makes_fewer_calls(dry_run, server, tmp_path):
    agents = [{"name": "summary", "sweep": {"every": [1, 15]}}]
    games = [made_up_chat(tmp_path)]
    text = dry_run(experiment(model=server.settings(prices=PRICES), agents=agents, games=games))
    calls = [expected(text, f"summary every={every}")[0] for every in (1, 15)]
    assert calls == [9 + 5, 9 + 3]


def test_full_history_is_billed_only_for_what_fits_the_context(dry_run, server, tmp_path):
    def read(**context):
        model = server.settings(prices=PRICES, **context)
        games = [made_up_chat(tmp_path, words=200)]
        text = dry_run(experiment(model=model, agents=["full_history"], games=games))
        return expected(text, "full_history")[1] / 9

    assert read(context=4096) < 3072 < read() < 7168 < 30_000 < read(context=100_000)


def test_an_open_answer_is_expected_to_be_longer_than_a_choice(dry_run, server, tmp_path):
    def written(games):
        text = dry_run(experiment(model=server.settings(prices=PRICES), games=[games]))
        calls, _, tokens, _ = expected(text, "baseline")
        return tokens / calls

    assert written(made_up_chat(tmp_path)) > 2 * written(RECALL)


def test_the_estimate_holds_no_history_that_it_has_counted(server, tmp_path):
    settings = experiment(server, games=[{"suite": "house", "tier": "small", "count": 4}])
    request = make_request(settings, tmp_path)

    def held():
        gc.collect()
        return sum(type(each) is History for each in gc.get_objects())

    plan, before = plan_of(request), held()
    counted = [(each, held()) for each in pending(plan, request.folder)]
    assert len(counted) == 4 and max(histories for _, histories in counted) <= before + 1


def seconds(text):
    count, unit = re.search(r"^Time: roughly ([\d,]+) (\w+)", text, re.M).groups()
    return numbers(count)[0] * {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}[unit]


def test_the_time_follows_from_the_stated_speed_and_the_concurrency(dry_run, server):
    def hosted(concurrency):
        model = server.settings(prices=PRICES)
        return dry_run(experiment(model=model, repeats=2000, concurrency=concurrency))

    assert "starts a call in 0.5 s" in hosted(1) and "serves 10 call(s) at once" in hosted(10)
    assert seconds(hosted(1)) > 8000 * 0.5
    assert seconds(hosted(1)) > 4 * seconds(hosted(10))
    embedded = dry_run(experiment(repeats=200, concurrency=10))
    _, read, written, _ = expected(embedded, "baseline")
    assert "reads 45 and writes 17 tokens a second" in embedded
    assert seconds(embedded) == pytest.approx(read / 45 + written / 17, rel=0.15)


def test_a_run_without_a_model_takes_the_time_of_its_steps_and_no_house_is_built(
    dry_run, tmp_path, monkeypatch
):
    monkeypatch.setenv("TWAGENTS_CACHE", str(tmp_path / "cache"))
    games = [{"suite": "house", "tokens": 1_000_000}]
    plain, embedding = (
        seconds(dry_run(experiment(model="none", agents=[agent], games=games)))
        for agent in ("recent", "retrieval")
    )
    assert 30 < plain < embedding / 3
    assert not list(tmp_path.rglob("*.z8"))


@pytest.fixture
def judge():
    scripted = ScriptedServer(lambda body: say("wrong"))
    yield scripted
    scripted.close()


def judges_calls(text):
    """For answers to come, for saved replies and for the check."""
    return numbers(re.search(r"^  (.* for its check)", text, re.M)[1].replace(", ", " "))


def test_the_judge_is_estimated_apart_also_when_it_joins_a_finished_run(
    dry_run, server, judge, tmp_path
):
    server.model = lambda body: say("A shell." if "at 2?" in text_of(body) else "Some stone.")
    plain = experiment(model=server.settings(prices=PRICES), games=[made_up_chat(tmp_path)])
    judged = plain | {"judge": judge.settings(prices={"input": 100, "output": 100})}
    text = dry_run(judged)
    assert "The judge" not in dry_run(plain)
    assert expected(text, "total") == expected(dry_run(plain), "total")
    assert judges_calls(text) == [9, 0, 60]
    agents, grading, both = map(float, re.findall(r"about \$(\d+\.\d+)", text))
    assert both == pytest.approx(agents + grading)

    twagents.run(plain, out=tmp_path / "run", quiet=True)
    text = dry_run(judged)
    assert text.startswith("0 episode(s)") and not judge.keys
    twagents.run(judged, out=tmp_path / "run", quiet=True)
    assert judges_calls(text) == [0, 8, len(judge.requests) - 8]
    paid = sum(sum(usage.values()) for usage in judge.usage) * 100 / 1e6
    assert paid <= float(re.search(r"about \$(\d+\.\d+)", text)[1]) <= 1.5 * paid
    assert "The judge" not in dry_run(judged)
    other = judged | {"judge": judged["judge"] | {"temperature": 1}}
    assert judges_calls(dry_run(other)) == judges_calls(text)
