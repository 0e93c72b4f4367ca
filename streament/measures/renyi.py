"""Renyi's family of entropies."""

import math
from numbers import Real

import numpy as np

from .._kernels.stores.cells import entropy_bits
from .groups import CountArray, group
from .units import LN2, snap

# Past this order, the result equals the min-entropy to the last bit.
_HUGE_ALPHA = 1e20


def renyi_entropy(counts: CountArray, alpha: float) -> float:
    """The entropy of order alpha, in bits: 0 is Hartley's, 1 Shannon's, 2 collision and inf min-entropy.

    Renyi (1961), On measures of entropy and information.

    >>> renyi_entropy(np.array([2, 1, 1]), math.inf)
    1.0
    """
    if not isinstance(alpha, Real) or not float(alpha) >= 0:
        raise ValueError(f"alpha must be a number from 0 to inf, not {alpha!r}")
    if alpha == 1:
        return entropy_bits(counts)
    groups = group(counts)
    if groups.distinct < 2:
        return 0.0
    if alpha == 0:
        return math.log2(groups.distinct)
    min_entropy = math.log2(groups.total / groups.counts[-1])
    if alpha > _HUGE_ALPHA:
        return snap(min_entropy)

    # Powers are taken relative to the largest share, so that their sum cannot underflow.
    excess = float(alpha) - 1
    log_ratios = np.log(groups.counts) - np.log(groups.counts[-1:])
    if abs(excess * log_ratios[0]) < 1:  # The sum is near 1, and what matters is its distance from 1.
        log_sum = math.log1p(groups.sum(groups.counts / groups.total * np.expm1(excess * log_ratios)))
    else:
        log_sum = math.log(groups.sum(np.exp(float(alpha) * log_ratios))) - min_entropy * LN2
    return snap(min_entropy - log_sum / excess / LN2)
