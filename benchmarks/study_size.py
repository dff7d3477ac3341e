"""How likely a number of games is to decide the study's primary comparisons, by its pilot."""

from collections.abc import Callable

import numpy as np
from study_plan import decides_two
from study_runs import PILOT, QUESTS, figure, finished

from twagents.analysis.runs import Runs
from twagents.report.wording import listed, percent

GAMES = (8, 10, 12)
TRIALS = 1000


def power(pilot: Runs, games: int) -> float:
    """The share of simulated studies that decide two comparisons or all three.

    Each draws its questions from the pilot's, with all agents' answers, and gets the run's test.
    A pilot of a few games can't tell how much games differ, so that is left out.
    """
    answers = pilot.asked.pivot(index="task", columns="agent", values="correct")
    planned = finished(QUESTS).runs.each[0].primary
    differences = np.array([answers[pair.agent] - answers[pair.other] for pair in planned])
    clusters = np.arange(games).repeat(round(len(answers) / pilot.asked.game.nunique()))
    rng, decided = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        drawn = differences[:, rng.integers(len(answers), size=len(clusters))]
        decided += decides_two(drawn, clusters)
    return decided / TRIALS


def size() -> str:
    pilot = finished(PILOT).runs
    correct = {agent: figure(own, "correct").mean for agent, own in pilot.asked.groupby("agent")}
    shares = listed([f"{percent(correct[agent])} with `{agent}`" for agent in pilot.agents])
    chances = listed([f"{percent(power(pilot, games))} with {games}" for games in GAMES])
    return (
        f"In a pilot of {pilot.asked.game.nunique()} other games, the model was correct on "
        f"{shares}.\nBy drawing from its questions, the chance to decide two of the three is "
        f"{chances} games."
    )


TABLES: dict[str, Callable[[], str]] = {"size": size}
