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
        self.path, self.inode, self.process = path, status.st_ino, os.getpid()
        self.empty = is_regular and not status.st_size
        self.modified = status.st_mtime_ns if self.size else None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "path": os.path.abspath(self.path)}

    def open(self) -> io.FileIO:
        file = io.FileIO(self.path)
        if self.size is None:
            widen_pipe(file)
        # Another process may be on another machine, with its own copy.
        elif self.process == os.getpid() and os.fstat(file.fileno()).st_ino != self.inode:
            file.close()
            raise DataError(f"{self.name} was replaced while it was being read; read it again")
        return file


class RemoteFile(Source):
    def __init__(self, system: Any, path: str, size: int | None) -> None:
        super().__init__(re.sub(r"(?<=//)[^/]*@|\?.*", "", system.unstrip_protocol(path)), size or None)
        self.system, self.path = system, path

    def open(self) -> Any:
        if self.system.protocol == "memory":  # which gives every thread the same file, with one position
            return io.BytesIO(self.system.cat_file(self.path))
        return self.system.open(self.path, "rb")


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
