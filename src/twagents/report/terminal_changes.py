"""Chooses what the terminal shows of what changed. The report has all of it."""

from collections.abc import Iterator
from textwrap import shorten

from twagents.analysis.changes import GAINED, LOST, Change
from twagents.report.changes import by_pair, cause_text, sentences, tables
from twagents.report.tables import Table
from twagents.report.verdict import Verdict
from twagents.report.wording import listed

_MOST_LISTED = 3
_TEXT_WIDTH = 140


def in_detail(verdict: Verdict) -> Iterator[list[str] | Table]:
    """Paragraphs and tables. Where several pairs of agents changed, each gets only sentences."""
    runs = verdict.runs
    if len(runs.each) == 1 and len(runs.families) > 2 and not verdict.between:
        return  # That is a study of rivals, and the verdict compares them.
    pairs = by_pair(verdict.changes)
    changed = sum(any(len(change.items) for change in own) for _, own in pairs)
    for (title, *notes), changes in pairs:
        said = [sentence for change in changes for sentence in sentences(change)]
        if changed > 1 or not any(len(change.items) for change in changes):
            yield [title, *notes, *said]
            continue
        yield [title, *notes]
        detailed = set()
        for change in changes:
            yield sentences(change)
            # A suite's first measure is its most telling.
            if len(change.items) and change.suite not in detailed:
                detailed.add(change.suite)
                yield from tables(verdict.runs, change)
                yield from (_examples(change, kind) for kind in (LOST, GAINED))
    if changed:
        hint = " `twagents report --between BEFORE AFTER` details one pair." if changed > 1 else ""
        yield [f"The report lists each gain and loss, with a link to its evidence.{hint}"]


def in_brief(verdict: Verdict) -> list[str]:
    """One paragraph for `bench`, or nothing."""
    return [
        sentence
        for title, changes in by_pair(verdict.changes)
        for sentence in (*title, *(sentences(change)[0] for change in changes))
    ]


def _examples(change: Change, kind: str) -> list[str]:
    """Those that changed at the most budgets and repeats."""
    tasks = [own for _, own in change.items[change.items.change == kind].groupby("task")]
    lines = []
    for own in sorted(tasks, key=len, reverse=True)[:_MOST_LISTED]:
        first = own.iloc[0]
        causes = listed([cause_text(change, cause) for cause in own.cause.unique()])
        budgets = listed([f"{budget:,}" for budget in sorted(set(own.memory_tokens))])
        about = [first.ability, causes if own.cause.any() else "", f"at {budgets} tokens"]
        lines.append(
            f"{shorten(first.text or first.game, _TEXT_WIDTH)} ({'; '.join(filter(None, about))})"
        )
    some = ", for example" if len(tasks) > len(lines) else ""
    return [kind.capitalize() + some, *lines] if lines else []
