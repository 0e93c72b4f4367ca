"""A source as blocks of plain bytes: decompressed, and read ahead where that helps."""

import re
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import Any, TypeAlias

from ...errors import DataError
from .files import Source

Blocks: TypeAlias = Generator[bytes, None, None]

BLOCK_BYTES = 384 << 10  # with its keys, a block stays in the second-level cache
_BLOCKS_AHEAD = 6
_MAGIC_BYTES = 10
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
)
_MOST_LAYERS = 3
_GZIP_FIXED_BYTES, _LONGEST_GZIP_HEADER = 10, 128 << 10
_FHCRC, _FEXTRA, _FNAME, _FCOMMENT = 2, 4, 8, 16
_HOLE = bytes(4)  # UTF-32 may start with three


def is_compressed(head: bytes) -> bool:
    return bool(_MAGIC.match(head))


class Stream:
    """One pass over a source. `taken` is how many of its own bytes have been read."""

    def __init__(self, source: Source) -> None:
        self.source, self.taken = source, 0
        self.compressed = False
        self.hole = 0  # zeros before the head, as a writer leaves them when its file is truncated
        self._raw = self._read()
        self._blocks: Iterator[bytes] = self._raw
        self.head, self.ended = b"", False

    def _read(self) -> Blocks:
        size = self.source.size
        with self.source.open() as file:
            read = file.read if size else getattr(file, "read1", file.read)
            while self.taken != size:
                block = read(min(BLOCK_BYTES, size - self.taken) if size else BLOCK_BYTES)
                if not isinstance(block, bytes | bytearray):
                    raise TypeError(f"{self.source.name} must be a blocking file that is open in mode 'rb'")
                if not block:
                    if size:
                        raise self.source.shrank()
                    return
                self.taken += len(block)
                yield bytes(block)

    def peek(self, size: int) -> None:
        """Make `head` at least this long, or all there is, in which case `ended` is set."""
        if not self.head:
            self._unwrap()
        self._fill(size)

    def pass_hole(self) -> None:
        """Leave out any zeros at the start. Call it before all else."""
        self.peek(len(_HOLE))
        while self.hole or self.head.startswith(_HOLE):
            zeros = self.head
            self.head = b"" if zeros == bytes(len(zeros)) else zeros.lstrip(b"\0")
            self.hole += len(zeros) - len(self.head)
            if self.head or self.ended:
                return
            self._fill(1)

    def _fill(self, size: int) -> None:
        if self.ended:
            return
        parts, held = [self.head] if self.head else [], len(self.head)
        while held < size and not self.ended:
            if block := next(self._blocks, b""):
                parts.append(block)
                held += len(block)
            else:
                self.ended = True
        self.head = b"".join(parts)
        if self.taken == self.source.size and not self.compressed:
            self.ended = True
            self.close()

    def _unwrap(self) -> None:
        for _ in range(_MOST_LAYERS):
            self._fill(_MAGIC_BYTES)
            if not (magic := _MAGIC.match(self.head)):
                return
            packed = chain([self.head], self._blocks)
            self._blocks = _decompress(packed, str(magic.lastgroup), self.source.name)
            self.head, self.ended, self.compressed = b"", False, True

    def blocks(self, ahead: bool = False) -> Blocks:
        """All the bytes, the head included. With ahead, another thread decompresses them."""
        try:
            for start in range(0, len(self.head), BLOCK_BYTES):
                yield self.head[start : start + BLOCK_BYTES]
            # A pipe may block for ever, and only the calling thread can be interrupted.
            threaded = ahead and self.source.size and not self.ended
            yield from _read_ahead(self._blocks) if threaded else self._blocks
        finally:
            self.close()

    def close(self) -> None:
        self._raw.close()


def _decompressor(kind: str) -> tuple[Callable[[], Any], Any]:
    """What makes a decompressor of one member, and what it raises."""
    if kind == "gzip":
        from isal import igzip_lib

        return lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP), igzip_lib.IsalError
    if kind == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if kind == "xz":
        import lzma

        return lzma.LZMADecompressor, lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    # zstd --long=31 writes frames that the default limit refuses.
    limit = {int(zstd.DecompressionParameter.window_log_max): 31 if sys.maxsize > 2**32 else 30}
    return lambda: zstd.ZstdDecompressor(options=limit), zstd.ZstdError


def _decompress(packed: Iterator[bytes], kind: str, name: str) -> Blocks:
    # Not bz2.open or lzma.open: they take a damaged later member for the end of the file.
    create, damage = _decompressor(kind)
    member: Any = None
    for data in packed:
        while data or (member is not None and not member.needs_input):
            if member is None:
                if not (data := data.lstrip(b"\0")):  # padding
                    break
                # isal fails on optional fields of a header that comes in pieces.
                while kind == "gzip" and _ends_in_gzip_header(data) and (more := next(packed, b"")):
                    data += more
                member = create()
            try:
                block, data = member.decompress(data, BLOCK_BYTES), b""
            except damage as error:
                raise DataError(f"{name}: the {kind} data is corrupt ({error}); get a new copy") from None
            if member.eof:
                member, data = None, member.unused_data
            if block:
                yield block
    if member is not None:
        raise DataError(f"{name}: the {kind} data is cut short; is the file still being written or copied?")


def _ends_in_gzip_header(data: bytes) -> bool:
    """See RFC 1952, section 2.3."""
    if len(data) > _LONGEST_GZIP_HEADER:
        return False
    if len(data) < _GZIP_FIXED_BYTES:
        return True
    flags, end = data[3], _GZIP_FIXED_BYTES
    if flags & _FEXTRA:
        end += 2 + int.from_bytes(data[end : end + 2], "little")
    for text in _FNAME, _FCOMMENT:
        if flags & text and not (end := data.find(b"\0", end) + 1):
            return True
    return len(data) < end + (2 if flags & _FHCRC else 0)


def _read_ahead(blocks: Iterator[bytes]) -> Blocks:
    from queue import SimpleQueue

    ready: SimpleQueue[bytes | BaseException] = SimpleQueue()
    turns: SimpleQueue[bool] = SimpleQueue()
    abandoned = False

    def produce() -> None:
        try:
            while turns.get() and not abandoned:
                ready.put(next(blocks, b""))
        except BaseException as error:
            ready.put(error)

    for _ in range(_BLOCKS_AHEAD):
        turns.put(True)
    thread = threading.Thread(target=produce, name="streament-read", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # no room for its stack, or a limit on threads
        yield from blocks
        return
    try:
        while block := ready.get():
            if isinstance(block, BaseException):
                raise block
            turns.put(True)
            yield block
    finally:
        abandoned = True
        turns.put(False)
        if not sys.is_finalizing():
            thread.join()
