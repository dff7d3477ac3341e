"""`make figures`: writes the pages' result tables and plots from the stored runs and scores."""

import io
import re
import textwrap
from collections.abc import Callable
from functools import cache
from pathlib import Path

import house_tiers
import leaderboard_plot
import leaderboard_tables
import measured
import quests
import study_errands
import study_extraction
import study_plan
import study_players
import study_plot
import study_runs

from twagents.report.plot_style import INK, WIDTH, Plot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"<!-- (\w+): (\w+) -->\n.*?<!-- end -->", re.DOTALL)
Block = list[dict[str, str]] | str
TABLES: dict[str, dict[str, Callable[[], Block | tuple[Block, ...]]]] = {
    "study": study_runs.TABLES,
    "pilot": study_plan.TABLES,
    "errands": study_errands.TABLES,
    "players": study_players.TABLES,
    "extraction": study_extraction.TABLES,
    "rule_player": quests.TABLES,
    "leaderboard": leaderboard_tables.TABLES,
    "measured": measured.TABLES,
    "benchmark": house_tiers.TABLES,
}
PLOTS: dict[Path, Callable[[], Plot]] = {
    ROOT / "docs/study.png": study_plot.plot,
    ROOT / "docs/leaderboard.png": leaderboard_plot.plot,
}


def filled(page: str) -> str:
    return BLOCK.sub(
        lambda match: (
            f"<!-- {match[1]}: {match[2]} -->\n{_block(match[1], match[2])}\n<!-- end -->"
        ),
        page,
    )


def png(figure: Plot) -> bytes:
    """With the title and the notes above it, as a picture in the README has no caption."""
    note = "\n".join(textwrap.fill(text, 112) for text in figure.notes)
    top = 0.4 + 0.14 * len(note.splitlines())
    figure.set_size_inches(WIDTH, height := figure.get_figheight() + top)
    figure.set_layout_engine("constrained", rect=(0.008, 0, 0.984, 1 - top / height))
    figure.text(0.012, 1 - 0.1 / height, figure.title, size=11, weight="bold", color=INK, va="top")
    figure.text(0.012, 1 - 0.33 / height, note, size=8, color="#555555", va="top")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=160)
    return image.getvalue()


@cache
def _block(source: str, name: str) -> str:
    """A block is a table's rows, or sentences, or a tuple of those."""
    parts = TABLES[source][name]()
    return "\n".join(map(_markdown, parts if isinstance(parts, tuple) else [parts]))


def _markdown(rows: Block) -> str:
    if isinstance(rows, str):
        return rows + "\n"
    numeric = [any(re.match(r"\**[\d+<$-]", row[column]) for row in rows) for column in rows[0]]
    rule = "|".join("---:" if each else "---" for each in numeric)
    lines = [f"| {' | '.join(cells)} |\n" for cells in (rows[0], *map(dict.values, rows))]
    return "".join([lines[0], f"|{rule}|\n", *lines[1:]])


def main() -> None:
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    for file, plot in PLOTS.items():
        file.write_bytes(png(plot()))


if __name__ == "__main__":
    main()
