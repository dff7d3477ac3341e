import csv
import io
import json
import math

import pandas as pd
import pytest
from analysis.synthetic import CUE, histories, history, only, probe, record, write_run
from rich.console import Console

from twagents.analysis import (
    load,
    print_scores,
    print_summary,
    scores,
    statistics,
    write_episodes,
    write_report,
)
from twagents.errors import InputError
from twagents.trace.conditions import Conditions

MODEL = {"reader": "model", "model": "made-up"}


def printed(function, results):
    output = io.StringIO()
    function(results, Console(file=output, width=80))
    assert max(map(len, output.getvalue().splitlines())) <= 80
    return output.getvalue()


def test_questions_csv_has_a_row_for_each_agent_question_and_budget(tmp_path):
    split = history("summary memory_tokens=128", verdicts={128: "n"}, family="summary")
    traces = [history("a", verdicts={128: "nu-", 512: "yy-"}), split, probe("b", recalled=[CUE])]
    write_episodes(write_run(tmp_path, traces))
    with (tmp_path / "questions.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = ("agent", "memory_tokens", "recalled", "correct", "has_evidence")
    assert sorted(",".join(row[at] for at in columns) for row in rows) == [
        "a,128,,,False",
        "a,128,,,True",
        "a,128,False,,True",
        "a,512,,,False",
        "a,512,True,,True",
        "a,512,True,,True",
        "b,512,True,True,True",
        "summary,128,False,,True",
    ]


def test_unknown_is_no_yes_and_a_question_without_evidence_is_neither(results_of):
    row = only(results_of([history(verdicts={128: "Yyun-"}, **MODEL)]).recalled())
    assert (row.questions, row.recalled, row.unknown) == (4, 0.5, 0.25)
    assert (row.answered, row.correct) == (5, 0.2)


def test_abilities_and_reworded_questions_can_stand_apart(results_of):
    results = results_of([history(verdicts={128: "ynnyyn"}, abilities=["where", "way"])])
    table = results.recalled(by_ability=True)
    assert dict(zip(table.ability, table.recalled, strict=True)) == {"where": 2 / 3, "way": 1 / 3}
    table = results.recalled(by_wording=True)
    assert dict(zip(table.reworded, table.recalled, strict=True)) == {False: 0.75, True: 0}


@pytest.mark.parametrize(("unknown", "ranked"), [(1, True), (2, False)])
def test_above_five_percent_unknown_there_is_a_range_and_no_rank(results_of, unknown, ranked):
    verdicts = {128: ("y" * 15 + "u" * unknown).ljust(20, "n")}
    results = results_of(
        [history("vague", f"h{at}", verdicts) for at in range(8)], histories("b", {128: 0.25})
    )
    assert results.recalled()["rank"].fillna(0).tolist() == ([1, 2] if ranked else [0, 1])
    assert only(results.recalled_comparisons()).finding == (
        "established" if ranked else "too many unknown"
    )
    for text in ("75% to 85%", "Use a model as reader"):
        assert (text in " ".join(printed(print_summary, results).split())) is not ranked


def test_a_run_of_histories_leads_with_recalled_and_shows_no_wins(results_of):
    results = results_of(
        histories("baseline", {128: 0, 512: 0}),
        histories("retrieval", {128: 0.25, 512: 0.6}),
        histories("recent", {128: 0, 512: 1}),
    )
    assert results.verdict().startswith(
        "In evidence recalled on house, retrieval (42%) is best, clearly ahead of baseline (0%).\n"
        "The control recent beats retrieval at 512 tokens."
    )
    assert results.plots == ["budgets", "ranking", "tradeoff", "causes"]
    report = write_report(results).read_text("utf-8")
    for text in (printed(print_summary, results), results._repr_html_(), report):
        assert "retrieval (42%) is best" in " ".join(text.split())
        assert "the exact reader" in text
        assert "Win rate" not in text


def test_budgets_are_paired_even_if_each_was_an_episode_of_its_own(results_of):
    results = results_of(
        *(
            histories(f"summary memory_tokens={budget}", {budget: share}, family="summary")
            for budget, share in ((128, 0.2), (512, 0.5))
        )
    )
    row = only(results.recalled_comparisons())
    assert (row.agent, row.memory_tokens, row.other_memory_tokens) == ("summary", 512, 128)
    assert (row.difference, row.questions, row.histories) == (0.3, 160, 8)
    assert 0 < row.low < 0.3 < row.high


def test_histories_of_one_question_get_the_interval_and_the_test_of_wins(results_of):
    results = results_of(
        [history("a", f"h{at}", {128: "y" if at < 9 else "n"}) for at in range(12)],
        [history("b", f"h{at}", {128: "n"}) for at in range(12)],
    )
    wins, row = [1] * 9 + [0] * 3, results.recalled().iloc[0]
    assert (row.recalled, row.recalled_low, row.recalled_high) == statistics.rate(wins)
    assert only(results.recalled_comparisons()).p == statistics.paired(wins).p


def test_identical_repeats_add_no_certainty(tmp_path):
    def played(repeats):
        traces = [it for at in range(repeats) for it in histories("a", {128: 0.4}, repeat=at)]
        return load(write_run(tmp_path / str(repeats), traces)).recalled().recalled_low

    pd.testing.assert_series_equal(played(1), played(3))


def test_one_history_establishes_nothing(results_of):
    results = results_of(histories("a", {128: 0}, games=1), histories("b", {128: 1}, games=1))
    assert list(results.recalled().recalled_low) == [0, 0]
    assert only(results.recalled_comparisons()).finding == "not established"
    assert results.verdict().startswith("In evidence recalled on house, one history is too few")
    assert "house has one history" in results.verdict()


def test_an_agent_with_easier_histories_does_not_lead(results_of):
    easy = histories("a", {128: 1}, games=24, prefix="easy")
    results = results_of(histories("a", {128: 0.1}), easy, histories("b", {128: 0.5}))
    assert results.verdict().startswith("In evidence recalled on house, b (50%) is best")
    assert results.recalled()["rank"].isna().all()
    heights = [line.get_ydata()[0] for line in results.plot("budgets").axes[0].lines]
    assert heights == pytest.approx([0.1, 0.5])


def test_a_crash_recalls_nothing_and_leads_the_summary(results_of):
    crashed = history("a", "h9", {128: "y" * 20}, status="crashed", reason="KeyError: 7")
    results = results_of(histories("a", {128: 1}, games=3), [crashed])
    assert only(results.recalled()).recalled == scores(results)["a"]["score"] == 0.75
    for text in (printed(print_summary, results), printed(print_scores, results)):
        assert text.startswith("1 episode crashed.")
        assert "a: 1 of 4. Most often: KeyError: 7" in text
    assert results.summary().empty


def test_causes_are_summed_up_for_each_ability_and_for_lost_probes(results_of):
    asked = history("a", verdicts={128: "nnu-", 512: "yny-"}, abilities=["where", "way"])
    results = results_of([asked], record("b", 1, 3, recalled=[CUE]))
    table = results.causes().set_index(["agent", "ability"])
    assert table[["asked", "missed", "not_recalled", "undetermined", "not_used"]].T.to_dict(
        "list"
    ) == {
        ("a", "where"): [4, 2, 1, 1, 0],
        ("a", "way"): [2, 2, 2, 0, 0],
        ("b", ""): [3, 2, 0, 0, 2],
    }
    table = results.causes(by_budget=True).query("ability == 'where'")
    assert dict(zip(table.memory_tokens, table.missed, strict=True)) == {128: 2, 512: 0}


def test_an_agent_without_a_prompt_is_not_said_to_recall(results_of):
    results = results_of(record("random", 1, 4, model=None, calls=[]))
    assert len(results.questions) == 4
    assert results.recalled().empty


def test_a_model_that_fails_with_the_evidence_ranks_nothing(results_of):
    results = results_of(
        *(
            [history(agent, f"h{at}", {128: verdicts * 5}, **MODEL) for at in range(6)]
            for agent, verdicts in (("a", "nnnn"), ("b", "YYYY"), ("oracle_memory", "Yyyy"))
        )
    )
    assert "In evidence recalled on house, b (100%) is best" in results.verdict()
    assert "In correct answers, nothing is ranked" in results.verdict()
    assert "limited by the model" in results.verdict()


def test_too_few_histories_are_not_blamed_on_the_model(results_of):
    oracle = [history("oracle_memory", f"h{at}", {128: "YYYy"}, **MODEL) for at in range(3)]
    results = results_of(oracle, histories("a", {128: 0.5}, games=3, questions=4, **MODEL))
    assert "limited by the model" not in results.verdict()


def test_mixed_conditions_of_one_agent_are_refused(results_of):
    def played(game, top_k):
        conditions = Conditions(shared={}, agent={"options": {"top_k": top_k}}, game=game)
        return history(game=game, conditions=conditions)

    with pytest.raises(InputError, match=r"options\.top_k was [25] and is now [25]"):
        results_of([played("h0", 2), played("h1", 5)])


def test_games_of_one_name_and_other_content_are_not_paired(tmp_path):
    def played(agent, content):
        own = histories(agent, {128: 0.5}, conditions=Conditions(shared={}, game=content))
        return write_run(tmp_path / agent, own)

    first = played("a", "old")
    assert only(load(first, played("b", "old")).recalled_comparisons()).questions == 160
    results = load(first, played("c", "new"))
    assert only(results.recalled_comparisons()).finding == "no games in common"
    assert "had other content" in results.verdict()


def test_the_score_is_the_mean_over_abilities_and_budgets(results_of):
    abilities = ["where", "where", "where", "way"]
    verdicts = {128: "yyyn", 512: "yyuy"}
    results = results_of([history("a", f"h{at}", verdicts, abilities=abilities) for at in range(4)])
    own = json.loads(json.dumps(scores(results), allow_nan=False))["a"]
    assert own["score"] == pytest.approx((1 + 0 + 2 / 3 + 1) / 4)
    assert own["low"] < own["score"] < own["high"]
    assert own["by_budget"] == pytest.approx({"128": 0.5, "512": 5 / 6})
    assert own["by_ability"] == pytest.approx({"where": 5 / 6, "way": 0.5})
    assert own["unknown"] == pytest.approx(1 / 12, abs=1e-6)
    assert (own["reworded"], own["correct"], own["seconds"]) == (0.5, None, 6)
    assert "a (67% to 75%)" in results.verdict()
    assert list(results.recalled().recalled) == pytest.approx([0.5, 5 / 6])


def test_an_unfinished_agent_gets_no_score(results_of):
    results = results_of(
        histories("whole", {128: 0.5}, **MODEL),
        [*histories("failed", {128: 1}, games=7), history("failed", "h7", status="error")],
        histories("late", {128: 1}, games=2),
        planned={"late": 8, "absent": 8},
    )
    found = scores(results)
    assert {name: own["score"] for name, own in found.items()} == {
        "whole": 0.5,
        "failed": None,
        "late": None,
        "absent": None,
    }
    assert found["whole"]["correct"]["score"] == 0
    assert (found["failed"]["errors"], found["late"]["not_played"]) == (1, 6)
    assert printed(print_scores, results).count("unfinished") == 3


def test_many_budgets_fit_the_terminal_with_every_digit(results_of):
    shares = {2**power: power / 20 for power in range(4, 14)}
    results = results_of(histories("a memory with a long name", shares, games=2))
    for function in (print_summary, print_scores):
        text = printed(function, results)
        assert all(f"{share:.0%}" in text for share in shares.values())
    assert math.isnan(results.recalled().correct[0])
