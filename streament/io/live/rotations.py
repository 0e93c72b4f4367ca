"""Finds the files that have stood under a log's name, also those that came and went between two looks."""

import contextlib
import io
import os
import re
import stat
import sys
from collections.abc import Collection
from typing import NamedTuple, TypeAlias

from ..sources.files import Source
from ..sources.order import oldest_first

Inode: TypeAlias = tuple[int, int]
Listing: TypeAlias = dict[str, os.stat_result]

_HEAD_BYTES = 1024
_LISTINGS_TRIED = 20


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


def rotation_pattern(name: str) -> re.Pattern[str]:
    """Matches app.log.1, app.log-20270104, app.log.old, app.1.log and app-2027-01-04.log for app.log."""
    stem, suffix = map(re.escape, os.path.splitext(name))
    stamp = r"\d[-._:T\d]*"
    return re.compile(rf"{stem}(?:{suffix}[-._](?:{stamp}|old)|(?:\.\d+|[-._]\d\d\d{stamp}){suffix})")


class _Seen(NamedTuple):
    size: int
    modified: int
    head: bytes


class Rotations:
    """Remembers the uncompressed rotations beside a log. Those that are there at the start are old."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._folder, name = os.path.split(path)
        self._is_rotation = rotation_pattern(name).fullmatch
        self._seen: dict[Inode, _Seen] = {}
        listing = self.listing()
        self._horizon = max((status.st_mtime_ns for status in listing.values()), default=0)
        self.remember(listing)

    def listing(self) -> Listing:
        """The log and its rotations, listed until no rename gets in between."""
        listing = self._list()
        for _ in range(_LISTINGS_TRIED):
            before, listing = listing, self._list()
            if [*map(inode_of, before.values()), *before] == [*map(inode_of, listing.values()), *listing]:
                break
        return listing

    def _list(self) -> Listing:
        paths, listing = [self.path], {}
        with contextlib.suppress(OSError):
            names = sorted(filter(self._is_rotation, os.listdir(self._folder)))
            paths += [os.path.join(self._folder, name) for name in names]
        for path in paths:
            with contextlib.suppress(OSError):
                if stat.S_ISREG((status := os.stat(path)).st_mode):
                    listing[path] = status
        return listing

    def unseen(self, listing: Listing, held: Collection[Inode]) -> list[str]:
        """The rotations that are new and not among the open files, oldest first."""
        paths = [
            source.name
            for source in oldest_first([Source(path) for path in listing if path != self.path])
            if inode_of(status := listing[source.name]) not in held
            and status.st_mtime_ns >= self._horizon  # or it is an archive that somebody unpacked
            and not self._is_known(source.name, status)
        ]
        return sorted(paths, key=lambda path: listing[path].st_mtime_ns)

    def _is_known(self, path: str, status: os.stat_result) -> bool:
        # The inode of a deleted rotation often goes to the very next file.
        seen = self._seen.get(inode_of(status))
        if seen is None or status.st_size <= seen.size:
            return seen is not None and seen[:2] == (status.st_size, status.st_mtime_ns)
        return bool(seen.head) and _head_of(path).startswith(seen.head)

    def remember(self, listing: Listing) -> None:
        earlier, self._seen = self._seen, {}
        for path, status in listing.items():
            seen = earlier.get(inode_of(status))
            if seen is None or seen[:2] != (status.st_size, status.st_mtime_ns):
                seen = _Seen(status.st_size, status.st_mtime_ns, _head_of(path))
            self._seen[inode_of(status)] = seen

    def remember_open(self, file: io.FileIO) -> None:
        """Take note of a file as it is when it has been read to its end."""
        status = os.fstat(file.fileno())
        file.seek(0)
        self._seen[inode_of(status)] = _Seen(status.st_size, status.st_mtime_ns, file.read(_HEAD_BYTES))


def _head_of(path: str) -> bytes:
    with contextlib.suppress(OSError), open_shared(path) as file:
        return file.read(_HEAD_BYTES)
    return b""
