"""Which libraries are installed, and how to get those that come with an extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version

from twagents.errors import InputError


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
