"""Tells from content which files a log has gone on in, so that each line is read once."""

import contextlib
import io
import os
from collections.abc import Callable

from ..sources.position import START, Position
from .decoder import LiveDecoder
from .rotations import Inode, Moved, Rotation, Rotations, inode_of, open_listed, open_shared
from .segment import Segment


class Lineage:
    """`segments` may still have lines, and stand oldest first. `live` is the one under the log's name."""

    def __init__(self, path: str, new_decoder: Callable[[], LiveDecoder]) -> None:
        self._path, self._new_decoder = path, new_decoder
        self.segments: list[Segment] = []
        self.live: Segment | None = None
        # The longest copy that was made of the live segment while that stayed in place, and its end.
        self._copy: Rotation | None = None
        self._copied = START
        with contextlib.suppress(FileNotFoundError):
            self._add_live(open_shared(path))
        self._rotations = Rotations(path)

    def is_stale(self, is_behind: bool) -> bool:
        """Whether it is time for `update`. This is quick enough to ask after every block."""
        try:
            inode = inode_of(os.stat(self._path))
        except OSError:
            inode = None
        if inode != (self.live and self.live.inode) or self._is_cut() or self._rotations.have_moved():
            return True
        return not is_behind and self._rotations.are_settling()

    def _is_cut(self) -> bool:
        live = self.live
        if live is None:
            return False
        return live.is_cut() or (self._copied.offset > live.tracker.offset and not live.holds(self._copied))

    def update(self) -> None:
        """After `Moved`, or an OSError, it can be called again."""
        live, rotations, is_cut = self.live, self._rotations, self._is_cut()
        rotations.survey()
        if self._is_cut() != is_cut:  # the survey may have missed the copy
            raise Moved
        changed = self._unclaimed([rotation for rotation in rotations.files if rotation.is_changed])
        is_replaced = live is None or live.inode != rotations.live
        if live is not None and not is_cut:
            copies = self._copies_of(live, changed)
            others = [rotation for rotation in changed if rotation not in copies]
            is_cut = not is_replaced and self._shows_truncation(live, others)
            if not is_cut:
                changed = others
                for copy, end in copies.items():
                    if end.offset >= self._copied.offset:
                        self._copy, self._copied = copy, end
        if live is not None and is_cut:
            self._start_again(live, changed)
        elif is_replaced:
            self.segments += self._segments_of(changed, are_copies=False)
        else:  # the log is whole and in place, so what is new beside it is not from it
            for rotation in changed:
                rotation.is_foreign |= not rotation.was_read and rotation.passed == START
            self.segments[:0] = self._segments_of(changed, are_copies=False)
        for rotation in rotations.files:
            if rotation.is_changed:
                rotation.settle()
        if is_replaced:
            self.live, self._copy, self._copied = None, None, START
            if rotations.live is not None:
                self._find_live(rotations.live)

    def _unclaimed(self, changed: list[Rotation]) -> list[Rotation]:
        """Give each open segment the file that it was renamed or compressed to, and return the others."""
        by_inode = {rotation.sample.stamp.inode: rotation for rotation in self._rotations.files}
        homeless = []
        for segment in self.segments:
            rotation = segment.rotation
            if segment.inode is not None and (rotation is None or rotation.is_gone or rotation.is_changed):
                segment.rotation = by_inode.get(segment.inode)
                if segment.rotation is None and segment.inode != self._rotations.live:
                    homeless.append(segment)
        claimed = {segment.rotation for segment in self.segments}
        unclaimed = [rotation for rotation in changed if rotation not in claimed]
        for segment in homeless:
            for rotation in unclaimed:
                head = rotation.sample.head
                if head and segment.starts_with(head) and segment.holds(rotation.opening()):
                    segment.rotation = rotation
                    unclaimed.remove(rotation)
                    break
        return unclaimed

    def _copies_of(self, live: Segment, changed: list[Rotation]) -> dict[Rotation, Position]:
        """Each with its end. Once the live file is renamed, only older files can be copies of it."""
        if live.inode != self._rotations.live:
            older = self._rotations.older_than(live.rotation) if live.rotation else set()
            changed = [rotation for rotation in changed if rotation in older]
        return {rotation: end for rotation in changed if (end := live.end_of_copy(rotation))}

    def _shows_truncation(self, live: Segment, changed: list[Rotation]) -> bool:
        """If no more than a header has been read, the only sign is a copy that goes on otherwise."""
        position = live.tracker.position()
        return any(
            (rotation is self._copy or rotation.passed.offset <= position.offset) and rotation.holds(position)
            for rotation in changed
        )

    def _start_again(self, live: Segment, changed: list[Rotation]) -> None:
        """After a truncation in place. The unread lines are in the first copy, and in any later ones."""
        position, copy = live.tracker.position(), self._find_copy(live, changed)
        later = [rotation for rotation in changed if rotation is not (copy or self._copy)]
        if copy is None and not self._copied.offset and later:
            head = later[0].sample.head
            is_alike = head and live.tracker.head.startswith(head)
            if is_alike and later[0].end().offset < position.offset:  # more was read than was copied
                del later[0]
        fresh = Segment(self._new_decoder())
        fresh.attach(live.file)
        fresh.rotation = live.rotation
        # The truncation that goes with the last copy may be yet to come.
        end = fresh.end_of_copy(later[-1]) if later else None
        self._copy, self._copied = (later.pop(), end) if end else (None, START)
        segments = self._segments_of(later, are_copies=True)
        if copy is None:
            live.decoder.cut()
        else:
            live.move_to(copy, position, is_complete=True)
            older = self._rotations.older_than(copy)
            segments.insert(sum(segment.rotation in older for segment in segments), live)
        place = self.segments.index(live)
        self.segments[place : place + 1] = [*segments, fresh]
        self.live = fresh

    def _find_copy(self, live: Segment, changed: list[Rotation]) -> Rotation | None:
        position = live.tracker.position()
        candidates = sorted(changed, key=lambda rotation: rotation.passed.offset > position.offset)
        if self._copy is not None and not self._copy.is_gone:
            candidates.append(self._copy)
        return next((it for it in candidates if it.holds(position) and it.holds(self._copied)), None)

    def _segments_of(self, changed: list[Rotation], are_copies: bool) -> list[Segment]:
        segments = []
        for rotation in changed:
            is_spent = rotation.passed != START and rotation.passed == rotation.sample.end
            if not (is_spent or rotation.is_foreign):
                segments.append(segment := Segment(self._new_decoder()))
                segment.move_to(rotation, rotation.passed, is_complete=are_copies)
        return segments

    def _find_live(self, inode: Inode) -> None:
        held = next((segment for segment in self.segments if segment.inode == inode), None)
        if held is None:
            self._add_live(open_listed(self._path, inode))
        else:  # a link was pointed back
            self.live, held.rotation = held, None
            self.segments.remove(held)
            self.segments.append(held)

    def _add_live(self, file: io.FileIO) -> None:
        self.live = Segment(self._new_decoder())
        self.live.attach(file)
        self.segments.append(self.live)
