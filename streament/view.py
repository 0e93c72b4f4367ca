"""Some of a profile's columns, read as a histogram."""

from typing import Any, NoReturn

from .counts.accumulator import Accumulator
from .counts.variables import Names
from .histogram import Histogram
from .state.snapshot import Snapshot


class HistogramView(Histogram):
    """A live, read-only histogram of some of a profile's columns. `copy()` gives one of its own."""

    def __init__(self, profile: Accumulator, names: Names) -> None:
        profile._variables.find(names)
        self._profile, self._shown, self._options = profile, names, profile._options

    def _source(self) -> Accumulator:
        return self._profile

    def entropy(self, base: float = 2, method: str = "plugin") -> float:
        return self._entropy(base, method)

    @property
    def nbytes(self) -> int:
        return self._profile.nbytes

    @property
    def exact(self) -> bool:
        with self._profile._lock:
            return self._profile._sketched(self._shown) is None

    def copy(self) -> Any:
        """The counts as they are now, in a histogram that no longer forgets."""
        return Histogram(self, missing=self._options.missing)

    __copy__ = copy

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.copy().__reduce_ex__(protocol)

    def _describe_in(self, snapshot: Snapshot) -> None:
        self.copy()._describe_in(snapshot)

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("this histogram is a read-only view of a profile; change the profile, or a copy()")

    add = update = merge = clear = advance = __iadd__ = _refuse
