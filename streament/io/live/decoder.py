"""Rows from the bytes of a log that is still being written. Nothing in those bytes stops it."""

import re
import time
from collections.abc import Iterator

from ...base.messages import Message, Option, counted
from ...errors import DataError
from ..formats.layout import Layout
from ..rows.parser import Context, Parser
from ..rows.selection import Rows, Selection
from ..rows.table_parser import new_parser
from ..sources.files import Source
from .intake import Intake

LINE_LIMIT = 8 << 20
OPEN_QUOTE_SECONDS = 5.0
HOLE = bytes(4)  # how a truncated file starts if its writer does not append; no encoding starts so


class LiveDecoder:
    """One file's bytes. It holds them back until they show their format."""

    def __init__(self, name: str, intake: Intake) -> None:
        self._name, self._intake = name, intake
        self._layout: Layout | None = None
        self._parser: Parser | None = None
        self._head = bytearray()
        self._old_bytes = 0  # of the head, which were there before following began
        self._knows_lines, self._is_in_lost_line, self._is_in_hole = True, False, False
        self._skipped = self._carried = self._lines = 0
        self._last_row_at = time.monotonic()

    @property
    def line_end(self) -> bytes:
        encoding = self._layout.encoding if self._layout and self._layout.transcoded else "ascii"
        return "\n\n".encode(str(encoding)).removeprefix("\n".encode(str(encoding)))

    @property
    def field_line(self) -> bytes | None:
        return self._layout.format.field_line if self._layout else None

    def learn_from(self, head: bytes, is_all: bool = False) -> bool:
        """Tell the layout from the file's first bytes, if they are enough."""
        if not is_all:
            end = max(head.rfind(b"\n"), head.rfind(b"\r")) + 1
            if end % 2 and head[end : end + 1] == b"\0":  # the rest of a UTF-16 unit
                end += 1
            head = head[:end]
        if head.strip():
            intake, like = self._intake, self._intake.plan.like
            self._layout = (
                intake.later_layout(self._name, head, like)
                if like
                else intake.first_layout(self._name, head, is_all)
            )
        return self._layout is not None

    def ignore_rows_before(self, offset: int) -> None:
        self._old_bytes = offset

    def start_at(self, offset: int, field_line: bytes = b"") -> None:
        """Take the next bytes for those from this line start on."""
        assert self._layout is not None
        layout, intake = self._layout, self._intake
        if offset:
            passed = 2 * offset if layout.transcoded else offset  # text may double in size as UTF-8
            layout, self._knows_lines = layout._replace(start=max(0, layout.start - passed)), False
        selection = Selection(intake.plan, intake.clock)
        self._parser = new_parser(
            Source(self._name), layout, selection, None, Context(intake.header), is_live=True
        )
        self._parser.feed(field_line)

    def feed(self, data: bytes) -> Iterator[Rows]:
        """The rows that these bytes complete. It is also called with none, when the file is idle."""
        if self._parser is None:
            if self._is_in_hole or (not self._head and data.startswith(HOLE)):
                data = data.lstrip(b"\0")
                self._is_in_hole = not data
            if self._is_in_lost_line:
                _, line_end, data = data.partition(b"\n")
                self._is_in_lost_line = not line_end
            self._head += data
            if re.search(b"[\r\n]", data) or len(self._head) > LINE_LIMIT:
                yield from self._open(False)
            return
        parser = self._parser
        if data or parser.pending:
            yield from self._checked(parser.feed(data) if data else parser.advance(0))
        while (cause := self._stall(parser)) is not None:
            self._lose_line(cause)
            parser.drop_line()
            yield from self._checked(parser.advance(0))
        if not parser.pending:
            self._last_row_at = time.monotonic()

    def _open(self, is_all: bool) -> Iterator[Rows]:
        head = bytes(self._head)
        if len(head) - head.rfind(b"\n") > LINE_LIMIT:
            self._lose_line(f"it does not end within {LINE_LIMIT >> 20} MiB")
            del self._head[head.rfind(b"\n") + 1 :]
            self._is_in_lost_line = True
        elif self.learn_from(head, is_all or len(head) > 2 * LINE_LIMIT):
            self._head.clear()
            self.start_at(offset := head.rfind(b"\n", 0, self._old_bytes) + 1)
            if self.field_line and offset:
                assert self._parser is not None
                self._parser.feed(head[:offset])
            yield from self.feed(head[offset:])

    def _stall(self, parser: Parser) -> str | None:
        if parser.pending > LINE_LIMIT:
            return f"it does not end within {LINE_LIMIT >> 20} MiB"
        if parser.pending and time.monotonic() - self._last_row_at > OPEN_QUOTE_SECONDS:
            if parser.pending_line_ends() > 1:
                return "its quote is not closed"
            self._last_row_at = time.monotonic()
        return None

    def _lose_line(self, cause: str) -> None:
        if self._intake.is_strict:
            raise DataError(f"{self._name}: a line cannot be read, since {cause}")
        self._intake.warn(self._name, "skipped", 1, f"skipped a line, since {cause}")

    def _checked(self, rows: Rows) -> Iterator[Rows]:
        assert self._parser is not None
        statistics, intake = self._parser.statistics(), self._intake
        if lost := statistics.skipped - self._skipped:
            is_listed = self._knows_lines and self._skipped < len(statistics.skipped_lines)
            where = f", from line {statistics.skipped_lines[self._skipped]:,}" if is_listed else ""
            self._skipped = statistics.skipped
            intake.warn(self._name, "skipped", lost, f"skipped {counted(lost, 'malformed line')}{where}")
        if statistics.lines != self._lines:
            self._lines, self._last_row_at = statistics.lines, time.monotonic()
            intake.header = self._parser.context.header
        if carried := statistics.carried - self._carried:
            self._carried = statistics.carried
            loss = f"a row whose time is {statistics.timeless_example!r:.60} was given that of the row before"
            intake.warn(self._name, "timeless", carried, Message(f"{loss}; see ", Option("time_format")))
        if rows.size:
            yield rows

    def cut(self) -> None:
        """The file was truncated, so an unfinished last line is no row."""
        if self._parser and self._parser.pending:
            self._intake.warn(self._name, "skipped", 1, "skipped a line that a truncation cut")

    def finish(self, is_last: bool = False) -> Iterator[Rows]:
        """The file has ended. An unfinished last line is a row."""
        if self._parser is None and (is_last or self._intake.plan.like):
            yield from self._open(True)
        if self._parser is not None:
            yield from self._checked(self._parser.feed(b"", final=True))
