"""A place in a log, known by the content before it, so that it is found again under any name."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import IO, NamedTuple

from ..._kernels.values.fingerprints import fingerprint
from .files import Source
from .streams import Stream

SAMPLE_BYTES = 4096


class Position(NamedTuple):
    """An offset in the decompressed bytes, with fingerprints of the first and the last bytes before it.

    A log still holds it after growing, or being renamed, copied or compressed. Every log holds offset 0, and
    every table with the same header holds the end of that header.
    """

    offset: int
    head: int
    tail: int

    def is_in(self, source: Source) -> bool:
        with closing(Stream(source)) as stream:
            stream.peek(1)
            if source.size and not stream.compressed:
                return self == position_in(source, self.offset)
            return self.blocks_after(stream.blocks()) is not None

    def is_in_file(self, file: IO[bytes]) -> bool:
        """For a file that is open and not compressed."""
        return self == Tracker.at(file, self.offset).position()

    def blocks_after(self, blocks: Iterable[bytes]) -> Iterator[bytes] | None:
        """What follows this position in a log's blocks, or None if the log does not hold it."""
        blocks, tracker, rest = iter(blocks), Tracker(), b""
        while (missing := self.offset - tracker.offset) and (block := next(blocks, None)) is not None:
            tracker.add(block[:missing])
            rest = block[missing:]
            if tracker.offset >= SAMPLE_BYTES and fingerprint(tracker.head) != self.head:
                return None
        return filter(None, chain([rest], blocks)) if tracker.position() == self else None


class Tracker:
    """Keeps the position at the end of a log's bytes as they pass."""

    def __init__(self) -> None:
        self.offset, self.head, self.tail = 0, b"", b""

    @classmethod
    def at(cls, file: IO[bytes], offset: int) -> "Tracker":
        """As if the bytes of an uncompressed file had passed up to here. It reads only the two samples."""
        tracker, size = cls(), min(offset, SAMPLE_BYTES)
        file.seek(0)
        tracker.head = file.read(size)
        file.seek(offset - size)
        tracker.offset, tracker.tail = offset, file.read(size)
        return tracker

    def add_zeros(self, count: int) -> None:
        self.add(bytes(min(count, SAMPLE_BYTES)))
        self.offset += max(count - SAMPLE_BYTES, 0)

    def add(self, block: bytes) -> None:
        self.offset += len(block)
        self.head += block[: SAMPLE_BYTES - len(self.head)]
        self.tail = (self.tail + block[-SAMPLE_BYTES:])[-SAMPLE_BYTES:]

    def position(self) -> Position:
        return Position(self.offset, fingerprint(self.head), fingerprint(self.tail))


START = Tracker().position()


def position_in(source: Source, offset: int | None = None) -> Position:
    """The position at an offset of a source, or at its end if that comes first or no offset is given."""
    with closing(Stream(source)) as stream:
        stream.peek(1)
        if source.size and not stream.compressed:
            with source.open() as file:
                return Tracker.at(
                    file, source.size if offset is None else min(offset, source.size)
                ).position()
        tracker = Tracker()
        for block in stream.blocks():
            tracker.add(block if offset is None else block[: offset - tracker.offset])
            if tracker.offset == offset:
                break
        return tracker.position()
