"""Bytes in, rows out. It does no reading itself, so files, pipes and followed logs all feed it."""

import contextlib
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._kernels.scanners.scanner import PADDING, BadRecord
from ...base.messages import Message, Option
from ...errors import DataError
from ..formats import detection
from ..formats.layout import Layout
from ..sources import streams
from ..sources.encodings import UTF8, Transcoder, encoding_note
from ..sources.files import Source
from .selection import NO_ROWS, Rows, Selection
from .statistics import ReadStatistics


class Context(NamedTuple):
    """What the bytes above a record say about how to read on from it."""

    header: Any = None  # the scanner's, in a log that can change it
    encoding: str | None = None  # where the head did not show it


class Parser:
    """Reads one file from its first byte or, given `line`, from the start of a record with that many above.

    Call `feed` with each block, or read into `space` and call `advance`. `look_ahead` gives some of the bytes
    that follow those, for the one time that an encoding shows after a head of plain ASCII.
    """

    look_ahead: Callable[[int], bytes] | None = None
    held_back = 0  # the last bytes so far, which are only scanned once more follow or the file ends

    def __init__(
        self, source: Source, layout: Layout, selection: Selection, line: int | None, context: Context
    ) -> None:
        selection.bind(layout, source)
        self._source, self._layout, self._selection = source, layout, selection
        self._options = selection.plan.options
        self._scanner = self._new_scanner(context.header)
        self._scanner.lines = layout.lines if line is None else line
        self._skip = layout.start if line is None else 0
        self._transcode = Transcoder(str(layout.encoding), source.name) if layout.transcoded else None
        self._encoding = layout.encoding or context.encoding
        if layout.transcoded or (layout.format.is_utf8 and self._encoding is None):
            self._encoding = UTF8
        self._statistics = ReadStatistics(source.name, layout)
        self._buffer = memoryview(b"")
        self._start = self._stop = 0  # the bytes that are not yet part of a whole record
        self._retry_at = 0
        self._is_in_dropped_line = False

    def _new_scanner(self, header: Any) -> Any:
        strict = self._layout.is_strict(self._options)
        return self._layout.scanner(self._selection.fields, self._options, strict, header)

    @property
    def pending(self) -> int:
        """How many bytes wait for the end of their record."""
        return self._stop - self._start

    @property
    def context(self) -> Context:
        return Context(getattr(self._scanner, "header", None), self._encoding)

    def space(self, size: int) -> memoryview:
        """Room for the next bytes. It ends the life of the last rows."""
        pending, buffer = self.pending, self._buffer
        if pending + size + PADDING > len(buffer):
            self._buffer = memoryview(bytearray(2 * pending + size + size // 16 + PADDING))
        if pending and (self._start or buffer is not self._buffer):
            self._buffer[:pending] = buffer[self._start : self._stop]
        self._start, self._stop = 0, pending
        return self._buffer[pending : pending + size]

    def feed(self, data: bytes, final: bool = False) -> Rows:
        """The rows that these bytes complete. With final, the file ends after them."""
        if self._transcode is not None:
            data = self._transcode(data, final)
        if self._layout.bare_returns:
            data = data.replace(b"\r", b"\n")
        self.space(len(data))[:] = data
        return self.advance(len(data), final)

    def advance(self, size: int, final: bool = False) -> Rows:
        """Like `feed`, for bytes that were written to `space`."""
        self._stop += size
        if self._skip:
            skipped = min(self._skip, self._stop)
            self._start, self._skip = skipped, self._skip - skipped
        if self._is_in_dropped_line:
            self.drop_line()
        elif size and not final and self._stop < self._retry_at:
            return NO_ROWS  # scanning a long record again after every block would take quadratic time
        scanner, start = self._scanner, self._start
        self._scan(final, self._stop if final else max(start, self._stop - self.held_back))
        unended = self.pending - self.held_back
        is_long = unended > streams.BLOCK_BYTES
        self._retry_at = min(2 * unended, detection.RECORD_LIMIT + 2) + self.held_back if is_long else 0
        if not scanner.ascii and self._encoding is None:
            self._settle_encoding(start)
        if not scanner.rows:
            return NO_ROWS
        for column in scanner.columns:
            if not scanner.ascii and self._encoding is not None:
                self._selection.cleaner.respell(column, self._encoding)
            self._selection.cleaner.blank_out(column)
        return self._selection.apply(scanner.columns, scanner.rows, self._statistics, self._place)

    def _scan(self, final: bool, stop: int) -> None:
        if stop - self._start > detection.RECORD_LIMIT and self._is_too_long():
            raise detection.too_long(self._source.name, self._scanner.lines + 1)
        try:
            self._start = self._scanner.scan(self._buffer, self._start, stop, final)
        except BadRecord as bad:
            place = f"{self._source.name}, line {bad.line:,}"
            raise DataError(Message(f"{place}: ", bad.cause, "; ", self._advice(bad))) from None

    def _advice(self, bad: BadRecord) -> str:
        return Message(Option("bad_rows", "skip"), " leaves such rows out")

    def _is_too_long(self) -> bool:
        """Whether the first pending record does not end within the limit."""
        probe = self._new_scanner(self.context.header)
        stop = min(self._start + detection.RECORD_LIMIT + 2, self._stop)
        with contextlib.suppress(BadRecord):
            return bool(probe.scan(self._buffer, self._start, stop, False) == self._start)
        return False

    def _place(self, row: int) -> str:
        return f"line {self._scanner.line_of_row(row):,}"

    def _settle_encoding(self, start: int) -> None:
        """The first line that is not ASCII starts the sample, wherever blocks and ranges begin."""
        data = self._buffer[start : self._stop].tobytes()
        if data.isascii():
            return
        first = len(data) - len(data.lstrip(bytes(range(128))))
        sample = data[data.rfind(b"\n", 0, first) + 1 :]
        if self.look_ahead and len(sample) < detection.HEAD_BYTES:
            sample += self.look_ahead(detection.HEAD_BYTES)
        self._encoding = detection.late_encoding(sample[: detection.HEAD_BYTES])
        if self._encoding != UTF8:
            self._statistics.notes = [encoding_note(self._encoding), *self._statistics.notes]

    def pending_bytes(self) -> bytes:
        return self._buffer[self._start : self._stop].tobytes()

    def pending_line_ends(self) -> int:
        return self.pending_bytes().count(b"\n")

    def drop_line(self) -> None:
        """Give up on the first pending line, also on the part of it that is yet to come."""
        end = re.compile(b"\n").search(self._buffer, self._start, self._stop)
        self._is_in_dropped_line = end is None
        if end is None:
            self._start = self._stop
        else:
            self._start = end.end()
            self._scanner.lines += 1

    def statistics(self) -> ReadStatistics:
        """What has happened so far."""
        statistics, scanner = self._statistics, self._scanner
        statistics.lines, statistics.skipped = scanner.lines, scanner.skipped
        statistics.skipped_lines = scanner.skipped_lines
        if not self._layout.format.is_table:
            statistics.seen = self._selection.named_among(scanner.seen)
        return statistics
