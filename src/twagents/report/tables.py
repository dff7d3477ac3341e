"""The tables as people read them: headed in words, with each cell as text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from twagents.analysis.outcomes import NOT_ESTABLISHED, UNCLEAR, Figure
from twagents.analysis.runs import ALL, Runs
from twagents.analysis.tables import LARGEST_TESTED, QUEST_CAUSES, option_values
from twagents.reader import CAUSES
from twagents.report import wording
from twagents.report.wording import NOTHING, amount, duration, percent, with_interval

Link = dict[str, Any]
"""The viewer's filters that list the episodes or questions behind a number."""
AGAINST = "Against the leader"
_NAMES = ("Agent", "Comparison", "Judge", "Ability")
_SCOPES = ("Pair", "Run", "Suite", "On", "Ability", "Wording", "Dial", "Measure")
_WORDS = {*_NAMES, *_SCOPES, AGAINST, "Finding", "Cause of the miss", "Question", "Errand", "Game"}


class Cell(str):
    """A text, with what a page or a paper adds to it. `style` is CSS."""

    link: Link | None
    style: str
    bold: bool

    def __new__(
        cls, text: str, link: Link | None = None, *, style: str = "", bold: bool = False
    ) -> "Cell":
        cell = super().__new__(cls, text)
        cell.link, cell.style, cell.bold = link, style, bold
        return cell


@dataclass(frozen=True)
class Table:
    """A row of one cell heads the rows below it. A heading's second line says more about it."""

    headings: list[str]
    rows: list[list[str]]
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is aligned to the right."""
        return [heading not in _WORDS for heading in self.headings]

    def only(self, headings: Sequence[str]) -> "Table":
        """Those of these columns that it has, as plain text."""
        names = [heading.partition("\n")[0] for heading in self.headings]
        places = [place for place, name in enumerate(names) if name in headings]
        whole = ([*row, *[""] * len(names)] for row in (names, *self.rows))
        kept, *rows = ([row[place] for place in places] for row in whole)
        return Table(kept, rows)

    def in_blocks(self, note: str) -> "Table":
        """Starts each row with its name. What rows share, such as a suite, heads them instead."""
        name = next((heading for heading in _NAMES if heading in self.headings), "")
        scopes = [heading for heading in self.headings if heading in _SCOPES and heading != name]
        counts = self.only(["Games", "Episodes"]).rows
        dropped = scopes + ["Episodes"] * all(len({*row}) == 1 for row in counts)
        kept = [place for place, heading in enumerate(self.headings) if heading not in dropped]
        blocks: dict[str, list[list[str]]] = {}
        for row in self.rows:
            title = ", ".join(row[self.headings.index(scope)] for scope in scopes)
            blocks.setdefault(title, [[f"{title}:"]] if title else []).append(
                [row[place] for place in kept]
            )
        rows = [row for block in blocks.values() for row in block]
        return Table([self.headings[place] for place in kept], rows, note)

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


def _mean(column: str, style: Callable[[float], str] = amount) -> tuple:
    return lambda mean, episodes: style(mean) if episodes else NOTHING, column, "episodes"


def errors(made: int, of: int) -> str:
    return f"{percent(made / of)} ({made} of {of})" if of else NOTHING


def _change(mean: float, low: float, high: float, finding: str) -> str:
    return NOTHING if finding == UNCLEAR else wording.points_with_interval(mean, low, high)


def _finding(finding: str, low: float, high: float) -> str:
    is_open = finding == NOT_ESTABLISHED and wording.is_too_few(low, high)
    return wording.TOO_FEW if is_open else finding


def _won(wins: float, episodes: int) -> str:
    return NOTHING if pd.isna(wins) else f"{wins:,}/{episodes:,}"


_CELLS: dict[str, tuple] = {
    "Suite": (str, "suite"),
    "Ability": (lambda ability: ability or "all abilities", "ability"),
    "Budget": (lambda tokens: amount(tokens, "all"), "memory_tokens"),
    "On": (str, "on"),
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
    "Win rate (95% CI)": (with_interval, "win_rate", "win_low", "win_high"),
    "Score (95% CI)": (with_interval, "score", "score_low", "score_high"),
    "Best score": (percent, "best_score"),
    "Chance": (percent, "chance"),
    "Points (95% CI)": (wording.points_with_interval, "difference", "low", "high"),
    "Pair": ("From {} to {}, comparing {}".format, "before", "after", "compares"),
    "Out of": (_count, "of"),
    "Gained": (_count, "gained"),
    "Lost": (_count, "lost"),
    "Unknown": (_count, "unknown"),
    "Change (95% CI)": (_change, "difference", "low", "high", "finding"),
    "p (Holm)": (wording.p_value, "p_holm"),
    "Finding": (_finding, "finding", "low", "high"),
    "More games": (_count, "more_games"),
    "Paired": (_count, "paired"),
    "Unpaired": (_count, "unpaired"),
    "Gap closed (95% CI)": (_gap, "gap_closed", "gap_low", "gap_high", "gap_note"),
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
    "Steps (95% CI)": (
        "{:.0f} ({:.0f}\N{EN DASH}{:.0f})".format,
        "steps",
        "steps_low",
        "steps_high",
    ),
    "Times the walkthrough": (_count, "steps_ratio"),
    "Progress": (percent, "progress"),
    "Rooms entered again": (_count, "rooms_reentered"),
    "Failed commands sent again": (_count, "failed_again"),
    "Recipe read again": (_count, "recipe_reread"),
    "Recalled text unread": (percent, "unread"),
}
"""By heading: how a cell is written, and from which columns."""

_WINS = "Games, Win rate (95% CI), Won, Worlds?, Chance?"
_TEST = "Measure, Games, Points (95% CI), p (Holm), Finding"
_OF_QUESTIONS = f"{_TEST}, Questions, Unpaired?, Histories?"
_SUMMARY = f"Agent, {_WINS}, Score (95% CI), Best score?, Steps, Invalid, Calls, Tokens in"
_SUMMARY += ", Tokens out, Dollars?, No choice, Crashed, Errors"
_COMPARISONS = f"Comparison, {_TEST}, More games?, Unpaired?"
_LAYOUTS = {
    "changes_by_ability": "Pair, Suite, Measure, Ability, Games, Out of, Gained, Lost, Unknown?, "
    "Change (95% CI), p (Holm), Finding",
    "primary": f"Comparison, On, {_TEST}, Paired, Unpaired?",
    "score_comparisons": f"Suite, Ability?, Comparison, {_OF_QUESTIONS}",
    "recalled_comparisons": f"Suite, Comparison, {_OF_QUESTIONS}",
    "summary": f"{_SUMMARY}, Not played?",
    "summary_by_suite": f"Suite, {_SUMMARY}",
    "comparisons": _COMPARISONS,
    "comparisons_by_suite": f"Suite, {_COMPARISONS}",
    "headlines": "Suite, Agent, Games, Gap closed (95% CI), Horizon",
    "costs": "Agent, Budget?, Games, Episodes, Seconds, Own time?, Embedder's time?, "
    "Embedded tokens?, Calls, Tokens, Acting tokens, Remembering tokens, "
    "Remembering time, Dollars?, Remembering dollars?, Dollars in all?, Embedding calls, "
    "Remember (median / p95), Recall (median / p95), Answer (median / p95)?, Stored items, "
    "Stored characters, Crashed",
    "judges": "Run, Judge, Right answers rejected, Wrong answers accepted, Vague ones accepted, "
    "Passed, Judge's calls, Judge's tokens, Judge's dollars",
    "causes": "Suite, Agent, Ability?, Games, Won?, Missed",
    "dials": f"Suite, Agent, Dial, Value, {_WINS}",
    "play": "Suite, Agent, Games, Win rate (95% CI), Steps (95% CI), Times the walkthrough, "
    "Progress, Rooms entered again, Failed commands sent again, Recipe read again?, "
    "Recalled text unread?",
    "play_causes": "Suite, Agent, Games, Won",
}
"""Each table's headings. One with a question mark is left out where it would say nothing."""
_SAYS_MORE: dict[str, Callable[[pd.DataFrame], Any]] = {
    "Ability": lambda numbers: numbers.ability != "",
    "Unknown": lambda numbers: numbers.unknown > 0,
    "Budget": lambda numbers: numbers.groupby("agent").memory_tokens.nunique() > 1,
    "Unpaired": lambda numbers: numbers.unpaired > 0,
    "Histories": lambda numbers: numbers.histories != numbers.games,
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
_NARROWER: dict[str, Link] = {"Won": {}, "Win rate (95% CI)": {}, "Score (95% CI)": {}}
_NARROWER |= {"No choice": {"cause": "no_choice"}, "Errors": {"outcome": "error"}}
_NARROWER |= {"Crashed": {"outcome": "crashed"}}


def readable(runs: Runs, name: str, numbers: pd.DataFrame) -> Table:
    """`name` is that of the exported file, such as `summary` or `summary_by_suite`."""
    if name not in _LAYOUTS:
        return _by_budget(runs, numbers)
    titles = {key: agent.title for key, agent in (runs.families | runs.agents).items()}

    def pair(agent: str, budget: float | None, other: str, other_budget: float | None) -> str:
        own = None if str(budget) == str(other_budget) else budget
        sides = wording.at_budget(titles.get(agent, agent), own), titles.get(other, other)
        return wording.at_budget(" against ".join(sides), other_budget)

    cells: dict[str, tuple] = _CELLS | {"Agent": (titles.get, "agent")}
    cells["Comparison"] = pair, "agent", "memory_tokens", "other", "other_memory_tokens"
    layout, narrower = _LAYOUTS[name].split(", "), dict(_NARROWER)
    headings = [heading.rstrip("?") for heading in layout if _is_shown(heading, numbers)]
    for cause, words in {"causes": CAUSES, "play_causes": QUEST_CAUSES}.get(name, {}).items():
        if numbers[cause].any():
            headings.append(words.capitalize())
            cells[headings[-1]], narrower[headings[-1]] = (_count, cause), {"cause": cause}

    def cell(row: dict[str, Any], heading: str) -> Cell:
        write, *columns = cells[heading]
        is_linked = heading in narrower and "suite" in row
        link = _link(runs, row) | narrower[heading] if is_linked else None
        return Cell(write(*map(row.get, columns)), link)

    rows = numbers.to_dict("records")
    return Table(headings, [[cell(row, heading) for heading in headings] for row in rows])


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
    budgets = sorted(set(numbers.memory_tokens))
    lines: list[list[str]] = []
    for values, frame in numbers.groupby(list(keys.values())):
        link = {"list": "questions"} | dict(zip(map(str.lower, keys), values, strict=True))
        for name, own in frame.groupby("agent", sort=False):
            texts = {row.memory_tokens: dict(_shares(row)) for row in own.itertuples()}
            counts = " to ".join(dict.fromkeys(map(_count, own.games.agg(["min", "max"]))))
            for measure in next(iter(texts.values())):
                cells = [
                    Cell(
                        texts.get(budget, {}).get(measure, NOTHING),
                        link | {"agent": name, "budget": budget},
                    )
                    for budget in budgets
                ]
                if set(cells) - {NOTHING, "0%", "0"}:
                    title = runs.families[name].title_with_role
                    lines.append([*values, title, measure, counts, *cells])
    headings = [*keys, "Agent", "Measure", "Games", *(f"{budget:,} tokens" for budget in budgets)]
    return Table(headings, lines)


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
