"""The pieces that files are read in, and how one is turned into batches."""

from collections.abc import Callable, Generator
from itertools import pairwise
from typing import Any

from ..._kernels.scanners.scanner import PADDING, BadRecord
from ...errors import DataError
from ..formats.layout import Layout
from ..rows.parser import Parser
from ..rows.request import Request
from ..rows.selection import Batch, Selection
from ..rows.statistics import Tally
from ..sources import streams
from ..sources.files import Source
from ..sources.streams import Stream

SMALLEST_RANGE = 2 << 20
GUESS_BYTES = 32 << 10
_BLOCKS_AT_ONCE = 3  # threads that read less wait for the GIL more than the cache gains them


class Part:
    """A whole source, or the records in a range of one. It can be pickled unless its source is a stream.

    A range is of bytes, or of row groups in Parquet. One that is `guessed` may start inside a record,
    which only the range before it can tell.
    """

    layout: Layout | None = None  # None: not looked at yet
    stream: Stream | None = None  # open, with its head read
    span: tuple[int, int] | None = None
    continues = False  # the part before it is of the same file
    guessed = False
    line = 0  # lines above the range, if it is not guessed
    header: list[str] | None = None  # the field list in force at its start, in a log that can change it
    encoding: str | None = None  # where earlier ranges have shown it, and the head did not

    def __init__(self, source: Source) -> None:
        self.source = source

    def __getstate__(self) -> dict[str, object]:
        if self.stream is not None and self.source.size is None and self.layout is not None:
            raise TypeError(f"{self.source.name} is a stream, which only this process can read")
        return {**self.__dict__, "stream": None}

    def inspect(self, request: Request) -> None:
        """Find the layout, and the span if the source can be read in ranges."""
        stream = self.stream = Stream(self.source)
        layout = self.layout = request.layout_of(stream)
        if layout is None or self.source.size is None or stream.compressed or layout.transcoded:
            return
        if layout.bare_returns:
            return
        if layout.format == "parquet":
            self.span = 0, layout.row_groups
        elif not stream.ended:
            self.span, self.line = (layout.start, self.source.size), layout.lines
        else:
            return
        self.close()

    def close(self) -> None:
        if self.stream is not None:
            self.stream.close()
            self.stream = None

    @property
    def weight(self) -> int:
        """About how many bytes it is."""
        by_bytes = self.span is not None and self.layout is not None and self.layout.format != "parquet"
        return self.span[1] - self.span[0] if by_bytes and self.span else self.source.size or 0

    def sequel(self, start: int, stop: int, header: list[str] | None, line: int | None) -> "Part":
        """A later range of the same source. It is guessed unless the lines above it are known."""
        part = Part(self.source)
        part.layout, part.span, part.header = self.layout, (start, stop), header
        part.continues, part.guessed, part.line = True, line is None, line or 0
        return part

    def split(self, request: Request, count: int) -> list["Part"]:
        """Cut it into at most this many ranges, of which it becomes the first."""
        if self.span is None or self.layout is None:
            return [self]
        start, stop = self.span
        if self.layout.format == "parquet":
            cuts = sorted({start + (stop - start) * index // count for index in range(count + 1)})
            self.span = start, cuts[1] if cuts[1:] else stop
            return [self, *(self.sequel(*span, None, 0) for span in pairwise(cuts[1:]))]
        count = min(count, (stop - start) // SMALLEST_RANGE)
        if count < 2:
            return [self]
        selection = Selection(request)
        selection.bind(self.layout, self.source.name)
        with self.source.open() as file:
            header = self._guess(file, start, selection, None)[1]
            near = [start + (stop - start) * index // count for index in range(1, count)]
            guesses = {self._guess(file, position, selection, header)[0] for position in near}
        cuts = [*sorted(cut for cut in guesses if cut is not None and start < cut < stop), stop]
        self.span = start, cuts[0]
        return [self, *(self.sequel(*span, header, None) for span in pairwise(cuts))]

    def _guess(
        self, file: Any, position: int, selection: Selection, header: list[str] | None
    ) -> tuple[int | None, list[str] | None]:
        """Where a record probably starts, some way past this position, and the field list there.

        A scanner that starts inside quotes falls into step at the first quote that only makes sense as a
        closing one, so where it stops is a far better guess than the next line end.
        """
        assert self.layout is not None
        file.seek(position)
        window = file.read(GUESS_BYTES)
        scanner = self.layout.scanner(selection.fields, selection.request.options, header, strict=False)
        try:
            used = scanner.scan(window + bytes(PADDING), 0, len(window), False)
        except BadRecord:
            return None, header
        # The byte at a cut shows the range before it that a carriage return was a whole line end.
        rest = window[used:].lstrip(b"\r\n")
        if not rest:
            used = max(window.rstrip(b"\r\n").rfind(b"\n") + 1, 0)
            rest = window[used:].lstrip(b"\r\n")
        return position + len(window) - len(rest) if used and rest else None, getattr(scanner, "header", None)


class PartReader:
    """Yields a part's batches. Afterwards it knows what happened, and where the last whole record ended."""

    def __init__(
        self, part: Part, selection: Selection, advance: Callable[[int], None], ahead: bool = False
    ) -> None:
        self.part, self._selection, self._advance, self._ahead = part, selection, advance, ahead
        self.tally = Tally(part.source.name, None)
        self.end = 0
        self.header: list[str] | None = None
        self.encoding: str | None = None

    def __iter__(self) -> Generator[Batch, None, None]:
        part = self.part
        try:
            if part.span is None and part.stream is None:
                part.inspect(self._selection.request)
            if part.layout is None:
                return
            if part.layout.format == "parquet":
                from ..formats.parquet import batches

                self.tally = Tally(part.source.name, part.layout)
                yield from batches(part, self._selection, self.tally, self._advance)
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

    def _read_stream(self, stream: Stream, layout: Layout) -> Generator[Batch, None, None]:
        parser = Parser(stream.source, layout, self._selection)
        if stream.ended:
            yield parser.feed(stream.head, True)
            self._advance(stream.taken)
        else:
            reported = 0
            blocks = stream.blocks(self._ahead)
            try:
                for block in blocks:
                    yield parser.feed(block)
                    taken = stream.taken
                    self._advance(taken - reported)
                    reported = taken
            finally:
                blocks.close()
            yield parser.feed(b"", True)
        self.tally = parser.tally()

    def _read_range(self, position: int, stop: int, layout: Layout) -> Generator[Batch, None, None]:
        part, source = self.part, self.part.source
        parser = Parser(source, layout, self._selection, part.line, part.header, part.encoding)
        last = stop == source.size
        self._advance(position if position == layout.start else 0)
        stop += not last
        with source.open() as file:
            file.seek(position)
            while position < stop:
                size = file.readinto(
                    parser.space(min(_BLOCKS_AT_ONCE * streams.BLOCK_BYTES, stop - position))
                )
                if not size:
                    raise source.shrank()
                position += size
                yield parser.advance(size, last and position == stop)
                self._advance(size)
        if parser.pending > 1:  # a long record may have put off the last scan
            yield parser.advance(0)
        self.tally, self.end = parser.tally(), stop - parser.pending
        self.header, self.encoding = parser.header, parser.encoding
