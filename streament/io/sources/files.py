"""What can be read: paths, globs, URLs, standard input and open files."""

import contextlib
import errno
import io
import os
import re
import stat
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import IO, Any, TypeAlias

from ...errors import DataError, import_extra

OneSource: TypeAlias = str | os.PathLike[str] | IO[bytes] | io.IOBase
Sources: TypeAlias = OneSource | Iterable["OneSource | Source"]

_PIPE_BYTES = 1 << 20


class Source:
    """A named run of bytes. One with a size can be opened again, and at any position."""

    empty = False  # a regular file that claims no bytes

    def __init__(self, name: str, size: int | None = None) -> None:
        self.name, self.size = name, size

    def open(self) -> AbstractContextManager[Any]:
        raise NotImplementedError

    def shrank(self) -> DataError:
        return DataError(f"{self.name} became shorter while it was being read; read it again, or read a copy")


class LocalFile(Source):
    """A file, as long as it was when it was listed: what a writer adds later is not read."""

    def __init__(self, path: str, status: os.stat_result) -> None:
        # Files under /proc claim to be empty.
        super().__init__(path, status.st_size or None if stat.S_ISREG(status.st_mode) else None)
        self.path, self.inode, self.process = path, status.st_ino, os.getpid()
        self.empty = stat.S_ISREG(status.st_mode) and not status.st_size

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "path": os.path.abspath(self.path)}

    def open(self) -> io.FileIO:
        file = io.FileIO(self.path)
        if self.size is None:
            _widen_pipe(file)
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


def _widen_pipe(file: Any) -> None:
    """Let the writer run on while a block is counted."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(file.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def expand(sources: Sources) -> list[Source]:
    """Every file that is meant. The matches of a glob come oldest first, as far as their names tell."""
    if isinstance(sources, str | bytes | os.PathLike) or hasattr(sources, "read"):
        return _expand_one(sources)
    if not isinstance(sources, Iterable) or hasattr(sources, "columns"):
        raise _not_a_source(sources)
    found = [source for item in sources for source in _expand_one(item)]
    if not found:
        raise ValueError("the list of sources is empty")
    return found


def _not_a_source(item: object) -> TypeError:
    return TypeError(
        "a source is a path, a glob, a URL, '-', a binary file or a list of those, "
        f"not {type(item).__name__}; io.BytesIO(data) reads bytes, and Profile.update counts a table"
    )


def _expand_one(item: Any) -> list[Source]:
    if isinstance(item, Source):
        return [item]
    if not isinstance(item, str | os.PathLike):
        if isinstance(item, io.TextIOBase):
            raise TypeError("the file is open as text; open it with mode 'rb', or pass its path")
        if not hasattr(item, "read"):
            raise _not_a_source(item)
        return [OpenFile(item, getattr(item, "name", None))]
    if item == "-":
        _widen_pipe(sys.stdin.buffer)
        return [OpenFile(sys.stdin.buffer, "standard input")]
    path = os.fsdecode(item)
    if "://" in path and re.match(r"[\w+]{2,}(::[\w+]+)*://", path):
        return _expand_url(path)
    try:
        return [_local(path)]
    except OSError:
        if (at_home := os.path.expanduser(path)) != path:
            return _expand_one(at_home)
        if os.path.lexists(path) or not re.search(r"[*?[]", path):
            raise
    return _expand_glob(path)


def _local(path: str) -> Source:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        advice = f"Is a folder; a glob such as {os.path.join(path, '*')!r} reads its files"
        raise IsADirectoryError(errno.EISDIR, advice, path)
    return LocalFile(path, status)


def _expand_glob(pattern: str) -> list[Source]:
    import glob

    found = []
    for path in glob.glob(pattern, recursive=True):
        with contextlib.suppress(IsADirectoryError):
            found.append(_local(path))
    return _matches(found, pattern)


def _expand_url(url: str) -> list[Source]:
    system, path = import_extra("fsspec", "remote").core.url_to_fs(url)
    if not re.search(r"[*[]" if url.startswith("http") else r"[*?[]", path):
        details = system.info(path)
        if details["type"] == "directory":
            raise IsADirectoryError(errno.EISDIR, "Is a folder; add /* to read its files", path)
        return [RemoteFile(system, path, details.get("size"))]
    listing = system.glob(path, detail=True).items()
    return _matches(
        [RemoteFile(system, at, it.get("size")) for at, it in listing if it["type"] == "file"], path
    )


def _matches(found: list[Source], pattern: str) -> list[Source]:
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No file matches", pattern)
    return oldest_first(found)


_ROTATED = re.compile(r"(.*?)(?:\.(\d{1,3})|[-._](\d{4}-?\d\d-?\d\d[-_\d]*))?(?:\.(?:gz|zst|bz2|xz))?", re.S)
_NUMBER = re.compile(r"\d+")


def _age(source: Source) -> tuple[str, bool, str, int]:
    match = _ROTATED.fullmatch(source.name)
    assert match is not None
    stem, rotations, date = match.groups()
    return _NUMBER.sub(lambda number: number[0].zfill(20), stem), not date, date or "", -int(rotations or 0)


def oldest_first(sources: list[Source]) -> list[Source]:
    """By name, with part2 before part10, and log.2.gz before log.1 before log."""
    return sorted(sources, key=_age)


def rotations_in_order(sources: list[Source]) -> list[Source]:
    """Put the rotations of one log oldest first, as a shell does not. Any other list keeps its order."""
    return oldest_first(sources) if len({_age(source)[0] for source in sources}) == 1 else sources
