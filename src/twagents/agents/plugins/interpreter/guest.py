"""The program that holds one instance of a plug-in in the other interpreter.

It may use only the standard library of Python 3.9. Requests and replies are lines of JSON on
pipes of their own, so the plug-in is free to print.
"""

from __future__ import annotations
import __future__

import asyncio
import dataclasses
import inspect
import json
import operator
import sys
import threading
import traceback
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import reduce
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, get_args, get_origin

METHODS = (
    *("remember", "recall", "observe", "act"),
    *("remember_many", "flush", "contents", "save", "load", "close"),
)
PLAIN_TYPES = {
    kind.__name__: kind
    for kind in (int, float, bool, str, type(None), Path, list, tuple, set, frozenset, dict)
}
_UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
_ABSTRACT: dict[Any, Any] = {Sequence: list, Mapping: dict}


class Guest:
    def __init__(self) -> None:
        self._ours, self._sending = _offer_twagents(), threading.Lock()
        self._requests, self._replies = self._ours.streams.take_streams()
        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)

    def serve(self) -> None:
        self._send("result", None)
        with suppress(OSError):
            for line in self._requests:
                request, *arguments = json.loads(line)
                try:
                    self._send("result", getattr(self, request)(*arguments))
                except BaseException as error:
                    text = "".join(traceback.format_exception(None, error, error.__traceback__))
                    self._send("raised", [[_traits(cause) for cause in _chain(error, set())], text])

    def find(self, module: str, attribute: str, file: str | None, code: str) -> None:
        if file:
            sys.path.append(str(Path(file).parent))
            self._module: Any = _execute(module, Path(file), code.encode("latin-1"))
        else:
            self._module = import_module(module)
        self._factory: Any = reduce(getattr, attribute.split("."), self._module)
        self._parameters = inspect.signature(self._factory).parameters

    def describe(self) -> dict[str, Any]:
        factory = self._factory
        size, remark = getattr(factory, "embedding_size", None), getattr(factory, "remark", "")
        return {
            "parameters": [
                [
                    parameter.name,
                    parameter.kind,
                    _outline(self._hint(parameter.name)),
                    _default(parameter),
                ]
                for parameter in self._parameters.values()
            ],
            "methods": _methods(factory) if inspect.isclass(factory) else ["remember", "recall"],
            "needs_tools": bool(getattr(factory, "needs_tools", False)),
            "embedding_size": size if isinstance(size, int) else None,
            "remark": remark if isinstance(remark, str) else "",
            "file": self._module.__file__,
        }

    def locate(self, name: str) -> list[str]:
        return places_of(name)

    def check(self, options: dict[str, Any]) -> str:
        for name, value in options.items():
            try:
                _typed(value, self._hint(name))
            except (TypeError, ValueError) as error:
                return f"{name}: {error}"
        return ""

    def build(self, options: dict[str, Any], services: dict[str, Any]) -> list[str]:
        given = {name: _typed(value, self._hint(name)) for name, value in options.items()}
        makers: dict[str, Any] = {
            "scratch": Path,
            "gateway": lambda fields: types.SimpleNamespace(**fields),
            "recorder": lambda _: types.SimpleNamespace(note=self._note),
        }
        given.update(
            {name: makers[name](v) if name in makers else v for name, v in services.items()}
        )
        self._plugin = self._awaited(self._factory(**given))
        return _methods(self._plugin)

    def call(self, method: str, *given: Any) -> Any:
        arguments = [self._argument(method, argument) for argument in given]
        returned = self._awaited(getattr(self._plugin, method)(*arguments))
        if method == "act":
            if not isinstance(returned, str):
                raise TypeError(f"act must return a text, not {type(returned).__name__}.")
            return returned
        return self._items(returned) if method in ("recall", "contents") else None

    def _argument(self, method: str, given: Any) -> Any:
        if method in ("save", "load"):
            return Path(given)
        if method in ("remember", "observe"):
            return self._ours.Step(**given)
        if method == "remember_many":
            return [self._ours.Step(**step) for step in given]
        given["window"] = [self._ours.Step(**step) for step in given["window"]]
        fields = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
        }
        return self._ours.Situation(**fields)

    def _items(self, returned: Any) -> Any:
        """A result that is not a list of items is passed on, for the harness to refuse."""
        if returned is None or isinstance(returned, str):
            return returned
        if isinstance(returned, (dict, self._ours.Recalled)):
            return {}
        return [self._item(item) for item in returned]

    def _item(self, item: Any) -> Any:
        if isinstance(item, self._ours.Recalled) and isinstance(item.text, str):
            return [item.text, list(map(operator.index, item.steps))]
        return item if isinstance(item, str) else {type(item).__name__: repr(item)}

    def _hint(self, name: str) -> Any:
        parameter = self._parameters.get(name)
        hint = parameter.annotation if parameter else Any
        if isinstance(hint, str):
            is_class = inspect.isclass(self._factory)
            function = self._factory.__init__ if is_class else self._factory
            try:
                return eval(hint, {**vars(self._module), **getattr(function, "__globals__", {})})
            except (NameError, TypeError):  # It is written for type checkers only.
                return Any
        return hint

    def _awaited(self, returned: Any) -> Any:
        if inspect.isasyncgen(returned):
            returned = _listed(returned)
        if inspect.isawaitable(returned):
            return self._loop.run_until_complete(returned)
        return returned

    def _note(self, name: str, **data: Any) -> None:
        self._send("note", [name, data])

    def _send(self, kind: str, content: Any) -> None:
        line = json.dumps([kind, content], default=str).encode() + b"\n"
        with self._sending:
            self._ours.streams.send(self._replies, line)


def places_of(name: str) -> list[str]:
    """A module's file or a package's folders, found without importing it.

    An editable install may add a finder of its own, which may know a dotted name.
    """
    places: list[str] = []
    for finder in sys.meta_path:
        if finder is not PathFinder or "." not in name:
            with suppress(Exception):  # Anyone's code.
                spec: Any = finder.find_spec(name, None)
                places += spec.submodule_search_locations or [spec.origin]
    return [place for place in places if place and Path(place).exists()]


def _offer_twagents() -> Any:
    """The names that a plug-in needs, from the files that import no library."""
    package: Any = types.ModuleType("twagents")
    package.__path__, sys.modules["twagents"] = [], package
    offered = {
        "protocols": ("Agent", "Memory", "Recalled", "Situation", "Step"),
        "errors": ("InputError",),
        "streams": (),
    }
    for stem, names in offered.items():
        file = Path(__file__).parents[3] / f"{stem}.py"
        lazy_annotations = __future__.annotations.compiler_flag
        module = _execute(f"twagents.{stem}", file, file.read_bytes(), lazy_annotations)
        vars(package).update({stem: module}, **{name: getattr(module, name) for name in names})
    return package


def _execute(name: str, file: Path, code: bytes, flags: int = 0) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(file)
    exec(compile(code, file, "exec", flags, dont_inherit=True), vars(module))
    return module


def _methods(plugin: Any) -> list[str]:
    return [name for name in METHODS if hasattr(plugin, name)]


def _default(parameter: inspect.Parameter) -> list[Any] | None:
    """None if there is none, and an empty list if JSON cannot hold it."""
    if parameter.default is parameter.empty:
        return None
    is_plain = type(parameter.default) in (int, float, bool, str, type(None))
    return [parameter.default] if is_plain else []


def _parts(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is typing.Annotated:
        return _parts(arguments[0])
    kind = origin or (type(None) if hint is None else hint)
    return _ABSTRACT.get(kind, kind), arguments


def _outline(hint: Any) -> list[Any]:
    """An annotation as a name and its arguments."""
    kind, arguments = _parts(hint)
    if kind in _UNIONS:
        return ["Union", *map(_outline, arguments)]
    if kind is typing.Literal:
        return ["Literal", *arguments]
    if kind in PLAIN_TYPES.values():
        return [kind.__name__, *map(_outline, arguments)]
    return ["..." if kind is ... else "Any"]


def _typed(value: Any, hint: Any) -> Any:
    """Makes of a JSON value what its annotation asks for."""
    kind, arguments = _parts(hint)
    if kind in _UNIONS:
        if any(
            _parts(argument)[0] is type(value) and not _parts(argument)[1] for argument in arguments
        ):
            return value
        for each in arguments[:-1]:
            with suppress(TypeError, ValueError):
                if (typed := _typed(value, each)) is not value:
                    return typed
        return _typed(value, arguments[-1])
    if not inspect.isclass(kind):
        return value
    if kind in (list, tuple, set, frozenset) and isinstance(value, list):
        hints = [argument for argument in arguments if argument is not ...] or [Any]
        return kind(
            _typed(item, hints[min(index, len(hints) - 1)]) for index, item in enumerate(value)
        )
    if kind is dict and arguments and isinstance(value, dict):
        key = arguments[0] if arguments[0] in (int, float) else str
        return {key(name): _typed(item, arguments[1]) for name, item in value.items()}
    if hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if dataclasses.is_dataclass(kind):
        fields = typing.get_type_hints(kind)
        return kind(**{name: _typed(item, fields.get(name)) for name, item in dict(value).items()})
    return kind(value) if issubclass(kind, (Enum, Path)) else value


async def _listed(items: Any) -> list[Any]:
    return [item async for item in items]


def _chain(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        context = None if error.__suppress_context__ else error.__context__
        grouped = getattr(error, "exceptions", ()) if "Group" in type(error).__name__ else ()
        for inner in (error.__cause__, context, *grouped):
            yield from _chain(inner, seen)


def _traits(error: BaseException) -> list[Any]:
    """All by which the harness tells a bug from a passing fault."""
    holders = (error, getattr(error, "response", None))
    statuses = (
        getattr(holder, name, None) for holder in holders for name in ("status_code", "status")
    )
    kinds = [kind.__name__ for kind in type(error).__mro__]
    if "InputError" in kinds and not isinstance(error, sys.modules["twagents"].InputError):
        kinds = [f"{kind}_" if kind == "InputError" else kind for kind in kinds]  # A library's own.
    return [kinds, str(error), [status for status in statuses if isinstance(status, int)]]


if __name__ == "__main__":
    Guest().serve()
