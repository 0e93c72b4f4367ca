"""People who come from SciPy pass probabilities, which would be counted as so many categories."""

import math
from collections.abc import Hashable
from typing import Any

from .._kernels.columns.column import KeyColumn
from .._kernels.values.keys import Spelling
from .accumulator import Accumulator

_SUM_TOLERANCE = 1e-5  # wide enough for float32
_AS_FLOAT = int(Spelling.AS_FLOAT)


def has_floats(counted: Accumulator, name: Hashable) -> bool:
    return bool(counted._store.dictionaries[counted._variables.position_of[name]].spellings & _AS_FLOAT)


def refuse_probabilities(counted: Accumulator, name: Hashable) -> None:
    dictionary = counted._store.dictionaries[counted._variables.position_of[name]]
    if not counted.exact or not _could_be(KeyColumn.of_dictionary(dictionary, 1, 64).tolist()):
        return
    distribution = counted._distribution((name,), complete=False)
    values = distribution.column().tolist()
    if _could_be(values) and any(0 < value < 1 for value in values):
        total = math.fsum(map(math.prod, zip(values, distribution.counts.tolist(), strict=True)))
        if abs(total - 1) < _SUM_TOLERANCE:
            raise ValueError(
                "these look like probabilities, but a sequence is counted as observations. Use "
                "Histogram.from_counts(probabilities), or Histogram(values) if they really are observations"
            )


def _could_be(values: list[Any]) -> bool:
    return all(type(v) in (int, float) and 0 <= v <= 1 for v in values) and sum(values) < 1 + _SUM_TOLERANCE
