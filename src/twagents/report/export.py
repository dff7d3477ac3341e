"""Writes tables as CSV, Markdown and LaTeX, and plots as PNG, SVG and PDF."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from twagents.report.escaping import latex, markdown, spreadsheet_cell
from twagents.report.tables import Table
from twagents.writing import replacing, write_whole

_PLOT_FORMATS = ("png", "svg", "pdf")
_DOTS_PER_INCH = 200


def write_rows(path: Path, columns: Iterable[str], rows: Iterable[tuple]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(spreadsheet_cell, row) for row in rows)


def write_table(folder: Path, name: str, numbers: pd.DataFrame, table: Table) -> list[Path]:
    """The CSV holds the numbers, and the others the text. An empty table has no files."""
    paths = [folder / f"{name}.{suffix}" for suffix in ("csv", "md", "tex")]
    if not table.rows:
        for path in paths:
            path.unlink(missing_ok=True)
        return []
    for path, text in zip(paths, (_csv(numbers), _markdown(table), _latex(table)), strict=True):
        write_whole(path, text.encode())
    return paths


def write_plot(folder: Path, name: str, figure: Figure | None, every_format: bool) -> list[Path]:
    """A file from an earlier export is redrawn or removed: left alone, it would show old data."""
    written = []
    if figure is not None and (layout := figure.get_layout_engine()):
        # Left in place, the engine has `savefig` draw the figure twice for each format.
        layout.execute(figure)
        figure.set_layout_engine(None)
    for suffix in _PLOT_FORMATS:
        path = folder / f"{name}.{suffix}"
        if figure is None:
            path.unlink(missing_ok=True)
        elif every_format or suffix == "png" or path.exists():
            image = io.BytesIO()
            figure.savefig(image, format=suffix, dpi=_DOTS_PER_INCH)
            write_whole(path, image.getvalue())
            written.append(path)
    return written


def _csv(numbers: pd.DataFrame) -> str:
    text = numbers.select_dtypes(exclude=["number", "bool"])
    safe = numbers.assign(**{name: text[name].map(spreadsheet_cell) for name in text})
    return safe.rename(columns=spreadsheet_cell).to_csv(index=False, float_format="%.10g")


def _markdown(table: Table) -> str:
    lines = [[markdown(cell) for cell in row] for row in (table.headings, *table.rows)]
    lines.insert(1, ["---:" if numeric else "---" for numeric in table.numeric])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _latex(table: Table) -> str:
    heading, *rows = (
        " & ".join(latex(cell).replace("\N{EN DASH}", "--") for cell in row) + r" \\"
        for row in (table.headings, *table.rows)
    )
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    return "\n".join([*lines, heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])
