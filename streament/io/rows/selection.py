"""From a file's fields to the requested columns: convert, where and times."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels.columns.column import Column
from ..._kernels.columns.converter import Converter
from ...base.names import find_names
from ..formats.layout import Layout
from ..formats.time_columns import time_column
from ..sources.files import Source
from .cleaner import Cleaner
from .filters import PredicateFilter, ValueFilter
from .plan import Plan
from .statistics import ReadStatistics
from .times import Clock, Stamps, Times, Timing


class Rows(NamedTuple):
    """Some rows of the requested columns, valid until the next ones are read."""

    columns: Sequence[Column]
    size: int
    times: Times | None = None
    stamps: Column | None = None  # in place of times that are parsed on demand


NO_ROWS = Rows((), 0)
_DATE_DIGITS = r"(?:19|2\d)\d{6}(?:\d\d){0,3}"  # 20250304, with any hour, minute and second


class Selection:
    """Applies a plan to batches of fields. One thread keeps it from file to file, for its caches."""

    _source: Source

    def __init__(self, plan: Plan, clock: Clock | None = None) -> None:
        self.plan, options = plan, plan.options
        self.cleaner = Cleaner(options)
        self.fields: list[str] = []
        self._clock = clock or Clock(options, plan.timing)
        self._named = named = plan.named
        position_of = {name: position for position, name in enumerate(named)} if options.convert else {}
        self._converters = {
            position_of[name]: Converter(options.convert[key], name)
            for key, name in find_names(options.convert, named).items()
            if name is not None
        }
        self._filters = [
            (
                named.index(name),
                PredicateFilter(name, it) if callable(it) else ValueFilter(name, it, options.clean),
            )
            for name, it in options.where.items()
        ]
        self._layout: Layout | None = None
        self._positions: list[int] = []  # among the fields, of each named column and then of any other time
        self._time: int | None = None  # among those

    def bind(self, layout: Layout, source: Source) -> None:
        """Set `fields` to what must be read from a file of this layout, until the next call."""
        self._source = source
        if layout is self._layout:
            return
        names = layout.resolve_all(self._named, source.name)
        self._time = None
        if self.plan.time in self._named:
            self._time = self._named.index(self.plan.time)
        elif self.plan.time is not None and (own := time_column(layout, self.plan.options)):
            self._time = len(names)
            names.append(own)
        self.fields = list(dict.fromkeys(names))
        position_of = {field: position for position, field in enumerate(self.fields)}
        self._positions = [position_of[name] for name in names]
        for position, test in self._filters:
            if layout.format.is_text and position not in self._converters and isinstance(test, ValueFilter):
                test.check_against_text()
        self._layout = layout

    def named_among(self, seen: Sequence[bool]) -> frozenset[str]:
        """The requested names of the fields that were seen."""
        return frozenset(name for name, at in zip(self._named, self._positions, strict=False) if seen[at])

    def apply(
        self, fields: Sequence[Column], size: int, statistics: ReadStatistics, place: Callable[[int], str]
    ) -> Rows:
        """`place` says where a row of the fields is in the file."""
        statistics.rows += size
        columns = [fields[position] for position in self._positions]
        if len(statistics.is_text) < len(self.plan.columns):
            self._note_kinds(columns, statistics)
        try:
            for position, converter in self._converters.items():
                columns[position] = converter.apply(columns[position])
            kept = self._passing_rows(columns)
        except Exception as error:
            error.add_note(f"while reading {statistics.name}")
            raise
        stamps, times = None if self._time is None else columns[self._time], None
        if stamps is not None and kept is not None:
            stamps = stamps.take(kept)
        if stamps is not None and self.plan.timing is not Timing.ON_DEMAND:
            times, kept = self._times(stamps, kept, statistics, place)
            stamps = None
        del columns[len(self.plan.columns) :]
        if kept is None or len(kept) == size:
            return Rows(columns, size, times, stamps)
        return Rows([column.take(kept) for column in columns], len(kept), times, stamps)

    def _note_kinds(self, columns: list[Column], statistics: ReadStatistics) -> None:
        for position, name in enumerate(self.plan.columns):
            is_known = name in statistics.is_text or position in self._converters
            if not is_known and (example := columns[position].example()) is not None:
                statistics.is_text[name] = isinstance(example, str)

    def _passing_rows(self, columns: list[Column]) -> NDArray[np.intp] | None:
        kept = None
        for position, test in self._filters:
            passing = test.rows_in(columns[position] if kept is None else columns[position].take(kept))
            kept = passing if kept is None else kept[passing]
        return kept

    def _times(
        self,
        column: Column,
        kept: NDArray[np.intp] | None,
        statistics: ReadStatistics,
        place: Callable[[int], str],
    ) -> tuple[Times, NDArray[np.intp] | None]:
        """The times of the kept rows, and those of them that stay."""
        assert self._layout is not None

        def place_of_kept(row: int) -> str:
            return place(row if kept is None else int(kept[row]))

        example = None if self._time in self._converters else column.example()
        if isinstance(example, int) and re.fullmatch(_DATE_DIGITS, str(example)):
            column = Converter(str, str(self.plan.time)).apply(column)  # to be read as in a text file
        is_strict = self._layout.is_strict(self.plan.options)
        stamps = Stamps(column, str(self.plan.time), place_of_kept, is_strict, self._source.modified)
        times, timed = self._clock.read(stamps, statistics)
        if timed is None:
            return times, kept
        return times, timed if kept is None else kept[timed]
