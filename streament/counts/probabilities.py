"""People who come from SciPy pass probabilities or counts, which would be counted as so many categories."""

import math
from typing import Any

import numpy as np

from .._kernels.columns.column import KeyColumn
from .._kernels.values.keys import Spelling
from ..containers.kinds import is_a
from .counts import Counts
from .distribution import Distribution

_SUM_TOLERANCE = 1e-5  # wide enough for float32
_AS_FLOAT = int(Spelling.AS_FLOAT)
_FIRST_VALUES = 64


def refuse_probabilities(counts: Counts) -> None:
    """For exact counts that no other thread has."""
    for column, dictionary in enumerate(counts.store.dictionaries):
        if not dictionary.spellings & _AS_FLOAT:
            continue
        if not _could_be_probabilities(KeyColumn.of_dictionary(dictionary, 1, _FIRST_VALUES).tolist()):
            continue
        distribution = Distribution.of(counts.store, column)
        values = distribution.column().tolist()
        if _could_be_probabilities(values) and any(0 < value < 1 for value in values):
            total = math.fsum(value * count for value, count in distribution.items())
            if abs(total - 1) < _SUM_TOLERANCE:
                raise ValueError(
                    "these look like probabilities, but a sequence is counted as observations. Use "
                    "Histogram.from_counts(probabilities), or Histogram(values) if they really are "
                    "observations"
                )


def _could_be_probabilities(values: list[Any]) -> bool:
    return all(type(v) in (int, float) and 0 <= v <= 1 for v in values) and sum(values) < 1 + _SUM_TOLERANCE


def refuse_value_counts(values: Any) -> None:
    """pandas names the result of value_counts() "count", and puts the values in its index."""
    name = getattr(values, "name", None)
    if not (isinstance(name, str) and name == "count" and is_a(values, "pandas", "Series")):
        return
    index = values.index
    if values.dtype.kind not in "iu" or is_a(index, "pandas", "RangeIndex") or not index.is_unique:
        return
    has_row_numbers = index.name is None and index.dtype == np.int64  # as a filtered column has
    if values.is_monotonic_decreasing or not has_row_numbers:
        raise ValueError(
            "these look like the result of value_counts(), but a Series is counted as observations. Use "
            "Histogram.from_counts(counts), or series.to_numpy() if they really are observations"
        )
