"""The lives of `errands` and of version 2 of `house`."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from life_parser import Parser

from twagents import Situation
from twagents.errors import InputError
from twagents.game import Game
from twagents.models.tokens import count_tokens
from twagents.reader import Reader, Verdict
from twagents.reader.answers import named_answer
from twagents.suites import SUITES, built_game, plan_worlds
from twagents.suites.frozen import MOST_TOKENS
from twagents.suites.life.facts import Value
from twagents.suites.life.generator import generate, houses_of
from twagents.suites.life.suite import life_of
from twagents.suites.life.verify import life_faults
from twagents.suites.life.visit import Visit
from twagents.suites.life.wordings import LAYOUTS, WORDINGS, for_tuning
from twagents.trace.events import Item

TOKENS = 20_000


def planned(suite, **options):
    [(spec,)] = plan_worlds(suite, {"tokens": TOKENS, **options}, 1, 0, Path())
    return spec


@pytest.fixture(scope="module")
def life():
    return life_of(planned("errands"))


def test_a_life_has_its_length_its_voices_and_each_kind_of_errand(life):
    texts = [step.observation for step in life.steps]
    assert TOKENS <= sum(map(count_tokens, texts)) < 1.15 * TOKENS
    for sign in ('{"', "You open the", " I "):
        assert sum(sign in text for text in texts) > 10
    assert {errand.kind for errand in life.errands} == {"fetch", "unlock", "cook", "put_back"}
    assert [step.time for step in life.steps] == sorted(step.time for step in life.steps)


def test_a_seed_gives_one_life_which_both_suites_share(life):
    assert generate(TOKENS, planned("errands").seed).model_dump() == life.model_dump()
    history = SUITES["house"].history(planned("house", version=2))
    assert list(history.steps) == life.steps and list(history.questions) == life.questions


def test_some_wordings_and_layouts_are_only_in_frozen_lives(life):
    def kept_back(forms):
        return forms[len(for_tuning(forms)) :]

    def used(forms, steps):
        text = "\n".join(step.observation for step in steps)
        patterns = (re.sub(r"\\\{\w+\\\}", r"[\\w :]+", re.escape(form)) for form in forms)
        return sum(bool(re.search(pattern, text)) for pattern in patterns)

    forms = [form for acts in WORDINGS.values() for own in acts.values() for form in kept_back(own)]
    forms += [layout.split("{text}")[0] for layout in kept_back(LAYOUTS["messages"])]
    assert used(forms, life.steps) == 0
    assert used(forms, generate(TOKENS, planned("errands").seed, frozen=True).steps) > 20


def test_a_long_life_is_stored_in_lines_and_reads_back_whole(life, monkeypatch):
    monkeypatch.setattr("twagents.suites.life.life._IN_A_LINE", 100)
    content = life.as_bytes()
    assert content.count(b"\n") > 4 and life.from_bytes(content) == life
    assert life.from_bytes(content, with_statements=False).steps == life.steps


def test_the_longest_life_has_a_name_for_everything():
    plans = houses_of(MOST_TOKENS, 0)
    names = [name for it in plans for name in (*it.things, *it.furniture, *it.foods.values())]
    assert len(set(names)) == len(names) > 500


def test_each_set_of_evidence_settles_its_question_and_outdated_passages_do_not(life):
    reader = Reader({step.number: step.observation for step in life.steps})

    def verdict(question, passages):
        items = [Item(text=passage.text, steps=(passage.step,)) for passage in passages]
        return reader.settles(question, items)

    for question in [it for it in (*life.questions, *life.choices) if it.evidence]:
        assert {verdict(question, passages) for passages in question.evidence} == {Verdict.YES}
        assert verdict(question, question.outdated) is Verdict.NO


def test_verify_passes(life):
    assert list(life_faults(life)) == []


def with_question(life, ability, change):
    question = next(it for it in life.questions if it.ability == ability)
    changed = question.model_copy(update=change(question))
    return life.model_copy(update={"questions": [changed], "choices": [], "errands": []})


@pytest.mark.parametrize("ability", ["update", "room", "key", "recipe", "count", "date"])
def test_verify_catches_a_wrong_answer(life, ability):
    def wrong(question):
        other = next((it for it, *_ in question.names if it != question.answer), "2020-01-01")
        return {"answer": other}

    faults = " ".join(life_faults(with_question(life, ability, wrong)))
    assert "the engine does not say" in faults or "the dates of the steps" in faults


@pytest.mark.parametrize(
    "texts",
    [
        ["The {thing} is in the {place}."],
        ["Mia: Where did the {thing} go?", "From Tom:\nIt is in the {place} now."],
        ["The {thing} went into the oak safe. I mean the {place}, of course."],
    ],
)
def test_verify_catches_a_step_that_tells_the_answer_and_is_no_evidence(life, texts):
    only = with_question(life, "update", lambda question: {})
    [question], steps = only.questions, list(life.steps)
    for number, text in enumerate(texts, question.after - len(texts) + 1):
        told = text.format(thing=question.fact.subject[0], place=question.answer)
        steps[number] = replace(steps[number], observation=told)
    [fault] = life_faults(only.model_copy(update={"steps": steps}))
    assert f"step {question.after} also tells the answer" in fault


def test_verify_catches_a_layout_that_parts_a_passage_from_itself(life):
    question, passage = next(
        (question, passage)
        for question in life.questions
        for passage in question.passages
        if passage.text.startswith("unlock") and "\n" in passage.text
    )
    steps, apart = list(life.steps), passage.text.replace("\n", "\nResult: ")
    step = steps[passage.step]
    steps[passage.step] = replace(step, observation=step.observation.replace(passage.text, apart))
    only = {"steps": steps, "questions": [question], "choices": [], "errands": []}
    faults = list(life_faults(life.model_copy(update=only)))
    assert faults and all("the exact reader does not accept" in fault for fault in faults)


def test_verify_catches_a_repair_that_a_count_leaves_out(life):
    question = next(it for it in life.questions if it.ability == "count" and it.answer != "1")
    fewer = {"evidence": (question.evidence[0][:1],), "answer": "1"}
    only = {"questions": [question.model_copy(update=fewer)], "choices": [], "errands": []}
    assert len(list(life_faults(life.model_copy(update=only)))) == 1


def test_verify_catches_an_errand_that_cannot_be_done(life):
    errand = next(it for it in life.errands if it.kind == "fetch")
    short = errand.model_copy(update={"shortest": -3})
    name = f"place of {errand.thing}"
    locked = Value(life.plan_of(errand).locked[0])
    stuck = errand.model_copy(update={"truth": errand.truth | {name: locked}})
    only = life.model_copy(update={"questions": [], "choices": [], "errands": [short, stuck]})
    assert ["do not get it done" in fault for fault in life_faults(only)] == [True, True]


def test_the_game_gives_no_key_away_and_takes_no_arranging_from_a_player(life):
    errand = life.errands[0]
    plan, answers = life.plan_of(errand), []
    with Game(built_game(plan.game).path, list_commands=False) as game:
        visit = Visit(game, plan, dict(errand.truth), (), lambda _, said, __: answers.append(said))
        visit.walk(visit.holder(piece := plan.locked[0]))
        assert game.step(f"open {piece}").observation == f"The {piece} is locked."
        assert game.step("tw-arrange 2900").invalid


@pytest.mark.parametrize(
    ("ability", "reply", "is_named"),
    [
        ("update", "It is in the {answer} now, I think.", True),
        ("update", "The {answer} or the {other}", False),
        ("update", "I don't know, perhaps the {answer}.", False),
        ("update", "It is not in the {answer}.", False),
        ("update", "No, it isn't in the {other} but in the {answer}.", True),
        ("count", "No one said.", False),
        ("date", "On {answer}.", True),
        ("date", "{answer} or 1999-01-01", False),
        ("count", "{answer} times", True),
    ],
)
def test_a_reply_is_graded_by_the_one_name_in_it(life, ability, reply, is_named):
    question = next(it for it in life.questions if it.ability == ability)
    other = next((it for it, *_ in question.names if it != question.answer), "")
    named = named_answer(reply.format(answer=question.answer, other=other), question)
    assert named == (question.answer if is_named else None)


def test_version_1_keeps_its_limit():
    with pytest.raises(InputError, match="Use version: 2"):
        planned("house", tokens=5_000_000)


def test_a_life_of_a_few_thousand_tokens_has_a_handful_of_errands():
    assert len(life_of(planned("errands", tokens=3000)).errands) >= 4


def test_a_life_of_one_kind_has_the_script_fetch_what_is_to_be_put_back():
    life = life_of(planned("errands", tokens=3000, kind="put_back"))
    assert {errand.kind for errand in life.errands} == {"put_back"} and len(life.errands) >= 3
    assert len({errand.thing for errand in life.errands}) == len(life.errands)
    assert len(life.choices) == len(life.errands) and list(life_faults(life)) == []
    with pytest.raises(InputError, match="Remove kind or tier"):
        plan_worlds("errands", {"tier": "small", "kind": "cook"}, 1, 0, Path())


def test_the_parser_control_reads_all_that_a_tuning_seed_says(life):
    reader = Reader({step.number: step.observation for step in life.steps})
    parser, read, verdicts = Parser(), 0, []
    for question in (it for it in life.questions if it.evidence):
        for step in life.steps[read : question.after + 1]:
            parser.remember(step)
        read = question.after + 1
        found = parser.recall(Situation(question.text, question.text, is_question=True))
        items = [Item(text=item.text, steps=item.steps) for item in found]
        verdicts.append(reader.settles(question, items))
    assert verdicts.count(Verdict.YES) >= 0.95 * len(verdicts) > 10
