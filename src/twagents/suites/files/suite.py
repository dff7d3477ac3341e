"""The `files` suite."""

import hashlib
import logging
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from twagents.errors import InputError
from twagents.suites.files.game_files import files_of, find_games
from twagents.suites.suite import GameSpec, Secrets

_DIRECTION = re.compile(r"\b(?:north|south|east|west)\b")


class FilesOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    path: str = Field(
        min_length=1,
        description='A file, a folder or a pattern such as "games/*.z8", from the experiment file.',
    )
    goal: Literal["original", "brief"] = Field(
        "original",
        description="brief replaces an objective that spells out the route with what to fetch.",
    )


class Files:
    summary = "Your own TextWorld games: a .z8 with its .json, a .json alone, or a .ulx's .json."
    options = FilesOptions
    is_probe = False

    def plan(
        self, options: BaseModel, count: int | None, seed: int, base: Path
    ) -> list[tuple[GameSpec, ...]]:
        """With no `count`, all the games that the path matches."""
        chosen = FilesOptions.model_validate(options)
        values = chosen.model_dump()
        if Path(chosen.path).is_absolute():
            values["path"] = Path(chosen.path).name
        specs: dict[str, GameSpec] = {}
        with_route = []
        for file in find_games(chosen.path, base):
            if len(specs) == count:
                break
            files = files_of(file)
            data = files.read()
            digest = files.digest(data)
            stem = re.sub(r"[^a-z0-9_.-]+", "_", file.stem.lower())[:48]
            name = f"files-{stem}{'-brief' if chosen.goal == 'brief' else ''}-{digest[:12]}"
            content = _content(digest, chosen.goal)
            spec = GameSpec(
                "files", name, values, 0, name, source=file, content=content, built_by=("files",)
            )
            # A copy of a game is not a second sample.
            specs.setdefault(digest, spec)
            if chosen.goal == "original" and _spells_out_route(data):
                with_route.append(file)
        if count is not None and len(specs) < count:
            raise InputError(
                f'count: {count}, but "{chosen.path}" matches only {len(specs)} different'
                " game(s). Leave count out to play them all, or set repeats."
            )
        if with_route:
            logging.getLogger(__name__).warning(
                "The objective of %d game(s), such as %s, seems to spell out the route, so"
                ' winning takes little memory. "goal: brief" replaces it.',
                len(with_route),
                with_route[0].name,
            )
        return [(spec,) for spec in specs.values()]

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        from twagents.suites.files.importing import import_game

        return import_game(spec, path)


def _content(digest: str, goal: str) -> str:
    """The digest that identifies a game. A replaced objective makes it another game."""
    return digest if goal == "original" else hashlib.sha256(f"{digest} {goal}".encode()).hexdigest()


def _spells_out_route(data: dict[str, Any]) -> bool:
    return len(_DIRECTION.findall(str(data.get("objective")))) > 1
