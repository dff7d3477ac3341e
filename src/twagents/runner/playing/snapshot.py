"""A memory between two episodes of a series, as one zip file."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

from twagents.errors import InputError

FORMAT = 1


@dataclass(frozen=True)
class Bookmark:
    part: int
    """The episode that comes next."""
    step: int
    """The number of its first step."""
    format: int = FORMAT


def pack(folder: Path, bookmark: Bookmark) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.comment = json.dumps(asdict(bookmark)).encode()
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return data.getvalue()


def bookmark_of(snapshot: bytes) -> Bookmark:
    with zipfile.ZipFile(io.BytesIO(snapshot)) as archive:
        saved = json.loads(archive.comment)
    if saved["format"] > FORMAT:
        raise InputError(f"a saved memory of format {saved['format']} needs a newer twagents.")
    return Bookmark(**saved)


def unpack(snapshot: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(snapshot)) as archive:
        archive.extractall(folder)
