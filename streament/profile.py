"""The distributions of named columns, alone and together."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import measures, reports
from ._kernels.columns.column import Column
from ._kernels.events.accumulator import RecordEvents
from .containers import AT_HAND, known_rows, table_batches, to_column
from .containers.chunk import Chunk
from .counts.accumulator import Accumulator
from .counts.convert import ValueMap
from .counts.feeding import Batch, Feed
from .counts.options import Missing, Options, Span, parse_options
from .counts.updating import Input, as_parsed
from .counts.variables import Names, Variables, as_names
from .histogram import Histogram
from .measures.estimated import Estimated, clamped, difference, share_of
from .report import Report
from .state.converters import LostFunction, is_picklable
from .state.snapshot import Snapshot, integer_field, list_field, require
from .view import HistogramView

Converters = Mapping[Any, Callable[[Any], object]]

_CONVERTED_ROWS = 1 << 15
_REMEMBERED_CONVERSIONS = 1024


class Profile(RecordEvents, Accumulator):
    """Counts named columns in one pass, and gives their entropies and the information they share.

    A tuple among `columns` also tracks their joint. `target` tracks each column jointly with that one,
    and `pairs=True` every pair. `convert` maps a column's values with a pure function. The other options
    are Histogram's.

    >>> p = Profile([("path", "status")])
    >>> p.update({"path": ["/", "/", "/a", "/b"], "status": [200, 200, 404, 404]})
    >>> p.entropy("path"), p.conditional_entropy("status", given="path")
    (1.5, 0.0)
    """

    notes: list[str]  # what a reader guessed or left out
    skipped: int  # lines that were no record

    def __init__(
        self,
        columns: Iterable[Hashable] | str,
        *,
        target: Hashable = None,
        pairs: bool = False,
        convert: Converters | None = None,
        window: int | Span | None = None,
        half_life: float | Span | None = None,
        memory: int | str | None = None,
        missing: Missing = "category",
    ) -> None:
        self._start(Variables(columns, target, pairs), parse_options(window, half_life, memory, missing))
        if convert:
            self._use_converters(convert)

    def _start(self, variables: Variables, options: Options) -> None:
        super()._start(variables, options)
        self.notes, self.skipped = [], 0
        self._convert: Converters = {}
        self._names = variables.names
        self._positions, self._variable_of = variables.positions, variables.declared_variables

    def _use_converters(self, convert: Converters) -> None:
        if not isinstance(convert, Mapping):
            raise TypeError(f'convert maps names to functions, such as {{"status": int}}, not {convert!r}')
        for name, function in convert.items():
            self._variables.find((name,))
            if not callable(function):
                raise TypeError(f"convert needs a function for {name!r}, not {function!r}")
        self._convert = dict(convert)
        remembering = {
            name: lru_cache(_REMEMBERED_CONVERSIONS)(function) for name, function in convert.items()
        }
        self._converters = tuple(map(remembering.get, self._names))

    def _empty_like(self) -> Self:
        twin = super()._empty_like()
        twin._convert, twin._converters = self._convert, self._converters
        return twin

    def _add_remarks(self, other: Self) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *other.notes]))
        self.skipped += other.skipped
        if lost := {name: f for name, f in other._convert.items() if isinstance(f, LostFunction)}:
            self._use_converters({**lost, **self._convert})

    def _describe_in(self, snapshot: Snapshot) -> None:
        with self._lock:
            super()._describe_in(snapshot)
            converted = sorted(map(self._variables.position_of.__getitem__, self._convert))
            notes = [str(note) for note in self.notes]
            snapshot.metadata |= {"notes": notes, "skipped": int(self.skipped), "converted": converted}

    @classmethod
    def _restored(cls, snapshot: Snapshot) -> Self:
        restored, metadata = super()._restored(snapshot), snapshot.metadata
        restored.notes, restored.skipped = (
            list_field(metadata, "notes", str),
            integer_field(metadata, "skipped", 0),
        )
        names, converted = restored._variables.stored, list_field(metadata, "converted", int)
        require(all(0 <= position < len(names) for position in converted), "a converted column is unknown")
        if converted:
            restored._use_converters({names[at]: LostFunction(names[at]) for at in converted})
        return restored

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        kept = {name: function for name, function in self._convert.items() if is_picklable(function)}
        return *super().__reduce_ex__(protocol), kept or None, None, None, Profile._give_back_converters

    def _give_back_converters(self, convert: Converters) -> None:
        lost = self._convert
        self._use_converters(convert)
        if unconverted := [name for name in convert if name not in lost]:
            raise ValueError(
                f"column {unconverted[0]!r} was counted without convert=, so converted values would be "
                "mixed with its raw ones"
            )
        self._use_converters({**lost, **convert})

    def clear(self) -> None:
        with self._lock:
            super().clear()
            self.notes, self.skipped = [], 0

    def update(self, xs: Any, weights: Any = None, times: Any = None) -> None:
        """Count a dict of columns, a data frame, an Arrow table, a chunk, or an iterable of records."""
        if type(xs) is dict and weights is None and times is None and not self._convert:
            columns = tuple(map(xs.get, self._variables.stored))
            if AT_HAND.issuperset(map(type, columns)) and self._count_few(tuple(map(to_column, columns))):
                return
        self._update(*self._input(xs, weights, times))

    def _input(self, xs: Any, weights: Any, times: Any) -> Input:
        for function in self._convert.values():
            if isinstance(function, LostFunction):
                function()
        if times is None and self._timed and isinstance(xs, Chunk):
            times = as_parsed(xs.times)
        rows = None if weights is None and times is None else known_rows(xs, self._names)
        return table_batches(xs, self._names), rows, weights, times

    def _feed(self, feed: Feed, batch: Batch) -> None:
        if not self._convert:
            return self._feed_converted(feed, batch)
        maps = {name: ValueMap(function, name) for name, function in self._convert.items()}
        for start in range(0, batch.rows, _CONVERTED_ROWS):
            self._convert_and_feed(feed, batch.slice(start, start + _CONVERTED_ROWS), maps)

    def _convert_and_feed(self, feed: Feed, batch: Batch, maps: Mapping[Hashable, ValueMap]) -> None:
        try:
            named = zip(self._names, batch.columns, strict=True)
            columns = [maps[name].apply(column) if name in maps else column for name, column in named]
        except Exception:
            if batch.rows == 1:
                raise
        else:
            return self._feed_converted(feed, batch._replace(columns=columns))
        # Halving counts every row before the one that cannot be converted.
        for start, stop in (0, batch.rows // 2), (batch.rows // 2, batch.rows):
            self._convert_and_feed(feed, batch.slice(start, stop), maps)

    def _feed_converted(self, feed: Feed, batch: Batch) -> None:
        super()._feed(
            feed, Batch([batch.columns[at] for at in self._variables.store_order], batch.weights, batch.times)
        )

    def _count(self, columns: Sequence[Column], times: NDArray[np.int64] | None = None) -> None:
        """Count converted columns, in the order of `columns`, in this thread alone."""
        with self._lock:
            try:
                self._store.update([columns[at] for at in self._variables.store_order], None, times)
            except MemoryError as error:
                raise self._out_of_memory(error, self._store) from None

    @property
    def columns(self) -> list[Any]:
        """The names of the columns, in the order they were declared."""
        return list(self._names)

    @property
    def variables(self) -> list[Any]:
        """The names, and the tuples of names, that were declared."""
        return list(self._variables.declared)

    @property
    def total(self) -> float:
        """The weight of all rows, complete or not."""
        with self._lock:
            self._store.refresh()
            return self._store.total()

    def __getitem__(self, columns: Hashable) -> Histogram:
        return HistogramView(self, as_names(columns))

    def __contains__(self, columns: Hashable) -> bool:
        names = as_names(columns)
        return set(names) <= set(self._names) and bool(names) and self._variables.covering(names) is not None

    __iter__ = None  # or Python would ask for the columns 0, 1, 2, ...

    def _entropy(self, columns: object, base: float, method: str) -> float:
        return measures.in_base(self._entropies([as_names(columns)], method)[0], base)

    def joint_entropy(self, *columns: Hashable, base: float = 2, method: str = "plugin") -> float:
        """H(x, y, ...)."""
        return self.entropy(columns[0] if len(columns) == 1 else columns, base, method)

    def conditional_entropy(
        self, y: Hashable, given: Hashable, base: float = 2, method: str = "plugin"
    ) -> float:
        """H(y | given): what is still unknown about y. Each may be a name or a tuple of names."""
        condition = as_names(given)
        if not condition:
            return self.entropy(y, base, method)
        joint, known = self._entropies([as_names(y) + condition, condition], method)
        if isinstance(joint, Estimated):
            return self._bounded(difference([joint], [known]), as_names(y) + condition, [y], base)
        return _difference(joint - known, base, method)

    def _bounded(self, bits: Estimated, joint: Names, parts: Sequence[Hashable], base: float) -> float:
        """A difference of a sketched joint's entropies, which can pass the entropy of none of these parts."""
        with self._lock:
            sketched = self._sketched(joint)
            most = min(sketched.ceiling(as_names(part)) for part in parts) if sketched else bits.high
        return measures.in_base(clamped(bits, 0, most), base)

    def mutual_information(
        self, x: Hashable, y: Hashable, given: Hashable = None, base: float = 2, method: str = "plugin"
    ) -> float:
        """I(x; y), or I(x; y | given): how much each tells about the other."""
        z = () if given is None else as_names(given)
        first, second = as_names(x) + z, as_names(y) + z
        joint, x_bits, y_bits, *known = self._entropies(
            [first + second, first, second, *[z] * bool(z)], method
        )
        if isinstance(joint, Estimated):
            return self._bounded(difference([x_bits, y_bits], [joint, *known]), first + second, [x, y], base)
        return _difference((x_bits + y_bits) - (joint + sum(known)), base, method)

    def _information(self, x: Hashable, y: Hashable, base: float) -> tuple[float, float, float]:
        """I(x; y), H(x) and H(y), for a ratio that is the same in any base."""
        measures.in_base(0.0, base)
        joint, x_bits, y_bits = self._entropies([as_names(x) + as_names(y), as_names(x), as_names(y)])
        if isinstance(joint, Estimated):
            return self.mutual_information(x, y), x_bits, y_bits
        return measures.snap(x_bits + y_bits - joint), x_bits, y_bits

    def normalized_mutual_information(self, x: Hashable, y: Hashable, base: float = 2) -> float:
        """I(x; y) over the mean of H(x) and H(y). As in scikit-learn, two constant columns give 1."""
        shared, x_bits, y_bits = self._information(x, y, base)
        if not x_bits + y_bits:
            return float(self._size(as_names(x) + as_names(y))[1] > 0)
        if isinstance(shared, Estimated):
            return share_of(shared, difference([x_bits, y_bits], []).mapped(lambda bits: bits / 2))
        return min(1.0, 2 * shared / (x_bits + y_bits))

    def adjusted_mutual_information(self, x: Hashable, y: Hashable, base: float = 2) -> float:
        """The normalized mutual information, corrected so that chance alone gives 0."""
        measures.in_base(0.0, base)
        return reports.Association(self, as_names(x), as_names(y), "adjusted mutual information").adjusted()

    def theils_u(self, y: Hashable, given: Hashable, base: float = 2) -> float:
        """The share of y's entropy that `given` explains: 0 to 1, and 0 for a constant y."""
        shared, y_bits, _ = self._information(y, given, base)
        return share_of(shared, y_bits) if y_bits else 0.0

    def summary(self, base: float = 2) -> Report:
        """A row for each declared column and tuple."""
        return reports.summary(self, base)

    def rank(self, target: Hashable = None, base: float = 2) -> Report:
        """The columns by how much they tell about the target, beyond what chance would give."""
        return reports.rank(self, self._variables.target if target is None else target, base)

    def entropy_by(
        self, y: Hashable, by: Hashable, n: int | None = None, min_count: int = 1, base: float = 2
    ) -> Report:
        """H(y | by = value) for each value of `by` with at least `min_count` rows, highest first."""
        return reports.entropy_by(self, as_names(y), as_names(by), n, min_count, base)

    def compare(self, baseline: "Profile", base: float = 2) -> Report:
        """How far each variable has moved from a baseline profile, beyond what chance would give."""
        if not isinstance(baseline, Profile):
            raise TypeError(f"the baseline must be a Profile, not {type(baseline).__name__}")
        return reports.compare(self, baseline, base)

    def __repr__(self) -> str:
        variables = self._variables
        shown = [repr(variable) for variable in variables.declared[:12]] + ["..."] * (
            len(variables.declared) > 12
        )
        arguments = [f"[{', '.join(shown)}]"]
        arguments += [f"target={variables.target!r}"] * (variables.target is not None)
        return self._describe(
            *arguments, *["pairs=True"] * variables.pairs, total=f"{round(self.total, 3):,}"
        )


def _difference(bits: float, base: float, method: str) -> float:
    """A difference of entropies. Only a bias correction can make it truly negative."""
    return measures.in_base(measures.snap(bits) if method == "plugin" or abs(bits) < 1e-13 else bits, base)
