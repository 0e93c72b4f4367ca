"""What can be read: local files, URLs, pipes and open files."""

import contextlib
import io
import os
import re
import stat
import sys
from contextlib import AbstractContextManager
from typing import Any

from ...errors import DataError

_PIPE_BYTES = 1 << 20


class Source:
    """A named run of bytes. One with a size can be opened again, and at any position."""

    empty = False  # a regular file that claims no bytes
    modified: int | None = None  # in nanoseconds since 1970

    def __init__(self, name: str, size: int | None = None) -> None:
        self.name, self.size = name, size

    @property
    def can_reopen(self) -> bool:
        return bool(self.size) or self.empty

    @property
    def can_seek(self) -> bool:
        return bool(self.size)

    def open(self) -> AbstractContextManager[Any]:
        raise NotImplementedError

    def shrank(self) -> DataError:
        return DataError(f"{self.name} became shorter while it was being read; read it again, or read a copy")


class LocalFile(Source):
    """A file, as long as it was when it was listed: what a writer adds later is not read."""

    def __init__(self, path: str, status: os.stat_result) -> None:
        is_regular = stat.S_ISREG(status.st_mode)
        # Files under /proc claim to be empty, so an empty file is read as a stream.
        super().__init__(path, status.st_size if is_regular and status.st_size else None)
        self.path, self.inode = path, status.st_ino
        self.empty = is_regular and not status.st_size
        self.modified = status.st_mtime_ns if self.size else None

    def __getstate__(self) -> dict[str, Any]:
        # Another process may be on another machine, with its own copy.
        return {**self.__dict__, "path": os.path.abspath(self.path), "inode": None}

    def open(self) -> io.FileIO:
        file = io.FileIO(self.path)
        if self.size is None:
            widen_pipe(file)
        elif self.inode not in (None, os.fstat(file.fileno()).st_ino):
            file.close()
            raise DataError(f"{self.name} was replaced while it was being read; read it again")
        return file


class RemoteFile(Source):
    """A file of an fsspec file system. Without a size, only the calling thread reads it."""

    can_reopen = can_seek = True

    def __init__(self, system: Any, path: str, size: int | None) -> None:
        super().__init__(re.sub(r"(?<=//)[^/]*@|\?.*", "", system.unstrip_protocol(path)), size or None)
        self.system, self.path = system, path

    def open(self) -> Any:
        if self.system.protocol == "memory":  # which gives every thread the same file, with one position
            return io.BytesIO(self.system.cat_file(self.path))
        return self.system.open(self.path, "rb")


class WebFile(RemoteFile):
    """A file over HTTP. It keeps its size only if the server gives ranges, and is one download otherwise."""

    def __init__(self, system: Any, path: str, size: int | None) -> None:
        super().__init__(system, path, size)
        if self.size:
            try:
                with self._open_ranges(cache_type="none") as file:
                    file.seek(self.size - 1)
                    file.read(1)
            except ValueError:  # The header Accept-Ranges is optional, so only a request can tell.
                self.size = None
        self.can_seek = bool(self.size)

    def open(self) -> Any:
        if self.size:
            return self._open_ranges()
        return self.system.open(self.path, "rb", block_size=0, timeout=None)  # or it ends after 5 minutes

    def _open_ranges(self, **options: object) -> Any:
        # A range of an answer that the server compressed could not be unpacked.
        headers = {**self.system.kwargs.get("headers", {}), "Accept-Encoding": "identity"}
        return self.system.open(self.path, "rb", size=self.size, headers=headers, **options)


class OpenFile(Source):
    """A file that the caller opened. It is read from where it stands, and left open."""

    def __init__(self, file: Any, name: object) -> None:
        super().__init__(name if isinstance(name, str) else "the open file")
        self.file = file

    def open(self) -> AbstractContextManager[Any]:
        return contextlib.nullcontext(self.file)


def widen_pipe(file: Any) -> None:
    """Let the writer run on while a block is counted."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(file.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
