"""Reads one or more runs, once, into what the tables and plots need."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import episodes, questions, statistics
from twagents.analysis.recorded import RecordedAgent, Run, name_agents, open_runs, tally
from twagents.errors import InputError
from twagents.trace.conditions import Conditions, recorded_conditions
from twagents.trace.events import Event
from twagents.trace.files import Trace, read_trace, trace_paths

ALL = "all"

_Traces = Iterable[tuple[str, Trace]]
"""Each with its place in its run."""
Watch = Callable[[tuple[Path, str], _Traces], _Traces]
"""Is shown the traces of each game as they are read, and passes them on."""


class Runs:
    """The runs that were loaded together."""

    def __init__(self, folders: Sequence[str | Path], watch: Watch = lambda _, it: it) -> None:
        self.each = open_runs(folders)
        self._notes: list[tuple[bool, str]] = []
        """For each episode: whether it is a history, and what identifies its game's content."""
        agents = [agent for run in self.each for agent in self._read(run, watch)]
        families = [(agent.run.name, agent.family) for agent in agents]
        name_agents(agents)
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
        first: dict[tuple[str, bool], Conditions] = {}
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
                before = first.setdefault((start.agent, start.conditions is None), now)
                if change := before.change_to(now, start.agent):
                    raise InputError(
                        f"{run.folder / place}: played under other conditions than this agent's "
                        f"other episodes: {change}. Move it to a run of its own."
                    )
            if start.agent not in agents:
                agents[start.agent] = RecordedAgent(run, start.agent, "", "", "", conditions)
            tally(agents[start.agent], trace, conditions)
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
