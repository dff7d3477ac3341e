"""For each question of a trace: whether it was recalled and answered, and if not, why."""

from collections.abc import Iterator
from dataclasses import dataclass

from twagents.reader.answers import abstains, token_f1
from twagents.reader.causes import cause_of, closest_set
from twagents.reader.decisions import Decision, Judged, decisions
from twagents.trace.evidence import NOT_SEEN, Question
from twagents.trace.files import Trace


@dataclass(frozen=True)
class Reading:
    """One question at one budget."""

    question: Question
    memory_tokens: int
    recalled: bool | None
    """None if the reader cannot tell, or if there was no evidence to recall."""
    correct: bool | None
    """None where no model answered, or where its reply needs a judge and has none."""
    recalled_tokens: int
    distance: int | None
    """Steps from the end of the nearest set of evidence to the question."""
    over_budget: bool = False
    """A ceiling missed it, so the evidence does not fit the budget."""
    cause: str | None = None
    """A key of `CAUSES`, if it was answered wrongly or, where no model answers, not recalled."""
    evidence_tokens: int | None = None
    """About how many of `recalled_tokens` are evidence. None where that can't be told."""
    abstained: bool | None = None
    """A model chose "not seen", or said that it does not know. None where it could not."""
    is_answered: bool = False
    """Whether a model was to answer it."""
    reply: str | None = None
    f1: float | None = None
    """For an open question, the overlap of the reply's words with an accepted answer's."""
    graded_by: str | None = None
    """`choice`, `engine`, `match` or `judge`."""
    misstated: str | None = None
    """Where a reply is graded by its names, and gives a wrong one: `outdated` or `invented`."""
    closest_set: tuple[int, tuple[str, ...]] | None = None
    """The number of one set of evidence, and whether each of its passages was found."""

    @property
    def has_evidence(self) -> bool:
        return bool(self.question.evidence)


def readings(trace: Trace, judged: Judged | None = None) -> Iterator[Reading]:
    """Reads one episode with the exact reader.

    Args:
        trace: The episode. One that ended in an `error` or is not scored has no readings.
        judged: Gives the judge's grade of a reply to a question.

    Returns:
        One reading for each question and budget.

    Example:
        >>> trace = twagents.load("logs/first").trace("retrieval", "house-1-small-000")
        >>> [reading.cause for reading in readings(trace) if not reading.recalled]
    """
    evidence = trace.start.evidence
    for decision in decisions(trace, judged):
        question, cause = decision.question, cause_of(decision)
        tokens = sum(recall.tokens for recall in decision.recalls)
        share = decision.evidence_share if question.evidence else None
        reply = decision.answer.reply if decision.is_answered else None
        yield Reading(
            question=question,
            memory_tokens=decision.answer.memory_tokens,
            recalled=decision.verdict.as_bool if question.evidence else None,
            correct=decision.correct,
            recalled_tokens=tokens,
            distance=evidence.distance if evidence else _distance(question),
            over_budget=decision.over_budget,
            cause=cause,
            evidence_tokens=None if share is None else round(share * tokens),
            abstained=_abstained(decision),
            is_answered=decision.is_answered,
            reply=reply,
            f1=token_f1(reply or "", question)
            if decision.is_answered and question.is_open
            else None,
            graded_by=decision.grade[1],
            misstated=_misstated(question, decision.answer.choice),
            closest_set=closest_set(decision),
        )


def _misstated(question: Question, named: str | None) -> str | None:
    if not question.names or named in (None, NOT_SEEN, question.answer):
        return None
    return "outdated" if named in question.outdated_answers else "invented"


def _abstained(decision: Decision) -> bool | None:
    question, answer = decision.question, decision.answer
    if decision.is_answered and question.is_open:
        return abstains(answer.reply or "")
    may_abstain = decision.is_answered and (NOT_SEEN in question.choices or bool(question.names))
    return answer.choice == NOT_SEEN if may_abstain else None


def _distance(question: Question) -> int | None:
    steps = ([passage.step for passage in passages] for passages in question.evidence)
    ends = [max(filter(None, numbers), default=0) for numbers in steps if None not in numbers]
    return question.after - max(ends) if ends else None
