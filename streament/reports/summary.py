"""summary(): each variable on its own."""

from collections.abc import Hashable
from typing import Any

from .. import measures
from ..counts.counts import Counts
from ..counts.variables import as_names
from ..measures.estimated import share_of
from ..report import Report

COLUMNS = ("column", "rows", "missing", "distinct", "entropy", "normalized", "top", "top_share")


def summary(counts: Counts, base: float) -> Report:
    with counts.lock:
        return Report(COLUMNS, [_row(counts, variable, base) for variable in counts.variables.declared])


def _row(counts: Counts, variable: Hashable, base: float) -> tuple[Any, ...]:
    reader = counts.reader(as_names(variable))
    top, top_count = next(iter(reader.most_common(1)), (None, 0))
    total, bits = reader.total(), measures.in_base(reader.entropy(), base)
    top_share = share_of(top_count, total) if top_count else None
    return (
        variable,
        total,
        reader.missing(),
        reader.distinct(),
        bits,
        reader.normalized_entropy(),
        top,
        top_share,
    )
