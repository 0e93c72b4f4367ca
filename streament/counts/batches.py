"""The arguments of `update`, checked and cut into batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column
from .._kernels.columns.objects import ObjectColumn
from .._kernels.stores.weights import checked_weights
from .._kernels.times.instants import NO_TIME, instants
from ..containers import column_batches, known_rows, table_batches, to_column
from ..containers.chunk import Chunk
from ..state.converters import LostFunction
from .accumulator import Accumulator, distribution_of, is_profile
from .counts import Counts
from .feed import Batch


def holds_counts(values: object) -> bool:
    """Whether this is a mapping or a histogram, which give each value's count and are no observations."""
    return not is_profile(values) if isinstance(values, Accumulator) else isinstance(values, Mapping)


def batches_for(counts: Counts, xs: Any, weights: Any, times: Any) -> Iterable[Batch]:
    """All that can be refused before a row is counted is refused here."""
    try:
        return _checked_batches(counts, xs, weights, times)
    except BaseException as error:
        error.rows_counted = 0  # type: ignore[attr-defined]
        raise


def _checked_batches(counts: Counts, xs: Any, weights: Any, times: Any) -> Iterable[Batch]:
    for function in counts.convert.values():
        if isinstance(function, LostFunction):
            function.refuse()
    if not counts.variables.is_named and holds_counts(xs):
        xs, weights = _values_and_counts(xs, weights)
    if weights is not None:
        weights = checked_weights(weights)
    if times is not None:
        times = _checked_times(times)
    elif counts.options.by_time and isinstance(xs, Chunk):
        times = None if xs.times is None else np.require(xs.times, np.int64, ["C", "A"])

    names = counts.names if counts.variables.is_named else None
    batches: Iterable[Sequence[Column]] = table_batches(xs, names) if names else zip(column_batches(xs))
    if weights is None and times is None:
        return map(Batch, batches)
    rows = known_rows(xs, names)
    if rows is None:
        batches = list(batches)
        rows = sum(len(columns[0]) for columns in batches)
    for name, given in ("weights", weights), ("times", times):
        if given is not None and len(given) != rows:
            raise ValueError(f"there are {len(given):,} {name} for {rows:,} rows")
    if weights is not None and rows:
        with counts.lock:
            counts.store.check(weights.dtype.kind == "f", weights.sum(dtype=float), times is not None)
    return _with_weights_and_times(batches, weights, times)


def _values_and_counts(counted: Any, weights: Any) -> tuple[Column, Any]:
    if weights is not None:
        raise ValueError("a mapping already gives each value's count, so it takes no weights")
    if isinstance(counted, Mapping):
        return ObjectColumn(counted), list(counted.values())
    distribution = distribution_of(counted, "copying a histogram's counts")
    return distribution.column(), distribution.counts


def _checked_times(given: Any) -> NDArray[np.int64]:
    if isinstance(given, str | bytes):
        raise TypeError(f"times must be one time for each row, not the text {given!r:.80}")
    times = instants(to_column(given))
    if (absent := np.flatnonzero(times == NO_TIME)).size:
        raise ValueError(f"time {absent[0]} is missing; every row needs one")
    return times


def _with_weights_and_times(batches: Iterable[Sequence[Column]], weights: Any, times: Any) -> Iterator[Batch]:
    start = 0
    for columns in batches:
        rows = slice(start, start + len(columns[0]))
        yield Batch(columns, *(None if array is None else array[rows] for array in (weights, times)))
        start = rows.stop
