"""What the head of a file says about how to read the rest."""

import re
from functools import cached_property
from typing import Any

from ..._kernels.scanners.scanner import PADDING, Scanner
from ...base.names import find_name
from ...errors import ColumnError
from ..options import ReadOptions

_NAMES_SHOWN = 40
_TIME_NAMES = (
    *("timestamp", "@timestamp", "time", "ts", "datetime", "date"),
    *("date-time", "time_iso8601", "time_local", "__REALTIME_TIMESTAMP"),  # Exchange, nginx and journald
)
_SMALL_NUMBER = r"-?\d{1,7}(?:[.,]\d+)? ?(?:[nuµm]?s)?"


class Layout:
    """A file's format and columns. Files that begin alike share one."""

    start = 0  # bytes before the first record, counted after any transcoding
    lines = 0  # lines before it
    encoding: str | None = None  # None: only ASCII so far
    transcoded = False  # turned into UTF-8 before it is scanned, and so not read in parallel
    first_rows = b""  # a few whole lines from the first record on
    # For logs:
    bare_returns = False  # lines end in CR alone, which is turned into LF as they are read
    named_by_lines = 0  # how many lines the names come from
    # For Parquet:
    row_groups = 0
    footer: Any = None
    # For CSV:
    delimiter, quote, escape = ",", '"', ""
    doubts_quotes = False  # a quote further down may show that quotes are plain text
    header = b""  # the header's bytes
    preamble = b""  # everything before the first record, if it holds a header

    def __init__(self, format: str, names: list[str]) -> None:
        self.format, self.names = format, names
        self.notes: list[str] = []

    @property
    def open_ended(self) -> bool:
        """Whether columns that the head lacks may appear later."""
        return self.format in ("jsonl", "logfmt", "w3c", "zeek")

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def time_column(self, options: ReadOptions) -> str | None:
        """The column that looks like the time of each row. One named "time" often holds durations."""
        found = list(filter(None, (find_name(name, self.names) for name in _TIME_NAMES)))
        if len(found) > 1 and self.format in ("csv", "jsonl", "logfmt") and not options.time_format:
            scanner = self.scanner(found, options, strict=False)
            rows = self.first_rows + bytes(PADDING)
            scanner.scan(rows, 0, len(self.first_rows), True)
            for name, column in zip(found, scanner.columns, strict=True):
                if any(value and not re.fullmatch(_SMALL_NUMBER, value) for value in column):
                    return name
        return found[0] if found else None

    def resolve(self, name: str, source: str) -> str:
        """A requested column's name in this file."""
        found = name if name in self.positions else find_name(name, self.names)
        if found is None and self.format == "access":
            found = find_name(name, ["forwarded_for"])
        if found is None and not self.open_ended:
            raise self.unknown(name, source)
        return name if found is None else found

    def unknown(self, name: str, source: str) -> ColumnError:
        import difflib

        listed = ", ".join(f"{known!r:.60}" for known in self.names[:_NAMES_SHOWN]) or "none"
        if len(self.names) > _NAMES_SHOWN:
            listed += f" and {len(self.names) - _NAMES_SHOWN:,} more"
        message = f"{source} has no column {name!r}; it has {listed}"
        if close := difflib.get_close_matches(name, self.names, 1, 0.7):
            message += f". Did you mean {close[0]!r}?"
        elif self.notes:
            message += f" ({'; '.join(self.notes)})"
        return ColumnError(message)

    def scanner(
        self, fields: list[str], options: ReadOptions, header: list[str] | None = None, strict: bool = True
    ) -> Scanner:
        """A new scanner of these fields. `header` is the field list in force, where a log can change it."""
        strict = strict and self.is_strict(options)
        if self.format == "csv":
            from ..._kernels.scanners.csv.scanner import CsvScanner

            return CsvScanner(
                [self.positions[field] for field in fields],
                len(self.names),
                strict,
                delimiter=ord(self.delimiter),
                quote=ord(self.quote) if self.quote else None,
                escape=ord(self.escape) if self.escape else None,
                trim=options.clean,
                header=self.header if len(self.names) > 1 else b"",
            )
        if self.format == "jsonl":
            from ..._kernels.scanners.jsonl import JsonScanner

            return JsonScanner(fields, strict)
        if self.format == "access":
            from ..._kernels.scanners.access import AccessScanner

            return AccessScanner(fields, strict)
        if self.format == "logfmt":
            from ..._kernels.scanners.logfmt import LogfmtScanner

            return LogfmtScanner(fields, strict)
        if self.format in ("w3c", "zeek"):
            from ..._kernels.scanners.directives import DirectiveScanner

            return DirectiveScanner(fields, strict, self.format, header or [], options.clean)
        if options.pattern is not None:
            from ..._kernels.scanners.pattern import PatternScanner

            return PatternScanner(options.pattern, fields, strict)
        from ..._kernels.scanners.lines import LineScanner

        return LineScanner(strict)

    def is_strict(self, options: ReadOptions) -> bool:
        """Whether a bad row is an error."""
        return options.bad_rows == "error" or (not options.bad_rows and self.format in ("csv", "parquet"))
