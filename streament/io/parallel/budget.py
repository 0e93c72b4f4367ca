"""Keeps the threads of a scan, together, close to one memory= budget."""

from collections.abc import Sequence
from typing import Any

from ..._kernels.columns.column import Column
from ..._kernels.sketch.budget import Budget
from ...counts.feeding import helpers_allowance
from ...profile import Profile
from ..rows.request import Request
from ..rows.statistics import Tally
from .progress import Meter
from .ranges import Part
from .workers import count_once


class _Share:
    """The result of a scan, or a private part of it that is emptied into the result when they get crowded.

    Emptying, not estimating, keeps a result that fits exact: threads may all hold the same values.
    """

    def __init__(self, profile: Profile, result: "_Share | None" = None) -> None:
        self.profile, self.result = profile, result
        self.sizes: dict[int, int] = {}  # of the result's private parts, by number
        self.unconfirmed: set[int] = set()  # the parts that were emptied, and are not yet absorbed
        self.number = 0

    def _empty_like(self) -> "_Share":
        part = _Share(self.profile._empty_like(), self)
        with self.profile._lock:
            self.number = part.number = self.number + 1
            self.sizes[part.number] = 0
        return part

    def _count(self, columns: Sequence[Column], times: Any = None) -> None:
        self.profile._count(columns, times)
        if self.result is not None:
            self._make_room(self.result)

    def _make_room(self, result: "_Share") -> None:
        whole, own = _store_of(result.profile), _store_of(self.profile)
        allowance = helpers_allowance(whole)
        fair = allowance // len(result.sizes)
        if whole.sketch_count > own.sketch_count and 2 * whole.sketch_count * whole.part_bytes < fair:
            own.sketch(whole.sketched())
        size = result.sizes[self.number] = own.nbytes
        if size > fair and sum(result.sizes.copy().values()) > allowance:
            result.unconfirmed.add(self.number)
            result.profile.merge(self.profile)
            self.profile.clear()
            result.sizes[self.number] = 0

    def _absorb(self, other: "_Share") -> None:
        self.profile._absorb(other.profile)
        self.unconfirmed.discard(other.number)
        self.sizes[other.number] = 0


def _store_of(profile: Profile) -> Budget:
    assert isinstance(profile._store, Budget)
    return profile._store


def count_within_budget(
    parts: Sequence[Part], request: Request, profile: Profile, threads: int, meter: Meter, in_order: bool
) -> list[Tally]:
    """count_once, for a profile with memory=."""
    store = _store_of(profile)
    is_small = 2 * threads * store.budget <= helpers_allowance(store)
    if threads == 1 or is_small or not all(part.source.size or part.source.empty for part in parts):
        return count_once(parts, request, profile, threads, meter, in_order)
    result = _Share(profile)
    tallies = count_once(parts, request, result, threads, meter, in_order)
    if not result.unconfirmed:
        return tallies
    # A range whose start was guessed wrongly is already in the result.
    profile.clear()
    meter.restart()
    return count_once([Part(part.source) for part in parts], request, profile, 1, meter, in_order)
