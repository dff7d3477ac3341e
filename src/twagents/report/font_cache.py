"""Has matplotlib's font cache follow TWAGENTS_CACHE out of the home folder. Import it first."""

import os
from contextlib import suppress
from pathlib import Path

from twagents.writing import cache_folder

# The one variable moves matplotlib's settings too, so it is left alone for those who have some.
_settings = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "matplotlib"
if os.environ.get("TWAGENTS_CACHE") and not _settings.exists():
    with suppress(OSError):
        os.environ.setdefault("MPLCONFIGDIR", str(cache_folder("matplotlib")))
