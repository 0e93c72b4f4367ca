"""Checks a classifier's labels and probabilities, and gives the loss of each row."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Classes = Mapping[Hashable, int]

# How far rounding takes the sum of a row from 1, by the bytes in a float.
_TOLERANCES = {2: 4e-3, 4: 1e-4, 8: 1.5e-8}


def as_array(data: Any, classes: Classes | None = None, dtype: type | None = None) -> Array:
    """A frame whose columns are named after the classes is put in their order."""
    if np.ma.is_masked(data):
        raise ValueError("a masked cell is missing; drop the rows that have one")
    array = np.asarray(data, dtype)
    names = list(getattr(data, "columns", ()))
    if classes and len(names) == len(classes) and set(names) == set(classes):
        return array[:, [names.index(name) for name in classes]]
    return array


def as_numbers(data: Any, what: str, classes: Classes | None = None) -> Array:
    try:
        array = as_array(data, classes)
        if array.dtype == object and any(isinstance(item, str) for item in array.flat):
            raise TypeError("they hold text")
        if array.dtype.kind not in "biufO":
            raise TypeError(f"their dtype is {array.dtype}")
        return array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be numbers, in rows of one length: {error}") from None


def require(valid: Array, message: str, shown: Array) -> None:
    """Raise for the first row that is not valid."""
    if not valid.all():
        row = int(np.argmin(valid))
        raise ValueError(f"{message}, but row {row} has {shown[row : row + 1].tolist()[0]!r:.200}")


def _check_distributions(rows: Array, what: str) -> None:
    """A flat array has one probability a row."""
    tolerance = _TOLERANCES.get(rows.itemsize, _TOLERANCES[8])
    if not (rows.min() >= 0 and rows.max() <= 1 + tolerance):
        inside = ((rows >= 0) & (rows <= 1 + tolerance)).reshape(len(rows), -1).all(axis=1)
        require(np.asarray(inside), f"{what} must be from 0 to 1", rows)
    if rows.ndim == 2:
        sums = np.einsum("ij->i", rows, dtype=float, casting="same_kind")
        if max(sums.max() - 1, 1 - sums.min()) > tolerance:
            if (rows == rows.astype(np.float32)).all():  # Made as float32, then widened by tolist().
                tolerance = max(tolerance, _TOLERANCES[4])
            require(abs(sums - 1) <= tolerance, f"each row of {what} must sum to 1", sums)


def _without_lone_column(array: Array) -> Array:
    return array[:, 0] if array.shape[1:] == (1,) else array


def read_probabilities(probabilities: Any, classes: Classes | None) -> Array:
    rows = _without_lone_column(as_numbers(probabilities, "probabilities", classes))
    if rows.ndim not in (1, 2):
        raise ValueError(f"probabilities must be a row for each label, not an array of shape {rows.shape}")
    if len(rows):
        _check_distributions(rows, "probabilities")
    return rows


def read_labels(labels: Any, classes: Classes | None) -> Array:
    """Class indices, or rows of class weights."""
    if classes is None:
        what = "labels (for names, give LogLoss(classes=[...]) in the order of the probabilities)"
        return _without_lone_column(as_numbers(labels, what))
    # NumPy would turn every item of a mixed list into text.
    names = _without_lone_column(as_array(labels, classes, object if isinstance(labels, list) else None))
    if names.ndim != 1:
        return as_numbers(names, "rows of labels")
    try:
        return np.fromiter(map(classes.__getitem__, names.tolist()), np.intp, len(names))
    except KeyError as error:
        raise ValueError(
            f"the label {error.args[0]!r:.80} is not one of the classes {list(classes)!r:.200}"
        ) from None


def class_count(probabilities: Array) -> int:
    return 2 if probabilities.ndim == 1 else int(probabilities.shape[1])


def row_losses(labels: Array, probabilities: Array) -> NDArray[np.float64]:
    """In bits. One probability a row, like one fractional label, is that of the second of two classes."""
    width = class_count(probabilities)
    if labels.ndim == 1 and width == 2 and labels.dtype.kind == "f" and (labels != np.floor(labels)).any():
        _check_distributions(labels, "labels")
        labels = _both_classes(labels)
    if labels.ndim == 1:
        return _surprisal(_of_true_class(labels, probabilities))
    if labels.shape[1:] != (width,):
        raise ValueError(f"labels of shape {labels.shape} do not fit probabilities for {width} classes")
    _check_distributions(labels, "labels")
    rows = _both_classes(probabilities) if probabilities.ndim == 1 else probabilities
    losses: Array = np.einsum("ij,ij->i", labels, _surprisal(np.where(labels > 0, rows, 1)))
    return losses


def _both_classes(second: Array) -> Array:
    return np.stack([1 - second.astype(float), second], axis=1)


def _of_true_class(labels: Array, probabilities: Array) -> Array:
    width = class_count(probabilities)
    valid = (labels >= 0) & (labels < width)
    if labels.dtype.kind == "f":
        valid &= labels == np.floor(labels)
    require(valid, f"without classes=, labels must be class indices from 0 to {width - 1}", labels)
    if probabilities.ndim == 1:
        return np.where(labels, probabilities, 1 - probabilities.astype(float, copy=False))
    chosen: Array = probabilities[np.arange(len(labels)), labels.astype(np.intp, copy=False)]
    return chosen


def _surprisal(probabilities: Array) -> NDArray[np.float64]:
    bits: NDArray[np.float64] = np.clip(probabilities.astype(float, copy=False), 0, 1)
    with np.errstate(divide="ignore"):
        np.log2(bits, out=bits)
    bits *= -1
    return bits
