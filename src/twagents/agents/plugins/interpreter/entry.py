"""Tells whether an entry's `python` names an interpreter, or is an option of the plug-in's own.

It reads the plug-in's source, since importing it here is what `python` is meant to avoid.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from twagents.agents.plugins.factory import Factory, find_factory
from twagents.agents.plugins.fingerprint import own_files
from twagents.agents.registry import BUILT_IN
from twagents.errors import InputError
from twagents.values import typed


def interpreter_of(name: Any, options: Mapping[str, Any]) -> str:
    """Empty for an agent that runs in ours."""
    python = typed(options.get("python"))
    if not isinstance(python, str | Path) or not isinstance(name, str) or name in BUILT_IN:
        return ""
    try:
        source = find_factory(name)
    except InputError:  # `find_agent` says what is wrong.
        return ""
    takes_it = _takes_python(source.attribute.rpartition(".")[2], _definitions(source))
    return "" if takes_it else str(python)


def _definitions(source: Factory) -> dict[str, list[ast.AST]]:
    """What each name may stand for in the plug-in's files."""
    starts = [(Path(folder).absolute(), tuple(source.module.split("."))) for folder in sys.path]
    found: dict[str, list[ast.AST]] = defaultdict(list)
    for _, file in own_files(
        [(source.file.parent, (source.file.stem,))] if source.file else starts
    ):
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                    found[node.name].append(node)
                elif isinstance(node, ast.alias) and node.asname:
                    found[node.asname].append(ast.Name(node.name))
                elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                    found[node.targets[0].id].append(node.value)
    return found


def _takes_python(name: str, unread: dict[str, list[ast.AST]]) -> bool:
    return any(_has_parameter(node, unread) for node in unread.pop(name, ()))


def _has_parameter(node: ast.AST, unread: dict[str, list[ast.AST]]) -> bool:
    match node:
        case ast.FunctionDef(args=given) | ast.AsyncFunctionDef(args=given):
            return any(argument.arg == "python" for argument in (*given.args, *given.kwonlyargs))
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return _takes_python(name, unread)
        case ast.AnnAssign(target=ast.Name(id=name)):
            return name == "python"
        case ast.ClassDef(body=body, bases=bases):
            init = [member for member in body if getattr(member, "name", "") == "__init__"]
            fields = [member for member in body if isinstance(member, ast.AnnAssign)]
            deciding: list[ast.AST] = [*init] or [*fields, *bases]
            return any(_has_parameter(member, unread) for member in deciding)
    return False
