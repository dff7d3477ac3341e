"""Reads an experiment from a YAML file or a mapping."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from twagents.errors import InputError, at, explain
from twagents.runner.planning.experiment import Experiment
from twagents.yamlfile import read_yaml

QUICKSTART = Path(__file__).with_name("quickstart.yaml")


def read_experiment(path: Path) -> Experiment:
    with at(path):
        return parse_experiment(read_yaml(path, keep_spelling=True), path.parent)


def parse_experiment(settings: Any, base: Path) -> Experiment:
    """The files that it names are made absolute, starting from `base`."""
    if not isinstance(settings, Mapping):
        raise InputError("must hold settings, with at least `agents:` and `games:`.")
    try:
        experiment = Experiment.model_validate(settings)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return experiment.with_paths(lambda path: absolute_path(path, base))


def absolute_path(path: Path, base: Path) -> str:
    """Refuses a path that no file can have. The file itself may be missing."""
    try:
        # Unlike Path's, this leaves `~name` alone if it is no user: it may be a file's name.
        expanded = os.path.expanduser(path)  # noqa: PTH111
        if expanded.startswith("~") and not (base / path.parts[0]).exists():
            raise InputError(f'{path}: no user "{path.parts[0][1:]}". Your own folder is ~/.')
        whole = os.path.normpath(base.resolve() / expanded)
        Path(whole).stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"the path {str(path)!r:.200} cannot be used ({cause}).") from None
    return whole
