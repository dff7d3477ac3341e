"""Reads an experiment from a YAML file or a mapping."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from twagents.errors import InputError, at, explain
from twagents.runner.planning.experiment import Experiment

QUICKSTART = Path(__file__).with_name("quickstart.yaml")
MOST_BYTES = 1_000_000
MOST_DEPTH = 20
MOST_VALUES = 100_000
# What typing and pasting bring, and the parser's own message does not name.
_SLIPS = {
    rb"^ *\t": "is indented with a tab: use spaces",
    rb"\xc2\xa0": "has a no-break space: type a plain one",
    rb"^```": "is a Markdown fence: remove it",
}


def read_experiment(path: Path) -> Experiment:
    with at(path):
        return parse_experiment(_read_yaml(path), path.parent)


def parse_experiment(settings: Any, base: Path) -> Experiment:
    """The files that it names are made absolute, starting from `base`."""
    if not isinstance(settings, Mapping):
        raise InputError("must hold settings, with at least `agents:` and `games:`.")
    try:
        experiment = Experiment.model_validate(settings)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return experiment.with_paths(lambda path: os.path.normpath(base.resolve() / path.expanduser()))


def _read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}).") from None
    if len(data) > MOST_BYTES:
        raise InputError(f"is larger than the limit of {MOST_BYTES:,} bytes.")
    try:
        _check_size(data)
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        message = f"not valid YAML: {error.problem}."
        if mark := error.problem_mark:
            message = f"line {mark.line + 1}: {message}{_last_slip(data, mark.line + 1)}"
        raise InputError(message) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except ValueError as error:  # A date or a number that YAML cannot make.
        raise InputError(f"not valid YAML: {error}.") from None


def _last_slip(data: bytes, up_to_line: int) -> str:
    for number, line in reversed(list(enumerate(data.splitlines()[:up_to_line], 1))):
        for pattern, slip in _SLIPS.items():
            if re.search(pattern, line):
                return f" Line {number} {slip}."
    return ""


def _check_size(data: bytes) -> None:
    """Counts values as they would be with every alias written out, and writes none out."""
    total = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
            if any(event.anchor == anchor for anchor, _ in opened):
                raise InputError(f"the alias *{event.anchor} stands inside itself.")
        elif isinstance(event, yaml.ScalarEvent):
            total += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if len(opened) > MOST_DEPTH:
            raise InputError(f"is nested deeper than the limit of {MOST_DEPTH} levels.")
        if total > MOST_VALUES:
            raise InputError(f"holds more than the limit of {MOST_VALUES:,} values, with aliases.")


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # YAML would let the second of two equal keys win without a word.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise InputError(
                        f'line {key.start_mark.line + 1}: "{key.value}" is given twice.'
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)
