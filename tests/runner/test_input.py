"""A mistake gets one message that names the place and the cause, before any model call."""

import os
import subprocess
import sys

import pytest
from playing import RECALL, command, experiment, forked_command, rows, traces, write
from scripted import ScriptedServer, say

import twagents
from twagents.runner.driver import plan_of
from twagents.runner.planning.experiment import read_experiment
from twagents.runner.request import make_request
from twagents.trace.events import Call, Played

CLEAN = "agents:\n  - baseline\ngames:\n  - {suite: recall, count: 2}\ncommands: hidden\n"
GAMES = "\ngames: [recall]"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def plan(folder, text, **flags):
    (folder / "study.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return plan_of(make_request(folder / "study.yaml", folder / "run", **flags))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("agents: [baseline, retreival]" + GAMES, 'agents[1]: no agent "retreival". Did you mean'),
        ("agents: [{name: retrieval, topk: 3}]" + GAMES, 'Did you mean "top_k"?'),
        ("agents: [{name: retrieval, top_k: 0}]" + GAMES, "agents[0]: top_k: should be greater"),
        ("agents: [{name: langmem, stores: []}]" + GAMES, "stores"),
        ("agents: [baseline, baseline]" + GAMES, "Give one a label"),
        ("agents: [missing.py:Memory]" + GAMES, "no such file"),
        ("agents: []" + GAMES, "agents: "),
        (GAMES, "agents: is required"),
        (CLEAN + "windw: 2", 'no setting "windw". Did you mean "window"?'),
        (CLEAN + "window: 0", "window: should be greater than or equal to 1, not 0"),
        (CLEAN + "window: 9", "would still hold the evidence"),
        (CLEAN + "commands: listed", 'line 6: "commands" is given twice'),
        (CLEAN + "model: gpt-4o", "must name a provider"),
        (CLEAN + "model: {name: openai:x, api_key: sk-1}", "Keys go in the environment"),
        (CLEAN + "model: {name: openai:x, base_url: 'http://a:b@c/v1'}", "no password"),
        (CLEAN + "model: {base_url: 'http://127.0.0.1:1/v1'}", "set name to openai:"),
        (CLEAN + "model: openai:x\nbudget: {dollars: 1}", "prices of openai:x are unknown"),
        (CLEAN + "budget: 5", "give its unit"),
        (CLEAN + "format: 99", "needs a newer twagents"),
        ("agents: [random]\ngames: [{suite: recal}]", 'games[0]: no suite "recal"'),
        ("agents: [random]\ngames: [{suite: recall, distance: []}]", "empty list"),
        ("agents: [random]\ngames: [{suite: simple, mode: guided}]", "only probes and cooking"),
        ("agents: [random]\ngames: [{suite: recall, agents: [x]}]", "no agent of this experiment"),
        ("agents: [random]\ngames: [recall, {suite: recall, mode: free}]", "in different ways"),
        ("agents: [random]\ngames: [{suite: files, path: none/*.z8}]", "none/"),
        ("agents: [random]\ngames: [{suite: recall, count: 9999}]\nrepeats: 999", "past the limit"),
        ("agents: [a\n", "not valid YAML"),
        ("agents:\n\t- baseline", "line 2"),
        ("agents:\n\t- baseline", "Line 2 is indented with a tab"),
        ("seed:\xa01 # one\n" + CLEAN, "Line 1 has a no-break space"),
        ("```yaml\n" + CLEAN + "```", "Line 1 is a Markdown fence"),
        ("", "must hold settings"),
        ("label: caf\xe9 x".encode("latin-1"), "Save it as UTF-8"),
        ("a: &a [*a]", "inside itself"),
        pytest.param(BOMB, "with aliases", id="aliases"),
        pytest.param("a: " + "[" * 25 + "]" * 25, "nested deeper", id="depth"),
        pytest.param("a: " + "[" * 5000 + "]" * 5000, "nest", id="great depth"),
        pytest.param("#" * 1_000_001, "larger than the limit", id="size"),
    ],
)
def test_a_mistake_is_named(text, said, tmp_path):
    with pytest.raises(twagents.InputError) as refused:
        plan(tmp_path, text)
    assert said in str(refused.value)
    assert str(refused.value).startswith(str(tmp_path / "study.yaml"))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.upper().encode(),
        (CLEAN + "model:\nwindow:\n").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, tmp_path):
    assert plan(tmp_path, saved) == plan(tmp_path, CLEAN)


def test_agents_are_interleaved_by_game_and_a_sweep_has_independent_worlds(tmp_path):
    games = (
        "games: [{suite: recall, count: 2, distance: [2, 3]}, {suite: simple, agents: [recent]}]"
    )
    series = list(plan(tmp_path, f"agents: [baseline, recent]\n{games}").jobs())
    assert [it.label for it in series] == ["baseline", "recent"] * 4 + ["recent"]
    assert len({it.episodes[0].spec.seed for it in series}) == 5


def test_the_agents_flag_keeps_the_options_of_a_label_and_adds_other_names(tmp_path):
    text = """
    agents: [baseline, {name: full_history, label: short, history_tokens: 9}]
    games: [recall, {suite: simple, agents: [baseline]}]
    """
    narrowed = plan(tmp_path, text, agents=["short", "random"])
    assert narrowed.agents["short"].options == {"history_tokens": 9}
    assert narrowed.episodes_by_label() == {"short": 1, "random": 1}


def test_a_known_model_gets_its_prices_and_an_unknown_one_none(tmp_path):
    assert plan(tmp_path, CLEAN, model="openai:gpt-4o-mini").experiment.model.prices.input > 0
    assert plan(tmp_path, CLEAN, model="openai:homemade").experiment.model.prices is None


def test_a_missing_key_is_one_line_and_exit_status_2(tmp_path):
    done = forked_command(
        "run", write(tmp_path, experiment(model="openai:gpt-4o-mini")), cwd=tmp_path
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("twagents: openai:gpt-4o-mini needs a key")
    assert "Traceback" not in done.stderr


def test_a_missing_key_is_found_before_any_game_is_built(tmp_path, monkeypatch):
    monkeypatch.setenv("TWAGENTS_CACHE", str(tmp_path / "cache"))
    with pytest.raises(twagents.InputError, match="needs a key"):
        twagents.run(experiment(model="openai:gpt-4o-mini"), out=tmp_path / "run", quiet=True)
    assert not list(tmp_path.glob("cache/games/*"))


@pytest.mark.parametrize(
    ("encoding", "said"),
    [
        ("utf-16", "Save it as UTF-8"),
        pytest.param(
            "utf-8",
            "the locale lacks",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="macOS always takes UTF-8"),
        ),
    ],
)
def test_a_dotenv_that_cannot_be_loaded_names_the_cause(encoding, said, tmp_path):
    (tmp_path / ".env").write_text("A_NAME=caf\xe9\n", encoding=encoding)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    done = command("run", "--dry-run", cwd=tmp_path, env=ascii_only)
    assert done.returncode == 2
    assert said in done.stderr


@pytest.mark.slow
def test_an_unreachable_server_stops_the_run_before_any_episode(tmp_path):
    server = ScriptedServer()
    server.close()
    with pytest.raises(twagents.InputError, match="Is the server running"):
        twagents.run(experiment(model=server.settings(retries=0)), out=tmp_path, quiet=True)
    assert not traces(tmp_path)


def test_a_server_that_drops_tools_is_found_out(server, tmp_path):
    answer = {"choices": [{"message": say("I am ready."), "finish_reason": "stop"}]}
    server.fault = lambda body: (200, answer, {})
    with pytest.raises(twagents.InputError, match="would play without its memory"):
        twagents.run(experiment(server, agents=["langmem"]), out=tmp_path, quiet=True)


def test_a_users_own_experiment_file_is_never_overwritten(tmp_path):
    file = write(tmp_path, experiment(agents=["random"]), "experiment.yaml")
    with pytest.raises(twagents.InputError, match="would overwrite"):
        twagents.run(file, out=tmp_path, quiet=True)


@pytest.mark.report
def test_controls_load_no_model_and_say_what_a_game_lacks(tmp_path):
    games = [RECALL, {"suite": "coin_collector"}]
    agents = [{"name": "walkthrough", "label": "../=up"}, "random"]
    settings = experiment(model="openai:no-key", agents=agents, games=games, commands="hidden")
    twagents.run(settings, out=tmp_path / "run", quiet=True)
    assert [it.end.status for it in traces(tmp_path / "run", "../=up")] == ["won"] * 5
    assert {row["invalid_commands"] for row in rows(tmp_path / "run")} == {"0"}
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert str(tmp_path) not in (tmp_path / "run/experiment.yaml").read_text()
    assert read_experiment(tmp_path / "run/experiment.yaml").commands == "hidden"
    with pytest.raises(twagents.InputError, match="has no evidence"):
        twagents.run(experiment(agents=["oracle_memory"], games=games[1:]), out=tmp_path / "no")


def test_an_invalid_reply_costs_a_step_and_the_question_is_asked_again(server, tmp_path):
    server.model = lambda body: say("print_state")
    twagents.run(experiment(server), out=tmp_path, quiet=True)
    for row in rows(tmp_path):
        assert (row["status"], row["steps"], row["invalid_commands"]) == ("out_of_steps", "3", "3")
    trace = traces(tmp_path)[0]
    question = [step for step in trace.of(Played) if step.by == "script"][-1]
    assert question.observation in trace.of(Call)[-1].messages[-1]["content"]


def test_help_imports_no_model_game_or_plotting_library():
    line = [sys.executable, "-X", "importtime", "-m", "twagents", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {it.rpartition("|")[2].strip().partition(".")[0] for it in done.stderr.splitlines()}
    assert "typer" in imported
    heavy = {"textworld", "jericho", "openai", "langchain_core", "chromadb", "xllamacpp"}
    assert not imported & {*heavy, "matplotlib", "pandas", "numpy", "scipy"}


def test_list_shows_agents_suites_and_options(tmp_path):
    shown = forked_command("list", cwd=tmp_path).stdout
    assert all(word in shown for word in ("langmem", "max_turns: 4", "treasure_hunter", "distance"))
