"""Reads a value as its writer meant it, by the type that its place asks for.

Pydantic checks it afterwards. Left to itself, it takes `true` for 1, and the label 1.10 for "1.1".
"""

import dataclasses
import inspect
import re
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from pathlib import PurePath
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from twagents.yamlfile import Unquoted

_THOUSANDS = re.compile(r"[0-9]{1,3}\.000")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?[eE][-+]?[0-9]+")


def fields_as_meant(model: type[BaseModel], values: Mapping[Any, Any]) -> dict[Any, Any]:
    """Raises ValueError, naming the field, for a value that would be misread."""
    read = {}
    for name, value in values.items():
        field = model.model_fields.get(name)
        if field is None:
            read[name] = as_meant(value)
        elif field.annotation is Any:
            read[name] = _named(name, _like_default, value, field.default)
        else:
            read[name] = _named(name, as_meant, value, field.annotation)
    return read


def as_meant(value: Any, annotation: Any = Any) -> Any:
    """The result holds no `Unquoted`, at any depth."""
    types = alternatives(annotation)
    if type(value) in (list, tuple):
        return type(value)(as_meant(it, _item_type(types, at)) for at, it in enumerate(value))
    if type(value) is dict:
        return {key: _named(key, as_meant, it, _key_type(types, key)) for key, it in value.items()}
    return _scalar(value, types)


def alternatives(annotation: Any) -> list[Any]:
    """The types that an annotation allows, with unions, literals and constraints unwrapped."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return alternatives(arguments[0])
    if origin in (Union, UnionType):
        return [each for it in arguments for each in alternatives(it)]
    if origin is Literal:
        return [type(it) for it in arguments]
    if _is(annotation, Enum):
        return [type(it.value) for it in annotation]
    return [annotation]


def _scalar(typed: Any, types: list[Any]) -> Any:
    takes_text = any(_is(it, str | PurePath) for it in types)
    numbers = {int, float}.intersection(it for it in types if inspect.isclass(it))
    value = typed.value if isinstance(typed, Unquoted) else typed
    if value is None or Any in types:
        return value
    if takes_text:
        fits = bool in types if isinstance(value, bool) else numbers
        return str(typed) if isinstance(typed, Unquoted) and not fits else value
    if numbers and isinstance(value, bool) and bool not in types:
        wanted = "number" if float in numbers else "integer"
        raise ValueError(f"should be a valid {wanted}, not {typed}.")
    if numbers and isinstance(value, str) and _NUMBER.fullmatch(value):
        value = Unquoted(value).value  # A run's own experiment.yaml reads 1e6 as text.
    if numbers == {int} and isinstance(typed, Unquoted) and _THOUSANDS.fullmatch(typed):
        raise ValueError(f"{typed} is unclear. Write {value * 1000:.0f} or {value:.0f}.")
    return value


def _like_default(value: Any, default: Any) -> Any:
    """Where nothing is annotated, the default is the only hint."""
    if isinstance(default, str) and isinstance(value, Unquoted) and value:
        other = str(value.value).lower()
        raise ValueError(f'{value} may be a value or text. Write {other} or "{value}".')
    # A default of 0 or 1 is often a switch.
    is_number = type(default) in (int, float) and default not in (0, 1)
    is_boolean = isinstance(as_meant(value), bool)
    return as_meant(value, float if is_number and is_boolean else Any)


def _named(name: Any, read: Any, value: Any, hint: Any) -> Any:
    try:
        return read(value, hint)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _item_type(types: list[Any], at: int) -> Any:
    for kind in types:
        arguments = [it for it in get_args(kind) if it is not ...]
        if arguments and not _is(get_origin(kind), Mapping):
            return arguments[min(at, len(arguments) - 1)]
    return Any


def _key_type(types: list[Any], key: Any) -> Any:
    for kind in types:
        if _is(get_origin(kind), Mapping) and get_args(kind):
            return get_args(kind)[-1]
        if _is(kind, BaseModel) and key in kind.model_fields:
            return kind.model_fields[key].annotation
        if dataclasses.is_dataclass(kind) or _is(kind, dict):  # A TypedDict is a dict.
            with suppress(NameError):  # An annotation that is only imported for type checkers.
                return get_type_hints(kind).get(key, Any)
    return Any


def _is(kind: Any, base: Any) -> bool:
    return inspect.isclass(kind) and issubclass(kind, base)
