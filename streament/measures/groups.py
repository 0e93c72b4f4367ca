"""Counts in a form that has lost their order, so that no result can depend on it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.formulas.grouping import group_integer_pairs, group_integers

CountArray = NDArray[Any]
Floats = NDArray[np.float64]

_FEW_PAIRS = 300


class Groups(NamedTuple):
    """The distinct positive counts, ascending, how many values have each, and the total."""

    counts: Floats
    repeats: Floats
    total: float

    @property
    def distinct(self) -> float:
        return float(self.repeats.sum())

    def seen(self, times: int) -> float:
        """How many values were seen exactly this often."""
        return float(self.repeats[:times][self.counts[:times] == times].sum())

    def sum(self, terms: Floats) -> float:
        """The sum over all values, given one term a group."""
        return float((self.repeats * terms).sum())

    def variance(self, terms: Floats) -> float:
        """The variance over all events, given one term a group."""
        shares = self.counts / self.total
        return self.sum(shares * (terms - self.sum(shares * terms)) ** 2)


def is_integral(counts: CountArray) -> bool:
    return counts.dtype.kind == "i" or bool((counts == np.floor(counts)).all())


def group(counts: CountArray) -> Groups:
    if counts.dtype.kind == "i":
        values, repeats = group_integers(counts)
    else:
        values, occurrences = np.unique(counts[counts != 0].astype(float, copy=False), return_counts=True)
        repeats = occurrences.astype(float)
    if values.size and not (values.min() > 0 and values.max() < math.inf):
        raise ValueError("counts must be finite and not negative")
    return Groups(values, repeats, float((values * repeats).sum()))


def group_observations(counts: CountArray, purpose: str) -> Groups:
    """Group counts that must be numbers of observations."""
    groups = group(counts)
    if counts.dtype.kind != "i" and not is_integral(groups.counts):
        raise ValueError(f"{purpose} needs whole counts, not fractional weights or probabilities")
    return groups


def group_pairs(p: CountArray, q: CountArray) -> tuple[CountArray, CountArray, Floats | None]:
    """(p, q, repeats) with equal pairs grouped, or (p, q, None) where that would not pay."""
    if p.size > _FEW_PAIRS and p.dtype.kind == q.dtype.kind == "i":
        return group_integer_pairs(p, q)
    return p, q, None
