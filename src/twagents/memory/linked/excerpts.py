"""Cuts a step to the sentences that are wanted, and to those without which they mislead."""

from collections.abc import Set
from itertools import pairwise

from twagents.memory.linked.history import Entry
from twagents.memory.linked.layout import label_of
from twagents.memory.linked.sentences import Sentence

_SHORT_LINE, _SHORT_STEP = 40, 400
"""Characters."""


def excerpt(entry: Entry, wanted: Set[Sentence], sources: Set[str]) -> str:
    """With its speaker, its frame, what names one of the `sources`, and in a log its lists."""
    text = entry.step.as_text()
    kept = [
        sentence
        for sentence in entry.sentences
        if sentence in wanted
        or sentence in entry.frame
        or (not (entry.step.role or sentence.is_closed) and len(sentence.text) <= _SHORT_LINE)
        or not sources.isdisjoint(sentence.terms)
    ]
    # A command without its one line of reply would read as if it had worked.
    remarks = [each for each in entry.sentences if each.is_closed and each not in entry.frame]
    is_one_remark = len(remarks) == 1 and len(text) <= _SHORT_STEP
    if not kept or len(kept) == len(entry.sentences) or is_one_remark:
        return text
    cut = kept[0].text if kept[0] is entry.sentences[0] else label_of(text) + kept[0].text
    for before, sentence in pairwise(kept):
        cut += f" {sentence.text}" if sentence.line == before.line else f"\n{sentence.text}"
    return cut
