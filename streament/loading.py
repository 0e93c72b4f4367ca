"""Opens saved states."""

import os
from typing import Any

from .errors import DataError
from .histogram import Histogram
from .logloss import LogLoss
from .profile import Converters, Profile
from .state.signature import starts_as_state
from .state.snapshot import NewerStateError, field, require

_KINDS: dict[str, Any] = {"histogram": Histogram, "profile": Profile, "logloss": LogLoss}


def load(path: str | os.PathLike[str], *, convert: Converters | None = None) -> Any:
    """The Histogram, Profile or LogLoss that `save` wrote. Nothing in the file is run or trusted.

    A file cannot hold functions, so a profile that had `convert=` counts no more rows unless they are
    given again here. Reading and merging need none.
    """
    from .state.container import read_state

    with open(os.fspath(path), "rb") as file:
        if not starts_as_state(file):
            raise DataError(f"{os.fspath(path)!r} is not a state that streament saved")
        try:
            snapshot = read_state(file)
            kind = field(snapshot.metadata, "kind", str)
            require(kind in _KINDS, "its kind is unknown")
            loaded = _KINDS[kind]._restored(snapshot)
            require(not snapshot.arrays, "it holds arrays that belong to nothing")
        except NewerStateError as error:
            raise DataError(f"cannot load {os.fspath(path)!r}: {error}") from None
        except DataError as error:
            raise DataError(
                f"the state {os.fspath(path)!r} is damaged ({error}); restore it from a copy, or count again"
            ) from None
    if convert:
        if not isinstance(loaded, Profile):
            raise TypeError(f"convert= is for a Profile, but this state is a {type(loaded).__name__}")
        loaded._give_back_converters(convert)
    return loaded


def is_state_file(path: str | os.PathLike[str]) -> bool:
    """Whether this is a regular file that begins as a saved state does. A pipe is left unread."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return starts_as_state(file)
