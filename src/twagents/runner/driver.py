"""One run, from a chosen experiment to the traces in its folder."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import TextColumn

from twagents.agents.spec import AgentSpec
from twagents.errors import InputError, at
from twagents.models.connect import Connection, check_model, connect
from twagents.models.settings import with_known_facts
from twagents.progress import progress_bar
from twagents.runner.dispatch import Dispatcher, OpenLink
from twagents.runner.isolation import refuse_shared_state
from twagents.runner.judging import judge_run
from twagents.runner.langsmith_export import langsmith_export
from twagents.runner.planning import checks
from twagents.runner.planning.budget_notices import budget_notices
from twagents.runner.planning.experiment import HOSTED_CONCURRENCY, Experiment
from twagents.runner.planning.games import Games
from twagents.runner.planning.plan import Job, Plan, make_plan
from twagents.runner.planning.rewriting_notices import rewriting_notices
from twagents.runner.playing.local import LocalLink
from twagents.runner.playing.messages import Setup
from twagents.runner.request import RunRequest
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.ledger import Ledger, unfinished
from twagents.runner.storage.record import (
    Record,
    finishing_advice,
    read_record,
    refuse_format_1,
    refuse_removed_agents,
)
from twagents.runner.storage.replies import ReplyFile
from twagents.writing import visible

if TYPE_CHECKING:
    from twagents.runner.ray.cluster import Cluster

_EPISODES_A_WORKER = 4
_LEAST_PATIENCE = 20


@dataclass
class Outcome:
    left: int = 0
    """Episodes that are not finished."""
    played: int = 0
    """Episodes that this run finished."""
    kept: int = 0
    """Episodes that the folder held already."""
    stop: str = ""
    """Why the run stopped early."""
    problems: list[str] = field(default_factory=list)
    diverged: int = 0
    unplayed: int = 0
    """In a replay: the episodes that the run never finished."""
    ungraded: int = 0
    """Answers that the judge has yet to grade."""


def plan_of(request: RunRequest) -> Plan:
    """The plan, with the model's prices and context filled in."""
    experiment, model = request.experiment, request.experiment.model
    earlier = _begun_run(request.folder)
    refuse_removed_agents(experiment, earlier, request.folder)
    if earlier and earlier.model.name == model.name:
        # A run keeps the prices and the API that it began with, whatever we would choose today.
        facts = {"prices": model.prices, "context": model.context, "api": model.api}
        kept = {key: value or getattr(earlier.model, key) for key, value in facts.items()}
        model = model.model_copy(update=kept)
    else:
        model = with_known_facts(model)
    judge = experiment.judge and with_known_facts(experiment.judge)
    with at(request.origin):
        experiment = experiment.model_copy(update={"model": model, "judge": judge})
        plan = make_plan(experiment, request.left_out)
        checks.check_settings(plan)
        checks.check_primary(plan, request.left_out)
    return plan


def record_of(plan: Plan, folder: RunFolder, *, replay: bool = False) -> Record:
    """Refuses a plan whose results would mix with those in the folder."""
    earlier = read_record(folder) if replay else _begun_run(folder)
    if replay and not (earlier and folder.replies.exists()):
        raise InputError(f"{folder.path}: no run with a responses.sqlite to replay.")
    record = Record(plan, earlier, folder)
    record.check_continues(code=not replay)
    return record


def _begun_run(folder: RunFolder) -> Experiment | None:
    """The folder's record, unless nothing was played or paid for under it."""
    earlier = read_record(folder)
    if not earlier or not (folder.has_traces() or folder.has_replies()):
        return None
    refuse_format_1(earlier, folder.path)
    return earlier


class Driver:
    """Plays what is left of a plan into its folder, which the caller must have locked."""

    def __init__(self, request: RunRequest, plan: Plan, console: Console, *, replay: bool) -> None:
        self._folder, self._plan = request.folder, plan
        self._console, self._replay = console, replay
        self._experiment = plan.experiment

    def play(self, workers: int | None, ray: str | None) -> Outcome:
        """Plays the episodes, and then has the judge grade their replies."""
        outcome = self._play_episodes(workers, ray)
        with at("judge"):
            judged = judge_run(
                self._experiment,
                self._folder,
                self._console,
                replay=self._replay,
                may_call=not outcome.stop,
            )
        if judged.diverged:
            outcome.problems.append(f"{judged.diverged} of the judge's grades differ.")
        stop = outcome.stop or (judged.stop if judged.left else "")
        diverged = outcome.diverged + bool(judged.diverged)
        return replace(outcome, ungraded=judged.left, stop=stop, diverged=diverged)

    def _play_episodes(self, workers: int | None, ray: str | None) -> Outcome:
        record = record_of(self._plan, self._folder, replay=self._replay)
        if ray is not None:
            from twagents.runner.ray.session import check_address

            check_address(ray)
        if not (self._replay or self._folder.has_traces()):
            checks.check_key(self._plan)
        if not self._replay:
            # Before the games are built, so that there is time to stop the run.
            self._tell(rewriting_notices(self._plan))
        self._games = Games(self._plan, progress=not self._console.quiet)
        notices = checks.skip_unplayable(self._plan, self._games) + self._games.notices
        notices += budget_notices(self._plan, self._games)
        self._tell(notices)
        left, labels = 0, set()
        for job, episodes in self._work():
            left += episodes
            labels.add(job.label)
        kept = sum(self._plan.episodes_by_label().values()) - left
        playing = [agent for label, agent in self._plan.agents.items() if label in labels]
        if not self._replay:
            checks.check_keys_of(playing)
        with ExitStack() as stack:
            cluster = None
            if ray and left:
                from twagents.runner.ray.cluster import join_cluster

                cluster = stack.enter_context(join_cluster(ray, self._plan, replay=self._replay))
            if left and not self._replay:
                checks.check_judge(self._experiment.judge)
            unchecked = self._check_memories(playing)
            connection = self._connect(stack, playing)
            if not self._replay:
                record.write(notices, connection.server, unchecked)
            if not left:
                return Outcome(kept=kept)
            replies = stack.enter_context(closing(ReplyFile(self._folder.replies)))
            setup = Setup.of(self._plan, connection)
            setup = replace(setup, conditions=record.conditions(), replay=self._replay)
            outcome = self._dispatch(stack, setup, replies, left, workers, cluster)
        if outcome.diverged and (advice := finishing_advice(record.stored_format)):
            outcome.problems.append(advice)
        return replace(outcome, kept=kept)

    def _work(self) -> Iterator[tuple[Job, int]]:
        if self._replay:
            return ((job, len(job.episodes)) for job in self._plan.jobs())
        return unfinished(self._plan, self._folder)

    def _tell(self, notices: list[str]) -> None:
        for notice in notices:
            self._console.print(visible(notice), markup=False, highlight=False)

    def _check_memories(self, playing: list[AgentSpec]) -> list[str]:
        """Gives the notices of the plug-ins that could not be checked for shared state."""
        embedder = self._experiment.embedder
        reachable = embedder.provider == "local" or not self._replay
        checks.check_shared_models(embedder, playing, embedder=reachable)
        if self._replay:
            return []
        setup = Setup.of(self._plan, Connection(self._experiment.model))
        notices = refuse_shared_state(setup, playing)
        self._tell(notices)
        return notices

    def _connect(self, stack: ExitStack, playing: list[AgentSpec]) -> Connection:
        if self._replay or not any(agent.needs.model for agent in playing):
            return Connection(self._experiment.model)
        connection = stack.enter_context(connect(self._experiment.model))
        tools = any(agent.needs.tools for agent in playing)
        json_mode = any(agent.needs.json_mode for agent in playing)
        connection = check_model(connection, tools=tools, json_mode=json_mode)
        # The check may have moved to the other API, and the record must name the one in use.
        model = self._experiment.model.model_copy(update={"api": connection.settings.api})
        self._plan.experiment = self._experiment.model_copy(update={"model": model})
        return connection

    def _dispatch(
        self,
        stack: ExitStack,
        setup: Setup,
        replies: ReplyFile,
        left: int,
        workers: int | None,
        cluster: "Cluster | None",
    ) -> Outcome:
        experiment = self._experiment
        if cluster:
            workers, concurrency = cluster.sizes(workers, experiment.concurrency, left)
        else:
            workers, concurrency = self._sizes(workers, left)
        patience = max(_LEAST_PATIENCE, 2 * concurrency)
        ledger = Ledger(setup, self._folder, replies, self._games, experiment.budget, patience)
        if not self._replay:
            export = langsmith_export(self._folder.path.name, self._console.out)
            ledger.on_finished = stack.enter_context(export)
        open_link: OpenLink = cluster.open_link if cluster else LocalLink
        tallies = TextColumn("{task.fields[tally]}")
        with progress_bar(self._console, tallies, disable=self._console.quiet) as bar:
            task = bar.add_task("Replaying" if self._replay else "Playing", total=left, tally="")

            def show() -> None:
                counts = sorted(ledger.statuses.items())
                tally = ", ".join(f"{count} {status}" for status, count in counts)
                bar.update(task, completed=ledger.statuses.total(), tally=tally)

            work = (job for job, _ in self._work())
            Dispatcher(setup, ledger, open_link, workers, concurrency).play(work, show)
        if self._replay:
            diverged = len(ledger.problems)
            unplayed = left - diverged - ledger.matched
            return Outcome(problems=ledger.problems, diverged=diverged, unplayed=unplayed)
        played = ledger.statuses.total() - ledger.statuses["error"]
        left -= played
        warnings = [f"{place}: {warning}" for place, warning in ledger.warnings.items()]
        stop = ledger.stop if left else ""
        return Outcome(left, played=played, stop=stop, problems=ledger.problems + warnings)

    def _sizes(self, workers: int | None, episodes: int) -> tuple[int, int]:
        """How many workers to start, and how many episodes to keep in flight."""
        cores = os.cpu_count() or 1
        calls = not self._replay and any(agent.needs.model for agent in self._plan.agents.values())
        if self._experiment.exact and not calls and not self._experiment.concurrency:
            # Nothing waits for a server, and episodes that share a core would misreport their time.
            workers = workers or min(cores, episodes, HOSTED_CONCURRENCY)
            return workers, workers
        # The embedded model answers one request at a time, and needs all the cores for it.
        embedded = calls and self._experiment.model.provider == "local"
        usual = 1 if embedded else HOSTED_CONCURRENCY
        concurrency = self._experiment.concurrency or max(usual, workers or 1)
        enough = math.ceil(min(concurrency, episodes) / _EPISODES_A_WORKER)
        return min(workers or min(cores, enough), concurrency), concurrency
