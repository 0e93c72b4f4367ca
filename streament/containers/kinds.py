"""Telling containers apart without importing their libraries."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..errors import ColumnError


def is_a(value: object, module: str, *classes: str) -> bool:
    kind: Any = type(value)
    return descends_from(kind, module, *classes)


@lru_cache(1024)
def descends_from(kind: type, module: str, *classes: str) -> bool:
    """Whether a class is one of these. It cannot be if their module was never imported."""
    library = sys.modules.get(module)
    return library is not None and any(issubclass(kind, getattr(library, name, ())) for name in classes)


def speaks_arrow(kind: type) -> bool:
    return hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")


def holds_its_arrays(kind: type) -> bool:
    """Whether an Arrow source is all in memory. A length does not tell: a DuckDB query has one."""
    return (
        hasattr(kind, "__arrow_c_array__")
        or descends_from(kind, "pyarrow", "Table", "ChunkedArray")
        or descends_from(kind, "polars", "DataFrame")
    )


def not_one_column(what: str) -> TypeError:
    return TypeError(
        f"expected one column of values, but got {what}; pick a column, or count several with a Profile"
    )


def no_such_column(name: object, existing: Iterable[object]) -> ColumnError:
    return ColumnError(f"the table has no column {name!r}; it has {list(existing)}")


def repeated_column(name: object, count: int) -> ValueError:
    return ValueError(f"the table has {count} columns named {name!r}; rename them")
