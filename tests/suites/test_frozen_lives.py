"""The frozen lives of `errands-1` and `house-2`. A change to any of them is a new version."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from playing import forked_command
from scripted import say

import twagents
from twagents.benchmark import ERRANDS_1, HOUSE_2
from twagents.models.tokens import count_tokens
from twagents.suites import SUITES, plan_worlds
from twagents.suites.frozen import TIERS
from twagents.suites.life.questions import ABILITIES, possible_answers
from twagents.suites.life.suite import life_of
from twagents.suites.life.verify import life_faults
from twagents.suites.verify import histories, verify_worlds

HASHES = {
    "small": "9fd75d5603b541468bff19f5dc321e029637b51f6179a607dce901c6f2606ec0",
    "medium": "f08c413a337c07c0e2135c9dcad22a14553e03a9c7ac171fc9f733c75cd0f9ee",
    "large": "84f21beba94b99b91e925683bb59b7c6cc41beed81ed90cea8673423c7e95abe",
}


def specs(suite, tier="small", count=None, **options):
    return [spec for (spec,) in plan_worlds(suite, {"tier": tier, **options}, count, 5, Path())]


@pytest.mark.parametrize("tier", TIERS)
def test_both_benchmarks_stand_on_the_same_frozen_lives(tier):
    assert ERRANDS_1.content_hash(tier) == HOUSE_2.content_hash(tier) == HASHES[tier]
    lives = list(map(life_of, specs("errands", tier)))
    assert sum(len(life.errands) for life in lives) >= 400
    asked = Counter(question.ability for life in lives for question in life.questions)
    assert set(asked) == set(ABILITIES) and asked.total() >= 1000


def test_the_engine_still_plays_a_frozen_life_as_it_was_written():
    [spec] = specs("errands", count=1)
    SUITES["errands"].prepare([spec], progress=False)
    assert list(life_faults(life_of(spec))) == []


@pytest.mark.parametrize(("suite", "options"), [("errands", {}), ("house", {"version": 2})])
def test_verify_catches_answers_that_can_be_guessed(monkeypatch, suite, options):
    def guessable(question, houses):
        offered = question.choices or possible_answers(question, houses)
        return question.model_copy(update={"answer": min(offered, default=question.answer)})

    def history(spec, real=SUITES[suite].history):
        whole, houses = real(spec), life_of(spec).houses
        return replace(whole, questions=tuple(guessable(it, houses) for it in whole.questions))

    def findings():
        worlds = [(spec,) for spec in specs(suite, count=4, **options)]
        given = {"window": 1, "memory_tokens": 128, "count_tokens": count_tokens, "progress": False}
        return [finding.message for finding in verify_worlds(worlds, **given)]

    # The checks in the engine have tests of their own.
    monkeypatch.setattr(histories, "life_faults", lambda life: ())
    monkeypatch.setattr(histories, "build_houses_of_lives", lambda *_: None)
    monkeypatch.setattr(SUITES[suite], "prepare", lambda *_: None)
    assert findings() == []
    monkeypatch.setattr(SUITES[suite], "history", history)
    assert any("where chance is" in message for message in findings())


def test_bench_scores_the_errands_done(tmp_path):
    line = ["bench", "oracle_memory", "baseline", "--benchmark", "errands-1", "--count", 1]
    done = forked_command(*line, "--fail-under", 0.5, cwd=tmp_path)
    scores = json.loads((tmp_path / "logs/bench-errands-1-small-count1/scores.json").read_bytes())
    assert (scores["benchmark"], scores["player"]) == ("errands-1", "rule")
    top, low = scores["agents"]["oracle_memory"], scores["agents"]["baseline"]
    assert top["score"] == 1 and top["by_budget"] == {"128": 1, "512": 1, "2048": 1}
    assert top["errands"] == low["errands"] == len(life_of(specs("errands", count=1)[0]).errands)
    rows = twagents.load(tmp_path / "logs/bench-errands-1-small-count1").errands
    assert low["score"] == pytest.approx(rows[rows.agent == "baseline"].done.mean(), abs=1e-6)
    assert set(low["by_ability"]) == {"fetch", "unlock", "cook", "put_back"}
    assert "Errands done, by the rule player" in done.stdout and len(done.stdout.splitlines()) <= 40
    assert done.returncode == 1 and "baseline scores 0." in done.stderr


def test_bench_says_how_often_a_model_states_a_wrong_fact(server, tmp_path):
    server.model = lambda body: say("In the hall.")
    given = {"benchmark": "house-2", "count": 1, "model": server.settings(), "quiet": True}
    scores = twagents.bench("baseline", out=tmp_path, **given)
    correct = scores["agents"]["baseline"]["correct"]
    assert (scores["benchmark"], scores["player"]) == ("house-2", None)
    assert 0 < correct["outdated"] + correct["invented"] < 0.2 and correct["score"] < 0.1


def test_a_seed_draws_other_lives_without_the_wordings_of_the_tiers():
    assert ERRANDS_1.experiment("small", 7)["games"] == [
        {"suite": "errands", "count": 16, "tokens": 32_000}
    ]
    assert HOUSE_2.experiment("medium", 7)["games"] == [
        {"suite": "house", "count": 8, "version": 2, "tokens": 128_000}
    ]
