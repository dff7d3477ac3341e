"""The report's summary in a real browser: on a desktop, on a phone and on paper."""

import io
import re
import shutil

import numpy as np
import pytest
from figures import ROOT
from matplotlib.image import imread
from playwright.sync_api import expect
from study_runs import STUDY

from twagents.analysis import load, write_report

pytestmark = pytest.mark.extra("browser")

PHONE = {"width": 390, "height": 844}
RETRIEVALS_BLUE = (0x00, 0x72, 0xB2)
# For each text of a plot: its height in pixels, its right end, and its lightness.
LABELS = """texts => texts.filter(text => text.checkVisibility()).map(text => {
    const style = getComputedStyle(text), scale = text.getScreenCTM();
    const size = parseFloat(style.fontSize) * Math.hypot(scale.a, scale.b);
    return [size, text.getBoundingClientRect().right, Number(style.fill.match(/\\d+/)[0])];
})"""
# The words that a line break cuts in two, unless at a hyphen.
CUT_WORDS = """cells => cells.flatMap(cell => {
    const text = cell.firstChild, range = new Range();
    return [...cell.textContent.matchAll(/\\w+/g)].filter(word => {
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]);
})"""


@pytest.fixture(scope="module")
def study(errands_study):
    return write_report(load(errands_study))


@pytest.fixture(scope="module")
def whole_study(tmp_path_factory):
    return write_report(load(shutil.copytree(STUDY, tmp_path_factory.mktemp("whole") / "study")))


@pytest.fixture
def opened(browser):
    def opened(report, **options):
        page = browser.new_page(**options)
        page.goto(report.as_uri())
        return page

    yield opened
    for context in browser.contexts:
        context.close()


def rows(body):
    """By the name in its first cell, the other cells of each row."""
    cells = body.locator("tr:has(td)").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return {name: rest for name, *rest in cells}


def test_the_studys_first_screen_gives_the_readmes_figures(opened, study):
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    said = re.search(r"<!-- errands: findings -->(.*?)<!--", readme)[1]
    shares = {name: share for share, name in re.findall(r"(\d+%)[a-z ]* with `(\w+)`", said)}
    page = opened(study, viewport={"width": 1280, "height": 720})
    table = rows(page.locator("#verdict tbody").first)
    assert len(shares) == 3
    for name, share in shares.items():
        assert table[name][1].startswith(f"{share} (")
        expect(page.locator("#advice")).to_contain_text(f"{name} ({share})")
        expect(page.locator("#verdict svg").get_by_text(share, exact=True)).to_be_in_viewport()
    tokens = {name: int(table[name][-1].replace(",", "")) for name in shares}
    assert f"spent {tokens['langmem'] / tokens['retrieval']:.0f} times" in said
    assert "`retrieval` are established" in said and "the other two is undecided" in said
    assert table["baseline"][-2] == table["langmem"][-2] == "clearly behind"
    expect(page.locator("#verdict th", has_text="Done")).to_contain_text("by SmolLM3-3B")
    expect(page.locator("#verdict table")).to_be_in_viewport(ratio=1)


def test_the_studys_cook_column_has_one_set_of_games_and_one_claim(opened, study):
    page = opened(study)
    grid = page.locator("#abilities table").first
    together, apart = grid.locator("tbody").all()
    expect(together.locator("th")).to_have_text("Done on errands, by SmolLM3-3B:")
    column = grid.locator("thead th").all_inner_texts().index("cook")
    figures = {name: (cells[0], cells[column - 1]) for name, cells in rows(together).items()}
    done = load(study.parent).errands.query("kind == 'cook'").groupby("agent").done.mean()
    assert len(figures) == 3
    for name, figure in figures.items():
        assert figure == ("20", f"{done[name]:.0%}")
    assert {cells[0] for cells in rows(apart).values()} == {"12"}
    expect(apart.locator(".best")).to_have_count(0)
    # The lead in cook is not established, and that in put_back, two columns on, is.
    for place, best in ((column + 1, []), (column + 3, ["retrieval"])):
        names = together.locator(f"tr:has(td.best:nth-child({place})) td:first-child")
        assert names.all_inner_texts() == best
    expect(page.locator("#abilities dt:text-is('cook') + dd")).to_contain_text("Cut one food")
    together.locator("tr", has_text="retrieval").locator("td").nth(column).locator("a").click()
    expect(page.locator("#matches")).to_contain_text("22 of")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_whole_names_that_stay_and_legible_plots(opened, whole_study, scheme):
    page = opened(whole_study, viewport=PHONE, color_scheme=scheme)
    page.evaluate("document.querySelectorAll('#tables details').forEach(own => own.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator("#verdict td:first-child").evaluate_all(CUT_WORDS) == []
    tables = page.locator(":is(#verdict, #abilities, #tables, #costs) .scroll")
    assert tables.count() > 6
    for table in tables.all():
        name = table.locator("td").first
        figure = table.locator("td:nth-child(3)").first.bounding_box()
        assert figure["x"] + figure["width"] <= PHONE["width"], "a number beside that of the games"
        before = name.bounding_box()["x"]
        table.evaluate("table => table.scrollLeft = 1000")
        assert name.bounding_box()["x"] == pytest.approx(before, abs=1)
    sizes, ends, lightness = np.array(page.locator("svg text").evaluate_all(LABELS)).T
    assert len(sizes) > 100 and sizes.min() >= 9 and ends.max() <= PHONE["width"]
    assert lightness.min() > 180 if scheme == "dark" else lightness.max() < 80


def test_the_printed_page_has_the_chart(opened, study):
    page = opened(study, viewport={"width": 720, "height": 1000})
    page.emulate_media(media="print")
    # A printer leaves backgrounds out.
    page.add_style_tag(content="* { background: none !important; }")
    chart = page.locator("#verdict .panels svg")
    pixels = (255 * imread(io.BytesIO(chart.screenshot()))[..., :3]).round()
    bar = np.argwhere((pixels == RETRIEVALS_BLUE).all(axis=2))
    (top, left), (bottom, right) = bar.min(axis=0), bar.max(axis=0)
    assert right - left > 100
    assert pixels[top:bottom, right + 10].min() < 150, "the interval reaches past the bar"
    assert page.locator("#verdict .scroll").evaluate("own => own.scrollWidth <= own.clientWidth")


def test_a_run_with_everything_keeps_its_suites_and_measures_apart(opened, full_report):
    page = opened(full_report)
    first = page.locator("#verdict")
    expect(first.locator("p").first).to_contain_text("1 episode crashed.")
    expect(first.get_by_text("Errors, which count neither for nor against")).to_be_visible()
    expect(first.get_by_text("The judge openai:judge graded")).to_be_visible()
    expect(page.locator("#advice")).not_to_contain_text("Take")
    expect(first.locator("table")).to_have_count(1)
    expect(first.locator("th", has_text="Correct")).to_contain_text("judged by judge")
    expect(first.locator("th", has_text="Recalled")).to_contain_text("by the exact reader")
    headings = [text.split()[0] for text in first.locator("thead th").all_inner_texts()][1:]
    shown = {}
    for body in first.locator("tbody:not(:has-text('Apart'))").all():
        cells = dict(zip(headings, rows(body)["Fragile"], strict=True))
        shown[body.locator("th").inner_text()] = [name for name in cells if "%" in cells[name]]
        assert "($0.0" in cells["Tokens"]
    assert shown == {
        "errands (guided):": ["Done"],
        "errands (free):": ["Done"],
        "cooking:": ["Won", "Score"],
        "locomo:": ["Correct", "Recalled"],
    }
    expect(first.locator(".panels svg")).to_have_count(len(shown))
    expect(page.locator("#agents dd").nth(1)).to_contain_text("mine.py:Fragile")
    assert str(full_report.parents[1]) not in page.locator("main").inner_text()
