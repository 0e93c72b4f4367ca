"""Weights, checked and put in the form that the stores take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_EXACT_FLOATS = 2.0**53


def checked_weights(weights: Any) -> NDArray[Any]:
    """The weights as int64 if they are all whole, and otherwise as float64."""
    if np.ndim(weights) == 0 and hasattr(weights, "__iter__") and not isinstance(weights, str | np.ndarray):
        if isinstance(weights, Mapping | set | frozenset):
            raise TypeError(
                f"weights must be one number for each row, in order, not a {type(weights).__name__}"
            )
        weights = list(weights)
    array = np.asarray(weights)
    if array.dtype.kind == "O" and not any(isinstance(weight, str | bytes) for weight in array.flat):
        if any(isinstance(weight, int | np.integer) and int(weight) >> 63 > 0 for weight in array.flat):
            raise OverflowError("a whole weight must be below 2**63; scale the weights down")
        whole = all(isinstance(weight, int | np.integer) and weight >= 0 for weight in array.flat)
        array = array.astype(np.int64 if whole else np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"weights must be numbers, not {array.ravel()[:1].tolist()} ({array.dtype})")
    if array.ndim != 1:
        raise ValueError(f"weights must be one number for each row, not an array of shape {array.shape}")
    if isinstance(weights, np.ndarray) and hasattr(weights, "mask") and weights.mask.any():
        array = np.where(weights.mask, np.nan, array)  # a masked weight is as unknown as NaN
    highest = array.max(initial=0)
    if not (array.min(initial=0) >= 0 and highest < np.inf):
        row = int(np.flatnonzero(~((array >= 0) & (array < np.inf)))[0])
        raise ValueError(f"weights must be finite and not negative, but weight {row} is {array[row]}")
    if array.dtype.kind == "f" and (highest > _EXACT_FLOATS or (array != np.rint(array)).any()):
        return np.require(array, np.float64, ["C", "A"])
    if int(highest) >> 63:
        raise OverflowError("a whole weight must be below 2**63; scale the weights down")
    return np.require(array, np.int64, ["C", "A"])
