"""What the suites share whose histories come from the user's files."""

import hashlib
import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field

from twagents.errors import InputError, at
from twagents.suites.histories.records import records, value_at
from twagents.suites.paths import file_spec, matching_files, safe_name
from twagents.suites.suite import GameSpec, HasHistories, History, Options, Secrets, World

_LATER_FIELDS = {"other_answers", "rubric", "unanswerable", "time"}


@dataclass(frozen=True)
class FoundHistory:
    history: History
    name: str
    """Tells it from the others of its suite."""
    notices: tuple[str, ...] = ()
    """Sentences that say what was left out of the history. Particulars follow a colon."""

    @cached_property
    def digest(self) -> str:
        """A digest of the content, which neither a file's place nor its layout changes."""
        digest = hashlib.sha256()
        for step in self.history.steps:
            # A time counts twice since prompts show it, so earlier results pair with no new ones.
            later = filter(None, [step.time, step.role, step.session])
            digest.update(json.dumps([step.observation, step.time, *later]).encode())
        for question in self.history.questions:
            # Field by field, so that a new field of `Question` changes no stored run's games.
            sets = [[passage.step for passage in each] for each in question.evidence]
            asked = [question.id, question.text, question.ability, question.after]
            digest.update(json.dumps([*asked, sets, question.choices, question.answer]).encode())
            if question.is_open or question.time:
                digest.update(question.model_dump_json(include=_LATER_FIELDS).encode())
            if question.outdated or any(passage.wordings for passage in question.passages):
                digest.update(question.model_dump_json(include={"evidence", "outdated"}).encode())
        return digest.hexdigest()


Load = Callable[[], FoundHistory]
"""Reads one history, and no more of its file. It is pickled with its spec."""


@dataclass(frozen=True, kw_only=True)
class _LoadingSpec(GameSpec):
    load: Load = field(compare=False, repr=False)
    notices: tuple[str, ...] = field(compare=False, repr=False)


class HistoryOptions(Options):
    path: str = Field(
        min_length=1, description="A file, a folder or a pattern, from the experiment file."
    )
    skip: int = Field(
        0, ge=0, description="Histories to leave out at the start, such as those that you tuned on."
    )
    sample: int | None = Field(
        None, ge=1, description="Ask only this many questions of a history, drawn at random."
    )


class HistoryFiles(HasHistories):
    """A plan keeps only how to load each history, so all of them are never in memory at once."""

    name: str
    options: type[HistoryOptions] = HistoryOptions

    def find(self, options: Any, base: Path) -> Iterator[tuple[Path, Load]]:
        """Each history's file, and what reads it."""
        raise NotImplementedError

    def plan(
        self, options: HistoryOptions, count: int | None, seed: int, base: Path
    ) -> list[World]:
        """With no `count`, all the histories that the path holds."""
        end = None if count is None else options.skip + count
        found = list(islice(self._specs(options, base), end))
        if len(found) < (end or options.skip + 1):
            limits = {"skip": options.skip, "count": count}
            asked = (f"{key}: {value}" for key, value in limits.items() if value)
            raise InputError(
                f'{" and ".join(asked)}, but the different histories in "{options.path}" number'
                f" only {len(found)}. Ask for fewer."
            )
        return [(spec,) for spec in found[options.skip :]]

    def history(self, spec: GameSpec) -> History:
        history = _found(spec).history
        if not (sample := spec.options.get("sample")):
            return history
        order = random.Random(spec.content).sample(history.questions, len(history.questions))
        drawn = {question.id for question in order[:sample]}
        asked = tuple(question for question in history.questions if question.id in drawn)
        return replace(history, questions=asked)

    def notices(self, spec: GameSpec) -> list[str]:
        assert isinstance(spec, _LoadingSpec)
        return [f"{spec.name}: {notice}" for notice in spec.notices]

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        raise InputError(f"{self.name} holds histories, and no game to play or to verify.")

    def files(self, pattern: str, base: Path, suffixes: Sequence[str]) -> list[Path]:
        """A folder stands for its files that have these suffixes."""
        files, named = matching_files(pattern, base), base / Path(pattern).expanduser()
        wanted = "file"
        if named.is_dir():
            files = [file for file in files if file.suffix.lower() in suffixes]
            wanted = f"{' or '.join(suffixes)} file"
        if not files:
            is_beam = any(named.glob("*/probing_questions"))
            raise InputError(
                f'{self.name} option path: "{pattern}" matches no {wanted}'
                f" (looked from {base.absolute()})."
                + (" It holds BEAM's chats. Use `suite: beam`." if is_beam else "")
            )
        return files

    def _specs(self, options: HistoryOptions, base: Path) -> Iterator[GameSpec]:
        digests = set()
        for file, load in self.find(options, base):
            # A copy of a history is not a second sample.
            if (found := _loaded(load)).digest not in digests:
                digests.add(found.digest)
                spec = file_spec(self.name, options, file, safe_name(found.name), found.digest)
                if options.sample:
                    spec = replace(spec, name=f"{spec.name}-sample{options.sample}")
                yield _LoadingSpec(**vars(spec), load=load, notices=found.notices)


@dataclass(frozen=True)
class HistoryArrays(HistoryFiles):
    """A suite whose file is one JSON array, of which each item is a history."""

    name: str
    summary: str
    read: Callable[[Any], FoundHistory]

    def find(self, options: HistoryOptions, base: Path) -> Iterator[tuple[Path, Load]]:
        for file in self.files(options.path, base, [".json"]):
            record = None
            with at(file):
                for record in records(file):
                    yield file, partial(self._load, file, record.place, record.span)
                if record is None:
                    raise InputError("it has no history.")

    def _load(self, file: Path, place: str, span: tuple[int, int]) -> FoundHistory:
        with at(f"{file}: {place}"):
            return self.read(value_at(file, span))


@lru_cache(maxsize=1)
def _loaded(load: Load) -> FoundHistory:
    return load()


def _found(spec: GameSpec) -> FoundHistory:
    assert isinstance(spec, _LoadingSpec)
    if (found := _loaded(spec.load)).digest != spec.content:
        raise InputError(f"{spec.source}: it changed during the run. Run the experiment again.")
    return found
