"""Loads a game, and plays it one reply a step."""

import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from twagents.errors import InputError
from twagents.game.engine import engine_version
from twagents.game.guard import ONE_AT_A_TIME, Guard
from twagents.game.interpreter import (
    Interpreter,
    Outcome,
    Output,
    Snapshot,
    borrow,
    check_story_file,
    give_back,
)
from twagents.game.logic import State, parse_logic
from twagents.game.replies import read_command


@dataclass(frozen=True)
class Turn:
    """What `Game.start` and `Game.step` return."""

    command: str
    """What was read out of the reply; empty for the opening."""
    observation: str
    commands: tuple[str, ...]
    """Admissible now, sorted. Empty if they were not asked for, or the game is over."""
    score: int
    outcome: Outcome | None
    invalid: bool
    """The command was refused or not understood, and left the game as it was."""
    prose: bool = False
    """The reply held no command, and `command` is only its beginning."""


class Game:
    """A TextWorld game in play. One thread at a time may use an instance.

    Args:
        path: A `.z8` file with its `.json` beside it.
        list_commands: Whether each turn lists the admissible commands. Play is faster without.

    Example:
        >>> from twagents.suites import built_game, plan_worlds
        >>> [(spec,)] = plan_worlds("coin_collector", {}, count=1, seed=0, base=Path())
        >>> with Game(built_game(spec).path) as game:
        ...     turn = game.step("I am lost. Action: look")
        >>> turn.command, turn.score, turn.invalid
        ('look', 0, False)
    """

    def __init__(self, path: Path, *, list_commands: bool = True) -> None:
        self._story = load_game(Path(path))
        self._interpreter: Interpreter | None = borrow(path, self._story)
        self._list_commands = list_commands
        self.goal = self._story.goal
        self.max_score = self._story.max_score
        self.templates = self._story.templates
        self.start()

    def start(self) -> Turn:
        """Returns the opening turn. Calling it again restarts the game."""
        self._running().restore(self._story.snapshot)
        self._state = self._story.state
        self._score = self._story.score
        self._outcome: Outcome | None = None
        return self._turn("", self._story.opening)

    def step(self, reply: str) -> Turn:
        """Plays the command in `reply`, a bare command or a model's raw reply. Any text is safe."""
        interpreter = self._running()
        command = read_command(reply, self._story.guard.verbs)
        if self._outcome:
            return self._turn(command, "The game is over.")
        if refusal := self._story.guard.refusal(command):
            refused = self._turn(command, refusal, invalid=True)
            return replace(refused, prose=self._story.guard.is_prose(command))

        before = interpreter.snapshot()
        output = interpreter.send(command)
        if complaint := _complaint(output):
            # This also withdraws a question of the parser's, which would take the next command
            # for its answer.
            interpreter.restore(before)
            return self._turn(command, complaint, invalid=True)

        if self._list_commands:
            for event in output.succeeded:
                self._state = self._state.after(event)
        if output.score is not None:
            self._score = output.score
        self._outcome = output.outcome
        return self._turn(command, output.text)

    def unguarded(self, command: str) -> str:
        """The answer to a command of our own script, which needs no guard. Never an agent's."""
        return self._running().send(command).text

    def close(self) -> None:
        interpreter, self._interpreter = self._interpreter, None
        if interpreter:
            give_back(interpreter, self._story)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _running(self) -> Interpreter:
        if self._interpreter is None:
            raise ValueError("The game is closed.")
        return self._interpreter

    def _turn(self, command: str, observation: str, *, invalid: bool = False) -> Turn:
        commands = self._state.commands if self._list_commands and not self._outcome else ()
        return Turn(command, observation, commands, self._score, self._outcome, invalid)


def _complaint(output: Output) -> str | None:
    verbs = [action.partition(" ")[0] for action in output.attempted]
    # A plural, as in `drop things`, repeats the action for each of them.
    if verbs and verbs.count(verbs[0]) > 1:
        return ONE_AT_A_TIME
    if not verbs and not output.outcome:
        return output.text or "I didn't understand that sentence."
    return None


@dataclass(frozen=True)
class LoadedGame:
    """What all episodes of one game share. It is read from the game's two files once."""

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
    engine_version()  # Says so if there is no engine.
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
    opening = interpreter.restart()
    # The interpreter now reports each action and the score. Both commands run the game's
    # every-turn rules, as they do when TextWorld sends them, but leave `turn count` alone.
    interpreter.send("tw-trace-actions")
    score = interpreter.send("tw-extra-infos score").score
    maximum = re.search(r"out of a possible (\d+)", interpreter.send("score").text)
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
