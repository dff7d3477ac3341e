"""Paired differences between agents, corrected for how many are tested."""

import math
from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.pairing import MEASURES, Pairing
from twagents.analysis.study import ALL, Study

ESTABLISHED = "established"
NOT_ESTABLISHED = "not established"
LIMITED = "limited by the model"
UNPAIRED = "no games in common"

_COLUMNS = {
    "suite": "object",
    "measure": "object",
    "agent": "object",
    "other": "object",
    "difference": "float64",
    "low": "float64",
    "high": "float64",
    "p": "float64",
    "p_holm": "float64",
    "finding": "object",
    "more_games": "Int64",
    "games": "int64",
    "worlds": "int64",
    "unpaired": "int64",
    "token_ratio": "float64",
}


def comparisons(study: Study, by_suite: bool) -> pd.DataFrame:
    rows = []
    for setup, entrants in study.setups.items():
        pairing, rankable = Pairing(study, setup), study.rankable(setup)
        scopes = {at: [at] for at in study.suites} if by_suite else {ALL: rankable or study.suites}
        # Pairs with a control are a family apart, so that controls don't blunt the other tests.
        families = defaultdict(list)
        for scope, suites in scopes.items():
            for measure in MEASURES if pairing.graded(suites) else ["win_rate"]:
                present = [at for at in entrants if pairing.has(at.name, suites, MEASURES[measure])]
                for first, second in combinations(present, 2):
                    row, differences = _pair(pairing, second.name, first.name, suites, measure)
                    rows.append(row)
                    row["suite"] = scope
                    if not differences.size:
                        row["finding"] = UNPAIRED
                    elif not set(suites) & set(rankable):
                        row["finding"] = LIMITED
                    else:
                        families[first.control or second.control].append((row, differences))
        for family in families.values():
            _test(family)
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _pair(
    pairing: Pairing, agent: str, other: str, suites: list[str], measure: str
) -> tuple[dict[str, Any], np.ndarray]:
    """The row names the agent that is ahead first."""
    column = MEASURES[measure]
    games = pairing.shared([agent, other], suites, column)
    either = pairing.shared([agent], suites, column) | pairing.shared([other], suites, column)
    own, others = pairing.by_world([agent, other], games, column)
    differences = own - others
    if differences.sum() < 0:
        agent, other, differences = other, agent, -differences
    estimate = statistics.difference(differences)
    row = {
        "measure": measure,
        "agent": agent,
        "other": other,
        "difference": round(estimate.mean, 12),
        "low": estimate.low,
        "high": estimate.high,
        "games": int(games.sum()),
        "worlds": differences.size,
        "unpaired": int((either & ~games).sum()),
        "token_ratio": pairing.token_ratio(agent, other, suites) if games.any() else math.nan,
    }
    return row, differences


def _test(family: list[tuple[dict[str, Any], np.ndarray]]) -> None:
    tests = statistics.paired_tests([differences for _, differences in family])
    for (row, differences), test in zip(family, tests, strict=True):
        row["p"], row["p_holm"] = test.p, test.p_holm
        row["finding"] = ESTABLISHED if test.established else NOT_ESTABLISHED
        if not test.established:
            row["more_games"] = statistics.more_games(differences, len(family))
