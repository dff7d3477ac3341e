"""The `house` suite and its proof, on one short history that is played in the engine."""

import os
import random
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from twagents.agents.labels import labelled
from twagents.errors import InputError
from twagents.gametext.names import HOUSES
from twagents.models.tokens import count_tokens
from twagents.protocols import Recalled
from twagents.reader import Reader, Verdict
from twagents.suites import plan_worlds
from twagents.suites.house import House
from twagents.suites.house.files import as_bytes
from twagents.suites.house.generator import generate, house_games
from twagents.suites.verify import verify_worlds
from twagents.trace.events import Item

TOKENS = 12_000
[(SPEC,)] = plan_worlds("house", {"tokens": TOKENS}, None, 0, Path())


@pytest.fixture(scope="module")
def history():
    return House().history(SPEC)


@pytest.fixture(scope="module")
def reader(history):
    return Reader({step.number: step.as_text() for step in history.steps})


def answerable(history):
    return [question for question in history.questions if question.evidence]


def verify(window=1, memory_tokens=128):
    settings = {"window": window, "memory_tokens": memory_tokens, "count_tokens": count_tokens}
    return verify_worlds([(SPEC,)], **settings, progress=False)


def test_a_history_has_its_length_and_comes_back_to_its_houses(history):
    sizes = [count_tokens(step.as_text()) for step in history.steps]
    assert sum(sizes[:-1]) < TOKENS <= sum(sizes)
    houses = [step.as_text().partition("\n")[0] for step in history.steps]
    visits = [house for at, house in enumerate(houses) if houses[at - 1 : at] != [house]]
    assert set(houses) == set(house_games(SPEC))
    assert len(visits) > len(set(visits)) > 1
    assert all(step.watched for step in history.steps)


@pytest.mark.slow
def test_a_history_is_the_same_whatever_the_hash_seed():
    program = (
        "import sys; from pathlib import Path; from twagents.suites import plan_worlds;"
        "from twagents.suites.house import files, generator;"
        f"[(spec,)] = plan_worlds('house', dict(tokens={TOKENS}), 1, 0, Path());"
        "sys.stdout.buffer.write(files.as_bytes(generator.generate(spec)))"
    )
    command = [sys.executable, "-c", program]
    theirs = subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": "7"})
    assert theirs == as_bytes(generate(SPEC))


def test_the_longest_history_has_a_name_for_each_house():
    [(spec,)] = plan_worlds("house", {"tokens": 4_000_000}, 1, 0, Path())
    assert 32 < len(house_games(spec)) <= len(set(HOUSES))


@pytest.mark.parametrize(
    ("options", "count", "message"),
    [
        ({"tokens": 1_999}, 1, "tokens: should be greater than or equal to 2000"),
        ({"tier": "small", "tokens": 5_000}, 1, "Remove tokens or tier"),
        ({"tier": "tiny"}, 1, "'small', 'medium' or 'large'"),
        ({"tier": "large"}, 5, "has 4 histories, not 5"),
    ],
)
def test_bad_options_are_refused(options, count, message):
    with pytest.raises(InputError, match=message):
        plan_worlds("house", options, count, 0, Path())


def test_the_oracles_passages_fit_the_smallest_budget_and_settle_it(history, reader):
    for question in answerable(history):
        recalled = [Recalled(it.text, (it.step,)) for it in question.evidence[0]]
        assert sum(count_tokens(labelled(it)) + 1 for it in recalled) <= 128
        items = [Item(text=it.text, steps=it.steps) for it in recalled]
        assert reader.settles(question, items) is Verdict.YES


def test_whole_steps_settle_a_question_just_when_they_hold_a_listed_set(history, reader):
    rng, settled = random.Random(0), 0
    for question in answerable(history):
        for share in (0.3, 0.6, 0.9):
            kept = {at for at in range(question.after + 1) if rng.random() < share}
            items = [Item(text=history.steps[at].as_text(), steps=(at,)) for at in kept]
            held = [each for each in question.evidence if all(it.step in kept for it in each)]
            holds = bool(held)
            assert reader.settles(question, items) is (Verdict.YES if holds else Verdict.NO)
            settled += holds
    assert 0 < settled < 3 * len(answerable(history))


def test_the_sentences_of_the_evidence_settle_it_with_their_house(history, reader):
    for question in answerable(history):
        items = [
            Item(text=f"{question.fact.house}: {sentence}", steps=(it.step,))
            for it in question.evidence[-1]
            for sentence in re.split(r"(?<=[.!?]) |\n+", history.steps[it.step].as_text())[1:]
        ]
        assert reader.settles(question, items) is Verdict.YES, question.text


def test_no_bag_of_words_and_no_list_of_numbers_settles_it(history, reader):
    rng = random.Random(0)
    for question in answerable(history):
        steps = [it.step for it in question.evidence[0]]
        words = re.findall(r"\w+", " ".join(history.steps[at].as_text() for at in steps))
        bags = [sorted(words), sorted(set(words)), *(rng.sample(words, len(words)) for _ in "abc")]
        texts = [*map(" ".join, bags), f"See steps {steps}."]
        for text in texts:
            assert reader.settles(question, [Item(text=text, steps=steps)]) is not Verdict.YES, text


def test_verify_passes(history):
    assert verify() == []


def spoil(monkeypatch, history, question, steps=None, **changes):
    spoiled = replace(
        history, steps=steps or history.steps, questions=(question.model_copy(update=changes),)
    )
    monkeypatch.setattr(House, "history", lambda self, spec: spoiled)
    findings = verify()
    assert {it.level for it in findings} == {"failure"}
    return "\n".join(it.message for it in findings)


def test_verify_catches_a_wrong_answer(history, monkeypatch):
    question = next(it for it in history.questions if it.ability == "where")
    wrong = next(it for it in question.choices if it != question.answer)
    found = spoil(monkeypatch, history, question, answer=wrong)
    assert f'the game\'s answer is "{question.fact.value[0]}"' in found


def test_verify_catches_a_missing_set_of_evidence(history, monkeypatch):
    question = next(it for it in history.questions if it.ability == "link" and it.evidence[1:])
    missing = ", ".join(str(it.step) for it in question.evidence[0])
    found = spoil(monkeypatch, history, question, evidence=question.evidence[1:2])
    assert f"a set of evidence is not listed: step {missing}" in found


def test_verify_catches_a_wording_that_does_not_state_the_fact(history, monkeypatch):
    question = next(it for it in history.questions if it.ability == "where")
    [[passage]] = question.evidence
    vague = passage.model_copy(update={"wordings": (question.fact.house,)})
    found = spoil(monkeypatch, history, question, evidence=((vague,),))
    assert f"do not settle it in each of their wordings: step {passage.step}" in found


def test_verify_catches_a_leak_in_a_step_in_words_that_the_game_does_not_use(history, monkeypatch):
    question = next(it for it in history.questions if it.ability == "where")
    fact, steps = question.fact, list(history.steps)
    leak = next(it for it in steps if it.observation.startswith(fact.house))
    text = f"{leak.observation}\nA {fact.value[0]} conceals a {fact.subject[0]}."
    steps[leak.number] = replace(leak, observation=text)
    found = spoil(monkeypatch, history, question, tuple(steps))
    assert f"step {leak.number} is no evidence, but names the {fact.subject[0]}" in found
    assert f"step {leak.number} is not what the game replies" in found


def test_verify_catches_a_leak_in_the_question(history, monkeypatch):
    question = answerable(history)[0]
    text = f"{question.text} Try {question.answer}."
    assert "its text names the answer" in spoil(monkeypatch, history, question, text=text)


def test_verify_refuses_a_window_that_holds_evidence_and_warns_of_a_small_budget(history):
    window, budget = verify(window=200, memory_tokens=32)
    assert (window.level, budget.level) == ("failure", "warning")
    assert "a window of 200 holds the evidence" in window.message
    assert "does not fit 32 tokens" in budget.message
