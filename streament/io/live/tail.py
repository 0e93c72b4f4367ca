"""New rows from a file that grows, is rotated or is truncated, without ever blocking."""

import os
import time
from collections.abc import Iterator
from functools import partial

from ...errors import DataError
from ..rows.selection import Rows
from ..sources.streams import BLOCK_BYTES
from .decoder import LiveDecoder
from .intake import Intake
from .lineage import Lineage
from .rotations import Moved
from .segment import Segment

LINGER_SECONDS = 5.0  # a writer goes on in the renamed file until it is told to reopen
_MOST_LINGERING = 8


class Tail:
    """Follows a name. `is_idle` says that the last `read` found nothing."""

    is_idle = ended = False

    def __init__(self, path: str, intake: Intake, from_end: bool) -> None:
        self._segments: list[Segment] = []  # for `close`, if the log cannot be opened
        self._warn = partial(intake.warn, path)
        self._lineage = Lineage(os.path.abspath(path), partial(LiveDecoder, path, intake))
        self._segments = self._lineage.segments
        if from_end and (live := self._lineage.live):
            live.skip_to(os.fstat(live.file.fileno()).st_size)

    def read(self) -> Iterator[Rows]:
        """The rows in about one block of new bytes, older files first."""
        self.is_idle, taken, live = True, 0, self._lineage.live
        lingering: list[Segment] = []
        for segment in [segment for segment in self._segments if segment is not live]:
            while block := self._next_block(segment):
                yield from self._take(segment, block)
                if (taken := taken + len(block)) >= BLOCK_BYTES:
                    return
            if block is None:
                return
            if segment in self._segments:
                yield from self._linger(segment, lingering)
        # The block comes before the check, so that no truncation can get in between unseen.
        block = live.next_block() if live else b""
        if self._lineage.is_stale(is_behind=len(block) == BLOCK_BYTES) and self._update():
            return
        if live:
            yield from self._take(live, block)

    def _take(self, segment: Segment, block: bytes) -> Iterator[Rows]:
        if block:
            self.is_idle = False
        segment.advance(block)
        return segment.decoder.feed(block)

    def _update(self) -> bool:
        """Whether this poll has to end, since the segments are not what they were, or cannot be told."""
        before = (self._lineage.live, *self._segments)
        try:
            self._lineage.update()
            if before == (self._lineage.live, *self._segments):
                return False
        except Moved:
            pass
        except OSError as error:
            self._cannot_open(error)
            if before == (self._lineage.live, *self._segments):
                return True
        self.is_idle = False
        return True

    def _cannot_open(self, error: OSError) -> None:
        # As between logrotate's create and its chown, or with too many open files.
        self._warn("unreadable", 1, f"cannot open {error.filename} yet: {error.strerror}")

    def _next_block(self, segment: Segment) -> bytes | None:
        """Of a segment that is not the live one. None ends the poll, and a lost segment is dropped."""
        try:
            if segment.inode is None and (rotation := segment.rotation):
                if rotation.is_gone:
                    if rotation.sample.head:
                        self._warn("lost", 1, f"{rotation.path} was deleted before it could be read")
                    self._drop(segment)
                    return b""
                segment.open(rotation)
            block = segment.next_block()
            if not segment.is_cut():
                return block
        except Moved:
            self._update()
            self.is_idle = False
            return None
        except (DataError, PermissionError) as error:
            self._warn("lost", 1, f"the rest of a rotation cannot be read: {error}")
        except OSError as error:
            self._cannot_open(error)
            return None
        segment.decoder.cut()
        self._drop(segment)
        return b""

    def _linger(self, segment: Segment, lingering: list[Segment]) -> Iterator[Rows]:
        """Close a segment that has been read to its end, or add it to those whose writer may go on."""
        yield from self._take(segment, b"")
        if segment.is_complete:
            yield from self._retire(segment)
            return
        if not self._is_superseded(segment):  # the writer may only be quiet
            segment.quiet_since = time.monotonic()
        elif time.monotonic() - segment.quiet_since >= LINGER_SECONDS:
            # The latest rotation stays open until it is deleted, for a worker that has not reopened its log.
            if segment not in self._segments[-2:] or not os.fstat(segment.file.fileno()).st_nlink:
                yield from self._retire(segment)
                return
            yield from segment.decoder.finish()
        lingering.append(segment)
        if len(lingering) > _MOST_LINGERING:
            spare = next(it for it in lingering if self._is_superseded(it) or not it.tracker.offset)
            lingering.remove(spare)
            yield from self._retire(spare)

    def _retire(self, segment: Segment) -> Iterator[Rows]:
        rotation = segment.rotation
        if rotation and not rotation.sample.is_compressed and rotation.sample.stamp.inode == segment.inode:
            rotation.finish(segment.file, segment.tracker.position())
        self._drop(segment)
        return segment.decoder.finish()

    def _is_superseded(self, segment: Segment) -> bool:
        return any(newer.tracker.offset for newer in self._segments[self._segments.index(segment) + 1 :])

    def _drop(self, segment: Segment) -> None:
        self._segments.remove(segment)
        segment.close()

    def close(self) -> None:
        while self._segments:
            self._segments.pop().close()

    __del__ = close
