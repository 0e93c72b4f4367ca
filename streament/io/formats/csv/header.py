"""Finds where a table starts, and whether its first row holds names."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import groupby, pairwise

Row = list[str]

_MOST_ROWS_ABOVE = 60
_COLUMNS_JUDGED = 40
_NO_VALUE = frozenset(["", "?", "-", ".", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "\\N"])
_KINDS = (
    r"(?P<year>(?:1[89]|20)\d\d)"
    r"|(?P<address>\d+\.\d+\.\d+\.\d+|[\da-f]{0,4}(?::[\da-f]{0,4}){3,7})"
    r"|(?P<number>[-+(]?[$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?[%)]?)"
    r"|(?P<date>\d{1,4}[-/:](?:\d\d?|[A-Za-z]{3})\b.*)"
    r"|(?P<link>\w+://.*|/\S*|[^@\s]+@\S+\.\w+)"
    r"|(?P<flag>(?i:true|false))"
    r"|(?P<code>(?=.*\d)[\da-fA-F-]{16,})"
)
_DIGITS = re.compile(r"\d+")


@cache
def _kinds() -> re.Pattern[str]:
    """Compiled on first use, since most reads name their columns and never get here."""
    return re.compile(_KINDS)


def kind_of(cell: str) -> str:
    """What sort of value this is: a kind of data, a text with its digits masked, or "" for plain words."""
    if cell.isalpha() and len(cell) not in (4, 5):
        return ""
    if match := _kinds().fullmatch(cell):
        return str(match.lastgroup)
    masked, digits = _DIGITS.subn("#", cell)
    return masked if digits else ""


def header_evidence(first: Row, rows: Sequence[Row]) -> int:
    """Above zero if the first row is unlike the rows below it, and below zero if it is like them.

    Above 2 means at least words over numbers, or the like.
    """
    others = [row for row in rows if row != first]
    # Files joined by cat repeat their header, but seldom.
    repeats = len(rows) - len(others)
    common = repeats > 1 and (5 * repeats > len(rows) or rows[0] == first)
    numbered = _is_numbering(first) and not any(map(_is_run, others[:3]))
    numbered |= first == ["", "0", "1"] and all(row[0] for row in others)  # beside the index of pandas
    years = [cell for cell in first if len(cell) == 4 and kind_of(cell) == "year"]
    by_year = len(years) == len(set(years)) > 1 and years in (sorted(years), sorted(years, reverse=True))
    if not others:
        return 0 if by_year else -common - sum(kind_of(cell).isalpha() for cell in first)
    votes: list[int] = []
    for position, cell in enumerate(first[:_COLUMNS_JUDGED]):
        if cell not in _NO_VALUE and abs(sum(votes)) <= 8:
            below = [
                row[position] for row in others if position < len(row) and row[position] not in _NO_VALUE
            ]
            votes.append(1 if numbered and cell.isdigit() else _vote(cell, below, by_year))
    if common and 3 not in votes:
        return -2
    if sum(votes) == -1 and len(rows) <= 3 and not any(map(kind_of, first)):  # one word, in a tiny table
        return 0
    return sum(votes) or -(-2 in votes)


def _vote(cell: str, below: list[str], by_year: bool) -> int:
    if not below:
        return 0
    kind, kinds = kind_of(cell), Counter(map(kind_of, below[:12]))
    if kind == "year" and cell not in below:
        if by_year and 3 * kinds["year"] < kinds.total():  # a few amounts look like years
            return 2
        if not kinds["year"] and not any(len(value) in (3, 4) and value.isdigit() for value in below):
            return 1
    if cell in below:
        return -2 if kind or len(below) > 3 else -1
    kinds["number"] += kinds.pop("year", 0)
    kind = "number" if kind == "year" else kind
    if kind and kinds[kind]:
        return -2 if kind.isalpha() else -1
    usual = max(kinds, key=kinds.__getitem__)
    if usual and kinds[usual] >= 0.8 * kinds.total():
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


def longest_run(rows: Sequence[Row]) -> list[Row]:
    """The most rows in succession that have one number of fields, above one."""
    return max((list(run) for width, run in groupby(rows, len) if width > 1), key=len, default=[])


def table_start(rows: Sequence[Row]) -> int:
    """How many rows of titles, comments and blanks stand above the table. Some row must be filled."""
    present = [index for index, row in enumerate(rows) if any(row)]
    widths = sorted(used_width(rows[index]) for index in present if not _is_comment(rows[index]))
    width = widths[len(widths) * 3 // 4] if widths else 1
    if len(rows[present[0]]) < len(rows[present[-1]]) or len(present) < len(rows):
        run = longest_run([rows[index] for index in present])
        width = max(width, used_width(run[0])) if len(run) > 2 else width
        if (below_facts := _below_facts(rows, present)) is not None:
            return below_facts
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
    return index if not above or _are_titles(rows, above, index) else above[0]


def _below_facts(rows: Sequence[Row], present: list[int]) -> int | None:
    """A plain header below a gap, where the lines above, such as "Exported,2024-01-31", are no table."""
    top = rows[present[0]]
    for count, index in enumerate(present[:_MOST_ROWS_ABOVE]):
        row = rows[index]
        if not count or any(rows[index - 1]) or filled(row) < 2:
            continue
        below = [rows[at] for at in present[count + 1 :]]
        wider = len(below) > 1 and all(len(rows[at]) < len(row) for at in present[:count])
        if wider and len(below[0]) == len(row) and _evidence_at(rows, index) > 0:
            return index
        if not _holds_data(row):
            facts = [rows[at] for at in present[1:count]]
            no_table = len(top) < len(row) or _holds_data(top) or (facts and header_evidence(top, facts) <= 0)
            if no_table and len(present) - count > 2 and _evidence_at(rows, index) > 2:
                return index
    return None


def _holds_data(row: Row) -> bool:
    return any(kind_of(cell).isalpha() for cell in row)


def _are_titles(rows: Sequence[Row], above: list[int], start: int) -> bool:
    """Whether the sparse rows above a full one are no part of the table."""
    if all(used_width(rows[index]) == 1 and len(rows[index]) < len(rows[start]) for index in above):
        return True
    # One row that is wider than all the others is a fault, and no header.
    if all(len(row) < len(rows[start]) for row in rows[start + 1 :]) and len(rows[above[0]]) < len(
        rows[start]
    ):
        return False
    evidence = _evidence_at(rows, start)
    set_apart = not any(rows[start - 1])
    return evidence > 0 or (evidence == 0 and (set_apart or all(used_width(rows[at]) == 1 for at in above)))


def _evidence_at(rows: Sequence[Row], index: int) -> int:
    return header_evidence(rows[index], [row for row in rows[index + 1 :] if any(row)])


def _is_comment(row: Row) -> bool:
    # A first column may be named "#", or "# of items".
    return row[0].startswith(("#", "//")) and (row[0] != "#" or filled(row) == 1)
