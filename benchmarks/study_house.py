"""Does *recalled* predict *correct*? The tables of the study's runs on `house`."""

from collections.abc import Callable

import pandas as pd
from study_runs import HOUSE, Row, correct_count, difference, figure, finished, points, rate

from twagents.report.wording import listed, percent

MEMORIES = ("retrieval", "linked")


def asked(model: str) -> pd.DataFrame:
    return finished(HOUSE[model]).runs.asked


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
    read = read.assign(cell="")  # These are shares of answers, and no score of the benchmark.
    return read[read.recalled == 1], read[read.recalled == 0]


def prediction() -> str:
    (first, (recalled, missed)), *others = (
        (model, [percent(figure(side, "correct").mean) for side in by_verdict(asked(model))])
        for model in HOUSE
    )
    rest = "".join(f"; {model} on {listed(shares)}" for model, shares in others)
    return (
        f"On `house-1`, {first} was correct on {recalled} where a memory recalled the evidence, "
        f"and on {missed} where it did not{rest}."
    )


def chance() -> str:
    frames = {model: asked(model)[asked(model).has_evidence] for model in HOUSE}
    shares = [f"{model} in {percent(own.abstained.mean())}" for model, own in frames.items()]
    return (
        f"Chance is {percent(next(iter(frames.values())).chance.mean())} for a reader that never "
        f"picks it. Where it was on offer, the models picked it: {listed(shares)} of answers."
    )


def by_question() -> list[Row]:
    rows = []
    for model in HOUSE:
        recalled, missed = by_verdict(asked(model))
        # What recall adds to one and the same question, so that an easy one is no evidence.
        added = difference(recalled, missed, "correct")
        rows.append(
            {
                "Model": model,
                "Correct if recalled": f"{rate(recalled, 'correct')} of {len(recalled)}",
                "Correct if not": f"{rate(missed, 'correct')} of {len(missed)}",
                "Questions with both": str(added.paired),
                "Points added in those": points(added),
            }
        )
    return rows


def by_ability() -> list[Row]:
    rows: dict[str, Row] = {}
    for model in HOUSE:
        oracle = settings(model)["oracle_memory", None]
        for ability, own in asked(model)[asked(model).has_evidence].groupby("ability"):
            recalled, missed = by_verdict(own)
            sides = {
                "recalled": recalled,
                "not": missed,
                "oracle": oracle[oracle.ability == ability],
            }
            row = rows.setdefault(ability, {"Ability": f"`{ability}`"})
            row |= {f"{model}: {name}": correct_count(side) for name, side in sides.items()}
    return list(rows.values())


def by_agent() -> list[Row]:
    rows: dict[tuple, Row] = {}
    for model in HOUSE:
        for (agent, budget), own in settings(model).items():
            name = f"`{agent}`" + (f" at {budget}" if budget else "")
            row = {"Agent": name, "Recalled": rate(own, "recalled")}
            rows.setdefault((agent, budget), row)[f"{model} correct"] = rate(own, "correct")
    return list(rows.values())


def lead() -> list[Row]:
    """`linked` minus `retrieval`."""
    rows: dict[int, Row] = {}
    for model in HOUSE:
        frames = settings(model)
        for budget in sorted({tokens for _, tokens in frames if tokens}):
            sides = [frames[agent, budget] for agent in reversed(MEMORIES)]
            row = {"Budget": str(budget), "Recalled": points(difference(*sides, "recalled"))}
            rows.setdefault(budget, row)[f"{model} correct"] = points(difference(*sides, "correct"))
    return list(rows.values())


TABLES: dict[str, Callable[[], list[Row] | str]] = {
    table.__name__: table for table in (prediction, chance, by_question, by_ability, by_agent, lead)
}
