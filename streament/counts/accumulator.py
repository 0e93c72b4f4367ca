"""What Histogram and Profile share, and how the rest of the library gets at their counts."""

import os
from typing import Any, Self, TypeVar

from numpy.typing import NDArray

from .._kernels.events.accumulator import READ_ONLY, Events, RecordEvents
from .._kernels.stores.forgetting import Forgetting
from .._kernels.stores.weights import checked_weights
from .._kernels.times.instants import instant
from ..state.snapshot import Metadata, Snapshot
from .counts import Counts
from .distribution import Distribution
from .feed import Batch
from .options import Options
from .running_sum import RunningSum, sum_of
from .variables import UNNAMED, Names


class Accumulator(Events):
    """The public face of a `Counts`: its own or, for a view, some columns of a profile's."""

    _counts: Counts
    _sum: RunningSum | None

    def _writable(self) -> Counts:
        if self._view is not None:
            raise TypeError(READ_ONLY)
        return self._counts

    def _standalone(self) -> Counts:
        """Its counts or, for a view, a copy of what it shows that no longer forgets."""
        if self._view is None:
            return self._counts.at_rest()
        shown = distribution_of(self, "copying a histogram's counts")
        counts = Counts(UNNAMED, Options(missing=self._counts.options.missing))
        counts.update([Batch([shown.column()], checked_weights(shown.counts))])
        return counts

    @property
    def nbytes(self) -> int:
        """The memory that the values and their counts hold."""
        return self._counts.nbytes

    def __sizeof__(self) -> int:  # by which a Dask worker decides what to spill
        return self.nbytes

    @property
    def exact(self) -> bool:
        """False once `memory=` has turned a variable into an estimate."""
        return self._counts.is_exact(self._view)

    def clear(self) -> None:
        """Forget everything counted, and give its memory back."""
        self._writable().clear()

    def advance(self, time: object) -> None:
        """Move the clock of a window or decay by time forward, without an event."""
        counts = self._writable()
        with counts.lock:
            if not (counts.options.by_time and isinstance(counts.store, Forgetting)):
                raise ValueError('advance() needs window= or half_life= as a span of time, such as "5min"')
            counts.store.advance(instant(time))

    def copy(self) -> Self:
        return wrap(type(self), self._counts.copy() if self._view is None else self._standalone())

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def merge(self, other: Self) -> Self:
        """Add another's counts to this one, in place, and return it. On an error neither changes."""
        self._writable().merge(self._part(other))
        return self

    def _part(self, other: object) -> Counts:
        """The counts of another that is to be added."""
        if not isinstance(other, Accumulator) or is_profile(self) != is_profile(other):
            raise TypeError(f"a {type(self).__name__} merges with another, not with {type(other).__name__}")
        return other._standalone()

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Accumulator):
            return NotImplemented
        part, running = self._part(other), self._sum
        total = type(self).__new__(type(self))
        total._sum = sum_of(self._standalone(), part) if running is None else running.plus(part)
        return total

    def __radd__(self, other: int) -> Self:
        return self.copy() if type(other) is int and other == 0 else NotImplemented  # as sum() starts

    def __iadd__(self, other: Self) -> Self:
        return self.merge(other)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens. It holds the raw values. On an error an older file stays whole."""
        from .snapshots import save_counts

        save_counts(self._standalone(), path)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        from .snapshots import pack

        snapshot = pack(self._standalone(), Snapshot())
        return self._unpickled, (snapshot.metadata, snapshot.arrays)

    @classmethod
    def _unpickled(cls, metadata: Metadata, arrays: dict[str, NDArray[Any]]) -> Self:  # pickles name it
        from .snapshots import unpack

        return wrap(cls, unpack(Snapshot(metadata, dict(arrays))))

    def _describe(self, arguments: list[str], figures: str) -> str:
        options = [f"{name}={value!r}" for name, value in self._counts.options.as_arguments().items()]
        settings = ", ".join([*arguments, *options])
        kind = type(self).__name__ if self._view is None else f"{type(self).__name__}View"
        return f"<{kind}({settings}): {figures}>" if settings else f"<{kind}: {figures}>"


A = TypeVar("A", bound=Accumulator)


def wrap(kind: type[A], counts: Counts, view: Names | None = None) -> A:
    accumulator = kind.__new__(kind)
    accumulator._counts, accumulator._view = counts, view
    return accumulator


def counts_of(accumulator: Accumulator) -> Counts:
    return accumulator._counts


def is_view(accumulator: Accumulator) -> bool:
    return accumulator._view is not None


def is_profile(accumulator: Accumulator) -> bool:
    return isinstance(accumulator, RecordEvents)


def distribution_of(histogram: Accumulator, purpose: str) -> Distribution:
    return histogram._counts.distribution(histogram._view or UNNAMED.names, purpose)
