"""The tables as people read them: headed in words, with each cell as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from twagents.analysis import quests, wording
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.headlines import LARGEST_TESTED
from twagents.analysis.recalled import share_text
from twagents.analysis.runs import ALL, Runs
from twagents.analysis.summary import option_values
from twagents.analysis.topics import Figure
from twagents.analysis.wording import NOTHING, amount, duration, percent, with_interval

_Cells = dict[str, Callable[[Any], str]]
_BY_SUITE: tuple[str, ...] = ("headlines", "causes", "dials", "play", "play_causes", "answers")
_BY_SUITE += ("recalled_comparisons", "score_comparisons")
_WORDS = frozenset(
    {"Agent", "Suite", "Ahead", "Behind", "Measure", "Finding", "Dial", "Ability", "Wording"}
    | {"Against", "On", "By"}
)


@dataclass(frozen=True)
class Table:
    numbers: pd.DataFrame
    headings: list[str]
    rows: list[list[str]]
    links: dict[tuple[int, int], dict[str, Any]] = field(default_factory=dict)
    """By row and column, the viewer's filters that list what stands behind a cell."""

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
        return (
            known.title if (known := runs.agents.get(agent) or runs.families.get(agent)) else agent
        )

    kind = name.removesuffix("_by_suite")
    cells: _Cells = {}
    if kind != name or kind in _BY_SUITE:
        cells["Suite"] = lambda row: row.suite
    if "ability" in numbers and numbers.ability.any():
        cells["Ability"] = lambda row: row.ability or "all"
    if kind.endswith("comparisons"):
        cells |= {"Ahead": lambda row: title(row.agent), "Behind": lambda row: title(row.other)}
    elif kind == "primary":
        cells["Agent"] = lambda row: wording.at_budget(title(row.agent), row.memory_tokens)
        cells["Against"] = lambda row: wording.at_budget(title(row.other), row.other_memory_tokens)
    else:
        cells["Agent"] = lambda row: title(row.agent)
    cells |= _LAYOUTS[kind](numbers)
    rows = [[cell(row) for cell in cells.values()] for row in numbers.itertuples()]
    return Table(numbers, list(cells), rows, dict(_links(runs, kind, numbers, list(cells))))


def _links(
    runs: Runs, kind: str, numbers: pd.DataFrame, headings: list[str]
) -> Iterator[tuple[tuple[int, int], dict[str, Any]]]:
    if kind not in ("summary", "causes", "dials", "play", "play_causes"):
        return
    narrower: dict[str, dict[str, str]] = {"Won": {}, "Win rate (95%)": {}, "Score (95%)": {}}
    narrower |= {text.capitalize(): {"cause": cause} for cause, text in CAUSES.items()}
    narrower |= {text.capitalize(): {"cause": cause} for cause, text in quests.CAUSES.items()}
    narrower |= {"No choice": {"cause": "no_choice"}, "Errors": {"outcome": "error"}}
    narrower |= {"Crashed": {"outcome": "crashed"}}
    for place, row in enumerate(numbers.itertuples()):
        link = {"agent": row.agent, "suite": "" if row.suite == ALL else row.suite}
        if kind == "dials":
            games = runs.finished[runs.finished.suite == row.suite]
            values = games.options.map(option_values(games)[row.dial])
            link["games"] = frozenset(games.game[values == row.value])
        for column, heading in enumerate(headings):
            if heading in narrower:
                yield (place, column), link | narrower[heading]


def _by_budget(runs: Runs, numbers: pd.DataFrame) -> Table:
    """A table of `recalled` with a column for each budget, and a line for each measure."""
    keys = {"Suite": numbers.suite}
    if "ability" in numbers:
        keys["Ability"] = numbers.ability
    if "reworded" in numbers:
        keys["Wording"] = numbers.reworded.map({True: "reworded", False: "not reworded"})
    budgets, links = sorted(set(numbers.memory_tokens)), {}
    lines: list[list[str]] = []
    for values, frame in numbers.groupby(list(keys.values())):
        rows = list(frame.itertuples())
        link = {key.lower(): value for key, value in zip(keys, values, strict=True)}
        for name, agent in runs.families.items():
            own = {row.memory_tokens: row for row in rows if row.agent == name}
            title = agent.title_with_role
            for measure, cell in _MEASURES.items():
                shares = [getattr(row, measure) for row in own.values()]
                if any(share > 0 or (share == 0 and measure != "unknown") for share in shares):
                    cells = [cell(own[at]) if at in own else NOTHING for at in budgets]
                    for column, budget in enumerate(budgets, len(keys) + 2):
                        filters = {"list": "questions", "agent": name, "budget": budget}
                        links[len(lines), column] = link | filters
                    lines.append([*values, title, measure, *cells])
    headings = [*keys, "Agent", "Measure", *(f"{at:,} tokens" for at in budgets)]
    return Table(numbers, headings, lines, links)


def _recalled(row: Any) -> str:
    return share_text(row.recalled, row.recalled_low, row.recalled_high, row.unknown)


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

    return {"Tokens": budget} | _score_comparisons(numbers)


def _score_comparisons(numbers: pd.DataFrame) -> _Cells:
    cells = _comparisons(numbers) | {"Paired": _count("questions")}
    del cells["More games"]
    return cells | {"Histories": _count("histories")}


def _primary(numbers: pd.DataFrame) -> _Cells:
    cells = _comparisons(numbers) | {"Paired": _count("paired")}
    del cells["More games"]
    return {"On": lambda row: row.on} | cells


def _answers(numbers: pd.DataFrame) -> _Cells:
    def share(row: Any) -> str:
        return Figure(row.value, row.low, row.high, row.size, row.unknown).with_interval

    cells: _Cells = {"Block": _count("block")} if (numbers.block > 1).any() else {}
    cells["Measure"] = lambda row: row.measure.replace("_", " ")
    cells |= {"By": lambda row: row.source, "Share (95%)": share, "Of": _count("size")}
    return cells | {"Tokens": _count("tokens"), "Seconds": _count("seconds")}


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
    "answers": _answers,
    "primary": _primary,
    "score_comparisons": _score_comparisons,
    "summary": _summary,
    "comparisons": _comparisons,
    "recalled_comparisons": _recalled_comparisons,
    "headlines": _headlines,
    "costs": _costs,
    "causes": _causes,
    "dials": _dials,
}
