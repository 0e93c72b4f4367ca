"""From a file's fields to the requested columns: convert, where and times."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels.columns.cleaning import ValueSet
from ..._kernels.columns.column import Column, KeyColumn
from ..._kernels.columns.objects import ObjectColumn
from ...base.names import find_name
from ...counts.convert import ValueMap
from ...errors import DataError
from ..formats.layout import Layout
from ..options import AllBut
from .cleaner import Cleaner, composed
from .request import Request
from .statistics import Tally

_NEARLY_A_YEAR = 358 * 86_400 * 10**9


class Batch(NamedTuple):
    """Rows of the requested columns, valid until the next ones are read."""

    columns: Sequence[Column]
    rows: int
    times: NDArray[np.int64] | None = None
    stamps: Column | None = None  # the unparsed times, where no row needs to have one


class _Filter:
    """One entry of `where`."""

    def __init__(self, name: str, test: Any, clean: bool) -> None:
        self.name, self.values, self.inverted = name, [], isinstance(test, AllBut)
        self.predicate: ValueMap | None = None
        self._unasked = callable(test)  # whether a missing value passes the predicate
        if callable(test):
            self._ask(test)
            return
        several = isinstance(test, Iterable) and not isinstance(test, str | bytes)
        self.values = list(test) if several else [test]
        spellings = [composed(value) for value in self.values if clean and isinstance(value, str)]
        self.passing = ValueSet(ObjectColumn(self.values + spellings + [None] * ("" in spellings)))

    def _ask(self, test: Callable[[Any], object]) -> None:
        self.predicate = ValueMap(lambda value: bool(test(value)), self.name)
        self.passing = ValueSet(ObjectColumn([True]))

    def _ask_about_missing(self, verdicts: Column) -> None:
        """Most predicates raise on None, which means no."""
        if self.predicate is not None and len(ValueSet(ObjectColumn([None])).rows_in(verdicts)):
            self._unasked = False
            with suppress(Exception):
                if self.predicate.function(None):
                    self.passing = ValueSet(ObjectColumn([True, None]))

    def check_against_text(self) -> None:
        for value in self.values:
            if isinstance(value, bool | np.bool_):
                raise TypeError(
                    f"where= compares the text in {self.name!r} with {value}, which never matches; "
                    f"write it as the file does, such as {str(value).lower()!r}"
                )
            if isinstance(value, Number) and value == value:
                raise TypeError(
                    f"where= compares the text in {self.name!r} with the number {value!r}, which never "
                    f"matches; write {str(value)!r}, or add convert={{{self.name!r}: {type(value).__name__}}}"
                )

    def _check_kind(self, column: Column) -> None:
        example = next((value for value in KeyColumn(column.slice(0, 256)) if value is not None), None)
        if isinstance(example, str):
            self.check_against_text()
        elif example is not None and all(isinstance(value, str) for value in self.values):
            # A command line can only give text.
            self.passing = ValueSet(ObjectColumn([_typed_like(example, text) for text in self.values]))
        if example is not None:
            self.values = []

    def rows_in(self, column: Column) -> NDArray[np.intp]:
        if self.values:
            self._check_kind(column)
        if self.predicate is not None:
            column = self.predicate.apply(column)
        if self._unasked:
            self._ask_about_missing(column)
        rows = self.passing.rows_in(column)
        return np.delete(np.arange(len(column)), rows) if self.inverted else rows


class Selection:
    """Applies a request to batches of fields. One thread keeps it from file to file, for its caches."""

    def __init__(self, request: Request) -> None:
        self.request, options = request, request.options
        self._named = request.named
        self._width = len(request.columns)
        self._time = None if request.time is None else self._named.index(request.time)
        self._converters = [
            (position, ValueMap(options.convert[key], name))
            for position, name in enumerate(self._named)
            if options.convert and (key := _key_for(name, self._named, list(options.convert))) is not None
        ]
        self._filters = [
            (self._named.index(name), _Filter(name, test, options.clean))
            for name, test in options.where.items()
        ]
        self.cleaner = Cleaner(options)
        self._layout: Layout | None = None
        self.fields: list[str] = []
        self._positions: list[int] = []
        self._ends: list[int] = []  # the first and last of the times without a year

    def bind(self, layout: Layout, source: str) -> None:
        """Set `fields` to what must be read from a file of this layout, until the next call."""
        if layout is self._layout:
            return
        asked = self._named
        if self.request.time_is_optional and asked[-1] not in [
            *self.request.columns,
            *self.request.options.where,
        ]:
            asked = [*asked[:-1], layout.time_column(self.request.options) or asked[0]]
        names = [layout.resolve(name, source) for name in asked]
        self.fields = list(dict.fromkeys(names))
        position_of = {field: position for position, field in enumerate(self.fields)}
        self._positions = [position_of[name] for name in names]
        if layout.format != "parquet":
            converted = {position for position, _ in self._converters}
            for position, test in self._filters:
                if position not in converted:
                    test.check_against_text()
        self._layout = layout

    def named_among(self, seen: Sequence[bool]) -> frozenset[str]:
        """The requested names of the fields that were seen."""
        return frozenset(name for name, at in zip(self._named, self._positions, strict=True) if seen[at])

    def apply(self, fields: Sequence[Column], rows: int, tally: Tally, place: Callable[[int], str]) -> Batch:
        """`place` says where a row of the fields is in the file."""
        tally.rows += rows
        columns = [fields[position] for position in self._positions]
        if not (self._converters or self._filters or self._time is not None):
            return Batch(columns, rows)
        try:
            for position, converter in self._converters:
                columns[position] = converter.apply(columns[position])
            kept = None
            for position, test in self._filters:
                passing = test.rows_in(columns[position] if kept is None else columns[position].take(kept))
                kept = passing if kept is None else kept[passing]
        except Exception as error:
            error.add_note(f"while reading {tally.name}")
            raise
        stamps, times = None if self._time is None else columns[self._time], None
        if stamps is not None and kept is not None:
            stamps = stamps.take(kept)
        if stamps is not None and self.request.timed:
            times, kept = self._times(stamps, kept, tally, place)
            stamps = None
        if kept is None or len(kept) == rows:
            return Batch(columns[: self._width], rows, times, stamps)
        return Batch([column.take(kept) for column in columns[: self._width]], len(kept), times, stamps)

    def _times(
        self, stamps: Column, kept: NDArray[np.intp] | None, tally: Tally, place: Callable[[int], str]
    ) -> tuple[NDArray[np.int64], NDArray[np.intp] | None]:
        from ..._kernels.times.instants import NO_TIME, BadTime, instants

        options = self.request.options
        try:
            times = instants(stamps, options.time_format, lenient=bool(tally.time_complaint))
        except BadTime as error:
            where = place(error.row if kept is None else int(kept[error.row]))
            if self._layout is not None and self._layout.is_strict(options):
                raise DataError(f"{tally.name}, {where}, column {self.request.time!r}: {error}") from None
            tally.time_complaint = str(error)
            times = instants(stamps, options.time_format, lenient=True)
        if options.lacks_year:
            self._check_span(times[times != NO_TIME], tally.name)
        if not len(times) or times[times.argmin()] != NO_TIME:
            return times, kept
        if options.bad_rows == "error":
            row = int(times.argmin())
            where = place(row if kept is None else int(kept[row]))
            raise DataError(f"{tally.name}, {where}: the row has no time in {self.request.time!r}")
        timed = np.flatnonzero(times != NO_TIME)
        tally.timeless += len(times) - len(timed)
        return times[timed], timed if kept is None else kept[timed]

    def _check_span(self, times: NDArray[np.int64], source: str) -> None:
        """Dates without a year fall in the last twelve months, which tears an older log at today's date."""
        if len(times):
            ends = [int(times.min()), int(times.max()), *self._ends]
            self._ends = [min(ends), max(ends)]
            if max(ends) - min(ends) > _NEARLY_A_YEAR:
                name = self.request.time
                raise DataError(
                    f"{source}: the times in {name!r} have no year and lie on both sides of today's date, so "
                    f'their order is unknown; add it, as with convert={{{name!r}: lambda t: "2024 " + t}} '
                    f'and time_format="%Y {self.request.options.time_format}"'
                )


def _typed_like(example: object, text: str) -> object:
    """Text as a value of the example's type. Text that is none stays text, and matches nothing."""
    with suppress(ValueError, TypeError, ArithmeticError):
        if isinstance(example, bool):
            return {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text or None)
        if isinstance(example, int | float):
            return int(text) if text.lstrip("+-").isdecimal() else float(text)
        if isinstance(example, bytes):
            return text.encode() or None
        kind: Any = type(example)
        return getattr(kind, "fromisoformat", kind)(text)
    return text or None


def _key_for(name: str, named: list[str], keys: list[str]) -> str | None:
    return next((key for key in keys if find_name(key, named) == name), None)
