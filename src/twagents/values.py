"""Reads a setting by the type that its place asks for, before pydantic checks it.

Left to itself, pydantic takes `true` for 1, and the label 1.10 for "1.1".
"""

import dataclasses
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml
from pydantic import BaseModel
from yamlcore import CCoreLoader

_SWITCH_WORDS = {"yes": True, "on": True, "no": False, "off": False}
_THOUSANDS = re.compile(r"[0-9]{1,3}\.000")


class Unquoted(str):
    """A YAML scalar such as `no` or `1.10`, which is text in one place and a value in another."""

    @property
    def value(self) -> Any:
        if self.lower() in _SWITCH_WORDS:
            return _SWITCH_WORDS[self.lower()]
        value = yaml.load(self.replace("_", ""), CCoreLoader)
        # Whoever types 1e6 means an integer. From 1.0e+16 up, programs write floats that way.
        most = 1e16 if "." in self else 1e19
        if isinstance(value, float) and "e" in self.lower() and 1 <= abs(value) < most:
            exact = Decimal(self)
            return int(exact) if exact == int(exact) else value
        return value


def typed_fields(model: type[BaseModel], values: Mapping[Any, Any]) -> dict[Any, Any]:
    """Raises ValueError, naming the field, for a value that would be misread."""
    read = {}
    for name, value in values.items():
        field = model.model_fields.get(name)
        with _naming(name):
            if field and field.annotation is Any:
                read[name] = _typed_like_default(value, field.default)
            else:
                read[name] = typed(value, field.annotation if field else Any)
    return read


def typed(value: Any, annotation: Any = Any) -> Any:
    """The value with each `Unquoted` in it read as text or as a value, as `annotation` asks."""
    types = alternatives(annotation)
    if type(value) in (list, tuple):
        return type(value)(typed(item, _item_type(types, n)) for n, item in enumerate(value))
    if type(value) is not dict:
        return _typed_scalar(value, types)
    read = {}
    for key, item in value.items():
        with _naming(key):
            read[key] = typed(item, _field_type(types, key))
    return read


def alternatives(annotation: Any) -> list[Any]:
    """The types that an annotation allows, with unions, literals and constraints unwrapped."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return alternatives(arguments[0])
    if origin in (Union, UnionType):
        return [kind for argument in arguments for kind in alternatives(argument)]
    if origin is Literal:
        return list(map(type, arguments))
    if _is_subclass(annotation, Enum):
        return [type(member.value) for member in annotation]
    return [annotation]


def _typed_scalar(written: Any, types: list[Any]) -> Any:
    value = written.value if isinstance(written, Unquoted) else written
    if value is None or Any in types:
        return value
    numbers = {kind for kind in (int, float) if kind in types}
    if any(_is_subclass(kind, str | PurePath) for kind in types):
        takes_value = bool in types if isinstance(value, bool) else numbers
        return str(written) if isinstance(written, Unquoted) and not takes_value else value
    if numbers and isinstance(value, bool) and bool not in types:
        wanted = "number" if float in numbers else "integer"
        raise ValueError(f"should be a valid {wanted}, not {written}.")
    if numbers == {int} and isinstance(written, Unquoted) and _THOUSANDS.fullmatch(written):
        raise ValueError(f"{written} is unclear. Write {value * 1000:.0f} or {value:.0f}.")
    return value


def _typed_like_default(value: Any, default: Any) -> Any:
    """Where nothing is annotated, the default is the only hint."""
    if isinstance(default, str) and isinstance(value, Unquoted) and value:
        other = str(value.value).lower()
        raise ValueError(f'{value} may be a value or text. Write {other} or "{value}".')
    # A default of 0 or 1 is often a switch.
    is_number = type(default) in (int, float) and default not in (0, 1)
    return typed(value, float if is_number and isinstance(typed(value), bool) else Any)


@contextmanager
def _naming(key: Any) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def _item_type(types: list[Any], index: int) -> Any:
    for kind in types:
        arguments = [argument for argument in get_args(kind) if argument is not ...]
        if arguments and not _is_subclass(get_origin(kind), Mapping):
            return arguments[min(index, len(arguments) - 1)]
    return Any


def _field_type(types: list[Any], key: Any) -> Any:
    for kind in types:
        if _is_subclass(get_origin(kind), Mapping) and get_args(kind):
            return get_args(kind)[-1]
        if _is_subclass(kind, BaseModel) and key in kind.model_fields:
            return kind.model_fields[key].annotation
        if dataclasses.is_dataclass(kind) or _is_subclass(kind, dict):  # A TypedDict is a dict.
            with suppress(NameError):  # An annotation that is only imported for type checkers.
                return get_type_hints(kind).get(key, Any)
    return Any


def _is_subclass(kind: Any, base: Any) -> bool:
    return inspect.isclass(kind) and issubclass(kind, base)
