"""The study's stored runs, and what its tables share."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

import twagents
from twagents.analysis.outcomes import Pair, Side, compare
from twagents.report.wording import amount, counted

LOGS = Path(__file__).parents[1] / "logs"
STUDY = LOGS / "reference"
RULE_PLAYER = LOGS / "reference_rule_player"
PILOT = LOGS / "reference_pilot"

Row = dict[str, str]


@cache
def finished(folder: Path) -> twagents.Results:
    results = twagents.load(folder)
    if results.runs.is_incomplete:
        raise ValueError(f"{folder} is unfinished.")
    return results


def outcomes(agents: Sequence[str], measure: str, run: Path = STUDY) -> dict[str, pd.DataFrame]:
    """By agent, its outcomes in the lives that all of these agents played."""
    rows = finished(run).runs.outcomes
    frames = dict(list(rows[rows.measure == measure].groupby("agent")))
    lives = set.intersection(*(set(frames[agent].game) for agent in agents))
    return {agent: frames[agent][frames[agent].game.isin(lives)] for agent in agents}


def episodes(rows: pd.DataFrame) -> pd.DataFrame:
    """The study's episodes that these outcomes come from, with their costs at its one budget."""
    spent = finished(STUDY).runs.spent
    return spent[spent.episode.isin(rows.episode)]


def tokens(rows: pd.DataFrame) -> float:
    """The model's input and output, as a mean over the lives of these outcomes."""
    return episodes(rows).tokens.mean()


def costs(rows: pd.DataFrame) -> Row:
    played = episodes(rows)
    return {
        "Calls to remember": amount(played.remembering_calls.mean()),
        "Calls to answer": amount(played.acting_calls.mean()),
        "Tokens": amount(tokens(rows)),
    }


def who(agent: str) -> Row:
    recorded = finished(STUDY).runs.agents[agent]
    return {"Agent": recorded.title_with_role.replace(agent, f"`{agent}`", 1)}


def minus(agent: str, other: str) -> str:
    return f"`{agent}` \N{MINUS SIGN} `{other}`"


def difference(own: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Exploratory, and so not corrected."""
    return compare([Pair(Side(own), Side(other))]).iloc[0]


def totals() -> str:
    played = finished(STUDY).runs.played
    return (
        f"The run has {counted(len(played), 'episode')}, of which "
        f"{(played.status == 'crashed').sum() or 'none'} crashed. It took "
        f"{counted(played.model_calls.sum(), 'model call')}, "
        f"{counted(played.input_tokens.sum() + played.output_tokens.sum(), 'token')} and "
        f"{counted(played.seconds.sum() / 3600, 'hour')} on two cores."
    )


TABLES: dict[str, Callable[[], str]] = {"totals": totals}
