"""Errands through whole runs: by the rule player, and by a scripted model in both modes."""

import io
import re
from pathlib import Path

import pytest
from playing import traces
from rich.console import Console
from scripted import say, text_of

import twagents
from twagents.cli.errands import print_errands
from twagents.errors import InputError
from twagents.runner.driver import plan_of
from twagents.runner.estimate.pending import pending
from twagents.runner.request import make_request
from twagents.suites import plan_worlds
from twagents.suites.life.suite import life_of
from twagents.trace.events import Answer, ErrandEnd, Played

LIFE = {"suite": "errands", "tokens": 12_000}
PLUGINS = '''
class Empty:
    def remember(self, step): pass
    def recall(self, situation): return []

class Oldest(Empty):
    """The earliest steps that name the question's subject, so mostly outdated ones."""
    def __init__(self): self.texts = []
    def remember(self, step): self.texts.append(step.as_text())
    def recall(self, situation):
        subject = " ".join(situation.query.replace("?", "").rpartition(" the ")[2].split()[:2])
        return [text for text in self.texts if subject in text][:3]

class Rewriting(Empty):
    def recall(self, situation): return ["Somebody seems to have tidied up, or so I gather."]

class Crashing(Empty):
    def remember(self, step): 1 / (step.number - 300)
'''


@pytest.fixture(scope="module")
def life():
    [(spec,)] = plan_worlds("errands", {"tokens": LIFE["tokens"]}, 1, 0, Path())
    return life_of(spec)


@pytest.fixture(scope="module")
def by_rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("errands")
    (folder / "mine.py").write_text(PLUGINS)
    mine = [f"{folder}/mine.py:{name}" for name in ("Empty", "Oldest", "Rewriting", "Crashing")]
    agents = ["baseline", "oracle_memory", "full_history", *mine]
    settings = {"model": "none", "agents": agents, "games": [LIFE]}
    return twagents.run(settings, out=folder / "run", quiet=True), folder / "run"


def test_the_evidence_gets_every_errand_done_in_the_fewest_steps(by_rules, life):
    rows = by_rules[0].errands.query("agent in ('oracle_memory', 'full_history')")
    assert len(rows) == 2 * len(life.errands) and rows.done.all()
    assert (rows.steps == rows.shortest).all() and set(rows.player) == {"rule"}
    [trace] = traces(by_rules[1], "oracle_memory")
    played = [step.observation for step in trace.of(Played)]
    assert played == [step.observation for step in life.steps[: len(played)]]


def test_the_quickstart_shows_each_errand_with_each_agents_choices(by_rules, life):
    console = Console(width=100, record=True, file=io.StringIO())
    print_errands(by_rules[0], console)
    shown, rows = console.export_text(), by_rules[0].errands.query("status == 'finished'")
    assert len(
        re.findall(r"^oracle_memory +done .*: right \(evidence recalled", shown, re.M)
    ) == len(life.errands)
    assert len(re.findall(r"^\w+ +failed ", shown, re.M)) == (~rows.done).sum() > 0
    assert re.search(r"^Rewriting +unknown", shown, re.M) and "wrong, it was" in shown


def test_an_empty_memory_equals_baseline_choice_for_choice(by_rules):
    [empty], [baseline] = (traces(by_rules[1], name) for name in ("Empty", "baseline"))
    choices = [[answer.choice for answer in it.of(Answer)] for it in (empty, baseline)]
    assert choices[0] == choices[1] and None not in choices[0]
    assert by_rules[0].errands.query("agent == 'baseline'").done.mean() < 0.5


def test_after_a_failure_the_agent_sees_it_done_and_all_get_the_same_errands(by_rules):
    [failing], [oracle] = (traces(by_rules[1], name) for name in ("baseline", "oracle_memory"))
    assert [it.goal for it in failing.of(ErrandEnd)] == [it.goal for it in oracle.of(ErrandEnd)]
    assert all(errand.steps <= errand.allowance for errand in failing.of(ErrandEnd))
    for deed in ("on the tray.", "Adding the meal"):
        counts = [sum(deed in it.observation for it in own.of(Played)) for own in (failing, oracle)]
        assert counts[0] == counts[1] > 0
    numbers = [step.number for step in failing.of(Played)]
    assert numbers == list(range(len(numbers))) and len(numbers) > len(oracle.of(Played))


def test_each_failure_has_a_cause_and_the_rule_player_believes_outdated_facts(by_rules):
    rows = by_rules[0].errands
    assert rows.cause.isna().tolist() == rows.done.fillna(False).tolist()
    assert "stale" in set(rows.query("agent == 'Oldest'").cause)
    crashed = rows.query("agent == 'Crashing'")
    assert set(crashed.cause) == {"crashed"} and len(crashed) == rows.errand.nunique()
    assert (by_rules[1] / "errands.csv").exists()


def test_a_failure_beside_text_of_the_memorys_own_is_unknown_and_not_ranked(by_rules):
    rows = by_rules[0].errands
    own, baseline = (rows[rows.agent == name].done for name in ("Rewriting", "baseline"))
    assert own.isna().tolist() == (~baseline).tolist()
    assert "The rule player can't read the text of Rewriting" in by_rules[0].verdict()


def test_the_choices_of_errands_count_in_no_share_of_questions(by_rules):
    assert set(by_rules[0].outcomes.measure) == {"done"}


def test_each_budget_plays_apart_and_a_model_makes_the_choices(life, server, tmp_path):
    right = {question.text: question.answer for question in reversed(life.choices)}

    def choosing(body):
        asked = re.search(r"Question:\n(.+)", text_of(body))[1]
        return say(right[asked] if "Which room" in asked else "I have no idea.")

    server.model = choosing
    settings = {"model": server.settings(), "agents": ["baseline", "recent"], "games": [LIFE]}
    settings["memory_tokens"] = [32, 64]
    request = make_request(settings, tmp_path)
    most = sum(each.most.calls for each in pending(plan_of(request), request.folder))
    rows = twagents.run(settings, out=tmp_path, quiet=True).errands
    assert set(rows.groupby(["agent", "memory_tokens"]).size()) == {len(life.errands)}
    assert len(rows) == 4 * len(life.errands) and set(rows.player) == {"openai:scripted"}
    assert set(rows.kind[rows.done]) == {"fetch"} and len(server.requests) <= most
    twagents.run(settings, out=tmp_path, replay=True, quiet=True)


def test_the_dry_run_expects_the_calls_of_a_model_that_names_wrong_rooms(life, server, tmp_path):
    right = {(question.text, question.answer) for question in life.choices}

    def mistaken(body):
        asked = re.search(r"Question:\n(.+)", text_of(body))
        if not asked:
            return say("A summary.")
        offered = text_of(body).rpartition("Choices:\n")[2].partition("\n\n")[0].splitlines()
        return say(min(offered, key=lambda choice: (asked[1], choice) in right))

    server.model = mistaken
    settings = {"model": server.settings(), "agents": ["summary"], "games": [LIFE]}
    request = make_request(settings, tmp_path)
    [estimate] = pending(plan_of(request), request.folder)
    results = twagents.run(settings, out=tmp_path, quiet=True)
    assert len(life.choices) < len(results.questions) == estimate.reads
    assert len(server.requests) <= estimate.most.calls
    assert estimate.expected.calls == pytest.approx(len(server.requests), rel=0.1)


def test_in_free_play_the_agent_sends_every_command(life, server, tmp_path):
    first = life.errands[0]
    texts = [step.observation for step in life.steps[first.first + 1 :][: first.shortest]]
    commands = [re.search(r"(?:> |You: )(.+)", text)[1] for text in texts]
    server.model = lambda body: say(commands.pop(0) if commands else "Let me think about it.")
    settings = {
        "model": server.settings(),
        "agents": ["recent"],
        "games": [LIFE | {"mode": "free"}],
    }
    settings |= {"agents": ["baseline"], "memory_tokens": [32, 64]}
    results = twagents.run(settings, out=tmp_path, quiet=True)
    assert results.costs().model_calls.tolist() == [len(server.requests)] * 2
    rows = results.errands.query("memory_tokens == 32")
    assert rows.done.tolist() == [True] + [False] * (len(rows) - 1)
    assert rows.steps.tolist() == [first.shortest, *rows.allowance[1:]]
    assert rows.cause[1:].notna().all() and len(server.requests) == rows.steps.sum()
    with pytest.raises(InputError, match="only in `mode: guided`"):
        twagents.run(settings | {"model": "none"}, out=tmp_path / "other", quiet=True)


def test_the_versions_of_house_stand_apart_and_lives_make_no_series(tmp_path):
    games = [
        {"suite": "house", "tier": "small", "count": 1},
        LIFE | {"suite": "house", "version": 2},
    ]
    settings = {"model": "none", "agents": ["baseline"], "games": games}
    results = twagents.run(settings, out=tmp_path, quiet=True)
    assert results.recalled().suite.tolist() == ["house", "house-2"]
    with pytest.raises(InputError, match="can't be part of a series"):
        twagents.run(settings | {"memory_scope": "series"}, out=tmp_path / "other", quiet=True)


def test_version_2_of_house_gives_no_choices_and_counts_outdated_answers(life, server, tmp_path):
    replies = {}
    for question in life.questions:
        outdated = question.outdated_answers[0] if question.ability == "update" else None
        replies[question.text, life.steps[question.after].time[:10]] = (
            f"That would be {outdated or question.answer}." if question.answer else "I don't know."
        )

    def answering(body):
        day, asked = re.search(r"Today is (\S+)\. (.+)", text_of(body)).groups()
        return say(replies[asked, day])

    server.model = answering
    games = [LIFE | {"suite": "house", "version": 2}]
    settings = {"model": server.settings(), "agents": ["baseline"], "games": games}
    results = twagents.run(settings, out=tmp_path, quiet=True)
    rows = results.questions
    assert not any("Choices:" in text_of(body) for body in server.requests)
    assert set(rows.graded_by) == {"engine"} and rows.abstained.any()
    assert rows.correct.tolist() == (rows.ability != "update").tolist()
    [row] = results.recalled().itertuples()
    assert (row.outdated, row.invented) == ((rows.ability == "update").mean(), 0)


@pytest.mark.parametrize("commands", ["listed", "hidden"])
def test_hidden_choices_are_in_no_prompt_and_a_reply_still_names_one(server, tmp_path, commands):
    def copying(body):
        places = re.findall(r"You (?:take .* from|open) the (\w+ \w+)[.,]", text_of(body))
        return say(places[-1] if places else "OK")

    server.model = copying
    life = {"suite": "errands", "kind": "put_back", "tokens": 3000}
    settings = {"model": server.settings(), "agents": ["oracle_memory"], "games": [life]}
    results = twagents.run(settings | {"commands": commands}, out=tmp_path, quiet=True)
    assert results.errands.done.all() and len(results.errands) >= 3
    assert ("Choices:" in text_of(server.requests[-1])) == (commands == "listed")
