"""Entropy and the number of distinct values, from counters that many values share.

For counts c, let F(t) = sum(1 - exp(-t c)). The number of values is F at a large t, and
sum(c ln c) is the integral of (N (1 - exp(-t)) - F(t)) / t**2. Values that fall at random into m counters X
give F(t) = -m ln mean(exp(-t X)), which is precise while a counter holds few values above 1 / t. So each
level of the sketch, scaled by its rate, sees part of F well, and generalized least squares joins them.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .units import LN2

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_LARGEST_T = 16.0  # exp(-16) is nothing
_OCTAVES_BELOW_TOTAL = 22  # the grid of t ends where even one value of count N adds nothing
_MOST_LOAD = 4.0  # at a load q, a level's mean rests on exp(-q) of its counters
_FEWEST_COUNTERS = 4
_RIDGE = 1e-3  # neighbouring t say nearly the same
_FITTING_STEPS = 100
_QUADRATURE_BITS = 1e-5
_WIDENING = 1.2  # the fitted spectrum is smooth; with a sharp one, unwidened 95% intervals covered 88%
_BLOCK = 4096


class Deconvolved(NamedTuple):
    bits: float
    bits_stderr: float
    distinct: float
    distinct_stderr: float


def deconvolve(levels: Sequence[NDArray[Any]], level_rates: Sequence[float], total: int) -> Deconvolved:
    """`levels` are arrays of counters, which add up to `total`; each saw its rate of the values."""
    rates, sizes = np.array(level_rates), np.array([len(level) for level in levels], float)
    t = _LARGEST_T * 0.5 ** np.arange(total.bit_length() + _OCTAVES_BELOW_TOTAL)
    observed, sound = map(np.array, zip(*(_transform(level, t) for level in levels), strict=True))
    sound[-1] = True  # some level must answer for every t
    terms, spectrum = _fit_spectrum(_rough_transform(observed, sound, rates, sizes), t, total)
    # The covariance of F(t) and F(s), were the values themselves drawn at random.
    covariance = (terms * spectrum) @ terms.T
    loads = covariance * (rates / sizes)[:, None, None]
    scale = np.sqrt(np.diag(covariance))
    loads[-1] *= min(1.0, 0.99 * _MOST_LOAD / loads[-1].max())
    precisions = np.array(
        [_precision(load, scale, usable) for load, usable in zip(loads, sound, strict=True)]
    )
    precisions *= (rates / sizes)[:, None, None]
    information = np.tensordot(rates, precisions, 1)
    capped = np.clip(loads, 0, _MOST_LOAD)
    collisions = (np.expm1(capped) - capped) * sizes[:, None, None]

    def combined(target: Floats) -> tuple[float, float]:
        """The best estimate of target @ F, and its standard error."""
        weights = precisions @ np.linalg.solve(information, target * scale) / scale
        by_level = weights @ terms  # what one value of each count adds, by the level that it falls into
        sampling = rates @ (by_level - rates @ by_level) ** 2 @ spectrum
        variance = sampling + np.einsum("jk,jkl,jl", weights, collisions, weights)
        return float((weights * observed).sum()), _WIDENING * math.sqrt(max(variance, 0.0))

    # The trapezoid rule in ln t. F is flat from the largest t on, so that point stands for all beyond it.
    steps = LN2 / t
    steps[0] *= 2
    integral, error = combined(steps)
    nats = math.log(total) - float(steps @ -np.expm1(-t)) + integral / total
    return Deconvolved(nats / LN2, error / total / LN2 + _QUADRATURE_BITS, *combined(np.eye(len(t))[0]))


def _transform(counters: NDArray[Any], t: Floats) -> tuple[Floats, Flags]:
    """F(t) of the values in one level, and whether it rests on enough counters to be used."""
    if (highest := int(counters.max())) < 8 * len(counters):
        repeats = np.bincount(counters.astype(np.intp), minlength=highest + 1)
        counts = np.flatnonzero(repeats)
        repeats = repeats[counts]
    else:
        counts, repeats = np.unique(counters, return_counts=True)
    above = (counts - counts[0]).astype(float)
    sums = np.zeros(len(t))
    for at in range(0, len(above), _BLOCK):
        decays = np.expm1(-np.outer(t, above[at : at + _BLOCK]))
        sums += (decays * repeats[at : at + _BLOCK]).sum(axis=1)
    log_means = np.log1p(sums / len(counters))
    loads = log_means[:-1] - 2 * log_means[1:]  # each t is half the one before
    sound = np.concatenate([loads[:1], loads]) < math.log(len(counters) / _FEWEST_COUNTERS)
    return len(counters) * (t * float(counts[0]) - log_means), np.logical_and.accumulate(sound[::-1])[::-1]


def _rough_transform(observed: Floats, sound: Flags, rates: Floats, sizes: Floats) -> Floats:
    """F(t), from the smallest t up: each point tells which levels are too crowded for the next."""
    rough, crowding = np.empty(observed.shape[1]), 0.0
    for at in reversed(range(len(rough))):
        loads = np.clip(3 * crowding * rates / sizes, 1e-9, 50)
        weights = sound[:, at] * loads / np.expm1(loads)
        weights /= weights @ rates
        rough[at] = weights @ observed[:, at]
        crowding = max(crowding, 2 * weights @ observed[:, min(at + 1, len(rough) - 1)] - rough[at])
    return np.maximum.accumulate(rough[::-1])[::-1]


def _fit_spectrum(transform: Floats, t: Floats, total: int) -> tuple[Floats, Floats]:
    """For a grid of counts, the terms of F and about how many values have each. Only weights rest on it."""
    counts = np.unique(np.rint(1.5 ** np.arange(math.log(total, 1.5) + 1)))
    terms = -np.expm1(-np.outer(t, counts))
    relative = terms / transform[:, None]
    spectrum, spread = 1 / relative.max(axis=0), (relative / relative.sum(axis=0)).T
    for _ in range(_FITTING_STEPS):  # Richardson-Lucy
        spectrum *= spread @ (1 / (relative @ spectrum))
    return terms, spectrum


def _precision(load: Floats, scale: Floats, sound: Flags) -> Floats:
    """The inverse covariance of one level's scaled F, over the t for which it is not too crowded."""
    usable = sound & (np.diag(load) < _MOST_LOAD)
    block = np.ix_(usable, usable)
    covariance = np.expm1(load[block]) / np.outer(scale[usable], scale[usable])
    precision = np.zeros_like(load)
    precision[block] = np.linalg.inv(covariance + _RIDGE * np.diag(np.diag(covariance)))
    return precision
