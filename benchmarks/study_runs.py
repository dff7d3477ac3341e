"""The study's stored runs, and what its tables share."""

from functools import cache
from pathlib import Path

import pandas as pd

from twagents.analysis.recalled import share, unclear
from twagents.analysis.runs import Runs
from twagents.analysis.wording import NOTHING, share_range, with_interval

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
    estimate, unknown = share(questions, measure), questions.unknown.mean()
    if measure == "recalled" and unclear(unknown):
        return share_range(estimate.mean, unknown)
    return with_interval(*estimate)


def correct_count(questions: pd.DataFrame) -> str:
    return f"{questions.correct.sum():.0f}/{len(questions)}" if len(questions) else NOTHING
