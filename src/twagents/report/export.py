"""Writes tables as CSV, Markdown and LaTeX, and plots as PNG, SVG and PDF."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from twagents.report.escaping import markdown, spreadsheet_cell
from twagents.report.latex import latex_table
from twagents.report.plot_style import Plot
from twagents.report.tables import Table
from twagents.writing import replacing, write_whole

_DOTS_PER_INCH = 200


def write_rows(path: Path, columns: Iterable[str], rows: Iterable[tuple]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(spreadsheet_cell, row) for row in rows)


def write_table(folder: Path, name: str, numbers: pd.DataFrame, table: Table) -> list[Path]:
    """The CSV holds the numbers, and the others the table of the page. An empty one has no file."""
    texts = {"csv": _csv(numbers)} if len(numbers) else {}
    texts |= {"md": _markdown(table), "tex": latex_table(table)} if table.rows else {}
    files = {suffix: text.encode() for suffix, text in texts.items()}
    return _write(folder / name, ("csv", "md", "tex"), files)


def write_plot(folder: Path, name: str, plot: Plot | None, every_format: bool) -> list[Path]:
    """A file from an earlier export is drawn again: left alone, it would show old data."""
    if plot and (layout := plot.get_layout_engine()):
        # Left in place, the engine has `savefig` draw the figure twice for each format.
        layout.execute(plot)
        plot.set_layout_engine(None)
    files = {}
    for suffix in ("png", "svg", "pdf"):
        if plot and (every_format or suffix == "png" or (folder / f"{name}.{suffix}").exists()):
            plot.savefig(image := io.BytesIO(), format=suffix, dpi=_DOTS_PER_INCH)
            files[suffix] = image.getvalue()
    files |= {"md": f"{markdown(plot.caption)}\n".encode()} if plot else {}
    return _write(folder / name, ("png", "svg", "pdf", "md"), files)


def _write(stem: Path, suffixes: Iterable[str], files: dict[str, bytes]) -> list[Path]:
    """Removes the file of each suffix that has no content."""
    for suffix in suffixes:
        if suffix in files:
            write_whole(stem.with_suffix(f".{suffix}"), files[suffix])
        else:
            stem.with_suffix(f".{suffix}").unlink(missing_ok=True)
    return [stem.with_suffix(f".{suffix}") for suffix in files]


def _csv(numbers: pd.DataFrame) -> str:
    text = numbers.select_dtypes(exclude=["number", "bool"])
    safe = numbers.assign(**{name: text[name].map(spreadsheet_cell) for name in text})
    return safe.rename(columns=spreadsheet_cell).to_csv(index=False, float_format="%.10g")


def _markdown(table: Table) -> str:
    def cell(text: str, is_title: bool) -> str:
        return (
            f"**{markdown(text)}**" if is_title or getattr(text, "bold", False) else markdown(text)
        )

    lines = [[cell(text, not row[1:]) for text in row] for row in (table.headings, *table.rows)]
    lines.insert(1, ["---:" if numeric else "---" for numeric in table.numeric])
    note = f"\n{markdown(table.note)}\n" if table.note else ""
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines) + note
