"""What do memories add on quests? The tables of the study's run on guided cooking."""

from collections.abc import Callable, Sequence

import pandas as pd
from study_runs import QUESTS, Row, correct_count, difference, figure, finished, points, rate, who

from twagents.analysis.outcomes import ESTABLISHED
from twagents.reader import CAUSES
from twagents.report.wording import NOTHING, amount, listed, p_value, percent, points_with_interval

ARCHITECTURES = ("baseline", "retrieval", "langmem")
MAIN = (*ARCHITECTURES, "recent", "oracle_memory")
STORES = ("baseline", "langmem_episodic", "langmem_semantic", "langmem")
NEAR_NONE = 0.05
UNDECIDED = "undecided"


def asked(agents: Sequence[str]) -> dict[str, pd.DataFrame]:
    """By agent, the questions of the games that all of them played."""
    frames = dict(list(finished(QUESTS).runs.asked.groupby("agent")))
    games = set.intersection(*(set(frames[agent].game) for agent in agents))
    return {agent: frames[agent][frames[agent].game.isin(games)] for agent in agents}


def decision(established: bool, low: float, high: float) -> str:
    """By the plan's rule."""
    if established:
        return ESTABLISHED
    return "within 5 points" if max(-low, high) <= NEAR_NONE else UNDECIDED


def findings() -> str:
    frames = asked(ARCHITECTURES)
    correct = [percent(figure(own, "correct").mean) for own in frames.values()]
    retrieval, langmem = (_tokens(_games(agent, frames[agent])) for agent in ARCHITECTURES[1:])
    *leads, between = (row["Finding"] for row in primary())
    [lead] = set(leads)
    return (
        f"On cooking quests, SmolLM3 chose correctly in {correct[0]} of decisions with `baseline`, "
        f"{correct[1]} with `retrieval` and {correct[2]} with `langmem`, which spent "
        f"{langmem / retrieval:.0f} times\nthe tokens of `retrieval`; both leads over `baseline` "
        f"are {lead}, and the gap between them is {between}."
    )


def main() -> list[Row]:
    return [_result(agent, own) for agent, own in asked(MAIN).items()]


def primary() -> list[Row]:
    return [
        {
            "Primary comparison": _minus(row.agent, row.other),
            "Games": str(row.worlds),
            "Questions": str(row.paired),
            "Points (95% CI)": points_with_interval(row.difference, row.low, row.high),
            "p (Holm)": p_value(row.p_holm),
            "Finding": decision(row.finding == ESTABLISHED, row.low, row.high),
        }
        for row in finished(QUESTS).primary().itertuples()
    ]


def by_ability() -> list[Row]:
    frames = asked(MAIN)
    return [
        {"Ability": f"`{ability}`", "Chance": percent(questions.chance.mean())}
        | {
            f"`{agent}`": correct_count(own[own.ability == ability])
            for agent, own in frames.items()
        }
        for ability, questions in frames["baseline"].groupby("ability")
    ]


def without_missing() -> str:
    """The primary comparisons, less the one question that the model misreads."""
    kept = {agent: own[own.ability != "missing"] for agent, own in asked(ARCHITECTURES).items()}
    leads = [
        f"{_minus(row.agent, row.other)} is "
        + points(difference(kept[row.agent], kept[row.other], "correct"))
        for row in finished(QUESTS).primary().itertuples()
    ]
    return f"Without `missing`, {listed(leads)}."


def causes() -> list[Row]:
    results = finished(QUESTS)
    counts = results.causes().groupby("agent")[["missed", *CAUSES]].sum().loc[list(MAIN)]
    headings = {"missed": "Wrong answers"} | {cause: f"`{cause}`" for cause in CAUSES}
    return [
        who(results.runs, agent)
        | {heading: amount(own[name]) for name, heading in headings.items() if counts[name].any()}
        for agent, own in counts.iterrows()
    ]


def stores() -> list[Row]:
    frames = asked(STORES)

    def lead(own: pd.DataFrame) -> str:
        if own is frames["langmem"]:
            return NOTHING
        return points(difference(frames["langmem"], own, "correct"))

    return [_result(agent, own) | {"Lead of `langmem`": lead(own)} for agent, own in frames.items()]


def _minus(agent: str, other: str) -> str:
    return f"`{agent}` \N{MINUS SIGN} `{other}`"


def _games(agent: str, questions: pd.DataFrame) -> pd.DataFrame:
    played = finished(QUESTS).runs.played
    return played[(played.agent == agent) & played.game.isin(questions.game)]


def _tokens(games: pd.DataFrame) -> float:
    return (games.input_tokens + games.output_tokens).mean()


def _result(agent: str, questions: pd.DataFrame) -> Row:
    games = _games(agent, questions)
    return who(finished(QUESTS).runs, agent) | {
        "Games": str(len(games)),
        "Recalled": rate(questions, "recalled"),
        "Correct": rate(questions, "correct"),
        "Calls": amount(games.model_calls.mean()),
        "Tokens": amount(_tokens(games)),
    }


TABLES: dict[str, Callable[[], list[Row] | str]] = {
    table.__name__: table
    for table in (findings, main, primary, by_ability, without_missing, causes, stores)
}
