"""The suite `histories`: which of a user's logs make a history, and which questions it gets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pydantic import Field

from twagents.errors import InputError, at, unknown
from twagents.suites.histories.logs import Log
from twagents.suites.histories.questions import QuestionLine, read_questions
from twagents.suites.histories.suite import FoundHistory, HistoryFiles, HistoryOptions, Load
from twagents.suites.paths import by_number

_SUFFIXES = (".jsonl", ".ndjson", ".json")


class LogOptions(HistoryOptions):
    questions: str | None = Field(
        None, min_length=1, description="A file of questions, which are asked after the logs."
    )


class OwnHistories(HistoryFiles):
    name = "histories"
    summary = "Your own logs of messages or steps, and your questions."
    options = LogOptions

    def find(self, options: LogOptions, base: Path) -> Iterator[tuple[Path, Load]]:
        files = self.files(options.path, base, _SUFFIXES)
        if not options.questions:
            # Beside JSON Lines that hold their own questions, a .json file is seldom a log.
            lines = [file for file in files if file.suffix.lower() != ".json"]
            is_folder = (base / Path(options.path).expanduser()).is_dir()
            for file in lines if lines and is_folder else files:
                yield file, partial(_load, [file])
            return
        source = base / Path(options.questions).expanduser()
        questions = read_questions(source)
        if not (files := [file for file in files if file.resolve() != source.resolve()]):
            raise InputError("path: matches only the file of questions. Give the log's path.")
        if not any(question.log for question in questions):
            yield files[0], partial(_load, sorted(files, key=by_number), source, questions)
            return
        with at(source):
            by_log = _by_log(questions, files)
        unasked = [file for file in files if file not in by_log]
        for file in sorted(by_log):
            yield file, partial(_load, [file], source, by_log[file], unasked)
            unasked = []


def _by_log(
    questions: Sequence[QuestionLine], files: Sequence[Path]
) -> dict[Path, list[QuestionLine]]:
    """A log is named by the end of its path, with or without its suffix."""
    named = defaultdict(set)
    for file in files:
        for parts in (file.parts, file.with_suffix("").parts):
            for start in range(len(parts)):
                named[Path(*parts[start:])].add(file)
    by_log = defaultdict(list)
    for question in questions:
        with at(question.place):
            if not question.log:
                raise InputError('"log" is missing. Give it for every question, or for none.')
            if not (found := named.get(Path(question.log))):
                raise InputError(unknown("log", question.log, [file.name for file in files[:20]]))
            if len(found) > 1:
                raise InputError(f'{len(found)} logs are "{question.log}". Give more of its path.')
            by_log[next(iter(found))].append(question)
    return by_log


def _load(
    files: Sequence[Path],
    source: Path | None = None,
    questions: Sequence[QuestionLine] = (),
    unasked: Sequence[Path] = (),
) -> FoundHistory:
    log, notices = Log(), []
    for number, file in enumerate(files, 1):
        log.read(file, part=number if len(files) > 1 else None)
    if not log.draft.steps:
        raise InputError(f"{files[0]}: it has no step or message with any text.")
    log.put_in_order()
    for question in questions:
        with at(f"{source}: {question.place}"):
            log.ask(question)
    if not log.draft.questions:
        raise InputError(
            f"{files[0]}: it has no question. Name a file of them as `questions:` beside `path:`, "
            'or add lines like {"question": …, "answer": …}.'
        )
    if len(files) > 1:
        notices.append(
            f"{len(files)} logs make one history, which one memory takes in. "
            'To keep them apart, give each question its "log".'
        )
    if unasked:
        notices.append(
            f"{len(unasked)} log(s) that no question names are left out: "
            f"the first is {unasked[0].name}."
        )
    name = source.stem if source and len(files) > 1 else files[0].stem
    return FoundHistory(log.draft.history(), name, (*notices, *log.notices()))
