"""Reads one or more runs, once, into what the tables and plots need."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from twagents.analysis import statistics
from twagents.analysis.episodes import COLUMNS, read_episodes
from twagents.errors import InputError
from twagents.trace.events import Played, Recall, Remember
from twagents.trace.files import Trace

_FORMAT = 2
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


def _open_runs(folders: Sequence[str | Path]) -> list[Run]:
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


ALL = "all"
CONTROLS = frozenset(
    {"random", "walkthrough", "full_history", "recent", "shuffled", "oracle_memory"}
)


@dataclass(eq=False)
class RecordedAgent:
    """One agent of one run. The same label in another run is another of these."""

    run: Run
    label: str
    contestant: str
    group: str
    """Shared by agents that played under the same conditions. Only these are compared."""
    name: str = ""
    """The label, with its run where the label alone is ambiguous."""
    remark: str = ""
    unplayed: int = 0
    # Tallies, so that their size does not grow with the number of episodes.
    remember_seconds: Counter[float] = field(default_factory=Counter)
    recall_seconds: Counter[float] = field(default_factory=Counter)
    score_changes: defaultdict[str, defaultdict[int, float]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(float))
    )
    """By suite and step of free play: the change in normalised score, summed over episodes."""

    @property
    def control(self) -> bool:
        return self.contestant in CONTROLS

    @property
    def title(self) -> str:
        return f"{self.name} ({self.remark})" if self.remark else self.name


class Runs:
    """The runs that were loaded together."""

    def __init__(self, folders: Sequence[str | Path]) -> None:
        self.each = runs = _open_runs(folders)
        agents: list[RecordedAgent] = []
        columns: dict[str, list] = {column: [] for column in ("run", *COLUMNS)}
        for run in runs:
            group = next(other.name for other in runs if other.conditions == run.conditions)
            agents += _read(run, group, columns)
        _name(agents)
        self.agents = {agent.name: agent for agent in agents}
        names = {(agent.run.name, agent.label): agent.name for agent in agents}
        columns["agent"] = [
            names[key] for key in zip(columns["run"], columns["agent"], strict=True)
        ]
        kinds = COLUMNS | {"run": "object"}
        self.episodes = pd.DataFrame(
            {column: pd.Series(columns.pop(column), dtype=kind) for column, kind in kinds.items()}
        )

    @cached_property
    def played(self) -> pd.DataFrame:
        """All episodes, with what the statistics need. `won` is NaN where there is no result."""
        frame = self.episodes
        counts = frame.scored & (frame.status != "error")
        # Guided and free play of one suite measure different things.
        both = frame.groupby("suite")["mode"].transform("nunique") > 1
        maximum = frame.max_score.where(counts & (frame.max_score > 0))
        # An unscored episode is part of the price of the scored one that it prepares.
        prepares = counts.groupby([frame.agent, frame.cluster]).transform("any")
        return frame.assign(
            priced=prepares & (frame.status != "error"),
            suite=frame.suite.where(~both, frame.suite + " (" + frame["mode"] + ")"),
            base_suite=frame.suite,
            won=(frame.status == "won").astype(float).where(counts),
            normalised=(frame.score / maximum).clip(0, 1),
            normalised_best=(frame.best_score / maximum).clip(0, 1),
        )

    @cached_property
    def finished(self) -> pd.DataFrame:
        """The episodes that have a result."""
        columns = ["agent", "suite", "base_suite", "game", "mode", "cluster", "options", "status"]
        columns += ["chance", "cause", "won", "normalised"]
        return self.played.loc[self.played.won.notna(), columns]

    @cached_property
    def suites(self) -> list[str]:
        return sorted(self.played.suite.unique())

    @cached_property
    def groups(self) -> dict[str, list[RecordedAgent]]:
        groups: dict[str, list[RecordedAgent]] = {}
        for agent in self.agents.values():
            groups.setdefault(agent.group, []).append(agent)
        return groups

    @cached_property
    def limited(self) -> dict[tuple[str, str], pd.DataFrame]:
        """By group and suite, the episodes of `oracle_memory` where it does not beat chance."""
        probes = self.finished[self.finished.chance.notna()]
        limited = {}
        for group, agents in self.groups.items():
            oracles = [each.name for each in agents if each.contestant == "oracle_memory"]
            for suite, frame in probes[probes.agent.isin(oracles)].groupby("suite"):
                each = [own for _, own in frame.groupby("agent")]
                if all(p_above_chance(own) >= statistics.ALPHA for own in each):
                    limited[group, str(suite)] = max(each, key=len)
        return limited

    def rankable(self, group: str) -> list[str]:
        """The suites that this group played and on which its memories can be ranked."""
        own = self.played.agent.isin([agent.name for agent in self.groups[group]])
        played = set(self.played.suite[own])
        return [at for at in self.suites if at in played and (group, at) not in self.limited]

    def same_games(self, agents: list[RecordedAgent]) -> bool:
        """Whether all have a trace of the same games, so that their overall rates compare."""
        frames = [self.played[self.played.agent == agent.name].game for agent in agents]
        return len({frozenset(games) for games in frames if len(games)}) <= 1


def p_above_chance(frame: pd.DataFrame) -> float:
    return statistics.p_above(by_world(frame, "won"), by_world(frame, "chance").mean())


def by_world(frame: pd.DataFrame, column: str) -> np.ndarray:
    """One mean per cluster: repeats and the episodes of a series are not more samples."""
    values = frame[column].to_numpy(dtype=float)
    known = ~np.isnan(values)
    worlds, _ = pd.factorize(frame.cluster.to_numpy()[known])
    return np.bincount(worlds, values[known]) / np.bincount(worlds)


def _read(run: Run, group: str, columns: dict[str, list]) -> list[RecordedAgent]:
    listed = run.agents
    labels = [label for label in listed if label in run.planned] + list(run.planned)
    agents = {
        label: RecordedAgent(
            run, label, listed.get(label, label), group, unplayed=run.planned[label]
        )
        for label in labels
    }
    paths: dict[tuple[str, str, str, int], str] = {}
    conditions: dict[str, tuple] = {}
    for trace, row in read_episodes(run.folder):
        start, path = trace.start, row["trace"]
        row = {key: sys.intern(at) if isinstance(at, str) else at for key, at in row.items()}
        first = paths.setdefault((row["agent"], row["game"], row["mode"], start.repeat), path)
        if first != path:
            raise InputError(f"{run.folder}: {first} and {path} are one episode. Remove one.")
        if start.scored:
            own = (start.model, start.window, start.memory_tokens)
            if conditions.setdefault(start.agent, own) != own:
                raise InputError(
                    f"{run.folder / path}: played with another model, window or memory_tokens "
                    "than this agent's other episodes. Move it to a run of its own."
                )
        if start.agent not in agents:
            agents[start.agent] = RecordedAgent(run, start.agent, start.contestant, group)
        _tally(agents[start.agent], trace)
        for column, value in (row | {"run": run.name}).items():
            columns[column].append(value)
    return list(agents.values())


def _tally(agent: RecordedAgent, trace: Trace) -> None:
    start, end = trace.start, trace.end
    agent.contestant, agent.remark = start.contestant, start.remark or agent.remark
    agent.unplayed = max(0, agent.unplayed - 1)
    if end.status == "error":
        return
    agent.remember_seconds.update(_three_digits(event.seconds) for event in trace.of(Remember))
    agent.recall_seconds.update(_three_digits(event.seconds) for event in trace.of(Recall))
    if start.mode == "free" and start.scored and end.max_score > 0:
        changes = agent.score_changes[start.suite]
        number, before = 0, 0.0
        for step in trace.of(Played):
            number += step.by == "agent"
            score = min(1, max(0, step.score / end.max_score))
            changes[number] += score - before
            before = score


def _three_digits(seconds: float) -> float:
    return float(f"{seconds:.3g}") if math.isfinite(seconds) else 0.0


def _name(agents: list[RecordedAgent]) -> None:
    uses = Counter(agent.label for agent in agents)
    several = len({agent.group for agent in agents}) > 1
    for agent in agents:
        ambiguous = several or uses[agent.label] > 1
        agent.name = f"{agent.label} [{agent.run.name}]" if ambiguous else agent.label
