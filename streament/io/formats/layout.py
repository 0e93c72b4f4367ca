"""What a format is, and what the head of a file says about how to read the rest."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._kernels.scanners.scanner import Scanner
from ...base.messages import Message, joined
from ...base.names import find_name, find_names
from ...errors import ColumnError
from ..options import ReadOptions
from .csv.table import Table

_NAMES_SHOWN = 40


class Head(NamedTuple):
    """The first whole lines of a file, in UTF-8 or an encoding that ASCII is part of."""

    name: str
    text: bytes
    options: ReadOptions
    wanted: Sequence[str]  # the columns that were asked for by name
    settings: Any = None  # what the format's `settings` made of it


class ScannerArguments(NamedTuple):
    fields: list[str]
    strict: bool  # a bad record is an error
    layout: "Layout"
    options: ReadOptions
    header: Any  # what a scanner's `header` was at this place, in a log that can change it; or None


class Format(NamedTuple):
    """One format. Its functions are plain ones of a module, so that it can be pickled."""

    name: str
    description: str
    start_pattern: bytes | None = None  # the start of such a file matches it
    line_pattern: bytes | None = None  # or else enough of its lines match this
    line_mark: bytes = b""  # is in all that they match; a file without it is spared the patterns
    settings: Callable[[Head], Any] | None = None  # what else its scanners must know of the head
    columns: Callable[[Head], list[str]] | None = None  # None for a table, which names its own
    scanner: Callable[[ScannerArguments], Scanner] | None = None  # None if it is no text
    time_column: str | None = None  # if None, or absent from a file, it is told by name
    usual_columns: tuple[str, ...] = ()  # what to watch when none are named
    optional_columns: tuple[str, ...] = ()  # may be asked for, though the head lacks them
    is_open_ended: bool = False  # any column that the head lacks may appear later
    is_nested: bool = False  # the name "a" covers "a.b"
    is_utf8: bool = False  # by its standard, so that another encoding is only believed of the head
    field_line: bytes | None = None  # starts a line that names the columns of those below it

    @property
    def is_table(self) -> bool:
        """In a table a bad row is an error, and no column gives times unasked. All else is a log."""
        return self.columns is None

    @property
    def is_text(self) -> bool:
        return self.scanner is not None


class Layout(NamedTuple):
    """A file's format and columns. Files that begin alike share one."""

    format: Format
    names: list[str]
    notes: Sequence[str] = ()
    start: int = 0  # bytes before the first record, counted after any transcoding
    lines: int = 0  # lines before it
    encoding: str | None = None  # None: only ASCII so far
    transcoded: bool = False  # turned into UTF-8 before it is scanned
    bare_returns: bool = False  # lines end in CR alone, which is turned into LF as they are read
    first_rows: bytes = b""  # a few whole lines from the first record on
    named_by_lines: int = 0  # of a log: how many lines the names come from
    settings: Any = None  # of a log: what its format's `settings` gave
    table: Table | None = None  # of CSV
    preamble: bytes = b""  # of CSV with a header: another file that starts with this has the same layout
    footer: Any = None  # of Parquet
    positions: Sequence[int] = ()  # of Parquet: where each name is among the stored columns

    def find(self, name: str) -> str | None:
        """This file's spelling of a column, if its head shows that it may have it."""
        return find_name(name, self.names) or find_name(name, self.format.optional_columns)

    def resolve(self, name: str, source: str) -> str:
        """The field to read for a requested column."""
        found = self.find(name)
        if found is None and not self.format.is_open_ended:
            raise self.unknown(name, source)
        return name if found is None else found

    def resolve_all(self, names: Sequence[str], source: str) -> list[str]:
        found = find_names(names, self.names)
        return [found[name] or self.resolve(name, source) for name in names]

    def unknown(self, name: str, source: str) -> ColumnError:
        import difflib

        listed = ", ".join(f"{known!r:.60}" for known in self.names[:_NAMES_SHOWN]) or "none"
        if len(self.names) > _NAMES_SHOWN:
            listed += f" and {len(self.names) - _NAMES_SHOWN:,} more"
        message = f"{source} has no column {name!r}; it has {listed}"
        if close := difflib.get_close_matches(name, self.names, 1, 0.7):
            message += f". Did you mean {close[0]!r}?"
        elif self.notes:
            message = Message(message, " (", joined("; ", self.notes), ")")
        return ColumnError(message, known=self.names)

    def is_strict(self, options: ReadOptions) -> bool:
        """Whether a bad row is an error."""
        return self.format.is_table if options.bad_rows is None else options.bad_rows == "error"

    def scanner(self, fields: list[str], options: ReadOptions, strict: bool, header: Any = None) -> Scanner:
        assert self.format.scanner is not None
        return self.format.scanner(ScannerArguments(fields, strict, self, options, header))
