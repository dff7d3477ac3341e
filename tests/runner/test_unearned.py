"""A memory gets no score that it did not earn, and a run that scored nothing says so."""

import json
import re
from functools import partial

import pytest
from playing import RECALL, experiment, forked_command, plugin_from, traces, write
from scripted import ScriptedServer, reader, say, text_of

import twagents
from twagents.trace.events import Note, Recall

PLUGINS = """
import os, threading
from pathlib import Path
from twagents import Recalled

class Lasting:
    def __init__(self, scope, recorder):
        self.file = Path(__file__).with_name(scope)
        recorder.note("built", scope=scope, empty=not self.file.exists())
    def remember(self, step):
        with self.file.open("a") as file:
            file.write(step.as_text() + "|")
    def recall(self, situation):
        return self.file.read_text().split("|")
    def save(self, folder): pass
    def load(self, folder): pass

class Signing(Keeper):
    def __init__(self, scope, model):
        self.texts, self.scope, self.model = [], scope, model
    def recall(self, situation):
        assert self.model.invoke(f"Echo: {self.scope}").text == self.scope
        return [f"Notes of {self.scope}", *self.texts]

class Talking(Keeper):
    def remember(self, step):
        print("Told:", step.as_text(), flush=True)

class OnClass(Keeper):
    texts = []
    def __init__(self): pass

class Clearing(OnClass):
    def __init__(self):
        self.texts.clear()

class Rewriting(OnClass):
    def __init__(self, model):
        self.model = model
    def remember(self, step):
        self.texts.append(self.model.invoke(step.as_text()).text)

class InOneFile(Keeper):
    file = Path(__file__).with_name("store")
    def __init__(self):
        self.texts = [self.file.read_text()] if self.file.exists() else []
    def close(self):
        self.file.write_text(" ".join(self.texts))

class Acting:
    texts = []
    def __init__(self, model):
        self.model = model
    def observe(self, step):
        self.texts.append(step.as_text())
    def act(self, situation):
        return self.model.invoke(" ".join(self.texts) + " Go on.").text[-6:]

class Searching(Keeper):
    def __init__(self, prompter, returns: bool):
        self.texts, self.prompter, self.returns = [], prompter, returns
    def recall(self, situation):
        found = self.prompter.budget(situation, 100000).recall(lambda: self.texts, "all")
        return found if self.returns else []

class Whole:
    def __init__(self, model, prompter, way: str):
        self.texts, self.model, self.prompter, self.way = [], model, prompter, way
    def observe(self, step):
        self.texts.append(Recalled(step.as_text(), (step.number,)))
    def act(self, situation):
        search = lambda: self.prompter.budget(situation, 100000).recall(lambda: self.texts, "all")
        shown = {
            "once": search,
            "twice": lambda: search() and search(),
            "discards": lambda: search()[:0],
            "unsearched": lambda: self.texts,
        }[self.way]()
        return self.model.invoke(self.prompter.messages(situation, shown)).text

class Blind:
    def __init__(self):
        self.texts = []
    def observe(self, step):
        self.texts.append(step.as_text())
    def act(self, situation):
        return "look"

class Alone(Blind):
    def recall(self, situation):
        return self.texts

class Broken(Keeper):
    def __init__(self):
        raise RuntimeError("no store")

class Locking(Keeper):
    lock = threading.Lock()
    def __init__(self, dies: bool):
        self.texts = []
        if dies and self.lock.locked():
            os._exit(1)
        self.lock.acquire()
    def close(self):
        self.lock.release()
"""
QUESTION = {"question": "Where is the key?", "choices": ["pot", "shed"], "answer": "pot"}
CHAT = [
    {"id": "a", "text": "Ana: The key is under the blue pot."},
    *({"text": f"Ben: The train number {number} was late again."} for number in range(12)),
    QUESTION | {"evidence": ["a"]},
]


def chat(folder, lines=CHAT):
    (folder / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return [{"suite": "histories", "path": str(folder / "chat.jsonl")}]


plugin = partial(plugin_from, PLUGINS)


def echoing(body):
    text = text_of(body)
    return say(text.removeprefix("Echo: ")) if text.startswith("Echo: ") else reader(body)


def built(run):
    return [note.data for trace in traces(run, "Lasting") for note in trace.of(Note)]


def test_a_memory_that_starts_empty_has_a_new_scope_and_a_loaded_one_keeps_it(
    server, tmp_path, capsys
):
    server.model = echoing
    agents = [plugin(tmp_path, "Lasting"), plugin(tmp_path, "Signing")]

    def play(count, out, **flags):
        games = [RECALL | {"count": count}]
        settings = experiment(server, agents=agents, games=games, memory_scope="series")
        return twagents.run(settings, out=tmp_path / out, workers=1, **flags).episodes

    play(1, "first")
    play(1, "second")
    (first,), (second,) = built(tmp_path / "first"), built(tmp_path / "second")
    assert (first["empty"], second["empty"]) == (True, True)

    server.requests.clear()
    capsys.readouterr()
    assert set(play(2, "first").status) == {"won"}
    assert built(tmp_path / "first") == [first, first | {"empty": False}]
    assert len(server.requests) == 3  # Only the second game is paid for.
    assert "Played 2 episode(s), and kept 2 from earlier runs." in capsys.readouterr().out
    play(2, "first", replay=True)
    assert "matches the run in every episode." in capsys.readouterr().out


def test_plugins_whose_instances_share_what_they_remember_are_refused(server, tmp_path):
    names = ["OnClass", "Clearing", "Rewriting", "InOneFile", "Acting"]
    agents = [plugin(tmp_path, name) for name in ("Keeper", "Broken", "Lasting", *names)]
    asked = []
    server.fault = asked.append
    with pytest.raises(twagents.InputError, match=f"^{', '.join(names)}: a second instance"):
        twagents.run(experiment(server, agents=agents, games=chat(tmp_path)), out=tmp_path / "run")
    assert not asked
    assert not traces(tmp_path / "run")


def test_what_a_plugin_prints_is_shown_from_the_run_and_not_from_the_check(tmp_path, capfd):
    settings = {"model": "none", "agents": [plugin(tmp_path, "Talking")], "games": chat(tmp_path)}
    twagents.run(settings, out=tmp_path / "run")
    printed = capfd.readouterr().err
    assert "Told:" in printed
    assert "locker" not in printed


@pytest.mark.parametrize("dies", [True, False], ids=["dies", "hangs"])
def test_a_check_for_shared_state_that_cannot_finish_is_told_and_stays_in_the_verdict(
    tmp_path, capsys, monkeypatch, dies
):
    if not dies:
        monkeypatch.setattr("twagents.runner.isolation._MOST_SECONDS", 0)
    agents = [plugin(tmp_path, "Locking", dies=dies)]
    settings = {"model": "none", "agents": agents, "games": chat(tmp_path)}
    notice = "Locking was not checked for state that its instances share"
    twagents.run(settings, out=tmp_path / "run")
    assert notice in capsys.readouterr().out.partition("Played")[0]
    assert notice in twagents.run(settings, out=tmp_path / "run", quiet=True).verdict()


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder, server = tmp_path_factory.mktemp("searched"), ScriptedServer(lambda body: say("pot"))
    agents = [plugin(folder, "Keeper"), plugin(folder, "Alone")]
    agents += [plugin(folder, "Searching", label=f"{it}", returns=it) for it in (True, False)]
    ways = ("once", "twice", "discards", "unsearched")
    agents += [plugin(folder, "Whole", label=way, way=way) for way in ways]
    settings = experiment(server, agents=agents, games=chat(folder), memory_tokens=64)
    results = twagents.run(settings, out=folder / "run", workers=1, quiet=True)
    server.close()
    return results.questions.set_index("agent"), folder / "run"


@pytest.mark.parametrize("label", ["False", "discards"])
def test_a_search_that_reached_no_prompt_earns_nothing(searched, label):
    row = searched[0].loc[label]
    assert (row.recalled, row.recalled_tokens) == (False, 0)


@pytest.mark.parametrize("label", ["True", "once", "twice", "unsearched"])
def test_what_reached_the_prompt_counts_once_and_is_held_to_the_budget(searched, label):
    row, plain = searched[0].loc[label], searched[0].loc["Keeper"]
    assert (row.recalled, row.recalled_tokens) == (True, plain.recalled_tokens)
    assert 40 < row.recalled_tokens <= 64
    (trace,), (same,) = traces(searched[1], label), traces(searched[1], "Keeper")
    texts = [item.text for recall in trace.of(Recall) for item in recall.items]
    assert texts == [item.text for item in same.of(Recall)[0].items]


def test_a_whole_agent_without_a_model_is_scored_by_its_recall(searched):
    assert searched[0].recalled.dropna().to_dict().get("Alone")


def test_a_whole_agent_with_neither_model_nor_recall_is_refused_on_a_history(tmp_path):
    settings = experiment(model="none", agents=[plugin(tmp_path, "Blind")], games=chat(tmp_path))
    with pytest.raises(twagents.InputError, match=r"Blind .* no `recall`"):
        twagents.run(settings, out=tmp_path / "run", dry_run=True)


def test_a_history_that_fits_a_budget_is_named_in_the_terminal_and_the_verdict(tmp_path, capsys):
    settings = experiment(
        model="none", agents=["shuffled"], games=chat(tmp_path), memory_tokens=[64, 512, 2048]
    )
    results = twagents.run(settings, out=tmp_path / "run")
    for said in (capsys.readouterr().err, str(results.verdict())):
        assert re.findall(r"1 of 1 histories fit whole into (\d+) tokens", said) == ["512"]


def test_a_memory_that_always_crashes_has_no_score_and_fails_the_benchmark(tmp_path):
    agents = [plugin(tmp_path, "Broken"), "recent"]
    with pytest.warns(RuntimeWarning, match="Broken has no score"):
        scores = twagents.bench(agents, count=1, out=tmp_path, quiet=True)
    broken, recent = scores["agents"]["Broken"], scores["agents"]["recent"]
    assert (broken["score"], broken["crashes"]) == (None, 1)
    assert recent["score"] is not None
    assert set(twagents.load(tmp_path).recalled().agent) == {"recent"}


@pytest.mark.parametrize(("name", "question"), [("Broken", CHAT[-1]), ("Keeper", QUESTION)])
def test_a_run_that_scored_nothing_fails(tmp_path, name, question):
    games = chat(tmp_path, [*CHAT[:-1], question])
    settings = experiment(model="none", agents=[plugin(tmp_path, name)], games=games)
    done = forked_command("run", write(tmp_path, settings), cwd=tmp_path)
    assert (done.returncode, "Nothing was scored" in done.stderr) == (1, True)


@pytest.mark.report
def test_control_characters_are_shown_as_text(tmp_path):
    marked = CHAT[-1] | {"id": "q\x1b[2J", "ability": "a\x1b[31m\x9b", "k\x07": 1}
    games = chat(tmp_path, [*CHAT, marked])
    settings = experiment(model="none", agents=["recent", "baseline"], games=games)
    said = forked_command("run", write(tmp_path, settings), "--out", "run", cwd=tmp_path)
    again = forked_command("report", "run", cwd=tmp_path)
    assert (said.returncode, again.returncode) == (0, 0)
    shown = {"terminal": said.stdout + said.stderr + again.stdout + again.stderr}
    for path in (tmp_path / "run").rglob("*"):
        if path.suffix in (".csv", ".html", ".md", ".tex", ".svg"):
            shown[path.name] = path.read_text()
    assert [name for name, text in shown.items() if re.search("[\x07\x1b\x9b]", text)] == []
    assert r"q\x1b[2J" in shown["questions.csv"]
    assert r"a\x1b[31m\x9b" in shown["report.html"]
