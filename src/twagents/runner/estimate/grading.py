"""The judge's calls: for the replies that a run holds, for those to come, and for its check."""

from contextlib import closing, suppress
from dataclasses import dataclass

from twagents.judge import check
from twagents.judge.grades import Case
from twagents.models.settings import ModelSettings
from twagents.runner.estimate.pending import Pending
from twagents.runner.estimate.shapes import (
    CHARACTERS_PER_TOKEN,
    OPEN_ANSWER_TOKENS,
    USUAL_CHARACTERS,
    judge_prompt_tokens,
)
from twagents.runner.estimate.usage import Usage, with_thinking
from twagents.runner.judging import Judge, cases_of
from twagents.runner.planning.experiment import Budget, Experiment
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.replies import ReplyFile

_GRADE_TOKENS = 2


@dataclass(frozen=True)
class Grading:
    """What is left for a judge. The first three count calls."""

    to_come: int
    """One for each open answer. A match, an abstention or a repeat will need none."""
    saved: int
    checking: int
    most: Usage
    expected: Usage


def grading(experiment: Experiment, left: list[Pending], folder: RunFolder) -> Grading | None:
    """None if the experiment has no judge, or the judge has nothing left to grade."""
    if not (judge := experiment.judge):
        return None
    saved, checking = _ungraded(judge, folder)
    to_come = sum(each.open_replies for each in left)
    coming = sum(each.open_replies * each.judge_prompt for each in left)
    checks = list(map(judge_prompt_tokens, checking))
    if to_come:  # New questions draw a new check.
        checks = [coming / to_come + OPEN_ANSWER_TOKENS] * check.SIZE
    if not (calls := to_come + len(saved) + len(checks)):
        return None
    read = coming + sum(map(judge_prompt_tokens, saved)) + sum(checks)
    most_read = read * USUAL_CHARACTERS / CHARACTERS_PER_TOKEN
    expected = Usage(calls, read + to_come * OPEN_ANSWER_TOKENS, calls * _GRADE_TOKENS)
    return Grading(
        to_come=to_come,
        saved=len(saved),
        checking=len(checks),
        most=Usage(
            calls, most_read + to_come * experiment.model.reply_limit, calls * judge.reply_limit
        ),
        expected=with_thinking(expected, judge),
    )


def _ungraded(settings: ModelSettings, folder: RunFolder) -> tuple[list[Case], list[Case]]:
    """The saved replies that this judge has not graded, and likewise the answers of its check."""
    cases = cases_of(folder.path)
    left = {case for case, _ in cases}
    if cases and folder.replies.exists():
        # A run that is under way holds the file. All its replies then count as ungraded.
        with suppress(OSError), closing(ReplyFile(folder.replies)) as replies:
            judge = Judge(settings, replies, Budget())
            judge.grade_from_saved_replies(cases)
            left = set(judge.left_of(cases))
    of_agents = {case for case, kind in cases if kind == "reply"}
    return list(left & of_agents), list(left - of_agents)
