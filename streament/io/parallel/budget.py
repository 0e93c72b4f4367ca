"""Keeps the threads of a scan, together, close to one memory= budget."""

from collections.abc import Sequence

from ..._kernels.columns.column import Column
from ..._kernels.sketch.budget import Budget
from ...counts.counts import Counts
from ...counts.feed import helpers_allowance
from ..rows.parts import Part
from ..rows.plan import Plan
from ..rows.statistics import ReadStatistics
from ..rows.times import Times
from .progress import Meter
from .workers import count_files

_GROWTH = 2  # tables double, and sizes are only compared between blocks
_BUFFER_BYTES = 8 << 20  # of one thread: a block of the file, and the keys of its fields
_LEAST_COUNTS_BYTES = 24 << 20  # of one thread: what a few blocks of new values take, and its heap keeps


class _Share:
    """The result of a scan, or a private part of it that is emptied into the result when they get crowded.

    Emptying, not estimating, keeps a result that fits exact: threads may all hold the same values.
    """

    def __init__(
        self, counts: Counts, allowance: int, result: "_Share | None" = None, number: int = 0
    ) -> None:
        self.counts, self.result, self.number = counts, result, number
        self.allowance = allowance  # for all private parts together
        self.sizes: list[int] = []  # of the result's private parts, by number
        self.unconfirmed: set[int] = set()  # the parts that were emptied, and are not yet absorbed

    def empty_like(self) -> "_Share":
        with self.counts.lock:
            self.sizes.append(0)
            return _Share(self.counts.empty_like(), self.allowance, self, len(self.sizes) - 1)

    def count(self, columns: Sequence[Column], times: Times | None = None) -> None:
        self.counts.count(columns, times)
        if self.result is not None:
            self._make_room(self.result)

    def _make_room(self, result: "_Share") -> None:
        total, own = _budget_of(result.counts), _budget_of(self.counts)
        fair = self.allowance // len(result.sizes)
        if total.sketch_count > own.sketch_count and 2 * total.sketch_count * total.part_bytes < fair:
            own.sketch(total.sketched())
        size = result.sizes[self.number] = own.nbytes
        if size > fair and sum(result.sizes) > self.allowance:
            result.unconfirmed.add(self.number)
            result.counts.add(self.counts)
            self.counts.clear()
            result.sizes[self.number] = 0

    def absorb(self, other: "_Share") -> None:
        self.counts.absorb(other.counts)
        self.unconfirmed.discard(other.number)
        self.sizes[other.number] = 0


def _budget_of(counts: Counts) -> Budget:
    assert isinstance(counts.store, Budget)
    return counts.store


def count_within_budget(
    plan: Plan, parts: Sequence[Part], counts: Counts, threads: int, meter: Meter
) -> list[ReadStatistics]:
    """`count_files`, for counts with memory=."""
    store = _budget_of(counts)
    allowance, whole = helpers_allowance(store), _GROWTH * store.budget
    threads = min(threads, 1 + allowance // (_BUFFER_BYTES + min(whole, _LEAST_COUNTS_BYTES)))
    allowance -= (threads - 1) * _BUFFER_BYTES
    if (threads - 1) * whole <= allowance:
        return count_files(plan, parts, counts, threads, meter)
    # Streams come last, since the files may have to be counted again.
    files = [part for part in parts if part.source.can_reopen]
    streams = [part for part in parts if not part.source.can_reopen]
    of_files = iter(_count_in_shares(plan, files, counts, threads, meter, allowance) if files else ())
    of_streams = iter(count_files(plan, streams, counts, threads, meter))
    return [next(of_files if part.source.can_reopen else of_streams) for part in parts]


def _count_in_shares(
    plan: Plan, parts: Sequence[Part], counts: Counts, threads: int, meter: Meter, allowance: int
) -> list[ReadStatistics]:
    result = _Share(counts, allowance // _GROWTH)
    files = count_files(plan, parts, result, threads, meter)
    if not result.unconfirmed:
        return files
    # A range whose start was guessed wrongly is already in the result.
    counts.clear()
    meter.restart()
    return count_files(plan, [Part(part.source) for part in parts], counts, 1, meter)
