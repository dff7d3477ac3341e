"""What all plots share: each agent's look, labels that fit, and the frame of a figure."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import cycle
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import Runs
from twagents.report.escaping import one_line

WIDTH = 7.5
LINE_HEIGHT = 0.16
INK = "#333333"
FAINT = "#e6e6e6"
CHANCE: dict[str, Any] = {"color": "#777777", "linestyle": ":", "linewidth": 1.3}
# Colours from the palettes of Okabe and Ito and of Paul Tol. No twelve colours are all told
# apart by every reader, so each agent has a marker of its own too.
_BUILT_IN = {
    "baseline": ("#E69F00", "s"),
    "retrieval": ("#0072B2", "o"),
    "langmem": ("#009E73", "D"),
    "oracle_memory": ("#000000", "*"),
    "random": ("#999999", "X"),
    "walkthrough": ("#555555", "P"),
}
_COLOURS = ["#D55E00", "#CC79A7", "#56B4E9", "#332288", "#999933", "#882255", "#44AA99"]
_COLOURS += ["#AA4499", "#117733", "#CC6677", "#663333"]
_MARKERS = ("^", "v", "p", "<", ">", "h", "d")
_FONT = "DejaVu Sans"


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has chosen a backend."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def looks(runs: Runs) -> dict[str, dict[str, Any]]:
    """By agent, the keyword arguments of its lines. Built-in agents look the same in any run."""
    unused, spare = dict(_BUILT_IN), zip(cycle(_COLOURS), cycle(_MARKERS))
    styles: dict[str, dict[str, Any]] = {}
    for agent in runs.agents.values():
        built_in = agent.contestant in unused
        colour, marker = unused.pop(agent.contestant) if built_in else next(spare)
        size = 9 if marker == "*" else 6
        styles[agent.name] = {"color": colour, "marker": marker, "markersize": size}
        if agent.control:
            styles[agent.name] |= {"markerfacecolor": "white", "linestyle": "--"}
        styles.setdefault(agent.family, styles[agent.name])
    return styles


def label(text: str, width: int = 30) -> str:
    """Wrapped, and with its dollar signs kept from starting a formula."""
    text = _drawable(text)
    if len(text) > 4 * width:
        text = f"{text[: 2 * width]}\N{HORIZONTAL ELLIPSIS}{text[-width:]}"
    return textwrap.fill(text, width).replace("$", r"\$")


def lines_in(texts: Iterable[str]) -> int:
    return max((text.count("\n") + 1 for text in texts), default=1)


def new_figure(
    title: str, height: float, notes: Sequence[str] = (), legend: Sequence[Artist] = ()
) -> Figure:
    """`height` is for the axes. The title, its notes and the legend add what they need."""
    note = "\n".join(textwrap.fill(_drawable(text), 112) for text in notes if text)
    note = note.replace("$", r"\$")
    top = 0.4 + (0.14 * lines_in([note]) if note else 0)
    labels = [str(handle.get_label()) for handle in legend]
    longest = max((len(line) for text in labels for line in text.split("\n")), default=1)
    columns = max(1, min(len(labels), 105 // (longest + 8)))
    rows = -(-len(labels) // columns)
    tallest = sorted((lines_in([text]) for text in labels), reverse=True)[:rows]
    total = top + height + (0.15 + 0.06 * rows + 0.14 * sum(tallest) if legend else 0)
    figure = _Figure(figsize=(WIDTH, total), facecolor="white")
    figure.set_layout_engine("constrained", rect=(0.008, 0, 0.984, 1 - top / total))
    place: dict[str, Any] = {"x": 0.012, "va": "top", "ha": "left"}
    figure.text(y=1 - 0.1 / total, s=title, fontsize=11, weight="bold", color=INK, **place)
    figure.text(y=1 - 0.33 / total, s=note, fontsize=8, color="#555555", **place)
    if legend:
        # Given apart from its handle, a label may start with an underscore.
        figure.legend(
            legend, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5
        )
    return figure


def panelled(
    title: str, facets: Sequence, notes: Sequence[str], legend: Sequence[Artist], height: float = 0
) -> tuple[Figure, list[tuple[Axes, Any]]]:
    """A figure with a panel for each facet, two to a row. `height` is that of one row."""
    height = height or (3.2 if len(facets) == 1 else 2.7)
    figure = new_figure(title, height * -(-len(facets) // 2), notes, legend)
    return figure, list(zip(panels(figure, len(facets)), facets, strict=True))


def key(text: str, look: dict[str, Any]) -> Artist:
    """An entry of a legend."""
    return Line2D([], [], label=label(text), **look)


def agent_legend(runs: Runs, agents: Iterable[RecordedAgent]) -> list[Artist]:
    """In the experiment's order."""
    titles = {agent.name: agent.title_with_role for agent in agents}
    return [key(titles[name], look) for name, look in looks(runs).items() if name in titles]


def tidy(axes: Axes, percent: str, title: str = "") -> None:
    """`percent` names the axis, x or y, that runs from 0% to 100%."""
    axes.set_title(title, size=9.5, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#999999")
    axes.tick_params(labelsize=8.5, color="#999999")
    axes.grid(axis="x" if percent == "x" else "y", color=FAINT, linewidth=0.8)
    axes.set_axisbelow(True)
    axis = axes.xaxis if percent == "x" else axes.yaxis
    axis.set_ticks([0, 0.25, 0.5, 0.75, 1])
    axis.set_major_formatter(PercentFormatter(1, decimals=0))
    (axes.set_xlim if percent == "x" else axes.set_ylim)(-0.04, 1.04)
    for each in (axes.xaxis, axes.yaxis):
        each.label.set_fontsize(9)


def panels(figure: Figure, count: int) -> list[Axes]:
    """Two to a row."""
    columns = min(2, count)
    return [figure.add_subplot(-(-count // 2), columns, place + 1) for place in range(count)]


def with_fonts(figure: Figure) -> Figure:
    """Finds fonts for labels in other scripts, which matplotlib's own font would draw as boxes."""
    for text in figure.findobj(Text):
        if families := set(map(_family_with, text.get_text())) - {_FONT, ""}:
            text.set_fontfamily([_FONT, *sorted(families)])
    return figure


def _drawable(text: str) -> str:
    r"""A character that no installed font has is spelt out, as in `\u8a18`."""
    return "".join(sign if _family_with(sign) else ascii(sign)[1:-1] for sign in one_line(text))


@cache
def _family_with(character: str) -> str:
    if character.isascii():
        return _FONT
    families = (font.name for font in font_manager.fontManager.ttflist if font.style == "normal")
    for family in dict.fromkeys([_FONT, *sorted(families)]):
        # That font has a box for every character.
        if not family.startswith("Last Resort") and _font(family).get_char_index(ord(character)):
            return family
    return ""


@cache
def _font(family: str) -> FT2Font:
    return font_manager.get_font(font_manager.findfont(font_manager.FontProperties([family])))
