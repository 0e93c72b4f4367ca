"""Entropy, or another measure, for each span of time."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, repeat
from typing import Literal, Self, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column, KeyColumn
from .._kernels.stores.buckets import BucketCounts, Pairs, bucket_numbers
from .._kernels.values.dictionary import Dictionary
from ..base.names import find_name
from ..base.quantities import format_span, parse_span
from ..errors import DataError
from ..measures import expected_js, in_base, js_divergence
from ..report import Report
from .options import Reading, ReadOptions
from .parallel.progress import Meter, Progress
from .parallel.workers import count_all, open_parts, thread_count
from .rows.request import Columns, Request, Variable, single_names
from .rows.statistics import conclude, has_parquet, refuse_text_among_typed
from .sources.files import Sources, expand

Ids: TypeAlias = NDArray[np.uint32]
Integers: TypeAlias = NDArray[np.int64]
Summary: TypeAlias = tuple[int, int, int, int, float]

MOST_BUCKETS = 1_000_000
MEASURES = ("entropy", "normalized", "distinct", "top_share", "drift")
_DAY = 86_400 * 10**9
_SERIALS = range(25_569 * 10**9, 60_000 * 10**9)  # 1970 to 2064, if they were days
_CALENDAR_NUMBERS_END = 210_100 * 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Series:
    """One variable's counts by bucket. A joint's ids come from pairing its columns' ids one by one."""

    def __init__(self, members: list[int], drop_missing: bool) -> None:
        self.members, self.counts = members, BucketCounts()
        self.pairs = [Pairs(drop_missing) for _ in members[1:]]


class _Timeline:
    def __init__(self, variables: list[Variable], span: int, drop_missing: bool) -> None:
        self.variables, self.span, self.drop_missing = variables, span, drop_missing
        self.origin = 4 * _DAY if span % (7 * _DAY) == 0 else 0  # weeks start on Monday
        names = single_names(variables)
        self.dictionaries = [Dictionary() for _ in names]
        position_of = {name: position for position, name in enumerate(names)}
        self.series = [
            _Series([position_of[name] for name in single_names([it])], drop_missing) for it in variables
        ]
        self.numbers = range(0)
        self.earliest, self.latest = 2**63, -(2**63)

    def _empty_like(self) -> Self:
        return type(self)(self.variables, self.span, self.drop_missing)

    def start_of(self, number: int) -> datetime:
        return _EPOCH + timedelta(microseconds=(number * self.span + self.origin) // 1000)

    def _cover(self, low: int, high: int) -> None:
        if self.numbers:
            low, high = min(low, self.numbers[0]), max(high, self.numbers[-1])
        if high - low >= MOST_BUCKETS:
            first, last = (f"{self.start_of(number):%Y-%m-%d %H:%M:%S}" for number in (low, high))
            raise DataError(
                f"the times run from {first} to {last} or further, which is over {MOST_BUCKETS:,} buckets of "
                f"{format_span(self.span)}; choose a longer every=, or leave stray times out with where="
            )
        self.numbers = range(low, high + 1)

    def _count(self, columns: Sequence[Column], times: Integers | None = None) -> None:
        assert times is not None
        numbers, low, high = bucket_numbers(times, self.span, self.origin)
        self._cover(low, high)
        if self.latest < _CALENDAR_NUMBERS_END:
            self.earliest = min(self.earliest, int(times.min()))
            self.latest = max(self.latest, int(times.max()))
        encoded = [column.encode(known) for column, known in zip(columns, self.dictionaries, strict=True)]
        for series in self.series:
            ids, size = encoded[series.members[0]], self.dictionaries[series.members[0]].size
            for pairs, member in zip(series.pairs, series.members[1:], strict=True):
                ids = pairs.encode(ids, encoded[member])
                size = pairs.size
            series.counts.add(numbers, low, high, ids, size)

    def _absorb(self, other: Self) -> None:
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

    def drifts(self, series: _Series) -> Iterator[float | None]:
        before = None
        for number in self.numbers:
            ids, counts = series.counts.read(number)
            if self.drop_missing:
                ids, counts = ids[ids != 0], counts[ids != 0]
            yield _drift(*before, ids, counts) if before is not None and len(ids) else None
            before = (ids, counts) if len(ids) else None


def _measured(summaries: list[Summary], measure: str, unit: float) -> list[float | None]:
    if measure == "entropy":
        return [bits * unit if total else None for _, total, _, _, bits in summaries]
    if measure == "distinct":
        return [distinct or None for _, _, distinct, _, _ in summaries]
    if measure == "top_share":
        return [top / total if total else None for _, total, _, top, _ in summaries]
    return [
        min(bits / math.log2(max(distinct, 2)), 1.0) if distinct else None
        for _, _, distinct, _, bits in summaries
    ]


def _drift(old_ids: Ids, old_counts: Integers, ids: Ids, counts: Integers) -> float:
    either, positions = np.unique(np.concatenate([old_ids, ids]), return_inverse=True)
    old, new = np.zeros((2, len(either)), np.int64)
    old[positions[: len(old_ids)]], new[positions[len(old_ids) :]] = old_counts, counts
    return js_divergence(new, old) - expected_js(new, old)


def _refuse_calendar_numbers(name: str, earliest: int, latest: int) -> None:
    """Numbers that count days, years or months would pass for seconds since 1970."""
    seconds = f"or for seconds convert={{{name!r}: float}}"
    if earliest in _SERIALS and latest in _SERIALS:
        raise DataError(
            f"the times in {name!r} look like a spreadsheet's day numbers; pass "
            f"convert={{{name!r}: lambda day: (float(day) - 25569) * 86400}}, {seconds}"
        )
    for unit, format, scale in ("years", "%Y", 10**9), ("months", "%Y%m", 10**11):
        if (
            earliest >= 1678 * scale
            and latest < 2101 * scale
            and re.search("(?i)date|year|month|period", name)
        ):
            raise DataError(f'the times in {name!r} look like {unit}; pass time_format="{format}", {seconds}')


def timeline(
    source: Sources,
    columns: Columns = None,
    *,
    every: str | timedelta = "1min",
    measure: str = "entropy",
    missing: Literal["category", "drop"] = "category",
    base: float = 2,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[Reading],
) -> Report:
    """A report with a row for each span of time: its `start` in UTC, its `rows`, and each variable's measure.

    `measure` is "entropy", "normalized", "distinct", "top_share" or "drift", the JS divergence from the
    bucket before less what chance gives. Rows and files may come in any order. An empty bucket has None.
    A tuple of columns is reported as "a+b". The other arguments are as for `scan` and `read`.

    >>> import io
    >>> timeline(io.BytesIO(b"time,ip\\n0,a\\n1,b\\n60,a\\n"), ["ip"], time="time")["ip"]
    [1.0, 0.0]
    """
    span, unit, workers = parse_span(every), in_base(1.0, base), thread_count(threads)
    if span % 1000:
        raise ValueError(f"every= must be a whole number of microseconds, not {every!r}")
    if measure not in MEASURES:
        raise ValueError(f"measure= must be one of {', '.join(map(repr, MEASURES))}, not {measure!r}")
    if missing not in ("category", "drop"):
        raise ValueError(f"missing= must be 'category' or 'drop', not {missing!r}")
    request, sources = Request(columns, ReadOptions(options)), expand(source)
    meter = Meter(progress, sources)
    parts = open_parts(sources, request)
    request.require_times(sources[0].name)
    variables = list(dict.fromkeys(request.variables))
    if request.everything and request.time is not None and len(variables) > 1:
        clock = find_name(request.time, request.columns)
        variables = [name for name in variables if name != clock]
        request.columns = single_names(variables)

    counts = _Timeline(variables, span, missing == "drop")
    counts, tallies = count_all(parts, request, counts, workers, meter)
    notes, _ = conclude(request, tallies)
    converted = list(request.options.convert)
    if has_parquet(tallies):
        stored = zip(single_names(variables), counts.dictionaries, strict=True)
        refuse_text_among_typed(pair for pair in stored if not find_name(pair[0], converted))
    if counts.numbers and not (find_name(str(request.time), converted) or request.options.time_format):
        _refuse_calendar_numbers(str(request.time), counts.earliest, counts.latest)
    measured = []
    for series in counts.series:
        summaries = series.counts.summarize(counts.numbers, counts.drop_missing)
        if measure == "drift":
            measured.append([None if bits is None else bits * unit for bits in counts.drifts(series)])
        else:
            measured.append(_measured(summaries, measure, unit))
    names = [it if isinstance(it, str) else "+".join(it) for it in variables]
    return Report(
        ["start", "rows", *(f"{name}_{measure}" if name in ("start", "rows") else name for name in names)],
        zip(counts.starts(), [summary[0] for summary in summaries], *measured, strict=True),
        notes,
    )
