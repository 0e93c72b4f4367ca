"""Times, spans of time and amounts of memory, as people write them."""

import re
from datetime import UTC, datetime, timedelta
from numbers import Integral

_SECOND = 10**9
DAY = 86_400 * _SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NANOSECONDS = {
    spelling: nanoseconds
    for nanoseconds, spellings in {
        1: "ns",
        10**3: "us µs",
        10**6: "ms",
        _SECOND: "s sec secs second seconds",
        60 * _SECOND: "m min mins minute minutes",
        3600 * _SECOND: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("b", 1000), ("ib", 1024), ("", 1024))
}
_AMOUNT = r"\s*(\d+\.?\d*|\.\d+)\s*([^\W\d]*)\s*"


def _sum_amounts(text: str, units: dict[str, int]) -> int | None:
    parts = re.findall(_AMOUNT, text.lower())
    if not parts or re.sub(_AMOUNT, "", text) or any(unit not in units for _, unit in parts):
        return None
    return sum(
        int(number.replace(".", "")) * units[unit] // 10 ** len(number.partition(".")[2])
        for number, unit in parts
    )


def parse_span(span: str | timedelta) -> int:
    """The nanoseconds in a span such as "5min", "1h30m" or a timedelta."""
    if isinstance(span, timedelta):
        nanoseconds: int | None = span // timedelta(microseconds=1) * 1000
    elif isinstance(span, str):
        # "1M" is a month to some and a million to others.
        nanoseconds = None if re.search(r"[\d.]\s*M(?![A-Za-z])", span) else _sum_amounts(span, _NANOSECONDS)
    else:
        raise TypeError(f'a span of time is text such as "5min" or a timedelta, not {span!r}')
    if nanoseconds is None:
        raise ValueError(f'{span!r} is no span of time; write it like "30s", "5min", "2h" or "1d"')
    if not 0 < nanoseconds < 2**62:
        raise ValueError(f"a span of time must be above zero and below 146 years, not {span!r}")
    return nanoseconds


def format_span(nanoseconds: int) -> str:
    unit = next(u for u in ("d", "h", "min", "s", "ms", "us", "ns") if nanoseconds % _NANOSECONDS[u] == 0)
    return f"{nanoseconds // _NANOSECONDS[unit]}{unit}"


def as_datetime(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


def parse_size(size: str | int) -> int:
    """The bytes in a size such as "64MiB" or "2GB"."""
    if isinstance(size, bool) or not isinstance(size, str | Integral):
        raise TypeError(f'a size is text such as "64MiB" or a number of bytes, not {size!r}')
    if isinstance(size, str):
        # One amount only: the parts of "1 000 000" would be added up.
        count = _sum_amounts(size, _BYTES) if re.fullmatch(_AMOUNT, size) else None
    else:
        count = int(size)
    if count is None or not 0 < count < 2**62:
        raise ValueError(f'{size!r} is no amount of memory; write it like "64MiB" or "2GB"')
    return count
