"""Which column holds times."""

import re

from ..._kernels.scanners.scanner import PADDING
from ...base.names import loosely
from ..options import ReadOptions
from .layout import Layout

# The likeliest first. They are matched without regard to case.
_TIME_NAMES = (
    "timestamp",
    "@timestamp",
    "time",
    "ts",
    "datetime",
    "date",
    "date-time",  # Exchange
    "time_iso8601",  # nginx
    "time_local",
    "__realtime_timestamp",  # journald
    r"[@_]?(ts|date|(date)?_?time|.*time_?stamp)",
)
_ANY_TIME_NAME = "|".join(_TIME_NAMES)
_SMALL_NUMBER = r"-?\d{1,7}(?:[.,]\d+)? ?(?:[nuµm]?s)?"
_STAMP = r"\d:\d\d|\d[-/.]\w+[-/.]\d|^\d{10}"


def is_time_name(name: object) -> bool:
    return re.fullmatch(_ANY_TIME_NAME, loosely(str(name))) is not None


def holds_stamps(example: object) -> bool:
    """By one of its values: a column named "time" may also hold lunch and dinner, or seconds taken."""
    return re.search(_STAMP, str(example)) is not None


def _likelihood(name: str) -> int:
    return next(at for at, pattern in enumerate(_TIME_NAMES) if re.fullmatch(pattern, loosely(name)))


def time_column(layout: Layout, options: ReadOptions) -> str | None:
    """The column that gives each row's time, unless another is named."""
    if layout.format.time_column in layout.names:
        return layout.format.time_column
    found = sorted(filter(is_time_name, layout.names), key=_likelihood)
    if len(found) > 1 and layout.format.is_text and not options.time_format:
        # One named "time" often holds durations.
        scanner = layout.scanner(found, options, strict=False)
        scanner.scan(layout.first_rows + bytes(PADDING), 0, len(layout.first_rows), True)
        for name, column in zip(found, scanner.columns, strict=True):
            if any(value and not re.fullmatch(_SMALL_NUMBER, value) for value in column):
                return name
    return found[0] if found else None
