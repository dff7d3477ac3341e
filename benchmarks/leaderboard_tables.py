"""The leaderboard's tables, each under the name that a page asks for."""

from collections.abc import Callable

import leaderboard_scores as scores
import pandas as pd
from leaderboard_board import OURS, Entry, entries, leads, readers

from twagents.analysis.outcomes import ESTABLISHED, Pair, Side, compare, estimate, measured
from twagents.benchmark import HOUSE_1
from twagents.report import wording
from twagents.report.wording import NOTHING, amount, duration, percent

FREE_PLAY = scores.FOLDER.with_name("free_play.csv")
BESIDE = {"small": "`small`", "fresh": "Fresh seed", "locomo": "LoCoMo"}
SLOW_SECONDS = 120
"""A memory that takes longer over one history is too slow for the next tier."""

Row = dict[str, str]


def headline() -> str:
    def shares(chosen: Callable[[Entry], bool]) -> list[str]:
        spans = []
        for data in ("small", "locomo"):
            means = [
                entry.score(data).mean
                for entry in entries()
                if chosen(entry) and data in entry.stored
            ]
            spans.append(" to ".join(dict.fromkeys([percent(min(means)), percent(max(means))])))
        return spans

    ours, recent = (
        shares(lambda entry: entry.label == OURS),
        shares(lambda entry: entry.label == "recent"),
    )
    others = shares(lambda entry: not entry.control and entry.label != OURS)
    return (
        f"`{OURS}`, our own memory, recalls the evidence for {ours[0]} of `house-1`'s questions "
        f"and {ours[1]} of LoCoMo's.\nThe other memories reach {others[0]}, and {others[1]}. "
        f"Keeping only the latest steps gives {recent[0]} and {recent[1]}."
    )


def board() -> list[Row]:
    columns = BESIDE | {"medium": "`medium`", "large": "`large`"}
    return [
        {"Memory": _name(entry)}
        | {title: _score(entry, data) for data, title in columns.items()}
        | {"Reader": readers([entry])}
        for entry in entries()
    ]


def budgets() -> list[Row]:
    return [
        {"Memory": f"`{entry.label}`"}
        | {
            f"{BESIDE[data]} {budget:,}": _score(entry, data, memory_tokens=budget)
            for data in ("small", "locomo")
            for budget in HOUSE_1.budgets
        }
        for entry in _memories()
    ]


def abilities() -> list[Row]:
    return [
        {"Memory": f"`{entry.label}`"}
        | {
            f"`{ability}`": _score(entry, "small", ability=ability)
            for ability in entry.stored["small"]["verdicts"]
        }
        for entry in _memories()
    ]


def lead() -> list[Row]:
    [ours] = (entry for entry in entries() if entry.label == OURS)
    others = [entry for entry in _memories() if entry is not ours]
    rows = {other.label: {"Against": f"`{other.label}`"} for other in others}
    for data, title in BESIDE.items():
        found = leads(ours, 512, [other for other in others if data in other.stored], 2048, data)
        for label, row in rows.items():
            row[title] = NOTHING
            if label in found.index and pd.notna(found.p[label]):
                points = wording.points_with_interval(
                    *found.loc[label, ["difference", "low", "high"]]
                )
                row[title] = f"**{points}**" if found.finding[label] == ESTABLISHED else points
    return list(rows.values())


def costs() -> list[Row]:
    rows = []
    for entry in _memories():
        small = entry.stored["small"]
        tier = _longest_tier(entry)
        size = small["store_characters"]
        rows.append(
            {
                "Memory": f"`{entry.label}`",
                "Remember": duration(small["remember_seconds"]),
                "Recall": duration(small["recall_seconds"]),
                "Characters held": NOTHING if size is None else amount(size),
                "Longest tier": f"`{tier}`",
                "Remember there": duration(entry.stored[tier]["remember_seconds"]),
                "Recall there": duration(entry.stored[tier]["recall_seconds"]),
                "A history there": duration(entry.stored[tier]["history_seconds"]),
            }
        )
    return rows


def free_play() -> list[Row]:
    """The rule player's games, which benchmarks/quests.py stores."""
    games, by_label = pd.read_csv(FREE_PLAY), {entry.label: entry for entry in entries()}
    games = games.assign(
        task=games.game, cluster=games.game, label=games.agent, cell="", chance=None
    )
    games = measured(games.astype({"won": float, "chance": float}), "win_rate", "won")
    rows = []
    for (suite, agent, budget), own in games.groupby(
        ["suite", "agent", "memory_tokens"], sort=False, dropna=False
    ):
        floor = games[(games.suite == suite) & (games.agent == "baseline")]
        added = compare([Pair(Side(own), Side(floor))]).loc[0, ["difference", "low", "high"]]
        house = (
            None if pd.isna(budget) else by_label[agent].score("small", memory_tokens=budget).mean
        )
        rows.append(
            {
                "Game": f"`{suite}`",
                "Agent": f"`{agent}`" + ("" if pd.isna(budget) else f" at {budget:,.0f}"),
                "Won": wording.share(estimate(own)),
                "Points added": NOTHING
                if agent == "baseline"
                else wording.points_with_interval(*added),
                "Steps": f"{own.steps.mean():.0f}",
                "`house-1`": percent(house),
            }
        )
    return rows


def _memories() -> list[Entry]:
    return [entry for entry in entries() if not entry.control]


def _name(entry: Entry) -> str:
    return f"`{entry.label}` ({entry.note})" if entry.note else f"`{entry.label}`"


def _score(entry: Entry, data: str, **only: object) -> str:
    if data not in entry.stored:
        return _why_missing(entry, data)
    score = wording.share(entry.score(data, **only))
    crashes = entry.stored[data]["crashes"]
    return f"{score}, {crashes} crashed" if crashes else score


def _why_missing(entry: Entry, data: str) -> str:
    tier = _longest_tier(entry)
    seconds = entry.stored[tier]["history_seconds"]
    if data in HOUSE_1.tiers and seconds > SLOW_SECONDS:
        return f"too slow: {duration(seconds)} a `{tier}` history"
    return "not run"


def _longest_tier(entry: Entry) -> str:
    return next(tier for tier in reversed(list(HOUSE_1.tiers)) if tier in entry.stored)


TABLES: dict[str, Callable[[], list[Row] | str]] = {
    table.__name__: table for table in (headline, board, budgets, abilities, lead, costs, free_play)
}
