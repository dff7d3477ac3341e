"""The study's second question: does the rule player rank memories as the model does?"""

from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from study_runs import RULE_PLAYER, STUDY, Row, difference, outcomes, tokens, who

from twagents.analysis.outcomes import estimate
from twagents.report.wording import amount, share

MEMORIES = ("retrieval", "langmem_episodic", "bm25", "linked", "mem0_verbatim")
AGENTS = ("baseline", *MEMORIES, "oracle_memory")
MODEL, RULE = "SmolLM3-3B", "The rule player"
PLAYERS = {MODEL: STUDY, RULE: RULE_PLAYER}


def done(run: Path) -> dict[str, pd.DataFrame]:
    """By agent, the rule player's best first."""
    by_rule = outcomes(AGENTS, "done", RULE_PLAYER)
    order = sorted(AGENTS, key=lambda agent: -estimate(by_rule[agent]).mean)
    return outcomes(order, "done", run)


def scores() -> list[Row]:
    by_player = {player: done(run) for player, run in PLAYERS.items()}
    return [
        who(agent)
        | {player: share(estimate(frames[agent])) for player, frames in by_player.items()}
        | {"The model's tokens": amount(tokens(own))}
        for agent, own in by_player[MODEL].items()
    ]


def pairs() -> list[Row]:
    return [
        {"Among": "all seven agents"} | _agreement(AGENTS),
        {"Among": "the five memories"} | _agreement(MEMORIES),
    ]


def _agreement(agents: Sequence[str]) -> Row:
    by_model, by_rule = (
        pd.DataFrame(
            difference(frames[own], frames[other]) for own, other in combinations(agents, 2)
        )
        for frames in map(done, PLAYERS.values())
    )
    order = np.sign(by_model["difference"].to_numpy() * by_rule["difference"].to_numpy())
    clear = ((by_model.low > 0) | (by_model.high < 0)).to_numpy()
    return {
        "Pairs": str(len(order)),
        "Same order": str((order > 0).sum()),
        "Opposite": str((order < 0).sum()),
        "Tied for one player": str((order == 0).sum()),
        "Same order, of the model's clear pairs": f"{(order[clear] > 0).sum()}/{clear.sum()}",
    }


TABLES: dict[str, Callable[[], list[Row]]] = {"scores": scores, "pairs": pairs}
