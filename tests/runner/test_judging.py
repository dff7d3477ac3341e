"""Open questions through whole runs: with no judge, with a good one, and with a poor one."""

import json
import re
from functools import partial

import pytest
from chats import conversation
from scripted import DROP, ScriptedServer, say, text_of

import twagents
from twagents.errors import InputError

FOODS = ("leek", "pear", "kale", "plum", "lime", "okra", "corn", "yam")
UNGRADED = [None, None, "undetermined"]
PRICES = {"input": 1, "output": 1}
UNANSWERABLE = {"question": "Who came along?", "evidence": ["D1:2"], "category": 5}


def answering(body):
    """Says the food in a sentence, the way exactly, and guesses a food without a memory."""
    text = text_of(body)
    if "buy?" in text:
        bought = re.search(r"bought a (\w+)", text)
        return say(f"She bought a {bought[1] if bought else 'fig'}.")
    return say("By tram." if "go?" in text and "tram" in text else "I don't know.")


def fair(body):
    asking = body["messages"][-1]["content"]
    reply = json.loads(asking.rpartition("Reply: ")[2])
    if accepted := re.search(r'Accepted answer: "(.*)"', asking):
        return say("correct" if accepted[1] in reply else "wrong")
    return say("correct" if re.search("never|Nothing|no information", reply) else "wrong")


@pytest.fixture
def judge():
    scripted = ScriptedServer(fair)
    yield scripted
    scripted.close()


@pytest.fixture
def run(tmp_path, server):
    server.model = answering
    chats = [conversation(food, UNANSWERABLE) for food in FOODS]
    (tmp_path / "chats.json").write_text(json.dumps(chats))
    settings = {
        "model": server.settings(prices=PRICES),
        "agents": ["baseline", "recent", "oracle_memory"],
        "games": [{"suite": "locomo", "path": str(tmp_path / "chats.json")}],
        "primary": [{"agent": "recent", "other": "baseline", "measure": "correct"}],
    }

    def run(judge=None, *, replay=False, quiet=True, **more):
        named = judge.settings(name="openai:judge", prices=PRICES, retries=0) if judge else None
        whole = settings | {"judge": named} | more
        return twagents.run(whole, out=tmp_path / "run", replay=replay, quiet=quiet)

    return run


def grades(results, agent):
    rows = results.questions.query("agent == @agent and game.str.contains('leek')")
    cells = rows[["correct", "graded_by", "cause"]].astype(object)
    return cells.where(cells.notna(), None).to_numpy().tolist()


def test_without_a_judge_only_matches_and_abstentions_are_graded(run):
    results = run()
    assert grades(results, "recent") == [UNGRADED, *[[True, "match", None]] * 2]
    assert grades(results, "baseline")[1] == [False, "match", "never_stored"]
    first = results.questions.query("agent == 'recent' and game.str.contains('leek')").iloc[0]
    assert (first.reply, first.f1) == ("She bought a leek.", pytest.approx(2 / 5))
    verdict = results.verdict()
    assert "67% to 100%" in verdict and "Token F1" in verdict and "Add a judge" in verdict
    assert results.primary().finding.tolist() == ["too many unknown"]
    assert "nothing is ranked, as too many replies are not graded" in verdict


def test_a_judge_added_to_a_finished_run_grades_it_and_asks_no_agent(run, server, judge):
    before, asked = run(), len(server.requests)
    results = run(judge)
    assert len(server.requests) == asked
    assert grades(results, "recent")[0] == [True, "openai:judge", None]
    assert grades(results, "baseline")[0] == [False, "openai:judge", "never_stored"]
    assert results.primary().finding.tolist() == ["established"]
    assert results.costs().total_dollars.tolist() == before.costs().total_dollars.tolist()

    (row,) = results.judges().itertuples()
    assert (row.passed, row.right_rejected, row.wrong_accepted) == (True, 0, 0)
    assert row.calls == len(judge.requests) == row.right + row.wrong + 2 * len(FOODS)
    assert row.dollars == pytest.approx(sum(sum(usage.values()) for usage in judge.usage) / 1e6)
    assert "rejected 0% (0 of 30) of the right answers and accepted 0%" in results.verdict()
    assert not any(re.search("recent|baseline|oracle", text_of(it)) for it in judge.requests)


def test_a_judged_run_continues_and_replays_with_no_call(run, judge, tmp_path):
    verdict = run(judge).verdict()
    judge.close()
    assert run(judge).verdict() == run(judge, replay=True).verdict() == verdict
    file = tmp_path / "run/grades.json"
    file.write_text(file.read_text().replace('"correct": true', '"correct": false', 1))
    with pytest.warns(RuntimeWarning, match="diverged"):
        run(judge, replay=True)
    file.write_text(file.read_text()[:-20])
    with pytest.raises(InputError, match=r"grades\.json: damaged"):
        twagents.load(tmp_path / "run")
    assert run(judge).verdict() == verdict


@pytest.mark.parametrize(
    ("said", "errors"), [("correct", "accepted 100%"), ("wrong", "rejected 100%"), ("Hm", "100%")]
)
def test_nothing_is_ranked_on_a_judge_that_fails_its_check(run, judge, said, errors):
    judge.model = lambda body: say(said)
    results = run(judge)
    assert errors in results.verdict() and not results.judges().passed.any()
    found = results.findings.comparisons.query("measure == 'correct' and ability != 'adversarial'")
    assert len(found) and "established" not in set(found.finding)
    assert "established" in set(results.recalled_comparisons().finding)
    sources = results.answers().query("measure == 'correct'").source
    assert sources.str.contains("did not pass its check").all()
    assert "judge failed" in results.verdict()


def test_replies_that_differ_only_in_a_date_get_a_grade_each(run, server, judge):
    dates = {"recent": "leek v2023-05-07", "baseline": "leek v2023-05-08"}
    server.model = lambda body: say(dates["recent" if "bought" in text_of(body) else "baseline"])
    judge.model = lambda body: say("correct" if "05-07" in text_of(body) else "wrong")
    for results in (run(judge), run(judge)):
        assert [grades(results, agent)[0][0] for agent in dates] == [True, False]


def test_a_judge_that_stops_leaves_replies_unknown_and_goes_on_later(run, judge):
    judge.fault = lambda body: DROP if len(judge.requests) >= 10 else None
    with pytest.warns(RuntimeWarning, match="(?s)the judge failed.*has not graded"):
        stopped = run(judge, concurrency=1)
    assert grades(stopped, "recent")[0] == UNGRADED and not stopped.judges().passed.any()
    judge.fault = lambda body: None
    assert run(judge).judges().calls.tolist() == [len(judge.requests)]


def test_a_reply_that_the_judge_refuses_holds_up_no_other(run, judge):
    refusal = (400, {"error": {"message": "Flagged.", "code": "content_filter"}}, {})
    judge.fault = lambda body: refusal if "bought a corn" in text_of(body) else None
    with pytest.warns(RuntimeWarning, match="(?s)the judge refused.*not graded 1 answer"):
        results = run(judge, concurrency=1)
    assert grades(results, "recent")[0] == [True, "openai:judge", None]


def test_a_judge_that_is_not_there_is_found_before_any_agent_is_paid_for(run, server, judge):
    judge.fault = lambda body: (404, {"error": {"message": "No such model."}}, {})
    with pytest.raises(InputError, match="judge: "):
        run(judge)
    assert not server.requests


def test_a_judge_on_another_server_gets_its_own_key(tmp_path, run, server, judge, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-model")
    monkeypatch.setenv("JUDGE_API_KEY", "key-of-the-judge")
    judge.settings = partial(judge.settings, key_variable="JUDGE_API_KEY")
    run(judge)
    assert (server.keys, judge.keys) == ({"Bearer key-of-the-model"}, {"Bearer key-of-the-judge"})
    assert "key_variable: JUDGE_API_KEY" in (tmp_path / "run/experiment.yaml").read_text()


def test_the_budget_holds_the_judge_too(run, judge):
    spent = run().episodes.dollars.sum()
    with pytest.warns(RuntimeWarning, match="the budget is used up"):
        run(judge, budget={"dollars": spent + 0.001}, concurrency=1)
    assert 1 <= len(judge.requests) <= 5


def test_runs_with_different_judges_are_not_ranked_together(run, judge, tmp_path):
    run(judge)
    (tmp_path / "run").rename(tmp_path / "first")
    other = judge.settings(name="openai:other")
    twagents.run(tmp_path / "first", quiet=True)
    settings = twagents.load(tmp_path / "first").runs.each[0].settings
    twagents.run(
        {key: settings[key] for key in ("model", "agents")}
        | {"judge": other, "games": [{"suite": "locomo", "path": str(tmp_path / "chats.json")}]},
        out=tmp_path / "run",
        quiet=True,
    )
    assert (
        "graded by different judges"
        in twagents.load(tmp_path / "first", tmp_path / "run").verdict()
    )


def test_results_give_the_time_of_a_whole_answer(run, server, capsys):
    server.delay = 0.02
    costs = run(quiet=False).costs()
    assert (costs.answer_p95_seconds >= costs.answer_median_seconds).all()
    assert (costs.answer_median_seconds >= server.delay).all()
    assert "Answer (median" in capsys.readouterr().out
