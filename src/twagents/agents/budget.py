"""Holds what a memory returns to the tokens that one decision may have."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import replace
from itertools import islice
from typing import Any

from twagents.agents.labels import Labels, cost
from twagents.models.meter import Meter
from twagents.models.tokens import count_tokens, first_tokens
from twagents.protocols import Latest, Recalled, Situation, named_steps
from twagents.trace.events import Item, Recall
from twagents.trace.recorder import Recorder
from twagents.writing import encodable

VERSION = 2
"""Raise it when the same items come to give another prompt."""
MOST_SKIPPED = 50
"""After so many items in a row that do not fit, no more are read."""
_MOST_FROM_A_GENERATOR = 20_000
"""One that repeats itself for ever never fills a budget."""
_USUAL_TOKEN, _LONGEST_TOKEN, _CUT_OFF_KEPT = 8, 100, 200
"""Characters. The last is enough to tell whether a text that was cut short is a quotation."""
_MOST_STEPS_TRACED = 64


def as_items(returned: Iterable[str | Recalled]) -> list[Recalled]:
    """Checks what a memory returned, where a slip would otherwise pass for a poor memory."""
    items = (_checked(item) for item in _iterated(returned))
    return [item for item in items if item.text.strip()]


class RecallBudget:
    """The tokens of one decision, shared by all of its searches. Labels and line ends count."""

    def __init__(
        self,
        tokens: int,
        situation: Situation,
        meter: Meter,
        recorder: Recorder,
        labels: Labels | None = None,
    ) -> None:
        self.left = self._tokens = tokens
        self._labels = labels or Labels()
        self._meter, self._recorder = meter, recorder
        self._in_view = {(step.number, step.as_text()) for step in situation.window}
        self._shown: set[Recalled] = set()
        self.dropped = 0

    def recall(
        self,
        search: Callable[[], Iterable[str | Recalled]],
        query: str,
        source: str = "recall",
        share: int | None = None,
        *,
        repeats: bool = False,
    ) -> list[Recalled]:
        """Runs `search`, traces it, and returns its best items that fit and are not yet shown.

        With a `share`, only the best item may take more than that of what is left. With `repeats`,
        a search that finds nothing new shows its best item again, if that fits, and pays again.
        """
        event, before = Recall(source=source, query=query), self.left
        reserved = 0 if share is None else self.left - share
        kept: list[Recalled] = []
        skipped: list[Recalled] = []
        in_a_row = 0
        with self._recorder.remembering():
            returned = self._timed(search, event)
            unread = _iterated(returned)
            for item in self._new_items(unread, isinstance(returned, Sized), event, repeats):
                if shown := self._fitted(item, self.left - reserved if kept else None):
                    self.left -= cost(shown)
                    self._shown.add(item)
                    kept.append(shown)
                    event.items.append(_traced(shown, item))
                    in_a_row = 0
                    continue
                skipped.append(item)
                in_a_row += 1
                if in_a_row == MOST_SKIPPED or isinstance(returned, Latest):
                    break
        # What a list has left is counted, and not read.
        event.dropped = self.dropped = len(skipped) + operator.length_hint(unread)
        steps = (self._with_label(item).steps for item in skipped[:MOST_SKIPPED])
        event.dropped_steps = sorted({number for each in steps for number in named_steps(each)})
        event.tokens = before - self.left
        self._recorder.add(event)
        return kept

    def _timed(self, call: Callable[[], Any], event: Recall) -> Any:
        with self._meter.timing(event):
            return call()

    def _new_items(
        self, unread: Iterator[str | Recalled], is_listed: bool, event: Recall, repeats: bool
    ) -> Iterator[Recalled]:
        """Each once, and no more of its text than the budget could hold."""
        if not is_listed:  # A generator does its work as it is read.
            pending, end = islice(unread, _MOST_FROM_A_GENERATOR), object()
            unread = iter(lambda: self._timed(lambda: next(pending, end), event), end)
        most, seen = self.left * _LONGEST_TOKEN + _CUT_OFF_KEPT, set(self._shown)
        best, is_new = None, False
        for returned in unread:
            item = _checked(returned, most)
            best = best or item
            if item not in seen and item.text.strip() and not self._shows(item):
                seen.add(item)
                is_new = True
                yield item
        if repeats and not is_new and best and best in seen and self._fitted(best, self.left):
            yield best

    def _shows(self, item: Recalled) -> bool:
        """Whether the window holds this very text."""
        if item.steps:
            return (item.steps[-1], item.text) in self._in_view
        return any(item.text == text for _, text in self._in_view)

    def _fitted(self, item: Recalled, room: int | None) -> Recalled | None:
        """The best item has no `room` of its own. It is cut, so that a long text shows some."""
        tokens = self.left if room is None else room
        if not _is_longer(item.text, tokens) and cost(whole := self._with_label(item)) <= tokens:
            return whole
        if room is not None:
            return None
        text = item.text[: tokens * _USUAL_TOKEN]
        whole = self._with_label(item)
        for count in range(tokens - 1, 0, -1):
            text = first_tokens(text, count)
            if text.strip() and cost(start := replace(whole, text=text)) <= tokens:
                return start
        return None

    def _with_label(self, item: Recalled) -> Recalled:
        # What no budget shows of a long text has no say in its label.
        return self._labels.added_to(item, self._tokens * _USUAL_TOKEN + _CUT_OFF_KEPT)


def _iterated(returned: Iterable[str | Recalled]) -> Iterator[str | Recalled]:
    if returned is None or isinstance(returned, str | Recalled | dict):
        raise TypeError(f"a memory must return a list of texts, not {type(returned).__name__}.")
    return iter(returned)


def _checked(returned: str | Recalled, most_characters: int | None = None) -> Recalled:
    item = Recalled(returned) if isinstance(returned, str) else returned
    if not isinstance(item, Recalled) or not isinstance(item.text, str):
        raise TypeError(f"a memory must return str or Recalled items, not {item!r:.100}.")
    steps = tuple(sorted(map(operator.index, item.steps)))
    return Recalled(encodable(item.text[:most_characters]), steps)


def _is_longer(text: str, tokens: int) -> bool:
    """Than so many tokens, where its start is enough to tell. No token spans two words."""
    start = text[: tokens * _USUAL_TOKEN]
    return len(start.split()) >= tokens or (start != text and count_tokens(start) > tokens)


def _traced(shown: Recalled, returned: Recalled) -> Item:
    """A text that thousands of steps have would make the trace grow with their square."""
    steps = shown.steps
    more_steps = max(0, len(steps) - _MOST_STEPS_TRACED)
    return Item(
        text=shown.text,
        steps=(steps[0], *steps[1 + more_steps :]) if more_steps else steps,
        more_steps=more_steps,
        labelled_by_harness=bool(steps) and not returned.steps,
        cut_off=returned.text[len(shown.text) :][:_CUT_OFF_KEPT].rstrip(),
        stamp=shown.stamp,
    )
