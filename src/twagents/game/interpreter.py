"""The Z-machine that runs a game, and the reading of its raw output."""

import re
import threading
import warnings
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from twagents.errors import InputError

Snapshot = tuple[Any, ...]

_HEADER = 0x40
_LOADING = threading.Lock()
_LENDING = threading.Lock()
_IDLE: "deque[tuple[object, Interpreter]]" = deque(maxlen=16)
Outcome = Literal["won", "lost"]

_BANNER = re.compile(r"\A\s*(?:[ _|\\/$>]+\n){10,}")
_PROMPT = re.compile(r"> {20,}[^\n]*\Z")
_ACTION = re.compile(r"\[([^\[\]\n]+)\]\n?")
_RESULT = re.compile(r"(?:\(\d+\) )?(.*) - (succeeded|ended without result|failed.*)")
_COUNTERS = re.compile(r"<score>\n(-?\d+)\s*</score>|<moves>\n-?\d+\s*</moves>")
_ENDING = re.compile(
    r" *\*\*\* (The End|You lost!) \*\*\*\s+You scored (?:a total of )?(-?\d+)[^\n]*"
)


@dataclass(frozen=True)
class Output:
    text: str
    attempted: tuple[str, ...]
    """The actions that the parser made of the command, such as `opening the fridge`."""
    succeeded: tuple[str, ...]
    """The actions that took effect, those set off by others included."""
    score: int | None
    outcome: Outcome | None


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
    """One Z-machine, with its own copy of the Frotz library, so any number can run in threads."""

    def __init__(self, path: Path) -> None:
        with _LOADING:
            import jericho

            # Jericho knows the score of classic games only, and says so for all others.
            warnings.filterwarnings("ignore", category=jericho.UnsupportedGameWarning)
            self._frotz = jericho.FrotzEnv(str(path), seed=1)

    def restart(self) -> Output:
        return _read_output(self._frotz.reset()[0])

    def send(self, command: str) -> Output:
        return _read_output(self._frotz.step(command)[0])

    def attempt(self, command: str) -> Output:
        """What the game would answer. It stays as it is."""
        before = self.snapshot()
        output = self.send(command)
        self.restore(before)
        return output

    def nouns(self) -> set[str]:
        return {entry.word for entry in self._frotz.get_dictionary() if entry.is_noun}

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


def _read_output(raw: str) -> Output:
    text = _PROMPT.sub("", _BANNER.sub("", raw))
    attempted, succeeded = [], []
    for tag in _ACTION.findall(text):
        if result := _RESULT.fullmatch(tag):
            if not tag.startswith("("):
                attempted.append(result[1])
            if result[2] == "succeeded":
                succeeded.append(result[1])
    scores = [int(score) for score in _COUNTERS.findall(text) if score]
    text = _COUNTERS.sub("", _ACTION.sub("", text))
    outcome: Outcome | None = None
    if ending := _ENDING.search(text):
        outcome = "won" if ending[1] == "The End" else "lost"
        scores.append(int(ending[2]))
        # The rest counts the moves and offers to restart.
        text = f"{text[: ending.start()]}\n\n*** {ending[1]} ***"
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    text = re.sub(r"\n{3,}", "\n\n", text).strip()
    return Output(text, tuple(attempted), tuple(succeeded), scores[-1] if scores else None, outcome)
