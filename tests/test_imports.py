"""No source files import each other in a circle."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"


def imported_names(file, package):
    """Each dotted name that the file imports anywhere, also inside a function."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            module = (*above, *filter(None, (node.module or "").split(".")))
            yield from ((*module, alias.name) for alias in node.names)


def find_circle(source):
    files = {
        tuple(
            part for part in file.relative_to(source).with_suffix("").parts if part != "__init__"
        ): file
        for file in source.rglob("*.py")
    }
    graph = TopologicalSorter()
    for module, file in files.items():
        package = file.parent.relative_to(source).parts
        for name in imported_names(file, package):
            loaded = [name[:end] for end in range(1, len(name) + 1) if name[:end] in files]
            # An import also runs each `__init__` on its way, apart from those above the importer.
            on_the_way = [each for each in loaded[:-1] if each != package[: len(each)]]
            graph.add(".".join(module), *map(".".join, on_the_way + loaded[-1:]))
    try:
        graph.prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_no_files_import_each_other_in_a_circle():
    assert find_circle(SOURCE) == []


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "import top.b", "b.py": "def later():\n    from . import a"},
        {"__init__.py": "from top.a import A", "a.py": "from top import A"},
        {"a.py": "import top.sub.b", "sub/b.py": "", "sub/__init__.py": "from top.a import A"},
    ],
    ids=["inside a function", "from its own package", "through another package"],
)
def test_a_circle_is_found(files, tmp_path):
    for name, code in files.items():
        (tmp_path / "top" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "top" / name).write_text(code)
    assert "top.a" in find_circle(tmp_path)
