"""The versions that rebuild a Python environment.

A plug-in's own interpreter runs this file, so it may use only the standard library of Python 3.9.
"""

from __future__ import annotations

import json
import platform
import subprocess
from importlib.metadata import distributions


def installed() -> dict[str, str]:
    """`requirements` are from an index. `local` are from a folder, a file or a repository."""
    pins: dict[str, tuple[str, bool]] = {}
    for package in distributions():
        # Conda builds each of its packages from a folder.
        is_conda = "conda" in (package.read_text("INSTALLER") or "")
        is_local = bool(package.read_text("direct_url.json")) and not is_conda
        about = package.metadata
        if name := (about["Name"] or "").lower():
            pins.setdefault(name, (f"{name}=={about['Version']}", is_local))
    return {
        "python": platform.python_version(),
        "requirements": " ".join(sorted(pin for pin, is_local in pins.values() if not is_local)),
        "local": " ".join(sorted(pin for pin, is_local in pins.values() if is_local)),
    }


def installed_for(python: str) -> dict[str, str]:
    """The same, of another interpreter."""
    return json.loads(subprocess.check_output([python, "-I", __file__]).splitlines()[-1])


if __name__ == "__main__":
    print(json.dumps(installed()))
