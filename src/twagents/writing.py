"""Where twagents keeps its files, and how it writes them safely."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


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


def visible(text: str) -> str:
    r"""With each code that a terminal would obey spelled out, as in `\x1b`. Lines and tabs stay."""
    return _CONTROL.sub(lambda code: ascii(code[0])[1:-1], text)


def cache_folder(kind: str) -> Path:
    """The cache's folder for one kind of thing, created if need be."""
    root = os.environ.get("TWAGENTS_CACHE") or "~/.cache/twagents"
    folder = Path(root).expanduser().resolve() / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder
