"""The tables as people read them: headed in words, with each cell as text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from twagents.analysis.outcomes import UNCLEAR, Figure
from twagents.analysis.runs import ALL, Runs
from twagents.analysis.tables import LARGEST_TESTED, QUEST_CAUSES, option_values
from twagents.reader import CAUSES
from twagents.report import wording
from twagents.report.wording import NOTHING, amount, duration, percent, with_interval

Link = dict[str, Any]
"""The viewer's filters that list the episodes or questions behind a number."""
_WORDS = {"Agent", "Suite", "Ahead", "Behind", "Measure", "Finding", "Dial", "Ability", "Wording"}
_WORDS |= {"Against", "On", "By", "Run", "Judge"}
_WORDS |= {"Before", "After", "Compares", "Change", "Cause of the miss", "Task"}
_WORDS |= {"Question", "Errand", "Game"}


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    links: dict[tuple[int, int], Link] = field(default_factory=dict)
    """By row and column."""

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is aligned to the right."""
        return [heading not in _WORDS for heading in self.headings]

    def only(self, headings: Sequence[str]) -> "Table":
        """Those of these columns that it has."""
        places = [place for place, heading in enumerate(self.headings) if heading in headings]
        kept, *rows = ([row[place] for place in places] for row in (self.headings, *self.rows))
        return Table(kept, rows)

    def as_text(self) -> str:
        lines = [self.headings, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        formats = [
            f"{{:{'>' if right else '<'}{width}}}"
            for width, right in zip(widths, self.numeric, strict=True)
        ]
        return "\n".join("  ".join(formats).format(*line).rstrip() for line in lines)


def _count(count: float) -> str:
    return amount(count, NOTHING)


def _share(mean: float, low: float, high: float, unknown: float) -> str:
    return wording.share(Figure(mean, low, high, unknown))


def _gap(mean: float, low: float, high: float, note: str) -> str:
    return f"undefined: {note}" if note else with_interval(mean, low, high)


def _horizon(steps: float, note: str) -> str:
    if pd.isna(steps):
        return f"undefined: {note}"
    return ("at least " if note == LARGEST_TESTED else "") + wording.counted(steps, "step")


def _times(median: float, p95: float) -> str:
    return NOTHING if pd.isna(median) else f"{duration(median)} / {duration(p95)}"


def _budgets(*both: int) -> str:
    return " against ".join(f"{tokens:,}" for tokens in dict.fromkeys(both))


def _mean(column: str, style: Callable[[float], str] = amount) -> tuple:
    return lambda mean, episodes: style(mean) if episodes else NOTHING, column, "episodes"


def errors(made: int, of: int) -> str:
    return f"{percent(made / of)} ({made} of {of})" if of else NOTHING


def _change(mean: float, low: float, high: float, finding: str) -> str:
    return NOTHING if finding == UNCLEAR else wording.points_with_interval(mean, low, high)


def _won(wins: float, episodes: int) -> str:
    return NOTHING if pd.isna(wins) else f"{wins:,}/{episodes:,}"


_CELLS: dict[str, tuple] = {
    "Suite": (str, "suite"),
    "Ability": (lambda ability: ability or "all", "ability"),
    "Block": (_count, "block"),
    "Budget": (lambda tokens: amount(tokens, "all"), "memory_tokens"),
    "Budgets": (_budgets, "memory_tokens", "other_memory_tokens"),
    "On": (str, "on"),
    "By": (str, "source"),
    "Dial": (str, "dial"),
    "Value": (str, "value"),
    "Measure": (lambda measure: measure.replace("_", " "), "measure"),
    "Won": (_won, "wins", "episodes"),
    "Missed": (_won, "missed", "asked"),
    "Games": (_count, "games"),
    "Episodes": (_count, "episodes"),
    "Worlds": (_count, "worlds"),
    "Histories": (_count, "histories"),
    "Questions": (_count, "questions"),
    "Of": (_count, "size"),
    "Share (95%)": (_share, "value", "low", "high", "unknown"),
    "Win rate (95%)": (with_interval, "win_rate", "win_low", "win_high"),
    "Score (95%)": (with_interval, "score", "score_low", "score_high"),
    "Best score": (percent, "best_score"),
    "Chance": (percent, "chance"),
    "Points (95%)": (wording.points_with_interval, "difference", "low", "high"),
    "Before": (str, "before"),
    "After": (str, "after"),
    "Compares": (str, "compares"),
    "Change": (str, "change"),
    "Cause of the miss": (lambda cause: CAUSES.get(cause, NOTHING), "cause"),
    "Game": (str, "game"),
    "Repeat": (str, "repeat"),
    "Task": (str, "text"),
    "Out of": (_count, "of"),
    "Gained": (_count, "gained"),
    "Lost": (_count, "lost"),
    "Unknown": (_count, "unknown"),
    "Change (95%)": (_change, "difference", "low", "high", "finding"),
    "p (Holm)": (wording.p_value, "p_holm"),
    "Finding": (str, "finding"),
    "More games": (_count, "more_games"),
    "Paired": (_count, "paired"),
    "Unpaired": (_count, "unpaired"),
    "Gap closed (95%)": (_gap, "gap_closed", "gap_low", "gap_high", "gap_note"),
    "Horizon": (_horizon, "horizon", "horizon_note"),
    "Steps": _mean("steps"),
    "Invalid": _mean("invalid_commands"),
    "Calls": _mean("model_calls"),
    "Tokens in": _mean("input_tokens"),
    "Tokens out": _mean("output_tokens"),
    "Tokens": _mean("tokens"),
    "Acting tokens": _mean("acting_tokens"),
    "Remembering tokens": _mean("remembering_tokens"),
    "Seconds": _mean("seconds"),
    "Dollars": _mean("dollars", wording.dollars),
    "Embedding calls": _mean("embedding_calls"),
    "Embedded tokens": _mean("embedded_tokens"),
    "Own time": _mean("own_seconds", duration),
    "Embedder's time": _mean("embedding_seconds", duration),
    "Dollars in all": (wording.dollars, "total_dollars"),
    "Tokens a game": (_count, "tokens"),
    "Seconds a game": (_count, "seconds"),
    "Remember (median / p95)": (_times, "remember_median_seconds", "remember_p95_seconds"),
    "Recall (median / p95)": (_times, "recall_median_seconds", "recall_p95_seconds"),
    "Answer (median / p95)": (_times, "answer_median_seconds", "answer_p95_seconds"),
    "Remembering dollars": _mean("remembering_dollars", wording.dollars),
    "Remembering time": _mean("remembering_seconds", duration),
    "Run": (str, "run"),
    "Judge": (str, "judge"),
    "Right answers rejected": (errors, "right_rejected", "right"),
    "Wrong answers accepted": (errors, "wrong_accepted", "wrong"),
    "Vague ones accepted": (errors, "vague_accepted", "vague"),
    "Passed": (lambda passed: "yes" if passed else "no", "passed"),
    "Judge's calls": (_count, "calls"),
    "Judge's tokens": (amount, "tokens"),
    "Judge's dollars": (wording.dollars, "dollars"),
    "Stored items": (_count, "store_items"),
    "Stored characters": (_count, "store_characters"),
    "No choice": (_count, "no_choice"),
    "Crashed": (_count, "crashed"),
    "Errors": (_count, "errors"),
    "Not played": (_count, "not_played"),
    "Steps (95%)": ("{:.0f} ({:.0f}\N{EN DASH}{:.0f})".format, "steps", "steps_low", "steps_high"),
    "Times the walkthrough": (_count, "steps_ratio"),
    "Progress": (percent, "progress"),
    "Rooms entered again": (_count, "rooms_reentered"),
    "Failed commands sent again": (_count, "failed_again"),
    "Recipe read again": (_count, "recipe_reread"),
    "Recalled text unread": (percent, "unread"),
}
"""By heading: how a cell is written, and from which columns."""

_WINS = "Won, Worlds?, Win rate (95%), Chance?"
_TEST = "Measure, Points (95%), p (Holm), Finding"
_OF_QUESTIONS = f"{_TEST}, Questions, Unpaired, Histories"
_SUMMARY = f"Agent, {_WINS}, Score (95%), Best score?, Steps, Invalid, Calls, Tokens in, Tokens out"
_SUMMARY += ", Dollars?, No choice, Crashed, Errors"
_COMPARISONS = f"Ahead, Behind, {_TEST}, More games?, Games, Unpaired"
_CHANGES = "Before, After, Compares, Suite, Measure, Ability?"
_LAYOUTS = {
    "changes": f"{_CHANGES}, Change, Cause of the miss, Game, Repeat?, Budget, Task",
    "changes_by_ability": f"{_CHANGES}, Out of, Gained, Lost, Unknown?, Change (95%), p (Holm), "
    "Finding, Games",
    "answers": "Suite, Ability?, Agent, Block?, Budget?, Measure, By, Share (95%), Of, Games, "
    "Tokens a game, Seconds a game",
    "primary": f"Agent, Against, On, {_TEST}, Games, Paired, Unpaired",
    "score_comparisons": f"Suite, Ability?, Ahead, Behind, {_OF_QUESTIONS}",
    "recalled_comparisons": f"Suite, Ahead, Behind, Budgets, {_OF_QUESTIONS}",
    "summary": f"{_SUMMARY}, Not played?",
    "summary_by_suite": f"Suite, {_SUMMARY}",
    "comparisons": _COMPARISONS,
    "comparisons_by_suite": f"Suite, {_COMPARISONS}",
    "headlines": "Suite, Agent, Gap closed (95%), Horizon",
    "costs": "Agent, Budget?, Episodes, Seconds, Own time?, Embedder's time?, Embedded tokens?, "
    "Calls, Tokens, Acting tokens, Remembering tokens, "
    "Remembering time, Dollars?, Remembering dollars?, Dollars in all?, Embedding calls, "
    "Remember (median / p95), Recall (median / p95), Answer (median / p95)?, Stored items, "
    "Stored characters, Crashed",
    "judges": "Run, Judge, Right answers rejected, Wrong answers accepted, Vague ones accepted, "
    "Passed, Judge's calls, Judge's tokens, Judge's dollars",
    "causes": "Suite, Agent, Ability?, Won?, Missed",
    "dials": f"Suite, Agent, Dial, Value, {_WINS}",
    "play": "Suite, Agent, Win rate (95%), Steps (95%), Times the walkthrough, Progress, "
    "Rooms entered again, Failed commands sent again, Recipe read again?, Recalled text unread?",
    "play_causes": "Suite, Agent, Won",
}
"""Each table's headings. One with a question mark is left out where it would say nothing."""
_SAYS_MORE: dict[str, Callable[[pd.DataFrame], Any]] = {
    "Ability": lambda numbers: numbers.ability != "",
    "Repeat": lambda numbers: numbers["repeat"] > 0,
    "Unknown": lambda numbers: numbers.unknown > 0,
    "Block": lambda numbers: numbers.block > 1,
    "Budget": lambda numbers: numbers.groupby("agent").memory_tokens.nunique() > 1,
    "Worlds": lambda numbers: numbers.worlds != numbers.episodes,
    "Best score": lambda numbers: numbers.best_score > numbers.score,
    "Dollars": lambda numbers: numbers.get("total_dollars", numbers.dollars) > 0,
    "Remembering dollars": lambda numbers: numbers.total_dollars > 0,
    "Dollars in all": lambda numbers: numbers.total_dollars > 0,
    "Own time": lambda numbers: numbers.embedded_tokens > 0,
    "Embedder's time": lambda numbers: numbers.embedded_tokens > 0,
    "Embedded tokens": lambda numbers: numbers.embedded_tokens > 0,
    "Not played": lambda numbers: numbers.not_played > 0,
}
_NARROWER: dict[str, Link] = {"Won": {}, "Win rate (95%)": {}, "Score (95%)": {}}
_NARROWER |= {"No choice": {"cause": "no_choice"}, "Errors": {"outcome": "error"}}
_NARROWER |= {"Crashed": {"outcome": "crashed"}}


def readable(runs: Runs, name: str, numbers: pd.DataFrame) -> Table:
    """`name` is that of the exported file, such as `summary` or `summary_by_suite`."""
    if name not in _LAYOUTS:
        return _by_budget(runs, numbers)
    titles = {key: agent.title for key, agent in (runs.families | runs.agents).items()}

    def title(agent: str, budget: float | None = None) -> str:
        return wording.at_budget(titles.get(agent, agent), budget)

    cells = _CELLS | {"Agent": (title, "agent"), "Ahead": (title, "agent")}
    cells["Behind"] = title, "other"
    if name == "primary":
        cells["Agent"] = title, "agent", "memory_tokens"
        cells["Against"] = title, "other", "other_memory_tokens"
    layout, narrower = _LAYOUTS[name].split(", "), dict(_NARROWER)
    headings = [heading.rstrip("?") for heading in layout if _is_shown(heading, numbers)]
    for cause, words in {"causes": CAUSES, "play_causes": QUEST_CAUSES}.get(name, {}).items():
        if numbers[cause].any():
            headings.append(words.capitalize())
            cells[headings[-1]], narrower[headings[-1]] = (_count, cause), {"cause": cause}
    rows, links = [], {}
    for place, row in enumerate(numbers.to_dict("records")):
        writers = (cells[heading] for heading in headings)
        rows.append([write(*map(row.get, columns)) for write, *columns in writers])
        for column, heading in enumerate(headings):
            if heading in narrower and "suite" in row:
                links[place, column] = _link(runs, row) | narrower[heading]
    return Table(headings, rows, links)


def _is_shown(marked: str, numbers: pd.DataFrame) -> bool:
    if (heading := marked.rstrip("?")) == marked:
        return True
    if heading in _SAYS_MORE:
        return _SAYS_MORE[heading](numbers).any()
    return numbers[_CELLS[heading][1]].notna().any()


def _link(runs: Runs, row: dict[str, Any]) -> Link:
    link = {"agent": row["agent"], "suite": "" if row["suite"] == ALL else row["suite"]}
    if row.get("ability"):
        link |= {"list": "questions", "ability": row["ability"]}
    if "dial" in row:
        games = runs.games.loc[runs.games.suite == row["suite"], ["game", "options"]]
        values = games.options.map(option_values(games)[row["dial"]])
        link["games"] = frozenset(games.game[values == row["value"]])
    return link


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
        link = {key.lower(): value for key, value in zip(keys, values, strict=True)}
        for name, own in frame.groupby("agent", sort=False):
            texts = {row.memory_tokens: dict(_shares(row)) for row in own.itertuples()}
            counts = " to ".join(dict.fromkeys(map(_count, own.histories.agg(["min", "max"]))))
            for measure in next(iter(texts.values())):
                cells = [texts.get(budget, {}).get(measure, NOTHING) for budget in budgets]
                if set(cells) - {NOTHING, "0%", "0"}:
                    for column, budget in enumerate(budgets, len(keys) + 3):
                        filters = {"list": "questions", "agent": name, "budget": budget}
                        links[len(lines), column] = link | filters
                    title = runs.families[name].title_with_role
                    lines.append([*values, title, measure, counts, *cells])
    headings = [*keys, "Agent", "Measure", "Games", *(f"{budget:,} tokens" for budget in budgets)]
    return Table(headings, lines, links)


def _shares(row: Any) -> Iterator[tuple[str, str]]:
    yield "recalled", _share(row.recalled, row.recalled_low, row.recalled_high, row.unknown)
    yield "unknown", percent(row.unknown)
    yield "tokens used", amount(row.recalled_tokens)
    yield "evidence in them", percent(row.evidence_share)
    correct = "correct, by a judge that failed" if row.poor_judge else "correct"
    yield correct, _share(row.correct, row.correct_low, row.correct_high, row.ungraded)
    yield "not graded", percent(row.ungraded)
    yield "token F1", percent(row.f1)
    yield "stated an outdated fact", percent(row.outdated)
    yield "invented a fact", percent(row.invented)
    yield "abstained", percent(row.abstained)
