"""Plays all twins of a game in step, on the bare interpreter, where no command is filtered."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from twagents.game.interpreter import Interpreter, Output
from twagents.game.play import load_game

# The parser's dictionary keeps the first nine letters of a word.
_WORD = re.compile(r"\b([a-z]{1,9})[a-z]*")
# The dictionary flags these as nouns too.
_NO_THINGS = frozenset(
    {"a", "an", "the", "and", "then", "in", "inside", "out", "outside", "up", "down", "to", "of"}
    | {"one", "it", "that", "this", "s", "go", "open", "direction"}
)


class Explorer:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._games = [Interpreter(path) for path in paths]
        self._nouns = set().union(*(game.nouns() for game in self._games)) - _NO_THINGS
        self._read: set[str] = set()
        for game, story in zip(self._games, map(load_game, paths), strict=True):
            game.restore(story.snapshot)
            self._read.update(_WORD.findall(f"{story.goal} {story.opening}".lower()))

    def send(self, command: str) -> list[Output]:
        """What each twin answers."""
        outputs = [game.send(command) for game in self._games]
        self._read.update(*(_WORD.findall(output.text.lower()) for output in outputs))
        return outputs

    def attempt(self, command: str) -> list[Output]:
        """What each twin would answer. The games stay as they are."""
        with self.undone():
            return self.send(command)

    def things(self) -> list[str]:
        """A word for each thing within reach that any text so far has named, in any twin."""
        self.attempt("look")
        found: dict[tuple[str, ...], str] = {}
        for noun in sorted(self._nouns & self._read):
            outputs = self.attempt(f"examine {noun}")
            if actions := tuple(action for output in outputs for action in output.attempted):
                found.setdefault(actions, noun)
        return list(found.values())

    @contextmanager
    def undone(self) -> Iterator[None]:
        snapshots = [game.snapshot() for game in self._games]
        try:
            yield
        finally:
            for game, snapshot in zip(self._games, snapshots, strict=True):
                game.restore(snapshot)
