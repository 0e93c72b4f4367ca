"""What Histogram and Profile share. Copying and merging are here, and the rest is inherited."""

from typing import Self

from .._kernels.columns.column import KeyColumn
from .._kernels.sketch.budget import hand_over
from .._kernels.stores.forgetting import Forgetting
from .._kernels.times.instants import instant
from .comparison import refuse_text_with_numbers
from .feeding import give_up
from .saving import Saveable
from .updating import Updatable


class Accumulator(Saveable, Updatable):
    def clear(self) -> None:
        """Forget everything counted, and give its memory back."""
        with self._lock:
            self._store = self._new_store()

    def copy(self) -> Self:
        twin = self._empty_like()
        with self._lock:
            self._store.refresh()
            twin._store.copy_from(self._store)
            twin._add_remarks(self)
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def advance(self, time: object) -> None:
        """Move the clock of a window or decay by time forward, without an event."""
        with self._lock:
            if not (self._timed and isinstance(self._store, Forgetting)):
                raise ValueError('advance() needs window= or half_life= as a span of time, such as "5min"')
            self._store.advance(instant(time))

    def merge(self, other: Self) -> Self:
        """Add another's counts to this one, in place, and return it. On an error neither changes."""
        self._check_mergeable(other)
        if other is self:
            other = other.copy()
        first, second = sorted((self, other), key=id)  # one order, so that two merges cannot deadlock
        with first._lock, second._lock:
            pairs = zip(
                self._variables.stored, self._store.dictionaries, other._store.dictionaries, strict=True
            )
            for name, *sides in pairs:
                # The first values nearly always settle it, which spares a pass over all of them.
                if {KeyColumn.of_dictionary(side, 1, 2).kind() for side in sides} == {"text", "numbers"}:
                    ours, theirs = map(KeyColumn.of_dictionary, sides)
                    refuse_text_with_numbers(ours, theirs, name)
            try:
                self._store.merge(other._store)
            except MemoryError as error:
                raise self._out_of_memory(error, self._store) from None
            self._add_remarks(other)
        return self

    def _change_memory(self, memory: int | None) -> None:
        """Take another budget, or none, without copying the counts."""
        with self._lock:
            if memory != self._options.memory:
                options = self._options._replace(memory=memory)
                store = options.new_store(self._store.width, self._store.joints)
                hand_over(self._store, store)
                self._options, self._store = options, store

    def _absorb(self, other: Self) -> None:
        """Merge a private twin that is not used again."""
        with self._lock:
            if self._store.total():
                give_up(other._store)
                self.merge(other)
            else:
                self._store = other._store
                self._add_remarks(other)

    def _check_mergeable(self, other: object) -> None:
        variables = getattr(other, "_variables", None)  # a view has none
        if (
            not isinstance(other, Accumulator)
            or not variables
            or self._variables.is_named != variables.is_named
        ):
            raise TypeError(f"a {type(self).__name__} merges with another, not with {type(other).__name__}")
        self._variables.refuse_different(other._variables)
        if self._options != other._options:
            ours, theirs = (side._options.as_arguments() or "the defaults" for side in (self, other))
            raise ValueError(
                f"a merge needs the same options, but one side has {ours} and the other {theirs}"
            )

    def _add_remarks(self, other: Self) -> None:
        """Take over what another has besides counts."""

    def __add__(self, other: Self) -> Self:
        return self.copy().merge(other) if isinstance(other, Accumulator) else NotImplemented

    def __radd__(self, other: int) -> Self:
        return self.copy() if type(other) is int and other == 0 else NotImplemented  # as sum() starts

    def __iadd__(self, other: Self) -> Self:
        return self.merge(other)
