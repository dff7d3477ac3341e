"""The verdict is short, and gives one figure wherever it is shown."""

import io
import re
import shutil

import pytest
from analysis.synthetic import histories, history, probe, record, write_run
from matplotlib.text import Text
from rich.console import Console
from study_runs import QUESTS

from twagents.analysis import load, print_scores, print_summary, write_report
from twagents.reader import CAUSES, VERSION

CORRECT = {"retrieval": "63%", "langmem": "55%", "baseline": "33%"}
HEADLINE = "retrieval (63%) and langmem (55%) clearly beat baseline (33%)."


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return load(shutil.copytree(QUESTS, tmp_path_factory.mktemp("study") / "reference"))


def printed(function, results):
    console = Console(file=io.StringIO(), width=80)
    function(results, console)
    return console.file.getvalue()


def test_the_study_takes_at_most_250_words_and_one_table(study):
    verdict = study.verdict()
    assert len(verdict.split()) <= 250
    assert len(re.findall(r"^Agent ", verdict, re.MULTILINE)) == 1
    assert verdict.startswith("Of the 3 primary comparisons, 2 are established.")
    assert "langmem on cooking: +8 points in correct answers" in verdict


def test_the_terminal_and_the_verdict_give_the_study_on_all_its_games(study):
    for text in (study.verdict(), printed(print_summary, study)):
        assert HEADLINE in " ".join(text.split())
        together, apart = text.split("Apart, on fewer games:")
        for agent, share in CORRECT.items():
            assert re.search(rf"^{agent} +12 .* {share} \(", together, re.MULTILINE)
        assert re.search(r"^langmem_semantic +6 ", apart, re.MULTILINE)


def test_the_first_card_and_the_exported_tables_give_the_same(study):
    report = write_report(study)
    card = re.search(r"<article.*?</article>", report.read_text("utf-8"), re.DOTALL)[0]
    assert HEADLINE in card
    rows = [re.sub(r"<.*?>", " ", row).split() for row in card.split("<details>")[0].split("<tr")]
    for agent, share in CORRECT.items():
        assert [row[-2] for row in rows if agent in row[:9] and "games" not in row][-1] == share
        for name in ("answers", "recalled"):
            table = (report.parent / "tables" / f"{name}.md").read_text("utf-8")
            assert re.search(rf"\| {agent} \|[^\n]*correct[^\n]* {share} \(", table)
    assert "langmem_semantic <small>6 games</small>" in card


def test_the_readers_version_stands_beside_the_figures(study):
    reader = f"the exact reader (version {VERSION})"
    card = write_report(study).read_text("utf-8").partition("</article>")[0]
    for text in (study.verdict(), printed(print_summary, study), card):
        assert reader in " ".join(text.split())
    assert set(study.questions.reader_version) == set(study.recalled().reader_version) == {VERSION}


def test_each_wrong_answer_of_the_study_is_summed_up_under_one_cause(study):
    table, questions = study.causes().set_index(["agent", "ability"]), study.questions
    wrong = (~questions.correct).groupby([questions.agent, questions.ability]).sum()
    assert dict(table.missed) == dict(table[list(CAUSES)].sum(axis=1)) == dict(wrong)
    titles = [axes.get_title("left") for axes in study.plot("causes").axes]
    assert titles == [f"cooking: {ability}" for ability in sorted(set(questions.ability))]


@pytest.mark.parametrize("name", ["ranking", "budgets", "tradeoff"])
def test_the_plots_give_the_same(study, name):
    axes = study.plot(name).axes[0]
    assert "12 games" in axes.get_title("left")
    assert set(CORRECT.values()) <= {text.get_text() for text in axes.findobj(Text)}


def test_an_agent_that_lacks_one_game_costs_the_others_none(tmp_path):
    failed = [*record("c", 11, 11), probe("c", "g011", "error")]
    results = load(write_run(tmp_path, [*record("a", 9, 12), *record("b", 0, 12), *failed]))
    together, apart = results.verdict().split("Apart, on fewer games:")
    assert re.search(r"\na +12 +75% ", together)
    assert re.search(r"\nc +11 +100% ", apart)
    assert "is best" not in together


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
