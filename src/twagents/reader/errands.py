"""For each errand of a trace: whether it was done, and if not, why."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from twagents.reader.causes import why_not_recalled
from twagents.reader.decisions import Decision, decisions
from twagents.reader.reader import Verdict
from twagents.trace.events import ErrandEnd
from twagents.trace.files import Trace


@dataclass(frozen=True)
class ErrandResult:
    """One errand at one budget."""

    errand: ErrandEnd
    memory_tokens: int
    done: bool | None
    """None if the rule player failed beside text of the memory's own, which it can't read."""
    cause: str | None


def errand_results(trace: Trace) -> Iterator[ErrandResult]:
    """Reads the errands of one episode.

    Args:
        trace: The episode. One that ended in an `error` has no results.

    Example:
        >>> trace = twagents.load("logs/errands").trace("retrieval", "errands-s0-000")
        >>> [result.cause for result in errand_results(trace) if not result.done]
    """
    errands = trace.of(ErrandEnd) if trace.end.status != "error" else []
    choices = defaultdict(list)
    for decision in decisions(trace) if errands else ():
        choices[decision.question.errand].append(decision)
    for errand in errands:
        done: bool | None = True
        cause: str | None = None
        if trace.end.status == "crashed":
            # All of the episode fails, or a crash after the last errand would go unpunished.
            done, cause = False, "crashed"
        elif not errand.done:
            done, cause = _failure(choices[errand.id])
        yield from (ErrandResult(errand, tokens, done, cause) for tokens in errand.budgets)


def _failure(choices: list[Decision]) -> tuple[bool | None, str | None]:
    """The first wrong choice is to blame. In free play, the whole errand is one choice."""
    wrong = [each for each in choices if each.answer.choice != each.question.answer] or choices
    first = wrong[0]
    if first.trace.start.rule_player and any(each.quoted.own_texts for each in wrong):
        return None, "undetermined"
    if not first.question.evidence:
        return False, "undetermined"
    if first.verdict is not Verdict.YES:
        return False, why_not_recalled(first)
    has_chosen = first.answer.choice is not None or not first.question.choices
    return False, "not_used" if has_chosen else "no_choice"
