"""The manual's programs run, its experiments and the ready ones can be planned."""

import json
import re
import shutil
import sys
import venv
from pathlib import Path

import pytest
import yaml
from fakes import harness
from figures import PAGES, ROOT
from playing import RECALL, forked_command, write
from scripted import call, say, text_of, tools_of
from typer.testing import CliRunner

import twagents
from twagents.cli.app import app
from twagents.conformance import check_memory
from twagents.models.gateway import open_gateway
from twagents.runner.driver import plan_of
from twagents.runner.planning.experiment import Experiment, GameEntry
from twagents.runner.request import make_request
from twagents.suites import built_game, plan_worlds

STORED = ROOT / "tests/stored/1ab10b7"
# What a Python program must print, by a part of its source.
PRINTED = {
    "EpisodicMemory(": "under the mat",
    "LinkedMemory(": "blue pot",
    "Game(": "look (",
    "readings(": "In which room did you see the lettuce? 64",
    ".verdict()": "Notes",
    ".caption": "Result by agent",
}
TURN = {"speaker": "Ana", "dia_id": "D1:1", "text": "I keep bees."}
LOCOMO = {
    "sample_id": "conv-1",
    "conversation": {"session_1": [TURN], "session_1_date_time": "1:56 pm on 8 May, 2023"},
    "qa": [
        {"question": "What does Ana keep?", "answer": "bees", "evidence": ["D1:1"], "category": 4}
    ],
}


def programs(language):
    """Each code block of today's manual and of the manual at 1ab10b7, with a name, once."""
    found = {}
    for page in (*PAGES, STORED / "programs.md"):
        blocks = re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
        for number, block in enumerate(blocks):
            found.setdefault(block, f"{page.stem}-{number}")
    return found


def as_parameters(language):
    return [
        pytest.param(code, id=name, marks=list(map(pytest.mark.extra, extras_in(code))))
        for code, name in programs(language).items()
    ]


def extras_in(code):
    return [extra for sign, extra in {"name: mcp": "mcp", "[mem0": "mem0"}.items() if sign in code]


@pytest.fixture(scope="module")
def user_files(tmp_path_factory):
    """The files that the manual's programs name."""
    folder = tmp_path_factory.mktemp("manual")
    memory = next(code for code in programs("python") if "def __init__(self, top_k" in code)
    (folder / "my_memory.py").write_text(memory)
    (folder / "locomo10.json").write_text(json.dumps([LOCOMO]))
    shutil.copytree(STORED / "mixed", folder / "logs/first")
    shutil.copytree(STORED / "mixed", folder / "logs/reference")
    (folder / "logs/chat.jsonl").write_text(next(iter(programs("json"))))
    for name, start in (("chats", '{"created_at"'), ("questions", '{"question": "When did I')):
        text = next(code for code in programs("json") if code.startswith(start))
        (folder / f"{name}.jsonl").write_text(text)
    [(game,)] = plan_worlds("coin_collector", {}, 1, 0, Path())
    shutil.copytree(built_game(game).path.parent, folder / "games")
    venv.create(folder / "other-venv", symlinks=True)
    return folder


@pytest.fixture
def user_folder(user_files, monkeypatch):
    monkeypatch.chdir(user_files)
    monkeypatch.syspath_prepend(user_files)
    yield user_files
    sys.modules.pop("my_memory", None)


def with_its_extras(file):
    extras = set(re.findall("mem0|agentscope|memorizz", file.read_text(encoding="utf-8")))
    return pytest.param(file, id=file.name, marks=[pytest.mark.extra(it) for it in extras])


@pytest.mark.parametrize(
    "file", [with_its_extras(it) for it in sorted(ROOT.glob("configs/*.yaml"))]
)
def test_a_ready_experiment_gives_every_agent_games(file, tmp_path):
    assert all(plan_of(make_request(file, tmp_path)).episodes_by_label().values())


def test_the_examples_of_the_settings_page_can_be_planned(tmp_path):
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    examples = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.S))
    assert [len(plan_of(make_request(it, tmp_path)).series) for it in examples] == [34, 1, 24]


def test_the_settings_page_lists_each_ready_experiment_and_the_hosted_ones_bound(tmp_path):
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    assert set(re.findall(r"configs/(\w+)", page)) == {it.stem for it in ROOT.glob("configs/*")}
    said = forked_command("run", ROOT / "configs/hosted.yaml", "--dry-run", cwd=tmp_path).stdout
    episodes, dollars = re.findall(r"^total +(\S+).* (\$\S+)", said, re.M)[0]
    assert f"counts {episodes} episodes, and bounds them at {dollars}." in page


def test_the_settings_page_names_every_setting():
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    names = {*Experiment.model_fields, *GameEntry.model_fields} - {"format", "recorded"}
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda it: it.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings
            ]


@pytest.mark.parametrize("code", as_parameters("yaml"))
def test_an_experiment_of_the_manual_gives_every_agent_games(code, user_folder, tmp_path):
    settings = yaml.safe_load(code)
    if isinstance(settings, list):
        settings = {"agents": settings}
    whole = {"agents": ["baseline"], "games": [RECALL]} | settings
    assert all(plan_of(make_request(whole, tmp_path)).episodes_by_label().values())


@pytest.mark.parametrize("code", as_parameters("python"))
def test_a_python_program_of_the_manual_runs(code, user_folder, capsys):
    names = {"__name__": "manual"}
    exec(code, names)
    printed = capsys.readouterr().out
    if "print(" in code:
        (expected,) = (text for part, text in PRINTED.items() if part in code)
        assert expected in printed
    elif "class MyMemory" in code:
        check_memory(names["MyMemory"])
    elif "class BySession" in code:
        check_memory(names["BySession"])
    elif "def test_my_memory" in code:
        names["test_my_memory"]()
    else:
        # tests/agents/plugins/test_plugins.py plays the last two.
        assert names.keys() & {"Extracting", "vectors", "MyAgent"}


@pytest.mark.extra("mem0")
def test_the_walk_through_gives_accuracy_cost_and_latency(user_folder, server, tmp_path, capsys):
    def model(body):
        text, tools = text_of(body), tools_of(body)
        if "You grade a reply" in text:
            return say("correct" if "Porto" in body["messages"][-1]["content"] else "wrong")
        if body.get("response_format"):
            return say(json.dumps({"memory": [{"id": "0", "text": "The user lives in Porto."}]}))
        reply = "You live in Porto." if "do I live" in text else "I don't know."
        return (
            call("act", **dict.fromkeys(arguments_of(body), reply))
            if "act" in tools
            else say(reply)
        )

    def arguments_of(body):
        return body["tools"][tools_of(body).index("act")]["function"]["parameters"]["properties"]

    server.model = model
    (code,) = (code for code in programs("yaml") if "chats.jsonl" in code and "judge" in code)
    assert len(code.splitlines()) < 10
    scripted = server.settings(prices={"input": 1, "output": 1})
    settings = yaml.safe_load(code) | {"model": scripted, "judge": scripted}
    results = twagents.run(settings, out=tmp_path)
    assert results.recalled().correct.tolist() == pytest.approx([2 / 3] * 3)
    costs = results.costs().set_index("agent")
    assert (costs.dollars > 0).all() and (costs.answer_p95_seconds > 0).all()
    assert (costs.remembering_dollars > 0).tolist() == [True, True, False]
    printed = capsys.readouterr().out
    assert "Correct (95%" in printed and "Answer (median" in printed


def test_the_manuals_gateway_client_reaches_the_model(server):
    (code,) = (code for code in programs("python") if "class Extracting" in code)
    names = {"__name__": "manual"}
    exec(code, names)
    server.model = lambda body: say("ready")
    parts = harness(server)
    with open_gateway(parts["meter"], None) as gateway:
        client = names["Extracting"](gateway).client
        messages = [{"role": "user", "content": "Hello."}]
        answer = client.chat.completions.create(model=gateway.model, messages=messages)
    assert answer.choices[0].message.content == "ready"


def test_verify_prints_a_line_for_each_entry(tmp_path):
    file = write(tmp_path, {"agents": ["baseline"], "games": [RECALL | {"count": 1}]})
    done = CliRunner().invoke(app, ["verify", str(file)], catch_exceptions=False)
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (
        0,
        "games[0] (recall): 1 world(s), ok",
    )
