"""The files whose edit may change a suite's games."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def files_used_by(folders: Iterable[Path]) -> list[Path]:
    """Those of the folders, every module of ours that they import, and the data beside each."""
    waiting = [file for folder in folders for file in folder.rglob("*.py")]
    modules: set[Path] = set()
    while waiting:
        if (module := waiting.pop()) not in modules:
            modules.add(module)
            waiting += _imported(module.read_bytes())
    beside = (file for folder in {module.parent for module in modules} for file in folder.iterdir())
    data = (file for file in beside if file.suffix != ".py" and not file.name.startswith("."))
    return sorted(modules.union(filter(Path.is_file, data)))


@cache
def _imported(code: bytes) -> list[Path]:
    return list(filter(None, map(_file_of, _names_in(ast.parse(code)))))


def _names_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if _file_of(inner) else node.module


def _file_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package != _PACKAGE.name or not parts:
        return None
    path = _PACKAGE.joinpath(*parts)
    return next(filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py"))), None)
