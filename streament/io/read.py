"""Files as chunks of rows."""

from collections.abc import Generator
from typing import Unpack

from ..containers.chunk import Chunk
from .options import Reading, checked_integer
from .parallel.progress import Meter, Progress
from .parallel.workers import thread_count
from .rows.chunks import ChunkBuilder, Chunks
from .rows.conclusion import Conclusion, conclude
from .rows.part_reader import PartReader
from .rows.parts import Part, open_parts
from .rows.plan import Plan
from .rows.request import Columns, parse_request
from .rows.selection import Selection
from .sources.globs import Sources, expand
from .sources.order import rotations_in_order


class _Read:
    """One pass over whole files, in order."""

    def __init__(self, plan: Plan, parts: list[Part]) -> None:
        self._plan, self._parts = plan, parts
        self.conclusion = Conclusion(list(plan.like.notes) if plan.like else [], 0)

    def chunks(self, chunk_rows: int, meter: Meter, ahead: bool) -> Generator[Chunk, None, None]:
        selection, builder, files = Selection(self._plan), ChunkBuilder(self._plan, chunk_rows), []
        with meter:
            for part in self._parts:
                reader = PartReader(part, selection, meter.advance, ahead)
                for rows in reader:
                    yield from builder.add(rows)
                files.append(reader.statistics)
        self.conclusion = conclude(self._plan, files)
        if builder.size:
            yield builder.flush()


class Reader(Chunks):
    """An iterator of chunks. `notes` and `skipped` are complete once it is exhausted."""

    def __init__(self, plan: Plan, parts: list[Part], chunk_rows: int, meter: Meter, ahead: bool) -> None:
        self.columns = list(plan.columns)
        self._read = _Read(plan, parts)
        super().__init__(self._read.chunks(chunk_rows, meter, ahead), parts)

    @property
    def notes(self) -> list[str]:
        return self._read.conclusion.notes

    @property
    def skipped(self) -> int:
        return self._read.conclusion.skipped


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
    request, ahead = parse_request(columns, options), thread_count(threads) > 1
    chunk_rows = checked_integer("chunk_rows", chunk_rows, least=1)
    sources = rotations_in_order(expand(source))
    meter = Meter(progress, sources)
    plan, parts = open_parts(sources, Plan.of(request))
    return Reader(plan.with_any_times(sources[0].name), parts, chunk_rows, meter, ahead)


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
