"""Bytes in, batches of rows out. It does no reading itself, so files, pipes and followed logs all feed it."""

import contextlib
import re
from typing import Any

from ..._kernels.columns.cleaning import foreign_rows
from ..._kernels.scanners.scanner import PADDING, BadRecord
from ...errors import DataError
from ..formats import detection as formats
from ..formats.csv.table import NO_QUOTES
from ..formats.layout import Layout
from ..sources import streams
from ..sources.encodings import UTF8, Transcoder, encoding_of_sample, first_foreign_bytes
from ..sources.files import Source
from .request import too_long
from .selection import Batch, Selection
from .statistics import Tally

NO_ROWS = Batch((), 0)
_QUOTED = rb'"(?:[^"]++|"")*+"'
# Plain text, a quote in mid-field, a quoted field, or quotes that close on their own line.
_WELL_QUOTED = rb'(?:[^"]++|(?<=[^%(edge)b])"|' + _QUOTED + rb' *+(?![^%(edge)b])|"(?:[^"\r\n]++|"")*+")*+'


class BareQuotes(DataError):
    """Far down a file separated by tabs or pipes, a quote turned out to be plain text."""


class Parser:
    """Reads one file from its first byte or, given `line`, from the start of a record with that many above.

    Call `feed` with each block, or read into `space` and call `advance`.
    """

    def __init__(
        self,
        source: Source,
        layout: Layout,
        selection: Selection,
        line: int | None = None,
        header: list[str] | None = None,
        encoding: str | None = None,
    ) -> None:
        selection.bind(layout, source.name)
        self._source, self._layout, self._selection = source, layout, selection
        self._scanner: Any = layout.scanner(selection.fields, selection.request.options, header)
        self._scanner.lines = layout.lines if line is None else line
        self._skip = layout.start if line is None else 0
        self._transcode = Transcoder(str(layout.encoding), source.name) if layout.transcoded else None
        self.encoding = UTF8 if layout.transcoded else layout.encoding or encoding  # None while unknown
        if self.encoding is None and layout.format == "jsonl":  # as its standard says, and its escapes are
            self.encoding = UTF8
        self._tally = Tally(source.name, layout)
        self._buffer = memoryview(b"")
        self._start = self._stop = 0  # the bytes that are not yet part of a whole record
        self._retry_at = 0

    @property
    def pending(self) -> int:
        """How many bytes wait for the end of their record."""
        return self._stop - self._start

    @property
    def header(self) -> list[str] | None:
        """The field list in force, in a log that can change it."""
        return self._scanner.header if self._layout.format in ("w3c", "zeek") else None

    def space(self, size: int) -> memoryview:
        """Room for the next bytes. It ends the life of the last batch."""
        pending = self._stop - self._start
        buffer = self._buffer
        if pending + size + PADDING > len(buffer):
            self._buffer = memoryview(bytearray(2 * pending + size + size // 16 + PADDING))
        if pending and (self._start or buffer is not self._buffer):
            self._buffer[:pending] = buffer[self._start : self._stop]
        self._start, self._stop = 0, pending
        return self._buffer[pending : pending + size]

    def feed(self, data: bytes, final: bool = False) -> Batch:
        """The rows that these bytes complete. With final, the file ends after them."""
        if self._transcode is not None:
            data = self._transcode(data, final)
        if self._layout.bare_returns:
            data = data.replace(b"\r", b"\n")
        self.space(len(data))[:] = data
        return self.advance(len(data), final)

    def advance(self, size: int, final: bool = False) -> Batch:
        """Like `feed`, for bytes that were written to `space`."""
        self._stop += size
        if self._skip:
            skipped = min(self._skip, self._stop)
            self._start, self._skip = skipped, self._skip - skipped
        # Scanning a long record again after every block would take quadratic time.
        if size and not final and self._stop < self._retry_at:
            return NO_ROWS
        scanner, start = self._scanner, self._start
        self._scan(final)
        pending = self._stop - self._start
        self._retry_at = min(2 * pending, formats.RECORD_LIMIT + 2) if pending > streams.BLOCK_BYTES else 0
        if not scanner.rows:
            return NO_ROWS
        if self._layout.format == "csv":
            first, last = scanner.last_row_span
            self._tally.last_row = self._buffer[start + first : start + min(last, first + 48)].tobytes()
        cleaner = self._selection.cleaner
        if not scanner.ascii:
            for column in scanner.columns:
                if self.encoding is None and foreign_rows(column, False) is not None:
                    self._settle_encoding(start)
                if self.encoding is not None:
                    cleaner.respell(column, self.encoding)
        if cleaner.markers is not None:
            for column in scanner.columns:
                cleaner.markers.blank_out(column)
        return self._selection.apply(scanner.columns, scanner.rows, self._tally, self._place)

    def _scan(self, final: bool) -> None:
        scanner, start, lines = self._scanner, self._start, self._scanner.lines
        try:
            if self._stop - start > formats.RECORD_LIMIT and self._is_too_long():
                error = too_long(self._source.name, lines + 1)
            else:
                self._start = scanner.scan(self._buffer, start, self._stop, final)
                if self._layout.doubts_quotes and scanner.lines - lines > scanner.rows:
                    self._check_quotes(start, lines, failed=final)
                return
        except BadRecord as bad:
            error = self._refusal(bad)
        if self._layout.doubts_quotes:
            self._check_quotes(start, lines, failed=final or self._stop - start > formats.RECORD_LIMIT)
        raise error

    def _is_too_long(self) -> bool:
        """Whether the first pending record does not end within the limit."""
        probe = self._layout.scanner(self._selection.fields, self._selection.request.options, self.header)
        stop = min(self._start + formats.RECORD_LIMIT + 2, self._stop)
        with contextlib.suppress(BadRecord):
            return probe.scan(self._buffer, self._start, stop, False) == self._start
        return False

    def _place(self, row: int) -> str:
        return f"line {self._scanner.line_of_row(row):,}"

    def _refusal(self, error: BadRecord) -> DataError:
        advice = "bad_rows='skip' leaves such rows out"
        if self._layout.format == "csv":
            if "quote" in error.cause:
                advice = f"{NO_QUOTES}, and {advice}"
            else:
                advice = f"check delimiter=, names= and skip_rows=, or quote the field; {advice}"
        return DataError(f"{self._source.name}, line {error.line:,}: {error.cause}; {advice}")

    def _settle_encoding(self, start: int) -> None:
        """The head was all ASCII, so the first block with other bytes in a wanted value decides."""
        sample = first_foreign_bytes(self._buffer[start : self._start].tobytes() + b"\n", formats.HEAD_BYTES)
        self.encoding = encoding_of_sample(sample)
        if self.encoding != UTF8:
            self._tally.notes = [formats.encoding_note(self.encoding)]

    def _check_quotes(self, start: int, lines: int, failed: bool) -> None:
        """Refuse a quote that swallows line ends, and does not close as a quoted field would."""
        data = self._buffer[start : self._stop].tobytes()
        fine = re.match(_WELL_QUOTED % {b"edge": self._layout.delimiter.encode() + b"\r\n"}, data)
        at = fine.end() if fine else 0
        if at < len(data) and (failed or re.match(_QUOTED, data[at:])):
            line = lines + len(data[: at + 1].splitlines())
            raise BareQuotes(
                f"{self._source.name}, line {line:,}: a quote opens and ends no field; {NO_QUOTES}"
            )

    def tally(self) -> Tally:
        """What has happened so far."""
        tally, scanner = self._tally, self._scanner
        tally.lines, tally.skipped, tally.skipped_lines = (
            scanner.lines,
            scanner.skipped,
            scanner.skipped_lines,
        )
        if self._layout.format == "csv":
            tally.padded, tally.first_padded_line = scanner.padded, scanner.first_padded_line
        if self._layout is not self._selection.request.like or self._layout.open_ended:
            seen = scanner.seen if self._layout.open_ended else [True] * len(self._selection.fields)
            tally.seen = self._selection.named_among(seen)
        return tally
