"""Playing a game, one reply a step."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from twagents.game.guard import ONE_AT_A_TIME
from twagents.game.interpreter import Interpreter, borrow, give_back
from twagents.game.loading import load_game
from twagents.game.output import Outcome, Output, read_output
from twagents.game.replies import read_command


@dataclass(frozen=True)
class Turn:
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
    """A `.z8` with its `.json` beside it. One thread at a time may use an instance."""

    def __init__(self, path: Path, *, list_commands: bool = True) -> None:
        self._story = load_game(Path(path))
        self._interpreter: Interpreter | None = borrow(path, self._story)
        self._list_commands = list_commands
        self.goal = self._story.goal
        self.max_score = self._story.max_score
        self.templates = self._story.templates
        self.start()

    def start(self) -> Turn:
        """The opening. Calling it again restarts the game."""
        self._running().restore(self._story.snapshot)
        self._state = self._story.state
        self._score = self._story.score
        self._outcome: Outcome | None = None
        return self._turn("", self._story.opening)

    def step(self, reply: str) -> Turn:
        """Plays the command in a model's raw reply. Any text is safe."""
        interpreter = self._running()
        command = read_command(reply, self._story.guard.verbs)
        if self._outcome:
            return self._turn(command, "The game is over.")
        if refusal := self._story.guard.refusal(command):
            refused = self._turn(command, refusal, invalid=True)
            return replace(refused, prose=self._story.guard.is_prose(command))

        before = interpreter.snapshot()
        output = read_output(interpreter.send(command))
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
