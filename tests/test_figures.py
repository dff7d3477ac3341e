"""The published figures are those of the stored runs and scores."""

import io
import re

import figures
import numpy as np
import pytest
from matplotlib.image import imread

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("page", figures.PAGES, ids=lambda it: it.name)
def test_a_page_shows_the_stored_figures(page):
    text = page.read_text(encoding="utf-8")
    assert text == figures.filled(text), "run `make figures`"


@pytest.mark.parametrize("figure", [r"\d+% with", r"\d+% correct with", r"\d+% for"])
def test_a_changed_figure_is_noticed(figure):
    text = figures.PAGES[0].read_text(encoding="utf-8")
    changed = re.sub(figure, r"1\g<0>", text, count=1)
    assert changed != text == figures.filled(changed)


def test_every_table_is_on_a_page():
    text = "".join(page.read_text(encoding="utf-8") for page in figures.PAGES)
    tables = figures.TABLES
    assert set(figures.BLOCK.findall(text)) == {(at, it) for at in tables for it in tables[at]}


@pytest.mark.parametrize("file", figures.PLOTS, ids=lambda it: it.name)
def test_a_plot_shows_the_stored_figures(file):
    drawn, shown = imread(io.BytesIO(figures.png(figures.PLOTS[file]()))), imread(file)
    assert drawn.shape == shown.shape
    assert np.abs(drawn - shown).max() < 0.25, "run `make figures`"
