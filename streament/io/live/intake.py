"""What the files of one follower share: their format, their clock and their losses."""

import copy
import time
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels.columns.column import Column
from ..._kernels.times.instants import NO_TIME, instants
from ...base.names import find_name
from ...errors import ColumnError, DataError, DataWarning
from ..formats import detection as formats
from ..formats.layout import Layout
from ..read import choose_times
from ..rows.request import Request
from ..sources.streams import is_compressed

_DAY = 86_400 * 10**9
FIELD_LINE_MARKERS = {"w3c": b"#Fields:", "zeek": b"#fields\t"}


class Losses:
    """Counts what goes wrong, and warns at the 1st, 10th, 100th, ... case of each kind."""

    def __init__(self, quiet: bool) -> None:
        self.counts: Counter[str] = Counter()
        self._quiet = quiet

    def warn(self, source: str, kind: str, count: int, message: str) -> None:
        before = self.counts[kind]
        self.counts[kind] += count
        if count and not self._quiet and (not before or len(str(before + count)) > len(str(before))):
            so_far = f" ({before + count:,} so far)" if before else ""
            warnings.warn(f"{source}: {message}{so_far}", DataWarning, stacklevel=2)

    def forgiving(self, function: Callable[[Any], object], column: str) -> Callable[[Any], object]:
        def call(value: object) -> object:
            try:
                return function(value)
            except Exception as error:
                if value is None:  # a predicate may refuse the missing value so
                    return None
                message = f"the function failed on {value!r:.60} and was taken to give None: {error!r:.100}"
                self.warn(f"column {column!r}", f"function of {column}", 1, message)
                return None

        return call


class Intake:
    """The first file that shows a format settles the request."""

    def __init__(self, request: Request) -> None:
        self.request, options = request, request.options
        self.losses = Losses(quiet=options.bad_rows == "skip")
        self.warn = self.losses.warn
        self.is_strict = options.bad_rows == "error"
        self.field_list: list[str] | None = None  # the last one of a W3C or Zeek log
        self._last_time = NO_TIME
        if not self.is_strict:
            options.bad_rows = "skip"
            for functions in options.convert, options.where:
                functions |= {
                    name: self.losses.forgiving(it, name) for name, it in functions.items() if callable(it)
                }

    def first_layout(self, name: str, head: bytes, is_all: bool) -> Layout | None:
        """The layout of the first file, or None while its few lines may be a banner or part of a header."""
        request, lines = self.request, head.splitlines()
        if not is_all and all(line.startswith(b"#") for line in lines) and not _names_fields(head, request):
            return None
        if is_compressed(head):
            raise DataError(
                f"{name} is compressed, so it cannot be followed; pipe it in unpacked, or use read()"
            )
        layout = None
        try:
            layout = formats.detect(name, head, True, request.options, request.named)
            if layout is None:
                return None
            if layout.format == "parquet":
                raise DataError(f"{name} is a Parquet file, which cannot grow line by line; use read()")
            settled = copy.copy(request)
            settled.settle(layout, name)
            choose_times(settled, name)
        except (ColumnError, DataError) as error:
            if is_all or request.options.format or b"\0" in head or len(lines) >= _lines_to_be_sure(layout):
                raise
            self.warn(name, "undecided", 1, f"waiting for more lines, since so far {error}")
            return None
        # Every row keeps its place in the stream, so one without a time is given its neighbour's.
        vars(request).update(vars(settled), timed=False, time_is_optional=False)
        for column in request.named:
            if find_name(column, [*layout.names, "forwarded_for"]) is None:
                message = f"{layout.unknown(column, 'so far it')}. It counts as missing until it appears"
                self.warn(name, f"no {column}", 1, message)
        return layout

    def later_layout(self, name: str, head: bytes, like: Layout) -> Layout | None:
        """The layout of a file that follows another, which it may go on from without a header."""
        options = copy.copy(self.request.options)
        options.format = like.format
        if like.format == "csv" and len(like.names) > 1:
            options.delimiter = like.delimiter
        try:
            layout = formats.detect(name, head, True, options, self.request.named, like)
            if layout is not None:
                for column in self.request.named:
                    layout.resolve(column, name)
            return layout
        except (ColumnError, DataError) as error:
            if like.format == "csv" and like.header:
                self.warn(
                    name, "header", 1, f"a new file is read with the header of the first, since {error}"
                )
            return _from_a_record(like)

    def times_of(self, stamps: Column, name: str) -> NDArray[np.int64]:
        """A time for every row. One garbled year would otherwise stop a window's clock for good."""
        times = instants(stamps, self.request.options.time_format, lenient=not self.is_strict)
        now, is_known = time.time_ns(), times != NO_TIME
        present = max(now, self._last_time)
        if int(times.max()) - _DAY > present:
            if is_known.sum() > 2 or self._last_time == NO_TIME:
                present = max(present, int(np.quantile(times[is_known], 0.5, method="lower")))
            is_known &= times <= min(present + _DAY, 2**63 - 1)
        if not is_known.all():
            example = stamps.slice(first := int(is_known.argmin()), first + 1).tolist()[0]
            message = (
                f"a row whose time is {example!r:.60} was given that of the row before; see time_format="
            )
            self.warn(name, "timeless", int((~is_known).sum()), message)
            before = self._last_time
            if before == NO_TIME:
                before = int(times[is_known.argmax()]) if is_known.any() else now
            rows = np.maximum.accumulate(np.where(is_known, np.arange(len(times)), -1))
            times = np.append(times, before)[rows]
        if is_known.any():
            self._last_time = int(times[-1])
        return times


def _names_fields(comments: bytes, request: Request) -> bool:
    is_free_text = request.options.format in ("lines", "pattern")
    return is_free_text or any(marker in comments for marker in FIELD_LINE_MARKERS.values())


def _lines_to_be_sure(layout: Layout | None) -> int:
    if layout is None or len(layout.names) == 1:
        return 40
    return 3 if layout.format == "csv" else 0


def _from_a_record(layout: Layout) -> Layout:
    """The layout for bytes that start at a record, with no header above them."""
    bare = copy.copy(layout)
    bare.start = bare.lines = 0
    return bare
