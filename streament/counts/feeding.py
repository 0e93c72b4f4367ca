"""Feeds batches to a store: on every core where that pays, and so that a failure leaves a prefix."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column
from .._kernels.sketch.budget import Budget
from .._kernels.stores.exact import ExactStore
from ..base.threads import available_cores, run_together

VALUES_PER_THREAD = 1 << 17  # fewer are counted sooner than a thread starts
_VALUES_BETWEEN_STOPS = 1 << 23
SMALLEST_ALLOWANCE = 128 << 20
_BYTES_PER_NEW_VALUE = 64


def helpers_allowance(store: Budget) -> int:
    """What the private stores of all other threads may take together, on top of the budget."""
    return max(store.budget // 4, SMALLEST_ALLOWANCE)


def give_up(store: ExactStore) -> ExactStore:
    """Let the next merge take over this store's long values, in place of copying them."""
    for dictionary in store.dictionaries:
        dictionary.is_last_use = True
    return store


class Batch(NamedTuple):
    columns: Sequence[Column]
    weights: NDArray[Any] | None = None
    times: NDArray[np.int64] | None = None

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    def slice(self, start: int, stop: int) -> "Batch":
        return Batch(
            [column.slice(start, stop) for column in self.columns],
            None if self.weights is None else self.weights[start:stop],
            None if self.times is None else self.times[start:stop],
        )


class Feed:
    """One update. `counted` is the number of its first rows that are in the store, also after an error."""

    __slots__ = ("counted", "failed_store")

    def __init__(self) -> None:
        self.counted = 0
        self.failed_store: ExactStore | None = None

    def in_order(self, store: ExactStore, batch: Batch) -> None:
        try:
            self._update(store, batch)
        except TypeError:
            # Stores count whole slices. The rows between the last of those and the bad value are good too.
            for row in range(store.rows_counted, batch.rows):
                self._update(store, batch.slice(row, row + 1))

    def _update(self, store: ExactStore, batch: Batch) -> None:
        try:
            store.update(*batch)
        except BaseException:
            self.failed_store = store
            raise
        finally:
            self.counted += store.rows_counted

    def within_budget(self, store: Budget, batch: Batch) -> None:
        """In parallel, in rounds so short that even all new values keep the helpers to their allowance."""
        allowance, start = helpers_allowance(store), 0
        if batch.rows * store.variable_count < 2 * VALUES_PER_THREAD:
            return self.in_order(store, batch)
        while start < batch.rows:
            rows, exact = batch.rows, store.variable_count - store.sketch_count
            if exact and store.budget * (available_cores() - 1) > allowance:
                rows = max(1, allowance // (_BYTES_PER_NEW_VALUE * exact))
            threads = 1 + allowance // max(1, store.sketch_count * store.part_bytes)
            part = batch if rows >= batch.rows and not start else batch.slice(start, start + rows)
            self.in_parallel(store, part, store.empty_like, threads)
            start += rows

    def in_parallel(
        self,
        store: ExactStore,
        batch: Batch,
        new_store: Callable[[], ExactStore],
        most_threads: int = 1 << 16,
    ) -> None:
        """The first share of the rows goes to the store itself, and the others to stores that are merged."""
        threads = batch.rows * store.variable_count // VALUES_PER_THREAD
        if threads > 1 and not any(column.holds_objects for column in batch.columns):
            threads = min(threads, available_cores(), batch.rows, most_threads)
        else:
            threads = 1
        if threads == 1:
            return self.in_order(store, batch)

        stop = threading.Event()
        step = max(1, _VALUES_BETWEEN_STOPS // store.width)

        def count(feed: Feed, into: ExactStore, start: int, end: int) -> None:
            for at in range(start, end, step):
                if not stop.is_set():
                    feed.in_order(into, batch.slice(at, min(at + step, end)))

        feeds = [self, *(Feed() for _ in range(1, threads))]
        stores = [store, *(new_store() for _ in range(1, threads))]
        for share in range(1, threads):
            stores[share].stop = stop
        bounds = [batch.rows * share // threads for share in range(threads + 1)]
        try:
            run_together(
                [partial(count, *task) for task in zip(feeds, stores, bounds, bounds[1:], strict=False)], stop
            )
        except BaseException:
            self.failed_store = next(filter(None, (feed.failed_store for feed in feeds)), None)
            raise
        for feed in feeds[1:]:
            before = store.total()
            try:
                store.merge(give_up(stores.pop(1)))
            except BaseException:  # Ctrl-C can come after a merge that was done
                self.counted += feed.counted if store.total() != before else 0
                self.failed_store = store
                raise
            self.counted += feed.counted
