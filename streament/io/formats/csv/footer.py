"""What stands below a table: totals, balances, remarks and a closing fence."""

import math
import re
from collections.abc import Callable
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from ....base.messages import counted
from .evidence import Evidence, column, evidence_of, kind_of
from .sample import Dialect, Row, Sample, decide, filled

_WORDS = "tota|sum|gesamt|合计|总计|合計|balance"  # one is in every label of a total
_TOTAL = r"(?:grand |sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|合计|总计|合計)"
_BALANCE = r"(?:closing|ending|final|opening) balance"
_REMARK = r"[*(\[©†]|#+ |// |--|[^\W\d]+(?: \w+)?: "
_NAME = r"[A-Z][a-z]+(?: \w+){1,3} [A-Z][a-z]+"  # such as "Wallis and Futuna"
_CODE = r"[A-Za-z]+-?\d+"
_NO_VALUE = r"(?i)[(\[]?(?:unknown|other|none|missing|blank|empty|direct|n/?a|not \w+|un\w+ed)[)\]]?"
_FEWEST_ROWS = 1  # above a footer
_LONGEST_FOOTER = 50  # rows
_RUN_OF_REMARKS = 3
_ROUNDING = 0.01  # of a total


class Kind(Enum):
    ROW = auto()
    LIKELY_ROW = auto()
    LIKELY_FOOTER = auto()
    FOOTER = auto()


class Footer(NamedTuple):
    size: int  # in bytes
    notes: list[str]
    warnings: list[str]


class Last(NamedTuple):
    """A row near the end, and the rows around it."""

    row: Row
    above: list[Row]
    below: list[Row]
    width: int
    stands_apart: bool  # below a blank line, where the rows above have none
    is_whole: bool  # `above` is all of the table

    @property
    def label(self) -> str:
        return next(filter(None, self.row))

    @property
    def evidence(self) -> Evidence:
        return evidence_of(self.label, column(self.above, self.row.index(self.label)))

    @property
    def is_sparse(self) -> bool:
        return filled(self.row) < min(map(filled, self.above))


def _amount(cell: str) -> float | None:
    """A number with any currency and separators. A mark before exactly three digits groups thousands."""
    match = re.fullmatch(r"\D{0,4}?(\d[\d.,' ]*?)(?:[.,](\d\d?|\d{4,}))?\D{0,4}", cell)
    if match is None:
        return None
    size = float(f"{re.sub('[^0-9]', '', match[1]) or 0}.{match[2] or 0}")
    return -size if "-" in cell or "(" in cell else size


def _sums(last: Last) -> list[tuple[float, float]]:
    """Each amount of the row, with the sum of those above it."""
    amounts = [(at, amount) for at, cell in enumerate(last.row) if (amount := _amount(cell)) is not None]
    return [(amount, sum(_amount(cell) or 0 for cell in column(last.above, at))) for at, amount in amounts]


def fence(last: Last) -> Kind | None:
    return Kind.FOOTER if last.row == ["```"] else None


def one_column(last: Last) -> Kind | None:
    return Kind.ROW if last.width == 1 else None


def total(last: Last) -> Kind | None:
    """The word alone makes none: it may be a value, or start one, as in "Total Recall"."""
    label = last.label.casefold().strip("*: ")
    if not re.search(rf"\b(?:{_TOTAL}|{_BALANCE})\b(?!-)", label) or filled(last.row) == 1:
        return None
    sums = _sums(last._replace(row=["" if cell == last.label else cell for cell in last.row]))
    is_named = re.fullmatch(rf"(?:.* )?{_TOTAL}(?: \(.*\))?|{_BALANCE}.*", label)
    if last.evidence is Evidence.COMES_AGAIN:
        return Kind.LIKELY_ROW if is_named and len(set(column(last.above, 0))) > 2 else Kind.ROW
    if last.is_whole and any(above and math.isclose(it, above, abs_tol=_ROUNDING) for it, above in sums):
        return Kind.FOOTER
    if last.stands_apart or last.evidence is Evidence.NAME_OVER_DATA:
        return Kind.FOOTER if is_named or last.is_sparse else Kind.LIKELY_ROW
    if not is_named:
        return Kind.ROW
    if last.is_sparse:
        return Kind.FOOTER
    if any(abs(it) >= abs(above) > 0 for it, above in sums):
        return Kind.LIKELY_FOOTER if last.is_whole else Kind.FOOTER
    return Kind.LIKELY_ROW


def like_the_rows_above(last: Last) -> Kind | None:
    is_alike = last.evidence in (Evidence.SAME_KIND, Evidence.SAME_SHAPE, Evidence.COMES_AGAIN)
    return Kind.ROW if is_alike or not last.is_sparse or last.label[0].isdigit() else None


def remark(last: Last) -> Kind | None:
    """One field, which reads as no value of the first column does."""
    if filled(last.row) > 1 or not last.row[0]:
        return None
    if not last.stands_apart and re.fullmatch(_NO_VALUE, last.label):
        return Kind.ROW
    values = column(last.above, 0)
    is_marked = re.match(_REMARK, last.label) and not any(re.match(_REMARK, value) for value in values)
    more_words = len(last.label.split()) - max((len(value.split()) for value in values), default=0)
    is_below_data = last.evidence is Evidence.NAME_OVER_DATA
    is_unlike = more_words > 1 or (is_below_data and not kind_of(last.label))
    if is_unlike and not last.stands_apart and re.fullmatch(_CODE if is_below_data else _NAME, last.label):
        return Kind.LIKELY_ROW
    if is_marked or is_unlike or (last.stands_apart and more_words > 0):
        return Kind.FOOTER
    is_undivided = len(last.row) == 1
    if is_undivided and len(last.below) + 1 >= _RUN_OF_REMARKS:
        return Kind.LIKELY_FOOTER if more_words > 0 else Kind.LIKELY_ROW
    return Kind.LIKELY_ROW if last.stands_apart or (is_undivided and more_words > 0) else None


def fact(last: Last) -> Kind | None:
    """A label and its value below a blank line, such as "Exported,2024-01-31"."""
    if not last.stands_apart:
        return None
    is_label = last.label.endswith(":") or last.evidence is Evidence.NAME_OVER_DATA
    return Kind.FOOTER if is_label else Kind.LIKELY_ROW


RULES: list[Callable[[Last], Kind | None]] = [fence, one_column, total, like_the_rows_above, remark, fact]


def _ends_plainly(tail: bytes, delimiter: bytes, width: int) -> bool:
    """Whether the last line names no total and is full or starts with a number, as in most files."""
    text = tail.rstrip(b"\r\n")
    line = text[max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 :].lower()
    if re.search(_WORDS.encode(), line):
        return False
    if delimiter + b" " in line and (b"\n\n" in text or b"\n\r\n" in text):
        return False
    if line[:1].isdigit():
        return True
    cells = line.split(delimiter)
    is_one_field = line.startswith(b'"') and line.find(b'"', 1) == len(line) - 1
    return len(cells) >= width and all(cell.strip(b'" `') for cell in cells[:2]) and not is_one_field


def find_footer(tail: bytes, is_whole: bool, codec: str, dialect: Dialect, width: int) -> Footer | None:
    """The footer among the last bytes of a table, which may start anywhere unless they are all its rows."""
    if _ends_plainly(tail, dialect.delimiter.encode(), width):
        return None
    raw = tail.splitlines(keepends=True)[0 if is_whole else 1 :]
    if dialect.quote and not is_whole:  # start outside quotes
        quotes = list(accumulate(line.count(dialect.quote.encode()) for line in reversed(raw)))
        while quotes and quotes.pop() % 2:
            del raw[0]
    lines = [line.decode(codec, "surrogateescape") for line in raw]
    if len(lines) <= _FEWEST_ROWS:
        return None
    sample = Sample(lines, dialect)
    first, kind = _first_of_footer(sample, width, is_whole)
    if kind is Kind.ROW or _may_hide_rows(sample, first):
        return None
    example = f"{lines[sample.starts[first]].strip()!r:.50}"
    if kind is Kind.LIKELY_ROW:
        return Footer(0, [], [f"{example} near the end may be a total or a remark; it was counted as a row"])
    said = [f"left out {counted(len(sample.rows) - first, 'line')} below the table, from {example}"]
    size = sum(map(len, raw[sample.starts[first] :]))
    return Footer(size, said, []) if kind is Kind.FOOTER else Footer(size, [], said)


def _first_of_footer(sample: Sample, width: int, is_whole: bool) -> tuple[int, Kind]:
    """The highest row that starts a footer, where all below it are footer too or have one field."""
    rows, doubt = sample.rows, (0, Kind.ROW)
    gaps = sorted(gap for gap in sample.gaps if 0 < gap < len(rows))
    if len(gaps) == 1:
        rows = rows[: gaps[0]] + [_as_sentence(sample, at, gaps[0]) for at in range(gaps[0], len(rows))]
    # Only rows that lack values or name a total can be part of it.
    top = len(rows)
    while top > max(_FEWEST_ROWS, len(rows) - _LONGEST_FOOTER) and _may_be_footer(rows[top - 1], rows[0]):
        top -= 1
    for first in range(top, len(rows)):
        last = Last(rows[first], rows[:first], rows[first + 1 :], width, gaps[:1] == [first], is_whole)
        kind = decide(RULES, Kind.ROW, last).value
        if kind in (Kind.FOOTER, Kind.LIKELY_FOOTER):
            others = (last._replace(row=row, stands_apart=bool(gaps)) for row in last.below)
            if all(len(it.row) == 1 or decide(RULES, Kind.ROW, it).value is not Kind.ROW for it in others):
                return first, kind
        if kind is not Kind.ROW:
            doubt = first, Kind.LIKELY_ROW
    return doubt


def _as_sentence(sample: Sample, at: int, gap: int) -> Row:
    """A row, or its line as one field if each delimiter has a space after it, unlike those above the gap."""
    line, delimiter = sample.lines[sample.starts[at]].strip(), sample.dialect.delimiter
    is_punctuated = line.count(delimiter) == line.count(delimiter + " ")
    is_usual = delimiter + " " in sample.lines[sample.starts[gap - 1]]
    return [line] if is_punctuated and len(sample.rows[at]) > 1 and not is_usual else sample.rows[at]


def _may_hide_rows(sample: Sample, first: int) -> bool:
    """A stray quote makes one field of the rows below it."""
    delimiter, quote, _ = sample.dialect
    lines = sample.lines[sample.starts[first] :]
    return bool(quote) and any(delimiter in line and line.count(quote) % 2 for line in lines)


def _may_be_footer(row: Row, usual: Row) -> bool:
    label = next(filter(None, row)).casefold()
    return filled(row) < max(filled(usual), 2) or bool(re.search(_WORDS, label))
