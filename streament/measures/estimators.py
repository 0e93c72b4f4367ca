"""Choosing an estimator by name, and putting an interval around it."""

import math
from typing import NamedTuple

import numpy as np

from .._kernels.stores.cells import entropy_bits
from .corrections import chao_shen, chao_wang_jost, chao_wang_jost_error, extrapolated, shrinkage
from .groups import CountArray, Groups, group_observations
from .nsb import load_special, nsb
from .units import LN2, snap

METHODS = ("plugin", "miller-madow", "shrinkage", "chao-shen", "chao-wang-jost", "nsb")
_IN_NATS = {"shrinkage": shrinkage, "chao-shen": chao_shen, "chao-wang-jost": chao_wang_jost, "nsb": nsb}

_Z95 = 1.959963984540054
# When more of the events than this are the only one of their value, the sample sets no upper bound.
_MOST_UNSEEN = 0.25
# Extrapolation falls short on heavy tails. This many times its size is allowed on top.
_TAIL_ALLOWANCE = 2.0
# With these, exact enumeration finds at least 93% coverage for sources of up to five values.
_UNSEEN_EVENTS = 2
_UNSEEN_VALUES = 4


class Estimate(NamedTuple):
    """An entropy, its standard error, and the ends of an approximate 95% interval."""

    value: float
    stderr: float
    low: float
    high: float


def check_method(name: str) -> None:
    """Refuse an unknown method, or one whose extra is not installed, before any counting is done."""
    if name not in METHODS:
        raise ValueError(f"unknown method {name!r}; choose from {', '.join(map(repr, METHODS))}")
    if name == "nsb":
        load_special()


def corrected_entropy(counts: CountArray, method: str) -> float:
    """The entropy of the source that these counts were drawn from, in bits.

    "miller-madow" adds the first-order bias: Miller (1955), Note on the bias of information estimates.
    The other methods name their papers where they are defined.

    >>> round(corrected_entropy(np.array([1, 1]), "miller-madow"), 6)
    1.360674
    """
    check_method(method)
    if method == "plugin":
        return entropy_bits(counts)
    return _corrected(counts, group_observations(counts, f"method={method!r}"), method)


def _corrected(counts: CountArray, groups: Groups, method: str) -> float:
    if groups.distinct < 2:
        return 0.0
    if method in _IN_NATS:
        return snap(_IN_NATS[method](groups) / LN2)
    bias = (groups.distinct - 1) / (2 * groups.total) / LN2 if method == "miller-madow" else 0.0
    return entropy_bits(counts) + bias


def estimate(counts: CountArray, method: str = "plugin") -> Estimate:
    """The source's entropy in bits, with an approximate 95% interval under independent draws.

    The interval spans the method's value and the Chao-Wang-Jost value, whose difference is the estimated
    bias, and 1.96 standard errors on each side. Its top also allows for a heavy tail of unseen values,
    and is inf when they are estimated to hold over a quarter of the source.
    """
    check_method(method)
    groups = group_observations(counts, "an interval")
    if groups.distinct < 2:
        return Estimate(0.0, 0.0, 0.0, _constant_high(groups.total))
    value = _corrected(counts, groups, method)
    reference, reference_error = chao_wang_jost(groups) / LN2, chao_wang_jost_error(groups) / LN2
    stderr = _standard_error(groups)
    reference_error = max(reference_error, stderr)
    if method in ("chao-shen", "chao-wang-jost"):  # Both extrapolate from the rarest values.
        stderr = reference_error
    low = snap(min(value - _Z95 * stderr, reference - _Z95 * reference_error) - _curvature(groups.total))
    if groups.seen(1) > _MOST_UNSEEN * groups.total:  # Good (1953): singletons estimate the unseen share.
        return Estimate(value, stderr, low, math.inf)
    allowance = _TAIL_ALLOWANCE * extrapolated(groups) / LN2 + _unseen_entropy(groups.total)
    high = max(value + _Z95 * stderr, reference + _Z95 * reference_error + allowance)
    return Estimate(value, stderr, low, high)


def _standard_error(groups: Groups) -> float:
    """Of the plug-in entropy, to second order, because the first vanishes for a uniform source.

    Harris (1975), The statistical estimation of entropy in the non-parametric case.
    """
    spread = groups.variance(np.log(groups.counts))
    return math.sqrt(spread / groups.total + (groups.distinct - 1) / (2 * groups.total**2)) / LN2


def _curvature(total: float) -> float:
    """What shares that are 1.96 standard errors off lose beyond the slope: z^2 / (2 total) nats.

    Entropy is concave, so a sample that is more even than its source has too small a standard error.
    """
    return _Z95**2 / (2 * total) / LN2


def _unseen_entropy(total: float) -> float:
    """What a few events of a new value would add: a sample with no singletons may still lack one."""
    share = _UNSEEN_EVENTS / total
    return share * math.log2(math.e / share)


def _constant_high(total: float) -> float:
    """The entropy if other values held the largest share that escapes so many draws one time in 20."""
    unseen = -math.expm1(math.log(0.05) / total) if total else 1.0
    if unseen > _MOST_UNSEEN:
        return math.inf
    return entropy_bits(np.array([1 - unseen, *[unseen / _UNSEEN_VALUES] * _UNSEEN_VALUES]))
