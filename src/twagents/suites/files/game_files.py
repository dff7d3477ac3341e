"""Finds users' games and reads their files."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twagents.errors import InputError
from twagents.game.interpreter import check_story_file
from twagents.suites.paths import matching_files

_PREFERENCE = (".z8", ".json", ".ulx")
_PARTS = ("KB", "world", "infos", "quests", "grammar")


@dataclass(frozen=True)
class GameFiles:
    description: Path
    story: Path | None
    """None if the game must be compiled from its description."""

    def read(self) -> dict[str, Any]:
        try:
            data = json.loads(self.description.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"{self.description}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"{self.description}: not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.description}: not valid JSON ({error}).") from None
        if missing := [part for part in _PARTS if not isinstance(data, dict) or part not in data]:
            raise InputError(
                f'{self.description}: not a TextWorld game, as it has no "{missing[0]}".'
                " Use the .json that tw-make wrote, or a path that leaves this file out."
            )
        return data

    def digest(self, data: dict[str, Any]) -> str:
        """A digest of the content, which neither a file's place nor its layout changes."""
        digest = hashlib.sha256(json.dumps(data, sort_keys=True).encode())
        if self.story:
            try:
                check_story_file(self.story, str(self.story))
                digest.update(self.story.read_bytes())
            except OSError as error:
                raise InputError(f"{self.story}: {error.strerror}.") from None
        return digest.hexdigest()


def find_games(pattern: str, base: Path) -> list[Path]:
    """One file for each game, in the order of their paths. A folder stands for its games."""
    files = [file for file in matching_files(pattern, base) if file.suffix.lower() in _PREFERENCE]
    games: dict[Path, Path] = {}
    for file in sorted(files, key=lambda file: (_PREFERENCE.index(file.suffix.lower()), file)):
        games.setdefault(file.with_suffix(""), file)
    if not games:
        raise InputError(
            f'files option path: "{pattern}" matches no .z8, .json or .ulx file'
            f" (looked from {base.absolute()})."
        )
    return [games[stem] for stem in sorted(games)]


def files_of(file: Path) -> GameFiles:
    if file.suffix.lower() == ".json":
        return GameFiles(file, None)
    beside = (file.with_suffix(suffix) for suffix in (".json", ".JSON", ".Json"))
    if not (description := next(filter(Path.is_file, beside), None)):
        raise InputError(
            f"{file}: {file.stem}.json is not beside it. TextWorld writes the two together,"
            " and the game's rules are in the .json."
        )
    return GameFiles(description, file if file.suffix.lower() == ".z8" else None)
