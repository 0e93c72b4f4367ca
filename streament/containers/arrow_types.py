"""The column for each Arrow type. Formats are those of the C data interface."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.array import ArrayColumn
from .._kernels.columns.arrow import Array, Field
from .._kernels.columns.arrow_text import OffsetColumn, ViewColumn
from .._kernels.columns.column import CodedColumn, Column, KeyColumn
from .._kernels.columns.number import NumberColumn, TimeColumn
from .._kernels.columns.objects import ObjectColumn

_NUMBERS = dict(zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True))  # to NumPy's type codes
_VIEW = np.dtype("V16")
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_INTERVALS = {"tiM": "i4", "tiD": "i4,i4", "tin": "i4,i4,i8"}
_MILLISECONDS_A_DAY = 86_400_000
_COPIES_PER_LOOKUP = 4  # values copied in order in the time that one is looked up


def column_of(field: Field, array: Array) -> Column:
    if field.format == "n" or not array.length:
        return CodedColumn(np.zeros(array.length, np.int8), KeyColumn())
    if field.dictionary is not None:
        if field.last_dictionary is None or not array.dictionary().shares_rows_with(
            field.last_dictionary.array
        ):
            field.last_dictionary = _Dictionary(field.dictionary, array.dictionary())
        dictionary: _Dictionary = field.last_dictionary
        return dictionary.decode(array.items(_NUMBERS[field.format]), array.nulls())
    if field.format == "+r":
        return _runs(field, array)
    column = _in_place(field, array)
    if column is None:
        return _through_python(field, array)
    validity = array.validity()
    return column if validity is None else column.with_validity(validity, array.offset)


def _in_place(field: Field, array: Array) -> ArrayColumn | None:
    format = field.format
    if field.extension == "arrow.bool8":
        return NumberColumn(array.items(np.bool_))
    if format in _NUMBERS:
        return NumberColumn(array.items(_NUMBERS[format]))
    if format in ("u", "z", "U", "Z"):
        offsets = array.items(np.int32 if format.islower() else np.int64, extra=1)
        return OffsetColumn(offsets, array.buffer(2, np.uint8, offsets[-1]), format in "uU")
    if format in ("vu", "vz"):
        sizes = array.buffer(array.buffer_count - 1, np.int64, array.buffer_count - 3).tolist()
        buffers = tuple(array.buffer(2 + index, np.uint8, size) for index, size in enumerate(sizes))
        return ViewColumn(array.items(_VIEW), buffers, format == "vu")
    if format == "b":
        return NumberColumn(array.bits(1))
    if format == "tdD":
        return TimeColumn(array.items(np.int32), "M8[D]")
    if format == "tdm":
        return TimeColumn(array.items(np.int64) // _MILLISECONDS_A_DAY, "M8[D]")
    if format.startswith("ts"):  # "tsu:" and then the zone, if there is one
        zone = format[4:]
        column = TimeColumn(array.items(np.int64), f"M8[{_UNITS[format[2]]}]", utc=bool(zone))
        column.box = _in_zone(zone) if zone else None
        return column
    if format.startswith("tD"):
        return TimeColumn(array.items(np.int64), f"m8[{_UNITS[format[2]]}]")
    if format.startswith("w:") and field.extension != "arrow.uuid":
        width = int(format[2:])
        offsets = np.arange(array.offset, array.offset + array.length + 1) * width
        return OffsetColumn(offsets, array.buffer(1, np.uint8, offsets[-1]), False)
    return None


@cache
def _in_zone(name: str) -> Callable[[Any], object]:
    """Arrow names a zone as "Asia/Tokyo" or as "+09:00"."""

    def box(time: Any) -> object:
        from zoneinfo import ZoneInfo

        zone = datetime.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)
        return time.astimezone(zone) if isinstance(time, datetime) else time

    return box


class _Dictionary:
    """The values that chunks share. They are copied only once enough rows have come to pay for it."""

    def __init__(self, field: Field, array: Array) -> None:
        self.array, self._values, self._rows = array, column_of(field, array), 0

    def decode(self, codes: NDArray[Any], nulls: NDArray[np.bool_] | None) -> Column:
        self._rows += len(codes)
        if self._rows * _COPIES_PER_LOOKUP < len(self._values):
            return _coded(np.arange(len(codes)), KeyColumn.of_rows(self._values, codes), nulls)
        if not isinstance(self._values, KeyColumn):
            self._values = KeyColumn(self._values)
        return _coded(codes, self._values, nulls)


def _coded(codes: NDArray[Any], values: KeyColumn, nulls: NDArray[np.bool_] | None) -> Column:
    signed = np.dtype(f"i{codes.itemsize}")
    codes = codes.view(signed) if len(values) <= 1 << (8 * codes.itemsize - 1) else codes.astype(np.int64)
    return CodedColumn(codes if nulls is None else np.where(nulls, -1, codes), values)


def _runs(field: Field, array: Array) -> Column:
    ends = array.child(0).items(_NUMBERS[field.children[0].format])
    rows = np.array([array.offset, array.offset + array.length - 1], ends.dtype)
    first, last = np.searchsorted(ends, rows, "right").tolist()
    values = array.child(1).slice(first, last + 1 - first)
    lengths = np.diff(
        np.minimum(ends[first : last + 1].astype(np.intp) - array.offset, array.length), prepend=0
    )
    codes = np.repeat(np.arange(len(lengths)), lengths)
    return _coded(codes, KeyColumn(column_of(field.children[1], values)), None)


def _through_python(field: Field, array: Array) -> Column:
    """A rare fixed-width type, with one Python value made for each distinct item."""
    dtype, decode = _decoder(field)
    items, nulls = array.items(dtype), array.nulls()
    present = slice(None) if nulls is None else ~nulls
    codes = np.full(array.length, -1)
    distinct, codes[present] = np.unique(items[present], return_inverse=True)
    return CodedColumn(codes, KeyColumn(ObjectColumn(map(decode, distinct.tolist()))))


def _decoder(field: Field) -> tuple[str, Callable[[Any], object]]:
    format = field.format
    if format.startswith("d:"):
        from decimal import Decimal

        _, scale, bits, *_ = map(int, [*format[2:].split(","), "128"])
        return f"V{bits // 8}", lambda raw: Decimal(f"{int.from_bytes(raw, 'little', signed=True)}e{-scale}")
    if format in ("_pli128", "_plu128"):  # Polars' own
        return "V16", lambda raw: int.from_bytes(raw, "little", signed=format == "_pli128")
    if field.extension == "arrow.uuid":
        from uuid import UUID

        return "V16", lambda raw: UUID(bytes=raw)
    if format.startswith("tt"):
        tick = 1000 ** "nums".index(format[2])
        return "i4" if format[2] in "sm" else "i8", lambda ticks: _time_of_day(ticks * tick)
    if format in _INTERVALS:
        return _INTERVALS[format], lambda parts: parts
    raise TypeError(
        f"the nested Arrow values (format {format!r}) of column {field.name!r} are not categories; "
        "pick a field inside them, flatten them, or cast them to text"
    )


def _time_of_day(nanoseconds: int) -> object:
    microseconds, rest = divmod(nanoseconds, 1000)
    time = (datetime.min + timedelta(microseconds=microseconds)).time()
    return (time, rest) if rest else time  # a time alone would join values that differ in nanoseconds
