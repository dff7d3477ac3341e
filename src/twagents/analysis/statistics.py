"""Intervals and tests. Every function takes one value per independent world."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

ALPHA = 0.05
_POWER = 0.8
_MOST_GAMES = 1_000_000


class Estimate(NamedTuple):
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float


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


def paired_tests(family: Sequence[ArrayLike]) -> list[PairedTest]:
    """Tests several sets of paired differences, with a 5% risk of any false finding."""
    p_values = [_paired_p(differences) for differences in family]
    return [
        # At the margin the exact test is sharper than the interval. Neither may contradict.
        PairedTest(p, adjusted, adjusted < ALPHA and (low > 0 or high < 0))
        for p, adjusted, (_, low, high) in zip(
            p_values, holm(p_values), map(difference, family), strict=True
        )
    ]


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
    if margin(sample.size) >= 0:
        return 1
    more = math.ceil(optimize.brentq(margin, sample.size, _MOST_GAMES, xtol=0.01)) - sample.size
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
        return float(optimize.brentq(bound, share, far, xtol=1e-6))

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
