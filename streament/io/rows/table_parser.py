"""The parser of CSV, which checks the guesses from the head against every later byte."""

import re
from typing import Any

from ..._kernels.scanners.scanner import BadRecord
from ...base.messages import Message, Option
from ...errors import DataError
from ..formats import detection
from ..formats.csv.footer import find_footer
from ..formats.csv.table import NO_QUOTES, QUOTING_NOTES, Table
from ..formats.layout import Layout
from ..sources.encodings import UTF8, is_single_byte
from ..sources.files import Source
from .parser import Context, Parser
from .plan import WrongGuess, wrong_guess
from .selection import Selection
from .statistics import ReadStatistics

FOOTER_BYTES = 4 << 10

_CAUSES = {
    "escape": Message("a backslash escapes a quote, unlike those above; pass ", Option("escape", "\\")),
    "quote": Message("a quote opens and ends no field; ", NO_QUOTES),
    "width": Message(
        "a column that was empty so far has a value; name the columns, or pass ", Option("names")
    ),
}
# What would have been read otherwise, had the guess been right from the start.
_AFFECTED = {"escape": (b"\\", rb"\\"), "quote": (b'"', rb'"(?<![^\t|\r\n \0\xbf]")')}


class TableParser(Parser):
    """If a guess proves wrong, a read that can start again does. Others go on if no row was affected."""

    def __init__(
        self,
        source: Source,
        layout: Layout,
        selection: Selection,
        line: int | None,
        context: Context,
        is_live: bool,
    ) -> None:
        assert layout.table is not None
        self._table: Table = layout.table
        if is_live:  # no row can wait for what follows it
            self._table = self._table._replace(keeps_all=True)
            layout = layout._replace(table=self._table)
        if context.header and line is None and layout.start:  # its own header is in force
            context = context._replace(header=None)
        super().__init__(source, layout, selection, line, context)
        self.held_back = 0 if self._table.keeps_all else FOOTER_BYTES
        self._is_live, self._may_restart = is_live, selection.plan.may_restart
        self._revisable = set() if self._may_restart else _AFFECTED.keys() & self._table.doubts
        self._commit_to(self._table.header, 0, len(self._table.header))
        self._trail_marks = [] if layout.transcoded else [mark for mark in self._table.dialect if mark >= "@"]

    def _new_scanner(self, header: Any) -> Any:
        scanner = super()._new_scanner(header)
        scanner.longest = detection.RECORD_LIMIT
        return scanner

    def _scan(self, final: bool, stop: int) -> None:
        start, footer = self._start, self._footer_size() if final and self.held_back else 0
        try:
            super()._scan(final, stop - footer)
        except DataError:
            self._check_guesses(start, stop)
            raise
        self._check_guesses(start, self._start)
        self._start += footer

    def _footer_size(self) -> int:
        tail = self._buffer[max(self._start, self._stop - self.held_back) : self._stop].tobytes()
        codec = UTF8 if self._layout.transcoded else self._layout.encoding or UTF8
        is_whole, width = len(tail) < self.held_back, len(self._layout.names)
        footer = find_footer(tail, is_whole, codec, self._table.dialect, width)
        if footer is None:
            return 0
        self._statistics.notes = [*self._statistics.notes, *footer.notes]
        self._statistics.warnings = footer.warnings
        return footer.size

    def _check_guesses(self, start: int, stop: int) -> None:
        proofs = self._scanner.proofs
        if self._is_live:
            proofs.clear()
            return
        if self._trail_marks and not self._scanner.ascii:
            self._check_trail_bytes(start, stop)
        while proofs:
            option, value, line, offset = proofs.pop(0)
            if self._revisable:
                self._commit_to(self._buffer.obj, start, start + offset)
            is_harmless = option == "width" and self._selection.plan.request.variables is not None
            if not (is_harmless or option in self._revisable):
                proven = {"escape": "\\", "quote": "", "width": value}[option]
                raise self._wrong_guess(Message(f", line {line:,}: ", _CAUSES[option]), option, proven)
            if not is_harmless:
                self._statistics.notes = [*self._statistics.notes, QUOTING_NOTES[option]]
        if self._revisable:
            self._commit_to(self._buffer.obj, start, stop)

    def _commit_to(self, data: Any, start: int, stop: int) -> None:
        """These bytes have been read as guessed."""
        for option in list(self._revisable):
            mark, pattern = _AFFECTED[option]
            if data.find(mark, start, stop) >= 0 and re.search(pattern, memoryview(data)[start:stop]):
                self._revisable.remove(option)

    def _check_trail_bytes(self, start: int, stop: int) -> None:
        """An East Asian encoding that shows late is not transcoded, and its characters may hold a pipe."""
        if self._encoding is None:
            self._settle_encoding(start)
        encoding = self._encoding
        if encoding is None or encoding == UTF8 or is_single_byte(encoding):
            return
        data = self._buffer[start:stop].tobytes()
        text = data.decode(encoding, "replace")
        for mark in self._trail_marks:
            if text.count(mark) < data.count(mark.encode()):
                cause = f": a character far down holds the byte of {mark!r}; pass "
                raise self._wrong_guess(Message(cause, Option("encoding", encoding)), "encoding", encoding)

    def _wrong_guess(self, cause: str, option: str, value: object) -> WrongGuess:
        return wrong_guess(Message(self._source.name, cause), self._source.name, **{option: value})

    def _advice(self, bad: BadRecord) -> str:
        if "backslash" in bad.cause:
            return Message("check ", Option("escape"), "; ", super()._advice(bad))
        if "quote" in bad.cause:
            return Message(NO_QUOTES, ", and ", super()._advice(bad))
        options = Message(Option("delimiter"), ", ", Option("names"), " and ", Option("skip_rows"))
        return Message("check ", options, ", or quote the field; ", super()._advice(bad))

    def statistics(self) -> ReadStatistics:
        statistics, scanner = super().statistics(), self._scanner
        statistics.padded, statistics.first_padded_line = scanner.padded, scanner.first_padded_line
        statistics.remarks, statistics.reorderings = scanner.remarks, scanner.reorderings
        return statistics


def new_parser(
    source: Source,
    layout: Layout,
    selection: Selection,
    line: int | None,
    context: Context,
    is_live: bool = False,
) -> Parser:
    if layout.table is None:
        return Parser(source, layout, selection, line, context)
    return TableParser(source, layout, selection, line, context, is_live)
