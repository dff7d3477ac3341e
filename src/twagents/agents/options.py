"""An agent's options: the parameters of its constructor, checked by their annotations."""

import copy
import inspect
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from twagents.agents.plugins.fingerprint import code_digest
from twagents.errors import InputError, explain, unknown
from twagents.keys import Key, hidden
from twagents.values import typed_fields

OBJECT = "<Python object"
"""Opens the text that a record holds in place of a value that YAML has no form for."""
_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def options_model(factory: Callable[..., Any], wants: frozenset[str]) -> type[BaseModel]:
    """A constructor's other parameters, as a model that checks them."""
    try:
        parameters = inspect.signature(factory, eval_str=True).parameters.values()
    except NameError:  # An annotation that is only imported for type checkers.
        parameters = inspect.signature(factory).parameters.values()
    fields: dict[str, Any] = {
        parameter.name: (
            Any
            if parameter.annotation is parameter.empty or isinstance(parameter.annotation, str)
            else parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for parameter in parameters
        if parameter.kind in _NAMED
        and parameter.name not in wants
        and not parameter.name.startswith("_")
    }
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    config = ConfigDict(
        extra="allow" if open_ended else "forbid",
        arbitrary_types_allowed=True,
        protected_namespaces=(),
    )
    return create_model("Options", __config__=config, **fields)


def checked_options(
    name: str, model: type[BaseModel], options: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns the options with their defaults, or raises InputError for the first bad one."""
    for option in options:
        if option not in model.model_fields and model.model_config["extra"] == "forbid":
            raise InputError(unknown(f"{name} option", option, model.model_fields))
    try:
        return dict(model.model_validate(typed_fields(model, options)))
    except ValidationError as error:
        # The message quotes the value, perhaps cut inside a key.
        message, holds_a_key = explain(error), hidden(as_json(options), name)[1]
        raise InputError(re.sub(r", not .*", ".", message) if holds_a_key else message) from None
    except ValueError as error:
        raise InputError(str(error)) from None


def arguments(factory: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A copy for one instance. Defaults are left to the constructor, where it can apply them."""
    made = copy.deepcopy(dict(given))
    for name, parameter in inspect.signature(factory).parameters.items():
        default = parameter.default
        if name not in made and isinstance(default, FieldInfo):
            made[name] = default.get_default(call_default_factory=True)
        elif name not in made and type(default) in (list, dict, set):
            made[name] = copy.deepcopy(default)  # Or all instances would share one memory.
    return made


def as_json(value: Any) -> Any:
    """A JSON form that is the same in every process: sets are sorted, and addresses left out."""
    if isinstance(value, Mapping):
        return {str(name): as_json(item) for name, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(as_json, value), key=json.dumps)
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, BaseModel):
        return as_json(dict(value))
    if isinstance(value, Key):
        return value
    if isinstance(value, SecretStr):
        return Key(value.get_secret_value())
    try:
        return to_jsonable_python(value, fallback=_object, inf_nan_mode="strings")
    except ValueError:  # Bytes that are no text.
        return _object(value)


def _object(value: Any) -> str:
    has_code = inspect.isfunction(value) or inspect.isclass(value)
    name = getattr(value, "__name__", type(value).__name__)
    return f"{OBJECT} {name}{f' {code_digest(value)}' if has_code else ''}>"
