"""summary(): each variable on its own."""

import math
from collections.abc import Hashable
from typing import Any

from .. import measures
from ..counts.accumulator import Accumulator
from ..counts.sketched import Sketched
from ..counts.variables import Names, as_names
from ..report import Report

COLUMNS = ("column", "rows", "missing", "distinct", "entropy", "normalized", "top", "top_share")


def summary(profile: Accumulator, base: float) -> Report:
    with profile._lock:
        return Report(COLUMNS, [_row(profile, variable, base) for variable in profile._variables.declared])


def _row(profile: Accumulator, variable: Hashable, base: float) -> tuple[Any, ...]:
    names = as_names(variable)
    if sketched := profile._sketched(names):
        return variable, *_estimated_cells(sketched, names, base)
    distribution = profile._distribution(names, complete=False)
    complete = distribution.is_complete()
    missing = distribution.counts[~complete].sum().item()
    if profile._options.missing == "drop":
        distribution = distribution.rows(complete)
    rows, distinct = distribution.counts.sum().item(), len(distribution.counts)
    (bits,) = profile._entropies([names])
    top = distribution.heaviest(1).items()[0] if rows else None
    return variable, *exact_cells(rows, missing, distinct, bits, top, base)


def exact_cells(
    rows: float, missing: float, distinct: int, bits: float, top: tuple[Any, float] | None, base: float
) -> tuple[Any, ...]:
    """A row but for its name. `top` is the most common value with its count."""
    normalized = min(1.0, bits / math.log2(distinct)) if distinct > 1 else 0.0
    top_cells = (None, None) if top is None else (top[0], top[1] / rows)
    return rows, missing, distinct, measures.in_base(bits, base), normalized, *top_cells


def _estimated_cells(sketched: Sketched, names: Names, base: float) -> tuple[Any, ...]:
    rows, top, top_share = sketched.total, None, None
    for value, count in sketched.most_common(names, 1):
        top, top_share = value, count.mapped(lambda end: end / rows)
    bits = measures.in_base(sketched.entropy(), base)
    return rows, sketched.sketch.missing, sketched.distinct(), bits, sketched.normalized(), top, top_share
