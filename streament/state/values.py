"""Python values as JSON: column names, classes, and the values that a key does not hold by itself."""

import ipaddress
import math
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from ..containers.kinds import is_a
from .snapshot import require

_DEEPEST = 64
_FRACTION_BITS = 1 << 14  # reducing a fraction takes quadratic time
_COLLIDING_PAIRS = 1 << 22


class _Form(NamedTuple):
    """A value is saved as [name, *parts(value)], and the parts are values in their turn."""

    name: str
    parts: Callable[[Any], Any]
    build: Callable[..., Any]


def _as_text(name: str, parse: Callable[[str], Any], show: Callable[[Any], str] = str) -> _Form:
    def build(text: object) -> Any:
        if not isinstance(text, str):
            raise TypeError(f"{name} needs text")
        return parse(text)

    return _Form(name, lambda value: [show(value)], build)


def _fraction(numerator: int, denominator: int) -> Fraction:
    bits = max(int.bit_length(numerator), int.bit_length(denominator))
    require(bits <= _FRACTION_BITS, f"a fraction has more than {_FRACTION_BITS:,} bits")
    return Fraction(numerator, denominator)


def _numpy_time(kind: Any) -> _Form:
    def build(ticks: int, unit: str, step: int) -> Any:
        require(type(ticks) is int and step > 0, "a NumPy time is malformed")
        return kind(ticks, (unit, step))

    return _Form(
        kind.__name__, lambda value: [int(value.astype(np.int64)), *np.datetime_data(value.dtype)], build
    )


def _distinguishable(values: Any) -> Any:
    """Python's hashes of numbers can be made to collide, and each colliding pair costs a comparison."""
    if len(values) ** 2 > _COLLIDING_PAIRS:
        pairs = sum(count * (count - 1) // 2 for count in Counter(map(hash, values)).values())
        require(pairs <= _COLLIDING_PAIRS + 16 * len(values), "thousands of values have the same hash")
    return values


_FORMS: dict[type, _Form] = {
    tuple: _Form("tuple", iter, lambda *items: items),
    frozenset: _Form("frozenset", _distinguishable, lambda *items: frozenset(_distinguishable(items))),
    int: _as_text("int", lambda text: int(text, 16), lambda number: int.__format__(number, "x")),
    float: _as_text("float", float, float.__repr__),
    complex: _Form("complex", lambda number: [number.real, number.imag], complex),
    str: _as_text(
        "str",
        lambda text: bytes.fromhex(text).decode("utf-8", "surrogatepass"),
        lambda text: text.encode("utf-8", "surrogatepass").hex(),
    ),
    bytes: _as_text("bytes", bytes.fromhex, bytes.hex),
    Decimal: _as_text("decimal", Decimal),
    Fraction: _Form(
        "fraction", lambda number: _fraction(*number.as_integer_ratio()).as_integer_ratio(), _fraction
    ),
    UUID: _as_text("uuid", UUID),
    timedelta: _Form("timedelta", lambda span: [span.days, span.seconds, span.microseconds], timedelta),
    np.datetime64: _numpy_time(np.datetime64),
    np.timedelta64: _numpy_time(np.timedelta64),
    datetime: _as_text("datetime", datetime.fromisoformat, datetime.isoformat),
    date: _as_text("date", date.fromisoformat, date.isoformat),
    time: _as_text("time", time.fromisoformat, time.isoformat),
    PurePosixPath: _as_text("posixpath", PurePosixPath),
    PureWindowsPath: _as_text("windowspath", PureWindowsPath),
}
for _name in "IPv4Address", "IPv6Address", "IPv4Network", "IPv6Network", "IPv4Interface", "IPv6Interface":
    _FORMS[getattr(ipaddress, _name)] = _as_text(_name.lower(), getattr(ipaddress, _name))
_BUILDERS = {form.name: form.build for form in _FORMS.values()}
_BUILDERS["timestamp"] = lambda ticks, utc: import_module("pandas").Timestamp(
    int.__index__(ticks), tz="UTC" if utc else None
)


def encode_values(values: list[Any]) -> list[Any]:
    return [_encode(value, 0) for value in _distinguishable(values)]


def decode_values(items: list[Any]) -> list[Any]:
    try:
        values = [_decode(item, 0) for item in items]
        for value in values:
            hash(value)
    except (TypeError, ValueError, ArithmeticError, LookupError) as error:
        require(False, f"a value is malformed ({error!r:.100})")
    return list(_distinguishable(values))


def _is_plain(value: Any) -> bool:
    """Whether every JSON parser gives it back as it is."""
    kind = type(value)
    if kind is str:
        return bool(value.isascii() or not any("\ud800" <= character <= "\udfff" for character in value))
    if kind is int:
        return bool(abs(value) <= 2**53)
    return value is None or kind is bool or (kind is float and math.isfinite(value))


def _encode(value: Any, depth: int) -> Any:
    if _is_plain(value):
        return value
    require(depth < _DEEPEST, f"a value is nested more than {_DEEPEST} deep")
    if form := _FORMS.get(type(value)):
        return [form.name, *[_encode(part, depth + 1) for part in form.parts(value)]]
    if isinstance(value, np.generic) and not isinstance(plain := value.item(), np.generic):
        return _encode(plain, depth)
    if is_a(value, "pandas", "Timestamp") and value.nanosecond:
        return ["timestamp", _encode(value.value, depth + 1), value.tz is not None]
    # A named tuple, say, is saved as the built-in value that a dict would take for it.
    for form in filter(None, map(_FORMS.get, type(value).__mro__)):
        plain = form.build(*form.parts(value))
        if plain == value and hash(plain) == hash(value):
            return _encode(plain, depth)
    raise TypeError(
        f"a value of type {type(value).__qualname__} cannot be saved: {value!r:.80}. "
        "Count it as text or a tuple (a profile can with convert=), or use pickle"
    )


def _decode(item: Any, depth: int) -> Any:
    if type(item) is not list:
        return item
    require(depth < _DEEPEST, "it is nested too deeply")
    return _BUILDERS[item[0]](*[_decode(part, depth + 1) for part in item[1:]])
