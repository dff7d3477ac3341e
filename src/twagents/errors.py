"""Failures that are reported to the user as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can correct: a setting, a file, a key, an address."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones."""
    names = sorted(known)
    if close := get_close_matches(name.lower(), names, n=1):
        return f'no {kind} "{name}". Did you mean "{close[0]}"?'
    return f'no {kind} "{name}". Choose from: {", ".join(names) or "(there are none)"}.'
