"""Tables of each agent by itself: its results, its cost and its failures."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.episodes import COSTS
from twagents.analysis.outcomes import QUESTION_MEASURES, Figure, by_world, estimate, measured
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import ALL, Runs, per_result
from twagents.analysis.standings import Cost, Standing
from twagents.reader import CAUSES, VERSION

QUEST_CAUSES = {
    "not_seen": "never seen",
    "not_recalled": "not recalled",
    "stale": "outdated",
    "not_used": "recalled, not used",
    "guessed": "guessed",
    "crashed": "crashed",
    "undetermined": "undetermined",
}
"""Those of `CAUSES` that a quest can have, in words that fit a quest."""
LARGEST_TESTED = "the largest distance played"

_WHO = "agent remark control suite"
_WINS = "games episodes worlds wins win_rate win_low win_high"
_MEANS = "steps invalid_commands model_calls input_tokens output_tokens dollars"
_OF_A_CALL = "input_tokens output_tokens dollars seconds"
_PLAY = "progress rooms_reentered failed_again recipe_reread unread"


def answers(standings: Sequence[Standing]) -> pd.DataFrame:
    """The verdict's figures. With several budgets, the row of their mean has no cost."""
    rows = []
    for standing in (part for whole in standings for part in (whole, *whole.abilities)):
        for measure, figures in standing.figures.items():
            for agent, figure in figures.items():
                row = _who(agent, standing.suite) | {"block": 1 + (agent in standing.apart)}
                row.update(ability=standing.ability, measure=measure, source=agent.source(measure))
                only_budget = min(standing.budgets, default=agent.memory_tokens)
                parts: dict[Any, Figure] = {only_budget: figure}
                if len(standing.budgets) > 1:
                    parts = {None: figure}
                    parts |= {} if standing.ability else standing.by_budget[measure, agent.name]
                costs = {} if standing.ability else standing.costs[agent]
                for budget, own in parts.items():
                    cells = {"value": own.mean, "size": own.tasks, "memory_tokens": budget}
                    rows.append(row | cells | own._asdict() | costs.get(budget, Cost())._asdict())
    columns = "suite ability block agent remark control measure source value low high unknown size"
    return _table(rows, f"{columns} tokens dollars seconds games memory_tokens")


def recalled(runs: Runs, by: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each suite, value of the columns `by`, budget and agent."""
    keys, rows = ["suite", *by, "memory_tokens"], []
    for values, frame in runs.asked.groupby(keys):
        rivals: dict[tuple, list[tuple[dict[str, Any], frozenset]]] = defaultdict(list)
        for suite, agent, own in _by_suite_and_agent(runs.families, frame):
            read, answered = (estimate(measured(own, measure)) for measure in QUESTION_MEASURES)
            row = _who(agent, suite) | dict(zip(keys, values, strict=True)) | {"role": agent.role}
            row |= read.named("recalled", "recalled_low", "recalled_high")
            row |= answered.named("correct", "correct_low", "correct_high")
            row |= {
                "reader_version": VERSION,
                "games": own.game.nunique(),
                "histories": own.cluster.nunique(),
                "questions": own.recalled.count(),
                "unknown": read.unknown,
                "answered": own.correct.count(),
                "ungraded": answered.unknown,
                "f1": own.f1.mean(),
                "poor_judge": agent.has_poor_judge and own.judged.any(),
                **misstated(own),
                "chance": answered.chance,
                "abstained": own.abstained.astype(float).mean(),
                **recalled_text(own),
                "over_budget": own.over_budget.sum(),
                "crashed": own.game[own.status == "crashed"].nunique(),
            }
            rows.append(row)
            if not agent.control and read.tasks and not read.unclear:
                rivals[agent.group, agent.window].append((row, frozenset(own.game)))
        for peers in rivals.values():
            if len({games for _, games in peers}) == 1:
                shares = [row["recalled"] for row, _ in peers]
                for row, _ in peers:
                    row["rank"] = 1 + sum(share > row["recalled"] + 1e-9 for share in shares)
    return _table(
        rows,
        f"agent remark control role {' '.join(keys)} histories questions recalled recalled_low "
        "recalled_high unknown rank answered correct correct_low correct_high ungraded f1 "
        "poor_judge chance outdated invented abstained recalled_tokens evidence_share over_budget "
        "crashed reader_version games",
    )


def misstated(questions: pd.DataFrame) -> dict[str, float]:
    """The shares of replies that name a wrong answer, among those that are graded by names."""
    named = questions.misstated[(questions.graded_by == "engine") & questions.history]
    return {kind: (named == kind).astype(float).mean() for kind in ("outdated", "invented")}


def recalled_text(questions: pd.DataFrame) -> dict[str, float]:
    """The tokens recalled for a question, and the share of them that is evidence.

    The share is unknown for a memory that writes its own text, and for one that recalls nothing.
    """
    read = measured(questions, "recalled")
    known = read[read.evidence_tokens.notna()]
    tokens = 0 if estimate(read).unclear else known.recalled_tokens.sum()
    share = known.evidence_tokens.sum() / tokens if tokens else math.nan
    return {"recalled_tokens": questions.recalled_tokens.mean(), "evidence_share": share}


def summary(runs: Runs, *, by_suite: bool) -> pd.DataFrame:
    """Wins, scores and means per episode, on each agent's own games."""
    frames = _by_suite_and_agent(runs.agents, runs.games)
    if not by_suite:
        frames = (
            (ALL, own, runs.games[runs.games.agent == own.name]) for own in runs.agents.values()
        )
    rows = [
        _who(agent, suite)
        | _wins(games)
        | _figure(games, "normalised").named("score", "score_low", "score_high")
        | {"best_score": _figure(games, "normalised_best").mean, "not_played": agent.unplayed}
        | {column: per_result(games, column) for column in _MEANS.split()}
        | {"no_choice": (games.cause == "no_choice").sum()}
        | {"crashed": (games.status == "crashed").sum(), "errors": (games.status == "error").sum()}
        for suite, agent, games in frames
        # An agent with no trace yet has a row, unless the run is one of histories.
        if len(games) or not runs.has_histories
    ]
    columns = f"{_WHO} {_WINS} chance score score_low score_high best_score {_MEANS} no_choice"
    # The plan counts episodes by agent only.
    return _table(rows, f"{columns} crashed errors" + ("" if by_suite else " not_played"))


def costs(runs: Runs) -> pd.DataFrame:
    """A row for each agent and budget: what its episodes cost when asked at that budget alone."""
    rows = []
    for agent in runs.agents.values():
        spent = runs.spent[runs.spent.agent == agent.name]
        for budget, own in list(spent.groupby("memory_tokens")) or [(None, spent)]:
            stores = own.loc[own.result, ["store_items", "store_characters"]].astype(float)
            rows.append(
                _who(agent, ALL)
                | {"memory_tokens": budget, "episodes": own.result.sum(), **stores.mean()}
                | {"games": own.game[own.result].nunique()}
                | {column: per_result(own, column) for column in COSTS}
                | {name: per_result(own, name) for name in ("embedding_calls", "embedded_tokens")}
                | {"remembering_seconds": per_result(own, "remember_seconds")}
                | _percentiles("answer", agent.answer_seconds.get(budget, Counter()))
                | _percentiles("remember", agent.remember_seconds)
                | _percentiles("recall", agent.recall_seconds)
                | {"crashed": (own.status == "crashed").sum()}
                | {f"total_{name}": own[name].sum(skipna=False) for name in ("tokens", "dollars")}
            )
    return _table(
        rows,
        "agent remark control memory_tokens episodes tokens acting_tokens remembering_tokens "
        "dollars embedding_calls remember_median_seconds remember_p95_seconds "
        "recall_median_seconds recall_p95_seconds store_items store_characters crashed "
        "total_tokens total_dollars model_calls seconds remembering_dollars remembering_seconds "
        "answer_median_seconds answer_p95_seconds own_seconds embedding_seconds embedded_tokens "
        "games",
    )


def judges(runs: Runs) -> pd.DataFrame:
    """A row for each judged run: how its judge did in its check, and what all its calls cost."""
    rows = []
    for run in runs.each:
        if grades := run.grades:
            # A case that is both a reply and an answer of the check took one call.
            calls = pd.DataFrame({grade.case: dict(grade) for grade in grades.grades}.values())
            costs = calls.reindex(columns=_OF_A_CALL.split()).astype(float).sum(skipna=False)
            right, wrong = grades.right_rejected, grades.wrong_accepted
            rows.append(
                {"run": run.name, "judge": grades.judge, "passed": grades.passed}
                | {"right_rejected": right.made, "right": right.of}
                | {"wrong_accepted": wrong.made, "wrong": wrong.of}
                | dict(zip(["vague_accepted", "vague"], grades.vague_accepted, strict=True))
                | {"calls": len(calls), "tokens": costs.input_tokens + costs.output_tokens}
                | {"dollars": costs.dollars, "seconds": costs.seconds}
            )
    errors = "right_rejected right wrong_accepted wrong vague_accepted vague"
    return _table(rows, f"run judge passed {errors} calls tokens dollars seconds")


def causes(runs: Runs, *, by_budget: bool = False) -> pd.DataFrame:
    """For each agent, the causes of lost probes by suite, and of other misses by ability."""
    questions = runs.asked[runs.asked.history]
    questions = questions[questions.recalled.notna() | questions.correct.notna()]
    keys, rows = ["ability", "memory_tokens"] if by_budget else ["ability"], []
    parts = (runs.agents, _probes(runs)), (runs.families, questions), (runs.families, runs.sent)
    for agents, frame in parts:
        for suite, agent, whole in _by_suite_and_agent(agents, frame):
            for values, own in whole.groupby(keys):
                row = _who(agent, suite) | dict(zip(keys, values, strict=True))
                rows.append(row | _causes(own, CAUSES))
    columns = f"{_WHO} {' '.join(keys)} games episodes wins asked missed {' '.join(CAUSES)}"
    return _table(rows, columns)


def dials(runs: Runs, *, shared: bool = False) -> pd.DataFrame:
    """Win rates at each value of every option that varies within a suite.

    `shared` keeps to the agents that played several values, and the games that all these finished.
    """
    rows = []
    for suite, whole in runs.games[runs.games.won.notna()].groupby("suite"):
        for dial, values in option_values(whole).items():
            if len(set(values.values())) < 2:
                continue
            games = whole.assign(setting=whole.options.map(pd.Series(values, dtype=object)))
            if shared:
                games = games[games.groupby("agent").setting.transform("nunique") > 1]
                players = games.groupby("setting", sort=False).agent.transform("nunique")
                games = games[games.groupby("game").agent.transform("nunique") == players]
            for _, agent, own in _by_suite_and_agent(runs.agents, games):
                for value in sorted(set(own.setting.dropna()), key=numbers_first):
                    row = _who(agent, suite) | {"dial": dial, "value": value}
                    rows.append(row | _wins(own[own.setting == value]))
    table = _table(rows, f"{_WHO} dial value {_WINS} chance")
    return table.assign(value=pd.Series([row["value"] for row in rows], dtype=object))


def option_values(games: pd.DataFrame) -> dict[str, dict[str, float | str]]:
    """For each option, its value under each text of the `options` column."""
    values: dict[str, dict[str, float | str]] = {}
    for text in games.options.unique():
        for option, value in json.loads(text).items():
            plain = isinstance(value, int | float | str) and not isinstance(value, bool)
            values.setdefault(option, {})[text] = value if plain else json.dumps(value)
    return dict(sorted(values.items()))


def numbers_first(value: float | str) -> tuple[bool, float | str]:
    """Sorts the values of a dial, which may be numbers and words."""
    return isinstance(value, str), value


def headlines(runs: Runs, standings: Sequence[Standing]) -> pd.DataFrame:
    """For each memory and probe, the share of the gap that it closes, and its horizon."""
    probes, rows = _probes(runs), []
    for standing in (standing for standing in standings if not standing.history):
        group = standing.agents[0].group
        games = probes[(probes.suite == standing.suite) & (probes.group == group)]
        frames = {agent: own for _, agent, own in _by_suite_and_agent(runs.agents, games)}
        for agent, own in frames.items():
            if agent.role in ("baseline", "ceiling") or own.model.isna().all():
                continue
            row = _who(agent, standing.suite) | {"games": own.game.nunique()}
            if reason := standing.limit("win_rate"):
                rows.append(row | {"gap_note": reason, "horizon_note": reason})
            else:
                rows.append(row | _gap(agent, frames) | _horizon(own))
    return _table(rows, f"{_WHO} gap_closed gap_low gap_high gap_note horizon horizon_note games")


def _gap(agent: RecordedAgent, frames: dict[RecordedAgent, pd.DataFrame]) -> dict[str, Any]:
    sides = [frames[agent].groupby("game")]
    for name, ends in (
        ("baseline", [other for other in frames if other.role == "baseline"]),
        ("oracle_memory", [other for other in frames if other.oracle]),
    ):
        if not ends:
            return {"gap_note": f"needs {name}"}
        sides.append(frames[min(ends, key=lambda end: end.run is not agent.run)].groupby("game"))
    wins = pd.concat([side.won.mean() for side in sides], axis=1, join="inner")
    # Where one agent played as a series what another played apart, the series is the sample.
    worlds = min((side.cluster.first()[wins.index] for side in sides), key=pd.Series.nunique)
    share = statistics.share_of_gap(*wins.groupby(worlds).mean().to_numpy().T)
    if share is statistics.UNDEFINED:
        return {"gap_note": "no gap is established"}
    return {"gap_closed": share.mean, "gap_low": share.low, "gap_high": share.high, "gap_note": ""}


def _horizon(games: pd.DataFrame) -> dict[str, Any]:
    dial = option_values(games).get("distance", {})
    p_values = {
        float(distance): statistics.p_above(by_world(own, "won"), by_world(own, "chance").mean())
        for distance, own in games.groupby(pd.to_numeric(games.options.map(dial), errors="coerce"))
    }
    if not p_values:
        return {"horizon_note": "no distance dial"}
    # Uncorrected, a memory at chance would sooner or later pass at one of many distances.
    adjusted = zip(p_values, statistics.holm(list(p_values.values())), strict=True)
    if not (beaten := [distance for distance, p in adjusted if p < statistics.ALPHA]):
        return {"horizon_note": "not shown to beat chance"}
    horizon = max(beaten)
    return {"horizon": horizon, "horizon_note": LARGEST_TESTED if horizon == max(p_values) else ""}


def play(runs: Runs) -> pd.DataFrame:
    """For each suite of free play, on the games that all its agents played."""
    rows = []
    for suite, agent, games in _free_play(runs):
        # A game that was not won counts as all the steps allowed, or losing early would look quick.
        most = max(agent.conditions.shared.get("max_steps") or 0, games.steps.max(), 1)
        steps = _figure(games.assign(share=games.steps.where(games.won == 1, most) / most), "share")
        row = _who(agent, suite) | _wins(games)
        shares = steps.named("steps", "steps_low", "steps_high")
        row |= {column: most * share for column, share in shares.items()}
        if len(won := games[(games.won == 1) & games.walkthrough_steps.notna()]):
            row["steps_ratio"] = won.steps.sum() / won.walkthrough_steps.sum()
        rows.append(row | {name: pd.Series(by_world(games, name)).mean() for name in _PLAY.split()})
    return _table(rows, f"{_WHO} {_WINS} steps steps_low steps_high steps_ratio {_PLAY}")


def play_causes(runs: Runs) -> pd.DataFrame:
    """No rows for a suite in which no quest has a cause."""
    rows = [
        _who(agent, suite) | _causes(own, QUEST_CAUSES) for suite, agent, own in _free_play(runs)
    ]
    failed = {row["suite"] for row in rows if row["missed"]}
    rows = [row for row in rows if row["suite"] in failed]
    return _table(rows, f"{_WHO} games episodes wins {' '.join(QUEST_CAUSES)}")


_Frames = Iterator[tuple[str, RecordedAgent, pd.DataFrame]]


def _probes(runs: Runs) -> pd.DataFrame:
    return runs.games[runs.games.won.notna() & runs.games.chance.notna()]


def _free_play(runs: Runs) -> _Frames:
    games = runs.shared
    free = games[(games["mode"] == "free") & games.won.notna() & games.chance.isna()]
    return _by_suite_and_agent(runs.agents, free)


def _by_suite_and_agent(agents: dict[str, RecordedAgent], frame: pd.DataFrame) -> _Frames:
    for suite, rows in frame.groupby("suite"):
        frames = dict(list(rows.groupby("agent")))
        yield from ((str(suite), agents[name], frames[name]) for name in agents if name in frames)


def _table(rows: list[dict[str, Any]], columns: str) -> pd.DataFrame:
    """A cell that its row lacks is unknown."""
    table = pd.DataFrame(rows, columns=columns.split())
    return table.astype(dict.fromkeys({"memory_tokens", "rank", "wins"} & set(table), "Int64"))


def _who(agent: RecordedAgent, suite: str) -> dict[str, Any]:
    return {"agent": agent.name, "remark": agent.remark, "control": agent.control, "suite": suite}


def _figure(games: pd.DataFrame, column: str) -> Figure:
    return estimate(measured(games, "win_rate", column))


def _wins(games: pd.DataFrame) -> dict[str, Any]:
    figure = _figure(games, "won")
    counts = {"episodes": games.won.count(), "worlds": figure.worlds, "wins": int(games.won.sum())}
    counts["games"] = figure.games
    return counts | figure.named("win_rate", "win_low", "win_high") | {"chance": figure.chance}


def _causes(rows: pd.DataFrame, names: Iterable[str]) -> dict[str, Any]:
    counts = Counter(rows.cause.dropna())
    wins = int(rows.won.sum()) if "won" in rows else None
    row = {"episodes": rows.episode.nunique(), "wins": wins, "asked": len(rows)}
    row["games"] = rows.game.nunique()
    return row | {"missed": counts.total()} | {name: counts[name] for name in names}


def _percentiles(name: str, tally: Counter[float]) -> dict[str, float]:
    if not tally:
        return {}
    weights = list(tally.values())
    median, p95 = np.quantile(list(tally), [0.5, 0.95], weights=weights, method="inverted_cdf")
    return {f"{name}_median_seconds": median, f"{name}_p95_seconds": p95}
