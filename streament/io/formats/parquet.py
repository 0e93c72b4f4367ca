"""Parquet, a row group at a time, through pyarrow."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..._kernels.columns.column import Column
from ...containers import to_column
from ...errors import DataError, import_extra
from ..sources.files import LocalFile, Source
from ..sources.streams import Stream
from .layout import Layout

_BATCH_ROWS = 1 << 17
_BUFFER_BYTES = 1 << 20


@contextlib.contextmanager
def _opened(stream: Stream | None, source: Source) -> Iterator[Any]:
    """Something that pyarrow can seek in. Its complaints about the content become DataError."""
    arrow = import_extra("pyarrow", "parquet")
    try:
        if stream is not None and (source.size is None or stream.compressed or stream.ended):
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
    """The layout with its columns and footer. A field of a struct is named with dots."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    with _opened(stream, stream.source) as file:
        reader = parquet.ParquetFile(file)
        leaves = [leaf for field in reader.schema_arrow for leaf in _leaves(field.name, field.type)]
    names = [name for name, kind in leaves if not kind.num_fields]
    notes = [
        f"{name!r} holds lists or maps, which are no categories, and was left out"
        for name, kind in leaves
        if kind.num_fields
    ]
    return layout._replace(names=names, notes=notes, footer=reader.metadata)


def _leaves(name: str, kind: Any) -> Iterator[tuple[str, Any]]:
    if str(kind).startswith("struct<"):
        for field in kind:
            yield from _leaves(f"{name}.{field.name}", field.type)
    else:
        yield name, kind


def read_row_groups(
    source: Source, stream: Stream | None, footer: Any, groups: range, fields: list[str]
) -> Iterator[list[Column]]:
    """The fields, a batch of rows at a time."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    with _opened(stream, source) as file:
        readers: dict[tuple[str, ...], Any] = {}
        for group in groups:
            coded = _dictionary_encoded(footer.row_group(group), fields)
            if coded not in readers:
                readers[coded] = parquet.ParquetFile(
                    file, metadata=footer, read_dictionary=coded, buffer_size=_BUFFER_BYTES, pre_buffer=False
                )
            for table in readers[coded].iter_batches(_BATCH_ROWS, [group], fields, use_threads=False):
                yield [to_column(_leaf(table, field)) for field in fields]


def _dictionary_encoded(group: Any, fields: list[str]) -> tuple[str, ...]:
    """The text columns that are stored as small codes, and are best read as such."""
    chunks = (group.column(index) for index in range(group.num_columns))
    return tuple(
        chunk.path_in_schema
        for chunk in chunks
        if chunk.path_in_schema in fields
        and chunk.physical_type == "BYTE_ARRAY"
        and chunk.has_dictionary_page
        # A writer whose dictionary grew too large stores the rest plainly, which pyarrow would have to hash.
        and chunk.total_uncompressed_size < 4 * group.num_rows + (1 << 20)
    )


def _leaf(table: Any, name: str) -> Any:
    columns = dict(zip(table.schema.names, table.columns, strict=True))
    while name not in columns:
        parent = next(
            key for key, array in columns.items() if name.startswith(f"{key}.") and array.type.num_fields
        )
        struct = columns.pop(parent)
        for field, child in zip(struct.type, struct.flatten(), strict=True):
            columns.setdefault(f"{parent}.{field.name}", child)
    return columns[name]
