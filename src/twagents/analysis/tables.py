"""The tables as people read them: headed in words, with each cell as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from twagents.analysis import quests, wording
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.headlines import LARGEST_TESTED
from twagents.analysis.recalled import unclear
from twagents.analysis.runs import Runs
from twagents.analysis.wording import NOTHING, amount, duration, percent, with_interval

_Cells = dict[str, Callable[[Any], str]]
_OF_PLAY = ("play", "play_causes")
_WORDS = frozenset(
    {"Agent", "Suite", "Ahead", "Behind", "Measure", "Finding", "Dial", "Ability", "Wording"}
)


@dataclass(frozen=True)
class Table:
    numbers: pd.DataFrame
    headings: list[str]
    rows: list[list[str]]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is aligned to the right."""
        return [heading not in _WORDS for heading in self.headings]

    def by_suite(self) -> Iterator[tuple[str, "Table"]]:
        """A table whose first column is the suite, as one table for each."""
        for suite in dict.fromkeys(row[0] for row in self.rows):
            rows = [row[1:] for row in self.rows if row[0] == suite]
            yield suite, Table(self.numbers[self.numbers.suite == suite], self.headings[1:], rows)


def readable(runs: Runs, name: str, numbers: pd.DataFrame) -> Table:
    """`name` is that of the exported file, such as `summary` or `summary_by_suite`."""

    if name.startswith("recalled") and name != "recalled_comparisons":
        return _by_budget(runs, numbers)

    def title(agent: str) -> str:
        return (runs.agents.get(agent) or runs.families[agent]).title

    kind = name.removesuffix("_by_suite").removeprefix("shared_")
    cells: _Cells = {}
    if kind != name or kind in ("headlines", "causes", "dials", "recalled_comparisons", *_OF_PLAY):
        cells["Suite"] = lambda row: row.suite
    if kind.endswith("comparisons"):
        cells |= {"Ahead": lambda row: title(row.agent), "Behind": lambda row: title(row.other)}
    else:
        cells["Agent"] = lambda row: title(row.agent)
    cells |= _LAYOUTS[kind](numbers)
    rows = [[cell(row) for cell in cells.values()] for row in numbers.itertuples()]
    return Table(numbers, list(cells), rows)


def _by_budget(runs: Runs, numbers: pd.DataFrame) -> Table:
    """A table of `recalled` with a column for each budget, and a line for each measure."""
    keys = {"Suite": numbers.suite}
    if "ability" in numbers:
        keys["Ability"] = numbers.ability
    if "reworded" in numbers:
        keys["Wording"] = numbers.reworded.map({True: "reworded", False: "not reworded"})
    budgets, lines = sorted(set(numbers.memory_tokens)), []
    for values, frame in numbers.groupby(list(keys.values())):
        for name, agent in runs.families.items():
            own = {row.memory_tokens: row for row in frame.itertuples() if row.agent == name}
            title = agent.title_with_role
            for measure, cell in _MEASURES.items():
                shares = [getattr(row, measure) for row in own.values()]
                if any(share > 0 or (share == 0 and measure != "unknown") for share in shares):
                    cells = [cell(own[at]) if at in own else NOTHING for at in budgets]
                    lines.append([*values, title, measure, *cells])
    return Table(numbers, [*keys, "Agent", "Measure", *(f"{at:,} tokens" for at in budgets)], lines)


def _recalled(row: Any) -> str:
    if unclear(row.unknown):
        return wording.share_range(row.recalled, row.unknown)
    return with_interval(row.recalled, row.recalled_low, row.recalled_high)


_MEASURES: _Cells = {
    "recalled": _recalled,
    "unknown": lambda row: percent(row.unknown),
    "correct": lambda row: with_interval(row.correct, row.correct_low, row.correct_high),
}


def _count(column: str) -> Callable[[Any], str]:
    return lambda row: amount(getattr(row, column), NOTHING)


def _mean(column: str, style: Callable[[float], str] = amount) -> Callable[[Any], str]:
    return lambda row: style(getattr(row, column)) if row.episodes else NOTHING


def _won(numbers: pd.DataFrame) -> _Cells:
    cells: _Cells = {"Won": lambda row: f"{row.wins:,}/{row.episodes:,}"}
    if (numbers.worlds != numbers.episodes).any():
        cells["Worlds"] = _count("worlds")
    cells["Win rate (95%)"] = lambda row: with_interval(row.win_rate, row.win_low, row.win_high)
    if numbers.chance.notna().any():
        cells["Chance"] = lambda row: percent(row.chance)
    return cells


def _summary(numbers: pd.DataFrame) -> _Cells:
    cells = _won(numbers)
    cells["Score (95%)"] = lambda row: with_interval(row.score, row.score_low, row.score_high)
    if (numbers.best_score > numbers.score).any():
        cells["Best score"] = lambda row: percent(row.best_score)
    cells |= {
        "Steps": _mean("steps"),
        "Invalid": _mean("invalid_commands"),
        "Calls": _mean("model_calls"),
        "Tokens in": _mean("input_tokens"),
        "Tokens out": _mean("output_tokens"),
    }
    if (numbers.dollars > 0).any():
        cells["Dollars"] = _mean("dollars", wording.dollars)
    cells |= {"No choice": _count("no_choice"), "Crashed": _count("crashed")}
    cells["Errors"] = _count("errors")
    if "not_played" in numbers and numbers.not_played.any():
        cells["Not played"] = _count("not_played")
    return cells


def _comparisons(numbers: pd.DataFrame) -> _Cells:
    def difference(row: Any) -> str:
        return wording.points_with_interval(row.difference, row.low, row.high)

    return {
        "Measure": lambda row: row.measure.replace("_", " "),
        "Points (95%)": difference,
        "p (Holm)": lambda row: wording.p_value(row.p_holm),
        "Finding": lambda row: row.finding,
        "More games": _count("more_games"),
        "Paired": _count("games"),
        "Unpaired": _count("unpaired"),
    }


def _recalled_comparisons(numbers: pd.DataFrame) -> _Cells:
    def budget(row: Any) -> str:
        both = dict.fromkeys([row.memory_tokens, row.other_memory_tokens])
        return " against ".join(f"{tokens:,}" for tokens in both)

    cells = _comparisons(numbers) | {"Paired": _count("questions")}
    del cells["More games"]
    return {"Tokens": budget} | cells | {"Histories": _count("histories")}


def _headlines(numbers: pd.DataFrame) -> _Cells:
    def gap(row: Any) -> str:
        if pd.isna(row.gap_closed):
            return f"undefined: {row.gap_note}"
        return with_interval(row.gap_closed, row.gap_low, row.gap_high)

    def horizon(row: Any) -> str:
        if pd.isna(row.horizon):
            return f"undefined: {row.horizon_note}"
        least = "at least " if row.horizon_note == LARGEST_TESTED else ""
        return least + wording.counted(row.horizon, "step")

    return {"Gap closed (95%)": gap, "Horizon": horizon}


def _costs(numbers: pd.DataFrame) -> _Cells:
    def times(name: str) -> Callable[[Any], str]:
        def cell(row: Any) -> str:
            both = [getattr(row, f"{name}_{at}_seconds") for at in ("median", "p95")]
            return NOTHING if pd.isna(both[0]) else " / ".join(map(duration, both))

        return cell

    cells = {"Seconds": _mean("seconds"), "Calls": _mean("model_calls"), "Tokens": _mean("tokens")}
    cells["Acting tokens"] = _mean("acting_tokens")
    cells["Remembering tokens"] = _mean("remembering_tokens")
    if (numbers.total_dollars > 0).any():
        cells["Dollars"] = _mean("dollars", wording.dollars)
        cells["Dollars in all"] = lambda row: wording.dollars(row.total_dollars)
    return cells | {
        "Embedding calls": _mean("embedding_calls"),
        "Remember (median / p95)": times("remember"),
        "Recall (median / p95)": times("recall"),
        "Stored items": _count("store_items"),
        "Stored characters": _count("store_characters"),
        "Crashed": _count("crashed"),
    }


def _causes(numbers: pd.DataFrame) -> _Cells:
    cells: _Cells = {"Won": lambda row: f"{row.wins:,}/{row.episodes:,}"}
    found = [cause for cause in CAUSES if numbers[cause].any()]
    return cells | {CAUSES[cause].capitalize(): _count(cause) for cause in found}


def _dials(numbers: pd.DataFrame) -> _Cells:
    return {"Dial": lambda row: row.dial, "Value": lambda row: str(row.value)} | _won(numbers)


def _play(numbers: pd.DataFrame) -> _Cells:
    cells: _Cells = {
        "Win rate (95%)": lambda row: with_interval(row.win_rate, row.win_low, row.win_high),
        "Steps (95%)": lambda row: (
            f"{row.steps:.0f} ({row.steps_low:.0f}\N{EN DASH}{row.steps_high:.0f})"
        ),
        "Times the walkthrough": _count("steps_ratio"),
        "Progress": lambda row: percent(row.progress),
        "Rooms entered again": _count("rooms_reentered"),
        "Failed commands sent again": _count("failed_again"),
    }
    if numbers.recipe_reread.notna().any():
        cells["Recipe read again"] = _count("recipe_reread")
    if numbers.unread.notna().any():
        cells["Recalled text unread"] = lambda row: percent(row.unread)
    return cells


def _play_causes(numbers: pd.DataFrame) -> _Cells:
    cells: _Cells = {"Won": lambda row: f"{row.wins:,}/{row.episodes:,}"}
    found = {cause: words for cause, words in quests.CAUSES.items() if numbers[cause].any()}
    return cells | {words.capitalize(): _count(cause) for cause, words in found.items()}


_LAYOUTS = {
    "play": _play,
    "play_causes": _play_causes,
    "summary": _summary,
    "comparisons": _comparisons,
    "recalled_comparisons": _recalled_comparisons,
    "headlines": _headlines,
    "costs": _costs,
    "causes": _causes,
    "dials": _dials,
}
