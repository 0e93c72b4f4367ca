"""All that a Histogram or a Profile holds, and the one way in for the rest of the library."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column, KeyColumn
from .._kernels.columns.converter import Converter
from .._kernels.events.accumulator import LockedStore
from .._kernels.sketch.budget import Budget, hand_over
from .._kernels.stores.exact import ExactStore
from ..base.messages import Message, Option
from ..state.converters import LostFunction
from ..state.provenance import UNKNOWN
from .comparison import refuse_text_with_numbers
from .distribution import Distribution
from .exact_reader import ExactReader
from .feed import Batch, Feed, give_up
from .likeness import refuse_other_functions, refuse_unlike_saved, united
from .options import Options
from .reader import Reader, sketch_of
from .variables import Names, Variables

Functions = Mapping[Any, Callable[[Any], object]]

_CONVERTED_ROWS = 1 << 15


class Counts(LockedStore):
    """A store with its variables, its options, its convert= functions and what a scan noted."""

    convert: Functions = MappingProxyType({})
    skipped = 0
    provenance = UNKNOWN

    def __init__(self, variables: Variables, options: Options) -> None:
        self.variables, self.options = variables, options
        self.names, self.positions = variables.names, variables.positions
        self.declared_variables = variables.declared_variables
        self.store = options.new_store(len(variables.names), variables.joints)
        self.notes: list[str] = []

    def _new_store(self, options: Options) -> ExactStore:
        return options.new_store(len(self.names), self.variables.joints)

    def empty_like(self) -> "Counts":
        twin = Counts(self.variables, self.options)
        twin.convert, twin.converters = self.convert, self.converters
        return twin

    def relabelled(self, variables: Variables) -> "Counts":
        """The same store under other names, or with others declared. It takes the place of this object."""
        twin = Counts(variables, self.options)
        twin.store, twin.notes, twin.skipped = self.store, self.notes, self.skipped
        twin.provenance = self.provenance
        twin.convert, twin.converters = self.convert, self.converters
        return twin

    def use_functions(self, convert: Functions) -> None:
        if not isinstance(convert, Mapping):
            raise TypeError(f'convert maps names to functions, such as {{"status": int}}, not {convert!r}')
        for name, function in convert.items():
            self.variables.find((name,))
            if not callable(function):
                raise TypeError(f"convert needs a function for {name!r}, not {function!r}")
        self.convert = dict(convert)
        self.converters = self._new_converters()

    def give_back_functions(self, convert: Functions) -> None:
        """Replace the stand-ins that a saved state has for its functions."""
        lost = self.convert
        self.use_functions(convert)
        if unconverted := [name for name in convert if name not in lost]:
            raise ValueError(
                f"column {unconverted[0]!r} was counted without convert=, so converted values would be "
                "mixed with its raw ones"
            )
        refuse_other_functions(self.provenance, convert)
        self.use_functions({**lost, **convert})

    def _new_converters(self) -> tuple[Converter | None, ...]:
        return tuple(Converter(self.convert[it], it) if it in self.convert else None for it in self.names)

    # Reading

    def reader(self, names: Names) -> Reader:
        """The counts of these columns as they are now. The caller holds the lock while it reads them."""
        if self.store.busy:
            return self.copy().reader(names)
        self.store.refresh()
        variable = self.variables.variable_of(names)
        if variable is None:
            variable = self.variables.find(names)[0]
        if sketch_of(self.store, variable) is None:
            return ExactReader(self.store, self.variables, names, variable)
        from .sketch_reader import SketchReader

        return SketchReader(self.store, self.variables, names, variable)

    def at_rest(self) -> "Counts":
        """Itself or, for a signal handler in the middle of a change, a copy that reads may rearrange."""
        with self.lock:
            return self.copy() if self.store.busy else self

    def distribution(self, names: Names, purpose: str) -> Distribution:
        """A snapshot, which can be read without the lock."""
        with self.lock:
            return self.reader(names).distribution(purpose)

    def few_values(self, name: Hashable, most: int) -> list[Any]:
        """The values that a column has had, if they are that few and all known. A reader is slower."""
        with self.lock:
            position = self.variables.position_of[name]
            dictionary = self.store.dictionaries[position]
            if dictionary.size > most + 1 or sketch_of(self.store, position):
                return []
            return KeyColumn.of_dictionary(dictionary, 1).tolist()

    def is_exact(self, names: Names | None = None) -> bool:
        """Whether these columns, or else all variables, are counted exactly."""
        if names is None:
            return not (isinstance(self.store, Budget) and self.store.sketch_count)
        return sketch_of(self.store, self.variables.find(names)[0]) is None

    @property
    def total(self) -> float:
        with self.lock:
            self.store.refresh()
            return self.store.total()

    @property
    def nbytes(self) -> int:
        with self.lock:
            self.store.refresh()
            return self.store.nbytes

    # Counting

    def update(self, batches: Iterable[Batch], count: Callable[[Feed, Batch], None] | None = None) -> None:
        """Count batches, through `count` in place of `feed` if it is given. Errors say how far they got."""
        feed = Feed()
        try:
            for batch in batches:
                (count or self.feed)(feed, batch)
        except BaseException as error:
            raise self._with_rows_counted(error, feed) from error.__cause__

    def count_rest(self, columns: Sequence[Column], error: BaseException) -> None:
        """End, as `update` would, a short batch that stopped on an error after some of its rows."""
        feed, batch = Feed(), Batch(columns)
        feed.counted = self.store.rows_counted
        try:
            if not isinstance(error, TypeError) or feed.counted == batch.rows:
                feed.failed_stores.append(self.store)
                raise error
            feed.count(self.store, batch.slice(feed.counted, batch.rows))
        except BaseException as last:
            raise self._with_rows_counted(last, feed) from last.__cause__

    def feed(self, feed: Feed, batch: Batch) -> None:
        """Convert and count one batch, whose columns are in the order of `names`."""
        if not self.convert:
            return self._feed_converted(feed, batch)
        converters = self._new_converters()
        for start in range(0, batch.rows, _CONVERTED_ROWS):
            self._convert_and_feed(feed, batch.slice(start, start + _CONVERTED_ROWS), converters)

    def _convert_and_feed(self, feed: Feed, batch: Batch, converters: Sequence[Converter | None]) -> None:
        try:
            pairs = zip(converters, batch.columns, strict=True)
            columns = [converter.apply(column) if converter else column for converter, column in pairs]
        except Exception:
            if batch.rows == 1:
                raise
        else:
            return self._feed_converted(feed, batch._replace(columns=columns))
        # Halving counts every row before the one that cannot be converted.
        for start, stop in (0, batch.rows // 2), (batch.rows // 2, batch.rows):
            self._convert_and_feed(feed, batch.slice(start, stop), converters)

    def _feed_converted(self, feed: Feed, batch: Batch) -> None:
        with self.lock:
            feed.count(self.store, Batch(self._in_store_order(batch.columns), batch.weights, batch.times))

    def count(self, columns: Sequence[Column], times: NDArray[np.int64] | None = None) -> None:
        """Count columns that a reader has converted already, in this thread alone."""
        with self.lock:
            try:
                self.store.update(self._in_store_order(columns), None, times)
            except MemoryError as error:
                raise self.out_of_memory(error, self.store) from None

    def _in_store_order(self, columns: Sequence[Column]) -> list[Column]:
        return [columns[at] for at in self.variables.store_order]

    def _with_rows_counted(self, error: BaseException, feed: Feed) -> BaseException:
        if feed.failed_stores and isinstance(error, MemoryError):
            error = self.out_of_memory(error, feed.failed_stores[0])
        remark = f"{feed.counted:,} rows of this update were counted"
        if feed.failed_stores and type(error) in (TypeError, MemoryError) and len(error.args) == 1:
            error.args = (f"{error} ({remark})",)
        else:
            error.add_note(remark)
        error.rows_counted = feed.counted  # type: ignore[attr-defined]
        return error

    def out_of_memory(self, error: MemoryError, store: ExactStore) -> MemoryError:
        culprit = self.variables.describe(store.last_variable)
        return MemoryError(
            Message(
                f"{culprit} has too many distinct values to count exactly ({error}). Pass ",
                Option("memory", "1GiB"),
                " for an estimate in bounded memory, group its values with ",
                Option("convert"),
                ", leave it out, or spread it over a cluster with streament.dask.summary",
            )
        )

    def clear(self) -> None:
        with self.lock:
            self.store = self._new_store(self.options)
            self.notes, self.skipped, self.provenance = [], 0, UNKNOWN

    def change_memory(self, memory: int | None) -> None:
        """Take another budget, or none, without copying the counts."""
        with self.lock:
            if memory != self.options.memory:
                options = self.options._replace(memory=memory)
                hand_over(self.store, store := self._new_store(options))
                self.options, self.store = options, store

    # Copying and merging

    def copy(self) -> "Counts":
        twin = self.empty_like()
        with self.lock:
            self.store.refresh()
            twin.store.copy_from(self.store)
            twin.notes, twin.skipped, twin.provenance = list(self.notes), self.skipped, self.provenance
        return twin

    def merge(self, other: "Counts") -> None:
        """Add counts that were made apart, if they are of the same kind. On an error neither changes."""
        self.variables.refuse_different(other.variables)
        if self.options != other.options:
            ours, theirs = (side.options.as_arguments() or "the defaults" for side in (self, other))
            raise ValueError(
                f"a merge needs the same options, but one side has {ours} and the other {theirs}"
            )
        refuse_unlike_saved(self, other)
        if other is self:
            other = other.copy()
        first, second = sorted((self, other), key=id)  # one order, so that two merges cannot deadlock
        with first.lock, second.lock:
            dictionaries = self.store.dictionaries, other.store.dictionaries
            for name, *sides in zip(self.variables.stored, *dictionaries, strict=True):
                # The first values nearly always settle it, which spares a pass over all of them.
                if {KeyColumn.of_dictionary(side, 1, 2).kind() for side in sides} == {"text", "numbers"}:
                    refuse_text_with_numbers(map(KeyColumn.of_dictionary, sides), name)
            provenance = united(self, other)
            self.add(other)
            self.provenance = provenance

    def add(self, part: "Counts") -> None:
        """Add another part of the same count. One may well hold only text, and the other only numbers."""
        with self.lock:
            try:
                self.store.merge(part.store)
            except MemoryError as error:
                raise self.out_of_memory(error, self.store) from None
            self._add_remarks(part)

    def absorb(self, other: "Counts") -> None:
        """`add` a part that is not used again."""
        with self.lock:
            if self.store.total():
                give_up(other.store)
                self.add(other)
            else:
                self.store = other.store
                self._add_remarks(other)

    def _add_remarks(self, other: "Counts") -> None:
        self.notes = list(dict.fromkeys([*self.notes, *other.notes]))
        self.skipped += other.skipped
        if lost := {name: it for name, it in other.convert.items() if isinstance(it, LostFunction)}:
            self.use_functions({**lost, **self.convert})
