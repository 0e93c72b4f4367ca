"""The distribution of one variable."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import measures
from ._kernels.events.accumulator import ValueEvents
from .containers import AT_HAND, to_column
from .containers.kinds import is_a
from .counts.accumulator import Accumulator, counts_of, distribution_of, wrap
from .counts.batches import batches_for, holds_counts
from .counts.comparison import Comparison, Driver
from .counts.counts import Counts
from .counts.options import DEFAULTS, Missing, Span, parse_options
from .counts.probabilities import refuse_probabilities, refuse_value_counts
from .counts.reader import Reader
from .counts.variables import UNNAMED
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

    def __init__(
        self,
        values: Any = None,
        *,
        window: int | Span | None = None,
        half_life: float | Span | None = None,
        memory: int | str | None = None,
        missing: Missing = "category",
    ) -> None:
        self._counts = Counts(UNNAMED, parse_options(window, half_life, memory, missing))
        if values is not None:
            refuse_value_counts(values)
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
        at_hand = weights is None and times is None and type(xs) in AT_HAND and self._view is None
        if not (at_hand and self._counts.count_few((xs,), to_column)):
            counts = self._writable()
            counts.update(batches_for(counts, xs, weights, times))

    def _reader(self) -> Reader:
        return self._counts.reader(self._view or UNNAMED.names)

    @property
    def total(self) -> float:
        """The weight of all that is counted. Under missing="drop", missing values are not."""
        if self._counts.options.missing != "drop" and not self._counts.store.is_float:
            return self._counts.total
        with self._counts.lock:
            return self._reader().total()

    @property
    def distinct(self) -> int:
        """How many different values there are. For a sketch it is an estimate, and a float."""
        with self._counts.lock:
            distinct: int = self._reader().distinct()
        return distinct

    def __len__(self) -> int:
        return round(self.distinct)

    def __iter__(self) -> Iterator[Any]:
        return iter(distribution_of(self, "listing the values").column().tolist())

    def __contains__(self, value: object) -> bool:
        return self[value] > 0

    def __getitem__(self, value: object) -> float:
        """The count of a value, which is 0 if it was never seen."""
        with self._counts.lock:
            return self._reader().count_of(self._parts(value), "looking up a value")

    def _parts(self, value: object) -> tuple[object, ...]:
        """A value for each of the columns that it shows."""
        if self._view is None or len(self._view) == 1:
            return (value,)
        if not isinstance(value, tuple) or len(value) != len(self._view):
            raise TypeError(f"a value of {self._view} is a tuple of {len(self._view)}, not {value!r}")
        return value

    def most_common(self, n: int | None = None) -> list[tuple[Any, Any]]:
        """The n most common values with their counts, most common first.

        A sketch knows only its heaviest values, and bounds on their counts.
        """
        with self._counts.lock:
            return self._reader().most_common(n)

    def to_dict(self) -> dict[Any, Any]:
        return dict(distribution_of(self, "to_dict()").items())

    def _entropy(self, base: float, method: str) -> float:
        with self._counts.lock:
            return measures.in_base(self._reader().entropy(method), base)

    def estimate(self, method: str = "plugin", base: float = 2) -> measures.Estimate:
        """The entropy of the source that the values were drawn from, with an approximate 95% interval.

        For a sketch, the interval is for the entropy of the counted values themselves.
        """
        with self._counts.lock:
            in_bits = self._reader().estimate(method)
        return measures.Estimate(*(measures.in_base(bits, base) for bits in in_bits))

    def surprisal(self, value: object, base: float = 2) -> float:
        """-log of the value's share: infinite for one that was never seen."""
        with self._counts.lock:
            reader = self._reader()
            count, total = reader.count_of(self._parts(value), "surprisal()"), reader.total()
        return measures.in_base(max(0.0, math.log2(total / count)) if count else math.inf, base)

    def perplexity(self, base: float = 2) -> float:
        """How many equally likely values would give this entropy. It is the same in any base."""
        measures.check_base(base)
        bits = self.entropy()
        return bits.mapped(math.exp2) if isinstance(bits, Estimated) else float(2**bits)

    def normalized_entropy(self, base: float = 2) -> float:
        """Entropy as a share of the most that this many values can have: 0 to 1, in any base."""
        measures.check_base(base)
        with self._counts.lock:
            return self._reader().normalized_entropy()

    def renyi_entropy(self, alpha: float, base: float = 2) -> float:
        """Renyi entropy: alpha 0 gives the log of `distinct`, 1 Shannon's, and infinity min-entropy."""
        counts = distribution_of(self, "renyi_entropy()").counts
        return measures.in_base(measures.renyi_entropy(counts, alpha), base)

    def _against(self, q: Any) -> Comparison:
        sides = self, as_histogram(q, _missing_of(self))
        ours, theirs = (distribution_of(side, "comparing two distributions") for side in sides)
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

    def __repr__(self) -> str:
        with self._counts.lock:
            reader = self._reader()
            total, distinct, bits = reader.total(), reader.distinct(), reader.entropy()
        if isinstance(bits, Estimated):
            figures = f"distinct ~{distinct:,.0f}, entropy {bits!r}"
        else:
            figures = f"distinct {distinct:,}, entropy {bits:.4f}"
        return self._describe(list(map(repr, self._view or ())), f"total {round(total, 3):,}, {figures}")


def _missing_of(histogram: Histogram) -> Missing:
    return counts_of(histogram).options.missing


def as_histogram(data: Any, missing: Missing = "category", weights: Any = None) -> Histogram:
    """A histogram as it is, a mapping as counts, and anything else as observations."""
    if isinstance(data, Histogram) and weights is None and missing in ("category", _missing_of(data)):
        return data
    counts = Counts(UNNAMED, DEFAULTS if missing == "category" else parse_options(missing=missing))
    histogram = wrap(Histogram, counts)
    histogram.update(data, weights)
    if weights is None:
        if type(data) not in AT_HAND:
            if holds_counts(data):
                return histogram
            refuse_value_counts(data)
        refuse_probabilities(counts)
    return histogram
