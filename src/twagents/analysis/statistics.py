"""Intervals and tests. The sample is the independent world or history.

Functions take one value for each of these, except those that take `clusters` too.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

ALPHA = 0.05
_POWER = 0.8
_MOST_GAMES = 1_000_000


class Estimate(NamedTuple):
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float


class Difference(NamedTuple):
    """A mean difference, its 95% interval, and its p-value before any correction."""

    mean: float
    low: float
    high: float
    p: float


class PairedTest(NamedTuple):
    p: float
    p_holm: float
    established: bool


UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def rate(values: ArrayLike) -> Estimate:
    """For values from 0 to 1. For wins and losses this is the Clopper-Pearson interval."""
    sample = np.asarray(values, dtype=float)
    if not sample.size:
        return UNDEFINED
    mean, variance, count = float(sample.mean()), float(sample.var()), sample.size
    return Estimate(mean, _lower(mean, variance, count), 1 - _lower(1 - mean, variance, count))


def difference(differences: ArrayLike) -> Estimate:
    """For paired differences, which lie from -1 to 1."""
    return Estimate(*(2 * value - 1 for value in rate((np.asarray(differences, float) + 1) / 2)))


def corrected(family: Sequence[Difference]) -> list[PairedTest]:
    """Tests several differences, with a 5% risk of any false finding."""
    return [
        # At the margin the exact test is sharper than the interval. Neither may contradict.
        PairedTest(each.p, adjusted, adjusted < ALPHA and (each.low > 0 or each.high < 0))
        for each, adjusted in zip(family, holm([each.p for each in family]), strict=True)
    ]


def paired(differences: ArrayLike) -> Difference:
    """For one paired difference a world."""
    return Difference(*difference(differences), _paired_p(differences))


def clustered_rate(
    values: np.ndarray, clusters: np.ndarray, questions: int, cells: np.ndarray | None = None
) -> Estimate:
    """For many questions in each history: their mean, or with `cells` the mean of cells' means.

    This is Korn and Graubard's interval: Clopper and Pearson's, for as many independent questions
    as would vary like these histories do. That number never exceeds the distinct `questions`.
    """
    mean, variance, histories = _jackknife(values, clusters, cells)
    if histories < 2:
        return Estimate(mean, 0.0, 1.0)
    size = min(questions, mean * (1 - mean) / variance) if variance > 0 else questions
    size *= float(special.ndtri(1 - ALPHA / 2) / _t(histories)) ** 2

    def lower(share: float) -> float:
        shape = (share * size, (1 - share) * size + 1)
        bound = float(special.betaincinv(*shape, ALPHA / 2)) if share > 0 else 0.0
        return bound if bound > 0.001 else 0.0  # A bound of 0.00001% would only look precise.

    return Estimate(mean, lower(mean), 1 - lower(1 - mean))


def clustered_difference(
    differences: np.ndarray, clusters: np.ndarray, cells: np.ndarray | None = None
) -> Difference:
    """A t interval and test over histories, for one paired difference a question."""
    mean, variance, histories = _jackknife(differences, clusters, cells)
    if histories < 2:
        return Difference(mean, -1.0, 1.0, 1.0)
    # Histories that happen to agree are no surer than independent questions would be. One unseen
    # question each way keeps that from being 0.
    independent = np.append(differences, (-1, 1)).var(ddof=1) / (len(differences) + 2)
    error = math.sqrt(max(variance, independent))
    reach = _t(histories) * error
    p = 2 * float(special.stdtr(histories - 1, -abs(mean) / error))
    return Difference(mean, max(-1.0, mean - reach), min(1.0, mean + reach), p)


def _jackknife(
    values: np.ndarray, clusters: np.ndarray, cells: np.ndarray | None
) -> tuple[float, float, int]:
    """The mean, its variance as found by leaving out each cluster in turn, and their number."""
    _, rows = np.unique(clusters, return_inverse=True)
    _, columns = np.unique(np.zeros(len(values)) if cells is None else cells, return_inverse=True)
    sums, counts = np.zeros((2, rows.max() + 1, columns.max() + 1))
    np.add.at(sums, (rows, columns), values)
    np.add.at(counts, (rows, columns), 1)
    mean, count = float((sums.sum(0) / counts.sum(0)).mean()), len(sums)
    if count < 2:
        return mean, math.nan, count
    with np.errstate(invalid="ignore"):
        without = np.nanmean((sums.sum(0) - sums) / (counts.sum(0) - counts), axis=1)
    return mean, float(without.var()) * (count - 1), count


def _t(histories: int) -> float:
    return float(special.stdtrit(histories - 1, 1 - ALPHA / 2))


def _paired_p(differences: ArrayLike) -> float:
    """Two-sided. McNemar's exact test for wins and losses, else the inverse of `difference`."""
    sample = np.asarray(differences, dtype=float)
    if np.isin(sample, (-1, 0, 1)).all():
        ahead, behind = int((sample > 0).sum()), int((sample < 0).sum())
        if ahead == behind:
            return 1.0
        return min(1.0, 2 * float(special.bdtr(min(ahead, behind), ahead + behind, 0.5)))
    return min(p_above((1 + sample) / 2, 0.5), p_above((1 - sample) / 2, 0.5))


def p_above(values: ArrayLike, level: float) -> float:
    """Below `ALPHA` exactly when the whole of `rate(values)` lies above the level."""
    sample = np.asarray(values, dtype=float)
    if not sample.any():
        return 1.0
    shape = _beta_shape(float(sample.mean()), float(sample.var()), sample.size)
    return min(1.0, 2 * float(special.betainc(*shape, level)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. scipy has no function for them."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    stepped = np.asarray(p_values, dtype=float)[order] * np.arange(len(p_values), 0, -1)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(stepped))
    return adjusted.tolist()


def more_games(differences: ArrayLike, comparisons: int) -> int | None:
    """How many more worlds give an 80% chance to establish a difference of the size seen.

    None for a tie, which no number of games turns into a difference.
    """
    sample = np.asarray(differences, dtype=float)
    if not sample.size:
        return None
    mean, variance = (1 + abs(float(sample.mean()))) / 2, float(sample.var()) / 4

    def margin(count: float) -> float:
        unlucky = mean - float(special.ndtri(_POWER)) * math.sqrt(variance / count)
        return _lower(unlucky, variance, count, ALPHA / comparisons) - 0.5

    if margin(_MOST_GAMES) <= 0:
        return None
    more = bisect_left(range(sample.size, _MOST_GAMES), 0.0, key=margin)
    # The estimate is rough, and more than two digits would hide that.
    return max(1, int(float(f"{more:.2g}")))


def share_of_gap(memory: ArrayLike, floor: ArrayLike, ceiling: ArrayLike) -> Estimate:
    """(memory - floor) / (ceiling - floor), undefined unless the gap itself is established.

    As in Fieller's method, the interval holds each share that the paired data do not reject.
    """
    own, low, high = (np.asarray(values, dtype=float) for values in (memory, floor, ceiling))
    if not difference(high - low).low > 0:
        return UNDEFINED
    share = float((own - low).mean() / (high - low).mean())

    def residual(candidate: float) -> Estimate:
        reach = max(1, candidate, 1 - candidate)
        return difference((own - low - candidate * (high - low)) / reach)

    def edge(side: str, far: float) -> float:
        def bound(candidate: float) -> float:
            return float(getattr(residual(candidate), side))

        if bound(share) * bound(far) > 0:
            return math.copysign(math.inf, far)
        step, near = math.copysign(1e-6, far), bound(share)
        steps = range(int((far - share) / step))
        return share + step * bisect_left(
            steps, True, key=lambda count: near * bound(share + step * count) <= 0
        )

    return Estimate(share, edge("low", -1e4), edge("high", 1e4))


def _lower(mean: float, variance: float, count: float, alpha: float = ALPHA) -> float:
    if mean <= 0:
        return 0.0
    return float(special.betaincinv(*_beta_shape(mean, variance, count), alpha / 2))


def _beta_shape(mean: float, variance: float, count: float) -> tuple[float, float]:
    """The beta distribution that bounds a mean from below.

    It has the mean and variance of the Bayesian bootstrap of the sample plus one worst case, a 0.
    That unseen world keeps the interval honest when all the seen ones agree.
    """
    centre = mean * count / (count + 1)
    spread = (variance + mean**2 / (count + 1)) * count / (count + 1) / (count + 2)
    weight = centre * (1 - centre) / spread - 1
    return centre * weight, (1 - centre) * weight
