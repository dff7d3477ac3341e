"""Games broken on purpose, compiled for real and put where `verify` will find them."""

from dataclasses import replace
from pathlib import Path

import pytest

from twagents.suites import Secrets, plan_worlds
from twagents.suites.building import STORY, finish_game, game_folder
from twagents.suites.probes import PROBES, compiler
from twagents.suites.probes.verify.shortcuts import imbalances
from twagents.suites.verify import verify_worlds
from twagents.trace.evidence import Evidence

[(SPEC,)] = plan_worlds("recall", {"choices": 2}, 1, 0, Path())
TWINS = [story for (story,) in PROBES["recall"].twins(SPEC)]
CUE = TWINS[0].steps.index(TWINS[0].evidence.facts[0].text)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TWAGENTS_CACHE", str(tmp_path_factory.getbasetemp() / "broken-games"))


@pytest.fixture
def spec(request):
    return replace(SPEC, name=request.node.name)


def plant(spec, twins, *, plays=lambda twin: twin):
    for twin in range(len(twins)):
        folder = game_folder(replace(spec, twin=twin))
        folder.mkdir()
        compiler.write_game(twins, plays(twin), folder / STORY)
        finish_game(folder, twins[plays(twin)].secrets)


def add_rules(monkeypatch, rules):
    sound = compiler.story_source
    monkeypatch.setattr(compiler, "story_source", lambda twins: f"{sound(twins)}\n{rules}\n")


def findings(*specs):
    worlds = [(spec,) for spec in specs]
    return verify_worlds(worlds, window=1, memory_tokens=1, count_tokens=len, progress=False)


def failure(*specs):
    [found] = findings(*specs)
    assert (found.game, found.level) == (specs[0].name, "failure")
    return found.message


def test_cue_in_the_goal(spec):
    plant(spec, [replace(twin, goal=f"{twin.goal} {twin.steps[CUE]}") for twin in TWINS])
    assert "the goal gives the answer away" in failure(spec)


def test_portable_note(spec, monkeypatch):
    add_rules(
        monkeypatch,
        f'The note is a thing. The description of the note is "[event {CUE}]".\n'
        f"Every turn when the events told is {CUE} and the note is off-stage: "
        "now the note is in r_0.\n"
        f"Every turn when the events told > {CUE} and the note is in r_0: "
        "now the note is nowhere.\n"
        'After looking when the note is in r_0: say "A note lies here."',
    )
    plant(spec, TWINS)
    assert 'the evidence can be carried: "examine note"' in failure(spec)


def test_way_back(spec, monkeypatch):
    add_rules(
        monkeypatch,
        "The passage is west of r_0. The porch is south of the passage.\n"
        f'The sign is scenery in the porch. The description of the sign is "[event {CUE}]".\n'
        'The description of the porch is "A sign hangs here."',
    )
    plant(spec, TWINS)
    assert 'a way back to the evidence: "go w", then "go s", then "examine sign"' in failure(spec)


def test_container_that_can_be_searched(spec, monkeypatch):
    add_rules(
        monkeypatch,
        "Instead of searching an option when the position of the noun is the right position: "
        'say "Something rattles."',
    )
    plant(spec, TWINS)
    assert 'the evidence can be read again: "search' in failure(spec)


def test_choice_before_the_question(spec, monkeypatch):
    add_rules(monkeypatch, "Before picking: now the question asked is true.")
    plant(spec, TWINS)
    assert "at step 0, before the question" in failure(spec)


def test_wrong_choice_that_can_be_taken_back(spec, monkeypatch):
    add_rules(monkeypatch, "After picking when r_0 is failed: now r_0 is undecided.")
    plant(spec, TWINS)
    assert "does not lose" in findings(spec)[0].message


def test_answer_always_first_in_the_twins(spec):
    plant(spec, TWINS, plays=lambda twin: 0)
    assert "the answer is choice 1 in 2 of 2 twins" in failure(spec)


def test_answer_always_first_in_the_games_played(spec):
    specs = [replace(spec, name=f"{spec.name}-{number}", twin=0) for number in range(2)]
    for each in specs:
        plant(each, TWINS)
    assert "the answer is choice 1 in 2 of 2 games" in failure(*specs)


def test_echo_of_the_answer_in_a_later_step(spec):
    echoes = [(*twin.events[:-1], f"The {twin.names[n]} gleams.") for n, twin in enumerate(TWINS)]
    plant(spec, [replace(twin, events=echo) for twin, echo in zip(TWINS, echoes, strict=True)])
    assert "is no evidence, yet differs between twins" in failure(spec)


def test_cue_with_no_decoys(spec):
    def bare(twin):
        events = enumerate(twin.events, 1)
        return tuple(text if step == CUE else twin.filler.at(step) for step, text in events)

    plant(spec, [replace(twin, events=bare(twin)) for twin in TWINS])
    assert any('"mentioned most" wins 100%' in each.message for each in findings(spec))


def test_evidence_that_the_game_never_shows(spec):
    def misquoted(twin):
        fact = twin.evidence.facts[0].model_copy(update={"text": "Nobody says this."})
        return replace(twin, evidence=twin.evidence.model_copy(update={"facts": (fact,)}))

    plant(spec, [misquoted(twin) for twin in TWINS])
    assert findings(spec)[0].message == 'the fact "Nobody says this." is shown 0 times, not once'


@pytest.mark.parametrize(
    ("walkthrough", "expected"),
    [
        (TWINS[0].secrets.walkthrough, []),
        (TWINS[1].secrets.walkthrough, [("failure", "the walkthrough loses")]),
        (("wait",), [("failure", "the walkthrough does not win")]),
        (None, [("warning", "it has no walkthrough, so nothing shows that it can be won")]),
    ],
    ids=["wins", "loses", "stops", "none"],
)
def test_walkthrough_of_another_suite(spec, walkthrough, expected):
    spec = replace(spec, suite="simple", twin=0)
    plant(spec, TWINS)
    finish_game(game_folder(spec), Secrets(walkthrough=walkthrough))
    assert [(each.level, each.message.partition(":")[0]) for each in findings(spec)] == expected


def test_one_name_always_right():
    orders = [("open oak bin", "open tin bin"), ("open tin bin", "open oak bin")] * 16
    games = [
        Evidence(facts=(), choices=order, answer="open oak bin", distance=4) for order in orders
    ]
    [message] = imbalances(games)
    assert '"oak" in its name is right in 32 of the 32 games' in message
