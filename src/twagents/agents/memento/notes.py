"""Numbered notes to self."""

from pathlib import Path

from twagents.memory.ranking import bm25
from twagents.memory.saved import read_items, write_items
from twagents.protocols import Recalled
from twagents.tools.tool import BadCallError
from twagents.trace.events import Write
from twagents.trace.recorder import Recorder


class Notes:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._notes: list[tuple[str, tuple[int, ...]]] = []

    def write(self, text: str, steps: tuple[int, ...]) -> int:
        """Returns the note's number. A text is kept once."""
        if not text:
            raise BadCallError("the note is empty.")
        for number, (held, _) in enumerate(self._notes, 1):
            if held == text:
                self._notes[number - 1] = (text, steps)
                return number
        self._notes.append((text, steps))
        self._recorder.add(Write(store="notes", text=text))
        return len(self._notes)

    def rewrite(self, number: str, text: str, steps: tuple[int, ...]) -> None:
        if number not in map(str, range(1, len(self._notes) + 1)) or not text:
            raise BadCallError("give the number of a note that you have, then its new text.")
        self._notes[int(number) - 1] = (text, steps)
        self._recorder.add(Write(store="notes", action="update", text=text))

    def read(self, words: str) -> list[Recalled]:
        """All notes: those that match the words best come first, then the latest."""
        scores = bm25(words, [text for text, _ in self._notes])
        ranked = sorted(
            enumerate(self.contents()),
            key=lambda pair: (-scores.get(pair[0], 0), -pair[1].steps[-1]),
        )
        return [note for _, note in ranked]

    def contents(self) -> list[Recalled]:
        numbered = enumerate(self._notes, 1)
        return [Recalled(f"Note {number}: {text}", steps) for number, (text, steps) in numbered]

    def save(self, folder: Path) -> None:
        write_items(folder, "notes", self._notes)

    def load(self, folder: Path) -> None:
        # Earlier files hold one number in place of a list.
        self._notes = [
            (text, (steps,) if isinstance(steps, int) else tuple(steps))
            for text, steps in read_items(folder, "notes")
        ]
