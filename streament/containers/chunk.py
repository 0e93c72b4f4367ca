"""A batch of rows, as the readers yield it."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column
from ..errors import ColumnError

Times = NDArray[np.int64] | None


class Chunk:
    """Named columns of equal length, with each row's time (nanoseconds since 1970) where it is known."""

    __slots__ = ("_columns", "_rows", "_times")

    def __init__(
        self, columns: Mapping[str, Column], rows: int, times: Times | Callable[[], Times] = None
    ) -> None:
        self._columns, self._rows, self._times = columns, rows, times

    @property
    def times(self) -> Times:
        times = self._times
        if callable(times):  # most readers of a log never ask, so they are parsed on first use
            times = self._times = times()
        return times

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            raise ColumnError(f"the chunk has no column {name!r}; it has {self.columns}")
        return self._columns[name]

    def __repr__(self) -> str:
        return f"<Chunk of {self._rows:,} rows: {self.columns}>"
