"""What every step of detection works with: the first rows as one dialect reads them, and ordered rules."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import filterfalse, groupby
from typing import Any, Generic, NamedTuple, TypeVar

from ....base.names import loosely

Row = list[str]
T = TypeVar("T")


class Decision(NamedTuple, Generic[T]):
    value: T
    reason: str  # the name of the rule that decided


def decide(rules: Sequence[Callable[..., T | None]], default: T, *facts: object) -> Decision[T]:
    """The answer of the first rule that has one."""
    for rule in rules:
        if (value := rule(*facts)) is not None:
            return Decision(value, rule.__name__)
    return Decision(default, "default")


class Dialect(NamedTuple):
    delimiter: str
    quote: str  # "" for none
    escape: str  # "" for none

    def reader(self, lines: list[str], strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.delimiter != " ",
            strict=strict,
        )


class Sample:
    """The rows of some lines that are not blank. Row i takes up `lines[starts[i] : ends[i]]`."""

    def __init__(self, lines: list[str], dialect: Dialect) -> None:
        self.lines, self.text, self.dialect = lines, "".join(lines), dialect
        self.rows: list[Row] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.gaps: set[int] = set()  # the rows that follow a blank one
        reader, start = dialect.reader(lines), 0
        with suppress(csv.Error):  # an overlong field ends the sample
            for fields in reader:
                row = list(map(str.strip, fields))
                if any(row):
                    self.rows.append(row)
                    self.starts.append(start)
                    self.ends.append(reader.line_num)
                else:
                    self.gaps.add(len(self.rows))
                start = reader.line_num
        if not start:
            self.rows, self.starts, self.ends = [lines[0].strip().split(dialect.delimiter)], [0], [1]

    @cached_property
    def records(self) -> list[Row]:
        return list(filterfalse(is_comment, self.rows)) or self.rows

    @cached_property
    def width(self) -> int:
        """The usual number of fields, among the rows that have several."""
        counts = Counter(map(len, self.records))
        return max(counts.keys() - {1}, key=lambda width: (counts[width], width), default=1)

    @cached_property
    def evenness(self) -> float:
        """The share of rows that have that number."""
        return list(map(len, self.records)).count(self.width) / len(self.records) if self.width > 1 else 0


def without_filler(text: bytes) -> bytes:
    """The lines as the scanners see them, without zeros and byte-order marks at their start."""
    if b"\0" in text or (not text.isascii() and codecs.BOM_UTF8 in text):
        return re.sub(rb"(?<![^\r\n])(?:\0++|\xef\xbb\xbf)++", b"", text)
    return text


def is_comment(row: Row) -> bool:
    # A first column may be named "#".
    return row[0].startswith(("#", "//", "```")) and (row[0] != "#" or filled(row) == 1)


def filled(row: Row) -> int:
    return len(row) - row.count("")


def used_width(row: Row) -> int:
    """How many fields a row has, without the empty ones at its end."""
    width = len(row)
    while not row[width - 1]:
        width -= 1
    return width


def longest_run(rows: Sequence[Row]) -> list[Row]:
    """The most rows in succession that have one number of fields, above one."""
    return max((list(run) for width, run in groupby(rows, len) if width > 1), key=len, default=[])


def names_all(row: Row, wanted: Sequence[str]) -> bool:
    """Whether names were asked for, and the row holds them all."""
    return bool(wanted) and (set(wanted) <= set(row) or set(map(loosely, wanted)) <= set(map(loosely, row)))
