"""Finds the step that a recalled text quotes, for a memory that returns plain strings."""

from collections import defaultdict

from twagents.protocols import Recalled, Step

_ANCHOR_WORDS = 3


class ShownSteps:
    """The steps that one memory was shown. They are indexed only once a text needs a label."""

    def __init__(self) -> None:
        self._waiting: list[Step] = []
        self._seen_at: dict[str, list[int]] = defaultdict(list)
        """By a step's text, and by its observation alone."""
        self._holding: dict[tuple[str, ...], list[str]] = defaultdict(list)
        """The texts in which these words stand in a row."""
        self._known_by: dict[tuple[str, ...], list[str]] = defaultdict(list)
        """Each text once, under its rarest words, so that common phrases cost no search."""

    def add(self, step: Step) -> None:
        self._waiting.append(step)

    def labelled(self, item: Recalled) -> Recalled:
        """With its steps, if it is a step, a step with words around it, or a part of one."""
        if item.steps:
            return item
        self._catch_up()
        quoted = self._quoted(" ".join(item.text.split()))
        return Recalled(item.text, tuple(sorted({n for it in quoted for n in self._seen_at[it]})))

    def _quoted(self, text: str) -> list[str]:
        if text in self._seen_at:
            return [text]
        holders = [self._holding.get(anchor, []) for anchor in _anchors(text)]
        if holders and all(holders):
            return [whole for whole in min(holders, key=len) if text in whole]
        near = {whole for anchor in _anchors(text) for whole in self._known_by.get(anchor, ())}
        inside = [whole for whole in near if whole in text]
        longest = max(inside, key=len, default="")
        # A text that joins several steps has no one place in time, and a digest is no quote.
        if 2 * len(longest) > len(text) and all(whole in longest for whole in inside):
            return [longest]
        return []

    def _catch_up(self) -> None:
        for step in self._waiting:
            for text in {" ".join(it.split()) for it in (step.as_text(), step.observation)}:
                if text not in self._seen_at and (anchors := dict.fromkeys(_anchors(text))):
                    rarest = min(anchors, key=lambda it: len(self._holding[it]))
                    self._known_by[rarest].append(text)
                    for anchor in anchors:
                        self._holding[anchor].append(text)
                self._seen_at[text].append(step.number)
        self._waiting.clear()


def _anchors(text: str) -> list[tuple[str, ...]]:
    words = text.split(" ")
    return list(zip(*(words[at:] for at in range(_ANCHOR_WORDS)), strict=False))
