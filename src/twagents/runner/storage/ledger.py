"""The driver's books: makes jobs from the folder's state, and saves what comes back."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from twagents.runner.planning.experiment import Budget
from twagents.runner.planning.plan import Plan, Series
from twagents.runner.playing import snapshot
from twagents.runner.playing.job import Ended, Job, NewReply, Setup, Task
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.replay import divergence
from twagents.runner.storage.replies import ReplyFile
from twagents.suites import BuiltGame
from twagents.trace.events import End
from twagents.trace.files import Trace, write_trace
from twagents.writing import write_whole


class Ledger:
    def __init__(
        self,
        setup: Setup,
        folder: RunFolder,
        replies: ReplyFile,
        games: Callable[[str], BuiltGame],
        budget: Budget | None,
        patience: int,
    ) -> None:
        """The run stops after `patience` errors in a row."""
        self._setup, self._folder, self._replies, self._games = setup, folder, replies, games
        self._budget, self._patience = budget or Budget(), patience
        self._numbers = itertools.count()
        self._failing = 0
        self.on_finished: Callable[[Path], None] = lambda path: None
        """Gets the trace of each episode that finishes for the first time, outside a replay."""
        self.statuses: Counter[str] = Counter()
        self.problems: list[str] = []
        """The first few errors, or every episode that diverged in a replay."""
        self.stop = ""
        """Why no further call may be made."""
        self.at_once = False
        """Whether calls under way are pointless too."""
        self._check_budget()

    def job(self, series: Series) -> Job | None:
        """What is left of a series, as the folder has it now."""
        replay = self._setup.replay
        done = [not replay and self._folder.is_finished(series, it) for it in series.stages]
        if all(done):
            return None
        memory, first = None, 0
        if not replay and (path := self._folder.memory(series)).exists():
            saved = path.read_bytes()
            if (part := snapshot.bookmark_of(saved).part) <= done.index(False):
                memory, first = saved, part
        tasks = tuple(
            Task(it, self._games(it.spec.name), self._replies.of(series, it.spec.name), finished)
            for it, finished in zip(series.stages[first:], done[first:], strict=True)
        )
        return Job(next(self._numbers), series, tasks, memory)

    def save_reply(self, job: Job, reply: NewReply) -> None:
        self._replies.add(job.series, reply)
        self._check_budget()

    def save_episode(self, job: Job, ended: Ended) -> None:
        path = self._folder.trace(job.series, ended.stage)
        name = f"{job.series.label} on {ended.stage.spec.name}"
        if self._setup.replay:
            self.statuses[ended.status] += 1
            if ended.status != "error" and not self._folder.is_finished(job.series, ended.stage):
                write_trace(path, ended.trace)
            elif found := divergence(path, ended):
                self.problems.append(f"{name}, repeat {job.series.repeat}: {found}")
            return
        if not any(task.finished and task.stage == ended.stage for task in job.tasks):
            write_trace(path, ended.trace)
            self.statuses[ended.status] += 1
            if ended.status != "error":
                self.on_finished(path)
        if ended.memory:
            write_whole(self._folder.memory(job.series), ended.memory)
        if ended.status in ("error", "crashed") and len(self.problems) < 3:
            self.problems.append(f"{name}: {ended.status}: {_last_line(ended.reason)}")
        self._check_health(job, ended)

    def give_up(self, series: Series, reason: str) -> None:
        """Records that the next episode of a series could not be played."""
        if job := self.job(series):
            task = next(task for task in job.tasks if not task.finished)
            start = self._setup.start(series, task.stage, task.game)
            trace = Trace(start, [], End(status="error", reason=reason)).as_bytes()
            ended = Ended(job.number, task.stage, "error", trace, reason=reason, trouble="outage")
            self.save_episode(job, ended)

    def _check_health(self, job: Job, ended: Ended) -> None:
        if ended.trouble:
            self._failing += 1
        elif self._setup.contestants[job.series.label].needs.model:
            self._failing = 0
        if ended.trouble == "fatal":
            self.stop, self.at_once = ended.reason, True
        elif self._failing >= self._patience and not self.stop:
            last = _last_line(ended.reason)
            self.stop = f"{self._failing} episodes in a row ended in an error. The last: {last}"

    def _check_budget(self) -> None:
        if self._setup.replay or self.stop:
            return
        tokens, dollars = self._replies.tokens, self._replies.dollars
        if self._budget.tokens and tokens >= self._budget.tokens:
            spent = f"{tokens:,.0f} of {self._budget.tokens:,} tokens"
        elif self._budget.dollars and dollars >= self._budget.dollars:
            spent = f"${dollars:,.4f} of ${self._budget.dollars:,g}"
        else:
            return
        self.stop = f"the budget is used up ({spent}). Raise budget to go on."


def unfinished(plan: Plan, folder: RunFolder) -> Iterator[tuple[Series, int]]:
    """Each series that has episodes left, and how many."""
    for series in plan.series():
        if left := sum(not folder.is_finished(series, stage) for stage in series.stages):
            yield series, left


def _last_line(reason: str) -> str:
    return reason.strip().rpartition("\n")[2]
