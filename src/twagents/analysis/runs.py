"""A run's folder, and what its `experiment.yaml` says."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from twagents.errors import InputError

_FORMAT = 1
# These choose what is played and how patiently. Any other may change how an episode ends.
_NO_CONDITION = {"format", "recorded", "agents", "games", "repeats", "seed", "concurrency"}
_NO_CONDITION |= {"budget", "stall_seconds", "model.timeout", "model.retries", "model.prices"}


@dataclass(frozen=True)
class Run:
    folder: Path
    name: str
    """Unique among the runs that are loaded together."""
    settings: dict[str, Any]
    planned: dict[str, int]
    """Episodes by label."""

    @property
    def conditions(self) -> dict[str, Any]:
        """The settings that two runs must share before their agents are ranked together."""
        flat: dict[str, Any] = {}
        for key, value in self.settings.items():
            if isinstance(value, dict) and key not in _NO_CONDITION:
                flat |= {f"{key}.{inner}": each for inner, each in value.items()}
            else:
                flat[key] = value
        return {key: value for key, value in flat.items() if key not in _NO_CONDITION}

    @property
    def skipped(self) -> list[str]:
        """The runner's notices of games that an agent could not play."""
        return [
            str(notice) for notice in (self.settings.get("recorded") or {}).get("skipped") or []
        ]

    @property
    def agents(self) -> dict[str, str]:
        """The contestant behind each label, in the experiment's order."""
        named = {}
        for entry in self.settings.get("agents") or []:
            agent = entry if isinstance(entry, dict) else {"name": entry}
            named[str(agent.get("label") or agent.get("name"))] = str(agent.get("name"))
        return named


def open_runs(folders: Sequence[str | Path]) -> list[Run]:
    if not folders:
        raise InputError("No run to load. Name a folder that `twagents run` wrote.")
    # A folder that is named twice must not count twice.
    given = {Path(folder).expanduser().resolve(): folder for folder in folders}
    runs: list[Run] = []
    for folder, as_given in given.items():
        settings = _settings(folder, Path(as_given))
        name, number = folder.name, 1
        while any(run.name == name for run in runs):
            number += 1
            name = f"{folder.name} #{number}"
        runs.append(Run(folder, name, settings, _planned(settings, Path(as_given))))
    return runs


def _settings(folder: Path, shown: Path) -> dict[str, Any]:
    if not folder.is_dir():
        cause = "this is a file" if folder.exists() else "no such folder"
        raise InputError(f"{shown}: {cause}. Name a folder that `twagents run` wrote.")
    file = folder / "experiment.yaml"
    if not file.is_file():
        inside = sorted(path.parent.name for path in folder.glob("*/experiment.yaml"))
        hint = f" Did you mean {shown / inside[-1]}?" if inside else ""
        raise InputError(f"{shown}: not a run, as it has no experiment.yaml.{hint}")
    try:
        settings = yaml.safe_load(file.read_bytes())
    except (yaml.YAMLError, OSError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{shown / file.name}: can't be read ({cause}).") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("format"), int):
        raise InputError(f"{shown}: not a run, as its experiment.yaml has no format number.")
    if settings["format"] > _FORMAT:
        raise InputError(f"{shown}: run format {settings['format']} needs a newer twagents.")
    return settings


def _planned(settings: dict[str, Any], shown: Path) -> dict[str, int]:
    try:
        planned = (settings.get("recorded") or {}).get("planned") or {}
        return {str(label): int(episodes) for label, episodes in planned.items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"{shown / 'experiment.yaml'}: recorded.planned must give each agent a number."
        ) from None
