"""Finds where a table starts, and whether its first row holds names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

Row = list[str]

_MOST_ROWS_ABOVE = 60
_COLUMNS_JUDGED = 40
_NO_VALUE = frozenset(["", "?", "-", ".", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "\\N"])
_KINDS = re.compile(
    r"(?P<year>(?:1[89]|20)\d\d)"
    r"|(?P<address>\d+\.\d+\.\d+\.\d+|[\da-f]{0,4}(?::[\da-f]{0,4}){3,7})"
    r"|(?P<number>[-+(]?[$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?[%)]?)"
    r"|(?P<date>\d{1,4}[-/:](?:\d\d?|[A-Za-z]{3})\b.*)"
    r"|(?P<link>\w+://.*|/\S*|[^@\s]+@\S+\.\w+)"
    r"|(?P<flag>(?i:true|false))"
    r"|(?P<code>(?=.*\d)[\da-fA-F-]{16,})"
)
_DIGITS = re.compile(r"\d+")


def kind_of(cell: str) -> str:
    """What sort of value this is: a kind of data, a text with its digits masked, or "" for plain words."""
    if cell.isalpha() and len(cell) not in (4, 5):
        return ""
    if match := _KINDS.fullmatch(cell):
        return str(match.lastgroup)
    masked, digits = _DIGITS.subn("#", cell)
    return masked if digits else ""


def header_evidence(first: Row, rows: Sequence[Row]) -> int:
    """Above zero if the first row is unlike the rows below it, and below zero if it is like them."""
    rows = [row for row in rows if row != first]
    numbered = _is_numbering(first) and not any(map(_is_run, rows[:3]))
    years = [cell for cell in first if len(cell) == 4 and kind_of(cell) == "year"]
    by_year = len(years) == len(set(years)) > 1 and years in (sorted(years), sorted(years, reverse=True))
    if not rows:
        return 0 if by_year else -sum(kind_of(cell).isalpha() for cell in first)
    evidence = 0
    for position, cell in enumerate(first[:_COLUMNS_JUDGED]):
        if cell not in _NO_VALUE:
            below = [row[position] for row in rows if position < len(row) and row[position] not in _NO_VALUE]
            evidence += 1 if numbered and cell.isdigit() else _column_evidence(cell, below, by_year)
            if abs(evidence) > 8:
                break
    return evidence


def _column_evidence(cell: str, below: list[str], by_year: bool) -> int:
    if not below:
        return 0
    kind, kinds = kind_of(cell), Counter(map(kind_of, below[:12]))
    if kind == "year" and not kinds["year"] and cell not in below:
        alike = any(len(value) in (3, 4) and value.isdigit() for value in below)
        if by_year or not alike:
            return 2 if by_year else 1
    if cell in below:
        return -2 if kind or len(below) > 3 else -1
    kinds["number"] += kinds.pop("year", 0)
    kind = "number" if kind == "year" else kind
    usual, count = kinds.most_common(1)[0]
    if kind and kinds[kind]:
        return -2 if kind.isalpha() else -1
    if usual and count >= 0.8 * kinds.total():
        return 3 if usual.isalpha() else 1
    # A value of a column that has few would have come again.
    return 1 if len(below) >= 8 and len(set(below)) <= len(below) / 4 else 0


def _is_numbering(row: Row) -> bool:
    """Whether the row ends in 0, 1, 2 or 1, 2, 3, as programs name columns."""
    cells = row if row[0].isdigit() else row[1:]
    return len(cells) > 2 and cells[0] in ("0", "1") and _is_run(cells)


def _is_run(cells: Row) -> bool:
    whole = all(cell.isdecimal() and len(cell) < 9 for cell in cells)
    return whole and all(int(after) == int(before) + 1 for before, after in pairwise(cells))


def filled(row: Row) -> int:
    return len(row) - row.count("")


def used_width(row: Row) -> int:
    """How many fields a row has, without the empty ones at its end."""
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


def table_start(rows: Sequence[Row]) -> int:
    """How many rows of titles, comments and blanks stand above the table. Some row must be filled."""
    present = [index for index, row in enumerate(rows) if any(row)]
    widths = sorted(used_width(rows[index]) for index in present if not _is_comment(rows[index]))
    width = widths[len(widths) * 3 // 4] if widths else 1
    start = present[0]
    for index, following in pairwise(present[:_MOST_ROWS_ABOVE]):
        row = rows[index]
        if _is_comment(row) and widths:
            if _is_comment(rows[following]) or filled(row) < width or _evidence_at(rows, following) > 0:
                continue
            if row[0].startswith("# ") and _evidence_at(rows, index) <= 0 <= _evidence_at(rows, following):
                continue
            return index
        if filled(row) == width or 2 * filled(row) > width + 1:
            break
    else:
        index = present[:_MOST_ROWS_ABOVE][-1]
    above = [at for at in present if at < index and not _is_comment(rows[at])]
    if not above:
        return index
    start = above[0]
    return index if _are_titles(rows, above, index) else start


def _are_titles(rows: Sequence[Row], above: list[int], start: int) -> bool:
    """Whether the sparse rows above a full one are no part of the table."""
    if all(used_width(rows[index]) == 1 and len(rows[index]) < len(rows[start]) for index in above):
        return True
    evidence = _evidence_at(rows, start)
    set_apart = not any(rows[start - 1])
    return evidence > 0 or (evidence == 0 and (set_apart or all(used_width(rows[at]) == 1 for at in above)))


def _evidence_at(rows: Sequence[Row], index: int) -> int:
    return header_evidence(rows[index], [row for row in rows[index + 1 :] if any(row)])


def _is_comment(row: Row) -> bool:
    # A first column may be named "#", or "# of items".
    return row[0].startswith(("#", "//")) and (row[0] != "#" or filled(row) == 1)
