"""A suite whose histories come from the user's files."""

import hashlib
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from pydantic import Field

from twagents.errors import InputError, at
from twagents.suites.paths import file_spec, matching_files, safe_name
from twagents.suites.suite import GameSpec, HasHistories, History, Options, Secrets, World

MOST_BYTES = 50_000_000
_LATER_FIELDS = {"other_answers", "rubric", "unanswerable", "time"}


@dataclass(frozen=True)
class FoundHistory:
    history: History
    name: str = ""
    """Tells it from the others in its file."""
    notices: tuple[str, ...] = ()
    """Sentences that say what was left out of the history."""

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
        return digest.hexdigest()


Read = Callable[[str], list[FoundHistory]]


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


@dataclass(frozen=True)
class HistoryFiles(HasHistories):
    name: str
    summary: str
    suffixes: tuple[str, ...]
    """The suffixes of the files that a folder stands for."""
    read: Read
    options = HistoryOptions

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
        history = self._found(spec).history
        if not (sample := spec.options.get("sample")):
            return history
        order = random.Random(spec.content).sample(history.questions, len(history.questions))
        drawn = {question.id for question in order[:sample]}
        asked = tuple(question for question in history.questions if question.id in drawn)
        return replace(history, questions=asked)

    def notices(self, spec: GameSpec) -> list[str]:
        return [f"{spec.name}: {notice}" for notice in self._found(spec).notices]

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        raise InputError(f"{self.name} holds histories, and no game to play or to verify.")

    def _specs(self, options: HistoryOptions, base: Path) -> Iterator[GameSpec]:
        digests = set()
        for file in self._files(options.path, base):
            for digest, found in _histories(file, self.read).items():
                # A copy of a history is not a second sample.
                if digest not in digests:
                    digests.add(digest)
                    title = safe_name(found.name or file.stem)
                    spec = file_spec(self.name, options, file, title, digest)
                    if options.sample:
                        spec = replace(spec, name=f"{spec.name}-sample{options.sample}")
                    yield spec

    def _files(self, pattern: str, base: Path) -> list[Path]:
        files = matching_files(pattern, base)
        wanted = "file"
        if (base / Path(pattern).expanduser()).is_dir():
            files = [file for file in files if file.suffix.lower() in self.suffixes]
            wanted = f"{self.suffixes[0]} file"
        if not files:
            raise InputError(
                f'{self.name} option path: "{pattern}" matches no {wanted}'
                f" (looked from {base.absolute()})."
            )
        return files

    def _found(self, spec: GameSpec) -> FoundHistory:
        assert spec.source is not None
        if found := _histories(spec.source, self.read).get(spec.content):
            return found
        raise InputError(f"{spec.source}: it changed during the run. Run the experiment again.")


def _histories(file: Path, read: Read) -> dict[str, FoundHistory]:
    with at(file):
        try:
            if file.stat().st_size > MOST_BYTES:
                raise InputError(f"past the limit of {MOST_BYTES // 10**6} MB a file. Split it.")
            if not file.is_file():
                raise InputError("not an ordinary file. A history is read more than once.")
            return _parsed(file.read_text(encoding="utf-8-sig"), read)
        except OSError as error:
            raise InputError(f"{error.strerror}.") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line}: not UTF-8 text. Save the file as UTF-8.") from None


@lru_cache(maxsize=1)
def _parsed(text: str, read: Read) -> dict[str, FoundHistory]:
    """A file of many histories is asked for each in turn."""
    if "\0" in text:
        raise InputError("not UTF-8 text, as it has zero bytes. Save the file as UTF-8.")
    return {found.digest: found for found in read(text)}
