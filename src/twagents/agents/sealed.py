"""Keeps the trace, and so the evidence, out of reach of what an agent is handed."""

from collections.abc import Collection
from typing import Any, TypeVar

_Service = TypeVar("_Service")


def sealed(service: _Service, only: Collection[str] | None = None) -> _Service:
    """Stands for the service, with its public names or `only` these, and no attribute behind them.

    It guards against a plug-in that uses what it finds. It is no sandbox.
    """

    def check(name: str) -> str:
        if name.startswith("_") or (only is not None and name not in only):
            raise AttributeError(f"{type(service).__name__} offers an agent no {name!r}.")
        return name

    class Sealed:
        __slots__ = ()
        __class__ = type(service)  # type: ignore[assignment]  # For `isinstance`.

        def __getattr__(self, name: str) -> Any:
            found = getattr(service, check(name))
            # A bound method would lead to the service itself.
            return (lambda *given, **named: found(*given, **named)) if callable(found) else found

        def __setattr__(self, name: str, value: Any) -> None:
            setattr(service, check(name), value)

        def __dir__(self) -> list[str]:
            return [name for name in dir(service) if hasattr(self, name) and name[0] != "_"]

        def __deepcopy__(self, memo: Any) -> Any:
            return self

    return Sealed()  # type: ignore[return-value]
