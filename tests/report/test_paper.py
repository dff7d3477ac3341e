"""What goes into a paper: a choice of agents, plots without titles, and the page's own tables."""

import html
import io
import re

import pandas as pd
import pytest
from analysis.synthetic import histories, record, write_run
from matplotlib.text import Text

from twagents.analysis import load, write_report
from twagents.errors import InputError
from twagents.report.latex import latex_table
from twagents.report.tables import Table


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """`third` beats `first` only before the correction for three comparisons."""
    traces = [*record("first", 0, 12), *record("second", 0, 12), *record("third", 6, 12)]
    traces += record("late", 3, 4)
    fields = {"abilities": ["where", "way"], "model": "made-up"}
    for name, share in (("first", 0.2), ("second", 0.5), ("third", 0.8)):
        traces += histories(name, {512: share}, games=3, questions=6, **fields)
    return load(write_run(tmp_path_factory.mktemp("paper"), traces))


@pytest.fixture(scope="module")
def exported(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "tables").mkdir()
    (folder / "tables" / "abilities_gone_recalled.tex").write_text("of an earlier export")
    results.export(folder, agents=["first", "third"])
    return folder


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def test_an_export_holds_only_the_chosen_agents(exported):
    files = [file for file in exported.glob("*/*") if file.suffix not in (".png", ".pdf")]
    assert len(files) > 30
    assert [
        file.name for file in files if re.search(r"\b(second|late)\b", file.read_text("utf-8"))
    ] == []
    assert "third" in (exported / "plots" / "causes.svg").read_text("utf-8")
    assert not (exported / "tables" / "abilities_gone_recalled.tex").exists()


def test_leaving_agents_out_establishes_no_difference(results, exported):
    (chosen,) = pd.read_csv(exported / "tables" / "comparisons.csv").itertuples()
    (whole,) = results.comparisons().query("agent == 'third' and other == 'first'").itertuples()
    assert chosen.p < 0.05 < chosen.p_holm == pytest.approx(whole.p_holm)
    assert re.search(
        r"\| first \| 12 \|.*\| undecided \|",
        (exported / "tables" / "answers.md").read_text("utf-8"),
    )


def test_chosen_agents_are_shown_on_the_games_that_they_share(results):
    shown = texts(results.plot("ranking", ["third", "late"]).axes[1])
    assert {"recall, 4 games", "third", "100%", "late", "75%"} <= set(shown)
    assert "50%" not in shown[: shown.index("75%")]


@pytest.mark.parametrize(
    ("agents", "says"), [(["thrid"], 'Did you mean "third"'), ([], "the list is empty")]
)
def test_a_bad_choice_of_agents_is_refused(results, agents, says):
    with pytest.raises(InputError, match=says):
        results.plot("ranking", agents)


def test_a_plot_has_a_caption_in_place_of_a_title(results, exported):
    figure = results.plot("budgets", "third")
    assert figure.caption.startswith("Result by budget. Recalled: the exact reader")
    assert not figure.texts and not figure.axes[0].get_title("left")
    assert "house, 3 games" in figure.axes[0].get_xlabel()
    assert "exact reader" in figure.axes[0].get_ylabel()
    assert (exported / "plots" / "budgets.md").read_text("utf-8") == f"{figure.caption}\n"


def test_no_pdf_embeds_a_type_3_font(results, exported):
    results.plot("budgets").savefig(by_user := io.BytesIO(), format="pdf")
    for pdf in (by_user.getvalue(), *(file.read_bytes() for file in exported.glob("plots/*.pdf"))):
        assert b"/CIDFontType2" in pdf
        assert b"/Type3" not in pdf


def test_each_latex_table_is_the_one_above_its_link_and_counts_its_games(results):
    report = write_report(results)
    page, files = report.read_text("utf-8"), list(report.parent.glob("tables/*.tex"))
    assert len(files) > 8
    for file in files:
        above, link, _ = page.partition(f'download="{file.name}"')
        cells = re.findall(r"<t[dh]\b.*?>(.*?)</t[dh]>", above.rpartition("<table>")[2], re.DOTALL)
        shown = html.unescape(re.sub(r"<.*?>", "", " ".join(cells)))
        tex = re.sub(
            r"\\(begin|end|multicolumn)\S*?\}\}?(?=[\w\\\s])|\\[a-z]+|\{@.*?@\{\}\}",
            " ",
            file.read_text("utf-8"),
        )
        assert link and "Games" in shown, file.name
        assert set(re.findall(r"[^\W_]+", shown)) <= set(re.findall(r"[^\W_]+", tex)), file.name


def test_a_wide_and_long_table_is_set_in_parts_that_each_name_their_rows():
    headings = ["Agent", "Games", *(f"Column {number}" for number in range(12))]
    rows = [[f"m{row}", "8", *(f"{row}.{column}000" for column in range(12))] for row in range(60)]
    tex = latex_table(Table(headings, [["house:"], *rows]))
    parts = tex.split(r"\toprule")[1:]
    assert "Too long for a float" in tex and len(parts) >= 4
    assert all(part.startswith("\nAgent & Games &") and "house:" in part for part in parts)
    assert all(tex.count(f"& {cell} ") == 1 for row in rows for cell in row[2:])
