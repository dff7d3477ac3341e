"""Finds the files that a suite's `path` option stands for."""

import glob
from functools import partial
from pathlib import Path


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
