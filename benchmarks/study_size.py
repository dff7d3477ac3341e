"""How likely a number of games is to decide the study's primary comparisons, by its pilot."""

from collections.abc import Callable

import numpy as np
from study_quests import UNDECIDED, decision
from study_runs import PILOT, QUESTS, finished

from twagents.analysis import statistics
from twagents.analysis.runs import Runs
from twagents.analysis.wording import listed, percent

GAMES = (8, 10, 12)
TRIALS = 1000


def power(pilot: Runs, games: int) -> float:
    """The share of simulated studies that decide two comparisons or all three.

    Each draws its questions from the pilot's, with all agents' answers, and gets the run's test.
    A pilot of a few games can't tell how much games differ, so that is left out.
    """
    answers = pilot.asked.pivot(index="number", columns="agent", values="correct")
    planned = finished(QUESTS).each[0].settings["primary"]
    differences = np.array([answers[it["agent"]] - answers[it["other"]] for it in planned])
    clusters = np.arange(games).repeat(round(len(answers) / pilot.asked.game.nunique()))
    rng, decided = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        drawn = differences[:, rng.integers(len(answers), size=len(clusters))]
        family = [statistics.clustered_difference(each, clusters) for each in drawn]
        tests = zip(family, statistics.corrected(family), strict=True)
        found = [decision(test.established, it.low, it.high) for it, test in tests]
        decided += found.count(UNDECIDED) <= 1
    return decided / TRIALS


def size() -> str:
    pilot = finished(PILOT)
    correct = pilot.asked.groupby("agent").correct.mean()
    shares = listed([f"{percent(correct[agent])} with `{agent}`" for agent in pilot.agents])
    chances = listed([f"{percent(power(pilot, games))} with {games}" for games in GAMES])
    return (
        f"In a pilot of {pilot.asked.game.nunique()} other games, the model was correct on "
        f"{shares}.\nBy drawing from its questions, the chance to decide two of the three is "
        f"{chances} games."
    )


TABLES: dict[str, Callable[[], str]] = {"size": size}
