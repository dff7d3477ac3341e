"""The study's stored runs, and what its tables share."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd

import twagents
from twagents.analysis.outcomes import Figure, Pair, Side, compare, estimate, measured
from twagents.analysis.runs import Runs
from twagents.report.wording import NOTHING, amount, points_with_interval, share

LOGS = Path(__file__).parents[1] / "logs"
QUESTS = LOGS / "reference"
COSTS = LOGS / "reference_costs"
PILOT = LOGS / "reference_pilot"
ERRANDS_PILOT = LOGS / "reference_errands_pilot"
HOUSE = {
    "SmolLM3": LOGS / "reference_house_smollm3",
    "SmolLM2": LOGS / "reference_house_smollm2",
}

Row = dict[str, str]


@cache
def finished(folder: Path) -> twagents.Results:
    results = twagents.load(folder)
    if results.runs.is_incomplete:
        raise ValueError(f"{folder} is unfinished.")
    return results


def who(runs: Runs, agent: str) -> Row:
    recorded = runs.agents[agent]
    note = ", ".join(filter(None, [recorded.kind, recorded.remark]))
    return {"Agent": f"`{agent}` ({note})" if note else f"`{agent}`"}


def figure(questions: pd.DataFrame, measure: str) -> Figure:
    return estimate(measured(questions, measure))


def rate(questions: pd.DataFrame, measure: str) -> str:
    return share(figure(questions, measure))


def difference(own: pd.DataFrame, other: pd.DataFrame, measure: str) -> pd.Series:
    """Exploratory, and so not corrected."""
    return compare([Pair(*(Side(measured(side, measure)) for side in (own, other)))]).iloc[0]


def points(found: pd.Series) -> str:
    return points_with_interval(found["difference"], found.low, found.high)


def correct_count(questions: pd.DataFrame) -> str:
    return f"{questions.correct.sum():.0f}/{len(questions)}" if len(questions) else NOTHING


def totals() -> list[Row]:
    rows = []
    for folder in (QUESTS, *HOUSE.values()):
        played = finished(folder).runs.played
        counts = {
            "Episodes": len(played),
            "Crashes": (played.status == "crashed").sum(),
            "Model calls": played.model_calls.sum(),
            "Tokens": played.input_tokens.sum() + played.output_tokens.sum(),
            "Hours": played.seconds.sum() / 3600,
        }
        rows.append(
            {"Run": f"`logs/{folder.name}`"}
            | {name: amount(count) for name, count in counts.items()}
        )
    return rows


TABLES: dict[str, Callable[[], list[Row]]] = {"totals": totals}
