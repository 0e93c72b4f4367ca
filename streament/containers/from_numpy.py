"""NumPy arrays as columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.array import ArrayColumn
from .._kernels.columns.column import Column
from .._kernels.columns.number import NumberColumn, TimeColumn
from .._kernels.columns.objects import ObjectColumn
from .._kernels.columns.text import PaddedBytesColumn, PaddedTextColumn, StringDTypeColumn
from .kinds import not_one_column

# By dtype.char. Other dtypes (objects, complex numbers, long doubles) are read as Python values.
_READERS: dict[str, Callable[[NDArray[Any]], ArrayColumn]] = {
    **dict.fromkeys("?bhilqBHILQefd", NumberColumn),
    **dict.fromkeys("mM", TimeColumn),
    "S": PaddedBytesColumn,
    "U": PaddedTextColumn,
    "T": StringDTypeColumn,
}


def numpy_column(array: NDArray[Any]) -> Column:
    if array.ndim != 1:
        raise _wrong_shape(array)
    reader = _READERS.get(array.dtype.char)
    if reader is not None:
        return reader(array)
    if array.dtype.names is not None:
        raise not_one_column(f"a structured array with the fields {list(array.dtype.names)}")
    return ObjectColumn(array)


def masked_column(array: NDArray[Any], mask: NDArray[np.bool_]) -> Column:
    """The array, with the missing value wherever the mask is true."""
    column = numpy_column(array)
    if isinstance(column, ArrayColumn):
        return column.with_mask(mask)
    return ObjectColumn(np.where(mask, np.array(None), array.astype(object, copy=False)))


def masked_array_column(array: Any) -> Column:
    plain = np.asarray(array)
    return numpy_column(plain) if array.mask is np.ma.nomask else masked_column(plain, array.mask)


def _wrong_shape(array: NDArray[Any]) -> TypeError:
    if array.ndim == 0:
        return TypeError("expected a sequence of values, but got a single one; use add() for one value")
    return TypeError(
        f"expected one column of values, but got an array of shape {array.shape}; pick a column with "
        "array[:, 0], count every cell with array.ravel(), or count the columns with a Profile"
    )
