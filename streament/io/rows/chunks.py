"""Rows as the chunks that `read` and `follow` yield."""

from collections.abc import Generator, Iterator, Sequence
from typing import Protocol, Self

import numpy as np

from ..._kernels.columns.column import CodedColumn, KeyColumn
from ...containers.chunk import Chunk
from .plan import Plan
from .selection import Rows
from .times import Clock, Times, Timing


class ChunkBuilder:
    """Copies rows into chunks of a fixed size."""

    def __init__(self, plan: Plan, chunk_rows: int) -> None:
        self._names, self._chunk_rows = plan.columns, chunk_rows
        self._clock = Clock(plan.options, plan.timing) if plan.timing is Timing.ON_DEMAND else None
        self._reset()

    def _reset(self) -> None:
        self._columns = [KeyColumn() for _ in self._names]
        self._stamps = KeyColumn()
        self._times: list[Times] = []
        self.size = 0

    def add(self, rows: Rows) -> Iterator[Chunk]:
        """The chunks that these rows fill. Take them all before the next rows are read."""
        columns = rows.columns
        if self._clock is not None and rows.size:
            stamps = CodedColumn(np.full(rows.size, -1), KeyColumn()) if rows.stamps is None else rows.stamps
            self._clock.start_before(stamps)
            columns = [*columns, stamps]
        start = 0
        while start < rows.size:
            stop = min(rows.size, start + self._chunk_rows - self.size)
            for own, column in zip([*self._columns, self._stamps], columns, strict=False):
                own.extend(column if stop - start == rows.size else column.slice(start, stop))
            if rows.times is not None:
                self._times.append(rows.times[start:stop])
            self.size += stop - start
            start = stop
            if self.size == self._chunk_rows:
                yield self.flush()

    def flush(self) -> Chunk:
        """The rows that are waiting, of which there must be some."""
        columns = dict(zip(self._names, self._columns, strict=True))
        if self._clock is not None:
            chunk = Chunk(columns, self.size, self._clock.on_demand(self._stamps))
        else:
            chunk = Chunk(columns, self.size, np.concatenate(self._times) if self._times else None)
        self._reset()
        return chunk


class Closable(Protocol):
    def close(self) -> None: ...


class Chunks:
    """An iterator of chunks that holds files open."""

    def __init__(self, chunks: Generator[Chunk, None, None], files: Sequence[Closable]) -> None:
        # The generator must not refer to this object, so that dropping it closes the files at once.
        self._chunks, self._files = chunks, files

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Chunk:
        return next(self._chunks)

    def close(self) -> None:
        """Stop reading, and close the files."""
        self._chunks.close()
        for file in self._files:
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
