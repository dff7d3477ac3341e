"""Digests by which a run notices that a plug-in's own code has changed."""

import ast
import hashlib
import inspect
import itertools
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from twagents.agents.plugins.factory import Factory

_INSTALLED = {Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")}
_Module = tuple[Path, tuple[str, ...]]
"""A folder on the import path, and the parts of a dotted name below it."""


def source_digests(name: Any, factory: Factory) -> dict[str, str]:
    """A digest of each file of the plug-in and its imports, without libraries and comments."""
    digests: dict[str, str] = {}
    starts: list[_Module]
    if factory.python:
        starts = []
    elif factory.file:
        starts = [(factory.file.parent, (factory.file.stem,))]
    elif factory.module:
        starts = list(_places(import_module(factory.module)))
    else:  # A pickle differs from one process to the next, and a notebook's class has no file.
        used = list(_used_by(name, set()))
        typed = [value for value in used if not inspect.ismodule(value)]
        digests["(the object)"] = code_digest([name, *typed])
        starts = [
            place
            for module in used
            if inspect.ismodule(module)
            for place in _places(module)
            if _is_own(place)
        ]
    for root, file in factory.files or own_files(starts):
        code = file.read_bytes()
        with suppress(SyntaxError, ValueError):
            code = ast.unparse(ast.parse(code)).encode()
        digests[file.relative_to(root).as_posix()] = _digest(code)
    return dict(sorted(digests.items()))


def code_digest(given: Any) -> str:
    return _digest(_outline(given).encode())


def own_files(waiting: list[_Module], path: list[str] | None = None) -> Iterator[tuple[Path, Path]]:
    """These modules and what they import. `path` is the import path, if it is not ours."""
    seen: set[Path] = set()
    while waiting:
        root, parts = waiting.pop()
        packages = [root.joinpath(*parts[:end], "__init__.py") for end in range(1, len(parts) + 1)]
        for file in (*packages, root.joinpath(*parts[:-1], f"{parts[-1]}.py")):
            if file not in seen and file.is_file():
                seen.add(file)
                yield root, file
                waiting += _imported(root, file, path)


def _imported(root: Path, file: Path, path: list[str] | None) -> Iterator[_Module]:
    package = file.parent.relative_to(root).parts
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        names: list[str] = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            base = ".".join(filter(None, (*above, node.module)))
            names = [base, *(f"{base}.{alias.name}".lstrip(".") for alias in node.names)]
        elif isinstance(node, ast.Call) and _imports_by_name(node):
            first = node.args[0] if node.args else None
            if isinstance(first, ast.Constant) and str(first.value)[:1].isidentifier():
                names = [str(first.value)]
            else:  # It may import any file of its folder, or of a package there.
                inner = (init.parent.rglob("*.py") for init in file.parent.glob("*/__init__.py"))
                beside = itertools.chain(file.parent.glob("*.py"), *inner)
                yield from ((root, path.relative_to(root).with_suffix("").parts) for path in beside)
        for parts in (tuple(name.split(".")) for name in names if name):
            if parts[0] != "twagents" and parts[0] not in sys.stdlib_module_names:
                yield from _found(root, package, parts, path)


def _imports_by_name(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    return name in ("import_module", "__import__", "spec_from_file_location")


def _found(
    root: Path, package: tuple[str, ...], parts: tuple[str, ...], path: list[str] | None
) -> Iterator[_Module]:
    """Finds a module in the importing file's package, or outside the installed libraries."""
    if parts[:1] == package[:1] or _is_own((root, parts)):
        yield root, parts
    if spec := PathFinder.find_spec(parts[0], path):
        places = spec.submodule_search_locations or [spec.origin or ""]
        yield from filter(_is_own, ((Path(place).parent, parts) for place in places))


def _is_own(module: _Module) -> bool:
    return not any(module[0].is_relative_to(folder) for folder in _INSTALLED) and (
        module[1][0] != "twagents" and "site-packages" not in module[0].parts
    )


def _places(module: ModuleType) -> Iterator[_Module]:
    if file := getattr(module, "__file__", None):
        yield module_at(module.__name__, Path(file))


def module_at(name: str, file: Path) -> _Module:
    path = file.parent if file.stem == "__init__" else file.with_suffix("")
    depth = min(name.count(".") + 1, len(path.parts) - 1)
    return path.parents[depth - 1], path.parts[-depth:]


def _used_by(given: Any, seen: set[int]) -> Iterator[Any]:
    """The modules that an object's code comes from or names, and what it names of `__main__`."""
    owner = given if inspect.isclass(given) or inspect.isfunction(given) else type(given)
    if id(owner) in seen:
        return
    seen.add(id(owner))
    module = sys.modules.get(owner.__module__)
    if module and module.__name__ != "__main__":
        yield module
        return
    if inspect.isclass(owner):
        members = [*owner.__mro__[1:], *filter(inspect.isfunction, vars(owner).values())]
        yield from (used for member in members for used in _used_by(member, seen))
        return
    for name in sorted(_names_in(owner.__code__) & owner.__globals__.keys()):
        value = owner.__globals__[name]
        if inspect.isclass(value) or inspect.isfunction(value):
            yield from [value] * (value.__module__ == "__main__")
            yield from _used_by(value, seen)
        elif isinstance(value, ModuleType | str | int | float | tuple):
            yield value


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if inspect.iscode(constant))
    return set(code.co_names).union(*inner)


def _outline(given: Any, depth: int = 0) -> str:
    """An object's compiled code and plain values, without addresses or line numbers."""
    if isinstance(given, str | bytes | int | float | None):
        return repr(given)
    if inspect.iscode(given):
        parts: list[Any] = [given.co_code, given.co_names, given.co_consts]
    elif inspect.isfunction(given):
        parts = [given.__code__, given.__defaults__]
    elif inspect.isclass(given):
        members = [item for base in given.__mro__[:-1] for item in sorted(vars(base).items())]
        parts = [
            member
            for key, member in members
            if inspect.isfunction(member) or not key.startswith("_")
        ]
    elif isinstance(given, list | tuple | dict):
        parts = list(given.items() if isinstance(given, dict) else given)
    elif depth == 0:
        parts = [type(given), getattr(given, "__dict__", None)]
    else:
        return type(given).__name__
    return "" if depth > 8 else ",".join(_outline(part, depth + 1) for part in parts)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
