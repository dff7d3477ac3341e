import io
import math
import re
import subprocess
import sys

import pandas as pd
import pytest
from analysis.synthetic import CUE, call, free_play, only, probe, record, write_run
from rich.console import Console
from scipy import stats

from twagents.analysis import load, print_summary
from twagents.errors import InputError
from twagents.trace.events import Recall


def test_an_error_is_no_loss_and_a_crash_is_no_win(results_of):
    statuses = ["won", "won", "lost", "crashed", "error", "out_of_steps"]
    results = results_of(
        [probe("a", f"g{at}", status, reason="No answer.") for at, status in enumerate(statuses)],
        planned={"a": 8},
    )
    row = only(results.summary())
    assert (row.wins, row.episodes, row.win_rate) == (2, 5, 0.4)
    assert (row.errors, row.crashed, row.no_choice, row.not_played) == (1, 1, 1, 2)
    assert "Not played yet: 2 episodes" in results.verdict()
    assert "Most often: No answer." in results.verdict()


def test_games_that_an_agent_could_not_play_are_mentioned(results_of):
    results = results_of([probe()], recorded={"skipped": ["walkthrough skips 2 episodes."]})
    assert "walkthrough skips 2 episodes." in results.verdict()


def test_identical_repeats_add_no_certainty(tmp_path):
    def played(name, repeats):
        traces = []
        for repeat in range(repeats):
            traces += record("a", 4, 12, repeat=repeat) + record("b", 8, 12, repeat=repeat)
        return load(write_run(tmp_path / name, traces))

    once, often = played("once", 1), played("often", 5)
    for table, columns in (("summary", ["win_low", "score_high"]), ("comparisons", ["low", "p"])):
        pd.testing.assert_frame_equal(
            getattr(once, table)()[columns], getattr(often, table)()[columns]
        )
    assert only(often.comparisons()).finding == "not established"


def test_a_series_is_one_sample_even_if_only_one_agent_played_it_so(results_of):
    results = results_of(record("a", 12, 12, cluster="series"), record("b", 0, 12))
    assert list(results.summary().worlds) == [1, 12]
    row = only(results.comparisons())
    assert (row.games, row.worlds, row.finding) == (12, 1, "not established")


def test_an_unscored_episode_has_a_price_and_no_result(results_of):
    shown = probe("a", "w-0", "out_of_steps", cluster="w", scored=False)
    unasked = probe("a", "v-0", "out_of_steps", cluster="v", scored=False)
    results = results_of([shown, unasked, probe("a", "w-1", cluster="w")])
    row = only(results.summary())
    assert (row.episodes, row.win_rate, row.input_tokens, row.no_choice) == (1, 1, 200, 0)
    assert only(results.costs()).total_tokens == 315


def test_one_unknown_token_count_makes_the_mean_unknown(results_of):
    blind = [probe("a", "g000"), probe("a", "g001", calls=[call(input_tokens=None)])]
    results = results_of(blind, record("b", 0, 2))
    assert math.isnan(results.summary().input_tokens[0])
    assert re.search(r"\na .* unknown\n", results.verdict())


def test_a_game_without_a_quest_has_no_score(results_of):
    results = results_of([free_play(max_score=0, scores=(0,)), free_play(game="c1")])
    assert only(results.summary()).score == 0.5


def test_times_are_percentiles_of_single_operations(results_of):
    traces = record("a", 0, 20, recalled=[CUE])
    for trace in traces[:2]:
        trace.events[-3].seconds = 3.0
    row = only(results_of(traces).costs())
    assert (row.recall_median_seconds, row.recall_p95_seconds) == (0.02, 3.0)


def test_a_lead_of_one_point_is_in_the_singular(results_of):
    played = record("baseline", 50, 100), record("top10", 51, 100)
    assert ": +1 point in" in results_of(*played, primary=[["top10", "baseline"]]).verdict()


def test_the_verdict_names_the_winner_its_margin_and_its_price(results_of):
    dear = [call(input_tokens=310, dollars=0.002)]
    results = results_of(
        record("baseline", 3, 12),
        record("top10", 12, 12, calls=dear, remark="no extraction"),
        record("cheat", 12, 12, contestant="oracle_memory"),
    )
    verdict = results.verdict()
    assert verdict.startswith(
        "In games won on recall, top10 (no extraction, 100%) is best, clearly ahead of "
        "baseline (25%)."
    )
    assert re.search(r"\ntop10 \(no extraction\) +12 +100% .* 315 \(\$0.0020\)\n", verdict)
    row = only(results.comparisons().query("agent == 'top10' and other == 'baseline'"))
    assert row.difference == 0.75


def test_a_small_lead_is_not_called_a_win(results_of):
    results = results_of(record("baseline", 5, 12), record("retrieval", 7, 12))
    assert results.verdict().startswith(
        "In games won on recall, none of the memories clearly beats baseline (42%), not even "
        "retrieval (58%)."
    )
    assert f"about {only(results.comparisons()).more_games} more games" in results.verdict()


def test_an_agent_with_easier_games_does_not_lead(results_of):
    easy = record("baseline", 60, 60, prefix="easy")
    results = results_of(record("baseline", 0, 12), easy, record("retrieval", 9, 12))
    row = only(results.comparisons())
    assert (row.agent, row.difference, row.games, row.unpaired) == ("retrieval", 0.75, 12, 60)
    assert results.verdict().startswith("In games won on recall, retrieval (75%) is best")
    assert "did not all play the same games" in results.verdict()


def test_scores_decide_where_nobody_wins(results_of):
    results = results_of(
        [free_play("baseline", f"c{at}", (0, 0)) for at in range(20)],
        [free_play("retrieval", f"c{at}", (1, 3)) for at in range(20)],
    )
    assert "In games won on cooking, every memory has 0%." in results.verdict()
    assert "In score, retrieval (75%) is best" in results.verdict()


def test_comparisons_are_corrected_for_their_number_but_not_for_controls(results_of):
    results = results_of(
        record("a", 0, 12), record("b", 0, 12), record("c", 7, 12), record("recent", 12, 12)
    )
    row = only(results.comparisons().query("agent == 'c' and other == 'a'"))
    assert row.p_holm == pytest.approx(3 * stats.binomtest(0, 7).pvalue)


def test_a_control_that_beats_the_winner_is_mentioned(results_of):
    results = results_of(record("a", 0, 24), record("b", 10, 24), record("recent", 24, 24))
    assert "The control recent beats b on the games that both finished." in results.verdict()


def test_nothing_is_ranked_where_the_oracle_fails(results_of):
    results = results_of(
        record("baseline", 0, 24), record("retrieval", 20, 24), record("oracle_memory", 7, 24)
    )
    assert results.verdict().startswith(
        "In games won on recall, nothing is ranked, as results are limited by the model"
    )
    assert "is best" not in results.verdict()
    assert set(results.comparisons().finding) == {"limited by the model"}
    assert only(results.headlines()).gap_note == "limited by the model"


def test_a_limited_suite_stays_out_of_the_overall_comparison(results_of):
    hard = {"prefix": "hard", "suite": "update"}
    results = results_of(
        *(record(agent, wins, 12) for agent, wins in (("a", 0), ("b", 12), ("oracle_memory", 12))),
        *(record(at, wins, 12, **hard) for at, wins in (("a", 12), ("b", 0), ("oracle_memory", 0))),
    )
    assert results.verdict().startswith("In games won on recall, b (100%) is best")
    assert "on update, nothing is ranked, as results are limited by the model" in results.verdict()


def test_gap_closed_lies_between_baseline_and_oracle(results_of):
    results = results_of(
        record("floor", 10, 40, contestant="baseline"),
        record("retrieval", 25, 40),
        record("ceiling", 40, 40, contestant="oracle_memory"),
    )
    row = only(results.headlines())
    assert row.gap_closed == 0.5
    assert 0 < row.gap_low < 0.5 < row.gap_high < 1


def test_gap_closed_is_undefined_without_a_gap(results_of):
    results = results_of(
        record("baseline", 11, 12), record("retrieval", 12, 12), record("oracle_memory", 12, 12)
    )
    assert math.isnan(only(results.headlines()).gap_closed)


@pytest.mark.parametrize(
    ("wins", "horizon"), [((12, 11, 4), 16), ((12, 12, 12), 64), ((3, 4, 7), math.nan)]
)
def test_horizon_is_the_largest_distance_that_beats_chance(results_of, wins, horizon):
    results = results_of(
        *(
            record("retrieval", won, 12, prefix=f"d{distance}-", distance=distance)
            for won, distance in zip(wins, (4, 16, 64), strict=True)
        )
    )
    assert only(results.headlines()).horizon == pytest.approx(horizon, nan_ok=True)
    assert dict(zip(results.dials().value, results.dials().wins, strict=True))[16] == wins[1]


def test_guided_and_free_play_are_not_pooled(results_of):
    results = results_of(record("a", 2, 2), record("a", 0, 2, prefix="f", mode="free"))
    table = results.summary(by_suite=True)
    assert list(zip(table.suite, table.wins, strict=True)) == [
        ("recall (free)", 0),
        ("recall (guided)", 2),
    ]


def test_runs_with_the_same_settings_are_compared(tmp_path):
    patient = {"name": "made-up", "temperature": 0, "timeout": 900}
    first = write_run(tmp_path / "first", record("baseline", 0, 12), concurrency=1)
    second = write_run(tmp_path / "second", record("retrieval", 12, 12), model=patient)
    results = load(first, second, first)
    assert len(results.episodes) == 24
    assert results.verdict().startswith("In games won on recall, retrieval (100%) is best")


def test_runs_on_other_settings_stand_side_by_side(tmp_path):
    small = write_run(tmp_path / "small", record("retrieval", 0, 12))
    large = write_run(tmp_path / "large", record("retrieval", 12, 12), model={"name": "other"})
    results = load(small, large)
    assert list(results.summary().agent) == ["retrieval [small]", "retrieval [large]"]
    assert results.comparisons().empty
    assert "The runs differ in model.name" in results.verdict()
    assert results.trace("retrieval [large]", "g003").end.status == "won"


def test_a_run_that_mixes_models_or_holds_a_copy_is_refused(tmp_path):
    mixed = write_run(tmp_path / "mixed", [probe(), probe(game="g1", model="other")])
    with pytest.raises(InputError, match=r"model was .* and is now"):
        load(mixed)
    (trace,) = write_run(tmp_path / "copied", [probe()]).glob("*/*.jsonl")
    trace.with_stem("copy").write_bytes(trace.read_bytes())
    with pytest.raises(InputError, match="are one episode"):
        load(tmp_path / "copied")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [", r"experiment\.yaml: .*not valid YAML"),
        ("agents: []", "no format number"),
        ("format: 99", "newer"),
    ],
)
def test_a_folder_that_is_no_run_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match="no such folder"):
        load(tmp_path / "absent")
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "experiment.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "run")
    with pytest.raises(InputError, match=r"no experiment\.yaml\. Did you mean"):
        load(tmp_path)


def test_a_mistyped_name_gets_a_suggestion(results_of):
    results = results_of(record("retrieval", 1, 1))
    with pytest.raises(InputError, match='Did you mean "retrieval"'):
        results.trace("retreival", "g000")
    with pytest.raises(InputError, match='Did you mean "ranking"'):
        results.plot("rankings")
    with pytest.raises(InputError, match="They have: ranking, tradeoff"):
        results.plot("progress")


def test_the_terminal_summary_fits_80_columns_with_every_digit(results_of):
    dear = [call(input_tokens=12_345_678, output_tokens=123_456, dollars=1234.5)]
    label = "[bold]x[/bold]\x1b[2J " + "long " * 20
    failed = [probe("b", f"g00{at}", "error") for at in range(3)]
    results = results_of(record(label, 2, 3, calls=dear, cluster="w"), failed)
    output = io.StringIO()
    print_summary(results, Console(file=output, width=80))
    text = output.getvalue()
    assert max(map(len, text.splitlines())) <= 80
    for shown in ("12,345,678", "123,456", "$1,234.50", "2/3", "[bold]x[/bold]", "Errors"):
        assert shown in text
    assert "\x1b" not in text


def test_a_crash_after_the_last_point_scores_nothing(results_of):
    results = results_of([free_play(scores=(4,), status="crashed")])
    row = only(results.summary())
    assert (row.wins, row.score, row.best_score) == (0, 0, 0)
    assert list(results.episodes.score) == [0]
    assert results.verdict().startswith("1 episode crashed.")


def test_an_unknown_cost_is_flagged(results_of):
    results = results_of(
        [probe("counted", calls=[call(dollars=0.0)]), probe("unpriced")],
        [probe("blind", calls=[call(input_tokens=None)])],
    )
    assert "no sound count: 1 episode (blind 1)" in results.verdict()
    assert "without model.prices: 1 episode (unpriced 1)" in results.verdict()


def test_evidence_that_does_not_fit_is_not_blamed_on_the_model(results_of):
    cut = record("oracle_memory", 3, 12, recalled=["A bell rings."], memory_tokens=10)
    for trace in cut:
        trace.of(Recall)[0].dropped = 1
    results = results_of(cut, record("retrieval", 3, 12, memory_tokens=10))
    assert "the evidence does not fit the budget of 10 tokens in 12 of 12" in results.verdict()
    assert "limited by the model" not in results.verdict()
    assert only(results.comparisons()).finding == "limited by the budget"


def test_agents_with_different_games_are_judged_suite_by_suite(results_of):
    hard = {"prefix": "hard", "suite": "update"}
    results = results_of(
        record("easy_only", 18, 24),
        record("all_round", 24, 24) + record("all_round", 12, 48, **hard),
        record("baseline", 6, 24) + record("baseline", 12, 48, **hard),
    )
    leads = [paragraph.splitlines()[0] for paragraph in results.verdict().split("\n\n")]
    assert leads[0].startswith(
        "In games won on recall, all_round (100%) and easy_only (75%) clearly beat"
    )
    assert leads[1].startswith("In games won on update, none of the memories clearly beats")
    assert not [lead for lead in leads if "together" in lead]
    labels = [at.get_text() for at in results.plot("ranking").axes[0].get_yticklabels()]
    assert labels == ["all_round", "easy_only", "baseline"]
    points = [line.get_ydata()[0] for line in results.plot("tradeoff").axes[0].lines[1:]]
    assert points == [0.75, 1, 0.25]


def test_primary_comparisons_lead_and_are_corrected_as_a_family_of_their_own(results_of):
    others = [record(f"other{at}", 0, 12) for at in range(4)]
    played = [record("baseline", 0, 12), record("retrieval", 7, 12), *others]
    results = results_of(*played, primary=[["retrieval", "baseline"]])
    row = only(results.primary())
    assert (row.finding, row.p_holm) == ("established", pytest.approx(2 / 2**7))
    assert set(results_of(*played).comparisons().finding) == {"not established"}
    assert "primary comparison" in results.verdict().splitlines()[0]


def test_the_whole_history_is_a_rival_whose_tokens_are_named(results_of):
    whole = record("full_history", 24, 24, calls=[call(input_tokens=4995)])
    results = results_of(record("baseline", 0, 24), record("retrieval", 10, 24), whole)
    assert results.verdict().startswith(
        "In games won on recall, full_history (100%), which needs no memory, beats retrieval (42%)."
    )
    assert re.search(r"\nfull_history \(rival\) .* 5,000\n", results.verdict())


def test_loading_a_run_imports_no_suite(tmp_path):
    code = "import sys, twagents; twagents.load(sys.argv[1]); print(*sys.modules)"
    line = [sys.executable, "-c", code, write_run(tmp_path, [probe()])]
    assert "twagents.suites" not in subprocess.check_output(line, text=True).split()
