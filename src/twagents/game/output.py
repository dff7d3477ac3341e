"""Takes the interpreter's raw output apart: the player's text, and what is meant for us."""

import re
from dataclasses import dataclass
from typing import Literal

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


def read_output(raw: str) -> Output:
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
