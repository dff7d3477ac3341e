"""Reads one or more runs, once, into what the tables and plots need."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twagents import errors
from twagents.analysis import episodes, questions, statistics
from twagents.errors import InputError
from twagents.trace.conditions import ROLES_IN_FORMAT_1, Conditions, recorded_conditions
from twagents.trace.events import FORMAT, Event, Played, Recall, Remember
from twagents.trace.files import Trace, read_trace, trace_paths
from twagents.yamlfile import read_yaml

ALL = "all"
RULE_PLAYER = "the rule player"

_Traces = Iterable[tuple[str, Trace]]
"""Each with its place in its run."""
Watch = Callable[[tuple[Path, str], _Traces], _Traces]
"""Is shown the traces of each game as they are read, and passes them on."""


@dataclass(frozen=True)
class Run:
    folder: Path
    name: str
    """Unique among the runs that are loaded together."""
    settings: dict[str, Any]
    planned: dict[str, int]
    """Episodes by label."""
    episodes: list[tuple] = field(default_factory=list)
    """The rows of `episodes.csv`."""
    questions: list[tuple] = field(default_factory=list)
    """The rows of `questions.csv`."""

    @property
    def skipped(self) -> list[str]:
        """The runner's notices of games that an agent could not play."""
        return [str(notice) for notice in self._recorded("skipped") or []]

    @property
    def primary_changed(self) -> bool:
        return bool(self._recorded("primary_changed"))

    def planned_agents(self) -> dict[str, "RecordedAgent"]:
        """By label, in the experiment's order. Their traces, if they have any, say more."""
        names = {}
        for entry in self.settings.get("agents") or []:
            listed = entry if isinstance(entry, dict) else {"name": entry}
            names[str(listed.get("label") or listed.get("name"))] = str(listed.get("name"))
        agents = {}
        for label in self.planned:
            described = (self._recorded("agents") or {}).get(label) or {}
            contestant = described.get("contestant") or names.get(label, label)
            role = described.get("role") or ROLES_IN_FORMAT_1.get(contestant, "memory")
            family = re.sub(r" memory_tokens=\d+", "", label)
            agents[label] = RecordedAgent(
                self,
                label,
                family,
                contestant,
                role,
                recorded_conditions(self.settings, label),
                self.planned[label],
            )
        places = {label: place for place, label in enumerate(names)}
        unswept = {label: re.sub(r" \w+=.*", "", label) for label in agents}
        order = sorted(agents, key=lambda at: places.get(at, places.get(unswept[at], len(places))))
        return {label: agents[label] for label in order}

    def _recorded(self, key: str) -> Any:
        return (self.settings.get("recorded") or {}).get(key)


@dataclass(eq=False)
class RecordedAgent:
    """One agent of one run. The same label in another run is another of these."""

    run: Run
    label: str
    family: str
    """Its name without the budget, where each budget of a sweep has a label of its own."""
    contestant: str
    role: str
    conditions: Conditions
    unplayed: int = 0
    group: str = ""
    """Shared by agents that played under the same conditions. Only these are compared."""
    name: str = ""
    """The label, with its run where the label alone is ambiguous."""
    remark: str = ""
    player: str = ""
    """The model or the rule player that chose for it, if any did."""
    window: int = 1
    memory_tokens: int = 0
    """The largest, if it has several."""
    # Tallies, so that their size does not grow with the number of steps.
    remember_seconds: Counter[float] = field(default_factory=Counter)
    recall_seconds: Counter[float] = field(default_factory=Counter)
    score_changes: defaultdict[tuple[str, str], defaultdict[int, float]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(float))
    )
    """By suite, game and step of free play: the change in normalised score, over all repeats."""

    @property
    def control(self) -> bool:
        """Whether it only frames the results, as a control or a ceiling, and is never ranked."""
        return self.role in ("control", "ceiling")

    @property
    def oracle(self) -> bool:
        """Whether it is handed exactly the evidence."""
        return self.contestant == "oracle_memory"

    @property
    def rival(self) -> bool:
        """Whether it is a model with the whole history, which a user could take for a memory."""
        return self.contestant == "full_history" and self.role == "control"

    @property
    def unswept(self) -> str:
        """Its label without the budget."""
        return re.sub(r" memory_tokens=\d+", "", self.label)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.remark})" if self.remark else self.name

    @property
    def short_title(self) -> str:
        """For where the player is named beside it."""
        remark = self.remark.removeprefix("rule player").removeprefix(", ")
        return f"{self.name} ({remark})" if remark else self.name

    @property
    def kind(self) -> str:
        """What sets it apart from the agents that are ranked, if anything."""
        return "rival" if self.rival else self.role if self.control else ""

    @property
    def title_with_role(self) -> str:
        """Keeps a ceiling's figure from passing for the best memory's."""
        notes = ", ".join(filter(None, [self.kind, self.remark]))
        return f"{self.name} ({notes})" if notes else self.name


class Runs:
    """The runs that were loaded together."""

    def __init__(self, folders: Sequence[str | Path], watch: Watch = lambda _, it: it) -> None:
        self.each = _open_runs(folders)
        self._notes: list[tuple[bool, str]] = []
        """For each episode: whether it is a history, and what identifies its game's content."""
        agents = [agent for run in self.each for agent in self._read(run, watch)]
        families = [(agent.run.name, agent.family) for agent in agents]
        _name(agents)
        self.agents = {agent.name: agent for agent in agents}
        self.families: dict[str, RecordedAgent] = {}
        for agent in agents:
            self.families.setdefault(agent.family, replace(agent, name=agent.family))
        self._names = {(agent.run.name, agent.label): agent.name for agent in agents}
        self._family_names = {at: agent.family for at, agent in zip(families, agents, strict=True)}

    @cached_property
    def episodes(self) -> pd.DataFrame:
        rows = [(*row, run.name) for run in self.each for row in run.episodes]
        frame = _frame(rows, episodes.COLUMNS)
        return frame.assign(agent=_renamed(frame, "agent", self._names))

    @cached_property
    def questions(self) -> pd.DataFrame:
        rows = [(*row, run.name) for run in self.each for row in run.questions]
        frame = _frame(rows, questions.COLUMNS)
        return frame.assign(
            agent=_renamed(frame, "agent", self._family_names),
            label=_renamed(frame, "label", self._names),
        )

    @cached_property
    def played(self) -> pd.DataFrame:
        """All episodes, with what the statistics need.

        `won` is NaN for a history, and for a game without a result.
        """
        frame = self.episodes
        notes = pd.DataFrame(self._notes, columns=["history", "content"])
        # Guided and free play of one suite measure different things.
        both = frame.groupby("suite")["mode"].transform("nunique") > 1
        suite = frame.suite.where(~both, frame.suite + " (" + frame["mode"] + ")")
        # A history that broke off before its first question may look like a game.
        history = notes.history.groupby([frame.agent, suite]).transform("any").astype(bool)
        history &= notes.history.astype(bool) | frame.status.isin(["crashed", "error"])
        result = frame.scored & (frame.status != "error")
        maximum = frame.max_score.where(result & ~history & (frame.max_score > 0))
        # An unscored episode is part of the price of the scored one that it prepares.
        prepares = result.groupby([frame.agent, frame.cluster]).transform("any")
        return frame.assign(
            history=history,
            result=result,
            priced=prepares & (frame.status != "error"),
            suite=suite,
            base_suite=frame.suite,
            game=_versioned(frame.game, notes.content),
            base_game=frame.game,
            won=(frame.status == "won").astype(float).where(result & ~history),
            normalised=(frame.score / maximum).clip(0, 1),
            normalised_best=(frame.best_score * (frame.status != "crashed") / maximum).clip(0, 1),
        )

    @cached_property
    def games(self) -> pd.DataFrame:
        """The episodes that were played to be won. `number` is the same for those of one game."""
        games = self.played[~self.played.history]
        return games.assign(number=games.groupby(["suite", "game"]).ngroup())

    @cached_property
    def finished(self) -> pd.DataFrame:
        """The games that have a result."""
        columns = ["agent", "suite", "base_suite", "game", "mode", "cluster", "options", "status"]
        columns += ["chance", "cause", "won", "normalised"]
        return self.played.loc[self.played.won.notna(), columns]

    @cached_property
    def shared(self) -> pd.DataFrame:
        """Of `games`, those that were played by every agent of the group that played the suite."""
        games = self.games
        keys = [games.agent.map({name: at.group for name, at in self.agents.items()}), games.suite]
        players = games.agent.groupby(keys).transform("nunique")
        return games[games.agent.groupby([*keys, games.game]).transform("nunique") == players]

    @cached_property
    def uneven(self) -> bool:
        """Whether agents that compare played different games, so that overall rates mislead."""
        return not all(map(self.same_games, self.groups.values()))

    @cached_property
    def asked(self) -> pd.DataFrame:
        """The questions that a reader read, with what the statistics need.

        `recalled`, `unknown` and `correct` are 1, 0, or NaN where the measure does not apply.
        `number` is the same for all rows of one question.
        """
        names = {"agent": "label", "game": "game_version", "base_game": "game"}
        played = self.played[[*names, "mode", "repeat", "suite", "history"]].rename(columns=names)
        frame = self.questions[self.questions.reader.notna()].drop(columns="suite")
        frame = frame.merge(played, on=["label", "game", "mode", "repeat"])
        return frame.assign(
            game=frame.game_version,
            number=frame.groupby(["suite", "game_version", "question"]).ngroup(),
            recalled=frame.recalled.fillna(False).astype(float).where(frame.has_evidence),
            unknown=frame.recalled.isna().astype(float).where(frame.has_evidence),
            correct=frame.correct.astype(float),
        )

    @cached_property
    def has_histories(self) -> bool:
        return bool(self.played.history.any())

    @cached_property
    def suites(self) -> list[str]:
        """Those of `games`."""
        return sorted(self.games.suite.unique())

    @property
    def is_incomplete(self) -> bool:
        """Whether an episode is still to be played, or to be played again after an error."""
        unplayed = any(agent.unplayed for agent in self.agents.values())
        return unplayed or bool((self.played.status == "error").any())

    @cached_property
    def suite_order(self) -> list[str]:
        """All suites, as the experiments list them."""
        entries = [entry for run in self.each for entry in run.settings.get("games") or []]
        named = [entry.get("suite") if isinstance(entry, dict) else entry for entry in entries]
        bases = dict(sorted(zip(self.played.suite, self.played.base_suite, strict=True)))
        return sorted(bases, key=lambda suite: [*named, bases[suite]].index(bases[suite]))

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
            oracles = [each.name for each in agents if each.oracle]
            for suite, frame in probes[probes.agent.isin(oracles)].groupby("suite"):
                each = [own for _, own in frame.groupby("agent")]
                if all(p_above_chance(own) >= statistics.ALPHA for own in each):
                    limited[group, str(suite)] = max(each, key=len)
        return limited

    def over_budget(self, group: str, suite: str) -> bool:
        """Whether the budget cut the evidence that `oracle_memory` was to hand to the model."""
        asked, oracles = self.asked, [at.name for at in self.groups[group] if at.oracle]
        return bool(asked.over_budget[asked.label.isin(oracles) & (asked.suite == suite)].any())

    def rankable(self, group: str) -> list[str]:
        """The suites that this group played and on which its memories can be ranked."""
        own = self.games.agent.isin([agent.name for agent in self.groups[group]])
        played = set(self.games.suite[own])
        return [at for at in self.suites if at in played and (group, at) not in self.limited]

    def same_games(self, agents: list[RecordedAgent]) -> bool:
        """Whether all have a trace of the same games, so that their overall rates compare."""
        frames = [self.games[self.games.agent == agent.name].game for agent in agents]
        return len({frozenset(games) for games in frames if len(games)}) <= 1

    def _read(self, run: Run, watch: Watch) -> list[RecordedAgent]:
        agents = run.planned_agents()
        paths: dict[tuple[str, str, str, int], str] = {}
        first: dict[tuple[str, int], Conditions] = {}
        places = [f"{path.parent.name}/{path.name}" for path in trace_paths(run.folder)]
        games = groupby(sorted(places, key=file_name), file_name)
        read = (watch((run.folder, name), read_together(run.folder, own)) for name, own in games)
        rows = {}
        for place, trace in (each for game in read for each in game):
            start = trace.start
            copy = paths.setdefault((start.agent, start.game, start.mode, start.repeat), place)
            if copy != place:
                raise InputError(f"{run.folder}: {copy} and {place} are one episode. Remove one.")
            conditions = start.conditions or recorded_conditions(run.settings, start.agent)
            if start.scored:
                # The record of format 1 is the run's, and says nothing of a trace that was added.
                own = {"model": start.model, "window": start.window}
                own = {} if start.conditions else own | {"memory_tokens": start.memory_tokens}
                now = conditions.model_copy(update={"game": "", "run": conditions.run | own})
                before = first.setdefault((start.agent, start.format), now)
                if change := before.change_to(now, start.agent):
                    raise InputError(
                        f"{run.folder / place}: played under other conditions than this agent's "
                        f"other episodes: {change}. Move it to a run of its own."
                    )
            if start.agent not in agents:
                agents[start.agent] = RecordedAgent(run, start.agent, "", "", "", conditions)
            _tally(agents[start.agent], trace, conditions)
            row = episodes.episode_row(trace) | {"trace": place}
            asked = [_cells(each, questions.COLUMNS) for each in questions.question_rows(trace)]
            note = questions.is_history(trace), conditions.game
            rows[place] = _cells(row, episodes.COLUMNS), asked, note
        for cells, asked, note in map(rows.__getitem__, places):
            run.episodes.append(cells)
            run.questions.extend(asked)
            self._notes.append(note)
        return list(agents.values())


def file_name(place: str) -> str:
    """The same for all agents' traces of one game and repeat."""
    return place.rpartition("/")[2].removesuffix(".gz")


def read_together(folder: Path, places: Iterable[str]) -> Iterator[tuple[str, Trace]]:
    """The traces of one game have many lines in common, and each is parsed once."""
    parsed: dict[bytes, Event] = {}
    return ((place, read_trace(folder / place, parsed)) for place in places)


def p_above_chance(frame: pd.DataFrame) -> float:
    return statistics.p_above(by_world(frame, "won"), by_world(frame, "chance").mean())


def by_world(frame: pd.DataFrame, column: str) -> np.ndarray:
    """One mean per cluster: repeats and the episodes of a series are not more samples."""
    values = frame[column].to_numpy(dtype=float)
    known = ~np.isnan(values)
    worlds, _ = pd.factorize(frame.cluster.to_numpy()[known])
    return np.bincount(worlds, values[known]) / np.bincount(worlds)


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
    with errors.at(shown / file.name):
        settings = read_yaml(file)
    if not isinstance(settings, dict) or not isinstance(settings.get("format"), int):
        raise InputError(f"{shown}: not a run, as its experiment.yaml has no format number.")
    if settings["format"] > FORMAT:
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


def _tally(agent: RecordedAgent, trace: Trace, conditions: Conditions) -> None:
    start, end = trace.start, trace.end
    agent.contestant, agent.remark = start.contestant, start.remark or agent.remark
    agent.family, agent.role = start.family or start.agent, start.role
    if start.reader == "model" and start.model:
        agent.player = start.model
    elif start.rule_player:
        agent.player = RULE_PLAYER
    if start.scored:
        agent.conditions, agent.window = conditions, start.window
        agent.memory_tokens = start.memory_tokens
    agent.unplayed = max(0, agent.unplayed - 1)
    if end.status == "error":
        return
    for tally, events in (
        (agent.remember_seconds, trace.of(Remember)),
        (agent.recall_seconds, trace.of(Recall)),
    ):
        tally.update(map(_three_digits, [event.seconds for event in events]))
    if start.mode == "free" and start.scored and end.max_score > 0 and end.status != "crashed":
        changes = agent.score_changes[start.suite, start.game]
        number, before = 0, 0.0
        for step in trace.of(Played):
            number += step.by == "agent"
            score = min(1, max(0, step.score / end.max_score))
            if score != before:
                changes[number] += score - before
            before = score


@lru_cache(maxsize=2**16)
def _three_digits(seconds: float) -> float:
    return float(f"{seconds:.3g}") if math.isfinite(seconds) else 0.0


def _name(agents: list[RecordedAgent]) -> None:
    """Gives each agent its group, and a name and a family that no other run's agent has."""
    for place, agent in enumerate(agents):
        first = next(at for at in agents if at.conditions.compares_with(agent.conditions))
        taken = {at.group for at in agents[:place]}
        new = agent.run.name if agent.run.name not in taken else f"{agent.run.name}/{agent.label}"
        agent.group = first.group or new
    several = len({agent.group for agent in agents}) > 1
    runs = defaultdict(set)
    for agent in agents:
        runs[agent.family].add(agent.run.name)
    for agent in agents:
        suffix = f" [{agent.run.name}]" if several or len(runs[agent.family]) > 1 else ""
        agent.name, agent.family = agent.label + suffix, agent.family + suffix


def _versioned(games: pd.Series, contents: pd.Series) -> pd.Series:
    """Games that share a name and differ in content get a name each, so that they don't pair."""
    seen: dict[str, dict[str, int]] = defaultdict(dict)
    names = []
    for game, content in zip(games, contents, strict=True):
        version = seen[game].setdefault(content, len(seen[game]) + 1) if content else 1
        names.append(game if version == 1 else f"{game} (version {version})")
    return pd.Series(names, dtype=object)


def _cells(row: Mapping[str, Any], columns: Iterable[str]) -> tuple:
    values = (row[column] for column in columns)
    return tuple(sys.intern(value) if isinstance(value, str) else value for value in values)


def _frame(rows: list[tuple], columns: Mapping[str, str]) -> pd.DataFrame:
    kinds = {**columns, "run": "object"}
    return pd.DataFrame(
        {
            name: pd.Series([row[place] for row in rows], dtype=kind)
            for place, (name, kind) in enumerate(kinds.items())
        }
    )


def _renamed(frame: pd.DataFrame, column: str, names: Mapping[tuple[str, str], str]) -> pd.Series:
    return pd.Series([names[at] for at in zip(frame.run, frame[column], strict=True)], dtype=object)
