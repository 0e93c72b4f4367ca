"""Parquet, a row group at a time, through pyarrow."""

import contextlib
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ..._kernels.columns.chain import ChainColumn
from ..._kernels.columns.column import Column
from ...base.names import unique_names
from ...containers import to_column
from ...errors import DataError, import_extra
from ..sources.files import LocalFile, Source
from ..sources.streams import Stream
from .layout import Layout

_BATCH_ROWS = 1 << 17
_BUFFER_BYTES = 1 << 20


class _Leaf(NamedTuple):
    """A column as the file stores it. A field of a struct is named with dots."""

    name: str
    depth: int
    unreadable: str | None  # what it is a part of, if that is no category


@contextlib.contextmanager
def _opened(stream: Stream | None, source: Source) -> Iterator[Any]:
    """Something that pyarrow can seek in. Its complaints about the content become DataError."""
    arrow = import_extra("pyarrow", "parquet")
    try:
        if stream is not None and (not source.can_seek or stream.compressed or stream.ended):
            stream.peek(1 << 62)  # the index is at the end
            yield arrow.BufferReader(stream.head)
        else:
            with arrow.OSFile(source.path) if isinstance(source, LocalFile) else source.open() as file:
                yield file
    except (arrow.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise DataError(f"{source.name} is not a whole, valid Parquet file: {error}") from error


def describe(layout: Layout, stream: Stream) -> Layout:
    """The layout with its columns and footer."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    with _opened(stream, stream.source) as file:
        reader = parquet.ParquetFile(file)
        leaves = [leaf for field in reader.schema_arrow for leaf in _leaves(field, field.name)]
    positions = _positions(leaves)
    notes = [f"{it.name!r} holds {it.unreadable}, and was left out" for it in leaves if it.unreadable]
    notes += [
        f"another column named {leaves[position].name!r} is read as {name!r}"
        for name, position in positions.items()
        if name != leaves[position].name
    ]
    return layout._replace(
        names=sorted(positions, key=positions.__getitem__),
        notes=list(dict.fromkeys(notes)),
        footer=reader.metadata,
        positions=sorted(positions.values()),
    )


def _leaves(field: Any, name: str, depth: int = 0, unreadable: str | None = None) -> Iterator[_Leaf]:
    kind = getattr(field.type, "storage_type", field.type)
    if not kind.num_fields:
        yield _Leaf(name, depth, unreadable)
        return
    # pyarrow knows pandas' types only once pandas has used them. Until then they are in the metadata.
    extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    if getattr(field.type, "extension_name", extension) == "pandas.interval":
        unreadable = unreadable or "pandas intervals, which have two parts"
    elif not str(kind).startswith("struct<"):
        unreadable = unreadable or "lists or maps, which are no categories"
    for child in map(kind.field, range(kind.num_fields)):
        yield from _leaves(child, name if unreadable else f"{name}.{child.name}", depth + 1, unreadable)


def _positions(leaves: list[_Leaf]) -> dict[str, int]:
    """Where each column that can be read is stored. Of two with one name, the less nested keeps it."""
    readable = [position for position, leaf in enumerate(leaves) if not leaf.unreadable]
    readable.sort(key=lambda position: leaves[position].depth)
    return dict(zip(unique_names([leaves[position].name for position in readable]), readable, strict=True))


def read_row_groups(
    source: Source, stream: Stream | None, layout: Layout, groups: range, fields: list[str]
) -> Iterator[list[Column]]:
    """The fields, a batch of rows at a time."""
    parquet, footer = import_extra("pyarrow.parquet", "parquet"), layout.footer
    with _opened(stream, source) as file:

        @cache
        def reader(coded: tuple[int, ...], int96_unit: str) -> Any:
            return parquet.ParquetFile(
                file,
                metadata=footer,
                read_dictionary=coded,
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
                coerce_int96_timestamp_unit=int96_unit,
                page_checksum_verification=True,
            ).reader

        position_of = dict(zip(layout.names, layout.positions, strict=True))
        wanted = sorted(position_of[field] for field in fields)
        int96 = [position for position in wanted if footer.schema.column(position).physical_type == "INT96"]
        for group in groups:
            coded = _dictionary_encoded(footer.row_group(group), wanted)
            in_nanoseconds = _batches(reader((), "ns"), group, int96) if int96 else repeat({})
            for arrays, fine in zip(
                _batches(reader(coded, "us"), group, wanted), in_nanoseconds, strict=False
            ):
                yield [
                    _exact_times(arrays[position], fine[position])
                    if position in fine
                    else to_column(arrays[position])
                    for position in map(position_of.__getitem__, fields)
                ]


def _batches(reader: Any, group: int, positions: list[int]) -> Iterator[dict[int, Any]]:
    for batch in reader.iter_batches(_BATCH_ROWS, [group], positions, use_threads=False):
        yield dict(zip(positions, _flattened(batch.columns), strict=True))


def _flattened(arrays: list[Any]) -> Iterator[Any]:
    for array in arrays:
        storage = getattr(array, "storage", array)
        yield from _flattened(storage.flatten()) if storage.type.num_fields else [array]


def _dictionary_encoded(group: Any, positions: list[int]) -> tuple[int, ...]:
    """The text columns that are stored as small codes, and are best read as such."""
    return tuple(
        position
        for position, chunk in zip(positions, map(group.column, positions), strict=True)
        if chunk.physical_type == "BYTE_ARRAY"
        and chunk.has_dictionary_page
        # A writer whose dictionary grew too large stores the rest plainly, which pyarrow would have to hash.
        and chunk.total_uncompressed_size < 4 * group.num_rows + (1 << 20)
    )


def _exact_times(microseconds: Any, nanoseconds: Any) -> Column:
    """INT96 fits neither unit: nanoseconds wrap around outside 1677 to 2262, and microseconds lose digits."""
    coarse, fine = (
        np.frombuffer(it.buffers()[1], np.int64, len(it), 8 * it.offset) for it in (microseconds, nanoseconds)
    )
    if np.array_equal(fine, coarse * 1000):  # which wraps around alike
        return to_column(microseconds)
    fits_nanoseconds = fine // 1000 == coarse
    both = ChainColumn([to_column(microseconds), to_column(nanoseconds)])
    return both.take(np.arange(len(coarse)) + fits_nanoseconds * len(coarse))
