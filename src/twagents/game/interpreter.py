"""The Z-machine that runs a game."""

import threading
import warnings
from collections import deque
from pathlib import Path
from typing import Any

from twagents.errors import InputError

Snapshot = tuple[Any, ...]

_HEADER = 0x40
_LOADING = threading.Lock()
_LENDING = threading.Lock()
_IDLE: "deque[tuple[object, Interpreter]]" = deque(maxlen=16)


def check_story_file(path: Path, shown_as: str) -> None:
    """Frotz trusts its input: on a damaged file it crashes, hangs or ends the process."""
    story = path.read_bytes()
    if len(story) < _HEADER or story[0] != 8:
        raise InputError(f"{shown_as}: not a .z8 game. Compile it again from its .json.")
    length = int.from_bytes(story[0x1A:0x1C]) * 8
    checksum = int.from_bytes(story[0x1C:0x1E])
    if not _HEADER < length <= len(story) or sum(story[_HEADER:length]) % 0x10000 != checksum:
        raise InputError(
            f"{shown_as}: damaged or cut short. Copy it again, or compile it again from its .json."
        )


class Interpreter:
    """Each has its own copy of the Frotz library, so any number can run in threads."""

    def __init__(self, path: Path) -> None:
        with _LOADING:
            import jericho

            # Jericho knows the score of classic games only, and says so for all others.
            warnings.filterwarnings("ignore", category=jericho.UnsupportedGameWarning)
            self._frotz = jericho.FrotzEnv(str(path), seed=1)

    def restart(self) -> str:
        return self._frotz.reset()[0]

    def send(self, command: str) -> str:
        return self._frotz.step(command)[0]

    def snapshot(self) -> Snapshot:
        return self._frotz.get_state()

    def restore(self, snapshot: Snapshot) -> None:
        self._frotz.set_state(snapshot)


def borrow(path: Path, story: object) -> Interpreter:
    """An interpreter for the story, in no particular state. Loading a new one takes 15 ms."""
    with _LENDING:
        for place, (loaded, interpreter) in enumerate(_IDLE):
            if loaded is story:
                del _IDLE[place]
                return interpreter
    return Interpreter(path)


def give_back(interpreter: Interpreter, story: object) -> None:
    """The one that has been idle longest drops out, and Jericho then unloads its library."""
    with _LENDING:
        _IDLE.append((story, interpreter))
