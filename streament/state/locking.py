"""Lets one process at a time read, add to and replace a state."""

import os
import stat
from contextlib import AbstractContextManager

from filelock import FileLock

from .atomic import PRIVATE


def locked(path: str) -> AbstractContextManager[object]:
    """The lock is a hidden file beside the state, since each save puts a new file in the state's place."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    mode = stat.S_IMODE(os.stat(target).st_mode) | PRIVATE if os.path.exists(target) else PRIVATE
    return FileLock(os.path.join(folder, f".{name}.lock"), mode=mode)
