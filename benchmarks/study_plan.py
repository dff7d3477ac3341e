"""The size of the study, by its pilot."""

from collections.abc import Callable, Iterable

import numpy as np
from study_errands import UNDECIDED, decision
from study_runs import PILOT, Row, finished

from twagents.analysis import statistics
from twagents.report.wording import listed, percent

LIVES = (12, 16, 20, 24)
TRIALS = 1000


def done(agent: str) -> np.ndarray:
    """A row for each life of the pilot, and a column for each of its errands."""
    rows = finished(PILOT).outcomes.query("agent == @agent and measure == 'done'")
    return np.array([own.value for _, own in rows.sort_values("task").groupby("game")], float)


def decides_two(differences: Iterable[np.ndarray], clusters: np.ndarray) -> bool:
    """Whether the run's test leaves at most one of the three comparisons undecided."""
    family = [statistics.clustered_difference(each, clusters) for each in differences]
    tests = zip(family, statistics.corrected(family), strict=True)
    found = [decision(test.established, own.low, own.high) for own, test in tests]
    return found.count(UNDECIDED) <= 1


def power(lives: int, langmem_rate: float) -> float:
    """The share of simulated studies that decide two comparisons or all three.

    Each draws errands from the pilot's, with the results of `baseline` and `retrieval`. `langmem`
    succeeds independently of them, which is the hardest case for a paired test.
    """
    baseline, retrieval = done("baseline"), done("retrieval")
    clusters = np.arange(lives).repeat(baseline.shape[1])
    rng, decided = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        drawn = rng.integers(baseline.size, size=clusters.size)
        plain, episodic = baseline.flat[drawn], retrieval.flat[drawn]
        langmem = rng.random(clusters.size) < langmem_rate
        differences = episodic - plain, langmem - plain, episodic - langmem
        decided += decides_two(differences, clusters)
    return decided / TRIALS


def size() -> tuple[str, list[Row]]:
    pilot = {agent: done(agent) for agent in ("baseline", "retrieval", "langmem")}
    counts = [f"{own.sum():.0f} of {own.size} with `{agent}`" for agent, own in pilot.items()]
    baseline, retrieval, langmem = (own.mean() for own in pilot.values())
    rates = {
        "as in the pilot": langmem,
        "as `baseline`": baseline,
        "halfway to `retrieval`, the worst case": (baseline + retrieval) / 2,
    }
    return (
        f"In a pilot on other lives, the errands done were {listed(counts)}.\n"
        "This is the chance to decide at least two of the three comparisons:",
        [
            {"If `langmem` does": f"{name} ({percent(rate)})"}
            | {f"{lives} lives": percent(power(lives, rate)) for lives in LIVES}
            for name, rate in rates.items()
        ],
    )


TABLES: dict[str, Callable[[], tuple[str, list[Row]]]] = {"size": size}
