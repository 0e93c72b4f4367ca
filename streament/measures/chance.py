"""What a measure shows by chance alone, which is what the adjusted measures subtract."""

from typing import NamedTuple

import numpy as np

from .._kernels.formulas import hypergeometric
from .._kernels.formulas.divergences import Sides
from .divergence import snap_to_unit
from .groups import CountArray, Floats, group, group_observations, group_pairs, is_integral
from .units import LN2, snap

# Stands in for a known distribution, and leaves sums of counts exact in a float.
_LARGEST_SIZE = 1e15
_ROUNDING = 1e-12


class AdjustedJS(NamedTuple):
    """In bits: a JS divergence, what chance alone gives, and the difference."""

    js: float
    expected: float
    adjusted: float


def beyond_chance(observed: float, expected: float) -> float:
    excess = observed - expected
    return excess if abs(excess) > _ROUNDING else 0.0


def expected_mutual_information(row_counts: CountArray, column_counts: CountArray) -> float:
    """The mean mutual information, in bits, over all shuffles of two columns with these counts.

    Vinh, Epps and Bailey (2010), Information theoretic measures for clusterings comparison.

    >>> round(expected_mutual_information(np.array([2, 2]), np.array([2, 2])), 6)
    0.333333
    """
    rows = group_observations(row_counts, "an adjusted measure")
    columns = group_observations(column_counts, "an adjusted measure")
    if abs(rows.total - columns.total) > 1e-14 * rows.total:  # Totals past 2**53 are rounded.
        raise ValueError(f"both margins must have one total, not {rows.total:.0f} and {columns.total:.0f}")
    if rows.distinct < 2 or columns.distinct < 2:
        return 0.0
    total = max(rows.total, columns.total)
    nats = hypergeometric.mutual_information(
        rows.counts, rows.repeats, columns.counts, columns.repeats, total
    )
    return snap(nats / LN2)


def expected_js(p: CountArray, q: CountArray, *, sizes: tuple[float, float] | None = None) -> float:
    """The mean JS divergence, in bits, when the events of p and q are pooled and dealt out again.

    Exact for whole counts. Weighted counts need `sizes`, each side's effective number of events:
    (sum of weights)^2 / (sum of squared weights), after Kish (1965), Survey sampling, or inf for a known
    distribution. Each side is then taken as a plain sample of that size. For decay, that is close while
    most values recur, and otherwise errs high, by up to about 0.1, so it does not invent drift.

    >>> round(expected_js(np.array([2, 0]), np.array([0, 2])), 6)
    0.333333
    """
    return adjusted_js(p, q, sizes=sizes).expected


def adjusted_js(
    p: CountArray, q: CountArray, repeats: Floats | None = None, sizes: tuple[float, float] | None = None
) -> AdjustedJS:
    """With `repeats`, so many values have each pair of counts. `sizes` are as for `expected_js`."""
    if repeats is None:
        p, q, repeats = _group_mixed_pairs(p, q)
    sides = Sides(p, q, repeats)
    js, expected = snap_to_unit(sides.js() / LN2), _expected_js(p, q, repeats, sides, sizes)
    return AdjustedJS(js, expected, beyond_chance(js, expected))


def _expected_js(
    p: CountArray, q: CountArray, repeats: Floats, sides: Sides, sizes: tuple[float, float] | None
) -> float:
    p_total, q_total = sides.p_total, sides.q_total
    if sizes is None and not (is_integral(p) and is_integral(q)):
        raise ValueError("fractional counts do not say how large the samples were: give sizes=")
    if sizes is None and max(p_total, q_total) <= _LARGEST_SIZE:
        p_size, q_size, pooled = p_total, q_total, p + q
    else:
        sizes = (p_total, q_total) if sizes is None else sizes
        if not all(size > 0 for size in sizes):
            raise ValueError(f"sizes must be positive, not {sizes!r}")
        p_size, q_size = (max(1, round(min(size, _LARGEST_SIZE))) for size in sizes)
        pooled = np.minimum(p / p_total * p_size + q / q_total * q_size, p_size + q_size)
        # One heavy event is no repeat. Taken for one, it would make a column of ids look like drift.
        lone = (q == 0) & (p < _two_events(p_total / p_size))
        lone |= (p == 0) & (q < _two_events(q_total / q_size))
        lone &= pooled > 1
        pooled, repeats = np.where(lone, 1, pooled), np.where(lone, repeats * pooled, repeats)
    counts, weights = _integer_groups(pooled, repeats)
    nats = hypergeometric.js_divergence(counts, weights, min(p_size, q_size), max(p_size, q_size))
    return snap_to_unit(nats / LN2)


def _group_mixed_pairs(p: CountArray, q: CountArray) -> tuple[CountArray, CountArray, Floats]:
    """Also groups the whole counts of a wide baseline that a decayed window does not have."""
    if p.dtype.kind == "f" and q.dtype.kind == "i" and p.shape == q.shape:
        present = p != 0
        absent = group(np.where(present, 0, q))
        p = np.append(p[present], np.zeros(absent.counts.size))
        repeats = np.append(np.ones(p.size - absent.counts.size), absent.repeats)
        return p, np.append(q[present], absent.counts), repeats
    p, q, grouped = group_pairs(p, q)
    return p.astype(float, copy=False), q, np.ones(p.size) if grouped is None else grouped


def _two_events(typical_weight: float) -> float:
    """The weight from which a value must have occurred twice.

    Under steady decay the newest event weighs twice the typical one, and before that it weighs 1.
    """
    return (min(2 * typical_weight, 1) if typical_weight < 1 else 2 * typical_weight) * (1 - 1e-9)


def _integer_groups(counts: Floats, repeats: Floats) -> tuple[Floats, Floats]:
    """Group counts, sharing a fractional one between its two whole neighbours so that the total stays."""
    grouped = repeats > 1
    singles = group(counts[~grouped])
    order = np.lexsort((repeats[grouped], counts[grouped]))
    counts = np.concatenate([singles.counts, counts[grouped][order]])
    repeats = np.concatenate([singles.repeats, repeats[grouped][order]])

    below = np.floor(counts)
    starts = np.flatnonzero(np.diff(below, prepend=-1))
    raised = np.add.reduceat(repeats * (counts - below), starts)
    kept = np.add.reduceat(repeats, starts) - raised
    whole, position = np.unique(np.concatenate([below[starts], below[starts] + 1]), return_inverse=True)
    weights = np.bincount(position, np.concatenate([kept, raised])).astype(float, copy=False)
    used = (whole > 0) & (weights > 0)
    return whole[used], weights[used]
