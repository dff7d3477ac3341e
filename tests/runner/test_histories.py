"""Histories: taken in once, asked at every budget, and read with no model."""

import csv
import json

import growth
import pytest
from playing import RECALL, experiment, rows, traces
from scripted import reader, say, text_of

import twagents
from twagents.game import Game
from twagents.suites import built_game, plan_worlds
from twagents.suites.probes import PROBES
from twagents.trace.events import Answer, Call, Note, Recall

BUDGETS = [24, 128, 512]
PLUGINS = """
class Plain:
    \"\"\"Returns strings, newest first, and notes what it is asked.\"\"\"
    def __init__(self, recorder):
        self.recorder, self.texts = recorder, []
    def remember(self, step):
        self.recorder.note("step", time=step.time)
        self.texts.append(step.observation)
    def recall(self, it):
        texts = [it.goal, it.observation, it.query]
        self.recorder.note("asked", texts=texts, commands=it.commands, tokens=it.memory_tokens)
        return self.texts[::-1]

class Crashing(Plain):
    def remember(self, step):
        self.texts.append(1 / (3 - step.number))
    def recall(self, it):
        return []

class Calling(Plain):
    def __init__(self, model):
        self.model, self.texts = model, []
    def remember(self, step):
        self.texts.append(self.model.invoke("Echo: " + step.observation).text)
    def recall(self, it):
        return self.texts
"""
LOG = [
    {"id": "a", "text": "Ana: The spare key is under the blue pot.", "time": "2026-03-01T09:30"},
    {"text": "Ben: It may rain."},
    {
        "question": "Where is the key?",
        "evidence": ["a"],
        "choices": ["pot", "shed"],
        "answer": "pot",
    },
    {"id": "b", "text": "Ana: The bus leaves at nine."},
    {"text": "Ben: Then I will walk."},
    {"question": "When does the bus leave?", "evidence": ["b"]},
]


def questions(run, **where):
    with (run / "questions.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    return [row for row in table if all(row[key] == str(it) for key, it in where.items())]


def notes(trace, name):
    return [note.data for note in trace.of(Note) if note.name == name]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("histories")
    (folder / "mine.py").write_text(PLUGINS)
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, LOG)))
    return folder


@pytest.fixture(scope="module")
def exact(folder):
    agents = ["baseline", "oracle_memory", "full_history", "shuffled"]
    agents += [{"name": "retrieval", "ranking": "lexical", "sweep": {"top_k": [1, 8]}}]
    agents += [f"{folder}/mine.py:Plain", f"{folder}/mine.py:Crashing"]
    games = [{"suite": probe, "count": 4} for probe in PROBES]
    games.append({"suite": "histories", "path": str(folder / "log.jsonl")})
    settings = {"model": "none", "memory_tokens": BUDGETS, "agents": agents, "games": games}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TWAGENTS_CACHE", str(folder / "cache"))
        twagents.run(settings, out=folder / "run", workers=1, quiet=True)
    return folder / "run", settings


def test_a_run_with_no_model_compiles_and_converts_nothing(exact, folder):
    assert not list(folder.glob("cache/*/*"))
    assert {(row["model"], row["model_calls"]) for row in rows(exact[0])} == {("", "0")}
    assert {row["status"] for row in rows(exact[0])} == {"finished", "crashed"}
    assert {row["correct"] for row in questions(exact[0])} == {""}


@pytest.mark.parametrize(
    ("agent", "recalled"),
    [("baseline", False), ("Crashing", False), ("oracle_memory", True), ("full_history", True)],
)
def test_the_floor_and_the_ceilings_hold_on_every_suite(exact, agent, recalled):
    asked = questions(exact[0], agent=agent, memory_tokens=512)
    assert len(asked) == 4 * len(PROBES) + 2
    assert {row["recalled"] for row in asked} == {str(recalled)}


def test_plain_strings_get_their_steps_and_so_do_not_lose_on_order(exact):
    asked = questions(exact[0], agent="Plain", suite="update", memory_tokens=512)
    assert [row["recalled"] for row in asked] == ["True"] * 4


def test_a_history_is_taken_in_once_and_each_question_is_the_whole_query(exact):
    (trace,) = [it for it in traces(exact[0], "Plain") if it.start.suite == "histories"]
    times = [note["time"] for note in notes(trace, "step")]
    assert times[0].startswith("2026-03-01T09:30")
    assert len(times) == 4
    assert notes(trace, "asked") == [
        {"texts": [line["question"]] * 3, "commands": [], "tokens": tokens}
        for line in LOG
        if "question" in line
        for tokens in BUDGETS
    ]


def test_a_swept_option_gives_an_agent_for_each_value(exact):
    most = {
        top_k: max(len(it.items) for trace in found for it in trace.of(Recall))
        for top_k in (1, 8)
        for found in [traces(exact[0], f"retrieval top_k={top_k}")]
    }
    assert most == {1: 1, 8: 8}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_it_replays_and_a_changed_history_is_refused(exact, folder):
    twagents.run(exact[0], replay=True, workers=1, quiet=True, agents=["retrieval", "shuffled"])
    before = (folder / "log.jsonl").read_text()
    (folder / "log.jsonl").write_text(before.replace("nine", "ten"))
    with pytest.raises(twagents.InputError, match="results that this would mix with"):
        twagents.run(exact[1], out=exact[0], quiet=True)
    (folder / "log.jsonl").write_text(before)


@pytest.mark.parametrize("probe", PROBES)
def test_a_probes_history_is_what_the_engine_shows(probe, tmp_path):
    for spec in plan_worlds(probe, {}, 1, 0, tmp_path)[0]:
        history, built = PROBES[probe].history(spec), built_game(spec)
        script = built.secrets.walkthrough[: -1 if spec.scored else None]
        with Game(built.path) as game:
            shown = [game.start().observation, *(game.step(it).observation for it in script)]
            assert (history.goal, history.templates) == (game.goal, game.templates)
        assert [step.observation for step in history.steps] == shown
        assert [step.command for step in history.steps] == [None, *script]
        assert history.evidence == built.secrets.evidence


def test_a_sweep_of_budgets_sends_the_prompts_of_each_budget_alone(server, tmp_path):
    settings = experiment(
        server, agents=["baseline", "shuffled", "summary"], games=[RECALL | {"count": 1}]
    )
    server.model = lambda body: say("Nothing.") if "summary" in text_of(body) else reader(body)
    twagents.run(settings | {"memory_tokens": [32, 64]}, out=tmp_path / "swept", quiet=True)
    twagents.run(settings | {"memory_tokens": 64}, out=tmp_path / "alone", quiet=True)

    def calls(run, agent):
        return [it.messages for trace in traces(tmp_path / run, agent) for it in trace.of(Call)]

    assert calls("swept", "baseline") == calls("alone", "baseline")
    assert calls("swept", "shuffled")[1:] == calls("alone", "shuffled")
    assert calls("swept", "summary memory_tokens=64") == calls("alone", "summary")
    columns = ("agent", "recalled", "correct")
    swept, alone = (
        sorted([row[it] for it in columns] for row in questions(tmp_path / run, memory_tokens=64))
        for run in ("swept", "alone")
    )
    assert swept == alone
    assert len(swept) == 3


def test_the_exact_reader_lets_a_memory_call_the_model_and_asks_no_answer(folder, server, tmp_path):
    server.model = lambda body: say(text_of(body).removeprefix("Echo: "))
    agents = ["recent", f"{folder}/mine.py:Calling"]
    settings = experiment(server, agents=agents, reader="exact", window=[1, 2])
    twagents.run(settings, out=tmp_path, quiet=True)
    assert server.requests
    assert all(text_of(body).startswith("Echo: ") for body in server.requests)
    assert sum(int(row["model_calls"]) for row in rows(tmp_path)) == len(server.requests)
    asked = questions(tmp_path, agent="Calling window=2")
    assert [(row["recalled"], row["correct"]) for row in asked] == [("True", "")] * 4


def test_a_model_answers_the_questions_that_have_choices(folder, server, tmp_path):
    server.model = lambda body: say("The pot." if "blue pot" in text_of(body) else "shed")
    games = [{"suite": "histories", "path": str(folder / "log.jsonl")}]
    twagents.run(
        experiment(server, agents=["baseline", "recent"], games=games), out=tmp_path, quiet=True
    )
    found = {
        it: [row["correct"] for row in questions(tmp_path, agent=it)]
        for it in ("baseline", "recent")
    }
    assert found == {"baseline": ["False", ""], "recent": ["True", ""]}
    assert traces(tmp_path, "recent")[0].of(Answer)[0].choice == "pot"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"agents": ["langmem"]}, "langmem needs a language model.*reader: exact"),
        ({"agents": ["summary"]}, "summary needs a language model"),
        ({"games": ["simple"]}, "cannot play simple freely"),
        ({"memory_tokens": []}, "memory_tokens: a sweep takes 1 to 32"),
        ({"memory_tokens": [64, -1]}, "memory_tokens: should be greater"),
        ({"window": [1, True]}, "window: should be a valid integer"),
        ({"agents": [{"name": "retrieval", "sweep": {"top_k": 2}}]}, "top_k: list its values"),
        ({"agents": [{"name": "retrieval", "sweep": {"topk": [2]}}]}, 'Did you mean "top_k"'),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_way_out(settings, said, tmp_path):
    with pytest.raises(twagents.InputError, match=said):
        twagents.run(experiment(model="none") | settings, out=tmp_path, quiet=True)


def test_a_text_that_many_steps_have_does_not_make_the_trace_grow_faster(tmp_path):
    sizes = []
    for steps in (300, 3000):
        folder = tmp_path / str(steps)
        folder.mkdir()
        growth.write_history(folder / "log.jsonl", steps)
        games = [{"suite": "histories", "path": str(folder / "log.jsonl")}]
        settings = {"model": "none", "memory_tokens": 32, "games": games}
        agents = [f"{growth.__file__}:Repeating"]
        twagents.run(settings | {"agents": agents}, out=folder / "run", workers=1, quiet=True)
        [trace] = traces(folder / "run", "Repeating")
        sizes.append(max(len(recall.model_dump_json()) for recall in trace.of(Recall)))
    assert sizes[1] < 1.5 * sizes[0]
