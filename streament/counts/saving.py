"""How an accumulator is saved, pickled and restored."""

import os
from typing import Any, Self

from numpy.typing import NDArray

from ..state.snapshot import Metadata, Snapshot, field, require
from .counted import Counted


class Saveable(Counted):
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens. It holds the raw values. On an error an older file stays whole."""
        from ..state.container import PortableSnapshot, write_state

        self._describe_in(snapshot := PortableSnapshot())
        write_state(snapshot, path)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        self._describe_in(snapshot := Snapshot())
        return self._unpickled, (snapshot.metadata, snapshot.arrays)

    @classmethod
    def _unpickled(cls, metadata: Metadata, arrays: dict[str, NDArray[Any]]) -> Self:
        return cls._restored(Snapshot(metadata, dict(arrays)))

    def _describe_in(self, snapshot: Snapshot) -> None:
        from ..state import settings, stores

        with self._lock:
            self._store.refresh()
            snapshot.metadata |= {
                "kind": "profile" if self._variables.is_named else "histogram",
                "options": settings.pack_options(self._options),
                "variables": settings.pack_variables(snapshot, self._variables),
                "store": stores.form_of(self._options).pack(snapshot, self._store),
            }

    @classmethod
    def _restored(cls, snapshot: Snapshot) -> Self:
        from ..state import settings, stores

        restored, metadata = cls.__new__(cls), snapshot.metadata
        variables = settings.unpack_variables(snapshot, field(metadata, "variables", dict))
        require(variables.is_named == (metadata["kind"] == "profile"), "its columns do not fit its kind")
        options = settings.unpack_options(field(metadata, "options", dict))
        try:
            restored._start(variables, options)
        except ValueError:
            require(False, "its memory is too small for its variables")
        stores.form_of(restored._options).unpack(snapshot, restored._store, field(metadata, "store", dict))
        return restored
