"""entropy_by(): the entropy of one variable within each value of another."""

import numpy as np

from .. import measures
from .._kernels.stores.cells import summarize_groups
from ..counts.counts import Counts
from ..counts.distribution import Distribution, check_n
from ..counts.variables import Names
from ..report import Report

COLUMNS = ("value", "count", "distinct", "entropy", "top", "top_share")


def entropy_by(counts: Counts, y: Names, by: Names, n: int | None, min_count: int, base: float) -> Report:
    check_n(n)
    unit = measures.in_base(1.0, base)
    joint = counts.distribution(by + y, "entropy_by").of_integers("entropy_by")
    groups, bound = joint.groups(range(len(by)))
    totals, distinct, bits, top_rows = summarize_groups(groups, joint.counts, bound)
    kept = np.flatnonzero(totals >= max(min_count, 1))
    if n is not None and 0 < n < len(kept):
        kept = kept[bits[kept] >= np.partition(bits[kept], -n)[-n]]
    kept = kept[np.lexsort((-totals[kept], -bits[kept]))[:n]]

    tops = joint.rows(top_rows[kept])
    values, top_values = (
        Distribution(tops.values[parts], tops.ids[parts], tops.counts).column().tolist()
        for parts in (slice(len(by)), slice(len(by), None))
    )
    numbers = [array.tolist() for array in (totals[kept], distinct[kept], bits[kept] * unit)]
    return Report(
        COLUMNS, zip(values, *numbers, top_values, (tops.counts / totals[kept]).tolist(), strict=True)
    )
