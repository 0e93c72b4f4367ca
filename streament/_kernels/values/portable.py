"""Spells the values that have no key of their own in parts that have one."""

from datetime import time, timedelta
from enum import Enum
from typing import Any

import numpy as np

_KNOWN_BY_TEXT = ("uuid", "ipaddress", "pathlib")
_LARGEST_EXPONENT = 5000  # the ratio of Decimal("1e999999999") would never be worked out


def portable_form(value: Any) -> tuple[object, ...] | frozenset[object] | None:
    """Parts that are equal, in any process, when the values are. None if its type does not say."""
    kind = type(value)
    if isinstance(value, tuple | frozenset):
        return value
    if hasattr(value, "adjusted") and abs(value.adjusted()) > _LARGEST_EXPONENT:
        return b"\0number", hash(value)
    if hasattr(value, "as_integer_ratio"):
        return b"\0number", *map(hex, value.as_integer_ratio())
    if isinstance(value, complex):
        return b"\0complex", value.real, value.imag
    if isinstance(value, str):
        return b"\0text", value.encode("utf-8", "surrogatepass")
    if isinstance(value, Enum):
        return b"\0enum", kind.__qualname__, value.name
    if isinstance(value, time):
        seconds = 3600 * value.hour + 60 * value.minute + value.second
        offset = value.utcoffset()
        return b"\0time", offset is None, timedelta(0, seconds, value.microsecond) - (offset or timedelta())
    if kind.__module__.partition(".")[0] in _KNOWN_BY_TEXT or kind in (
        timedelta,
        np.datetime64,
        np.timedelta64,
    ):
        return b"\0named", kind.__name__.removeprefix("Pure"), str(value)
    if getattr(getattr(kind, "__dataclass_params__", None), "eq", False):
        from dataclasses import fields

        return (
            b"\0record",
            kind.__qualname__,
            *(getattr(value, it.name) for it in fields(value) if it.compare),
        )
    return None
