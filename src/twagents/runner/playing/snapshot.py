"""A memory between two episodes of a series, as one zip file."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

from twagents.errors import InputError
from twagents.keys import hidden_in_file, restored_in_file

FORMAT = 2


@dataclass(frozen=True)
class Bookmark:
    part: int
    """The episode that comes next."""
    step: int
    """The number of its first step."""
    format: int = FORMAT
    scope: str = ""
    """That of the memory which was saved. Format 1 has none."""


def pack(folder: Path, bookmark: Bookmark) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = json.dumps(asdict(bookmark)).encode()
        for path in sorted(folder.rglob("*")):
            entry = zipfile.ZipInfo.from_file(
                path, path.relative_to(folder), strict_timestamps=False
            )
            content = b"" if path.is_dir() else hidden_in_file(path.read_bytes())
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def bookmark_of(snapshot: bytes) -> Bookmark:
    with zipfile.ZipFile(io.BytesIO(snapshot)) as archive:
        saved = json.loads(archive.comment)
    if saved["format"] > FORMAT:
        raise InputError(f"a saved memory of format {saved['format']} needs a newer twagents.")
    return Bookmark(**saved)


def damage_in(snapshot: bytes) -> str:
    try:
        bookmark_of(snapshot)
        with zipfile.ZipFile(io.BytesIO(snapshot)) as archive:
            broken = archive.testzip()
    except InputError:
        raise
    except Exception as error:  # A damaged archive raises errors of many kinds.
        return str(error) or type(error).__name__
    return f"{broken} fails its checksum" if broken else ""


def unpack(snapshot: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(snapshot)) as archive:
        archive.extractall(folder)
    for path in filter(Path.is_file, folder.rglob("*")):
        saved = path.read_bytes()
        if (content := restored_in_file(saved)) != saved:
            path.write_bytes(content)
