"""One-dimensional containers as columns."""

import array
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from .._kernels.columns.chain import ChainColumn
from .._kernels.columns.column import CodedColumn, Column, KeyColumn
from .._kernels.columns.number import NumberColumn
from .._kernels.columns.objects import ObjectColumn
from .chunk import Chunk
from .from_arrow import arrow_batches, arrow_column, arrow_table_batches
from .from_numpy import masked_array_column, numpy_column
from .from_pandas import pandas_column
from .kinds import descends_from, holds_its_arrays, not_one_column, speaks_arrow

AT_HAND = frozenset([list, tuple, np.ndarray])  # these become a column at no cost, and can do so twice
BATCH_ROWS = 8192  # pulled from an iterator at a time: few enough that the objects stay in cache
_RANGE_ROWS = _FILE_BYTES = 1 << 20


def to_column(values: Any) -> Column:
    """All of a one-dimensional container, without a copy where its layout allows."""
    kind: Any = type(values)
    if (reader := _reader(kind)) is not None:
        return reader(values)
    if speaks_arrow(kind):
        return arrow_column(values)
    if _is_binary_file(values):
        return _buffer_column(values.read())
    return _range_column(values) if kind is range else ObjectColumn(_iterate(values))


def column_batches(values: Any) -> Iterator[Column]:
    """Like to_column, but what is not in memory yet comes in batches.

    If an iterator raises, the items that it gave before are yielded first.
    """
    kind: Any = type(values)
    if (reader := _reader(kind)) is not None:
        return iter((reader(values),))
    if speaks_arrow(kind):
        return arrow_batches(values)
    if kind is range:
        return (_range_column(values[at : at + _RANGE_ROWS]) for at in range(0, len(values), _RANGE_ROWS))
    if _is_binary_file(values):
        return map(_buffer_column, iter(lambda: values.read(_FILE_BYTES), b""))
    return _pulled_batches(_iterate(values))


def _is_binary_file(values: Any) -> bool:
    return hasattr(values, "readinto") and isinstance(values.read(0), bytes)


@lru_cache(256)
def _reader(kind: Any) -> Callable[[Any], Column] | None:
    """What makes a column of this class of container, if all of its values are in memory."""
    if kind is list or kind is tuple:
        return ObjectColumn
    if kind is np.ndarray:
        return numpy_column
    if kind is CodedColumn:  # it remembers ids, so each thread needs its own
        return lambda column: column.slice(0, len(column))
    if issubclass(kind, Column):
        return lambda column: column
    if issubclass(kind, str):
        return _characters
    if issubclass(kind, bytes | bytearray | memoryview | array.array):
        return _buffer_column
    if descends_from(kind, "numpy.ma", "MaskedArray"):
        return masked_array_column
    if descends_from(kind, "pandas", "Series", "Index"):
        return pandas_column
    if descends_from(kind, "pandas.api.extensions", "ExtensionArray"):
        return pandas_column
    if descends_from(kind, "polars", "Series"):
        return _polars_column
    if issubclass(kind, Chunk | Mapping) or descends_from(kind, "pandas", "DataFrame"):
        raise not_one_column(f"a {kind.__name__}")
    if speaks_arrow(kind):
        return arrow_column if holds_its_arrays(kind) else None
    if hasattr(kind, "__array__"):  # never iterated: the items of a tensor hash by identity
        return lambda values: numpy_column(np.asarray(values))
    return None


def _polars_column(series: Any) -> Column:
    polars = sys.modules["polars"]
    if series.dtype == polars.Object:  # Polars would export their addresses
        return ObjectColumn(series.to_list())
    if polars.__version__.startswith("1."):  # 1.21 exports times and categories only as part of a frame
        chunks = [next(arrow_table_batches(it.to_frame(), [it.name]))[0] for it in series.get_chunks()]
        return ChainColumn(chunks)
    return arrow_column(series)


def _buffer_column(values: Any) -> Column:
    if isinstance(values, array.array) and values.typecode in "uw":
        return _characters(values.tounicode())
    return numpy_column(np.asarray(memoryview(values)))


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
