"""What a log held between two rotations, and how far that has been read."""

import codecs
import io
import os
import time
from collections.abc import Iterator

from ..formats import detection
from ..sources.files import OpenFile
from ..sources.position import START, Position, Tracker
from ..sources.streams import BLOCK_BYTES, Stream
from .decoder import HOLE, LiveDecoder
from .rotations import Inode, Rotation, inode_of


class Segment:
    """It is in the log itself, or in `rotation`, which is opened only when its turn comes."""

    file: io.FileIO

    def __init__(self, decoder: LiveDecoder) -> None:
        self.decoder, self.tracker = decoder, Tracker()
        self.inode: Inode | None = None  # while it is open
        self.rotation: Rotation | None = None
        self.is_complete = False  # as a copy is, which has no writer
        self.quiet_since = time.monotonic()
        self._start = START
        self._blocks: Iterator[bytes] | None = None  # of a compressed file

    def attach(self, file: io.FileIO) -> None:
        self.file, self.inode = file, inode_of(os.fstat(file.fileno()))

    def move_to(self, rotation: Rotation, start: Position, is_complete: bool) -> None:
        self.rotation, self._start, self.is_complete, self.inode = rotation, start, is_complete, None

    def open(self, rotation: Rotation) -> None:
        self.attach(rotation.open())
        if rotation.sample.is_compressed:
            self.is_complete = True
            stream = Stream(OpenFile(self.file, rotation.path))
            stream.peek(detection.HEAD_BYTES)
            if self._start.offset > self.tracker.offset and self.decoder.learn_from(stream.head):
                self.decoder.start_at(self._start.offset)
            self._blocks = self._start.blocks_after(stream.blocks()) or iter(())
        elif self._start.offset > self.tracker.offset:
            self.skip_to(self._start.offset)

    def _read_at(self, offset: int, size: int) -> bytes:
        self.file.seek(offset)
        return self.file.read(size)

    def starts_with(self, head: bytes) -> bool:
        """By the file as it is now, read or not."""
        return self._read_at(0, len(head)) == head

    def holds(self, position: Position) -> bool:
        return position.is_in_file(self.file)

    def end_of_copy(self, rotation: Rotation) -> Position | None:
        """None unless this file, as it is now, starts with all that the other holds."""
        sample = rotation.sample
        if sample.stamp.size and not sample.head and not sample.is_compressed:  # it may not be read
            return None
        is_copy = self.starts_with(sample.head) and self.holds(end := rotation.end())
        return end if is_copy else None

    def is_cut(self) -> bool:
        """Whether what was read is no longer there: the size alone does not show a truncation."""
        if self._blocks is not None:
            return False
        now = Tracker.at(self.file, self.tracker.offset)
        return (now.head, now.tail) != (self.tracker.head, self.tracker.tail)

    def next_block(self) -> bytes:
        """It counts as read only after `advance`."""
        if self._blocks is not None:
            return next(self._blocks, b"")
        return self._read_at(self.tracker.offset, BLOCK_BYTES)

    def advance(self, block: bytes) -> None:
        if block:
            self.tracker.add(block)
            self.quiet_since = time.monotonic()

    def skip_to(self, size: int) -> None:
        """Go to the start of the last line before this offset, which counts if it is still being written."""
        start, head_bytes = self._end_of_hole(size), detection.HEAD_BYTES
        self.tracker = Tracker.at(self.file, start)
        while not self.decoder.learn_from(self._read_at(start, min(size - start, head_bytes))):
            if head_bytes >= min(size - start, detection.RECORD_LIMIT):
                self.decoder.ignore_rows_before(size - start)
                return
            head_bytes *= 4
        offset = start
        for line_end in self.decoder.line_end, b"\r":
            if (at := next(self._find_backwards(line_end, size), None)) is not None:
                offset = at + len(line_end)
                break
        self.decoder.start_at(offset - start, self._field_line_before(offset))
        self.tracker = Tracker.at(self.file, offset)

    def _field_line_before(self, offset: int) -> bytes:
        """Its marker must start a line, since a client can put one in a URL."""
        if marker := self.decoder.field_line:
            for at in self._find_backwards(marker, offset):
                size = min(at, len(codecs.BOM_UTF8) + 1)
                before = self._read_at(at - size, size).removesuffix(codecs.BOM_UTF8)
                if not before or before.endswith((b"\n", b"\r", b"\0")):
                    return self._read_at(at, detection.HEAD_BYTES).partition(b"\n")[0] + b"\n"
        return b""

    def _end_of_hole(self, size: int) -> int:
        if self._read_at(0, len(HOLE)) != HOLE:
            return 0
        for start in range(0, size, BLOCK_BYTES):
            block = self._read_at(start, min(BLOCK_BYTES, size - start))
            if block != bytes(len(block)):
                return start + len(block) - len(block.lstrip(b"\0"))
        return size

    def _find_backwards(self, wanted: bytes, stop: int) -> Iterator[int]:
        for end in range(stop, 0, -BLOCK_BYTES):
            start = max(0, end - BLOCK_BYTES - len(wanted))
            block = self._read_at(start, end - start)
            at = len(block)
            while (at := block.rfind(wanted, 0, at)) >= 0:
                yield start + at

    def close(self) -> None:
        if self.inode is not None:
            self.file.close()
