"""The file in which a built-in memory saves itself."""

import json
from pathlib import Path
from typing import Any

from twagents.errors import InputError

FORMAT = 1


def write_items(folder: Path, name: str, items: list[Any]) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    text = json.dumps({"format": FORMAT, "items": items})
    Path(folder, f"{name}.json").write_text(text, encoding="utf-8")


def read_items(folder: Path, name: str) -> list[Any]:
    path = Path(folder, f"{name}.json")
    saved = json.loads(path.read_bytes())
    if saved["format"] > FORMAT:
        raise InputError(f"{path}: memory format {saved['format']} needs a newer twagents.")
    return saved["items"]


def read_vectors(saved: list[Any] | None) -> list[list[float]] | None:
    """The vectors of a text's parts. Earlier files hold one vector, with no list around it."""
    return [saved] if saved and not isinstance(saved[0], list) else saved
