"""From what a caller names to the sources that it means."""

import contextlib
import errno
import io
import os
import re
import stat
import sys
from collections.abc import Iterable
from typing import IO, Any, TypeAlias

from ...errors import import_extra
from .files import LocalFile, OpenFile, RemoteFile, Source, widen_pipe
from .order import oldest_first

OneSource: TypeAlias = str | os.PathLike[str] | IO[bytes] | io.IOBase
Sources: TypeAlias = OneSource | Iterable["OneSource | Source"]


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
        widen_pipe(sys.stdin.buffer)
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
