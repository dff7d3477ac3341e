"""Where built games and converted models are kept between runs."""

import os
from pathlib import Path


def cache_folder(kind: str) -> Path:
    """The cache's folder for one kind of thing, created if need be."""
    root = os.environ.get("TWAGENTS_CACHE") or "~/.cache/twagents"
    folder = Path(root).expanduser().resolve() / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder
