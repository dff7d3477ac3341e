"""Digests by which a run notices that an agent's prompts or code have changed."""

import ast
import hashlib
import inspect
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from twagents.agents.plugins import Factory
from twagents.agents.registry import BUILT_IN

_SHARED_WORDING = ("agents.prompt", "agents.budget")


def fingerprint(name: Any, source: Factory) -> dict[str, str]:
    """Digests of the words of an agent's prompts and, for a plug-in, of its code."""
    modules = list(_SHARED_WORDING)
    if isinstance(name, str) and name in BUILT_IN:
        modules += [BUILT_IN[name].target.partition(":")[0], *BUILT_IN[name].wording]
        return {"prompts": _wording(modules)}
    return {"prompts": _wording(modules), "source": _digest(_plugin_code(name, source))}


def _plugin_code(name: Any, source: Factory) -> bytes:
    if source.file:
        return _with_neighbours(source.file, source.code, set())
    if source.module:
        file = Path(import_module(source.module).__file__ or "")
        return _with_neighbours(file, file.read_bytes(), set())
    # A pickle differs from one process to the next, and a notebook's class has no file.
    return _outline(name).encode()


def _with_neighbours(file: Path, code: bytes, seen: set[Path]) -> bytes:
    """A file's code, and that of the files beside it that it imports. Line ends don't count."""
    seen.add(file)
    tree = ast.parse(code)
    parts = [ast.unparse(tree).encode()]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for module in [getattr(node, "module", None) or "", *(it.name for it in node.names)]:
                beside = file.parent / f"{module.rpartition('.')[2]}.py"
                if beside not in seen and beside.is_file():
                    parts.append(_with_neighbours(beside, beside.read_bytes(), seen))
    return b"".join(parts)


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
        parts = [it for key, it in members if inspect.isfunction(it) or not key.startswith("_")]
    elif isinstance(given, list | tuple | dict):
        parts = list(given.items() if isinstance(given, dict) else given)
    elif depth == 0:
        parts = [type(given), getattr(given, "__dict__", None)]
    else:
        return type(given).__name__
    return "" if depth > 8 else ",".join(_outline(part, depth + 1) for part in parts)


def _wording(modules: list[str]) -> str:
    texts: list[str] = []
    for module in modules:
        spec = find_spec(f"twagents.{module}")
        assert spec and spec.origin
        texts += _texts(ast.parse(Path(spec.origin).read_bytes()))
    return _digest("\n".join(sorted(set(texts))).encode())


def _texts(node: ast.AST) -> list[str]:
    """The string literals that may reach a model: not docstrings, annotations or errors."""
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, str) else []
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if docstring or isinstance(node, ast.Raise | ast.arg):
        return []
    return [text for child in ast.iter_child_nodes(node) for text in _texts(child)]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
