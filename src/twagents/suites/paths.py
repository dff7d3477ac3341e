"""The files that a suite's `path` option stands for, and the specs of what they hold."""

import glob
import re
from functools import partial
from pathlib import Path

from twagents.suites.suite import GameSpec, Options

PATH_OPTIONS = ("path", "questions")
"""The options of suites that name files. Traces hold no absolute path."""


def matching_files(pattern: str, base: Path) -> list[Path]:
    """The files that a path or a pattern matches. A folder stands for the files in it."""
    wanted = Path(pattern).expanduser()
    named = base / wanted
    if named.is_dir():
        matches = list(named.iterdir())
    elif named.exists():
        matches = [named]
    else:
        spellings = {wanted.suffix, wanted.suffix.lower(), wanted.suffix.upper()}
        patterns = [str(wanted).removesuffix(wanted.suffix) + suffix for suffix in spellings]
        # Path.glob takes no absolute pattern.
        search = partial(glob.glob, root_dir=base, recursive=True)
        matches = [base / match for spelling in patterns for match in search(spelling)]
    # macOS leaves a `._name` beside each file in an archive.
    return sorted(
        {path.absolute() for path in matches if not path.is_dir() and path.name[:2] != "._"}
    )


def file_spec(suite: str, options: Options, file: Path, title: str, digest: str) -> GameSpec:
    """A user's game or history, which is known by the digest of its content."""
    values = options.model_dump()
    for option in PATH_OPTIONS:
        if Path(values.get(option) or "").is_absolute():
            values[option] = Path(values[option]).name
    name = f"{suite}-{title}-{digest[:12]}"
    return GameSpec(suite, name, values, 0, name, source=file, content=digest)


def by_number(path: Path) -> list[str]:
    """Sorts `day9` before `day10`."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def safe_name(text: str) -> str:
    return re.sub(r"[^a-z0-9_.-]+", "_", text.lower())[:48]
