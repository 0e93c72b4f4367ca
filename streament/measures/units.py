"""Bases of the logarithm, normalizing, and rounding noise."""

import math
from numbers import Real

from .estimated import Estimated

LN2 = math.log(2)
NOISE = 1e-13


def check_base(base: float) -> None:
    if not isinstance(base, Real) or not 1 < float(base) < math.inf:
        raise ValueError(
            f"base must be a finite number above 1, such as 2 for bits or math.e for nats, not {base!r}"
        )


def in_base(bits: float, base: float) -> float:
    """Convert bits to the unit of another base.

    >>> in_base(3.0, 8)
    1.0
    """
    if type(base) is int and base == 2:
        return bits
    check_base(base)
    unit = math.log2(base)
    return bits.mapped(lambda end: end / unit) if isinstance(bits, Estimated) else bits / unit


def normalized_entropy(bits: float, distinct: float) -> float:
    """An entropy as a share of the most that so many values can have."""
    return min(1.0, bits / math.log2(distinct)) if distinct > 1 else 0.0


def snap(x: float) -> float:
    """Turn what rounding left of a zero, on either side of it, into +0.0."""
    return 0.0 if x < NOISE else float(x)
