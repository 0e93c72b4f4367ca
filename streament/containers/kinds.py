"""Telling containers apart without importing their libraries."""

import sys
from collections.abc import Iterable
from typing import Any

from ..errors import ColumnError


def is_a(value: object, module: str, *classes: str) -> bool:
    """Whether the value is of one of these classes. It cannot be if their module was never imported."""
    library = sys.modules.get(module)
    return library is not None and any(isinstance(value, getattr(library, name, ())) for name in classes)


def speaks_arrow(value: Any) -> bool:
    return hasattr(type(value), "__arrow_c_stream__") or hasattr(type(value), "__arrow_c_array__")


def not_one_column(what: str) -> TypeError:
    return TypeError(
        f"expected one column of values, but got {what}; pick a column, or count several with a Profile"
    )


def no_such_column(name: object, existing: Iterable[object]) -> ColumnError:
    return ColumnError(f"the table has no column {name!r}; it has {list(existing)}")
