"""Parquet, a row group at a time, through pyarrow."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ..._kernels.columns.column import KeyColumn
from ...containers import to_column
from ...errors import DataError, import_extra
from ..rows.selection import Batch, Selection
from ..rows.statistics import Tally
from ..sources.files import LocalFile
from ..sources.streams import Stream
from .layout import Layout

if TYPE_CHECKING:
    from ..parallel.ranges import Part

_BATCH_ROWS = 1 << 17
_BUFFER_BYTES = 1 << 20


@contextlib.contextmanager
def _opened(part_stream: Stream | None, source: Any) -> Iterator[Any]:
    """Something that pyarrow can seek in. Its complaints about the content become DataError."""
    arrow = import_extra("pyarrow", "parquet")
    try:
        if part_stream is not None and (source.size is None or part_stream.compressed or part_stream.ended):
            part_stream.peek(1 << 62)  # the index is at the end
            yield arrow.BufferReader(part_stream.head)
        else:
            with arrow.OSFile(source.path) if isinstance(source, LocalFile) else source.open() as file:
                yield file
    except (arrow.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise DataError(f"{source.name} is not a whole, valid Parquet file: {error}") from error


def describe(layout: Layout, stream: Stream) -> None:
    """Fill in the columns. A field of a struct is named with dots."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    with _opened(stream, stream.source) as file:
        reader = parquet.ParquetFile(file)
        layout.footer, layout.row_groups = reader.metadata, reader.metadata.num_row_groups
        for field in reader.schema_arrow:
            _add_leaves(layout, field.name, field.type)


def _add_leaves(layout: Layout, name: str, kind: Any) -> None:
    if str(kind).startswith("struct<"):
        for field in kind:
            _add_leaves(layout, f"{name}.{field.name}", field.type)
    elif kind.num_fields:
        layout.notes.append(f"{name!r} holds lists or maps, which are no categories, and was left out")
    else:
        layout.names.append(name)


def batches(
    part: "Part", selection: Selection, tally: Tally, advance: Callable[[int], None]
) -> Iterator[Batch]:
    parquet = import_extra("pyarrow.parquet", "parquet")
    layout, source = part.layout, part.source
    assert layout is not None
    selection.bind(layout, source.name)
    fields, markers = selection.fields, selection.cleaner.markers
    tally.seen = selection.named_among([True] * len(fields))
    with _opened(part.stream, source) as file:
        readers: dict[tuple[str, ...], Any] = {}
        above = sum(
            layout.footer.row_group(group).num_rows for group in range(part.span[0] if part.span else 0)
        )
        for group in range(*part.span or (0, layout.row_groups)):
            coded = _dictionary_encoded(layout.footer.row_group(group), fields)
            if coded not in readers:
                readers[coded] = parquet.ParquetFile(
                    file,
                    metadata=layout.footer,
                    read_dictionary=coded,
                    buffer_size=_BUFFER_BYTES,
                    pre_buffer=False,
                )
            for table in readers[coded].iter_batches(_BATCH_ROWS, [group], fields, use_threads=False):
                columns = [to_column(_leaf(table, field)) for field in fields]
                if markers is not None:
                    columns = copies = [KeyColumn(column) for column in columns]  # type: ignore[assignment]
                    for column in copies:
                        markers.blank_out(column)
                first = above + tally.rows + 1
                yield selection.apply(columns, table.num_rows, tally, lambda row: f"row {first + row:,}")  # noqa: B023
                advance(0)
            advance((source.size or 0) // layout.row_groups)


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
