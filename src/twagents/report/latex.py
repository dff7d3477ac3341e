"""Sets a table in LaTeX, in as many parts as it takes to fit an `article` page."""

import textwrap
from collections.abc import Iterator, Sequence

from twagents.report.escaping import latex, one_line
from twagents.report.tables import Table

# In ems and lines of \footnotesize. They leave room for a caption.
_PAGE_WIDTH, _PAGE_LINES, _CELL_WIDTH = 43, 50, 21
# The widest character of each class in Computer Modern. Any other counts as 1.1.
_EMS = dict.fromkeys(" .,:;'il", 0.36) | dict.fromkeys("()[]-!fjrstI", 0.42)
_EMS |= dict.fromkeys("0123456789$/*_acegoz\N{EN DASH}", 0.54) | dict.fromkeys("bdhknpquvxy", 0.6)
_EMS |= dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZmw%+<>", 0.89)
_Row = list[list[str]]
"""The lines of each cell."""


def latex_table(table: Table) -> str:
    """It needs only booktabs. Its first line says whether it is short enough for a float."""
    layouts = (_laid_out(table, name_width) for name_width in (_CELL_WIDTH, 14, 8))
    headings, rows, split = min(layouts, key=lambda layout: len(layout[2]))
    parts, height = [], 0
    for columns in split:
        sides = "".join("r" if table.numeric[place] else "l" for place in columns)
        head, *body = (
            [row[place] for place in columns] if row[1:] else row for row in (headings, *rows)
        )
        for page in _pages(body, _PAGE_LINES - _height(head) - 3):
            lines = [r"\toprule", _row(head, sides, "b"), r"\midrule"]
            lines += [*(_row(row, sides, "t") for row in page), r"\bottomrule"]
            parts.append(
                "\n".join([rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}", *lines, r"\end{tabular}"])
            )
            height += 3 + sum(map(_height, [head, *page]))
    note = _wrapped(table.note, _PAGE_WIDTH)
    parts += [_cell(note, "l", "t")] if table.note else []
    use = "It fits a table float." if height + len(note) <= _PAGE_LINES else "Too long for a float."
    text = "\\par\\medskip\n".join(rf"\noindent {part}" for part in parts)
    return (
        f"% Needs \\usepackage{{booktabs}}. {use}\n{{\\footnotesize\\tabcolsep=4pt\n{text}\\par}}\n"
    )


def _laid_out(table: Table, name_width: float) -> tuple[_Row, list[_Row], list[list[int]]]:
    """The headings and the rows, wrapped, and the columns of each part."""
    words = [word for row in table.rows if row[1:] for word in row[0].split()]
    name_width = min(_CELL_WIDTH, max(name_width, *map(_width, words)))
    rows = [
        [_wrapped(row[0], name_width if row[1:] else _PAGE_WIDTH - 2)]
        + [_wrapped(cell, _CELL_WIDTH) for cell in row[1:]]
        for row in table.rows
    ]
    widths, headings = [], []
    for place, heading in enumerate(table.headings):
        lines = [line for row in rows if row[1:] for line in row[place]]
        widths.append(min(_CELL_WIDTH, max(map(_width, [*lines, *heading.split()]))))
        headings.append(
            [line for part in heading.split("\n") for line in _wrapped(part, widths[-1])]
        )
    return headings, rows, list(_columns(table, widths))


def _columns(table: Table, widths: Sequence[float]) -> Iterator[list[int]]:
    """Those of each part. All repeat what names a row, and its games."""
    repeated = (table.headings[0], "Budget", "Value", "Games")
    names = [place for place, heading in enumerate(table.headings) if heading in repeated]
    part = names
    for place in (place for place in range(len(widths)) if place not in names):
        if part != names and sum(widths[each] + 1 for each in part) + widths[place] > _PAGE_WIDTH:
            yield part
            part = names
        part = sorted([*part, place])
    yield part


def _pages(rows: Sequence[_Row], most_lines: int) -> Iterator[list[_Row]]:
    """Each starts with the row that heads its first rows."""
    page: list[_Row] = []
    for row in rows:
        if sum(map(_height, [*page, row])) > most_lines:
            yield page if page[-1][1:] else page[:-1]
            page = [above for above in page if row[1:] and not above[1:]][-1:]
        page.append(row)
    yield page


def _row(row: _Row, sides: str, anchor: str) -> str:
    if len(row) == 1:
        return (
            rf"\multicolumn{{{len(sides)}}}{{@{{}}l@{{}}}}{{\itshape {_cell(row[0], 'l', 't')}}} \\"
        )
    return (
        " & ".join(_cell(cell, side, anchor) for cell, side in zip(row, sides, strict=True))
        + r" \\"
    )


def _cell(lines: Sequence[str], side: str, anchor: str) -> str:
    text = r" \\ ".join(
        rf"\textbf{{{latex(line)}}}" if _is_bold(line) else latex(line) for line in lines
    )
    return (
        rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        if lines[1:]
        else text
    )


def _wrapped(text: str, most: float) -> list[str]:
    if _width(text) <= most:
        return [text]
    longest = min(len(text), int(3 * most))
    tries = (textwrap.wrap(one_line(text), length) for length in range(longest, 0, -1))
    return next(lines for lines in tries if all(_width(line) <= most for line in lines))


def _width(text: str) -> float:
    return sum(_EMS.get(sign, 1.1) for sign in one_line(text)) * (1.15 if _is_bold(text) else 1)


def _height(row: _Row) -> int:
    return max(map(len, row))


def _is_bold(text: str) -> bool:
    return getattr(text, "bold", False)
