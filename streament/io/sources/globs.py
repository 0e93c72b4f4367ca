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
from .files import LocalFile, OpenFile, RemoteFile, Source, WebFile, widen_pipe
from .order import oldest_first

OneSource: TypeAlias = str | os.PathLike[str] | IO[bytes] | io.IOBase
Sources: TypeAlias = OneSource | Iterable["OneSource | Source"]

# Besides fsspec's asynchronous ones. The files of the others, as of tar and FTP, share one position.
_THREAD_SAFE = ("file", "local", "memory", "hdfs", "zip", "simplecache")
# What Spark, Hadoop, Dask and their like write beside the files of a data set.
_BOOKKEEPING = re.compile(
    r"(?<![^/\\])(?:_(?:SUCCESS|metadata|common_metadata)$|_(?:committed|started)_(?=(?:vacuum)?\d+$)"
    r"|(?:_temporary|_delta_log|_spark_metadata|_symlink_format_manifest)(?=[/\\]))"
    r"|\.crc$|_\$folder\$$"
)


def expand(sources: Sources) -> list[Source]:
    """Every file that is meant. The matches of a glob come oldest first, as far as their names tell."""
    if isinstance(sources, str | bytes | os.PathLike) or hasattr(sources, "read"):
        return _expand_one(sources)
    if not isinstance(sources, Iterable) or hasattr(sources, "columns"):
        raise _not_a_source(sources)
    found = [source for item in sources for source in _expand_one(item)]
    if not found:
        raise ValueError("the list of sources is empty")
    return _without_bookkeeping(found)


def _without_bookkeeping(listed: list[Source]) -> list[Source]:
    """A list of all that a Parquet folder holds is what a shell makes of a glob."""
    suspects: dict[str, list[Source]] = {}
    for source in listed:
        if isinstance(source, LocalFile) and _BOOKKEEPING.search(os.path.basename(source.path)):
            suspects.setdefault(os.path.dirname(source.path), []).append(source)
    names, passed_over = {source.name for source in listed}, set()
    for folder, sources in suspects.items():
        held = [os.path.join(folder, name) for name in os.listdir(folder or ".") if not name.startswith(".")]
        if names.issuperset(held) and any(name.endswith(".parquet") for name in held):
            passed_over.update(sources)
    return [source for source in listed if source not in passed_over]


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
    fsspec = import_extra("fsspec", "remote")
    links = url.split("::")
    protocols = [link.partition("://")[0] if "://" in link or link.isalpha() else "file" for link in links]
    # fsspec keeps its file systems, and they keep what they have listed or downloaded.
    fresh = {protocol: {"skip_instance_cache": True} for protocol in protocols} if links[1:] else {}
    system, path = fsspec.core.url_to_fs(url, **fresh)
    system.invalidate_cache()
    is_web = protocols[0] in ("http", "https")
    is_thread_safe = all(it in _THREAD_SAFE or fsspec.get_filesystem_class(it).async_impl for it in protocols)
    if not is_thread_safe:
        system.storage_options["skip_instance_cache"] = True  # so each Dask task unpickles one of its own

    def source(path: str, details: dict[str, Any]) -> Source:
        size = details.get("size") if is_thread_safe else None
        return (WebFile if is_web else RemoteFile)(system, path, size)

    name = path.partition("?")[0] if is_web else path
    if "*" in name or (re.search(r"[?[]", name) and not system.isfile(path)):
        listing = system.glob(path, detail=True).items()
        return _matches([source(at, details) for at, details in listing if details["type"] == "file"], path)
    details = system.info(path)
    if details["type"] == "directory":
        raise IsADirectoryError(errno.EISDIR, "Is a folder; add /* to read its files", path)
    return [source(path, details)]


def _matches(found: list[Source], pattern: str) -> list[Source]:
    """Bookkeeping is passed over, unless the pattern spells it out."""
    found = [it for it in found if all(mark in pattern for mark in _BOOKKEEPING.findall(it.name))]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No file matches", pattern)
    return oldest_first(found)
