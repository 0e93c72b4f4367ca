"""What Histogram and Profile share: updating, merging, copying, and reading counts under the lock."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import measures
from ._kernels.budget import Budget, hand_over
from ._kernels.columns import Column, KeyColumn
from ._kernels.events import Events
from ._kernels.forgetting import Forgetting
from ._kernels.store import Store
from ._kernels.times import NO_TIME, instant, instants
from ._kernels.weights import checked_weights
from .comparison import refuse_text_with_numbers
from .containers import to_column
from .distribution import Distribution
from .feeding import Batch, Feed
from .options import Options
from .sketched import Sketched
from .state.snapshot import Facts, Snapshot, field, require
from .variables import Names, Variables

Input = tuple[Iterable[Sequence[Column]], int | None, Any, Any]  # batches, rows, weights and times


class Accumulator(Events):
    _options: Options
    _variables: Variables

    def _start(self, variables: Variables, options: Options) -> None:
        self._variables, self._options = variables, options
        self._store = options.new_store(len(variables.names), variables.joints)

    def _empty_like(self) -> Self:
        twin = type(self).__new__(type(self))
        twin._start(self._variables, self._options)
        return twin

    def _new_store(self) -> Any:
        return self._options.new_store(self._store.width, self._store.joints)

    @property
    def _timed(self) -> bool:
        return self._options.by_time

    @property
    def _ordered(self) -> bool:
        return self._options.forgets

    @property
    def nbytes(self) -> int:
        """The memory that the values and their counts hold."""
        with self._guard:
            self._store.refresh()
            return self._store.nbytes

    def __sizeof__(self) -> int:  # by which a Dask worker decides what to spill
        return self.nbytes

    @property
    def exact(self) -> bool:
        """False once `memory=` has turned a variable into an estimate."""
        store = self._store
        return not (isinstance(store, Budget) and store.sketch_count)

    def _sketched(self, names: Names) -> Sketched | None:
        """The sketch that these columns would be read from, if they are not exact. It needs the lock."""
        store = self._store
        if type(store) is not Budget or not store.sketch_count:
            return None
        variable = self._variables.find(names)[0]
        sketch = store.sketches[variable]
        return None if sketch is None else Sketched(store, self._variables, variable, sketch)

    def _refuse_sketch(self, names: Names, purpose: str) -> None:
        if sketched := self._sketched(names):
            raise sketched.refusal(purpose)

    def clear(self) -> None:
        """Forget everything counted, and give its memory back."""
        with self._guard:
            self._store = self._new_store()

    def copy(self) -> Self:
        twin = self._empty_like()
        with self._guard:
            self._store.refresh()
            twin._store.copy_from(self._store)
            twin._add_remarks(self)
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens. It holds the raw values. On an error an older file stays whole."""
        from .state.container import PortableSnapshot, write_state

        self._describe_in(snapshot := PortableSnapshot())
        write_state(snapshot, path)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        self._describe_in(snapshot := Snapshot())
        return self._unpickled, (snapshot.facts, snapshot.arrays)

    @classmethod
    def _unpickled(cls, facts: Facts, arrays: dict[str, NDArray[Any]]) -> Self:
        return cls._restored(Snapshot(facts, dict(arrays)))

    def _describe_in(self, snapshot: Snapshot) -> None:
        from .state import settings, stores

        with self._guard:
            self._store.refresh()
            snapshot.facts |= {
                "kind": "profile" if self._variables.is_named else "histogram",
                "options": settings.pack_options(self._options),
                "variables": settings.pack_variables(snapshot, self._variables),
                "store": stores.form_of(self._options).pack(snapshot, self._store),
            }

    @classmethod
    def _restored(cls, snapshot: Snapshot) -> Self:
        from .state import settings, stores

        restored, facts = cls.__new__(cls), snapshot.facts
        variables = settings.unpack_variables(snapshot, field(facts, "variables", dict))
        require(variables.is_named == (facts["kind"] == "profile"), "its columns do not fit its kind")
        options = settings.unpack_options(field(facts, "options", dict))
        try:
            restored._start(variables, options)
        except ValueError:
            require(False, "its memory is too small for its variables")
        stores.form_of(restored._options).unpack(snapshot, restored._store, field(facts, "store", dict))
        return restored

    def advance(self, time: object) -> None:
        """Move the clock of a window or decay by time forward, without an event."""
        with self._guard:
            if not (self._timed and isinstance(self._store, Forgetting)):
                raise ValueError('advance() needs window= or half_life= as a span of time, such as "5min"')
            self._store.advance(instant(time))

    def merge(self, other: Self) -> Self:
        """Add another's counts to this one, in place, and return it. On an error neither changes."""
        self._check_mergeable(other)
        if other is self:
            other = other.copy()
        first, second = sorted((self, other), key=id)  # one order, so that two merges cannot deadlock
        with first._guard, second._guard:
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
        with self._guard:
            if memory != self._options.memory:
                options = self._options._replace(memory=memory)
                store = options.new_store(self._store.width, self._store.joints)
                hand_over(self._store, store)
                self._options, self._store = options, store

    def _absorb(self, other: Self) -> None:
        """Merge a private twin that is not used again."""
        with self._guard:
            if self._store.total():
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

    def _update(
        self,
        batches: Iterable[Sequence[Column]],
        rows: int | None,
        weights: Any,
        times: Any,
        feed_batch: Callable[[Feed, Batch], None] | None = None,
    ) -> None:
        """Count batches whose columns are in declared order. `rows` is needed with weights or times."""
        if weights is not None or times is not None:
            if rows is None:
                batches = list(batches)
                rows = sum(len(columns[0]) for columns in batches)
            weights, times = self._checked(rows, weights, times)
        feed = Feed()
        try:
            for columns in batches:
                span = slice(feed.counted, feed.counted + len(columns[0]))
                batch = Batch(
                    columns,
                    None if weights is None else weights[span],
                    None if times is None else times[span],
                )
                (feed_batch or self._feed)(feed, batch)
        except BaseException as error:
            raise self._explained(error, feed) from error.__cause__

    def _checked(self, rows: int, weights: Any, times: Any) -> tuple[Any, Any]:
        if weights is not None:
            weights = checked_weights(weights)
        if isinstance(times, str | bytes):
            raise TypeError(f"times must be one time for each row, not the text {times!r:.80}")
        if times is not None and not isinstance(times, Nanoseconds):
            times = instants(to_column(times))
            if (absent := np.flatnonzero(times == NO_TIME)).size:
                raise ValueError(f"time {absent[0]} is missing; every row needs one")
        for name, given in ("weights", weights), ("times", times):
            if given is not None and len(given) != rows:
                raise ValueError(f"there are {len(given):,} {name} for {rows:,} rows")
        if weights is not None and rows:
            with self._guard:
                self._store.check(weights.dtype.kind == "f", weights.sum(dtype=float), times is not None)
        return weights, times

    def _feed(self, feed: Feed, batch: Batch) -> None:
        with self._guard:
            if self._options.forgets:
                feed.in_order(self._store, batch)
            elif isinstance(self._store, Budget):
                feed.within_budget(self._store, batch)
            else:
                feed.in_parallel(self._store, batch, self._new_store)

    def _explained(self, error: BaseException, feed: Feed) -> BaseException:
        """The error, saying how many rows were counted before it."""
        if feed.failed_store is not None and isinstance(error, MemoryError):
            error = self._out_of_memory(error, feed.failed_store)
        remark = f"{feed.counted:,} rows of this update were counted"
        if feed.failed_store is not None and type(error) in (TypeError, MemoryError) and len(error.args) == 1:
            error.args = (f"{error} ({remark})",)
        else:
            error.add_note(remark)
        error.rows_counted = feed.counted  # type: ignore[attr-defined]
        return error

    def _out_of_memory(self, error: MemoryError, store: Store) -> MemoryError:
        return MemoryError(
            f"{self._variables.describe(store.last_variable)} has too many distinct values to count exactly "
            f'({error}). Pass memory="1GiB" for an estimate in bounded memory, group its values with '
            "convert=, leave it out, or spread it over a cluster with streament.dask.summary"
        )

    def _distribution(
        self, names: Names, complete: bool | None = None, purpose: str = "this"
    ) -> Distribution:
        """The counts of these columns. With `complete`, or under missing="drop", of complete rows only."""
        variable, parts = self._variables.find(names)
        with self._guard:
            self._store.refresh()
            self._refuse_sketch(names, purpose)
            whole = Distribution.of(self._store, variable)
        distribution = whole.marginal(parts)
        if self._store.drop_missing if complete is None else complete:
            return distribution.rows(distribution.is_complete())
        return distribution

    def _whole_distribution(self, names: Names, purpose: str) -> Distribution:
        distribution = self._distribution(names, purpose=purpose)
        if distribution.counts.dtype.kind == "f":
            raise ValueError(
                f"{purpose} needs whole counts, which half_life= and fractional weights do not give"
            )
        return distribution

    def _size(self, names: Names) -> tuple[float, Any]:
        """The weight of the rows that these columns' measures use, and their distinct values."""
        variable = self._variables.variable_of(names)
        with self._guard:
            if sketched := self._sketched(names):
                return sketched.declared(names).total, sketched.distinct()
            if variable is not None:
                self._store.refresh()
                return self._store.size(variable)
        counts = self._distribution(names).counts
        return counts.sum().item(), len(counts)

    def _entropies(self, groups: Sequence[Names], method: str = "plugin") -> list[float]:
        """The entropy in bits of each group, all from the rows of the first, which holds the others."""
        if method == "plugin":
            tracked = [self._variables.variable_of(group) for group in groups]
            variables = [variable for variable in tracked if variable is not None]
            with self._guard:
                store = self._store
                if sketched := self._sketched(groups[0]):
                    return sketched.entropies(groups)
                if len(variables) == len(groups) and (self.exact or not any(map(self._sketched, groups))):
                    store.refresh()
                    if not store.drop_missing or len({store.size(v)[0] for v in variables}) == 1:
                        return [store.entropy(variable) for variable in variables]
        measures.check_method(method)
        union = tuple(dict.fromkeys(groups[0]))
        joint = (
            self._distribution(union) if method == "plugin" else self._whole_distribution(union, repr(method))
        )
        return [
            measures.corrected_entropy(joint.marginal([union.index(name) for name in group]).counts, method)
            for group in groups
        ]

    def _describe(self, *arguments: str, **facts: Hashable) -> str:
        options = [f"{name}={value!r}" for name, value in self._options.as_arguments().items()]
        summary = ", ".join(f"{name} {value}" for name, value in facts.items())
        settings = ", ".join([*arguments, *options])
        return f"<{type(self).__name__}{f'({settings})' if settings else ''}: {summary}>"


class Nanoseconds(np.ndarray[Any, np.dtype[np.int64]]):
    """Times that a reader has already parsed, and that must not be taken for epoch seconds."""


def as_parsed(times: NDArray[np.int64] | None) -> Nanoseconds | None:
    return None if times is None else np.require(times, np.int64, ["C", "A"]).view(Nanoseconds)
