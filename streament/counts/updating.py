"""How an accumulator takes batches: checked first, and with errors that say how far they got."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column
from .._kernels.sketch.budget import Budget
from .._kernels.stores.weights import checked_weights
from .._kernels.times.instants import NO_TIME, instants
from ..containers import to_column
from .counted import Counted
from .feeding import Batch, Feed

Input = tuple[Iterable[Sequence[Column]], int | None, Any, Any]  # batches, rows, weights and times


class Updatable(Counted):
    def _update(
        self,
        batches: Iterable[Sequence[Column]],
        rows: int | None,
        weights: Any,
        times: Any,
        feed_batch: Callable[[Feed, Batch], None] | None = None,
    ) -> None:
        """Count batches whose columns are in declared order. `rows` is needed with weights or times."""
        if weights is not None or times is not None:
            if rows is None:
                batches = list(batches)
                rows = sum(len(columns[0]) for columns in batches)
            weights, times = self._checked(rows, weights, times)
        feed = Feed()
        try:
            for columns in batches:
                span = slice(feed.counted, feed.counted + len(columns[0]))
                batch = Batch(
                    columns,
                    None if weights is None else weights[span],
                    None if times is None else times[span],
                )
                (feed_batch or self._feed)(feed, batch)
        except BaseException as error:
            raise self._explained(error, feed) from error.__cause__

    def _checked(self, rows: int, weights: Any, times: Any) -> tuple[Any, Any]:
        if weights is not None:
            weights = checked_weights(weights)
        if isinstance(times, str | bytes):
            raise TypeError(f"times must be one time for each row, not the text {times!r:.80}")
        if times is not None and not isinstance(times, Nanoseconds):
            times = instants(to_column(times))
            if (absent := np.flatnonzero(times == NO_TIME)).size:
                raise ValueError(f"time {absent[0]} is missing; every row needs one")
        for name, given in ("weights", weights), ("times", times):
            if given is not None and len(given) != rows:
                raise ValueError(f"there are {len(given):,} {name} for {rows:,} rows")
        if weights is not None and rows:
            with self._lock:
                self._store.check(weights.dtype.kind == "f", weights.sum(dtype=float), times is not None)
        return weights, times

    def _feed(self, feed: Feed, batch: Batch) -> None:
        with self._lock:
            if self._options.forgets:
                feed.in_order(self._store, batch)
            elif isinstance(self._store, Budget):
                feed.within_budget(self._store, batch)
            else:
                feed.in_parallel(self._store, batch, self._new_store)

    def _explained(self, error: BaseException, feed: Feed) -> BaseException:
        """The error, saying how many rows were counted before it."""
        if feed.failed_store is not None and isinstance(error, MemoryError):
            error = self._out_of_memory(error, feed.failed_store)
        remark = f"{feed.counted:,} rows of this update were counted"
        if feed.failed_store is not None and type(error) in (TypeError, MemoryError) and len(error.args) == 1:
            error.args = (f"{error} ({remark})",)
        else:
            error.add_note(remark)
        error.rows_counted = feed.counted  # type: ignore[attr-defined]
        return error


class Nanoseconds(np.ndarray[Any, np.dtype[np.int64]]):
    """Times that a reader has already parsed, and that must not be taken for epoch seconds."""


def as_parsed(times: NDArray[np.int64] | None) -> Nanoseconds | None:
    return None if times is None else np.require(times, np.int64, ["C", "A"]).view(Nanoseconds)
