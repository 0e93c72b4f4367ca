"""The distribution of one variable."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from . import measures
from ._kernels.columns.objects import ObjectColumn
from ._kernels.events.accumulator import ValueEvents
from ._kernels.values.dictionary import Dictionary
from .containers import AT_HAND, column_batches, known_rows, to_column
from .containers.kinds import is_a
from .counts.accumulator import Accumulator
from .counts.comparison import Comparison, Driver
from .counts.distribution import Distribution
from .counts.options import DEFAULTS, Missing, Span, parse_options
from .counts.probabilities import has_floats, refuse_probabilities
from .counts.updating import Input
from .counts.variables import UNNAMED, Names
from .measures.estimated import Estimated


class Histogram(ValueEvents, Accumulator):
    """Counts the values of one variable, and gives its entropy at any moment.

    With no options the counts are exact, of everything seen. `window` keeps the last events or span of
    time, `half_life` lets counts decay, and `memory` turns to an estimate rather than pass a budget.

    >>> h = Histogram(["GET", "GET", "POST"])
    >>> h.add("PUT")
    >>> h.entropy()
    1.5
    """

    _shown: Names = UNNAMED.names  # the columns that are read, of self._source()

    def __init__(
        self,
        values: Any = None,
        *,
        window: int | Span | None = None,
        half_life: float | Span | None = None,
        memory: int | str | None = None,
        missing: Missing = "category",
    ) -> None:
        self._start(UNNAMED, parse_options(window, half_life, memory, missing))
        if values is not None:
            self.update(values)

    @classmethod
    def from_counts(cls, counts: Any, **options: Any) -> "Histogram":
        """A histogram of counts or probabilities: a mapping, a pandas Series, or an array by position."""
        histogram = Histogram(**options)
        if isinstance(counts, Mapping | Histogram):
            histogram.update(counts)
        elif is_a(counts, "pandas", "Series"):
            histogram.update(counts.index, counts)
        else:
            counts = counts if hasattr(counts, "__len__") else list(counts)
            histogram.update(np.arange(len(counts)), counts)
        return histogram

    def update(self, xs: Any, weights: Any = None, times: Any = None) -> None:
        """Count an iterable or an array of values. A mapping, or another histogram, gives their counts."""
        at_hand = weights is None and times is None and type(xs) in AT_HAND
        if not (at_hand and self._count_few((to_column(xs),))):
            self._update(*self._input(xs, weights, times))

    def _input(self, xs: Any, weights: Any, times: Any) -> Input:
        if type(xs) is not np.ndarray and type(xs) is not list and isinstance(xs, Mapping | Histogram):
            if weights is not None:
                raise ValueError("a mapping already gives each value's count, so it takes no weights")
            if isinstance(xs, Histogram):
                distribution = xs._counts("copying a histogram's counts")
                xs, weights = distribution.column(), distribution.counts
            else:
                xs, weights = ObjectColumn(xs), list(xs.values())
        rows = None if weights is None and times is None else known_rows(xs)
        return zip(column_batches(xs)), rows, weights, times

    def _source(self) -> Accumulator:
        return self

    def _counts(self, purpose: str) -> Distribution:
        return self._source()._distribution(self._shown, purpose=purpose)

    @property
    def total(self) -> float:
        """The weight of all that is counted. Under missing="drop", missing values are not."""
        source = self._source()
        with source._lock:
            sketched = source._sketched(self._shown)
            return sketched.declared(self._shown).total if sketched else source._size(self._shown)[0]

    @property
    def distinct(self) -> int:
        """How many different values there are. For a sketch it is an estimate, and a float."""
        distinct: int = self._source()._size(self._shown)[1]
        return distinct

    def __len__(self) -> int:
        return round(self.distinct)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._counts("listing the values").column().tolist())

    def __contains__(self, value: object) -> bool:
        return self[value] > 0

    def __getitem__(self, value: object) -> float:
        """The count of a value, which is 0 if it was never seen."""
        source, names = self._source(), self._shown
        parts = value if len(names) > 1 else (value,)
        if not isinstance(parts, tuple) or len(parts) != len(names):
            raise TypeError(f"a value of {names} is a tuple of {len(names)}, not {value!r}")
        variable, places = source._variables.find(names)
        if sorted(places) != list(range(len(source._variables.members_of(variable)))):
            counts = self._counts("looking up a value")
            chosen = np.ones(len(counts.counts), bool)
            for ids, values, part in zip(counts.ids, counts.values, parts, strict=True):
                values.encode(dictionary := Dictionary())
                chosen &= ids.astype(np.int64) == dictionary.id_of(part)
            count: float = counts.counts[chosen].sum().item()
            return count
        with source._lock:
            source._store.refresh()
            source._refuse_sketch(names, "looking up a value")
            return source._store.count_of(variable, tuple(parts[places.index(p)] for p in range(len(parts))))

    def most_common(self, n: int | None = None) -> list[tuple[Any, Any]]:
        """The n most common values with their counts, most common first.

        A sketch knows only its heaviest values, and bounds on their counts.
        """
        with self._source()._lock:
            if sketched := self._source()._sketched(self._shown):
                return sketched.declared(self._shown).most_common(self._shown, n)
            counts = self._counts("most_common()")
        return counts.heaviest(n).items()

    def to_dict(self) -> dict[Any, Any]:
        return dict(self._counts("to_dict()").items())

    def _entropy(self, base: float, method: str) -> float:
        return measures.in_base(self._source()._entropies([self._shown], method)[0], base)

    def estimate(self, method: str = "plugin", base: float = 2) -> measures.Estimate:
        """The entropy of the source that the values were drawn from, with an approximate 95% interval.

        For a sketch, the interval is for the entropy of the counted values themselves.
        """
        measures.check_method(method)
        source, names = self._source(), self._shown
        with source._lock:
            if method == "plugin" and (sketched := source._sketched(names)):
                return sketched.declared(names).estimate(base)
            source._refuse_sketch(names, repr(method))
            counts = source._whole_distribution(names, "estimate()").counts
        in_bits = measures.estimate(counts, method)
        return measures.Estimate(*(measures.in_base(bits, base) for bits in in_bits))

    def surprisal(self, value: object, base: float = 2) -> float:
        """-log of the value's share: infinite for one that was never seen."""
        with self._source()._lock:
            self._source()._refuse_sketch(self._shown, "surprisal()")
            count, total = self[value], self.total
        return measures.in_base(max(0.0, math.log2(total / count)) if count else math.inf, base)

    def perplexity(self, base: float = 2) -> float:
        """How many equally likely values would give this entropy. It is the same in any base."""
        measures.in_base(0.0, base)
        bits = self.entropy()
        return bits.mapped(math.exp2) if isinstance(bits, Estimated) else float(2**bits)

    def normalized_entropy(self, base: float = 2) -> float:
        """Entropy as a share of the most that this many values can have: 0 to 1, in any base."""
        measures.in_base(0.0, base)
        with self._source()._lock:
            if sketched := self._source()._sketched(self._shown):
                return sketched.declared(self._shown).normalized()
            bits, distinct = self.entropy(), self.distinct
        return min(1.0, bits / math.log2(distinct)) if distinct > 1 else 0.0

    def renyi_entropy(self, alpha: float, base: float = 2) -> float:
        """Renyi entropy: alpha 0 gives the log of `distinct`, 1 Shannon's, and infinity min-entropy."""
        return measures.in_base(measures.renyi_entropy(self._counts("renyi_entropy()").counts, alpha), base)

    def _against(self, q: Any) -> Comparison:
        sides = self, as_histogram(q, self._source()._options.missing)
        ours, theirs = (side._counts("comparing two distributions") for side in sides)
        return Comparison(ours, theirs)

    def cross_entropy(self, q: Any, base: float = 2, smoothing: float = 0) -> float:
        """H(p) + KL(p, q). It is infinite if q lacks a value, unless `smoothing` is added to each count."""
        sides = self._against(q)
        return measures.in_base(measures.cross_entropy(sides.p, sides.q, smoothing), base)

    def kl_divergence(self, q: Any, base: float = 2, smoothing: float = 0) -> float:
        """KL(p, q). It is infinite if q lacks a value, unless `smoothing` is added to each count."""
        sides = self._against(q)
        return measures.in_base(measures.kl_divergence(sides.p, sides.q, smoothing), base)

    def js_divergence(self, q: Any, base: float = 2, smoothing: float = 0) -> float:
        """The Jensen-Shannon divergence (not its square root): 0 to 1 bit."""
        sides = self._against(q)
        return measures.in_base(measures.js_divergence(sides.p, sides.q, smoothing), base)

    def psi(self, q: Any, smoothing: float = 0) -> float:
        """The population stability index, in natural logarithms as its usual thresholds assume."""
        sides = self._against(q)
        return measures.psi(sides.p, sides.q, smoothing)

    def drivers(self, q: Any, n: int = 5) -> list[Driver]:
        """The n values whose share differs most from their share in q."""
        return self._against(q).drivers(n)

    def merge(self, other: "Histogram") -> Self:
        is_view = isinstance(other, Histogram) and other._source() is not other
        return super().merge(other.copy() if is_view else other)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        with self._source()._lock:
            total, distinct, bits = self.total, self.distinct, self.entropy()
        names = [repr(name) for name in self._shown if name is not None]
        shown = (
            (f"~{distinct:,.0f}", repr(bits))
            if isinstance(bits, Estimated)
            else (f"{distinct:,}", f"{bits:.4f}")
        )
        return self._describe(*names, total=f"{round(total, 3):,}", distinct=shown[0], entropy=shown[1])


def as_histogram(data: Any, missing: Missing = "category", weights: Any = None) -> Histogram:
    """A histogram as it is, a mapping as counts, and anything else as observations."""
    if isinstance(data, Histogram) and weights is None and missing in ("category", data._options.missing):
        return data
    histogram = Histogram.__new__(Histogram)
    histogram._start(UNNAMED, DEFAULTS if missing == "category" else parse_options(None, None, None, missing))
    histogram.update(data, weights)
    if weights is None and has_floats(histogram, None) and not isinstance(data, Mapping | Histogram):
        refuse_probabilities(histogram, None)
    return histogram
