"""One call, for data that is all at hand.

A sequence is observations (a str its characters, bytes its bytes), a mapping is counts, and a Histogram
is itself.
"""

from functools import lru_cache
from typing import Any

from .containers import to_column
from .counts.accumulator import wrap
from .counts.batches import holds_counts
from .counts.counts import Counts
from .counts.options import Missing, parse_options
from .counts.probabilities import refuse_probabilities
from .counts.variables import Variables
from .histogram import as_histogram
from .profile import Profile


def entropy(
    x: Any, *, base: float = 2, method: str = "plugin", missing: Missing = "category", weights: Any = None
) -> float:
    """Shannon entropy, H(x).

    >>> entropy(["a", "a", "b", "c"])
    1.5
    """
    return as_histogram(x, missing, weights).entropy(base, method)


def joint_entropy(
    *columns: Any, base: float = 2, method: str = "plugin", missing: Missing = "category", weights: Any = None
) -> float:
    """H(x, y, ...) of sequences that are equally long."""
    return _counted(columns, missing, weights).entropy(tuple(range(len(columns))), base, method)


def conditional_entropy(
    y: Any,
    given: Any,
    *,
    base: float = 2,
    method: str = "plugin",
    missing: Missing = "category",
    weights: Any = None,
) -> float:
    """H(y | given): what is still unknown about y."""
    return _counted((y, given), missing, weights).conditional_entropy(0, 1, base, method)


def mutual_information(
    x: Any,
    y: Any,
    given: Any = None,
    *,
    base: float = 2,
    method: str = "plugin",
    missing: Missing = "category",
    weights: Any = None,
) -> float:
    """I(x; y), or I(x; y | given)."""
    columns, condition = ((x, y), None) if given is None else ((x, y, given), 2)
    return _counted(columns, missing, weights).mutual_information(0, 1, condition, base, method)


def cross_entropy(
    p: Any, q: Any, *, base: float = 2, smoothing: float = 0, missing: Missing = "category"
) -> float:
    """H(p) + KL(p, q), with the two sides matched by value."""
    return as_histogram(p, missing).cross_entropy(q, base, smoothing)


def kl_divergence(
    p: Any, q: Any, *, base: float = 2, smoothing: float = 0, missing: Missing = "category"
) -> float:
    """The Kullback-Leibler divergence of p from q, with the two sides matched by value."""
    return as_histogram(p, missing).kl_divergence(q, base, smoothing)


def js_divergence(
    p: Any, q: Any, *, base: float = 2, smoothing: float = 0, missing: Missing = "category"
) -> float:
    """The Jensen-Shannon divergence (not its square root), with the two sides matched by value."""
    return as_histogram(p, missing).js_divergence(q, base, smoothing)


@lru_cache(16)
def _all_together(width: int) -> Variables:
    return Variables([tuple(range(width))])


def _counted(columns: tuple[Any, ...], missing: Missing, weights: Any) -> Profile:
    if not columns:
        raise TypeError("pass at least one sequence")
    if any(map(holds_counts, columns)):
        raise TypeError("a joint measure needs paired observations; counts do not say which values met")
    counts = Counts(_all_together(len(columns)), parse_options(missing=missing))
    profile = wrap(Profile, counts)
    table = {at: to_column(it) if hasattr(it, "__len__") else it for at, it in enumerate(columns)}
    profile.update(table, weights)
    if weights is None:
        refuse_probabilities(counts)
    return profile
