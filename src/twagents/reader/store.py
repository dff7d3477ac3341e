"""What a memory held when its episode ended, as far as the trace tells."""

from collections import defaultdict
from functools import cached_property

from twagents.reader.reader import Quoted, Reader, Verdict
from twagents.trace.events import Contents, Item, Played, Recall
from twagents.trace.evidence import Passage, Question
from twagents.trace.files import Trace


class Store:
    def __init__(self, trace: Trace, reader: Reader) -> None:
        self._trace, self._reader = trace, reader

    def holds(self, question: Question, passage: Passage) -> Verdict:
        """Whether it held the passage when the question was asked."""
        if self._items is None:
            return Verdict.UNKNOWN
        items = self._by_step.get(self._reader.step_of(passage), [])
        quoted = Quoted(self._reader, question, items)
        verdict = quoted.quotes(passage)
        # The listing is from the end, and a memory that forgets may have held more before.
        may_have_held = question.after < self._last_step and self._forgets
        if verdict is Verdict.NO and (quoted.own_texts or None in self._by_step or may_have_held):
            return Verdict.UNKNOWN
        return verdict

    @cached_property
    def _items(self) -> list[Item] | None:
        """None if the memory does not list its contents."""
        listings = self._trace.of(Contents)
        if self._trace.start.contestant == "baseline" or (listings and not listings[-1].count):
            return []
        return listings[-1].items if listings else None

    @cached_property
    def _by_step(self) -> dict[int | None, list[Item]]:
        """Under None stands text of the memory's own that names no step."""
        by_step: defaultdict[int | None, list[Item]] = defaultdict(list)
        for item in {(item.text, item.steps): item for item in self._items or ()}.values():
            quotations = self._reader.steps.quotations(item.text, item.steps)
            steps: set[int | None] = set()
            for found in quotations.found:
                steps.update(found.among(item.steps) or found.steps)
            if quotations.has_own_text:
                steps.update(item.steps or [None])
            for step in steps:
                by_step[step].append(item)
        return dict(by_step)

    @cached_property
    def _last_step(self) -> int:
        """The one after which the contents were listed."""
        if self._trace.start.evidence:
            return -1  # A probe lists them at its one question.
        return max((step.number for step in self._trace.of(Played)), default=0)

    @cached_property
    def _forgets(self) -> bool:
        recalled = (item for recall in self._trace.of(Recall) for item in recall.items)
        return any(item.steps and item.steps[-1] not in self._by_step for item in recalled)
