"""Has the judge grade the replies in a run's traces, and its own check. It asks no agent."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from twagents.errors import InputError
from twagents.judge import prompt
from twagents.judge.check import check_cases
from twagents.judge.grades import FILE, Case, Grade, Grades, Kind, read_grades
from twagents.models.connect import check_model, connect
from twagents.models.meter import Meter, Replies
from twagents.models.provider import PromptTooLongError, Provider, ProviderError, Request
from twagents.models.providers.failures import RefusedError
from twagents.models.settings import ModelSettings
from twagents.progress import progress_bar
from twagents.reader.answers import matches
from twagents.runner.planning.experiment import HOSTED_CONCURRENCY, Budget, Experiment
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.ledger import used_up
from twagents.runner.storage.replies import ReplyFile
from twagents.trace.events import Answer, Asked, Call
from twagents.trace.evidence import Question
from twagents.trace.files import read_trace, trace_paths
from twagents.trace.recorder import Recorder
from twagents.writing import write_whole

_MOST_REFUSED = 20
_NO_AGENT = ""
"""In `responses.sqlite`, the judge's replies stand under a label that no agent can have."""
_DECIDING = {"name", "temperature", "max_tokens", "reasoning", "reasoning_effort"}


@dataclass
class Judged:
    left: int = 0
    """Replies, and answers of the check, that the judge has not been asked about."""
    stop: str = ""
    diverged: int = 0
    """In a replay: the grades that came out otherwise."""


def judge_run(
    experiment: Experiment, folder: RunFolder, console: Console, *, replay: bool, may_call: bool
) -> Judged:
    """Writes the run's `grades.json`, from saved replies as far as they go."""
    cases = cases_of(folder.path) if experiment.judge else []
    if not (experiment.judge and cases):
        if not replay:
            (folder.path / FILE).unlink(missing_ok=True)
        return Judged()
    with closing(ReplyFile(folder.replies)) as replies:
        judge = Judge(experiment.judge, replies, experiment.budget or Budget())
        judge.grade_from_saved_replies(cases)
        if replay and (stored := read_grades(folder.path)):
            return Judged(diverged=sum(judge.differs_on(grade) for grade in stored.grades))
        try:
            if may_call and not replay:
                judge.grade(cases, experiment.concurrency, console)
        except InputError as error:
            judge.stop = f"the judge failed: {error}"
        finally:
            grades = judge.grades(cases).model_dump_json(indent=1)
            write_whole(folder.path / FILE, grades.encode())
    return Judged(0 if replay else len(judge.left_of(cases)), judge.stop or judge.refusal)


def cases_of(run: Path) -> list[tuple[Case, Kind]]:
    """The check, and each distinct reply that only a judge can grade. Empty if there is none."""
    answered = list(_open_answers(run))
    replies = dict.fromkeys(
        Case.of(question, reply) for question, reply in answered if matches(reply, question) is None
    )
    if not replies:
        return []
    cases = list(check_cases(question for question, _ in answered).items())
    return cases + [(case, "reply") for case in replies]


def _open_answers(run: Path) -> Iterator[tuple[Question, str]]:
    for trace in map(read_trace, trace_paths(run)):
        question = None
        for event in trace.events if trace.end.status == "finished" else ():
            if type(event) is Asked:
                question = event.question
            elif type(event) is Answer and event.reply and question and question.is_open:
                yield question, event.reply


class Judge:
    """A model whose every call passes a meter, and is saved under the case that it grades."""

    def __init__(self, settings: ModelSettings, file: ReplyFile, budget: Budget) -> None:
        self._settings, self._file, self._budget = settings, file, budget
        deciding = settings.model_copy(update={"name": settings.shown_name})
        self._name = deciding.model_dump_json(include=_DECIDING)
        self._saved = file.of(_NO_AGENT, self._name, 0)
        self._calls: dict[Case, Call] = {}
        self._lock = threading.Lock()
        self._refused_in_a_row, self.refusal = 0, ""
        self.stop = ""
        """Why no further call may be made."""

    def left_of(self, cases: list[tuple[Case, Kind]]) -> list[Case]:
        return list(dict.fromkeys(case for case, _ in cases if case not in self._calls))

    def grade_from_saved_replies(self, cases: list[tuple[Case, Kind]]) -> None:
        for case in self.left_of(cases):
            with suppress(ProviderError):
                self._ask(case, _no_provider)

    def grade(
        self, cases: list[tuple[Case, Kind]], concurrency: int | None, console: Console
    ) -> None:
        # Cases of one task share the start of their prompt.
        left = sorted(self.left_of(cases), key=prompt.task_for)
        self.stop = used_up(self._budget, self._file)
        if not left or self.stop:
            return
        with ExitStack() as stack:
            connection = check_model(stack.enter_context(connect(self._settings)), tools=False)
            provider = connection.open()
            bar = stack.enter_context(progress_bar(console, disable=console.quiet))
            task = bar.add_task("Judging", total=len(left))
            threads = 1 if self._settings.provider == "local" else concurrency
            pool = ThreadPoolExecutor(threads or HOSTED_CONCURRENCY)
            stack.callback(pool.shutdown, cancel_futures=True)
            for _ in pool.map(lambda case: self._try(case, provider), left):
                bar.advance(task)

    def grades(self, cases: list[tuple[Case, Kind]]) -> Grades:
        return Grades(
            judge=self._settings.shown_name,
            version=prompt.VERSION,
            is_checked=all(case in self._calls for case, kind in cases if kind != "reply"),
            grades=[self._grade(case, kind) for case, kind in cases if case in self._calls],
        )

    def differs_on(self, stored: Grade) -> bool:
        return stored.case not in self._calls or stored != self._grade(stored.case, stored.kind)

    def _grade(self, case: Case, kind: Kind) -> Grade:
        call = self._calls[case]
        costs = call.model_dump(include={"input_tokens", "output_tokens", "dollars", "seconds"})
        correct = prompt.is_correct(call.content)
        return Grade(case=case, kind=kind, correct=correct, said=call.content, **costs)

    def _try(self, case: Case, provider: Provider) -> None:
        try:
            if not self.stop:
                self._ask(case, lambda: provider)
                self._refused_in_a_row = 0
        except (PromptTooLongError, RefusedError) as error:
            # It may be this one reply that is too long, or that a filter stops.
            self._refused_in_a_row += 1
            self.refusal = f"the judge refused: {error}"
            self.stop = self.stop or (
                self.refusal if self._refused_in_a_row > _MOST_REFUSED else ""
            )
        except ProviderError as error:
            self.stop = self.stop or f"the judge failed: {error}"

    def _ask(self, case: Case, provider: Callable[[], Provider]) -> None:
        recorder = Recorder()
        meter = Meter(provider, self._settings, recorder)
        meter.begin(_OfOneCase(case, self._saved, self._save))
        meter.complete(Request(prompt.messages(case), commands=prompt.GRADES))
        self._calls[case] = next(event for event in recorder.events if isinstance(event, Call))

    def _save(self, key: str, reply: str, tokens: int, dollars: float) -> None:
        with self._lock:
            self._file.add(_NO_AGENT, self._name, 0, key, reply, tokens, dollars)
            self.stop = self.stop or used_up(self._budget, self._file)


class _OfOneCase(Replies):
    """A request's own key leaves out dates, and two replies may differ in nothing else."""

    def __init__(
        self, case: Case, saved: dict[str, str], save: Callable[[str, str, int, float], None]
    ) -> None:
        self._case = hashlib.sha256(case.model_dump_json().encode()).hexdigest()[:32]
        self._saved, self._save = saved, save

    def saved(self, key: str) -> str | None:
        return self._saved.get(f"{self._case}-{key}")

    def save(self, key: str, reply: str, tokens: int, dollars: float) -> None:
        self._save(f"{self._case}-{key}", reply, tokens, dollars)


def _no_provider() -> Provider:
    raise ProviderError("no reply is saved.")
