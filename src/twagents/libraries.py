"""Loading third-party libraries: late, without telemetry, and with advice if one is missing."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from twagents.errors import InputError

SWITCHES = {
    "ANONYMIZED_TELEMETRY": "False",  # Chroma
    "GRAPHITI_TELEMETRY_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}
TRACING_SWITCHES = (
    "LANGSMITH_TRACING",
    "LANGSMITH_TRACING_V2",
    "LANGCHAIN_TRACING",
    "LANGCHAIN_TRACING_V2",
)


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    """Turns a failed import in the block into the command that installs the extra."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"the {extra} extra is not installed ({error}). {install_command(extra)}"
        ) from error


def library_versions(names: tuple[str, ...]) -> dict[str, str | None]:
    def installed(name: str) -> str | None:
        try:
            return version(name)
        except PackageNotFoundError:
            return None

    return {name: installed(name) for name in names}


def install_command(extra: str) -> str:
    return f'In the twagents checkout, run: pip install ".[{extra}]"'


def lazy_names(package: str, **modules: str) -> Callable[[str], Any]:
    """A module `__getattr__` that finds each name in the given submodule of `package`."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return find


def collect_garbage_less_often() -> None:
    """The libraries hold millions of objects, which Python would search again and again."""
    gc.set_threshold(20_000)


def switch_telemetry_off() -> None:
    """Must run before the dependencies are imported: several read their switch only then."""
    os.environ.update(SWITCHES)


def keep_libraries_from_tracing() -> None:
    """In a worker, each graph and chain would otherwise open a trace of its own."""
    os.environ.update(dict.fromkeys(TRACING_SWITCHES, "false"), LANGCHAIN_HANDLER="")
