"""New rows from a file that grows, is rotated or is truncated, and from a pipe, without ever blocking."""

import contextlib
import io
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from ..formats import detection
from ..rows.selection import Rows
from ..sources.streams import BLOCK_BYTES
from .decoder import LiveDecoder
from .intake import Intake
from .rotations import Listing, Rotations, inode_of, open_shared

LINGER_SECONDS = 5.0  # a writer goes on in the renamed file until it is told to reopen
_MOST_LINGERING = 64
_SECONDS_BETWEEN_SURVEYS = 2.0
_OVERLAP_BYTES = 1024
_BLOCKS_AHEAD = 8


class GrowingFile:
    """One open file, under whatever name it has by now."""

    def __init__(self, file: io.FileIO, decoder: LiveDecoder) -> None:
        self.file, self.decoder = file, decoder
        self.inode = inode_of(os.fstat(file.fileno()))
        self.offset = 0
        self.quiet_since = time.monotonic()
        self._overlap = b""  # the last bytes that were read

    def _read_at(self, offset: int, size: int) -> bytes:
        self.file.seek(offset)
        return self.file.read(size)

    def skip_to_end(self) -> None:
        """Go to the start of the last line, which counts if it is still being written."""
        size, head_bytes = os.fstat(self.file.fileno()).st_size, detection.HEAD_BYTES
        while not self.decoder.learn_from(self._read_at(0, min(size, head_bytes))):
            if head_bytes >= min(size, detection.RECORD_LIMIT):
                self.decoder.ignore_rows_before(size)
                return
            head_bytes *= 4
        line_end = self.decoder.line_end
        self.offset = self._find_last(line_end, size) + len(line_end)
        if self.offset < len(line_end):
            self.offset = max(0, self._find_last(b"\r", size) + 1)
        field_line = b""
        if (marker := self.decoder.field_line) and (at := self._find_last(marker, self.offset)) >= 0:
            field_line = self._read_at(at, detection.HEAD_BYTES).partition(b"\n")[0] + b"\n"
        self.decoder.start_at(self.offset, field_line)
        self._overlap = self._read_at(max(0, self.offset - _OVERLAP_BYTES), min(self.offset, _OVERLAP_BYTES))

    def _find_last(self, wanted: bytes, stop: int) -> int:
        for end in range(stop, 0, -BLOCK_BYTES):
            start = max(0, end - BLOCK_BYTES - len(wanted))
            if (at := self._read_at(start, end - start).rfind(wanted)) >= 0:
                return start + at
        return -len(wanted)

    def read(self) -> bytes | None:
        """The next bytes, or None if the last ones are gone: the size alone does not show a truncation."""
        overlap = len(self._overlap)
        data = self._read_at(self.offset - overlap, overlap + BLOCK_BYTES)
        if not data.startswith(self._overlap):
            return None
        if len(data) > overlap:
            self.offset += len(data) - overlap
            self._overlap, self.quiet_since = data[-_OVERLAP_BYTES:], time.monotonic()
        return data[overlap:]

    def continues_in(self, copy: io.FileIO) -> bool:
        """Move to another file, if that has the bytes that were last read here, and in the same place."""
        copy.seek(self.offset - len(self._overlap))
        if copy.read(len(self._overlap)) != self._overlap:
            return False
        self.file, self.inode = copy, inode_of(os.fstat(copy.fileno()))
        return True


class Tail:
    """Follows a name. `is_idle` says that the last `read` found nothing."""

    is_idle = ended = False

    def __init__(self, path: str, intake: Intake, from_end: bool) -> None:
        self._files: list[GrowingFile] = []  # oldest first
        self._path, self._new_decoder = os.path.abspath(path), partial(LiveDecoder, path, intake)
        self._warn = partial(intake.warn, path)
        self._rotations = Rotations(self._path)
        self._surveyed = time.monotonic()
        self._folder_modified = 0
        self._live: GrowingFile | None = None
        with contextlib.suppress(FileNotFoundError):
            self._live = GrowingFile(open_shared(self._path), self._new_decoder())
            self._files.append(self._live)
            if from_end:
                self._live.skip_to_end()

    def read(self) -> Iterator[Rows]:
        """The rows in about one block of new bytes, older files first."""
        self._look_for_rotation()
        self.is_idle, taken = True, 0
        for file in list(self._files):
            if (data := file.read()) is None:
                self.is_idle = False
                yield from self._start_again(file)
                return
            yield from file.decoder.feed(data)
            taken += len(data)
            self.is_idle = not taken
            if taken >= BLOCK_BYTES:
                return
            if not data and self._is_finished(file):
                yield from self._retire(file)

    def _is_finished(self, file: GrowingFile) -> bool:
        if file is self._live:
            return False
        if len(self._files) > _MOST_LINGERING:
            return file is self._files[0]
        # Until the writer turns up in a newer file, it may only be quiet.
        if not any(newer.offset for newer in self._files[self._files.index(file) + 1 :]):
            file.quiet_since = time.monotonic()
            return False
        return time.monotonic() - file.quiet_since >= LINGER_SECONDS

    def _retire(self, file: GrowingFile) -> Iterator[Rows]:
        # The latest rotation stays open until it is deleted, for a worker that has not reopened its log.
        if file not in self._files[-2:] or not os.fstat(file.file.fileno()).st_nlink:
            self._files.remove(file)
            with file.file:
                self._rotations.remember_open(file.file)
        yield from file.decoder.finish()

    def _look_for_rotation(self) -> None:
        try:
            inode = inode_of(os.stat(self._path))
        except OSError:
            inode = None
        if inode != (self._live and self._live.inode):
            self._open_newer(self._rotations.listing())
        elif time.monotonic() - self._surveyed > _SECONDS_BETWEEN_SURVEYS:
            self._survey()

    def _survey(self) -> None:
        """While the log stays in place, whatever appears beside it is a copy and not a rotation."""
        self._surveyed, before = time.monotonic(), self._folder_modified
        with contextlib.suppress(OSError):
            self._folder_modified = os.stat(os.path.dirname(self._path)).st_mtime_ns
        if self._folder_modified != before:
            listing = self._rotations.listing()
            if (
                self._live is None
                or self._path not in listing
                or inode_of(listing[self._path]) != self._live.inode
            ):
                self._open_newer(listing)
            else:
                self._rotations.remember(listing)

    def _open_newer(self, listing: Listing) -> None:
        held = {file.inode: file for file in self._files}
        live = listing.get(self._path)
        newer = self._rotations.unseen(listing, held)
        for path in newer if live is None else [*newer, self._path]:
            inode = inode_of(listing[path])
            if inode in held:
                continue
            try:
                file = GrowingFile(open_shared(path), self._new_decoder())
            except FileNotFoundError:
                return self._try_again()
            except OSError as error:  # as between logrotate's create and its chown
                self._warn("unreadable", 1, f"cannot open {path} yet: {error.strerror}")
                if path == self._path:
                    return None
                continue
            if file.inode != inode:
                file.file.close()
                return self._try_again()
            self._files.append(held.setdefault(inode, file))
        self._live = None if live is None else held[inode_of(live)]
        self._rotations.remember(listing)

    def _try_again(self) -> None:
        """A rename came between the listing and the opening."""
        self._open_newer(self._rotations.listing())

    def _start_again(self, file: GrowingFile) -> Iterator[Rows]:
        """After a truncation in place. If a copy was made first, the unread lines are in there."""
        listing, place = self._rotations.listing(), self._files.index(file)
        fresh = self._files[place] = GrowingFile(file.file, self._new_decoder())
        self._live = fresh if file is self._live else self._live
        copies = self._rotations.unseen(listing, {other.inode for other in self._files})
        self._rotations.remember(listing)
        for path in copies:
            with contextlib.suppress(OSError):
                if file.continues_in(copy := open_shared(path)):
                    self._files.insert(place, file)
                    return
                copy.close()
        yield from file.decoder.finish(is_cut=True)

    def close(self) -> None:
        while self._files:
            self._files.pop().file.close()

    __del__ = close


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
