"""Estimators of a source's entropy that allow for what a sample misses.

Each takes the grouped counts of two or more values, and gives nats.
"""

import math

import numpy as np

from .groups import Floats, Groups


def shrinkage(groups: Groups) -> float:
    """The entropy of the shares, pulled towards uniform by the James-Stein intensity.

    Hausser and Strimmer (2009), Entropy inference and the James-Stein estimator.
    """
    shares, uniform = groups.counts / groups.total, 1 / groups.distinct
    variance = groups.sum(shares * (1 - shares)) / (groups.total - 1)
    distance = groups.sum((shares - uniform) ** 2)
    intensity = variance / distance if variance < distance else 1.0
    shrunk = intensity * uniform + (1 - intensity) * shares
    return -groups.sum(shrunk * np.log(shrunk))


def chao_shen(groups: Groups) -> float:
    """Shares scaled to the sample's coverage, each term divided by its value's chance of being seen.

    Chao and Shen (2003), Nonparametric estimation of Shannon's index of diversity when there are unseen
    species in sample.
    """
    total = groups.total
    coverage = max(total - groups.seen(1), 1) / total  # Singletons alone would make it 0.
    shares = coverage * groups.counts / total
    with np.errstate(divide="ignore"):  # A share may round to 1, and is then certain to be seen.
        chance_seen = -np.expm1(total * np.log1p(-shares))
    return -groups.sum(shares * np.log(shares) / chance_seen)


def chao_wang_jost(groups: Groups) -> float:
    """Entropy as a sum over the slopes of the species accumulation curve, extrapolated past the sample.

    Chao, Wang and Jost (2013), Entropy and the species accumulation curve.
    """
    digammas = _digamma(np.append(groups.counts, groups.total))
    return groups.sum(groups.counts / groups.total * (digammas[-1] - digammas[:-1])) + extrapolated(groups)


def chao_wang_jost_error(groups: Groups) -> float:
    """Its jackknife standard error, from how much leaving out one event would lower it."""
    n, singletons, doubletons = groups.total, groups.seen(1), groups.seen(2)
    influence = (groups.counts == 1) - _digamma(groups.counts)
    whole = extrapolated(groups)
    for count, new_singletons, new_doubletons in [(1, -1, 0), (2, 1, -1), (3, 0, 1)]:
        if groups.seen(count):
            without = _tail(n, singletons + new_singletons, doubletons + new_doubletons)
            influence[groups.counts == count] += n * (whole - without)
    return math.sqrt(groups.variance(influence) / n)


def extrapolated(groups: Groups) -> float:
    """The part of the Chao-Wang-Jost estimate that lies beyond the sample."""
    return _tail(groups.total, groups.seen(1), groups.seen(2))


def _tail(n: float, singletons: float, doubletons: float) -> float:
    """singletons / n times the sum over j >= 1 of (1 - A)^j / (n - 1 + j).

    The paper's closed form takes n terms and cancels badly. With 1 / m written as the integral of
    exp(-m t), the sum is geometric, and the trapezoid rule in log t gives the integral to rounding.
    """
    if singletons == 0 or (singletons == 1 and doubletons == 0):
        return 0.0
    odds = 2 * doubletons / singletons if doubletons else 2 / (singletons - 1)
    decay = math.log1p(odds / (n - 1))  # -log(1 - A)
    step = 0.25
    t = np.exp(np.arange(math.log(min(decay, 1 / n)) - 37, math.log(40 / n), step))
    return singletons / n * step * float((t * np.exp((1 - n) * t) / np.expm1(t + decay)).sum())


def _digamma(x: Floats) -> Floats:
    """For x >= 1. Written out so that only NSB needs SciPy."""
    shift = 20  # From here on, the asymptotic series below is exact to rounding.
    y = x + shift
    z = 1 / y**2
    series = np.log(y) - 0.5 / y - z * (1 / 12 - z * (1 / 120 - z * (1 / 252 - z * (1 / 240 - z / 132))))
    result: Floats = series - (1 / (x[:, None] + np.arange(shift))).sum(axis=1)
    return result
