"""What all plots share: each agent's look, labels that fit, and the frame of a figure."""

import colorsys
import io
import math
import re
import textwrap
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import cycle
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import Runs
from twagents.report.escaping import one_line, shareable

WIDTH, _ONE_PANEL = 7.5, 4.0
INK = "#333333"
FAINT = "#e6e6e6"
CHANCE: dict[str, Any] = {"color": "#777777", "linestyle": ":", "linewidth": 1.3}
# Each shows on white and on black. Not every reader tells them all apart, so markers differ too.
_COLOURS = {"baseline": "#E69F00", "retrieval": "#0072B2", "langmem": "#009E73"}
_COLOURS |= {"linked": "#D55E00", "summary": "#CC79A7", "memento": "#999933", "mem0": "#56B4E9"}
_COLOURS |= {"agentscope": "#7F6BD6", "memorizz": "#44AA99", "graphiti": "#AA4499"}
_COLOURS |= {"mempalace": "#CC6677", "full_history": "#A0785A"}
_ON_A_PAGE = {"#000000": "ink", INK: "ink", "#ffffff": "paper", FAINT: "line", "#f1f1f1": "wash"}
_FONT = "DejaVu Sans"


class Plot(Figure):
    """A figure without a title. `title` and `notes` are for its caption."""

    title: str
    notes: Sequence[str]

    @property
    def caption(self) -> str:
        return shareable(" ".join(filter(None, [f"{self.title}.", *self.notes])))

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Publishers refuse the Type 3 fonts that matplotlib embeds by default."""
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has chosen a backend."""
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def colour(agent: RecordedAgent) -> str:
    """It follows from the label alone, so it is the same in every report. Controls are grey."""
    if agent.control and not agent.rival:
        return "#787878" if agent.role == "ceiling" else "#a6a6a6"
    light, turn = divmod(zlib.crc32(agent.unswept.encode(errors="replace")) % 3600, 360)
    hue = 0.27 * math.cos(math.radians(turn)), 0.22 * math.sin(math.radians(turn))
    return _COLOURS.get(agent.unswept) or to_hex(colorsys.yiq_to_rgb(0.43 + light / 50, *hue))


def looks(runs: Runs) -> dict[str, dict[str, Any]]:
    """By agent, the keyword arguments of its lines."""
    styles: dict[str, dict[str, Any]] = {}
    for agent, marker in zip(runs.agents.values(), cycle("soD^vpP<>Xh")):
        styles[agent.name] = {"color": colour(agent), "marker": marker, "markersize": 6}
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
    title: str,
    height: float,
    notes: Sequence[str],
    legend: Sequence[Artist] = (),
    width: float = WIDTH,
) -> Plot:
    """`height` is for the axes. The legend adds what it needs."""
    labels = [str(handle.get_label()) for handle in legend]
    rows = -(-len(labels) // _legend_columns(labels, width))
    tallest = sorted((lines_in([text]) for text in labels), reverse=True)[:rows]
    height += 0.15 + 0.06 * rows + 0.14 * sum(tallest) if legend else 0
    figure = Plot(figsize=(width, height), facecolor="white", layout="constrained")
    figure.title, figure.notes = title, notes
    if legend:
        _add_legend(figure, legend, labels, width)
    return figure


def _legend_columns(labels: Sequence[str], width: float) -> int:
    longest = max((len(line) for text in labels for line in text.split("\n")), default=1)
    return max(1, min(len(labels), int(14 * width) // (longest + 8)))


def _add_legend(figure: Figure, handles: Sequence, labels: Sequence[str], width: float) -> Artist:
    # Given apart from its handle, a label may start with an underscore.
    place: dict[str, Any] = {"loc": "outside lower center", "ncols": _legend_columns(labels, width)}
    return figure.legend(handles, labels, frameon=False, fontsize=8.5, **place)


def panelled(
    title: str, facets: Sequence, notes: Sequence[str], legend: Sequence[Artist], height: float = 3
) -> tuple[Plot, list[tuple[Axes, Any]]]:
    """A figure with a panel for each facet, two to a row. `height` is that of one row."""
    rows, width = -(-len(facets) // 2), WIDTH if facets[1:] else _ONE_PANEL
    figure = new_figure(title, height * rows, notes, legend, width)
    return figure, list(zip(panels(figure, len(facets)), facets, strict=True))


def as_svgs(figure: Plot) -> Iterator[str]:
    """The legend, or "" without one, and then each panel, so that a page can arrange them.

    They take the page's colours. The figure is of no use afterwards.
    """
    parts: list[Any] = [*figure.axes]
    for wide in figure.legends[:1]:
        labels = [text.get_text() for text in wide.get_texts()]
        parts.insert(0, _add_legend(figure, wide.legend_handles, labels, _ONE_PANEL))
    yield from () if figure.legends else [""]
    for number, part in enumerate(parts):
        for other in (*figure.legends, *figure.axes):
            other.set_visible(other is part)
        box = part.get_tightbbox().transformed(figure.dpi_scale_trans.inverted()).padded(0.04)
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": f"{figure.title} {number}"}):
            figure.savefig(image := io.StringIO(), format="svg", bbox_inches=box, transparent=True)
        svg = image.getvalue()[image.getvalue().index("<svg") :]
        svg = re.sub(r"(?s)<metadata>.*?</defs>|(?<=<g) id=\"\w+\"", "", svg)
        for fixed, name in _ON_A_PAGE.items():
            svg = svg.replace(f": {fixed}", f": var(--{name})")
        yield svg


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


def with_fonts(figure: Plot) -> Plot:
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
