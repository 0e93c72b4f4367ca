"""The distributions of named columns, alone and together."""

from collections.abc import Hashable
from typing import Any

from . import measures, reports
from ._kernels.events.accumulator import RecordEvents
from .base.messages import listed
from .containers import AT_HAND, column_names, to_column
from .counts.accumulator import Accumulator, counts_of, wrap
from .counts.batches import batches_for
from .counts.counts import Counts, Functions
from .counts.likeness import refuse_unlike_baseline
from .counts.options import Missing, Span, parse_options
from .counts.reader import Information
from .counts.variables import Names, Variables, as_names
from .histogram import Histogram
from .measures.estimated import difference, share_of
from .report import Report
from .state.converters import is_picklable

_VARIABLES_SHOWN = 12


class Profile(RecordEvents, Accumulator):
    """Counts named columns in one pass, and gives their entropies and the information they share.

    `columns` are names, or a table, all of whose columns are then counted. A tuple among the names also
    tracks their joint. `target` tracks each column jointly with that one, and `pairs=True` every pair.
    `convert` maps a column's values with a pure function. The other options are Histogram's.

    >>> p = Profile([("path", "status")])
    >>> p.update({"path": ["/", "/", "/a", "/b"], "status": [200, 200, 404, 404]})
    >>> p.entropy("path"), p.conditional_entropy("status", given="path")
    (1.5, 0.0)
    """

    def __init__(
        self,
        columns: Any,
        *,
        target: Hashable = None,
        pairs: bool = False,
        convert: Functions | None = None,
        window: int | Span | None = None,
        half_life: float | Span | None = None,
        memory: int | str | None = None,
        missing: Missing = "category",
    ) -> None:
        names = column_names(columns)
        variables = Variables(columns if names is None else names, target, pairs)
        self._counts = Counts(variables, parse_options(window, half_life, memory, missing))
        if convert:
            self._counts.use_functions(convert)
        if names is not None:
            self.update(columns)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        kept = {name: function for name, function in self._counts.convert.items() if is_picklable(function)}
        return *super().__reduce_ex__(protocol), kept or None, None, None, Profile._give_back_converters

    def _give_back_converters(self, convert: Functions) -> None:  # pickles name it
        self._counts.give_back_functions(convert)

    def update(self, xs: Any, weights: Any = None, times: Any = None) -> None:
        """Count a dict of columns, a data frame, an Arrow table, a chunk, or an iterable of records."""
        counts = self._counts
        if type(xs) is dict and weights is None and times is None and not counts.convert:
            columns = tuple(map(xs.get, counts.variables.stored))
            if AT_HAND.issuperset(map(type, columns)) and counts.count_few(columns, to_column):
                return
        counts.update(batches_for(counts, xs, weights, times))

    @property
    def notes(self) -> list[str]:
        """What a scan guessed or left out."""
        return self._counts.notes

    @notes.setter
    def notes(self, notes: list[str]) -> None:
        self._counts.notes = notes

    @property
    def skipped(self) -> int:
        """How many lines of a scan were no record."""
        return self._counts.skipped

    @skipped.setter
    def skipped(self, skipped: int) -> None:
        self._counts.skipped = skipped

    @property
    def columns(self) -> list[Any]:
        """The names of the columns, in the order they were declared."""
        return list(self._counts.names)

    @property
    def variables(self) -> list[Any]:
        """The names, and the tuples of names, that were declared."""
        return list(self._counts.variables.declared)

    @property
    def total(self) -> float:
        """The weight of all rows, complete or not."""
        return self._counts.total

    def __getitem__(self, columns: Hashable) -> Histogram:
        """A live, read-only histogram of some columns. Its `copy()` has counts of its own."""
        names = as_names(columns)
        self._counts.variables.find(names)
        return wrap(Histogram, self._counts, names)

    def __contains__(self, columns: Hashable) -> bool:
        return self._counts.variables.holds(as_names(columns))

    __iter__ = None  # or Python would ask for the columns 0, 1, 2, ...

    def _entropy(self, columns: object, base: float, method: str) -> float:
        with self._counts.lock:
            return measures.in_base(self._counts.reader(as_names(columns)).entropy(method), base)

    def joint_entropy(self, *columns: Hashable, base: float = 2, method: str = "plugin") -> float:
        """H(x, y, ...)."""
        return self.entropy(columns[0] if len(columns) == 1 else columns, base, method)

    def conditional_entropy(
        self, y: Hashable, given: Hashable, base: float = 2, method: str = "plugin"
    ) -> float:
        """H(y | given): what is still unknown about y. Each may be a name or a tuple of names."""
        outcome, condition = as_names(y), as_names(given)
        with self._counts.lock:
            bits = self._counts.reader(outcome + condition).conditional_entropy(outcome, condition, method)
        return measures.in_base(bits, base)

    def mutual_information(
        self, x: Hashable, y: Hashable, given: Hashable = None, base: float = 2, method: str = "plugin"
    ) -> float:
        """I(x; y), or I(x; y | given): how much each tells about the other."""
        condition = () if given is None else as_names(given)
        return measures.in_base(self._information(x, y, condition, method).shared, base)

    def _information(
        self, x: Hashable, y: Hashable, given: Names = (), method: str = "plugin"
    ) -> Information:
        first, second = as_names(x), as_names(y)
        with self._counts.lock:
            return self._counts.reader(first + second + given).information(first, second, given, method)

    def normalized_mutual_information(self, x: Hashable, y: Hashable, base: float = 2) -> float:
        """I(x; y) over the mean of H(x) and H(y). As in scikit-learn, two constant columns give 1."""
        measures.check_base(base)
        shared, x_bits, y_bits = self._information(x, y)
        if not x_bits + y_bits:
            return 1.0 if self[as_names(x) + as_names(y)].total else 0.0
        return share_of(shared, difference([x_bits, y_bits], []).mapped(lambda bits: bits / 2))

    def adjusted_mutual_information(self, x: Hashable, y: Hashable, base: float = 2) -> float:
        """The normalized mutual information, corrected so that chance alone gives 0."""
        measures.check_base(base)
        purpose = "adjusted mutual information"
        return reports.Association(self._counts, as_names(x), as_names(y), purpose).adjusted()

    def theils_u(self, y: Hashable, given: Hashable, base: float = 2) -> float:
        """The share of y's entropy that `given` explains: 0 to 1, and 0 for a constant y."""
        measures.check_base(base)
        shared, y_bits, _ = self._information(y, given)
        return share_of(shared, y_bits) if y_bits else 0.0

    def summary(self, base: float = 2) -> Report:
        """A row for each declared column and tuple."""
        return reports.summary(self._counts, base)

    def rank(self, target: Hashable = None, base: float = 2) -> Report:
        """The columns by how much they tell about the target, beyond what chance would give."""
        return reports.rank(self._counts, self._counts.variables.target if target is None else target, base)

    def entropy_by(
        self, y: Hashable, by: Hashable, n: int | None = None, min_count: int = 1, base: float = 2
    ) -> Report:
        """H(y | by = value) for each value of `by` with at least `min_count` rows, highest first."""
        return reports.entropy_by(self._counts, as_names(y), as_names(by), n, min_count, base)

    def compare(self, baseline: "Profile", base: float = 2) -> Report:
        """How far each variable has moved from a baseline profile, beyond what chance would give."""
        if not isinstance(baseline, Profile):
            raise TypeError(f"the baseline must be a Profile, not {type(baseline).__name__}")
        refuse_unlike_baseline(self._counts, counts_of(baseline))
        return reports.compare(self._counts, counts_of(baseline), base)

    def __repr__(self) -> str:
        variables = self._counts.variables
        arguments = [f"[{listed(list(map(repr, variables.declared)), _VARIABLES_SHOWN)}]"]
        if variables.target is not None:
            arguments.append(f"target={variables.target!r}")
        if variables.pairs:
            arguments.append("pairs=True")
        return self._describe(arguments, f"total {round(self.total, 3):,}")
