"""The `files` suite."""

import hashlib
import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from twagents.errors import InputError
from twagents.suites.files.game_files import files_of, find_games
from twagents.suites.paths import file_spec, safe_name
from twagents.suites.suite import GameSpec, Options, Secrets, Suite, World

_DIRECTION = re.compile(r"\b(?:north|south|east|west)\b")


class FilesOptions(Options):
    path: str = Field(
        min_length=1,
        description='A file, a folder or a pattern such as "games/*.z8", from the experiment file.',
    )
    goal: Literal["original", "brief"] = Field(
        "original",
        description="brief replaces an objective that spells out the route with what to fetch.",
    )


class Files(Suite):
    summary = "Your own TextWorld games: a .z8 with its .json, a .json alone, or a .ulx's .json."
    options = FilesOptions

    def plan(self, options: FilesOptions, count: int | None, seed: int, base: Path) -> list[World]:
        """With no `count`, all the games that the path matches."""
        specs: dict[str, GameSpec] = {}
        with_route = []
        for file in find_games(options.path, base):
            if len(specs) == count:
                break
            files = files_of(file)
            data = files.read()
            digest = files.digest(data)
            title = safe_name(file.stem) + ("-brief" if options.goal == "brief" else "")
            spec = replace(file_spec("files", options, file, title, digest), built_by=("files",))
            if options.goal == "brief":
                # A replaced objective makes it another game.
                spec = replace(spec, content=hashlib.sha256(f"{digest} brief".encode()).hexdigest())
            elif len(_DIRECTION.findall(str(data.get("objective")))) > 1:
                with_route.append(file)
            # A copy of a game is not a second sample.
            specs.setdefault(digest, spec)
        if count is not None and len(specs) < count:
            raise InputError(
                f'count: {count}, but "{options.path}" matches only {len(specs)} different'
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
