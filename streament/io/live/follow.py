"""A live log as chunks of rows."""

import io
import math
import os
import re
import stat
import sys
import threading
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, Literal, Unpack

from ..._kernels.columns.column import Column, KeyColumn
from ...containers.chunk import Chunk
from ..formats.registry import PARQUET
from ..options import Reading, checked_integer
from ..rows.chunks import ChunkBuilder, Chunks
from ..rows.request import Columns, Variable, parse_request
from ..sources.files import OpenFile
from ..sources.globs import Sources, expand
from ..sources.order import rotation_age
from .decoder import LiveDecoder
from .intake import Intake
from .pipe import Pipe
from .tail import Tail


class _NoRows(Chunk):
    """Has every column, since a file that is still empty has not said which ones it will have."""

    def __getitem__(self, name: str) -> Column:
        return KeyColumn()


class Follower(Chunks):
    """An iterator of chunks that ends only when a pipe does. `is_idle` says that it has caught up."""

    def __init__(
        self, feeds: list[Tail | Pipe], intake: Intake, chunks: Generator[Chunk, None, None]
    ) -> None:
        super().__init__(chunks, feeds)
        self._feeds, self._intake = feeds, intake

    @property
    def columns(self) -> list[str]:
        """If none were named, this is empty until the log has shown its format."""
        return list(self._intake.plan.columns)

    @property
    def variables(self) -> list[Variable]:
        return list(self._intake.plan.variables)

    @property
    def format(self) -> str | None:
        """None until the log has shown it."""
        like = self._intake.plan.like
        return None if like is None else like.format.name

    @property
    def time(self) -> str | None:
        """The column that the chunks' times come from."""
        return self._intake.plan.time

    @property
    def notes(self) -> list[str]:
        plan = self._intake.plan
        return [*(plan.like.notes if plan.like else ()), *plan.notes]

    @property
    def skipped(self) -> int:
        return self._intake.losses.counts["skipped"]

    @property
    def is_idle(self) -> bool:
        return all(feed.is_idle for feed in self._feeds)


def _chunks(
    feeds: list[Tail | Pipe], intake: Intake, chunk_rows: int, arrived: threading.Event, interval: float
) -> Generator[Chunk, None, None]:
    builder, has_waited = None, False
    while feeds := [feed for feed in feeds if not feed.ended]:
        arrived.clear()
        rows = 0
        for batch in (batch for feed in feeds for batch in feed.read()):
            builder = builder or ChunkBuilder(intake.plan, chunk_rows)  # once the columns are known
            rows += batch.size
            yield from builder.add(batch)
        is_idle = not rows and all(feed.is_idle for feed in feeds)
        if builder and builder.size:
            yield builder.flush()
        elif is_idle and not has_waited:
            arrived.wait(interval)
            has_waited = True
            continue
        elif not rows and (is_idle or intake.plan.options.where) and not all(feed.ended for feed in feeds):
            yield _NoRows(dict.fromkeys(intake.plan.columns, KeyColumn()), 0)
        has_waited = False


def follow(
    source: Sources,
    columns: Columns = None,
    *,
    start: Literal["end", "beginning"] = "end",
    interval: float = 0.2,
    chunk_rows: int = 100_000,
    **options: Unpack[Reading],
) -> Follower:
    """Iterate over the rows of a log as they are written, like `tail -F`. The options are those of `read`.

    `source` is a path, which need not exist yet, "-", a binary pipe, or a list of those. The log may be
    renamed away or truncated. While nothing comes, an empty chunk is yielded every `interval` seconds.
    Lines that cannot be read are counted in `skipped` and warned of, unless `bad_rows="error"`.

    >>> import io
    >>> [value for chunk in follow(io.BytesIO(b'{"a": 1}\\n{"a": 2}\\n')) for value in chunk["a"]]
    ['1', '2']
    """
    if start not in ("end", "beginning"):
        raise ValueError(f'start must be "end" or "beginning", not {start!r}')
    if not 0 <= interval < math.inf:
        raise ValueError(f"interval must be a number of seconds, not {interval!r}")
    chunk_rows = checked_integer("chunk_rows", chunk_rows, least=1)
    request = parse_request(columns, options)
    if request.options.format == PARQUET.name:
        raise ValueError("a Parquet file cannot grow line by line; use read()")
    intake, arrived = Intake(request), threading.Event()
    feeds: list[Tail | Pipe] = [
        Tail(name, intake, start == "end") if read is None else Pipe(read, LiveDecoder(name, intake), arrived)
        for name, read in _origins(source)
    ]
    return Follower(feeds, intake, _chunks(feeds, intake, chunk_rows, arrived, interval))


def _origins(sources: Any) -> list[tuple[str, Callable[[int], bytes] | None]]:
    """Each source's name and, unless it is a file to follow by that name, how to read it."""
    origins: dict[str, Callable[[int], bytes] | None] = {}
    for item in sources if isinstance(sources, list | tuple) and sources else [sources]:
        path = os.path.expanduser(item) if isinstance(item, str | os.PathLike) and item != "-" else None
        if path is not None and "://" in path:
            raise ValueError("only local files and pipes can be followed")
        if path is not None and not os.path.exists(path) and not re.search(r"[*?[]", path):
            origins[path] = None
            continue
        for source in expand(item):
            if isinstance(source, OpenFile):
                name = source.name if source.name not in origins else f"{source.name} {len(origins) + 1}"
                origins[name] = _reader_of(source.file)
            else:
                is_file = stat.S_ISREG(os.stat(source.name).st_mode)
                origins[source.name] = None if is_file else _opening_reader(source.name)
    for name in origins:
        if rotated := next((other for other in origins if rotation_age(other, name)), None):
            raise ValueError(f"{rotated} is a rotation of {name}, and would be counted twice; leave it out")
    return list(origins.items())


def _reader_of(file: Any) -> Callable[[int], bytes]:
    # A thread that waits inside sys.stdin.buffer holds a lock that Python needs in order to exit.
    if sys.__stdin__ is not None and file is sys.__stdin__.buffer:
        return partial(os.read, file.fileno())
    read: Callable[[int], bytes] = getattr(file, "read1", file.read)
    return read


def _opening_reader(path: str) -> Callable[[int], bytes]:
    """Opening a named pipe waits for its writer, so it is left to the thread that reads."""
    file = None

    def read(size: int) -> bytes:
        nonlocal file
        file = file or io.FileIO(path)
        if not (block := file.read(size)):
            file.close()
        return block

    return read
