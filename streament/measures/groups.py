"""Counts in a form that has lost their order, so that no result can depend on it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streament._kernels.grouping import group_whole, group_whole_pairs

Counts = NDArray[Any]
Floats = NDArray[np.float64]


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


def ordered_sum(terms: Floats) -> float:
    """A sum that is the same to the last bit for any order of the terms."""
    return float(np.sort(terms).sum())


def total_of(counts: Counts) -> float:
    return float(counts.sum()) if counts.dtype.kind == "i" else ordered_sum(counts)


def is_whole(counts: Counts) -> bool:
    return counts.dtype.kind == "i" or bool((counts == np.floor(counts)).all())


def _check(counts: Floats) -> None:
    if counts.size and not (counts.min() >= 0 and counts.max() < math.inf):
        raise ValueError("counts must be finite and not negative")


def group(counts: Counts) -> Groups:
    if counts.dtype.kind == "i":
        values, repeats = group_whole(counts)
    else:
        values, occurrences = np.unique(counts[counts != 0].astype(float, copy=False), return_counts=True)
        repeats = occurrences.astype(float)
    _check(values)
    return Groups(values, repeats, float((values * repeats).sum()))


def group_observations(counts: Counts, purpose: str) -> Groups:
    """Group counts that must be numbers of observations."""
    groups = group(counts)
    if counts.dtype.kind != "i" and not is_whole(groups.counts):
        raise ValueError(f"{purpose} needs whole counts, not fractional weights or probabilities")
    return groups


def check_sides(p: Counts, q: Counts) -> None:
    if p.shape != q.shape:
        raise ValueError(f"p and q must be aligned, but have {p.size} and {q.size} counts")
    if not (p.any() and q.any()):
        raise ValueError(f"cannot compare distributions when {'q' if p.any() else 'p'} is empty")


def group_pairs(p: Counts, q: Counts) -> tuple[Floats, Floats, Floats]:
    """(p, q, repeats) over the values that either side has. Sum their terms with `ordered_sum`."""
    if p.dtype.kind == q.dtype.kind == "i":
        p, q, repeats = group_whole_pairs(p, q)
    else:
        check_sides(p, q)
        present = (p != 0) | (q != 0)
        p, q = p[present].astype(float, copy=False), q[present].astype(float, copy=False)
        repeats = np.ones(p.size)
    check_sides(p, q)
    _check(p)
    _check(q)
    return p, q, repeats
