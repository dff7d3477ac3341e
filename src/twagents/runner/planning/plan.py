"""Which agent plays which games, and in what order."""

import glob
import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from twagents.agents.contestant import Contestant, find_contestant
from twagents.errors import InputError, at, unknown
from twagents.runner.planning.experiment import MOST_WORLDS, Experiment, GameEntry, Mode
from twagents.suites import SUITES, GameSpec, plan_worlds
from twagents.suites.verify import window_holds_evidence

MOST_EPISODES = 1_000_000
World = tuple[GameSpec, ...]


@dataclass(frozen=True)
class Stage:
    """A game, and how it is played."""

    spec: GameSpec
    mode: Mode
    cluster: str
    part: int
    """Its place among the episodes that share a memory."""
    followed: bool = False
    """Its memory outlives it. True for the last of a series too, which a later run may extend."""


@dataclass
class Course:
    """The games that one memory lives through, and the agents that play them."""

    labels: list[str]
    stages: list[Stage] = field(default_factory=list)

    def add(self, spec: GameSpec, mode: Mode) -> None:
        cluster = self.stages[0].cluster if self.stages else spec.world
        self.stages.append(Stage(spec, mode, cluster, len(self.stages), followed=True))


@dataclass(frozen=True)
class Series:
    """The unit of work: one agent, one memory, one or more episodes in order."""

    label: str
    repeat: int
    stages: tuple[Stage, ...]


@dataclass
class Plan:
    experiment: Experiment
    contestants: dict[str, Contestant]
    courses: list[Course]

    def series(self) -> Iterator[Series]:
        """Game by game, so that a run that stops early is still paired."""
        for repeat in range(self.experiment.repeats):
            for course in self.courses:
                for label in course.labels:
                    yield Series(label, repeat, tuple(course.stages))

    def stages(self) -> Iterator[Stage]:
        return (stage for course in self.courses for stage in course.stages)

    def episodes_by_label(self) -> dict[str, int]:
        counts = Counter(dict.fromkeys(self.contestants, 0))
        for course in self.courses:
            counts.update(dict.fromkeys(course.labels, len(course.stages)))
        return {label: count * self.experiment.repeats for label, count in counts.items()}


def make_plan(experiment: Experiment, resting: Collection[str] = ()) -> Plan:
    """Builds no game and calls no model. Entries may name the `resting`, who do not play."""
    check_size(experiment)
    contestants = _contestants(experiment)
    courses: dict[str, Course] = {}
    for number, entry in enumerate(experiment.games):
        with at(f"games[{number}]"):
            _add_courses(courses, entry, experiment, _labels(entry, contestants, resting))
    plan = Plan(experiment, contestants, list(courses.values()))
    _check_episodes(sum(plan.episodes_by_label().values()))
    names = Counter(stage.spec.name for stage in plan.stages())
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(
            f"games: {twice[0]} is in two entries that play it in different ways. "
            "Play each way in a run of its own."
        )
    return plan


def sweep(entry: GameEntry, seed: int) -> Iterator[list[World]]:
    """The worlds of each combination of an entry's options."""
    for values in itertools.product(*_dials(entry).values()):
        options, base = dict(zip(_dials(entry), values, strict=True)), Path()
        if isinstance(options.get("path"), str):
            base, options["path"] = _split_pattern(Path(options["path"]))
        yield plan_worlds(entry.suite, options, entry.count, seed, base)


def _split_pattern(path: Path) -> tuple[Path, str]:
    """The folder that exists, which is no pattern even if it has brackets, and the rest."""
    base = next(parent for parent in path.parents if parent.is_dir())
    rest = str(path.relative_to(base))
    return base, glob.escape(rest) if path.is_file() else rest


def _dials(entry: GameEntry) -> dict[str, list[Any]]:
    extra = entry.model_extra or {}
    dials = {name: it if isinstance(it, list) else [it] for name, it in extra.items()}
    if empty := [name for name, values in dials.items() if not values]:
        raise InputError(f"{empty[0]}: an empty list leaves no game to play.")
    return dials


def check_size(experiment: Experiment) -> None:
    worlds = episodes = 0
    for number, entry in enumerate(experiment.games):
        with at(f"games[{number}]"):
            count = (entry.count or 1) * math.prod(map(len, _dials(entry).values()))
        worlds += count
        episodes += count * len(entry.agents or experiment.agents) * experiment.repeats
    if worlds > MOST_WORLDS:
        raise InputError(f"games: {worlds:,} worlds are past the limit of {MOST_WORLDS:,}.")
    _check_episodes(episodes)


def _check_episodes(episodes: int) -> None:
    if episodes > MOST_EPISODES:
        raise InputError(f"{episodes:,} episodes are past the limit of {MOST_EPISODES:,} a run.")


def _contestants(experiment: Experiment) -> dict[str, Contestant]:
    found: dict[str, Contestant] = {}
    for number, entry in enumerate(experiment.agents):
        with at(f"agents[{number}]"):
            contestant = find_contestant(entry.name, entry.label, entry.model_extra or {})
            if contestant.label.casefold() in map(str.casefold, found):
                raise InputError(f'two agents are called "{contestant.label}". Give one a label.')
        found[contestant.label] = contestant
    return found


def _labels(
    entry: GameEntry, contestants: dict[str, Contestant], resting: Collection[str]
) -> list[str]:
    by_case = {label.casefold(): label for label in contestants}
    wanted = [name.strip() for name in entry.agents or contestants]
    wanted = [name for name in wanted if name.casefold() not in resting]
    if missing := [name for name in wanted if name.casefold() not in by_case]:
        raise InputError(f"agents: {unknown('agent of this experiment', missing[0], contestants)}")
    return list(dict.fromkeys(by_case[name.casefold()] for name in wanted))


def _add_courses(
    courses: dict[str, Course], entry: GameEntry, experiment: Experiment, labels: list[str]
) -> None:
    scope = entry.memory_scope or experiment.memory_scope
    if entry.series or entry.series_length:
        if entry.memory_scope == "episode":
            raise InputError("series and series_length do not go with memory_scope: episode.")
        scope = "series"
    for worlds in sweep(entry, experiment.seed):
        mode = _mode(entry, worlds, experiment.window)
        for number, world in enumerate(worlds):
            length = entry.series_length or (1 if len(world) > 1 else len(worlds))
            if entry.series:
                name = f"series {entry.series} {number // length if entry.series_length else 0}"
                _extend(courses.setdefault(name, Course(labels)), world, mode, labels)
            elif scope == "episode" or (scope is None and len(world) == 1):
                for spec in world:
                    _merge(courses, Course(labels, [Stage(spec, mode, spec.world, 0)]))
            elif number % length == 0:
                course = Course(labels)
                _extend(course, sum(worlds[number : number + length], ()), mode, labels)
                _merge(courses, course)


def _extend(course: Course, specs: World, mode: Mode, labels: list[str]) -> None:
    if course.labels != labels:
        raise InputError("agents: the entries of one series must have the same agents.")
    for spec in specs:
        course.add(spec, mode)


def _merge(courses: dict[str, Course], course: Course) -> None:
    """Two entries may name one game, for different agents or by an overlap. It counts once."""
    key = " ".join(f"{stage.spec.name} {stage.mode}" for stage in course.stages)
    first = courses.setdefault(key, course)
    first.labels = list(dict.fromkeys([*first.labels, *course.labels]))


def _mode(entry: GameEntry, worlds: list[World], window: int) -> Mode:
    if not SUITES[entry.suite].is_probe:
        if entry.mode == "guided":
            raise InputError(f"mode: only probes can be guided, and {entry.suite} is none.")
        return "free"
    if not entry.control and window_holds_evidence(worlds[0][-1], window):
        raise InputError(
            f"a window of {window} steps would still hold the evidence at the question, so "
            f"{entry.suite} would test no memory. Raise distance, lower window, or mark the "
            "entry with control: true."
        )
    return entry.mode or "guided"
