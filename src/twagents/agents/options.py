"""An agent's options: the parameters of its constructor, checked by their annotations."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from twagents.errors import InputError, explain, unknown
from twagents.values import fields_as_meant

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def options_model(factory: Callable[..., Any], wants: frozenset[str]) -> type[BaseModel]:
    """A constructor's other parameters, as a model that checks them."""
    try:
        parameters = inspect.signature(factory, eval_str=True).parameters.values()
    except NameError:  # An annotation that is only imported for type checkers.
        parameters = inspect.signature(factory).parameters.values()
    fields: dict[str, Any] = {
        it.name: (
            Any if it.annotation is it.empty or isinstance(it.annotation, str) else it.annotation,
            ... if it.default is it.empty else it.default,
        )
        for it in parameters
        if it.kind in _NAMED and it.name not in wants and not it.name.startswith("_")
    }
    open_ended = any(it.kind is it.VAR_KEYWORD for it in parameters)
    config = ConfigDict(
        extra="allow" if open_ended else "forbid",
        arbitrary_types_allowed=True,
        protected_namespaces=(),
    )
    return create_model("Options", __config__=config, **fields)


def checked_options(
    name: str, model: type[BaseModel], options: Mapping[str, Any]
) -> dict[str, Any]:
    for option in options:
        if option not in model.model_fields and model.model_config["extra"] == "forbid":
            raise InputError(unknown(f"{name} option", option, model.model_fields))
    try:
        return dict(model.model_validate(fields_as_meant(model, options)))
    except ValidationError as error:
        raise InputError(explain(error)) from None
    except ValueError as error:
        raise InputError(str(error)) from None
