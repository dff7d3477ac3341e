"""The study's stored runs, and what its tables share."""

from functools import cache
from pathlib import Path

import pandas as pd

from twagents.analysis.recalled import share, share_text
from twagents.analysis.runs import Runs
from twagents.analysis.wording import NOTHING

LOGS = Path(__file__).parents[1] / "logs"
HOUSE = {
    "SmolLM3": LOGS / "reference_house_smollm3",
}

Row = dict[str, str]


@cache
def finished(folder: Path) -> Runs:
    runs = Runs([folder])
    if runs.is_incomplete:
        raise ValueError(f"{folder} is unfinished.")
    return runs


def rate(questions: pd.DataFrame, measure: str) -> str:
    unknown = questions.unknown.mean() if measure == "recalled" else 0
    return share_text(*share(questions, measure), unknown)


def correct_count(questions: pd.DataFrame) -> str:
    return f"{questions.correct.sum():.0f}/{len(questions)}" if len(questions) else NOTHING
