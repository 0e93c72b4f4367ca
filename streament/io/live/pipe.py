"""New rows from a pipe, without ever blocking."""

import queue
import threading
from collections.abc import Callable, Iterator
from functools import partial

from ..rows.selection import Rows
from ..sources.streams import BLOCK_BYTES
from .decoder import LiveDecoder

_BLOCKS_AHEAD = 8


class Pipe:
    """Reads in a thread, the one way to wait for a pipe with a timeout on every system."""

    is_idle = ended = False

    def __init__(self, read: Callable[[int], bytes], decoder: LiveDecoder, arrived: threading.Event) -> None:
        self._decoder, self._closed = decoder, threading.Event()
        self._blocks: queue.Queue[bytes | Exception] = queue.Queue(_BLOCKS_AHEAD)
        work = partial(_pump, read, self._blocks, arrived, self._closed)
        threading.Thread(target=work, name="streament-follow", daemon=True).start()

    def read(self) -> Iterator[Rows]:
        self.is_idle = self._blocks.empty()
        block = b"" if self.is_idle else self._blocks.get()
        if isinstance(block, Exception):
            self.ended = True
            raise block
        self.ended = not (block or self.is_idle)
        yield from self._decoder.finish(is_last=True) if self.ended else self._decoder.feed(block)

    def close(self) -> None:
        self._closed.set()
        while not self._blocks.empty():
            self._blocks.get()

    __del__ = close


def _pump(
    read: Callable[[int], bytes],
    blocks: "queue.Queue[bytes | Exception]",
    arrived: threading.Event,
    closed: threading.Event,
) -> None:
    while not closed.is_set():
        try:
            block: bytes | Exception = read(BLOCK_BYTES)
        except Exception as error:
            block = error
        blocks.put(block)
        arrived.set()
        if not block or isinstance(block, Exception):
            return
