"""Feeds batches to a store: on every core where that pays, and so that a failure leaves a prefix."""

import threading
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column
from .._kernels.sketch.budget import Budget
from .._kernels.stores.deferring import Deferring
from .._kernels.stores.exact import ExactStore
from ..base.threads import available_cores, count_apart

VALUES_PER_THREAD = 1 << 17  # fewer are counted sooner than a thread starts
SMALLEST_ALLOWANCE = 128 << 20
_VALUES_BETWEEN_STOPS = 1 << 23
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

    __slots__ = ("_store", "counted", "failed_stores")
    _store: ExactStore

    def __init__(self) -> None:
        self.counted = 0
        self.failed_stores: list[ExactStore] = []

    def count(self, store: ExactStore, batch: Batch) -> None:
        """The caller holds the store's lock."""
        self._store = store
        threads = batch.rows * store.variable_count // VALUES_PER_THREAD
        # Windows and decay need their rows in order, and Python objects need the GIL.
        if threads < 2 or not isinstance(store, Deferring) or any(it.holds_objects for it in batch.columns):
            self._count_in_order(batch)
        elif isinstance(store, Budget):
            self._count_within_budget(store, batch)
        else:
            self._count_in_parallel(batch, threads)

    def _count_in_order(self, batch: Batch) -> None:
        try:
            self._update(batch)
        except TypeError:
            # Stores count whole slices. The rows between the last of those and the bad value are good too.
            for row in range(self._store.rows_counted, batch.rows):
                self._update(batch.slice(row, row + 1))

    def _update(self, batch: Batch) -> None:
        try:
            self._store.update(*batch)
        except BaseException:
            self.failed_stores.append(self._store)
            raise
        finally:
            if not self._store.busy:  # or the rows are those of a change that this one interrupted
                self.counted += self._store.rows_counted

    def _count_within_budget(self, store: Budget, batch: Batch) -> None:
        """In rounds so short that even all new values keep the helpers to their allowance."""
        allowance, start = helpers_allowance(store), 0
        while start < batch.rows:
            rows, exact = batch.rows, store.variable_count - store.sketch_count
            if exact and store.budget * (available_cores() - 1) > allowance:
                rows = max(1, allowance // (_BYTES_PER_NEW_VALUE * exact))
            part = batch.slice(start, start + rows) if rows < batch.rows or start else batch
            affordable = 1 + allowance // max(1, store.sketch_count * store.part_bytes)
            useful = part.rows * store.variable_count // VALUES_PER_THREAD
            self._count_in_parallel(part, min(affordable, useful))
            start += rows

    def _count_in_parallel(self, batch: Batch, most_threads: int) -> None:
        threads = min(most_threads, available_cores(), batch.rows)
        if threads < 2:
            return self._count_in_order(batch)
        stop = threading.Event()
        bounds = [batch.rows * share // threads for share in range(threads + 1)]
        shares = [partial(Feed._count_share, batch=batch, span=span, stop=stop) for span in pairwise(bounds)]
        count_apart(self, shares, stop)

    def _count_share(self, batch: Batch, span: tuple[int, int], stop: threading.Event) -> None:
        start, end = span
        if start:  # in a helper's thread, which signals do not reach
            self._store.stop = stop
        step = max(1, _VALUES_BETWEEN_STOPS // self._store.width)
        for at in range(start, end, step):
            if not stop.is_set():
                self._count_in_order(batch.slice(at, min(at + step, end)))

    def empty_like(self) -> "Feed":
        assert isinstance(self._store, Deferring)
        helper = Feed()
        helper._store, helper.failed_stores = self._store.empty_like(), self.failed_stores
        return helper

    def absorb(self, other: Self) -> None:
        before = self._store.total()
        try:
            self._store.merge(give_up(other._store))
        except BaseException:
            if self._store.total() != before:  # Ctrl-C can come after a merge that was done
                self.counted += other.counted
            self.failed_stores.append(self._store)
            raise
        self.counted += other.counted
