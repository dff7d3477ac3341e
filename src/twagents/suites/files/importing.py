"""Copies or compiles a user's game into the cache, and tries it out. Runs in a build worker."""

import json
import re
import shutil
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import textworld
from textworld.generator.inform7 import CouldNotCompileGameError

from twagents.errors import InputError
from twagents.game import Game
from twagents.game.compile import brief_goal, compile_game, winning_part
from twagents.suites.files.game_files import GameFiles, files_of
from twagents.suites.suite import GameSpec, Secrets

_SECONDS_TO_OPEN = 10


def import_game(spec: GameSpec, path: Path) -> Secrets:
    if spec.source is None:
        raise InputError(f"{spec.name}: its file is not known.")
    files = files_of(spec.source)
    data = files.read()
    if not spec.name.endswith(files.digest(data)[:12]):
        raise InputError(f"{spec.source}: changed since the run began. Run again.")
    try:
        game = textworld.Game.deserialize(data)
    except Exception as error:
        raise InputError(
            f"{files.description}: TextWorld cannot load it ({error!r:.200})."
            " Use the .json as tw-make wrote it."
        ) from None

    if spec.options["goal"] == "brief":
        if not (goal := brief_goal(game)):
            raise InputError(
                f'{spec.source}: "goal: brief" needs a game that is won by taking one thing.'
                ' Use "goal: original", with an "objective" of your own in the .json.'
            )
        game.objective = goal
        _compile(game, path, files)
    elif files.story:
        shutil.copyfile(files.story, path)
        path.with_suffix(".json").write_text(json.dumps(data), encoding="utf-8")
        _check_pair(game, path, files)
    else:
        _compile(game, path, files)
    winning = (winning_part(path, commands) for commands in _walkthroughs(game, data))
    return Secrets(walkthrough=next(filter(None, winning), None))


def _compile(game: textworld.Game, path: Path, files: GameFiles) -> None:
    # A quest's actions only become an Inform test script. Early games name them by no rule.
    for event in (event for quest in game.quests for event in quest.win_events):
        if any(action.name not in game.kb.logic.rules for action in event.actions):
            event.actions = ()
    try:
        compile_game(game, path)
    except CouldNotCompileGameError as error:
        report = " ".join(str(error).split())
        problem = re.search(r">-->(.*?)(?:>-->|Inform 7 has finished|=====)", report)
        cause = problem[1].strip() if problem else "it may be too big for a .z8"
        raise InputError(f"{files.description}: Inform cannot compile it: {cause:.400}") from None


def _check_pair(game: textworld.Game, path: Path, files: GameFiles) -> None:
    # No handler could interrupt a loop inside Frotz. This one ends the process, which is reported.
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_TO_OPEN)
    try:
        with Game(path) as played:
            opening = played.start()
            refused = [c for c in opening.commands if played.start() and played.step(c).invalid]
    except InputError:
        raise InputError(
            f"{files.story}: not made by TextWorld, or by too old a version."
            f" Name {files.description.name} in its place, to compile it afresh."
        ) from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    room = game.infos[game.world.player_room.id].name
    # Inform replaces what stands in brackets, and turns single quotes into double ones.
    expected = [_letters(text) for text in (room, game.objective.partition("[")[0])]
    if 2 * len(refused) > len(opening.commands) or not all(
        text in _letters(opening.observation) for text in expected
    ):
        raise InputError(
            f"{files.story}: not the game that {files.description.name} describes."
            f" Name {files.description.name} in its place, to compile it afresh."
        )


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())


def _walkthroughs(game: textworld.Game, data: dict[str, Any]) -> Iterator[list[str]]:
    # Older versions of TextWorld kept it here.
    with suppress(KeyError, TypeError):
        yield list(map(str, data["main_quest"]["commands"]))
    # Where none is recorded, TextWorld plans one, and its planner fails on some quests.
    with suppress(Exception):
        yield list(map(str, game.walkthrough or ()))
