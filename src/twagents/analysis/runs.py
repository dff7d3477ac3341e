"""Reads one or more runs, once, into what the tables and plots need."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from twagents.analysis import episodes, errands, questions
from twagents.analysis.outcomes import QUESTION_MEASURES, cells, measured
from twagents.analysis.recorded import RecordedAgent, Run, name_agents, open_runs, tally
from twagents.errors import InputError
from twagents.trace.conditions import Conditions, recorded_conditions
from twagents.trace.events import Event
from twagents.trace.files import Trace, read_trace, trace_paths
from twagents.trace.series import EarlierSteps

ALL = "all"
OUTCOME_COLUMNS = ["agent", "family", "label", "group", "suite", "game", "cluster", "episode"]
OUTCOME_COLUMNS += ["history", "task", "ability", "cell", "memory_tokens", "over_budget"]
OUTCOME_COLUMNS += ["measure", "value", "unknown", "chance", "judged", "f1"]
OUTCOME_COLUMNS += ["mode", "repeat", "item", "text", "cause"]

_Traces = Iterable[tuple[str, Trace]]
"""Each with its place in its run."""
Watch = Callable[[tuple[Path, str], _Traces], _Traces]
"""Is shown the traces of each game as they are read, and passes them on."""


class Runs:
    """The runs that were loaded together.

    `mean_over` names, by suite, the column whose values weigh alike in every rate and difference.
    """

    def __init__(
        self,
        folders: Sequence[str | Path],
        *,
        mean_over: Mapping[str, str],
        watch: Watch = lambda _, traces: traces,
    ) -> None:
        self.each, self.mean_over = open_runs(folders), mean_over
        self._notes: list[tuple[bool, str, dict[int | None, tuple]]] = []
        """For each episode: whether it is a history, what identifies its game, and its costs."""
        self._closest_sets: list[Any] = []
        """For each row of `questions`. The viewer would have to run the reader again for them."""
        agents = [agent for run in self.each for agent in self._read(run, watch)]
        name_agents(agents)
        self.agents = {agent.name: agent for agent in agents}
        self.families: dict[str, RecordedAgent] = {}
        for agent in agents:
            self.families.setdefault(agent.family, replace(agent, name=agent.family))
        self._by_label = {(agent.run.name, agent.label): agent for agent in agents}

    @cached_property
    def episodes(self) -> pd.DataFrame:
        rows = [(*row, run.name) for run in self.each for row in run.episodes]
        frame = _frame(rows, episodes.COLUMNS)
        agents = [self._by_label[key] for key in zip(frame.run, frame.agent, strict=True)]
        return frame.assign(agent=pd.Series([agent.name for agent in agents], dtype=object))

    @cached_property
    def questions(self) -> pd.DataFrame:
        rows = [(*row, run.name) for run in self.each for row in run.questions]
        return self._with_names(_frame(rows, questions.COLUMNS))

    @cached_property
    def errands(self) -> pd.DataFrame:
        rows = [(*row, run.name) for run in self.each for row in run.errands]
        return self._with_names(_frame(rows, errands.COLUMNS))

    def _with_names(self, frame: pd.DataFrame) -> pd.DataFrame:
        agents = [self._by_label[key] for key in zip(frame.run, frame.label, strict=True)]
        return frame.assign(
            agent=pd.Series([agent.family for agent in agents], dtype=object),
            label=pd.Series([agent.name for agent in agents], dtype=object),
        )

    @cached_property
    def played(self) -> pd.DataFrame:
        """All episodes, with what the statistics need.

        `won` is NaN for a history, and for a game without a result.
        """
        frame = self.episodes
        notes = pd.DataFrame(self._notes, columns=["history", "content", "costs"])
        # Two versions of a suite, or its guided and its free play, measure different things.
        suite = frame.suite + frame.options.map(_version_suffix).astype(object)
        both = frame["mode"].groupby(suite).transform("nunique") > 1
        suite = suite.where(~both, suite + " (" + frame["mode"] + ")")
        # A history that broke off before its first question may look like a game.
        history = notes.history.groupby([frame.agent, suite]).transform("any").astype(bool)
        history &= notes.history.astype(bool) | frame.status.isin(["crashed", "error"])
        result = frame.scored & (frame.status != "error")
        maximum = frame.max_score.where(result & ~history & (frame.max_score > 0))
        # An unscored episode is part of the price of the scored one that it prepares.
        prepares = result.groupby([frame.agent, frame.cluster]).transform("any")
        return frame.assign(
            episode=frame.index,
            family=frame.agent.map({name: agent.family for name, agent in self.agents.items()}),
            group=frame.agent.map({name: agent.group for name, agent in self.agents.items()}),
            content=notes.content,
            costs=notes.costs,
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
        """The episodes that were played to be won. `task` is the same for those of one game."""
        games = self.played[~self.played.history]
        budgets = {name: agent.memory_tokens for name, agent in self.agents.items()}
        return games.assign(
            task=games.groupby(["suite", "game"]).ngroup(),
            label=games.agent,
            memory_tokens=games.agent.map(budgets).astype("int64"),
            ability="",
            cell="",
            over_budget=False,
        )

    @cached_property
    def asked(self) -> pd.DataFrame:
        """Those of `read` that all agents get. An errand's choices follow from earlier ones."""
        return self.read[self.read.errand.isna()]

    @cached_property
    def sent(self) -> pd.DataFrame:
        """The errands. `task` is the same for all rows of one. `done` and `unknown` are 1 or 0."""
        frame = self._with_episodes(self.errands).rename(columns={"kind": "ability"})
        return frame.assign(
            task=frame.groupby(["suite", "game", "errand"]).ngroup(),
            cell="",
            over_budget=False,
            done=frame.done.fillna(False).astype(float),
            unknown=frame.done.isna().astype(float),
        )

    @cached_property
    def read(self) -> pd.DataFrame:
        """The questions that a reader read. `task` is the same for all rows of one question.

        `recalled`, `unknown` and `correct` are 1, 0, or NaN where the measure does not apply.
        So is `ungraded`, which is to `correct` what `unknown` is to `recalled`.
        """
        frame = self.questions.assign(closest_set=pd.Series(self._closest_sets, dtype=object))
        frame = self._with_episodes(frame[frame.reader.notna()])
        answered = frame.correct.notna() | frame.reply.notna()
        return frame.assign(
            task=frame.groupby(["suite", "game", "question"]).ngroup(),
            cell=cells(frame, self.mean_over),
            recalled=frame.recalled.fillna(False).astype(float).where(frame.has_evidence),
            unknown=frame.recalled.isna().astype(float).where(frame.has_evidence),
            correct=frame.correct.fillna(False).astype(float).where(answered),
            ungraded=frame.correct.isna().astype(float).where(answered),
            judged=frame.graded_by.notna() & ~frame.graded_by.isin(["choice", "engine", "match"]),
        )

    def _with_episodes(self, frame: pd.DataFrame) -> pd.DataFrame:
        keys = ["label", "base_game", "mode", "repeat"]
        played = self.played.assign(label=self.played.agent)
        played = played[[*keys, "episode", "family", "group", "suite", "history", "game"]]
        # Of an agent that crashed every time, nothing was measured.
        played = played[(self.played.status != "crashed").groupby(played.family).transform("any")]
        frame = frame.rename(columns={"suite": "base_suite", "game": "base_game"})
        return frame.merge(played, on=keys)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """A row for each game or question, agent, budget, repeat and measure."""
        # A history's budgets are one agent's. In a game, each budget has an agent of its own.
        names = self.asked.agent.where(self.asked.history, self.asked.label)
        asked = self.asked.assign(agent=names, item=self.asked.question)
        games = self.games.assign(item="", text="")
        parts = [measured(games, "win_rate", "won"), measured(games, "score", "normalised")]
        parts += [measured(asked, measure) for measure in QUESTION_MEASURES]
        parts.append(measured(self.sent.assign(item=self.sent.errand, text=self.sent.goal), "done"))
        parts = [part[OUTCOME_COLUMNS] for part in parts]
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)

    @cached_property
    def spent(self) -> pd.DataFrame:
        """`played`, with a row for each budget and what the episode costs at that budget alone.

        An episode without questions counts at each budget that its agent has.
        """
        each = list(zip(self.played.agent, self.played.costs, strict=True))
        budgets: dict[str, set[int]] = defaultdict(set)
        for agent, costs in each:
            budgets[agent].update(filter(None, costs))
        rows = []
        for episode, (agent, costs) in enumerate(each):
            own = budgets[agent] or [self.agents[agent].memory_tokens]
            costs = dict.fromkeys(own, costs[None]) if None in costs else costs
            rows += [(episode, budget, *cost) for budget, cost in costs.items()]
        kinds = {"episode": int, "memory_tokens": int} | dict.fromkeys(episodes.COSTS, float)
        spent = pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
        return spent.merge(self.played.drop(columns=episodes.COSTS, errors="ignore"), on="episode")

    @cached_property
    def shared(self) -> pd.DataFrame:
        """Of `games`, those that were played by every agent of the group that played the suite."""
        of_suite = self.games.groupby(["group", "suite"]).agent.transform("nunique")
        of_game = self.games.groupby(["group", "suite", "game"]).agent.transform("nunique")
        return self.games[of_game == of_suite]

    @cached_property
    def uneven(self) -> bool:
        """Whether agents that compare played different games, so that overall rates mislead."""
        return not all(map(self.same_games, self.groups.values()))

    @cached_property
    def costs_compare(self) -> bool:
        """Whether all agents played the same games and histories. A cost is a mean over those."""
        return self.played.groupby("agent").game.agg(frozenset).nunique() <= 1

    @cached_property
    def has_histories(self) -> bool:
        return bool(self.played.history.any())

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
        earlier_steps = EarlierSteps(run.folder)
        for place, alone in (each for game in read for each in game):
            trace = earlier_steps.added_to(alone)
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
            read_rows = list(questions.question_rows(trace, run.grades))
            asked = [_values(each, questions.COLUMNS) for each in read_rows]
            note = questions.is_history(trace), conditions.game, episodes.costs_by_budget(trace)
            sent = [_values(each, errands.COLUMNS) for each in errands.errand_rows(trace)]
            closest = [each["closest_set"] for each in read_rows]
            rows[place] = _values(row, episodes.COLUMNS), asked, sent, note, closest
        for episode, asked, sent, note, closest in map(rows.__getitem__, places):
            run.episodes.append(episode)
            run.questions.extend(asked)
            run.errands.extend(sent)
            self._notes.append(note)
            self._closest_sets.extend(closest)
        return list(agents.values())


def file_name(place: str) -> str:
    """The same for all agents' traces of one game and repeat."""
    return place.rpartition("/")[2].removesuffix(".gz")


def read_together(folder: Path, places: Iterable[str]) -> Iterator[tuple[str, Trace]]:
    """The traces of one game have many lines in common, and each is parsed once."""
    parsed: dict[bytes, Event] = {}
    return ((place, read_trace(folder / place, parsed)) for place in places)


def per_result(frame: pd.DataFrame, column: str) -> float:
    """The mean of an amount for an episode that has a result. Unknown if any amount is."""
    results = frame.result.sum()
    amounts = frame[column].to_numpy(dtype=float, na_value=math.nan)
    return float(amounts[frame.priced.to_numpy()].sum() / results) if results else math.nan


def _version_suffix(options: str) -> str:
    version = json.loads(options).get("version", 1)
    return "" if version == 1 else f"-{version}"


def _versioned(games: pd.Series, contents: pd.Series) -> pd.Series:
    """Games that share a name and differ in content get a name each, so that they don't pair."""
    seen: dict[str, dict[str, int]] = defaultdict(dict)
    names = []
    for game, content in zip(games, contents, strict=True):
        version = seen[game].setdefault(content, len(seen[game]) + 1) if content else 1
        names.append(game if version == 1 else f"{game} (version {version})")
    return pd.Series(names, dtype=object)


def _values(row: Mapping[str, Any], columns: Iterable[str]) -> tuple:
    values = (row[column] for column in columns)
    return tuple(sys.intern(value) if isinstance(value, str) else value for value in values)


def _frame(rows: list[tuple], columns: Mapping[str, str]) -> pd.DataFrame:
    kinds = {**columns, "run": "object"}
    return pd.DataFrame(rows, columns=list(kinds), dtype=object).astype(kinds)
