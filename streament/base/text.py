"""Users' values as text that is safe in a terminal, and as strict JSON."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np

_NAMED_ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r"}
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# Format characters too, but Persian, Indic scripts and emoji are spelt with them.
_JOINERS = "\u200c\u200d"
_BARS = "▁▂▃▄▅▆▇█"


def _escape_character(character: str) -> str:
    if character in _JOINERS or unicodedata.category(character) not in _UNSAFE_CATEGORIES:
        return character
    code = ord(character)
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:  # The second range stands for bytes that were not UTF-8.
        return _NAMED_ESCAPES.get(character, f"\\x{code & 0xFF:02x}")
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def escape(text: str) -> str:
    """Spell out control characters, direction overrides and lone surrogates."""
    return text if text.isprintable() else "".join(map(_escape_character, text))


def display_width(text: str) -> int:
    """The terminal cells that escaped text takes: two for a wide character, none for a combining one."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def shorten(text: str, max_width: int) -> str:
    """Cut escaped text to max_width cells, ending in an ellipsis if anything was cut."""
    if text.isascii() and len(text) <= max_width:
        return text
    used = kept = 0
    for character in text:
        used += display_width(character)
        if used > max_width:
            return text[:kept] + "…" if max_width > 0 else ""
        if used < max_width:
            kept += 1
    return text


def printable(value: object, max_width: int | None = None) -> str:
    r"""One line of text for a value, which cannot move the cursor or reorder what follows it.

    The missing value is shown as None. Text that could be taken for it, or whose ends could not be
    seen, is quoted.

    >>> print(printable(("a\x1b[2J", None, "None", "")))
    (a\x1b[2J, None, 'None', '')
    """
    if isinstance(value, tuple):
        text = f"({', '.join(map(printable, value))})"
    elif isinstance(value, str) and (value in ("", "None") or value != value.strip(" ")):
        text = f"'{escape(value)}'"
    else:
        text = escape(str(value))
    return text if max_width is None else shorten(text, max_width)


def sparkline(values: Iterable[float | None]) -> str:
    """One bar a value, from the lowest to the highest. None and NaN are gaps.

    >>> sparkline([0, 1, None, 7])
    '▁▂ █'
    """
    levels = [math.nan if value is None else value for value in values]
    finite = [level for level in levels if math.isfinite(level)]
    low, high = min(finite, default=0), max(finite, default=0)

    def bar(level: float) -> str:
        if math.isnan(level):
            return " "
        if level <= low:
            return _BARS[0]
        if level >= high:
            return _BARS[-1]
        return _BARS[round((level - low) / (high - low) * (len(_BARS) - 1))]

    return "".join(map(bar, levels))


def to_json(obj: object, indent: int | None = None) -> str:
    """Strict JSON in ASCII, so that any parser reads it and no terminal obeys it.

    Infinity is the string "inf" and NaN is null. Times are ISO 8601, tuples are lists, named tuples are
    objects, and anything else is text, unless it has a `__json__` method that says otherwise.

    >>> to_json({"kl": math.inf, "top": ("a", None)})
    '{"kl": "inf", "top": ["a", null]}'
    """
    import json

    return json.dumps(_json_ready(obj), indent=indent, allow_nan=False)


def _json_ready(obj: object) -> object:
    if isinstance(obj, np.number | np.bool_) and not isinstance(obj, np.timedelta64):
        obj = float(obj) if isinstance(obj, np.floating) else obj.item()
    if obj is None or isinstance(obj, int):
        return obj
    if isinstance(obj, float):
        if math.isnan(obj):
            return None
        return float(obj) if math.isfinite(obj) else str(float(obj))
    if hasattr(obj, "__json__"):
        return _json_ready(obj.__json__())
    if isinstance(obj, tuple) and hasattr(obj, "_asdict"):
        return _json_ready(obj._asdict())
    if isinstance(obj, Mapping):
        return _json_object(obj)
    if isinstance(obj, list | tuple | np.ndarray):
        return [_json_ready(item) for item in obj]
    if isinstance(obj, datetime.date | datetime.time):
        return obj.isoformat()
    if isinstance(obj, bytes):
        return obj.decode(errors="backslashreplace")
    return re.sub("[\ud800-\udfff]", lambda match: _escape_character(match[0]), str(obj))


def _json_object(mapping: Mapping[object, object]) -> dict[object, object]:
    ready = {
        _json_ready(key if isinstance(key, str) else printable(key)): _json_ready(item)
        for key, item in mapping.items()
    }
    if len(ready) < len(mapping):  # Keys such as 1 and "1" met, and neither may be lost.
        return {ascii(key): _json_ready(item) for key, item in mapping.items()}
    return ready
