"""The ways in for a contestant of one's own."""

import re
from pathlib import Path

import pytest
import yaml
from playing import RECALL, command, experiment, rows, traces, write
from scripted import ScriptedServer, reader, say, text_of

import twagents
from twagents import InputError
from twagents.trace.events import Call, Note, Recall

GUIDE = (Path(__file__).parents[3] / "docs" / "plugins.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", GUIDE, re.S)
PLUGINS = """
import openai
from langgraph.store.memory import InMemoryStore

class Keeper:
    def __init__(self, recorder, scratch, mark: int = 0):
        assert not list(scratch.iterdir())
        recorder.note("options", mark=mark)
        self.texts = []
    def remember(self, step):
        self.texts.append(step.as_text())
    def recall(self, situation):
        return self.texts

class Crasher(Keeper):
    def recall(self, situation):
        return 1 / 0

class Flood(Keeper):
    def recall(self, situation):
        return ["word " * 100_000, *self.texts]

class Caller(Keeper):
    def __init__(self, gateway):
        self.client = openai.OpenAI(base_url=gateway.base_url, api_key=gateway.api_key)
        self.texts = []
    def remember(self, step):
        messages = [{"role": "user", "content": "Echo: " + step.as_text()}]
        answer = self.client.chat.completions.create(model="any", messages=messages)
        self.texts.append(answer.choices[0].message.content)

class Wide(Keeper):
    embedding_size = 1536

def store(embedder):
    return InMemoryStore(index={"dims": 384, "embed": embedder})
"""
WAYS = {"file": 1, "module": 2, "entry_point": 3, "object": 4}
OTHERS = ["instance", "store", "vectors", "MyAgent", "Caller"]


def echoing(body):
    text = text_of(body)
    return say(text.removeprefix("Echo: ")) if text.startswith("Echo: ") else reader(body)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    examples = [it for it in EXAMPLES if "def vectors" in it or "class MyAgent" in it]
    (folder / "mine.py").write_text("\n".join([PLUGINS, *examples]))
    site = folder / "site"
    (site / "theirs-1.dist-info").mkdir(parents=True)
    (site / "theirs.py").write_text(PLUGINS)
    (site / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (site / "theirs-1.dist-info/entry_points.txt").write_text(
        "[twagents.agents]\nkeeper = theirs:Keeper\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        yield folder


@pytest.fixture(scope="module")
def run(folder):
    notebook = {"__name__": "__main__"}
    exec(PLUGINS + EXAMPLES[0], notebook)
    names = [f"{folder}/mine.py:Keeper", "theirs:Keeper", "keeper", notebook["Keeper"]]
    agents = [
        {"name": name, "label": label, "mark": mark}
        for name, (label, mark) in zip(names, WAYS.items(), strict=True)
    ]
    agents.append({"name": notebook["MyMemory"](top_k=50), "label": "instance"})
    agents += [f"{folder}/mine.py:{name}" for name in (*OTHERS[1:], "Crasher", "Flood")]
    server = ScriptedServer(echoing)
    settings = experiment(server, agents=agents)
    twagents.run(settings, out=folder / "run", workers=2, quiet=True)
    yield folder / "run", server, settings
    server.close()


@pytest.mark.parametrize("label", [*WAYS, *OTHERS])
def test_a_plugin_brings_its_own_episodes_cue_into_the_prompt(run, label):
    played = traces(run[0], label)
    cues = [trace.start.evidence.facts[0].text for trace in played]
    assert len(set(cues)) == RECALL["count"]
    for trace, cue in zip(played, cues, strict=True):
        prompt = text_of({"messages": trace.of(Call)[-1].messages})
        assert [it for it in cues if it in prompt] == [cue]
        assert trace.end.status == "won"


@pytest.mark.parametrize("label", WAYS)
def test_options_reach_the_constructor(run, label):
    assert [it.data for it in traces(run[0], label)[0].of(Note)] == [{"mark": WAYS[label]}]


def test_a_plugin_that_raises_has_crashed_with_its_traceback(run):
    assert [trace.end.status for trace in traces(run[0], "Crasher")] == ["crashed"] * 4
    assert re.search(r"in recall.*ZeroDivisionError", traces(run[0], "Crasher")[0].end.reason, re.S)


def test_an_oversized_recall_is_cut_to_the_budget(run):
    trace = traces(run[0], "Flood")[0]
    assert 500 < trace.of(Recall)[0].tokens <= 512
    assert 400 < text_of({"messages": trace.of(Call)[0].messages}).count("word") < 512


def test_a_plugins_calls_through_the_gateway_are_counted(run):
    out, server, _ = run
    assert sum(int(row["model_calls"]) for row in rows(out)) == len(server.requests)
    purposes = [call.purpose for call in traces(out, "Caller")[0].of(Call)]
    assert set(purposes[:-1]) == {"remembering"}


def test_a_changed_source_refuses_to_resume(run, folder):
    out, _, settings = run
    source = folder / "mine.py"
    before = source.read_text()
    source.write_text(before.replace("return self.texts\n", "return self.texts[:1]\n"))
    try:
        with pytest.raises(InputError, match=r"agents\.file\.source\.mine\.py was"):
            twagents.run(settings, out=out, quiet=True)
    finally:
        source.write_text(before)


def test_mismatched_embedding_sizes_are_refused_before_the_run(folder, server, tmp_path):
    embedder = {"name": "openai:scripted", "base_url": server.url}
    settings = experiment(server, agents=[f"{folder}/mine.py:Wide"], embedder=embedder)
    with pytest.raises(InputError, match=r"size 1,536.*size 64"):
        twagents.run(settings, out=tmp_path, quiet=True)
    assert not server.requests


@pytest.mark.extra("mem0")
def test_a_fixed_prompt_that_cannot_fit_is_refused_with_both_sizes(server, tmp_path):
    settings = experiment(agents=["mem0"], model=server.settings(context=8192))
    with pytest.raises(InputError, match=r"takes 8,550.*has 8,192"):
        twagents.run(settings, out=tmp_path, quiet=True)


def test_the_guides_example_runs_from_a_folder_outside_the_checkout(server, tmp_path):
    assert len(EXAMPLES[0].splitlines()) <= 20
    (tmp_path / "my_memory.py").write_text(EXAMPLES[0])
    settings = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.S)[1])
    write(tmp_path, {**settings, "model": server.settings()})
    done = command("run", "study.yaml", "--out", "run", "--workers", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [it.end.status for it in traces(tmp_path / "run", "MyMemory")] == ["won"] * 4
