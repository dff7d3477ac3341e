"""Does *recalled* predict *correct*? The tables of the study's runs on `house`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.paired import Outcomes, paired
from twagents.analysis.recalled import share
from twagents.analysis.runs import Runs
from twagents.analysis.wording import NOTHING, percent, points_with_interval, with_interval

LOGS = Path(__file__).parents[1] / "logs"
RUNS = {
    "SmolLM3": LOGS / "reference_house_smollm3",
}
MEMORIES = ("retrieval", "linked")

Row = dict[str, str]


@cache
def asked(model: str) -> pd.DataFrame:
    runs = Runs([RUNS[model]])
    if runs.is_incomplete:
        raise ValueError(f"{RUNS[model]} is unfinished.")
    return runs.asked


def settings(model: str) -> dict[tuple[str, int | None], pd.DataFrame]:
    """The questions with evidence, by agent and budget. Only a memory depends on its budget."""
    frame = asked(model)[asked(model).has_evidence]
    widest = frame[frame.memory_tokens == frame.memory_tokens.max()]
    memories = dict(list(frame.groupby(["agent", "memory_tokens"])))
    return {
        ("baseline", None): widest[widest.agent == "baseline"],
        **{key: own for agent in MEMORIES for key, own in memories.items() if key[0] == agent},
        ("oracle_memory", None): widest[widest.agent == "oracle_memory"],
    }


def by_verdict(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The memories' answers where the evidence was recalled, and where it was not."""
    read = frame[frame.agent.isin(MEMORIES) & (frame.unknown == 0)]
    return read[read.recalled == 1], read[read.recalled == 0]


def within_questions(frame: pd.DataFrame) -> tuple[statistics.Difference, int]:
    """What recall adds to one and the same question, so that an easy one is no evidence."""
    found = paired(*(Outcomes(side, "correct") for side in by_verdict(frame)))
    return found.tested, found.shared


def prediction() -> str:
    sentences = []
    for model in RUNS:
        recalled, missed = (percent(side.correct.mean()) for side in by_verdict(asked(model)))
        sentences.append(
            f"{model} was correct on {recalled} where a memory recalled the evidence, "
            f"and on {missed} where it did not."
        )
    return "\n".join(sentences)


def by_question() -> list[Row]:
    rows = []
    for model in RUNS:
        recalled, missed = by_verdict(asked(model))
        difference, questions = within_questions(asked(model))
        rows.append(
            {
                "Model": model,
                "Correct if recalled": f"{_share(recalled, 'correct')} of {len(recalled)}",
                "Correct if not": f"{_share(missed, 'correct')} of {len(missed)}",
                "Questions with both": str(questions),
                "Points added in those": points_with_interval(*difference[:3]),
            }
        )
    return rows


def by_ability() -> list[Row]:
    rows: dict[str, Row] = {}
    for model in RUNS:
        for ability, own in asked(model)[asked(model).has_evidence].groupby("ability"):
            recalled, missed = by_verdict(own)
            rows.setdefault(ability, {"Ability": f"`{ability}`"}).update(
                {f"{model}: recalled": _count(recalled), f"{model}: not": _count(missed)}
            )
    return list(rows.values())


def by_agent() -> list[Row]:
    rows: dict[tuple, Row] = {}
    for model in RUNS:
        for (agent, budget), own in settings(model).items():
            name = f"`{agent}`" + (f" at {budget}" if budget else "")
            row = {"Agent": name, "Recalled": _share(own, "recalled")}
            rows.setdefault((agent, budget), row)[f"{model} correct"] = _share(own, "correct")
    return list(rows.values())


def lead() -> list[Row]:
    """`linked` minus `retrieval`."""
    rows: dict[int, Row] = {}
    for model in RUNS:
        frames = settings(model)
        for budget in sorted({at for _, at in frames if at}):
            recalled, correct = (
                paired(*(Outcomes(frames[it, budget], measure) for it in reversed(MEMORIES))).tested
                for measure in ("recalled", "correct")
            )
            row = {"Budget": str(budget), "Recalled": points_with_interval(*recalled[:3])}
            rows.setdefault(budget, row)[f"{model} correct"] = points_with_interval(*correct[:3])
    return list(rows.values())


def _share(frame: pd.DataFrame, measure: str) -> str:
    return with_interval(*share(frame, measure))


def _count(frame: pd.DataFrame) -> str:
    return f"{frame.correct.sum():.0f}/{len(frame)}" if len(frame) else NOTHING


TABLES: dict[str, Callable[[], list[Row] | str]] = {
    table.__name__: table for table in (prediction, by_question, by_ability, by_agent, lead)
}
