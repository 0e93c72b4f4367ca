"""Reads a file of which an earlier version was counted, and which may still be written.

The old bytes are parsed again and their rows dropped, so that headers, directives and line numbers hold.
"""

import codecs
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..._kernels.columns.column import KeyColumn
from .parser import Context, Parser
from .plan import WrongGuess
from .request import Resumption
from .selection import NO_ROWS, Rows
from .statistics import ReadStatistics

_MOST_WAITING_LINES = 100  # of one record


class ResumingParser:
    """A parser for which no block is final: at the end of the file, call `finish`.

    If the old file had no last line end, the rows that its end brought forth may have been cut short. They
    are counted again and listed as `retracted` or, where counts cannot be taken back, left as they were.
    """

    def __init__(
        self,
        parser: Parser,
        parser_at: Callable[[int, Context], Parser],
        resumption: Resumption,
        span: tuple[int, float],
    ) -> None:
        self._parser, self._parser_at, self._resumption = parser, parser_at, resumption
        start, stop = span
        self._old_bytes = max(resumption.offset - start, 0) if resumption.offset <= stop else math.inf
        self._old_skipped = self._old_padded = self._rows_to_drop = self._waiting = 0
        self._retracted: list[tuple[Any, ...]] = []
        self._ending: Parser | None = None  # that took the last whole records, if a cut one follows them
        self.space, self.held_back = parser.space, parser.held_back

    @property
    def pending(self) -> int:
        return self._parser.pending

    @property
    def context(self) -> Context:
        return self._parser.context

    def feed(self, data: bytes, final: bool = False) -> Rows:
        if old := int(min(len(data), self._old_bytes)):
            self._parser.feed(data[:old])
            self._pass(old)
        return NO_ROWS if self._old_bytes else self._new(self._parser.feed(data[old:]))

    def advance(self, size: int, final: bool = False) -> Rows:
        if self._old_bytes:
            old = int(min(size, self._old_bytes))
            self._parser.advance(old)
            self._pass(old)
            size -= old
        return NO_ROWS if self._old_bytes else self._new(self._parser.advance(size))

    def _pass(self, size: int) -> None:
        self._old_bytes -= size
        if not self._old_bytes:
            self._parser.advance(0)
        old = self._parser.statistics()
        self._old_skipped, self._old_padded = old.skipped, old.padded
        if not self._old_bytes:
            self._recall_old_end()

    def _recall_old_end(self) -> None:
        pending = self._parser.pending_bytes()
        counted = pending[: len(pending) - self._resumption.waiting]
        parser, rows = self._ended(counted)
        old = parser.statistics()
        self._old_skipped += old.skipped
        self._old_padded += old.padded
        if self._resumption.can_retract and not counted.endswith(b"\n"):
            self._retracted = list(zip(*(KeyColumn(column).tolist() for column in rows.columns), strict=True))
        else:
            self._rows_to_drop = rows.size

    def _ended(self, data: bytes) -> tuple[Parser, Rows]:
        """Parse these bytes in place of the pending ones, as the end of the file."""
        parser = self._parser_at(self._parser.statistics().lines, self.context)
        parser.space(len(data))[:] = data
        return parser, parser.advance(len(data), True)

    def _new(self, rows: Rows) -> Rows:
        if not (dropped := min(self._rows_to_drop, rows.size)):
            return rows
        self._rows_to_drop -= dropped
        return Rows([column.slice(dropped, rows.size) for column in rows.columns], rows.size - dropped)

    def finish(self) -> Rows:
        """The last rows. A record that is evidently cut short waits, if the file may still grow."""
        data = self._parser.pending_bytes()
        if self._resumption.may_grow and self._ends_inside_a_line(data):
            end = len(data)
            for _ in range(_MOST_WAITING_LINES):
                end = data.rfind(b"\n", 0, max(end - 1, 0)) + 1
                with suppress(ValueError):  # this end is inside the record too
                    without, _ = self._ended(data[:end])
                    if not self._is_cut(data, without.statistics()):
                        break
                    self._ending, rows = self._ended(data[:end])
                    self._waiting = len(data) - end
                    return self._new(rows)
        return self._new(self._parser.advance(0, True))

    def _ends_inside_a_line(self, data: bytes) -> bool:
        """A line end in a quoted field ends no line."""
        if not data.endswith((b"\n", b"\r")):
            return bool(data)
        return not self._parses(data) and self._parses(data + b'"')

    def _parses(self, data: bytes) -> bool:
        try:
            self._ended(data)
        except ValueError as error:
            return isinstance(error, WrongGuess)  # the file is read again
        return True

    def _is_cut(self, data: bytes, without: ReadStatistics) -> bool:
        with suppress(UnicodeDecodeError):
            if codecs.utf_8_decode(data, "strict", False)[1] < len(data):
                return True
        try:
            whole = self._ended(data)[0].statistics()
        except ValueError:
            return True
        return whole.skipped + whole.padded > without.skipped + without.padded

    def statistics(self) -> ReadStatistics:
        """Of the new lines, but that `rows` includes the old ones."""
        statistics = self._parser.statistics()
        if self._ending is not None:
            statistics.append(self._ending.statistics(), statistics.lines)
        statistics.skipped = max(statistics.skipped - self._old_skipped, 0)
        statistics.skipped_lines = statistics.skipped_lines[self._old_skipped :]
        statistics.padded = max(statistics.padded - self._old_padded, 0)
        statistics.retracted, statistics.waiting = self._retracted, self._waiting
        return statistics
