"""Under the exact reader, a memory that writes its own text is told so before it is paid for."""

import pytest
from playing import RECALL, experiment
from scripted import say

import twagents

ONE = {**RECALL, "count": 1}
WARNING = "pays for model calls to write text of its own. The exact reader checks only quotations"


class Calling:
    def __init__(self, model):
        pass

    def remember(self, step):
        pass

    def recall(self, situation):
        return []


@pytest.fixture
def dry_run(tmp_path, capsys):
    def show(agent, reader="exact", game=ONE):
        settings = experiment(model="openai:gpt-4o-mini", agents=[agent], games=[game])
        twagents.run(settings, out=tmp_path, reader=reader, dry_run=True)
        return capsys.readouterr().out

    return show


def library(name, **options):
    return pytest.param({"name": name, **options}, marks=pytest.mark.extra(name), id=name)


@pytest.mark.parametrize(
    "agent",
    [
        {"name": "summary"},
        {"name": "memento"},
        {"name": "langmem"},
        library("mem0"),
        library("agentscope", infer=False),
        library("graphiti"),
    ],
)
def test_a_dry_run_warns_of_a_memory_that_rewrites_and_says_how_to_rank_it(dry_run, agent):
    said = dry_run(agent)
    assert said.count(f"{agent['name']} {WARNING}") == 1
    assert "no rank" in said
    assert "--reader model" in said
    assert "text of its own" not in dry_run(agent, reader="model")


@pytest.mark.parametrize(
    "agent",
    [
        "recent",
        {"name": "langmem", "stores": ["episodic"]},
        library("mem0", infer=False),
        library("agentscope", mode="static_control", infer=False),
        library("graphiti", infer=False),
    ],
)
def test_a_memory_that_only_quotes_is_not_warned(dry_run, agent):
    assert "text of its own" not in dry_run(agent)


def test_a_plugin_that_asks_for_the_model_is_warned_that_it_may_rewrite(dry_run):
    assert "Calling asks for the model, so it may write text of its own." in dry_run(Calling)


def test_in_free_play_the_warning_names_the_rule_player(dry_run):
    said = dry_run("summary", game={"suite": "cooking", "count": 1})
    assert "The rule player reads only the game's own sentences" in said
    assert "exact reader" not in said


def test_a_run_warns_once_before_its_first_request(server, tmp_path, capsys):
    said_before_requests = []
    server.model = lambda body: say("A summary.")
    server.fault = lambda body: said_before_requests.append(capsys.readouterr().err)
    settings = experiment(server, agents=["summary"], games=[ONE], memory_tokens=[64, 128])
    twagents.run(settings, out=tmp_path, reader="exact", workers=1)
    assert said_before_requests[0].count(f"summary {WARNING}") == 1
