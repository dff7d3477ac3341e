"""Whether the game engine is there. Only x86-64 Linux installs it with twagents."""

from functools import cache

from twagents.errors import InputError
from twagents.libraries import library_versions


@cache
def engine_version() -> str:
    """The versions of TextWorld and Jericho. Raises InputError if one of them is missing."""
    versions = library_versions(("textworld", "jericho"))
    if missing := [name for name, version in versions.items() if not version]:
        raise InputError(
            f"this needs the game engine, which is not installed (no {' or '.join(missing)}). "
            "Games, errands and fresh histories need it. `twagents bench` on frozen questions, "
            "your own logs and `twagents report` do not. To get it, install twagents with its "
            "dependencies on x86-64 Linux, which may be WSL or a container."
        )
    return " ".join(map(str, versions.values()))
