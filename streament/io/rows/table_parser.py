"""The parser of CSV, which checks the guesses from the head against every later byte."""

import re

from ..._kernels.scanners.scanner import BadRecord
from ...base.messages import Message, Option
from ...errors import DataError
from ..formats import detection
from ..formats.csv.table import NO_QUOTES
from ..formats.layout import Layout
from ..sources.files import Source
from .parser import Context, Parser
from .plan import wrong_guess
from .selection import Selection
from .statistics import ReadStatistics

_QUOTED = rb'"(?:[^"]++|"")*+"'
# Plain text, a quote in mid-field, a quoted field, or quotes that close on their own line.
_WELL_QUOTED = rb'(?:[^"]++|(?<=[^%(edge)b])"|' + _QUOTED + rb' *+(?![^%(edge)b])|"(?:[^"\r\n]++|"")*+")*+'
_LAST_ROW_BYTES = 48


class TableParser(Parser):
    def _scan(self, final: bool) -> None:
        scanner, start, lines = self._scanner, self._start, self._scanner.lines
        try:
            super()._scan(final)
        except DataError:
            self._check_quotes(start, lines, final or self._stop - start > detection.RECORD_LIMIT)
            raise
        if scanner.lines - lines > scanner.rows:
            self._check_quotes(start, lines, final)
        if scanner.rows:
            first, last = scanner.last_row_span
            row = self._buffer[start + first : start + last]
            self._statistics.last_row = row[:_LAST_ROW_BYTES].tobytes()

    def _check_quotes(self, start: int, lines: int, is_all: bool) -> None:
        """Refuse a quote that swallows line ends, and does not close as a quoted field would."""
        table = self._layout.table
        if table is None or not table.doubts_quotes:
            return
        data = self._buffer[start : self._stop].tobytes()
        fine = re.match(_WELL_QUOTED % {b"edge": table.dialect.delimiter.encode() + b"\r\n"}, data)
        at = fine.end() if fine else 0
        if at < len(data) and (is_all or re.match(_QUOTED, data[at:])):
            place = f"{self._source.name}, line {lines + len(data[: at + 1].splitlines()):,}"
            message = Message(f"{place}: a quote opens and ends no field; ", NO_QUOTES)
            raise wrong_guess(message, self._source.name, quote="") from None

    def _advice(self, bad: BadRecord) -> str:
        if "quote" in bad.cause:
            return Message(NO_QUOTES, ", and ", super()._advice(bad))
        options = Message(Option("delimiter"), ", ", Option("names"), " and ", Option("skip_rows"))
        return Message("check ", options, ", or quote the field; ", super()._advice(bad))

    def statistics(self) -> ReadStatistics:
        statistics = super().statistics()
        statistics.padded, statistics.first_padded_line = (
            self._scanner.padded,
            self._scanner.first_padded_line,
        )
        return statistics


def new_parser(
    source: Source, layout: Layout, selection: Selection, line: int | None, context: Context
) -> Parser:
    kind = Parser if layout.table is None else TableParser
    return kind(source, layout, selection, line, context)
