"""Keeps track of the files beside a log, as they are renamed, copied, compressed and deleted."""

import contextlib
import io
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from ...errors import DataError
from ..sources.files import OpenFile
from ..sources.order import rotation_age, without_compression
from ..sources.position import SAMPLE_BYTES, START, Position, Tracker, position_in
from ..sources.streams import Stream, is_compressed

Inode: TypeAlias = tuple[int, int]

_SECOND = 10**9  # times are in nanoseconds
_TICK = _SECOND // 20  # of the clock that dates files, at most
_OPENING_BYTES = 1 << 20  # enough to know a compressed file by, without decompressing it all
_SETTLING = 2 * _SECOND  # a copy fills with no sign in its folder


class Moved(Exception):
    """A rotation is going on, so what was just seen no longer holds."""


def inode_of(status: os.stat_result) -> Inode:
    return status.st_dev, status.st_ino


def open_shared(path: str) -> io.FileIO:
    """Open a file so that its writer can still rename or delete it, which Windows must be told."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt
        from ctypes.wintypes import DWORD, HANDLE

        # Not _winapi.CreateFile, which garbles a path that is not ASCII in older Pythons.
        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.restype = HANDLE
        read, share_all, existing = DWORD(0x80000000), 7, 3
        if (handle := create(path, read, share_all, None, existing, 0, None)) == HANDLE(-1).value:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), path, code)
        return io.FileIO(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT))
    return io.FileIO(path)


def _is_fresh(modified: int) -> bool:
    """Whether another change could still get the same time. Some file systems count in whole seconds."""
    return abs(time.time_ns() - modified) < (_TICK if modified % _SECOND else 2 * _SECOND)


class Stamp(NamedTuple):
    inode: Inode
    size: int
    modified: int


class Sample(NamedTuple):
    """What a file held when it was looked into."""

    stamp: Stamp
    is_fresh: bool
    head: bytes = b""  # decompressed
    opening: Position = START  # these two are left out for a compressed file
    end: Position = START
    is_compressed: bool = False


class Rotation:
    """One file, under whatever name and compression it has by now."""

    def __init__(self, path: str, sample: Sample) -> None:
        self.path, self.sample = path, sample
        self.passed = START  # what comes before is read, or is not to be read
        self.is_changed = True  # since the last `settle`
        self.is_foreign = False  # as is another program's log with a name like a rotation's
        self.was_read = self.is_gone = False

    def settle(self) -> None:
        self.is_changed = False
        if not self.sample.is_compressed:
            self.passed = self.sample.end

    def finish(self, file: io.FileIO, end: Position) -> None:
        """It has been read this far, which may be beyond its sample."""
        self.passed, self.was_read = end, True
        self.sample = _plain_sample(file, self.sample.stamp._replace(size=end.offset))

    def holds(self, position: Position) -> bool:
        with contextlib.suppress(PermissionError, DataError), self.open() as file:
            if self.sample.is_compressed:
                return position.is_in(OpenFile(file, self.path))
            return position.is_in_file(file)
        return False

    def open(self) -> io.FileIO:
        file, head = open_listed(self.path, self.sample.stamp.inode), self.sample.head
        # The inode may have gone to another file since the survey.
        if self.sample.is_compressed:
            is_same = os.fstat(file.fileno()).st_mtime_ns == self.sample.stamp.modified
        else:
            is_same = file.read(len(head)) == head
            file.seek(0)
        if not is_same:
            file.close()
            raise Moved
        return file

    def end(self) -> Position:
        return self._position_at(None) if self.sample.is_compressed else self.sample.end

    def opening(self) -> Position:
        return self._position_at(_OPENING_BYTES) if self.sample.is_compressed else self.sample.opening

    def _position_at(self, offset: int | None) -> Position:
        with contextlib.suppress(PermissionError, DataError), self.open() as file:
            return position_in(OpenFile(file, self.path), offset)
        return START  # it may still be being written


def open_listed(path: str, inode: Inode) -> io.FileIO:
    try:
        file = open_shared(path)
    except FileNotFoundError:
        raise Moved from None
    if inode_of(os.fstat(file.fileno())) != inode:
        file.close()
        raise Moved
    return file


def _plain_sample(file: io.FileIO, stamp: Stamp) -> Sample:
    opening, end = Tracker.at(file, min(stamp.size, _OPENING_BYTES)), Tracker.at(file, stamp.size)
    return Sample(stamp, _is_fresh(stamp.modified), end.head, opening.position(), end.position())


def _look_into(path: str, stamp: Stamp, known: Rotation | None) -> tuple[Sample, bool]:
    """A file's sample, and whether it is the known one: a deleted file's inode often goes to the next."""
    if known and known.sample.stamp == stamp and not known.sample.is_fresh:
        return known.sample, True
    sample = Sample(stamp, _is_fresh(stamp.modified))
    with contextlib.suppress(PermissionError, DataError), open_listed(path, stamp.inode) as file:
        head = file.read(SAMPLE_BYTES)
        if not (is_compressed(head) if head else without_compression(path) != path):
            sample = _plain_sample(file, stamp)
            if known and not known.sample.is_compressed:
                ends = known.sample.end, known.passed
                return sample, all(end.is_in_file(file) for end in ends)
            return sample, False
        sample = sample._replace(is_compressed=True)
        file.seek(0)
        with contextlib.closing(Stream(OpenFile(file, path))) as stream:
            stream.peek(SAMPLE_BYTES)
            sample = sample._replace(head=stream.head[:SAMPLE_BYTES])
    return sample, known is not None and (known.sample.stamp, known.sample.head) == (stamp, sample.head)


class Rotations:
    """The rotations of a log and, if it is a link, of its target. Those that are there at first are old."""

    def __init__(self, path: str) -> None:
        self.files: list[Rotation] = []  # oldest first
        self.live: Inode | None = None  # the log's own, at the last survey
        self._path = path
        self._target = self._former_target = os.path.realpath(path)
        self._folders: dict[str, int | None] = {}  # with their times of change
        self._horizon = 0  # a file from before then is old
        self._survey_date = time.time_ns()
        self._surveyed = self._settled = 0
        while not self._surveyed:
            with contextlib.suppress(Moved):
                self.survey()
        for rotation in self.files:
            rotation.is_foreign = True
            rotation.settle()
        newest = max([_modified(path), *(it.sample.stamp.modified for it in self.files)])
        self._horizon = min(newest, self._survey_date - _TICK)

    def older_than(self, rotation: Rotation) -> set[Rotation]:
        return set(self.files[: self.files.index(rotation)])

    def have_moved(self) -> bool:
        return any(_modified(folder) != modified for folder, modified in self._folders.items())

    def are_settling(self) -> bool:
        """Whether a copy may be filling, or may have overwritten the last one."""
        is_overwritten = any(_stamp(newest.path) != newest.sample.stamp for newest in self.files[-1:])
        return self._surveyed < self._settled or is_overwritten

    def survey(self) -> None:
        """Bring `files` up to date, or raise and change nothing."""
        if (target := os.path.realpath(self._path)) != self._target:
            self._former_target, self._target = self._target, target
            self._horizon = max(self._horizon, self._survey_date - _TICK)
        date = time.time_ns()
        logs = list(dict.fromkeys([self._former_target, self._path, self._target]))
        times = {folder: _modified(folder) for folder in map(os.path.dirname, logs)}
        folders = {folder: None if _is_fresh(at) else at for folder, at in times.items()}
        live, listing = self._list(logs)
        known = {rotation.sample.stamp.inode: rotation for rotation in self.files}
        found: dict[str, tuple[Sample, Rotation | None]] = {}
        for path, stamp in listing.items():
            sample, is_known = _look_into(path, stamp, known.get(stamp.inode))
            if is_known:
                found[path] = sample, known.pop(stamp.inode)
            elif (plain := without_compression(path)) == path or plain not in listing:  # or it is not done
                found[path] = sample, None
        new = {path: Rotation(path, sample) for path, (sample, it) in found.items() if it is None}
        originals = _originals(new.values(), list(known.values()))
        live_now, listing_now = self._list(logs)
        if (live, _inodes(listing)) != (live_now, _inodes(listing_now)):
            raise Moved
        self.live, self._folders = live, folders
        self._surveyed, self._survey_date = time.monotonic_ns(), date
        files = []
        for path, (sample, rotation) in found.items():
            if rotation is not None:
                rotation.is_changed |= rotation.sample.stamp != sample.stamp
            elif path in originals:
                rotation, has_grown = originals[path]
                rotation.is_changed |= has_grown
            else:
                rotation = new[path]
                if sample.stamp.modified < self._horizon:  # an archive that somebody unpacked
                    rotation.settle()
            rotation.is_foreign &= rotation.path == path
            rotation.path, rotation.sample = path, sample
            files.append(rotation)
        for rotation in set(self.files).difference(files):
            rotation.is_gone = True
        self.files = files
        if any(rotation.is_changed and not rotation.is_foreign for rotation in files):
            self._settled = self._surveyed + _SETTLING

    def _list(self, logs: list[str]) -> tuple[Inode | None, dict[str, Stamp]]:
        """The log's inode and the other files, each under one name."""
        live = _stamp(self._path)
        listing, listed = {}, {live.inode} if live else set()
        for path in (path for log in logs for path in _paths_of(log)):
            if (stamp := _stamp(path)) and stamp.inode not in listed:
                listing[path] = stamp
                listed.add(stamp.inode)
        return live.inode if live else None, listing


def _originals(new: Iterable[Rotation], vanished: list[Rotation]) -> dict[str, tuple[Rotation, bool]]:
    """For each file that a vanished one was compressed to: that one, and whether it had grown unseen."""
    originals = {}
    plain = sorted((it for it in vanished if it.sample.end.offset), key=lambda it: -it.sample.opening.offset)
    for rotation in new:
        if rotation.sample.is_compressed:
            alike = (it for it in plain if rotation.sample.head.startswith(it.sample.head))
            if original := next((it for it in alike if rotation.holds(it.sample.opening)), None):
                plain.remove(original)
                originals[rotation.path] = original, rotation.opening() != original.sample.opening
    return originals


def _paths_of(log: str) -> Iterator[str]:
    """The rotations, oldest first, and the log."""
    folder, name = os.path.split(log)
    stem = os.path.splitext(name)[0]
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        alike = [other for other in os.listdir(folder) if other.startswith(stem)]
        for _, other in sorted((age, other) for other in alike if (age := rotation_age(other, name))):
            yield os.path.join(folder, other)
    yield log


def _stamp(path: str) -> Stamp | None:
    with contextlib.suppress(OSError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):
            return Stamp(inode_of(status), status.st_size, status.st_mtime_ns)
    return None


def _modified(path: str) -> int:
    with contextlib.suppress(OSError):
        return os.stat(path).st_mtime_ns
    return 0


def _inodes(listing: dict[str, Stamp]) -> dict[str, Inode]:
    return {path: stamp.inode for path, stamp in listing.items()}
