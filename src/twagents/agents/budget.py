"""Holds what a memory returns to the tokens that one decision may have."""

import operator
from collections.abc import Callable, Iterable

from twagents.models.meter import Meter
from twagents.models.tokens import count_tokens, first_tokens
from twagents.protocols import Recalled, Situation, named_steps
from twagents.reader.quotations import Steps
from twagents.trace.events import Item, Recall
from twagents.trace.recorder import Recorder
from twagents.writing import encodable

_LONGEST_TOKEN = 100
_DROPPED_LISTED = 50
_CUT_OFF_KEPT = 200
"""Characters: enough to tell whether a text that was cut short is a quotation."""


def as_items(returned: Iterable[str | Recalled]) -> list[Recalled]:
    """Checks what a memory returned, where a slip would otherwise pass for a poor memory."""
    if returned is None or isinstance(returned, str | Recalled | dict):
        raise TypeError(f"a memory must return a list of texts, not {type(returned).__name__}.")
    items = [Recalled(item) if isinstance(item, str) else item for item in returned]
    for item in items:
        if not isinstance(item, Recalled) or not isinstance(item.text, str):
            raise TypeError(f"a memory must return str or Recalled items, not {item!r:.100}.")
    return [
        Recalled(encodable(it.text), tuple(sorted(map(operator.index, it.steps))))
        for it in items
        if it.text.strip()
    ]


def labelled(item: Recalled) -> str:
    """An item as it stands in a prompt."""
    if not item.steps:
        return f"- {item.text}"
    steps = [str(number) for number in named_steps(item.steps)]
    if len(steps) < len(item.steps):
        steps.insert(1, "...")
    return f"[step {', '.join(steps)}] {item.text}"


def in_time_order(items: Iterable[Recalled]) -> str:
    """Items with unknown steps come first, best first."""
    return "\n".join(map(labelled, sorted(items, key=lambda item: item.steps[-1:])))


class RecallBudget:
    """The tokens of one decision, shared by all of its searches. Labels and line ends count."""

    def __init__(
        self,
        tokens: int,
        situation: Situation,
        meter: Meter,
        recorder: Recorder,
        steps: Steps | None = None,
    ) -> None:
        """With `steps`, a text that quotes one of them is labelled with its number."""
        self.left, self._steps = tokens, steps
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
    ) -> list[Recalled]:
        """Runs `search`, traces it, and returns its best items that fit and are not yet shown.

        With a `share`, only the best item may take more than that of what is left.
        """
        started, before = self._meter.clock(), self.left
        with self._recorder.remembering():
            items = as_items(search())
        seconds = self._meter.clock() - started
        fresh = [it for it in dict.fromkeys(items) if it not in self._shown and not self._shows(it)]
        kept = self._fit(fresh, 0 if share is None else self.left - share)
        self._shown.update(fresh[: len(kept)])
        self.dropped = len(fresh) - len(kept)
        dropped = map(self._with_steps, fresh[len(kept) :][:_DROPPED_LISTED])
        self._recorder.add(
            Recall(
                source=source,
                query=query,
                items=[_traced(shown, whole) for shown, whole in zip(kept, fresh, strict=False)],
                dropped=self.dropped,
                dropped_steps=sorted({n for item in dropped for n in named_steps(item.steps)}),
                tokens=before - self.left,
                seconds=round(seconds, 5),
            )
        )
        return kept

    def _shows(self, item: Recalled) -> bool:
        """Whether the window holds this very text."""
        if item.steps:
            return (item.steps[-1], item.text) in self._in_view
        return any(item.text == text for _, text in self._in_view)

    def _with_steps(self, item: Recalled) -> Recalled:
        if item.steps or not self._steps:
            return item
        return Recalled(item.text, self._steps.label(item.text))

    def _fit(self, items: list[Recalled], reserved: int) -> list[Recalled]:
        kept: list[Recalled] = []
        for item in map(self._with_steps, items):
            if len(item.text) > self.left * _LONGEST_TOKEN or cost(item) > self.left:
                # Only a best item is cut, so that a memory of one long text still shows some.
                if not kept and (start := self._start_of(item)):
                    self.left -= cost(start)
                    kept.append(start)
                break
            if kept and cost(item) > self.left - reserved:
                break
            self.left -= cost(item)
            kept.append(item)
        return kept

    def _start_of(self, item: Recalled) -> Recalled | None:
        text = item.text[: self.left * _LONGEST_TOKEN]
        for tokens in range(self.left - 1, 0, -1):
            text = first_tokens(text, tokens)
            if text.strip() and cost(start := Recalled(text, item.steps)) <= self.left:
                return start
        return None


def _traced(shown: Recalled, returned: Recalled) -> Item:
    return Item(
        text=shown.text,
        steps=shown.steps,
        labelled_by_harness=shown.steps != returned.steps,
        cut_off=returned.text[len(shown.text) :][:_CUT_OFF_KEPT].rstrip(),
    )


def cost(item: Recalled) -> int:
    return count_tokens(labelled(item)) + 1
