"""Where an agent's code comes from, in a form that can be sent to a worker."""

import hashlib
import inspect
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from twagents.agents.registry import BUILT_IN
from twagents.errors import InputError, unknown

ENTRY_POINTS = "twagents.agents"
NEEDS_METHODS = (
    "needs `remember` and `recall`, or `observe` and `act`. "
    "`remember_many` may take the place of `remember` or `observe`."
)
_IMPORTING = threading.RLock()


@dataclass(frozen=True)
class Factory:
    module: str = ""
    attribute: str = ""
    file: Path | None = None
    code: bytes = b""
    """A file's text, or else a pickled object."""
    python: str = ""
    """The interpreter that runs it, if that is not ours."""
    files: tuple[tuple[Path, Path], ...] = ()
    """What the plug-in imports in that interpreter, each as (import folder, file or library)."""

    def load(self) -> Callable[..., Any]:
        if not self.module:
            return _factory(self.code)
        with _IMPORTING:
            module = self._execute(self.file) if self.file else import_module(self.module)
        if not hasattr(module, self.attribute.partition(".")[0]):
            names = [name for name, value in vars(module).items() if callable(value)]
            raise InputError(unknown("class", self.attribute, names))
        return reduce(getattr, self.attribute.split("."), module)  # type: ignore[return-value]

    def _execute(self, file: Path) -> ModuleType:
        if self.module not in sys.modules:
            if str(file.parent) not in sys.path:
                sys.path.append(str(file.parent))
            module = sys.modules[self.module] = ModuleType(self.module)
            module.__file__ = str(file)
            try:
                exec(compile(self.code, file, "exec"), vars(module))
            except BaseException:
                del sys.modules[self.module]
                raise
        return sys.modules[self.module]


def find_factory(name: Any) -> Factory:
    """`name` is built in, an entry point, `file.py:Class`, `module:Class`, or an object."""
    if not isinstance(name, str):
        return Factory(code=cloudpickle.dumps(name))
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].target.partition(":")
        return Factory(f"twagents.{module}", attribute)
    place, colon, attribute = name.rpartition(":")
    if name.endswith(".py"):
        raise InputError(f"name the class too, as in {Path(name).name}:MyMemory.")
    if not colon:
        found = {point.name: point for point in entry_points(group=ENTRY_POINTS)}
        if name not in found:
            raise InputError(unknown("agent", name, [*BUILT_IN, *found]))
        return Factory(found[name].module, found[name].attr)
    if not place.endswith(".py"):
        return Factory(place, attribute)
    file = Path(place)
    if not file.is_file():
        raise InputError(f"{file}: no such file. Paths are relative to the experiment file.")
    code = file.read_bytes()
    return Factory(
        f"twagents_plugin_{hashlib.sha256(code).hexdigest()[:12]}", attribute, file, code
    )


def is_agent(made: Any) -> bool:
    """Whether a class or an instance has the methods of a whole agent."""
    return hasattr(made, "act") and (hasattr(made, "observe") or hasattr(made, "remember_many"))


def is_memory(made: Any) -> bool:
    """Whether a class or an instance has the methods of a memory."""
    return hasattr(made, "recall") and (hasattr(made, "remember") or hasattr(made, "remember_many"))


def _factory(pickled: bytes) -> Callable[..., Any]:
    given = cloudpickle.loads(pickled)
    plays = hasattr(given, "recall") or hasattr(given, "act")
    if inspect.isclass(given) or (callable(given) and not plays):
        return given
    # An instance: each series gets a copy, so that nothing passes between them.
    return lambda: cloudpickle.loads(pickled)
