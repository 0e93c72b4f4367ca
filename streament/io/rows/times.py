"""The one policy for the times of rows.

A row whose time is missing or unreadable takes that of the row before it, and those at the very top take
the first time below them. Only where rows come in no order is there no row before, and it is left out.
"""

import re
import time
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._kernels.columns.column import Column
from ..._kernels.times.instants import NO_TIME, BadTime, instants
from ...base.messages import Message, message_of
from ...base.quantities import DAY
from ...errors import DataError
from ..options import ReadOptions
from .statistics import ReadStatistics

Times: TypeAlias = NDArray[np.int64]

_LATEST = 2**63 - 1


class Timing(Enum):
    NONE = auto()
    ON_DEMAND = auto()  # nobody asked for times, so they are parsed on first use, and a file may lack them
    IN_ORDER = auto()
    LIVE = auto()  # in order, and near the present
    ANY_ORDER = auto()


class Stamps(NamedTuple):
    """The time column of some rows."""

    column: Column
    name: str
    place: Callable[[int], str]  # says where a row is in its file
    is_strict: bool  # an unreadable time is an error
    modified: int | None  # the file's time of change, from which a time without a year takes one


class Clock:
    """Gives the rows of one reader their times, batch after batch."""

    def __init__(self, options: ReadOptions, timing: Timing) -> None:
        self._options, self._timing = options, timing
        self._last = NO_TIME
        fields = set(re.findall("%(.)", options.time_format)) if options.time_format else set()
        self._lacks_year = not fields.isdisjoint("bBmj") and fields.isdisjoint("YyGcxDF")

    def read(self, stamps: Stamps, statistics: ReadStatistics) -> tuple[Times, NDArray[np.intp] | None]:
        """The times, and which rows they are of if some are left out."""
        times = self._parse(stamps, statistics)
        if not len(times):
            return times, None
        if self._timing is Timing.LIVE:
            self._blank_out_far_future(times)
        first_gap = int(times.argmin())
        if times[first_gap] == NO_TIME:
            if self._options.bad_rows == "error":
                place = f"{statistics.name}, {stamps.place(first_gap)}"
                raise DataError(f"{place}: the row has no time in {stamps.name!r}")
            known = np.flatnonzero(times != NO_TIME)
            statistics.timeless_example = stamps.column.slice(first_gap, first_gap + 1).tolist()[0]
            if self._last == NO_TIME and len(known):
                self._last = int(times[known[0]])
            if self._timing is Timing.ANY_ORDER or (
                self._last == NO_TIME and self._timing is not Timing.LIVE
            ):
                statistics.timeless += len(times) - len(known)
                return times[known], known
            statistics.carried += len(times) - len(known)
            if self._last == NO_TIME:
                return np.full(len(times), time.time_ns()), None
            times = _carried_forward(times, self._last)
        self._last = int(times[-1])
        return times, None

    def _parse(self, stamps: Stamps, statistics: ReadStatistics) -> Times:
        parse = partial(instants, stamps.column, self._options.time_format, now=stamps.modified)
        try:
            times = parse(lenient=bool(statistics.time_complaint))
        except BadTime as error:
            if stamps.is_strict:
                place = f"{statistics.name}, {stamps.place(error.row)}, column {stamps.name!r}"
                raise DataError(Message(f"{place}: ", message_of(error))) from None
            statistics.time_complaint = message_of(error)
            times = parse(lenient=True)
        if self._lacks_year and len(known := times[times != NO_TIME]):
            statistics.widen_time_span(int(known.min()), int(known.max()))
        return times

    def _blank_out_far_future(self, times: Times) -> None:
        """One garbled year would otherwise stop a window's clock for good."""
        present = max(time.time_ns(), self._last)
        if int(times.max()) - DAY > present:
            known = times[times != NO_TIME]
            if len(known) > 2 or self._last == NO_TIME:
                present = max(present, int(np.quantile(known, 0.5, method="lower")))
            times[times > min(present + DAY, _LATEST)] = NO_TIME

    def start_before(self, column: Column) -> None:
        """For times on demand: note the first time of a batch, for any rows above it."""
        if self._last == NO_TIME:
            self._last = _time_at_end(column, 0)

    def on_demand(self, column: Column) -> Callable[[], Times | None]:
        """What parses the next rows' times, if it is ever called."""
        before, last = self._last, _time_at_end(column, -1)
        if last != NO_TIME:
            self._last = last
        return partial(_times_after, before, column)


def _carried_forward(times: Times, before: int) -> Times:
    latest_known = np.maximum.accumulate(np.where(times != NO_TIME, np.arange(len(times)), -1))
    return np.append(times, before)[latest_known]


def _time_at_end(column: Column, end: int) -> int:
    """The first time that can be read, or for -1 the last. It is nearly always the row at that end."""
    row = len(column) - 1 if end else 0
    for rows in column.take([row]), column:
        times = instants(rows, lenient=True)
        if len(known := times[times != NO_TIME]):
            return int(known[end])
    return NO_TIME


def _times_after(before: int, column: Column) -> Times | None:
    if before == NO_TIME:
        instants(column)  # says why none can be read, unless they are all missing
        return None
    return _carried_forward(instants(column, lenient=True), before)
