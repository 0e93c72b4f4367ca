"""Turns one part of a source into rows."""

import io
import math
from collections import deque
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

from ..._kernels.columns.column import KeyColumn
from ...errors import DataError
from ..formats.layout import Layout
from ..sources import streams
from ..sources.position import Tracker
from ..sources.streams import Stream
from .parser import Context, Parser
from .parts import Part
from .selection import Rows, Selection
from .statistics import ReadStatistics
from .table_parser import new_parser

_BLOCKS_AT_ONCE = 3  # threads that read less wait for the GIL more than the cache gains them


class PartReader:
    """Yields a part's rows. Afterwards it knows what happened, and where the last whole record ended.

    `advance` is told of the bytes read. With `ahead`, another thread decompresses.
    """

    def __init__(
        self, part: Part, selection: Selection, advance: Callable[[int], None], ahead: bool = False
    ) -> None:
        self._part, self._selection, self._advance, self._ahead = part, selection, advance, ahead
        self.statistics = ReadStatistics(part.source.name, None)
        self.end, self.context = 0, Context()

    def __iter__(self) -> Generator[Rows, None, None]:
        part = self._part
        try:
            if part.span is None and part.stream is None:
                part.inspect(self._selection.plan)
            if part.layout is None:
                return
            if not part.layout.format.is_text:
                yield from self._read_row_groups(part.layout)
            elif part.stream is not None:
                yield from self._read_stream(part.stream, part.layout)
            elif part.span is not None:
                yield from self._read_range(*part.span, part.layout)
        except EOFError as error:  # from a decompressing file that the caller opened
            raise DataError(f"{part.source.name} is cut short: {error}") from error
        except OSError as error:
            error.add_note(f"while reading {part.source.name}")
            raise
        finally:
            part.close()

    def _parser(
        self,
        layout: Layout,
        line: int | None,
        span: tuple[int, float],
        look_ahead: Callable[[int], bytes] | None,
    ) -> Any:
        source, resumptions = self._part.source, self._selection.plan.request.resumptions
        parser_at = partial(new_parser, source, layout, self._selection)
        parser = parser_at(line, self._part.context)
        parser.look_ahead = look_ahead
        if not resumptions or source.name not in resumptions:
            return parser
        from .resumption import ResumingParser

        return ResumingParser(parser, parser_at, resumptions[source.name], span)

    def _finish(self, parser: Any) -> Generator[Rows, None, None]:
        if not isinstance(parser, Parser):
            yield parser.advance(0)
            yield parser.finish()

    def _read_stream(self, stream: Stream, layout: Layout) -> Generator[Rows, None, None]:
        waiting = deque[bytes]()
        blocks = stream.blocks(self._ahead)
        look_ahead = None if stream.ended else partial(_peek_at_blocks, blocks, waiting)
        parser = self._parser(layout, None, (stream.hole, math.inf), look_ahead)
        tracker = Tracker()
        if stream.hole:
            tracker.add_zeros(stream.hole)
        if stream.ended:
            tracker.add(stream.head)
            yield parser.feed(stream.head, True)
            self._advance(stream.taken)
        else:
            reported = 0
            try:
                while block := waiting.popleft() if waiting else next(blocks, b""):
                    tracker.add(block)
                    yield parser.feed(block)
                    taken = stream.taken
                    self._advance(taken - reported)
                    reported = taken
            finally:
                blocks.close()
            yield parser.feed(b"", True)
        yield from self._finish(parser)
        self.statistics = parser.statistics()
        self.statistics.position = tracker.position()

    def _read_range(self, position: int, stop: int, layout: Layout) -> Generator[Rows, None, None]:
        part, source = self._part, self._part.source
        span, is_last = (position, stop), stop == source.size
        self._advance(0 if part.continues else position)
        with source.open() as file:
            file.seek(position)
            parser = self._parser(layout, part.line, span, partial(_peek_at_file, file))
            if not is_last:
                # The next range's first byte shows that a carriage return was a whole line end.
                stop = min(stop + 1 + parser.held_back, source.size or 0)
            while position < stop:
                size = file.readinto(
                    parser.space(min(_BLOCKS_AT_ONCE * streams.BLOCK_BYTES, stop - position))
                )
                if not size:
                    raise source.shrank()
                position += size
                yield parser.advance(size, is_last and position == stop)
                self._advance(size)
            if parser.pending > 1 + parser.held_back:  # a long record may have put off the last scan
                yield parser.advance(0)
            if is_last:
                yield from self._finish(parser)
            end = Tracker.at(file, stop).position() if is_last else None
        self.statistics, self.end, self.context = parser.statistics(), stop - parser.pending, parser.context
        self.statistics.position = end

    def _read_row_groups(self, layout: Layout) -> Generator[Rows, None, None]:
        from ..formats.parquet import read_row_groups

        part, selection, footer = self._part, self._selection, layout.footer
        selection.bind(layout, part.source)
        self.statistics = ReadStatistics(part.source.name, layout)
        groups = range(*part.span) if part.span else range(footer.num_row_groups)
        above = sum(footer.row_group(group).num_rows for group in range(groups.start))
        for columns in read_row_groups(part.source, part.stream, layout, groups, selection.fields):
            if selection.cleaner.has_markers:
                columns = [selection.cleaner.blank_out(KeyColumn(column)) for column in columns]
            size, place = len(columns[0]), partial(_row_number, above + self.statistics.rows)
            yield selection.apply(columns, size, self.statistics, place)
            self._advance((part.source.size or 0) * size // max(footer.num_rows, 1))
        if groups.stop == footer.num_row_groups:
            with io.BytesIO(part.stream.head) if part.stream else part.source.open() as file:
                self.statistics.position = Tracker.at(file, file.seek(0, io.SEEK_END)).position()


def _row_number(above: int, row: int) -> str:
    return f"row {above + row + 1:,}"


def _peek_at_blocks(blocks: streams.Blocks, waiting: deque[bytes], size: int) -> bytes:
    while sum(map(len, waiting)) < size and (block := next(blocks, b"")):
        waiting.append(block)
    return b"".join(waiting)


def _peek_at_file(file: Any, size: int) -> bytes:
    position = file.tell()
    data: bytes = file.read(size)
    file.seek(position)
    return data
