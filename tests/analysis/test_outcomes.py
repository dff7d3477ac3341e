"""One table of outcomes, one corrected p for a comparison, and cost for each budget."""

import pandas as pd
import pytest
from analysis.synthetic import call, histories, history, only, record, write_run

import twagents
from twagents.analysis.outcomes import Pair, Side, compare, estimate
from twagents.trace.events import Answer, Call

MODEL = {"reader": "model", "model": "made-up"}


def test_games_and_questions_are_rows_of_one_kind(results_of):
    results = results_of(record("a", 3, 4), [history("a", verdicts={512: "Yyn-"}, **MODEL)])
    means = results.outcomes.groupby(["suite", "measure"]).value.mean()
    assert means["recall", "win_rate"] == only(results.summary()).win_rate == 0.75
    assert (means["house", "recalled"], means["house", "correct"]) == (2 / 3, 0.25)


def test_every_table_has_the_figure_that_the_outcomes_give(results_of):
    abilities = ["where", "where", "where", "way"]
    results = results_of(
        *(
            [history(agent, f"h{n}", {128: verdicts}, abilities=abilities) for n in range(6)]
            for agent, verdicts in (("a", "yyyn"), ("b", "ynny"))
        ),
        primary=[["b", "a"]],
    )
    own, other = (results.outcomes.query(f"agent == '{name}'") for name in "ba")
    figure = estimate(own)[:3]
    assert figure[0] == pytest.approx(2 / 3), "each ability of house weighs alike"
    row = only(results.recalled().query("agent == 'b'"))
    assert (row.recalled, row.recalled_low, row.recalled_high) == figure
    row = only(results.answers().query("agent == 'b' and ability == ''"))
    assert (row.value, row.low, row.high) == figure
    score = twagents.analysis.scores(results)["b"]
    assert (score["score"], score["low"], score["high"]) == pytest.approx(figure, abs=1e-6)
    difference = only(compare([Pair(Side(own), Side(other))]))
    assert difference.difference == pytest.approx(2 / 3 - 1 / 2)
    for row in (only(results.primary()), only(results.recalled_comparisons())):
        assert (row.difference, row.low) == (difference.difference, difference.low)


def test_a_comparison_of_games_has_one_corrected_p(results_of):
    others = [record(f"other{number}", 0, 12) for number in range(4)]
    played = [record("baseline", 0, 12), record("retrieval", 7, 12), *others]
    results = results_of(*played, primary=[["baseline", "retrieval"]])
    for table in (results.comparisons(), results.comparisons(by_suite=True)):
        row = only(table.query("agent == 'retrieval' and other == 'baseline'"))
        assert (row.p_holm, row.finding) == (only(results.primary()).p_holm, "established")
        rest = table.query("agent == 'retrieval' and other != 'baseline'")
        assert list(rest.p_holm) == pytest.approx([15 * row.p] * 4), "it still counts there"


def test_a_comparison_of_questions_has_one_corrected_p(results_of, tmp_path):
    shares = {"a": 0.1, "b": 0.25, "c": 0.3, "d": 0.5}
    results = results_of(
        *(histories(agent, {128: share}) for agent, share in shares.items()),
        *(histories(agent, {128: 0.5}, suite="locomo", prefix="l") for agent in "ab"),
        primary=[{"agent": "b", "other": "a", "games": {"suite": "house"}}],
    )
    results.export(tmp_path)
    names = ("primary", "score_comparisons", "recalled_comparisons")
    rows = pd.concat(pd.read_csv(tmp_path / "tables" / f"{name}.csv") for name in names)
    pairs = rows[rows.suite != "locomo"].groupby(["agent", "other"]).p_holm
    assert pairs.size()["b", "a"] == 3
    assert set(pairs.nunique()) == {1}


def test_a_primary_comparison_that_cannot_be_tested_eases_no_other(results_of):
    results = results_of(record("a", 7, 12), record("b", 0, 12), primary=[["a", "b"], ["a", "c"]])
    tested, untested = results.primary().itertuples()
    assert (tested.p_holm, untested.finding) == (2 * tested.p, "no games in common")


def priced(agent, tokens):
    """A history that costs 1,000 tokens to remember, and `tokens[budget]` a question."""
    trace = history(agent, verdicts=dict.fromkeys((128, 512), "yn"), **MODEL)
    events = [call("remembering", input_tokens=995)]
    for event in trace.events:
        if isinstance(event, Answer) and event.memory_tokens in tokens:
            events.append(call(input_tokens=tokens[event.memory_tokens] - 5))
        if not isinstance(event, Call):
            events.append(event)
    trace.events[:] = events
    return trace


def test_cost_is_for_each_budget_and_never_their_sum(results_of):
    results = results_of([priced("a", {128: 150, 512: 550}), priced("once", {128: 50})])
    costs = results.costs().set_index(["agent", "memory_tokens"])
    assert dict(costs.tokens["a"]) == {128: 1300, 512: 2100}
    assert dict(costs.remembering_tokens["a"]) == {128: 1000, 512: 1000}
    assert dict(costs.tokens["once"]) == {128: 1100, 512: 1100}, "one answer stands for both"
    by_budget = twagents.analysis.scores(results)["a"]["cost_by_budget"]
    assert [cost["tokens"] for cost in by_budget.values()] == [1300, 2100]
    assert list(results.answers().query("agent == 'a'").tokens.dropna().unique()) == [1300, 2100]
    assert [1300, 2100] in [
        list(line.get_xdata()) for line in results.plot("tradeoff").axes[0].lines
    ]
    assert "1,300" in results.verdict()
    assert "2,400" not in results.verdict()


def test_budgets_that_were_played_apart_are_not_added_up_either(results_of):
    results = results_of(
        *(
            histories(f"summary memory_tokens={budget}", {budget: 0.5}, family="summary", **MODEL)
            for budget in (128, 512)
        )
    )
    assert set(results.answers().tokens.dropna()) == {20 * 105}


def test_a_list_of_runs_loads_them_all(tmp_path):
    folders = [write_run(tmp_path / agent, record(agent, 1, 2)) for agent in "ab"]
    assert set(twagents.load([folders[0], str(folders[1])]).episodes.agent) == {"a", "b"}
