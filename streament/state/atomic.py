"""Replaces a file in one step, so that a reader finds either the old one or the whole new one."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

PRIVATE = 0o600  # a state holds raw values


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path`, or of what it links to, if the block succeeds."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".streament-{os.urandom(8).hex()}.tmp")
    try:
        old = _replaceable(target)
        descriptor = _open_unnamed(folder)
        unnamed = descriptor is not None
        if descriptor is None:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            descriptor = os.open(temporary, flags, PRIVATE)
        with open(descriptor, "wb") as file:
            if old and os.name == "posix":
                _keep_permissions(descriptor, old)
            yield file
            file.flush()
            os.fsync(descriptor)
            if unnamed:
                # Only with a dir_fd does os.link follow the link. An absolute path ignores its value.
                os.link(f"/proc/self/fd/{descriptor}", temporary, src_dir_fd=descriptor)
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    _sync_folder(folder)


def _replaceable(target: str) -> os.stat_result | None:
    """The status of the file that is there, if any. A rename would replace what open() refuses to."""
    try:
        old = os.stat(target)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(old.st_mode):
        code = errno.EISDIR if stat.S_ISDIR(old.st_mode) else errno.EINVAL
        raise OSError(code, "A state can only replace a regular file")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return old


def _open_unnamed(folder: str) -> int | None:
    """On Linux, a file that vanishes if the process is killed before it is given a name."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # not on every file system
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, PRIVATE)
    return None


def _keep_permissions(descriptor: int, old: os.stat_result) -> None:
    mode = stat.S_IMODE(old.st_mode)
    with contextlib.suppress(OSError):  # only root may give a file away
        os.fchown(descriptor, old.st_uid, -1)
    try:
        os.fchown(descriptor, -1, old.st_gid)
    except OSError:
        mode &= ~stat.S_IRWXG | mode << 3  # our own group gets no more than everyone had
    with contextlib.suppress(PermissionError):  # a file system without modes
        os.fchmod(descriptor, mode)


def _sync_folder(folder: str) -> None:
    with contextlib.suppress(OSError):  # Windows cannot, and the file is in place either way
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
