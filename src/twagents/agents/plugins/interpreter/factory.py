"""Stands for a plug-in of another interpreter: its constructor's signature, and its instances."""

import ast
import inspect
import operator
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any, Literal

from twagents.agents.options import OBJECT, as_json
from twagents.agents.plugins.factory import (
    NEEDS_METHODS,
    Factory,
    find_factory,
    is_agent,
    is_memory,
)
from twagents.agents.plugins.fingerprint import imported_by, module_at
from twagents.agents.plugins.interpreter.guest import PLAIN_TYPES
from twagents.agents.plugins.interpreter.process import Process
from twagents.agents.registry import BUILT_IN
from twagents.errors import InputError
from twagents.protocols import Recalled, Situation, Step
from twagents.values import typed

_THROUGH_THE_GATEWAY = "Ask for `gateway`, which serves it to any OpenAI client"
_STAYING_HERE = {
    "model": _THROUGH_THE_GATEWAY,
    "embedder": _THROUGH_THE_GATEWAY,
    "prompter": "Write it as a memory, with `remember` and `recall`",
}


@dataclass(frozen=True)
class InterpreterFactory(Factory):
    description: dict[str, Any] = field(default_factory=dict)
    """What the other interpreter said of the constructor."""
    services: frozenset[str] = frozenset()
    imported: dict[Path, bytes] = field(default_factory=dict)
    """The content of the plug-in's other files, which each instance reads anew."""

    def load(self) -> Callable[..., Any]:
        described = self.description
        members = {
            **dict.fromkeys(described["methods"]),
            **{name: described[name] for name in ("needs_tools", "embedding_size", "remark")},
            "__signature__": inspect.Signature(
                [_parameter(*parameter) for parameter in described["parameters"]]
            ),
            "__new__": lambda _, /, **given: _Instance(self, given),
        }
        return type(self.attribute, (), members)

    def find_in(self, process: Process) -> None:
        process.ask("find", self.module, self.attribute, self.file, self.code.decode("latin-1"))


def in_interpreter(
    source: Factory, python: str, options: Mapping[str, Any], services: frozenset[str]
) -> tuple[InterpreterFactory, str]:
    """Returns the factory, and that interpreter's complaint about the options, if it has one."""
    options = typed(dict(options))
    if objects := [name for name, value in options.items() if OBJECT in repr(as_json(value))]:
        raise InputError(f"{objects[0]}: only values that YAML can hold reach another interpreter.")
    # Not resolved: an environment's interpreter is a link to one that lacks its packages.
    factory = replace(InterpreterFactory(**asdict(source)), python=str(Path(python).absolute()))
    with closing(Process(factory.python)) as process:
        factory.find_in(process)
        described, complaint = process.ask("describe"), process.ask("check", options)
        file = Path(described["file"])
        start = (file.parent, (file.stem,)) if source.file else module_at(source.module, file)
        files = tuple(imported_by([start], cache(partial(process.ask, "locate"))))
    names = {parameter[0] for parameter in described["parameters"]}
    if "python" in names:
        raise InputError(
            "python names an interpreter, and the constructor has a parameter of that name too. "
            "To pass it on, name the parameter in the plug-in's own `__init__`."
        )
    asked = services & names - options.keys()
    if refused := sorted(asked & _STAYING_HERE.keys()):
        raise InputError(
            f"`{refused[0]}` cannot reach another interpreter. {_STAYING_HERE[refused[0]]}, "
            "or leave out `python`."
        )
    imported = {
        path: path.read_bytes() for _, path in files if path.is_file() and path != source.file
    }
    known = {"description": described, "services": asked, "files": files, "imported": imported}
    return replace(factory, **known), complaint


class _Instance:
    """Has the methods that the plug-in has. It is ready once built, so no step waits for it."""

    def __init__(self, factory: InterpreterFactory, given: dict[str, Any]) -> None:
        for file, code in factory.imported.items():
            if not file.is_file() or file.read_bytes() != code:
                raise InputError(f"{file.name} changed during the run. Change it back to go on.")
        services = {name: given.pop(name) for name in factory.services}
        notes = [services["recorder"].note] if "recorder" in services else []
        if notes:
            services["recorder"] = None
        if "gateway" in services:
            services["gateway"] = asdict(services["gateway"])
        self._process = Process(factory.python, *notes)
        try:
            factory.find_in(self._process)
            methods = self._process.ask("build", given, services)
            vars(self).update(
                {method: partial(self._call, method) for method in methods if method != "close"}
            )
            if not (is_memory(self) or is_agent(self)):
                raise TypeError(f"{factory.attribute} {NEEDS_METHODS}")
        except BaseException:
            self._process.close()
            raise
        self._closes = "close" in methods

    def close(self) -> None:
        with closing(self._process):
            if self._closes and self._process.is_running:
                self._call("close")

    def _call(self, method: str, *given: Step | list[Step] | Situation | Path) -> Any:
        returned = self._process.ask("call", method, *map(_sent, given))
        if not isinstance(returned, list):
            return returned
        return [
            Recalled(item[0], tuple(item[1])) if isinstance(item, list) else item
            for item in returned
        ]


def _sent(given: Step | list[Step] | Situation | Path) -> Any:
    if isinstance(given, Path):
        return os.fspath(given)
    if isinstance(given, Step):
        return vars(given)
    if isinstance(given, list):
        return list(map(vars, given))
    return vars(given) | {"window": list(map(vars, given.window))}


def _parameter(name: str, kind: Any, outline: list[Any], default: Any) -> inspect.Parameter:
    value = inspect.Parameter.empty if default is None else next(iter(default), object())
    return inspect.Parameter(name, kind, default=value, annotation=_annotation(outline))


def _annotation(outline: list[Any]) -> Any:
    name, *arguments = outline
    if name == "Literal":
        return Literal[tuple(arguments)]
    inner = tuple(map(_annotation, arguments))
    if name == "Union":
        return reduce(operator.or_, inner)
    kind: Any = PLAIN_TYPES.get(name, ... if name == "..." else Any)
    return kind[inner] if inner else kind


def interpreter_of(name: Any, options: Mapping[str, Any]) -> str:
    """The interpreter that an entry's `python` names. Empty if that is the plug-in's own option.

    It reads the plug-in's source, since importing it here is what `python` is meant to avoid.
    """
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
    for _, file in imported_by(
        [(source.file.parent, (source.file.stem,))] if source.file else starts
    ):
        with suppress(SyntaxError, ValueError, IsADirectoryError):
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
