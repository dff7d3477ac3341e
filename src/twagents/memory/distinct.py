"""What the memories on other people's stores share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from twagents.memory.saved import read_items, write_items
from twagents.protocols import Recalled, Step


class DistinctSteps(ABC):
    """Stores each text once, and keeps the steps at which it was seen."""

    def __init__(self) -> None:
        self._seen_at: dict[str, list[int]] = {}

    def remember(self, step: Step) -> None:
        self._add(step.as_text(), [step.number])

    def save(self, folder: Path) -> None:
        write_items(folder, "episodes", list(self._seen_at.items()))

    def load(self, folder: Path) -> None:
        for text, steps in read_items(folder, "episodes"):
            self._add(text, steps)

    @abstractmethod
    def _put(self, text: str) -> None: ...

    def _add(self, text: str, steps: list[int]) -> None:
        if text not in self._seen_at:
            self._put(text)
        self._seen_at.setdefault(text, []).extend(steps)

    def _recalled(self, texts: Iterable[str]) -> list[Recalled]:
        return [Recalled(text, tuple(self._seen_at[text])) for text in texts]
