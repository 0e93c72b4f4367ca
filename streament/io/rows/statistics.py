"""What happened while a file was read."""

from collections.abc import Sequence

from ..formats.layout import Layout
from ..sources.position import Position


class ReadStatistics:
    """Of one file, or a range of it. Line numbers count from the start of that range."""

    rows = lines = 0
    skipped = 0  # lines that were no record
    skipped_lines: Sequence[int] = ()  # the first few of them
    padded = first_padded_line = 0  # rows with too few fields
    timeless = 0  # rows that were left out for want of a time
    carried = 0  # rows that took the time of the row before
    timeless_example: object = None
    time_complaint = ""  # why the first unreadable time was so
    time_span: tuple[int, int] | None = None  # of times without a year
    remarks = 0  # titles and comments among the rows of a table
    reorderings = 0  # headers among them that moved columns
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    seen: frozenset[str] = frozenset()  # the requested columns that occurred
    position: Position | None = None  # of the file's end, if this range reaches it
    retracted: Sequence[tuple[object, ...]] = ()  # rows of an earlier read, which this one has counted again
    waiting = 0  # bytes at the end that are a record cut short

    def __init__(self, name: str, layout: Layout | None) -> None:
        self.name, self.layout = name, layout
        self.is_text: dict[str, bool] = {}  # for each unconverted column that had a value

    def widen_time_span(self, earliest: int, latest: int) -> None:
        start, end = self.time_span or (earliest, latest)
        self.time_span = min(start, earliest), max(end, latest)

    def append(self, later: "ReadStatistics", line: int) -> None:
        """Add the range that follows, which took `line` for the number of lines above it."""
        shift = self.lines - line
        self.skipped_lines = [*self.skipped_lines, *(shift + at for at in later.skipped_lines)]
        if later.padded and not self.padded:
            self.first_padded_line = shift + later.first_padded_line
        self.rows += later.rows
        self.lines = shift + later.lines
        self.skipped += later.skipped
        self.padded += later.padded
        self.timeless += later.timeless
        self.carried += later.carried
        self.time_complaint = self.time_complaint or later.time_complaint
        if later.time_span:
            self.widen_time_span(*later.time_span)
        self.remarks += later.remarks
        self.reorderings += later.reorderings
        self.warnings = [*self.warnings, *later.warnings]
        self.notes = list(dict.fromkeys([*self.notes, *later.notes]))
        self.seen |= later.seen
        self.position, self.waiting = later.position, later.waiting
        self.retracted = [*self.retracted, *later.retracted]
        self.is_text = later.is_text | self.is_text
