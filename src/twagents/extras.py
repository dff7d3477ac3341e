"""Imports of libraries that come with an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from twagents.errors import InputError


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    """Turns a failed import in the block into the command that installs the extra."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"the {extra} extra is not installed ({error}). "
            f'In the twagents checkout, run: pip install ".[{extra}]"'
        ) from error
