"""How numbers read, the same in the terminal, the report and the exported tables."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from twagents.analysis.outcomes import Figure
from twagents.analysis.recorded import RecordedAgent

TOO_FEW = "too few games"
UNKNOWN = "unknown"
NOTHING = "-"


class Measure(NamedTuple):
    heading: str
    noun: str
    meaning: str = ""
    task: str = "game"


MEASURES = {
    "win_rate": Measure("Won", "games won", "Games were played by {}."),
    "score": Measure("Score", "score"),
    "done": Measure(
        "Done", "errands done", "Done: {} made the choices, and the game played them.", "errand"
    ),
    "correct": Measure(
        "Correct", "correct answers", "Correct: {} gave the right answer.", "question"
    ),
    "recalled": Measure(
        "Recalled",
        "evidence recalled",
        "Recalled: {} found the evidence in the prompt.",
        "question",
    ),
}


def source(agents: Sequence[RecordedAgent], measure: str) -> str:
    """Who read, answered or played for these agents."""
    found = sorted({agent.source(measure) for agent in agents} - {""})
    return listed(found) if found else "the controls themselves"


def by(agents: Sequence[RecordedAgent], measure: str) -> str:
    """`source` for a heading, where a model goes without its provider and its maker."""
    return "by " + re.sub(
        r"\S*/|\b(?:local|openai|anthropic|bedrock|ollama):", "", source(agents, measure)
    )


def share(figure: Figure, *, interval: bool = True) -> str:
    """One that is unclear reads as the range that its unknown verdicts allow."""
    if figure.unclear:
        return f"{percent(figure.mean)} to {percent(figure.mean + figure.unknown)}"
    return with_interval(*figure[:3]) if interval else percent(figure.mean)


def percent(share: float | None) -> str:
    if share is None or pd.isna(share):
        return NOTHING
    return f"{_hundredths(share)}%"


def points(difference: float) -> str:
    return f"{'+' if difference > 0 else ''}{_hundredths(difference)}"


def in_points(difference: float) -> str:
    return f"{points(difference)} point{'' if _hundredths(abs(difference)) == '1' else 's'}"


def is_too_few(low: float, high: float) -> bool:
    """Whether the interval of a difference runs from -100 to +100 points, or nearly."""
    return high - low >= 1.9


def interval(low: float, high: float) -> str:
    """Of a difference."""
    return TOO_FEW if is_too_few(low, high) else f"{points(low)} to {points(high)}"


def points_with_interval(mean: float, low: float, high: float) -> str:
    return NOTHING if pd.isna(mean) else f"{points(mean)} ({interval(low, high)})"


def _hundredths(share: float) -> str:
    """Never rounds to 0 or 100 what is not quite that: it would change the meaning."""
    value = round(100 * share, 6) + 0.0
    if math.isinf(value):
        return "-inf" if value < 0 else "inf"
    digits = 0
    while abs(round(value, digits)) in (0, 100) and round(value, digits) != value:
        digits += 1
    return f"{value:.{digits}f}"


def with_interval(mean: float, low: float, high: float) -> str:
    if pd.isna(mean):
        return NOTHING
    between = " to " if low < 0 else "\N{EN DASH}"
    return f"{percent(mean)} ({_hundredths(low)}{between}{_hundredths(high)})"


def amount(value: float, missing: str = UNKNOWN) -> str:
    if pd.isna(value):
        return missing
    if value >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 0.1 else f"{value:.1g}"


def dollars(value: float) -> str:
    if pd.isna(value):
        return UNKNOWN
    digits = max(2, 1 - math.floor(math.log10(value))) if value > 0 else 0
    return f"${value:,.{digits}f}"


def duration(seconds: float) -> str:
    if pd.isna(seconds):
        return NOTHING
    if seconds < 0.0001:
        return "<0.1 ms"
    return f"{amount(seconds)} s" if seconds >= 1 else f"{amount(1000 * seconds)} ms"


def p_value(p: float) -> str:
    if pd.isna(p):
        return NOTHING
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def corrected_p(p: float) -> str:
    return f"corrected p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def at_budget(agent: str, tokens: float | None) -> str:
    return agent if pd.isna(tokens) else f"{agent} at {tokens:,.0f} tokens"
