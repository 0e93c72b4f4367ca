"""Counts by span of time, for a timeline."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, repeat
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column, KeyColumn
from .._kernels.stores.buckets import BucketCounts, Pairs, bucket_numbers
from .._kernels.values.dictionary import Dictionary
from ..base.messages import Message, Option
from ..base.quantities import DAY, as_datetime, format_span
from ..errors import DataError
from ..measures import adjusted_js
from .distribution import Ids
from .variables import as_names

Integers: TypeAlias = NDArray[np.int64]

MOST_BUCKETS = 1_000_000
_EARLY = 3 * DAY  # times are noted exactly while they could be years, months or days that pass for seconds


class Series:
    """One variable's counts by bucket. A joint's ids come from pairing its columns' ids one by one."""

    def __init__(self, members: list[int], drop_missing: bool) -> None:
        self.members, self.counts = members, BucketCounts()
        self.pairs = [Pairs(drop_missing) for _ in members[1:]]


class Buckets:
    """Counts variables in spans of time. `numbers` are those of the buckets from the first to the last."""

    def __init__(self, variables: Sequence[Hashable], span: int, drop_missing: bool) -> None:
        self.variables, self.span, self.drop_missing = variables, span, drop_missing
        self.origin = 4 * DAY if span % (7 * DAY) == 0 else 0  # weeks start on Monday
        names = dict.fromkeys(name for variable in variables for name in as_names(variable))
        self.dictionaries = [Dictionary() for _ in names]
        position_of = {name: position for position, name in enumerate(names)}
        self.series = [
            Series([position_of[name] for name in dict.fromkeys(as_names(it))], drop_missing)
            for it in variables
        ]
        self.numbers = range(0)
        self.earliest, self.latest = 2**63, -(2**63)

    def empty_like(self) -> Self:
        return type(self)(self.variables, self.span, self.drop_missing)

    def start_of(self, number: int) -> datetime:
        return as_datetime(number * self.span + self.origin)

    def _cover(self, low: int, high: int) -> None:
        if self.numbers:
            low, high = min(low, self.numbers[0]), max(high, self.numbers[-1])
        if high - low >= MOST_BUCKETS:
            first, last = (f"{self.start_of(number):%Y-%m-%d %H:%M:%S}" for number in (low, high))
            extent = f"over {MOST_BUCKETS:,} buckets of {format_span(self.span)}"
            advice = Message(
                "choose a longer ", Option("every"), ", or leave stray times out with ", Option("where")
            )
            raise DataError(
                Message(f"the times run from {first} to {last} or further, which is {extent}; ", advice)
            )
        self.numbers = range(low, high + 1)

    def count(self, columns: Sequence[Column], times: Integers | None = None) -> None:
        assert times is not None
        numbers, low, high = bucket_numbers(times, self.span, self.origin)
        self._cover(low, high)
        if self.latest < _EARLY:
            self.earliest = min(self.earliest, int(times.min()))
            self.latest = max(self.latest, int(times.max()))
        encoded = [column.encode(known) for column, known in zip(columns, self.dictionaries, strict=True)]
        for series in self.series:
            ids, size = encoded[series.members[0]], self.dictionaries[series.members[0]].size
            for pairs, member in zip(series.pairs, series.members[1:], strict=True):
                ids = pairs.encode(ids, encoded[member])
                size = pairs.size
            series.counts.add(numbers, low, high, ids, size)

    def absorb(self, other: Self) -> None:
        if not other.numbers:
            return
        self._cover(other.numbers[0], other.numbers[-1])
        self.earliest, self.latest = min(self.earliest, other.earliest), max(self.latest, other.latest)
        here = [
            KeyColumn.of_dictionary(theirs).encode(mine)
            for mine, theirs in zip(self.dictionaries, other.dictionaries, strict=True)
        ]
        for series, source in zip(self.series, other.series, strict=True):
            ids = here[series.members[0]]
            for mine, theirs, member in zip(series.pairs, source.pairs, series.members[1:], strict=True):
                first, second = theirs.members()
                ids = mine.encode(ids[first], here[member][second])
            series.counts.absorb(source.counts, ids)

    def starts(self) -> Iterable[datetime]:
        if not self.numbers:
            return []
        steps = repeat(timedelta(microseconds=self.span // 1000), len(self.numbers) - 1)
        return accumulate(steps, initial=self.start_of(self.numbers[0]))  # type: ignore[arg-type]

    def drifts(self, series: Series) -> Iterator[float | None]:
        before = None
        for number in self.numbers:
            ids, counts = series.counts.read(number)
            if self.drop_missing:
                ids, counts = ids[ids != 0], counts[ids != 0]
            yield _drift(*before, ids, counts) if before is not None and len(ids) else None
            before = (ids, counts) if len(ids) else None


def _drift(old_ids: Ids, old_counts: Integers, ids: Ids, counts: Integers) -> float:
    either, positions = np.unique(np.concatenate([old_ids, ids]), return_inverse=True)
    old, new = np.zeros((2, len(either)), np.int64)
    old[positions[: len(old_ids)]], new[positions[len(old_ids) :]] = old_counts, counts
    return adjusted_js(new, old).adjusted
