"""Tables and records as batches of columns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from .._kernels.columns.column import Column
from .._kernels.columns.objects import ObjectColumn
from .._kernels.columns.records import gather_fields
from ..base.names import find_name
from .chunk import Chunk
from .from_arrow import arrow_table_batches
from .kinds import is_a, no_such_column, repeated_column, speaks_arrow
from .sequences import BATCH_ROWS, column_batches, to_column


def table_batches(table: Any, names: Sequence[Hashable]) -> Iterator[list[Column]]:
    """The named columns of a table or of an iterable of records, in batches of equal length.

    If an iterator raises, the whole rows that it gave before are yielded first.
    """
    if type(table) is list:
        return _record_batches(iter(table), tuple(names))
    if isinstance(table, Chunk):
        return iter(([table[name] for name in names],))  # type: ignore[index]
    if (columns := _pick_columns(table, names)) is not None:
        return _column_table_batches(columns, names)
    if is_a(table, "polars", "LazyFrame"):
        raise TypeError("a LazyFrame holds no rows yet; pass frame.collect() or frame.collect_batches()")
    if type(table).__module__.startswith("polars.") and isinstance(table, Iterator):  # of frames
        return chain.from_iterable(table_batches(frame, names) for frame in table)
    if speaks_arrow(type(table)) and not is_a(table, "pandas", "Series"):
        return arrow_table_batches(table, names)
    if _is_cursor(table):
        return _cursor_batches(table, tuple(names))
    if isinstance(table, str | bytes) or not isinstance(table, Iterable):
        raise TypeError(
            f"expected a table or an iterable of records, but got {type(table).__name__}; "
            "use add() for one record and scan() for a file"
        )
    return _record_batches(iter(table), tuple(names))


def column_names(table: Any) -> list[Hashable] | None:
    """The names of a table's columns. None for anything else, such as a list or a dict of names."""
    kind = type(table)
    if kind is list or kind is tuple:
        return None
    if isinstance(table, Mapping):
        return list(table) if any(map(_is_column, table.values())) else None
    if isinstance(table, np.ndarray):
        return list(range(table.shape[1])) if table.ndim == 2 else list(table.dtype.names or ()) or None
    if hasattr(kind, "schema") and hasattr(table.schema, "field"):  # pyarrow's `columns` are the arrays
        return list(table.schema.names)
    if hasattr(kind, "columns"):
        return list(table.columns)
    return [column[0] for column in table.description] if _is_cursor(table) else None


def _is_column(value: object) -> bool:
    is_iterable = hasattr(type(value), "__iter__") or speaks_arrow(type(value))
    return is_iterable and not isinstance(value, str | bytes | Mapping)


def _is_cursor(table: object) -> bool:
    return hasattr(type(table), "fetchone") and hasattr(type(table), "execute")


def known_rows(values: Any, names: Sequence[Hashable] | None = None) -> int | None:
    """How many rows a container has (or, given names, a table), if that is known before it is read."""
    if names is not None and isinstance(values, Mapping):
        columns = _pick_columns(values, names) or ()
        return next((rows for rows in map(known_rows, columns) if rows is not None), None)
    try:
        return len(values)
    except TypeError:  # not isinstance(): a progress bar around a generator has a __len__ that fails
        return None


def _column_table_batches(columns: list[Any], names: Sequence[Hashable]) -> Iterator[list[Column]]:
    columns = [column if known_rows(column) is None else to_column(column) for column in columns]
    lengths = [len(column) for column in columns if isinstance(column, Column)]
    if len(set(lengths)) > 1:
        found = {name: len(c) for name, c in zip(names, columns, strict=True) if isinstance(c, Column)}
        raise ValueError(f"the columns differ in length: {found}")
    if len(lengths) == len(columns):
        return iter((columns,))
    return _in_step([column_batches(column) for column in columns], names)


def _pick_columns(table: Any, names: Sequence[Hashable]) -> list[Any] | None:
    """The named containers of a table that is indexed by column, or None for any other."""
    if isinstance(table, Mapping):
        _refuse_one_record(table, names)
        return _by_name(table, table, names)
    if isinstance(table, np.ndarray):
        if table.dtype.names is not None:
            return _by_name(table, table.dtype.names, names)
        if table.ndim == 2:
            by_position = table.T if is_a(table, "numpy.ma", "MaskedArray") else np.asarray(table).T
            return _by_name(by_position, range(table.shape[1]), names)
    elif is_a(table, "pandas", "DataFrame"):
        columns = _by_name(table, table.columns, names)
        for name, column in zip(names, columns, strict=True):
            if column.ndim > 1:
                raise repeated_column(name, column.shape[1])
        return columns
    elif is_a(table, "polars", "DataFrame"):
        # Exporting the frame would rechunk all of it, and give the addresses of its objects.
        existing = set(table.columns)
        return [table.get_column(name) if name in existing else _struct_field(table, name) for name in names]
    return None


def _struct_field(frame: Any, name: Hashable) -> Any:
    """The Polars Series that a dotted name leads to."""
    structs = [frame.get_column(column) for column, kind in frame.schema.items() if hasattr(kind, "fields")]
    for struct in structs:  # which grows, by those inside them
        for field in struct.struct.unnest():
            if (dotted := f"{struct.name}.{field.name}") == name:
                return field
            if hasattr(field.dtype, "fields"):
                structs.append(field.alias(dotted))
    raise no_such_column(name, frame.columns)


def _by_name(table: Any, existing: Any, names: Sequence[Hashable]) -> list[Any]:
    for name in names:
        if name not in existing:
            raise no_such_column(name, existing)
    return [table[name] for name in names]


def _refuse_one_record(table: Mapping[Any, Any], names: Sequence[Hashable]) -> None:
    for name in [name for name in names if name in table] or table:
        if not _is_column(value := table[name]):
            raise TypeError(
                f"expected a column of values for {name!r}, but got one {type(value).__name__}; "
                "use add() for a single record"
            )


def _in_step(sources: list[Iterator[Column]], names: Sequence[Hashable]) -> Iterator[list[Column]]:
    """Cut columns that come in batches of any sizes at the same rows."""
    pending: list[Column] = [ObjectColumn(())] * len(sources)
    rows = 0
    while True:
        pending = [
            rest if len(rest) else next(filter(len, source), rest)
            for rest, source in zip(pending, sources, strict=True)
        ]
        lengths = [len(column) for column in pending]
        if not any(lengths):
            return
        if not (count := min(lengths)):
            raise ValueError(
                f"the columns differ in length: {names[lengths.index(0)]!r} ended after {rows:,} rows"
            )
        yield [column.slice(0, count) for column in pending]
        pending = [column.slice(count, len(column)) for column in pending]
        rows += count


def _cursor_batches(cursor: Any, names: tuple[Hashable, ...]) -> Iterator[list[Column]]:
    """The rows of a database cursor, as PEP 249 has it."""
    rows = iter(cursor) if isinstance(cursor, Iterable) else iter(cursor.fetchone, None)
    first = next(rows, None)  # a cursor on the server's side has no description until then
    if first is None:
        return iter(())
    if type(first) in (tuple, list):
        names = _cursor_positions([column[0] for column in cursor.description], names)
    return _record_batches(chain([first], rows), names)


def _cursor_positions(described: list[str], names: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    """Columns are found by name. One such as `lower(path)` is found by its place, if no other has moved."""
    positions: list[Hashable] = []
    for name in names:
        if type(name) is int:
            positions.append(name)
        elif (count := described.count(str(name))) > 1:
            raise repeated_column(name, count)
        else:
            found = find_name(str(name), described)
            positions.append(None if found is None else described.index(found))
    if None not in positions:
        return tuple(positions)
    if len(described) == len(names) and all(found in (place, None) for place, found in enumerate(positions)):
        return tuple(range(len(names)))
    raise no_such_column(names[positions.index(None)], described)


def _record_batches(records: Iterator[object], names: tuple[Hashable, ...]) -> Iterator[list[Column]]:
    while True:
        fields: list[list[object]] = [[] for _ in names]
        try:
            count = gather_fields(records, names, fields, BATCH_ROWS)
        except BaseException:
            if whole_rows := min(map(len, fields), default=0):
                yield [ObjectColumn(values[:whole_rows]) for values in fields]
            raise
        if count:
            yield [ObjectColumn(values) for values in fields]
        if count < BATCH_ROWS:
            return
