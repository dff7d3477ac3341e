"""Where twagents keeps its files, and how it writes them safely."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


def encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def cache_folder(kind: str) -> Path:
    """The cache's folder for one kind of thing, created if need be."""
    root = os.environ.get("TWAGENTS_CACHE") or "~/.cache/twagents"
    folder = Path(root).expanduser().resolve() / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder
