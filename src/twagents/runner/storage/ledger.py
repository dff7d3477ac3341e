"""Works out what is left of each job from the run's folder, and saves what workers send back."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from twagents.models.stable import without_scopes
from twagents.runner.planning.experiment import Budget
from twagents.runner.planning.games import Games
from twagents.runner.planning.plan import Job, Plan
from twagents.runner.playing import snapshot
from twagents.runner.playing.messages import Ended, NewReply, Play, Setup
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.replies import ReplyFile
from twagents.trace.events import EVENT, FORMAT, End, Note
from twagents.trace.files import Trace, parse_trace, read_trace, write_trace
from twagents.writing import write_whole

# Prompts are compared by the key of their saved reply, which leaves out dates.
_MAY_DIFFER: dict[str, Any] = dict.fromkeys(
    [
        "seconds",
        "embedding_seconds",
        "embedded_tokens",
        "messages",
        "reason",
        "format",
        "conditions",
    ],
    True,
) | {"question": {"evidence"}}  # No agent sees the evidence, and a suite may derive more of it.


class Ledger:
    def __init__(
        self,
        setup: Setup,
        folder: RunFolder,
        replies: ReplyFile,
        games: Games,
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
        self.warnings: dict[str, str] = {}
        """What went wrong and changed no result: the first for each agent or file."""
        self.matched = 0
        """Episodes that a replay found as they were, or whose missing trace it wrote."""
        self._played_again: set[int] = set()
        self.stop = ""
        """Why no further call may be made."""
        self.abandon_calls = False
        """Whether the run stops without waiting for the calls that are under way."""
        self._check_budget()

    def rest_of(self, job: Job) -> Play | None:
        """What is left of a job, as the folder has it now."""
        replay = self._setup.replay
        done = [not replay and self._folder.is_finished(job, episode) for episode in job.episodes]
        if all(done):
            return None
        memory, first = None, 0
        if not replay and (path := self._folder.memory(job)).exists():
            saved = path.read_bytes()
            if damage := snapshot.damage_in(saved):
                self.warnings[str(path)] = f"damaged ({damage}). Rebuilt from the saved replies."
            elif (part := snapshot.bookmark_of(saved).part) <= done.index(False):
                memory, first = saved, part
        names = [episode.spec.name for episode in job.episodes]
        games = {
            episode.spec.name: self._games.of(job.label, episode)
            for episode in job.episodes[first:]
        }
        replies = {name: self._replies.of(job.label, name, job.repeat) for name in games}
        finished = frozenset(itertools.compress(names, done))
        return Play(
            next(self._numbers), job, games, replies, first=first, memory=memory, finished=finished
        )

    def save_reply(self, play: Play, reply: NewReply) -> None:
        place = play.job.label, reply.game, play.job.repeat
        self._replies.add(*place, reply.key, reply.reply, reply.tokens, reply.dollars)
        if reply.game in play.finished:
            # The memory could not be rebuilt as it was, so the traces from here on are outdated.
            self._played_again.add(play.number)
        self._check_budget()

    def save_episode(self, play: Play, ended: Ended) -> None:
        path = self._folder.trace(play.job, ended.episode)
        name = f"{play.job.label} on {ended.episode.spec.name}"
        if self._setup.replay:
            self.statuses[ended.status] += 1
            if self._folder.is_finished(play.job, ended.episode):
                if found := _divergence(path, ended):
                    self.problems.append(f"{name}, repeat {play.job.repeat}: {found}")
                self.matched += not found
            elif ended.status != "error":
                write_trace(path, ended.trace)
                self.matched += 1
            return
        if ended.episode.spec.name not in play.finished:
            write_trace(path, ended.trace)
            self.statuses[ended.status] += 1
            if ended.status != "error":
                self.on_finished(path)
        elif play.number in self._played_again and ended.status != "error":
            write_trace(path, ended.trace)
        if ended.warning:
            self.warnings.setdefault(play.job.label, ended.warning)
        if ended.memory:
            write_whole(self._folder.memory(play.job), ended.memory)
        if ended.status in ("error", "crashed") and len(self.problems) < 3:
            self.problems.append(f"{name}: {ended.status}: {_last_line(ended.reason)}")
        self._check_health(play, ended)

    def give_up(self, job: Job, reason: str) -> None:
        """Records that the next episode of a series could not be played."""
        if play := self.rest_of(job):
            episode = next(
                episode for episode in job.episodes if episode.spec.name not in play.finished
            )
            start = self._setup.start(job, episode, play.games[episode.spec.name])
            trace = Trace(start, [], End(status="error", reason=reason)).as_bytes()
            ended = Ended(play.number, episode, "error", trace, reason=reason, trouble="outage")
            self.save_episode(play, ended)

    def _check_health(self, play: Play, ended: Ended) -> None:
        if ended.trouble:
            self._failing += 1
        elif self._setup.agents[play.job.label].needs.model:
            self._failing = 0
        if ended.trouble == "fatal":
            self.stop, self.abandon_calls = ended.reason, True
        elif self._failing >= self._patience and not self.stop:
            last = _last_line(ended.reason)
            self.stop = f"{self._failing} episodes in a row ended in an error. The last: {last}"

    def _check_budget(self) -> None:
        if not self._setup.replay:
            self.stop = self.stop or used_up(self._budget, self._replies)


def used_up(budget: Budget, replies: ReplyFile) -> str:
    """Says so if the saved replies have cost the budget. Otherwise empty."""
    if budget.tokens and replies.tokens >= budget.tokens:
        spent = f"{replies.tokens:,.0f} of {budget.tokens:,} tokens"
    elif budget.dollars and replies.dollars >= budget.dollars:
        spent = f"${replies.dollars:,.4f} of ${budget.dollars:,g}"
    else:
        return ""
    return f"the budget is used up ({spent}). Raise budget to go on."


def unfinished(plan: Plan, folder: RunFolder) -> Iterator[tuple[Job, int]]:
    """Each series that has episodes left, and how many."""
    for job in plan.jobs():
        if left := sum(not folder.is_finished(job, episode) for episode in job.episodes):
            yield job, left


def _last_line(reason: str) -> str:
    return reason.strip().rpartition("\n")[2]


def _divergence(path: Path, replayed: Ended) -> str | None:
    """Where the two first differ, timings aside."""
    if replayed.status == "error":
        return _last_line(replayed.reason)
    step = 0
    stored = _events(read_trace(path), exclude_unset=True)
    none: dict[str, Any] = {}
    for old, new in itertools.zip_longest(
        stored, _events(parse_trace(replayed.trace, path)), fillvalue=none
    ):
        same_kind = old.get("event") == new.get("event")
        fields = [key for key in old if not _holds(new.get(key), old[key])]
        if fields or not same_kind:
            kind, what = (old or new)["event"], ", ".join(fields) if same_kind else "kind"
            return f"after step {step}, the {kind} event differs in {what}."
        step = old.get("number", step)
    return None


def _events(trace: Trace, *, exclude_unset: bool = False) -> list[dict[str, Any]]:
    return [
        {"event": event.event}
        | EVENT.dump_python(
            event,
            exclude=_MAY_DIFFER,
            exclude_unset=exclude_unset,
            exclude_none=trace.start.format < FORMAT,
        )
        for event in (trace.start, *trace.events, trace.end)
        if not isinstance(event, Note)
    ]


def _holds(new: Any, old: Any) -> bool:
    """A trace of an earlier format lacks the fields that came later."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_holds(new.get(key), value) for key, value in old.items())
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(_holds, new, old))
    if isinstance(old, str) and isinstance(new, str) and old != new:
        return without_scopes(old) == without_scopes(new)
    return bool(new == old)
