"""The verdict is short, and gives one figure wherever it is shown."""

import io
import re

import pytest
from analysis.synthetic import call, histories, history, probe, record, write_run
from matplotlib.text import Text
from rich.console import Console

from twagents.analysis import load, print_scores, print_summary, write_report
from twagents.reader import CAUSES, VERSION

DONE = {"retrieval": "39%", "langmem": "17%", "baseline": "12%"}
HEADLINE = "retrieval (39%) clearly beats langmem (17%) and baseline (12%)."


@pytest.fixture(scope="module")
def study(errands_study):
    return load(errands_study)


@pytest.fixture(scope="module")
def report(study):
    return write_report(study)


def printed(function, results):
    console = Console(file=io.StringIO(), width=80)
    function(results, console)
    return console.file.getvalue()


def test_the_studys_errands_take_at_most_250_words_and_one_table(study):
    verdict = study.verdict()
    assert len(verdict.split()) <= 250
    assert len(re.findall(r"^Agent ", verdict, re.MULTILINE)) == 1
    assert verdict.startswith("Of the 3 primary comparisons, 2 are established.")
    assert "langmem on errands: +22 points in errands done" in verdict


def test_the_terminal_and_the_verdict_give_the_study_on_all_its_games(study):
    for text in (study.verdict(), printed(print_summary, study)):
        assert HEADLINE in " ".join(text.split())
        together, apart = text.split("Apart, on fewer games:")
        for agent, share in DONE.items():
            assert re.search(rf"^{agent} +20 +{share} \(", together, re.MULTILINE)
        assert re.search(r"^bm25 +12 +40% ", apart, re.MULTILINE)


def test_the_exported_tables_give_the_same(study, report):
    for name in ("answers", "abilities_errands_done"):
        table = (report.parent / "tables" / f"{name}.md").read_text("utf-8").replace("*", "")
        together, apart = table.split("Apart, on fewer games")
        for agent, share in DONE.items():
            assert f"\n| {agent} | 20 | {share} " in together
        assert "\n| bm25 | 12 | 40% " in apart


def test_the_readers_version_stands_beside_the_figures(tmp_path):
    study = load(write_run(tmp_path, histories("a", {512: 0.5})))
    reader = f"the exact reader (version {VERSION})"
    first = write_report(study).read_text("utf-8").partition("</table>")[0]
    for text in (study.verdict(), printed(print_summary, study), first):
        assert reader in " ".join(text.split())
    assert set(study.questions.reader_version) == set(study.recalled().reader_version) == {VERSION}


def test_each_failed_errand_of_the_study_is_summed_up_under_one_cause(study):
    table, errands = study.causes().set_index(["agent", "ability"]), study.errands
    wrong = (~errands.done).groupby([errands.agent, errands.kind]).sum()
    assert dict(table.missed) == dict(table[list(CAUSES)].sum(axis=1)) == dict(wrong)
    titles = [axes.get_title("left") for axes in study.plot("causes").axes]
    assert titles == [f"errands: {kind}" for kind in sorted(set(errands.kind))]


@pytest.mark.parametrize("name", ["ranking", "budgets", "tradeoff"])
def test_the_plots_give_the_same(study, name):
    axes = study.plot(name).axes[0]
    assert "20 games" in axes.get_title("left") + axes.get_xlabel()
    assert set(DONE.values()) <= {text.get_text() for text in axes.findobj(Text)}


def test_an_agent_that_lacks_one_game_costs_the_others_none(tmp_path):
    failed = [*record("c", 11, 11), probe("c", "g011", "error")]
    results = load(write_run(tmp_path, [*record("a", 9, 12), *record("b", 0, 12), *failed]))
    together, apart = results.verdict().split("Apart, on fewer games:")
    assert re.search(r"\na +12 +75% ", together)
    assert re.search(r"\nc +11 +100% ", apart)
    assert "is best" not in together


@pytest.mark.parametrize(("games", "is_said"), [(8, False), (6, True)])
def test_costs_on_different_games_say_that_they_do_not_compare(tmp_path, games, is_said):
    played = [*histories("a", {512: 0.5}), *histories("b", {512: 0.5}, games=games)]
    results = load(write_run(tmp_path / "run", played))
    results.export(tmp_path / "paper")
    table = (tmp_path / "paper/tables/costs.md").read_text("utf-8")
    assert ("different games don't compare" in table) == is_said
    assert ("episode, on each agent's own games" in printed(print_summary, results)) == is_said


def test_the_primary_pair_leads_though_others_played_more(tmp_path):
    played = [*record("a", 6, 24), *record("b", 0, 24), *record("c", 12, 12)]
    verdict = load(write_run(tmp_path, played, primary=[["c", "b"]])).verdict()
    assert "c (100%)" in verdict
    assert re.search(r"\na +12 +50% ", verdict)


@pytest.mark.parametrize("count", [3, 12, pytest.param(50, marks=pytest.mark.slow)])
def test_scores_leave_three_of_40_lines_however_many_agents_played(tmp_path, count):
    fields = {"games": 2, "questions": 9, "reader": "model", "model": "made-up"}
    fields["abilities"] = [f"ability{number}" for number in range(9)]
    traces = [history("broken", status="crashed", reason="KeyError: " + "long " * 50)]
    for number in range(count):
        traces += histories(f"m{number}", dict.fromkeys((128, 512), number / count), **fields)
    text = printed(print_scores, load(write_run(tmp_path, traces)))
    assert len(text.splitlines()) <= 37
    assert text.startswith("1 episode crashed.")
    assert f"\nm{count - 1} " in text, "the best stays"
    assert "scores.json" in text.splitlines()[-1]


def advice(tmp_path, *records):
    traces = [trace for each in records for trace in each]
    return load(write_run(tmp_path, traces)).findings.advice


DEAR = {"calls": [call(input_tokens=310)]}
MADE_UP = {"model": "made-up"}


@pytest.mark.parametrize(
    ("wins", "says"),
    [
        ({"baseline": 0, "a": 24, "b": 10}, "Take a."),
        ({"baseline": 0, "linked": 24}, "Take linked (ours)."),
        ({"baseline": 24, "a": 4}, "Take baseline."),
        ({"baseline": 10, "a": 12}, "These results don't show which memory to take."),
        ({"a": 12, "b": 12}, "These results don't show which memory to take."),
        ({"baseline": 0, "a": 24, "b": 22}, "Take a or b: no difference between them is"),
        ({"baseline": 0, "dear": 24, "b": 22}, "Take dear or b: no difference between them is"),
        ({"baseline": 0, "a": 24, "dear": 22}, "Take a: dear is not clearly worse, but took 3 "),
        ({"baseline": 0, "a": 10, "b": 5}, "Take a, though it does not clearly beat b."),
        ({"baseline": 0, "a": 24, "recent": 23}, "Take a, though it does not clearly beat recent."),
        ({"baseline": 0, "a": 12, "recent": 24}, "Take none of these: the control recent does"),
        ({"baseline": 0, "a": 12, "full_history": 24}, "Take full_history."),
        ({"baseline": 0, "a": 12, "oracle_memory": 24}, "Take a."),
        ({"baseline": 0, "a": 20, "oracle_memory": 7}, "In games won on recall, nothing is ranked"),
    ],
)
def test_the_advice_follows_only_what_is_established(tmp_path, wins, says):
    played = (record(name, won, 24, **DEAR if name == "dear" else {}) for name, won in wins.items())
    first, *rest = advice(tmp_path, *played)
    assert first.startswith(says)
    assert len(rest) <= 1


def test_the_advice_names_its_measure_its_exception_and_whom_it_leaves_out(tmp_path):
    rewriting = [history("c", f"h{number}", {128: "u" * 20, 512: "u" * 20}) for number in range(8)]
    played = histories("a", {128: 0.9, 512: 0.6}), histories("b", {128: 0, 512: 1}), rewriting
    assert advice(tmp_path, *played)[0] == (
        "Of the memories that can be ranked, take a, going by recall alone, though b beats it at "
        "512 tokens."
    )


def test_the_advice_names_a_budget_at_which_another_is_slightly_ahead(tmp_path):
    played = histories("a", {128: 0.9, 512: 0.9}), histories("b", {128: 0, 512: 0.95})
    played[1][1:] = histories("b", {128: 0, 512: 0.9})[1:]
    assert advice(tmp_path, *played)[0].endswith("though at 512 tokens it is not ahead of b.")


def test_suites_that_disagree_get_advice_each(tmp_path):
    asked = histories("a", {512: 0.1}, **MADE_UP) + histories("b", {512: 0.9}, **MADE_UP)
    even = (histories(name, {512: 0.5}, suite="locomo", prefix="l", **MADE_UP) for name in "ab")
    assert advice(tmp_path, record("a", 12, 12), record("b", 0, 12), asked, *even) == [
        "Take b for evidence recalled on house; a for games won on recall.",
        "No choice is clear on locomo.",
    ]


def test_an_interval_over_all_differences_is_too_few_games_and_no_tie(tmp_path):
    traces = [history(name, verdicts={128: "yn"}) for name in "ab"]
    results = load(write_run(tmp_path, traces, primary=[["a", "b"]]))
    text = re.sub(r"(?s)<section id=.method.*", "", write_report(results).read_text("utf-8"))
    assert "Too few games to say which memory to take." in text
    assert "0 (too few games)" in (tmp_path / "tables" / "primary.tex").read_text("utf-8")
    assert not re.search(r"-100 to|clearly differ|>leads<|>undecided<", text + results.verdict())
