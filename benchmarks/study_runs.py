"""The study's stored runs, and what its tables share."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd

from twagents.analysis.recalled import share, share_text
from twagents.analysis.runs import Runs
from twagents.analysis.wording import NOTHING, amount

LOGS = Path(__file__).parents[1] / "logs"
QUESTS = LOGS / "reference"
COSTS = LOGS / "reference_costs"
PILOT = LOGS / "reference_pilot"
HOUSE = {
    "SmolLM3": LOGS / "reference_house_smollm3",
    "SmolLM2": LOGS / "reference_house_smollm2",
}

Row = dict[str, str]


@cache
def finished(folder: Path) -> Runs:
    runs = Runs([folder])
    if runs.is_incomplete:
        raise ValueError(f"{folder} is unfinished.")
    return runs


def who(runs: Runs, agent: str) -> Row:
    recorded = runs.agents[agent]
    note = ", ".join(filter(None, [recorded.kind, recorded.remark]))
    return {"Agent": f"`{agent}` ({note})" if note else f"`{agent}`"}


def rate(questions: pd.DataFrame, measure: str) -> str:
    unknown = questions.unknown.mean() if measure == "recalled" else 0
    return share_text(*share(questions, measure), unknown)


def correct_count(questions: pd.DataFrame) -> str:
    return f"{questions.correct.sum():.0f}/{len(questions)}" if len(questions) else NOTHING


def totals() -> list[Row]:
    rows = []
    for folder in (QUESTS, *HOUSE.values()):
        played = finished(folder).played
        counts = {
            "Episodes": len(played),
            "Crashes": (played.status == "crashed").sum(),
            "Model calls": played.model_calls.sum(),
            "Tokens": played.input_tokens.sum() + played.output_tokens.sum(),
            "Hours": played.seconds.sum() / 3600,
        }
        rows.append(
            {"Run": f"`logs/{folder.name}`"} | {at: amount(it) for at, it in counts.items()}
        )
    return rows


TABLES: dict[str, Callable[[], list[Row]]] = {"totals": totals}
