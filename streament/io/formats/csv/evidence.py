"""Whether a row holds names or data, judged by the rows below it."""

import re
from collections import Counter
from enum import Enum, auto
from functools import cache

from .sample import Row, decide

USUAL_NAMES = {
    "id",
    "key",
    "name",
    "type",
    "kind",
    "code",
    "value",
    "label",
    "word",
    "user",
    "country",
    "date",
}
_NO_VALUE = frozenset(["", "?", "-", ".", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "\\N"])
_COLUMNS_JUDGED = 40
_COLUMNS_ENOUGH = 3  # if all of them have a name over data
_VALUES_JUDGED = 12
_TINY_TABLE = 3  # rows
_DIGITS = re.compile(r"\d+")
_KINDS = (
    r"(?P<address>\d+\.\d+\.\d+\.\d+|[\da-f]{0,4}(?::[\da-f]{0,4}){3,7})"
    r"|(?P<number>[-+(]?[$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?[%)]?)"
    r"|(?P<date>\d{1,4}[-/:](?:\d\d?|[A-Za-z]{3})\b.*)"
    r"|(?P<link>\w+://.*|/\S*|[^@\s]+@\S+\.\w+)"
    r"|(?P<flag>(?i:true|false))"
    r"|(?P<hash>(?=.*\d)[\da-fA-F-]{16,})"
)


class Evidence(Enum):
    """What a cell shows, beside the values below it."""

    NAME_OVER_DATA = auto()  # "age" over numbers
    ODD_ONE_OUT = auto()  # "user" over "u1" and "u2", or over a few values that keep coming
    SAME_KIND = auto()  # a number over numbers
    SAME_SHAPE = auto()  # "u1" over "u2"
    COMES_AGAIN = auto()  # "GET" over "GET"
    NONE = auto()


class Verdict(Enum):
    NAMES = auto()
    LIKELY_NAMES = auto()
    UNKNOWN = auto()
    DATA = auto()


@cache
def _kinds() -> re.Pattern[str]:
    """Compiled on first use, since most reads name their columns and never get here."""
    return re.compile(_KINDS)


def kind_of(cell: str) -> str | None:
    """The kind of data in a cell, or None for text."""
    match = _kinds().fullmatch(cell)
    return match.lastgroup if match else None


def column(rows: list[Row], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row) and row[position] not in _NO_VALUE]


def is_nearly_all(marks: list[str | None]) -> bool:
    """Whether four in five of these kinds or shapes are one and the same."""
    return any(mark and marks.count(mark) >= 0.8 * len(marks) for mark in marks)


def _shape(cell: str) -> str | None:
    masked, numbers = _DIGITS.subn("#", cell)
    return masked if numbers else None


def _is_year(cell: str) -> bool:
    return cell.isdecimal() and len(cell) == 4 and "1800" <= cell < "2100"


def evidence_of(cell: str, below: list[str]) -> Evidence:
    if cell in _NO_VALUE:
        return Evidence.NONE
    if _is_year(cell) and below and not any(re.fullmatch(r"\d{3,4}", value) for value in below):
        return Evidence.ODD_ONE_OUT
    kind, kinds = kind_of(cell), list(map(kind_of, below[:_VALUES_JUDGED]))
    if kind and kind in kinds:
        return Evidence.SAME_KIND
    if cell in below:
        is_only_repeat = len(set(below)) == len(below) > _VALUES_JUDGED
        return Evidence.NONE if is_only_repeat else Evidence.COMES_AGAIN
    if is_nearly_all(kinds):
        return Evidence.NAME_OVER_DATA
    shapes = list(map(_shape, below[:_VALUES_JUDGED]))
    if _shape(cell) and _shape(cell) in shapes:
        return Evidence.SAME_SHAPE
    has_few_values = 0 < len(set(below)) <= len(below) / 4
    return Evidence.ODD_ONE_OUT if has_few_values or is_nearly_all(shapes) else Evidence.NONE


def counts_up(cells: Row) -> bool:
    return cells[0][:9].isdecimal() and cells == [str(int(cells[0][:9]) + at) for at in range(len(cells))]


def numbered_columns(row: Row, below: list[Row], found: Counter[Evidence]) -> Verdict | None:
    numbers = row if row[0].isdigit() else row[1:]
    is_numbered = len(numbers) > 2 and numbers[0] in ("0", "1") and counts_up(numbers)
    is_alone = below and not counts_up(below[0])
    beside_index = row == ["", "0", "1"]  # as pandas writes it
    return Verdict.LIKELY_NAMES if (is_numbered and is_alone) or beside_index else None


def years_in_order(row: Row, below: list[Row], found: Counter[Evidence]) -> Verdict | None:
    years = list(filter(_is_year, row))
    if len(years) < 2 or years not in (sorted(set(years)), sorted(set(years), reverse=True)):
        return None
    values = [value for year in years for value in column(below[:_VALUES_JUDGED], row.index(year))]
    # A few amounts look like years.
    return Verdict.NAMES if sum(map(_is_year, values)) <= len(values) / 3 else None


def lone_row_of_data(row: Row, below: list[Row], found: Counter[Evidence]) -> Verdict | None:
    return Verdict.DATA if below.count(row) == len(below) and any(map(kind_of, row)) else None


def frequent_row(row: Row, below: list[Row], found: Counter[Evidence]) -> Verdict | None:
    """Files that were joined repeat their header too, but seldom."""
    is_frequent = below.count(row) > max(1, len(below) / 5)
    return Verdict.DATA if is_frequent and not found[Evidence.NAME_OVER_DATA] else None


def data_over_data(row: Row, below: list[Row], found: Counter[Evidence]) -> Verdict | None:
    return Verdict.DATA if found[Evidence.SAME_KIND] > found[Evidence.NAME_OVER_DATA] else None


def most_columns(row: Row, below: list[Row], found: Counter[Evidence]) -> Verdict | None:
    unlike = found[Evidence.NAME_OVER_DATA] + found[Evidence.ODD_ONE_OUT]
    alike = found[Evidence.SAME_KIND] + found[Evidence.SAME_SHAPE] + found[Evidence.COMES_AGAIN]
    if found[Evidence.NAME_OVER_DATA] and unlike >= alike:
        return Verdict.NAMES
    if unlike > alike:
        return Verdict.LIKELY_NAMES
    # One word may come again by chance, in a tiny table or among words that usually name columns.
    has_usual_names = sum(cell.lower() in USUAL_NAMES for cell in set(row)) > len(row) / 2
    is_chance = alike == 1 and not any(map(_shape, row)) and (len(below) <= _TINY_TABLE or has_usual_names)
    return Verdict.DATA if alike and not is_chance else None


RULES = [numbered_columns, years_in_order, lone_row_of_data, frequent_row, data_over_data, most_columns]


def judge(rows: list[Row]) -> Verdict:
    """What the first of these rows holds."""
    row, *below = rows
    others = [other for other in below if other != row]
    found: Counter[Evidence] = Counter()
    for at, cell in enumerate(row[:_COLUMNS_JUDGED]):
        found[evidence_of(cell, column(others, at))] += 1
        if found[Evidence.NAME_OVER_DATA] == found.total() == _COLUMNS_ENOUGH:
            break
    return decide(RULES, Verdict.UNKNOWN, row, below, found).value


def has_names(rows: list[Row]) -> bool:
    return judge(rows) in (Verdict.NAMES, Verdict.LIKELY_NAMES)
