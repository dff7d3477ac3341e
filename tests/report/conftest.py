"""A browser for the tests of the page, and one report of a real run that has everything."""

import json
import re
import shutil
from collections import Counter
from contextlib import closing

import pytest
import yaml
from chats import conversation
from playwright.sync_api import sync_playwright
from scripted import ScriptedServer, reader, say, text_of
from study_runs import STUDY

import twagents
from twagents.report.results import write_report
from twagents.trace.files import trace_paths

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
FOODS = ("leek", "pear", "kale", "plum")
FRAGILE = """
class Fragile:
    def __init__(self): self.texts = []
    def recall(self, situation): return self.texts[::-1]
    def remember(self, step):
        if "a pear" in step.observation: raise KeyError("pear")
        self.texts.append(step.as_text())
"""


@pytest.fixture(scope="module")
def errands_study(tmp_path_factory):
    """A copy of the study with only its errands: one suite, and eight agents."""
    folder = tmp_path_factory.mktemp("study") / "reference"
    shutil.copytree(STUDY, folder, ignore=shutil.ignore_patterns("house-*", "mem0"))
    file = folder / "experiment.yaml"
    experiment = yaml.safe_load(file.read_bytes())
    played = Counter(trace.parent.name for trace in trace_paths(folder))
    experiment["recorded"]["planned"] = dict(played)
    file.write_text(yaml.safe_dump(experiment, sort_keys=False), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while Playwright is open, no other test could start an event loop.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def full_report(tmp_path_factory):
    """The `report.html` of a run with errands, free play, a judge, a crash, errors and dollars.

    `Fragile` crashes on the chat about the pear. The server refuses each prompt that recalls the
    plum, so that chat is an error for all but `baseline`. The run is the report's folder.
    """
    folder = tmp_path_factory.mktemp("full")
    (folder / "mine.py").write_text(FRAGILE)
    (folder / "chats.json").write_text(json.dumps(list(map(conversation, FOODS))))
    life = {"suite": "errands", "kind": "put_back", "tokens": 3000}
    paid = {"prices": {"input": 1, "output": 4}, "retries": 0}
    with closing(ScriptedServer(player)) as model, closing(ScriptedServer(fair)) as judge:
        model.fault = lambda body: (500, {}, {}) if "a plum" in text_of(body) else None
        settings = {
            "model": model.settings(**paid),
            "judge": judge.settings(name="openai:judge", **paid),
            "agents": ["baseline", f"{folder}/mine.py:Fragile", "oracle_memory"],
            "memory_tokens": 128,
            "max_steps": 6,
            "games": [
                life,
                life | {"mode": "free", "tokens": 2000},
                {"suite": "cooking", "mode": "free", "count": 1},
                {"suite": "locomo", "path": str(folder / "chats.json")},
            ],
        }
        with pytest.warns(RuntimeWarning, match="did not finish"):
            results = twagents.run(settings, out=folder / "run", workers=1, quiet=True)
    return write_report(results)


def player(body):
    """Answers from what its prompt holds. Only a judge can grade what it says of the food."""
    text = text_of(body)
    if "Ana buy?" in text:
        bought = re.search(r"bought a (\w+)", text)
        return say(f"She bought a {bought[1] if bought else 'fig'}.")
    if "Ana go?" in text:
        return say("By tram." if "tram" in text else "I don't know.")
    if listed := re.search(r"Choices:\n(.+)", text):
        places = re.findall(r"You (?:take .* from|open) the (\w+ \w+)[.,]", text)
        return say(places[-1] if places else listed[1])
    return reader(body)


def fair(body):
    asking = body["messages"][-1]["content"]
    accepted = re.search(r'Accepted answer: "(.*)"', asking)
    return say("correct" if accepted[1] in asking.rpartition("Reply: ")[2] else "wrong")
