"""Arrow arrays, tables and streams as columns, through the PyCapsule interface."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from .._kernels.columns.arrow import Array, Field, open_arrow
from .._kernels.columns.chain import ChainColumn
from .._kernels.columns.column import CodedColumn, Column, KeyColumn
from .arrow_types import column_of
from .kinds import holds_its_arrays, no_such_column, not_one_column, repeated_column

STRUCT = "+s"


def arrow_batches(source: Any) -> Iterator[Column]:
    field, arrays = open_arrow(source)
    if field.format == STRUCT:
        raise not_one_column(f"a table with the columns {[child.name for child in field.children]}")
    return map(column_of, repeat(field), arrays)


def arrow_column(source: Any) -> Column:
    return _joined([*arrow_batches(source)])


def arrow_table_batches(source: Any, names: Sequence[Hashable]) -> Iterator[list[Column]]:
    field, arrays = open_arrow(source)
    if field.format != STRUCT:
        raise TypeError("expected a table, but got one Arrow column; pass it as {name: column}")
    known = dict(_paths(field))
    repeats = Counter(child.name for child in field.children)
    for name in names:
        if name not in known:
            raise no_such_column(name, known)
        if (count := repeats[str(name)]) > 1:
            raise repeated_column(name, count)
    batches = ([_member(field, array, known[str(name)]) for name in names] for array in arrays)
    if holds_its_arrays(type(source)):  # one batch lets every core share it
        return iter([[_joined(parts) for parts in zip(*batches, strict=True)] or [_joined(())] * len(names)])
    return batches


def _joined(parts: Sequence[Column]) -> Column:
    return parts[0] if len(parts) == 1 else ChainColumn(parts)


def _paths(struct: Field) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each name with the child positions that lead to it. A name that has dots itself comes last, to win."""
    for position, child in enumerate(struct.children):
        if child.format == STRUCT:
            yield from ((f"{child.name}.{name}", (position, *path)) for name, path in _paths(child))
    yield from ((child.name, (position,)) for position, child in enumerate(struct.children))


def _member(field: Field, array: Array, path: tuple[int, ...]) -> Column:
    """A column inside a struct, missing wherever a struct around it is."""
    absent = None
    for position in path:
        if (nulls := array.nulls()) is not None:
            absent = nulls if absent is None else absent | nulls
        field, array = field.children[position], array.child(position).slice(array.offset, array.length)
    column = column_of(field, array)
    if absent is None:
        return column
    return CodedColumn(np.where(absent, -1, np.arange(len(column))), KeyColumn(column))
