"""A memory between two episodes of a series, as one zip file."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from twagents.errors import InputError
from twagents.keys import hidden_in_file, restored_in_file
from twagents.protocols import Step

FORMAT = 2
_STAMPED = ".twagents-steps.json"
"""The harness's own file: the steps whose dates and roles a later prompt may have to show."""


@dataclass(frozen=True)
class Bookmark:
    part: int
    """The episode that comes next."""
    step: int
    """The number of its first step."""
    format: int = FORMAT
    scope: str = ""
    """That of the memory which was saved. Format 1 has none."""


def pack(folder: Path, bookmark: Bookmark, stamped: Sequence[Step]) -> bytes:
    if stamped:
        (folder / _STAMPED).write_text(json.dumps(list(map(vars, stamped))), encoding="utf-8")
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


def unpack(snapshot: bytes, folder: Path) -> list[Step]:
    """Leaves the memory's files in `folder`, and returns the steps that were packed with them."""
    with zipfile.ZipFile(io.BytesIO(snapshot)) as archive:
        archive.extractall(folder)
    for path in filter(Path.is_file, folder.rglob("*")):
        saved = path.read_bytes()
        if (content := restored_in_file(saved)) != saved:
            path.write_bytes(content)
    if not (file := folder / _STAMPED).exists():
        return []
    stamped = [Step(**fields) for fields in json.loads(file.read_bytes())]
    file.unlink()
    return stamped
