"""One-dimensional containers as columns."""

import array
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any

import numpy as np

from .._kernels.columns import CodedColumn, Column, KeyColumn
from .._kernels.number_column import NumberColumn
from .._kernels.object_column import ObjectColumn
from ..chunk import Chunk
from .from_arrow import arrow_batches, arrow_column
from .from_numpy import masked_column, numpy_column
from .from_pandas import pandas_column
from .kinds import is_a, not_one_column, speaks_arrow

BATCH_ROWS = 8192  # pulled from an iterator at a time: few enough that the objects stay in cache
_RANGE_ROWS = 1 << 20


def to_column(values: Any) -> Column:
    """All of a one-dimensional container, without a copy where its layout allows."""
    kind = type(values)
    if kind is np.ndarray:
        return numpy_column(values)
    if kind is list or kind is tuple:
        return ObjectColumn(values)
    if (column := _stored_column(values)) is not None:
        return column
    if speaks_arrow(values):
        return arrow_column(values)
    return _range_column(values) if kind is range else ObjectColumn(_iterate(values))


def column_batches(values: Any) -> Iterator[Column]:
    """Like to_column, but what is not in memory yet comes in batches.

    If an iterator raises, the items that it gave before are yielded first.
    """
    kind = type(values)
    if kind is np.ndarray or kind is list or kind is tuple:
        return iter((to_column(values),))
    if (column := _stored_column(values)) is not None:
        return iter((column,))
    if speaks_arrow(values):
        return iter((arrow_column(values),)) if isinstance(values, Sized) else arrow_batches(values)
    if kind is range:
        return (_range_column(values[at : at + _RANGE_ROWS]) for at in range(0, len(values), _RANGE_ROWS))
    return _pulled_batches(_iterate(values))


def _stored_column(values: Any) -> Column | None:
    """The column over a container whose memory can be read as it is, but for Arrow's."""
    if isinstance(values, Column):
        return values
    if isinstance(values, np.ndarray):
        if is_a(values, "numpy.ma", "MaskedArray") and np.ma.getmask(values) is not np.ma.nomask:
            return masked_column(np.asarray(values), np.ma.getmaskarray(values))
        return numpy_column(np.asarray(values))
    if isinstance(values, str):
        return _characters(values)
    if isinstance(values, array.array) and values.typecode in "uw":
        return _characters(values.tounicode())
    if isinstance(values, bytes | bytearray | memoryview | array.array):
        return numpy_column(np.asarray(memoryview(values)))
    if is_a(values, "pandas", "Series", "Index") or is_a(values, "pandas.api.extensions", "ExtensionArray"):
        return pandas_column(values)
    if is_a(values, "polars", "Series"):
        # Polars would export the addresses of its objects.
        return ObjectColumn(values.to_list()) if values.dtype.is_object() else None
    if isinstance(values, Chunk | Mapping) or is_a(values, "pandas", "DataFrame"):
        raise not_one_column(f"a {type(values).__name__}")
    if hasattr(type(values), "__array__") and not speaks_arrow(values):  # tensors hash by identity
        return numpy_column(np.asarray(values))
    return None


def _characters(text: str) -> Column:
    if len(text) < 2000:
        return ObjectColumn(text)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    present = np.zeros(int(codes.max()) + 1, bool)
    present[codes] = True
    alphabet = KeyColumn(ObjectColumn(map(chr, np.flatnonzero(present).tolist())))
    return CodedColumn((np.cumsum(present, dtype=np.int32) - 1)[codes], alphabet)


def _range_column(numbers: range) -> Column:
    if max(abs(numbers.start), abs(numbers.stop), abs(numbers.step)) >> 62:
        return ObjectColumn(numbers)
    return NumberColumn(np.arange(len(numbers), dtype=np.int64) * numbers.step + numbers.start)


def _iterate(values: Iterable[object]) -> Iterator[object]:
    try:
        return iter(values)
    except TypeError as error:
        raise TypeError(f"expected a sequence of values, but {error}; use add() for one value") from None


def _pulled_batches(items: Iterator[object]) -> Iterator[Column]:
    while True:
        batch: list[object] = []
        try:
            batch.extend(islice(items, BATCH_ROWS))
        except BaseException:
            if batch:
                yield ObjectColumn(batch)
            raise
        if batch:
            yield ObjectColumn(batch)
        if len(batch) < BATCH_ROWS:
            return
