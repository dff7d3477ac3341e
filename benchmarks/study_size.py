"""How likely a number of games is to decide the study's primary comparisons, by its pilot."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from twagents.analysis import statistics
from twagents.analysis.runs import Runs
from twagents.analysis.wording import listed, percent

PILOT = Path(__file__).parents[1] / "logs/reference_pilot"
PRIMARY = (("retrieval", "baseline"), ("langmem", "baseline"), ("retrieval", "langmem"))
GAMES = (8, 10, 12)
NEAR_NONE = 0.05
TRIALS = 1000


def power(pilot: Runs, games: int) -> float:
    """The share of simulated studies that decide two comparisons or all three.

    Each draws its questions from the pilot's, with all agents' answers, and gets the run's test.
    A pilot of a few games can't tell how much games differ, so that is left out.
    """
    answers = pilot.asked.pivot(index="number", columns="agent", values="correct")
    differences = np.array([answers[agent] - answers[other] for agent, other in PRIMARY])
    clusters = np.arange(games).repeat(round(len(answers) / pilot.asked.game.nunique()))
    rng, decided = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        drawn = differences[:, rng.integers(len(answers), size=len(clusters))]
        family = [statistics.clustered_difference(each, clusters) for each in drawn]
        tests = zip(family, statistics.corrected(family), strict=True)
        decided += sum(it.established or max(-at.low, at.high) <= NEAR_NONE for at, it in tests) > 1
    return decided / TRIALS


def size() -> str:
    pilot = Runs([PILOT])
    correct = pilot.asked.groupby("agent").correct.mean()
    shares = listed([f"{percent(correct[agent])} with `{agent}`" for agent in pilot.agents])
    chances = listed([f"{percent(power(pilot, games))} with {games}" for games in GAMES])
    return (
        f"In a pilot of {pilot.asked.game.nunique()} other games, the model was correct on "
        f"{shares}.\nBy drawing from its questions, the chance to decide two of the three is "
        f"{chances} games."
    )


TABLES: dict[str, Callable[[], str]] = {"size": size}
