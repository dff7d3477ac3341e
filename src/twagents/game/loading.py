"""What all episodes of one game share. It is read from the game's two files once."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from twagents.errors import InputError
from twagents.game.guard import Guard
from twagents.game.interpreter import Interpreter, Snapshot, check_story_file, give_back
from twagents.game.logic import State, parse_logic
from twagents.game.output import read_output


@dataclass(frozen=True)
class LoadedGame:
    goal: str
    max_score: int
    templates: tuple[str, ...]
    guard: Guard
    opening: str
    score: int
    state: State
    snapshot: Snapshot
    """The interpreter as it waits for the player's first command."""


def load_game(path: Path) -> LoadedGame:
    try:
        stats = [file.stat() for file in (path, path.with_suffix(".json"))]
    except OSError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}. A game is a .z8 with its .json beside it."
        ) from None
    return _load(path.absolute(), tuple((s.st_ino, s.st_size, s.st_mtime_ns) for s in stats))


@lru_cache(maxsize=128)
def _load(path: Path, _version: object) -> LoadedGame:
    check_story_file(path, str(path))
    description = path.with_suffix(".json")
    try:
        data = json.loads(description.read_text(encoding="utf-8-sig"))
        names = {entity: info["name"] for entity, info in data["infos"] if info["name"]}
        types = {e["name"]: e["type"] for fact in data["world"] for e in fact["arguments"]}
        logic = parse_logic(data["KB"]["logic"], types, names)
        facts = frozenset((f["name"], *(e["name"] for e in f["arguments"])) for f in data["world"])
        goal = data.get("objective")
        if goal is None:
            goal = "\nAND\n".join(quest["desc"] for quest in data["quests"] if quest["desc"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{description}: not a TextWorld game ({error!r}).") from None

    interpreter = Interpreter(path)
    opening = read_output(interpreter.restart())
    # The interpreter now reports each action and the score. Both commands run the game's
    # every-turn rules, as they do when TextWorld sends them, but leave `turn count` alone.
    interpreter.send("tw-trace-actions")
    score = read_output(interpreter.send("tw-extra-infos score")).score
    maximum = re.search(r"out of a possible (\d+)", interpreter.send("score"))
    if score is None:
        raise InputError(f"{path}: not a game that TextWorld made. Compile it from its .json.")
    game = LoadedGame(
        goal=goal.strip(),
        max_score=int(maximum[1]) if maximum else 0,
        templates=logic.templates,
        guard=Guard(logic.templates, names.values()),
        opening=opening.text,
        score=score,
        state=State(logic, facts),
        snapshot=interpreter.snapshot(),
    )
    give_back(interpreter, game)
    return game
