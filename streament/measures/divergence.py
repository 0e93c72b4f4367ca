"""How far apart two distributions are. p and q hold the counts of the same values, in the same order."""

import math
import operator
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from .._kernels.formulas.divergences import Sides
from .groups import CountArray, Floats, group_pairs
from .units import LN2, NOISE, snap

_ROUNDING = 1e-15


def _sides(p: CountArray, q: CountArray, smoothing: float = 0) -> Sides:
    if not isinstance(smoothing, Real) or not 0 <= float(smoothing) < math.inf:
        raise ValueError(f"smoothing must be a finite number, 0 or more, not {smoothing!r}")
    return Sides(*group_pairs(p, q), float(smoothing))


def cross_entropy(p: CountArray, q: CountArray, smoothing: float = 0) -> float:
    """The bits that an event from p takes in a code made for q; inf if q lacks one of p's values.

    >>> cross_entropy(np.array([1, 0]), np.array([1, 3]))
    2.0
    """
    return snap(_sides(p, q, smoothing).cross_entropy() / LN2)


def kl_divergence(p: CountArray, q: CountArray, smoothing: float = 0) -> float:
    """Cross-entropy less the entropy of p, in bits; inf if q lacks one of p's values.

    Kullback and Leibler (1951), On information and sufficiency.
    """
    return snap(_sides(p, q, smoothing).kl() / LN2)


def js_divergence(p: CountArray, q: CountArray, smoothing: float = 0) -> float:
    """The mean KL divergence of p and q from their even mixture: 0 to 1 bit.

    Lin (1991), Divergence measures based on the Shannon entropy.
    """
    return snap_to_unit(_sides(p, q, smoothing).js() / LN2)


def snap_to_unit(divergence: float) -> float:
    """Remove rounding noise at both ends of 0 to 1."""
    return 1.0 if divergence > 1 - NOISE else snap(divergence)


def psi(p: CountArray, q: CountArray, smoothing: float = 0) -> float:
    """The population stability index, in nats; inf if either side lacks a value of the other.

    It is the sum of both KL divergences: Jeffreys (1946), An invariant form for the prior probability
    in estimation problems.
    """
    return snap(_sides(p, q, smoothing).psi())


def share_changes(p: CountArray, q: CountArray, n: int | None) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The positions of the n values whose share moved most, with their shares of p and of q.

    The largest move comes first, and of equal moves the lower position. Values that did not move are
    left out. With n=None, all the others are given.
    """
    n = p.size if n is None else operator.index(n)
    if n < 0:
        raise ValueError(f"n must be 0 or more, not {n}")
    sides = _sides(p, q)
    p_total, q_total = sides.p_total, sides.q_total
    # Multiplying across keeps ties between whole counts exact; dividing would break them by rounding.
    # Scaling by a power of two is exact too, and keeps the products of extreme weights in range.
    (p_scale, p_exponent), (q_scale, q_exponent) = math.frexp(p_total), math.frexp(q_total)
    moves = np.ldexp(p * q_scale, -p_exponent)
    moves -= np.ldexp(q * p_scale, -q_exponent)
    np.abs(moves, out=moves)
    least = _ROUNDING
    if 0 < n < moves.size:
        least = max(least, np.partition(moves, -n)[-n])
    candidates = np.flatnonzero(moves >= least)
    chosen = candidates[np.argsort(-moves[candidates], kind="stable")[:n]]
    return chosen, p[chosen] / p_total, q[chosen] / q_total
