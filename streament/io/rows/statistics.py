"""What happened while files were read, and the notes, warnings and errors that come of it."""

import re
import warnings
from collections.abc import Iterable, Sequence

from ..._kernels.columns.column import KeyColumn
from ..._kernels.values.dictionary import Dictionary
from ...base.messages import counted
from ...base.names import find_name
from ...errors import DataError, DataWarning
from ..formats.layout import Layout
from .request import Request

_LINES_SHOWN = 5
_TOTAL = re.compile(
    r'(?i)[\s",;|]*((?:grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|合计|总计)\b(?!-)'
)


class Tally:
    """The outcome of reading one file, or a range of it. Line numbers count from the start of that range."""

    rows = skipped = padded = timeless = lines = 0
    first_padded_line = 0
    time_complaint = ""
    last_row = b""
    skipped_lines: Sequence[int] = ()
    notes: Sequence[str] = ()
    seen: frozenset[str] = frozenset()  # the requested columns that occurred

    def __init__(self, name: str, layout: Layout | None) -> None:
        self.name, self.layout = name, layout

    def append(self, later: "Tally", line: int) -> None:
        """Add the range that follows, which took `line` for the number of lines above it."""
        shift = self.lines - line
        self.skipped_lines = [*self.skipped_lines, *(shift + at for at in later.skipped_lines)]
        if later.padded and not self.padded:
            self.first_padded_line = shift + later.first_padded_line
        self.rows += later.rows
        self.skipped += later.skipped
        self.padded += later.padded
        self.timeless += later.timeless
        self.lines = shift + later.lines
        self.time_complaint = self.time_complaint or later.time_complaint
        self.last_row = later.last_row or self.last_row
        self.notes = list(dict.fromkeys([*self.notes, *later.notes]))
        self.seen |= later.seen

    def check(self, request: Request) -> None:
        """Refuse a whole file that is mostly not what it was taken for."""
        if request.options.bad_rows or self.layout is None:
            return
        if self.skipped > self.rows:
            kind = "match pattern=" if request.options.pattern else f"fit the {self.layout.format} format"
            raise DataError(
                f"{self.name}: {self.skipped:,} of {self.skipped + self.rows:,} lines do not {kind}, "
                f"from line {self.skipped_lines[0]:,}; check format= or pattern=, or pass bad_rows='skip'"
            )
        if 2 * self.timeless > self.rows:
            raise DataError(
                f"{self.name}: {self.timeless:,} of {self.rows:,} rows have no time in {request.time!r}: "
                f"{self.time_complaint or 'it is missing; check time='}"
            )

    def losses(self) -> list[str]:
        said = []
        if self.skipped:
            lines = ", ".join(map(str, self.skipped_lines[:_LINES_SHOWN])) + ", ..." * (
                self.skipped > _LINES_SHOWN
            )
            where = f"lines {lines}" if self.skipped > 1 else f"line {lines}"
            said.append(
                f"skipped {counted(self.skipped, 'malformed line')} ({where}); "
                "bad_rows='error' shows the cause"
            )
        if self.timeless:
            said.append(f"skipped {counted(self.timeless, 'row')} without a time that can be read")
        return said

    def remarks(self, request: Request) -> list[str]:
        if self.layout is None:
            return ["it is empty"]
        said = [*self.layout.notes, *self.notes]
        if self.padded:
            said.append(
                f"{counted(self.padded, 'short row')} padded with missing values, "
                f"the first on line {self.first_padded_line:,}"
            )
        if self.rows > 2 and (total := _TOTAL.match(self.last_row.decode(errors="replace"))):
            said.append(f"the last row starts with {total[1]!r} and may be a total; it was counted as a row")
        like = request.like
        if request.everything and like is not None and self.layout.open_ended:
            unlisted = self.lines > self.layout.named_by_lines
            if unlisted and self.layout is like:
                said.append(
                    f"the columns are those of the first {like.named_by_lines:,} lines; name any others"
                )
            elif self.layout is not like and (unlisted or self.layout.names is like.names):
                said.append("the columns are those of the first file; name any others")
        if request.everything and like is not None and self.layout.names != like.names:
            extra = [name for name in self.layout.names if name not in like.positions]
            extra = [name for name in extra if find_name(name, like.names) is None]
            if extra:
                said.append(
                    f"columns that the first file lacks were left out: {', '.join(map(repr, extra[:8]))}"
                )
        return said


def conclude(request: Request, tallies: Sequence[Tally], stacklevel: int = 3) -> tuple[list[str], int]:
    """The notes on whole files, and how many rows they lost. Warns of those, and refuses unknown columns."""
    if request.like is not None and any(tally.rows for tally in tallies):
        seen, known = frozenset().union(*(tally.seen for tally in tallies)), request.like.positions
        for name in request.named:
            if name not in seen and name not in known and find_name(name, request.like.names) is None:
                raise request.like.unknown(name, next(tally.name for tally in tallies if tally.layout))
    losses = _by_file((tally.name, loss) for tally in tallies for loss in tally.losses())
    if losses and not request.options.bad_rows:
        warnings.warn("; ".join(losses[:3]), DataWarning, stacklevel=stacklevel)
    remarks = _by_file((tally.name, remark) for tally in tallies for remark in tally.remarks(request))
    return [*remarks, *request.notes, *losses], sum(tally.skipped + tally.timeless for tally in tallies)


def has_parquet(tallies: Sequence[Tally]) -> bool:
    """Whether typed values may have met those of another file."""
    return len(tallies) > 1 and any(tally.layout and tally.layout.format == "parquet" for tally in tallies)


def refuse_text_among_typed(columns: Iterable[tuple[object, Dictionary]]) -> None:
    """A CSV file's "1" and a Parquet file's 1 would count as two values."""
    for name, dictionary in columns:
        values = KeyColumn.of_dictionary(dictionary)
        if values.kind() is None and len({isinstance(it, str) for it in values if it is not None}) > 1:
            raise TypeError(
                f'{name!r} is text in some files and typed in others, and "1" is not 1; '
                f"make them alike, as with convert={{{name!r}: float}}"
            )


def _by_file(remarks: Iterable[tuple[str, str]], most: int = 20) -> list[str]:
    files: dict[str, list[str]] = {}
    for name, remark in remarks:
        files.setdefault(remark, []).append(name)
    notes = [
        f"{names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''}: {remark}"
        for remark, names in files.items()
    ]
    return notes if len(notes) <= most else [*notes[:most], f"and {counted(len(notes) - most, 'more note')}"]
