"""One or more runs, read once into what the tables and plots need."""

import math
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.episodes import COLUMNS, read_episodes
from twagents.analysis.runs import Run
from twagents.errors import InputError
from twagents.trace.events import Played, Recall, Remember
from twagents.trace.files import Trace

ALL = "all"
CONTROLS = frozenset(
    {"random", "walkthrough", "full_history", "recent", "shuffled", "oracle_memory"}
)


@dataclass(eq=False)
class Entrant:
    """One agent of one run. The same label in another run is another entrant."""

    run: Run
    label: str
    contestant: str
    setup: str
    """The first of the loaded runs that has the same conditions. Only these are compared."""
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


class Study:
    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        entrants: list[Entrant] = []
        columns: dict[str, list] = {column: [] for column in ("run", *COLUMNS)}
        for run in runs:
            setup = next(other.name for other in runs if other.conditions == run.conditions)
            entrants += _read(run, setup, columns)
        _name(entrants)
        self.entrants = {entrant.name: entrant for entrant in entrants}
        names = {(entrant.run.name, entrant.label): entrant.name for entrant in entrants}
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
    def setups(self) -> dict[str, list[Entrant]]:
        setups: dict[str, list[Entrant]] = {}
        for entrant in self.entrants.values():
            setups.setdefault(entrant.setup, []).append(entrant)
        return setups

    @cached_property
    def limited(self) -> dict[tuple[str, str], pd.DataFrame]:
        """By setup and suite, the episodes of `oracle_memory` where it does not beat chance."""
        probes = self.finished[self.finished.chance.notna()]
        limited = {}
        for setup, entrants in self.setups.items():
            oracles = [each.name for each in entrants if each.contestant == "oracle_memory"]
            for suite, frame in probes[probes.agent.isin(oracles)].groupby("suite"):
                each = [own for _, own in frame.groupby("agent")]
                if all(p_above_chance(own) >= statistics.ALPHA for own in each):
                    limited[setup, str(suite)] = max(each, key=len)
        return limited

    def rankable(self, setup: str) -> list[str]:
        """The suites that this setup played and on which its memories can be ranked."""
        own = self.played.agent.isin([entrant.name for entrant in self.setups[setup]])
        played = set(self.played.suite[own])
        return [at for at in self.suites if at in played and (setup, at) not in self.limited]

    def same_games(self, entrants: list[Entrant]) -> bool:
        """Whether all have a trace of the same games, so that their overall rates compare."""
        frames = [self.played[self.played.agent == entrant.name].game for entrant in entrants]
        return len({frozenset(games) for games in frames if len(games)}) <= 1


def p_above_chance(frame: pd.DataFrame) -> float:
    return statistics.p_above(by_world(frame, "won"), by_world(frame, "chance").mean())


def by_world(frame: pd.DataFrame, column: str) -> np.ndarray:
    """One mean per cluster: repeats and the episodes of a series are not more samples."""
    values = frame[column].to_numpy(dtype=float)
    known = ~np.isnan(values)
    worlds, _ = pd.factorize(frame.cluster.to_numpy()[known])
    return np.bincount(worlds, values[known]) / np.bincount(worlds)


def _read(run: Run, setup: str, columns: dict[str, list]) -> list[Entrant]:
    listed = run.agents
    labels = [label for label in listed if label in run.planned] + list(run.planned)
    entrants = {
        label: Entrant(run, label, listed.get(label, label), setup, unplayed=run.planned[label])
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
        if start.agent not in entrants:
            entrants[start.agent] = Entrant(run, start.agent, start.contestant, setup)
        _tally(entrants[start.agent], trace)
        for column, value in (row | {"run": run.name}).items():
            columns[column].append(value)
    return list(entrants.values())


def _tally(entrant: Entrant, trace: Trace) -> None:
    start, end = trace.start, trace.end
    entrant.contestant, entrant.remark = start.contestant, start.remark or entrant.remark
    entrant.unplayed = max(0, entrant.unplayed - 1)
    if end.status == "error":
        return
    entrant.remember_seconds.update(_three_digits(event.seconds) for event in trace.of(Remember))
    entrant.recall_seconds.update(_three_digits(event.seconds) for event in trace.of(Recall))
    if start.mode == "free" and start.scored and end.max_score > 0:
        changes = entrant.score_changes[start.suite]
        number, before = 0, 0.0
        for step in trace.of(Played):
            number += step.by == "agent"
            score = min(1, max(0, step.score / end.max_score))
            changes[number] += score - before
            before = score


def _three_digits(seconds: float) -> float:
    return float(f"{seconds:.3g}") if math.isfinite(seconds) else 0.0


def _name(entrants: list[Entrant]) -> None:
    uses = Counter(entrant.label for entrant in entrants)
    several = len({entrant.setup for entrant in entrants}) > 1
    for entrant in entrants:
        ambiguous = several or uses[entrant.label] > 1
        entrant.name = f"{entrant.label} [{entrant.run.name}]" if ambiguous else entrant.label
