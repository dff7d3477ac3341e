"""Compiles the LaTeX tables of runs in an `article`, and exits with 1 if one does not fit.

Needs `pdflatex` with booktabs, as in Debian's texlive-latex-recommended.

    python benchmarks/latex_tables.py [RUN ...]   # by default, the stored runs
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import twagents

FAULT = re.compile(r"^(Overfull \\[hv]box.*|LaTeX Warning: Float too large.*|! .*)", re.MULTILINE)


def faults(tables: list[Path], folder: Path) -> list[str]:
    """Each table is set as its first line says: in a float with a caption, or in the text."""
    lines = [r"\documentclass{article}\usepackage{booktabs}\begin{document}"]
    for table in tables:
        text = table.read_text(encoding="utf-8")
        if "fits a table float" in text.partition("\n")[0]:
            text = rf"\begin{{table}}[h]\centering\caption{{A caption.}}{text}\end{{table}}"
        lines.append(rf"{text}\clearpage")
    (folder / "paper.tex").write_text("\n".join([*lines, r"\end{document}"]), encoding="utf-8")
    subprocess.run(["pdflatex", "-interaction=batchmode", "paper"], cwd=folder, capture_output=True)
    return FAULT.findall((folder / "paper.log").read_text(errors="replace"))


def main(runs: list[Path]) -> int:
    failed = False
    for run in runs:
        with tempfile.TemporaryDirectory() as folder:
            tables = [path for path in twagents.load(run).export(folder) if path.suffix == ".tex"]
            found = faults(tables, Path(folder))
        print(f"{run.name}: {len(tables)} tables, {len(found)} faults", *found, sep="\n  ")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    stored = sorted(Path(__file__).parents[1].glob("logs/reference*"))
    sys.exit(main([*map(Path, sys.argv[1:])] or stored))
