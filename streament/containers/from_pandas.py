"""pandas Series, indexes and extension arrays as columns."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import CodedColumn, Column, KeyColumn
from .._kernels.columns.number import TimeColumn
from .._kernels.columns.objects import ObjectColumn
from .from_arrow import arrow_column
from .from_numpy import masked_column, numpy_column


def pandas_column(values: Any) -> Column:
    pandas = sys.modules["pandas"]
    if isinstance(values.dtype, np.dtype):
        column = numpy_column(np.asarray(values))
        column.box = {"M": pandas.Timestamp, "m": pandas.Timedelta}.get(values.dtype.kind)
        return column
    array, arrays = getattr(values, "array", values), pandas.arrays
    if isinstance(array, pandas.Categorical):
        return _categorical(array.codes, array.categories)
    if isinstance(array, arrays.ArrowExtensionArray):
        return arrow_column(array.__arrow_array__())
    if isinstance(array, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray):
        # The public to_numpy() copies the values to fill the gaps.
        return masked_column(array._data, array._mask)  # noqa: SLF001
    if isinstance(array, arrays.DatetimeArray):  # with a zone, or it would have had a NumPy dtype
        column = TimeColumn(array.asi8, f"M8[{array.unit}]", utc=True)
        column.box = lambda time: pandas.Timestamp(time).tz_convert(array.tz)
        return column
    if isinstance(array, arrays.PeriodArray | arrays.IntervalArray):  # boxing each row would be slow
        codes, distinct = array.factorize()
        return CodedColumn(codes, KeyColumn(ObjectColumn(distinct)))
    if isinstance(array, arrays.NumpyExtensionArray):
        return numpy_column(np.asarray(array))
    return ObjectColumn(np.asarray(array, dtype=object))


def _categorical(codes: NDArray[Any], categories: Any) -> Column:
    if len(categories) > 10_000 + 10 * len(codes):  # a small batch of a large column
        codes, categories = np.where(codes < 0, -1, np.arange(len(codes))), categories.take(codes)
    column = KeyColumn(pandas_column(categories))
    if categories.dtype == object:  # such as the members of an enum
        column.box = lambda value: categories[categories.get_loc(value)]
    return CodedColumn(codes, column)
