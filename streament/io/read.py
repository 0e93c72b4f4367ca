"""Files as chunks of rows."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import KeyColumn
from ..containers.chunk import Chunk
from .options import Reading, ReadOptions, checked_integer
from .parallel.progress import Meter, Progress
from .parallel.ranges import Part, PartReader
from .parallel.workers import open_parts, thread_count
from .rows.request import Columns, Request
from .rows.selection import Batch, Selection
from .rows.statistics import Tally, conclude
from .sources.files import Sources, expand, rotations_in_order


class ChunkBuilder:
    """Copies batches into chunks of a fixed number of rows."""

    def __init__(self, request: Request, chunk_rows: int) -> None:
        self._request, self._chunk_rows = request, checked_integer("chunk_rows", chunk_rows, least=1)
        self._reset()

    def _reset(self) -> None:
        self._columns = [KeyColumn() for _ in self._request.columns]
        self._stamps = KeyColumn()
        self._times: list[NDArray[np.int64]] = []
        self.rows = 0

    def add(self, batch: Batch) -> Iterator[Chunk]:
        """The chunks that this batch fills. Take them all before the next batch is read."""
        start = 0
        while start < batch.rows:
            stop = min(batch.rows, start + self._chunk_rows - self.rows)
            pairs = list(zip(self._columns, batch.columns, strict=True))
            if batch.stamps is not None:
                pairs.append((self._stamps, batch.stamps))
            for own, column in pairs:
                own.extend(column if stop - start == batch.rows else column.slice(start, stop))
            if batch.times is not None:
                self._times.append(batch.times[start:stop])
            self.rows += stop - start
            start = stop
            if self.rows == self._chunk_rows:
                yield self.flush()

    def flush(self) -> Chunk:
        """The rows that are waiting, which may be none."""
        columns = dict(zip(self._request.columns, self._columns, strict=True))
        if self._times:
            chunk = Chunk(columns, self.rows, np.concatenate(self._times))
        elif len(self._stamps):
            chunk = Chunk(
                columns, self.rows, partial(_lenient_times, self._stamps, self._request.options.time_format)
            )
        else:
            chunk = Chunk(columns, self.rows)
        self._reset()
        return chunk


def _lenient_times(stamps: KeyColumn, time_format: str | None) -> NDArray[np.int64] | None:
    """Times that nobody asked for by name. A row without one takes that of the row before it."""
    from .._kernels.times.instants import NO_TIME, instants

    times = instants(stamps, time_format, lenient=True)
    known = times != NO_TIME
    if known.all():
        return times
    if not known.any():
        instants(stamps, time_format)  # says why, unless they are all missing
        return None
    return times[np.maximum.accumulate(np.where(known, np.arange(len(times)), known.argmax()))]


def choose_times(request: Request, source: str) -> None:
    """Let chunks carry the times that were asked for or, lazily, those that a log has."""
    if request.time is not None or request.options.time_format is not None:
        request.require_times(source)
    elif request.like is not None and request.like.format not in ("csv", "parquet"):
        request.time, request.time_is_optional = request.like.time_column(request.options), True


class Chunks:
    """An iterator of chunks that holds files open."""

    _chunks: Generator[Chunk, None, None]
    _parts: Sequence[Any]  # what must be closed

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Chunk:
        return next(self._chunks)

    def close(self) -> None:
        """Stop reading, and close the file."""
        self._chunks.close()
        for part in self._parts:
            part.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class Reader(Chunks):
    """An iterator of chunks. `notes` and `skipped` are complete once it is exhausted."""

    def __init__(
        self, parts: list[Part], request: Request, builder: ChunkBuilder, meter: Meter, ahead: bool
    ) -> None:
        self.columns = list(request.columns)
        self.notes = [] if request.like is None else list(request.like.notes)
        self._skipped, self._parts = [0], parts
        # It must not refer to self, so that dropping the reader closes its file at once.
        self._chunks = _chunks(parts, request, builder, meter, ahead, self.notes, self._skipped)

    @property
    def skipped(self) -> int:
        return self._skipped[0]


def _chunks(
    parts: list[Part],
    request: Request,
    builder: ChunkBuilder,
    meter: Meter,
    ahead: bool,
    notes: list[str],
    skipped: list[int],
) -> Generator[Chunk, None, None]:
    selection = Selection(request)
    tallies: list[Tally] = []
    try:
        for part in parts:
            reader = PartReader(part, selection, meter.advance, ahead)
            for batch in reader:
                yield from builder.add(batch)
            reader.tally.check(request)
            tallies.append(reader.tally)
        meter.finish()
    finally:
        meter.close()
    notes[:], skipped[0] = conclude(request, tallies, stacklevel=4)
    if builder.rows:
        yield builder.flush()


def read(
    source: Sources,
    columns: Columns = None,
    *,
    chunk_rows: int = 100_000,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[Reading],
) -> Reader:
    """Iterate over files of any format in chunks of `chunk_rows` rows, in order; the last may be shorter.

    `source` is a path, a glob, a URL, "-", a binary file or a list of those. What is not given is told
    from the content:

    - `format`, or `pattern`, a regular expression whose named groups are the columns
    - `encoding`, and `skip_rows`, the number of lines to leave out at the top
    - for CSV: `delimiter`, `quote` and `escape` ("" for none), `header` and `names`
    - `missing_values`, texts that mean missing; `clean=False` keeps spaces and Unicode spellings
    - `bad_rows`, "error" or "skip"
    - `exclude`, `convert` and `where`, which leave out columns, map values and filter rows
    - `time`, the column that gives each row's time, and its `time_format`

    >>> import io
    >>> [chunk["a"].tolist() for chunk in read(io.BytesIO(b'{"a": 1}\\n{"a": null}\\n'))]
    [['1', None]]
    """
    request, ahead = Request(columns, ReadOptions(options)), thread_count(threads) > 1
    checked_integer("chunk_rows", chunk_rows, least=1)
    sources = rotations_in_order(expand(source))
    meter = Meter(progress, sources)
    parts = open_parts(sources, request)
    choose_times(request, sources[0].name)
    return Reader(parts, request, ChunkBuilder(request, chunk_rows), meter, ahead)


def read_csv(
    source: Sources,
    columns: Columns = None,
    *,
    chunk_rows: int = 100_000,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[Reading],
) -> Reader:
    """`read` with format="csv"."""
    if options.get("format") not in (None, "csv"):
        raise ValueError(f"read_csv reads CSV; use read for format={options['format']!r}")
    options["format"] = "csv"
    return read(source, columns, chunk_rows=chunk_rows, threads=threads, progress=progress, **options)
