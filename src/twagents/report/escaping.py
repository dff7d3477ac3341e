"""Keeps text from users, games and models as text, wherever it is shown."""

import re
from typing import Any

from twagents.keys import without_credentials
from twagents.writing import visible

_BREAK = re.compile(r"[\t\n\r\u2028\u2029]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{EN DASH}": "--",
        # After the `\\` that ends a row, LaTeX reads these two as that command's arguments.
        "[": "{[}",
        "*": "{*}",
    }
)
_FOLDERS = re.compile(r"(?<![\w/.*~-])(?:(?<!:)|(?!//))(?:/[^\s/\"'<>:]+)+/(?=[^\s/])")


def one_line(text: str) -> str:
    """Without line breaks, and with the control codes that a terminal would obey spelled out."""
    return visible(_BREAK.sub(" ", text))


def spreadsheet_cell(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    return visible(f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value)


def latex(text: str) -> str:
    return one_line(text).translate(_LATEX)


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", one_line(text))


def shareable(text: str) -> str:
    """Without the folders of absolute paths, or a password in an address: reports travel."""
    return _FOLDERS.sub(".../", without_credentials(text))
