"""Opens saved states."""

import os
from typing import Any

from ._kernels.values.fingerprints import fingerprint
from .counts.accumulator import counts_of, wrap
from .counts.counts import Functions
from .counts.snapshots import unpack
from .errors import DataError
from .histogram import Histogram
from .logloss import unpack_loss
from .profile import Profile
from .state.container import PortableSnapshot, read_state
from .state.signature import starts_as_state
from .state.snapshot import NewerStateError, field, require

_SMALL_STATE = 4096  # bytes, in which the counts of two days may be equal by chance


def load(path: str | os.PathLike[str], *, convert: Functions | None = None) -> Any:
    """The Histogram, Profile or LogLoss that `save` wrote. Nothing in the file is run or trusted.

    A file cannot hold functions, so a profile that had `convert=` counts no more rows unless they are
    given again here. Reading and merging need none.
    """
    with open(os.fspath(path), "rb") as file:
        if not starts_as_state(file):
            raise DataError(f"{os.fspath(path)!r} is not a state that streament saved")
        try:
            snapshot = read_state(file)
            is_small = file.seek(0, os.SEEK_END) < _SMALL_STATE
            loaded = _unpack(snapshot, os.fsencode(os.path.realpath(path)) if is_small else None)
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
        counts_of(loaded).give_back_functions(convert)
    return loaded


def _unpack(snapshot: PortableSnapshot, path: bytes | None) -> Any:
    """A state that has read no files is known by its `path` too, if one is given."""
    kind = field(snapshot.metadata, "kind", str)
    if kind == "logloss":
        return unpack_loss(snapshot)
    require(kind in ("histogram", "profile"), "its kind is unknown")
    counts = unpack(snapshot)
    identity = snapshot.fingerprint
    if path is not None and not counts.provenance.places:
        identity = fingerprint((identity, path))
    counts.provenance = counts.provenance._replace(loaded_from=identity)
    return wrap(Profile, counts) if kind == "profile" else wrap(Histogram, counts)
