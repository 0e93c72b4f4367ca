"""The third step: whether the table has a header, what stands below it, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import filterfalse
from typing import NamedTuple

from ....base.names import loosely, unique_names
from .evidence import USUAL_NAMES, Verdict, column, counts_up, judge, kind_of
from .sample import Decision, Row, Sample, decide, filled, names_all, used_width

_ID_NAME = r"(?i:(?:.*[_. ])?(?:id|key|no|nr|n|index|row))|.*[a-z]I[dD]"
_UNIT = (
    r"(?:[nuµμmcdhkMG]?(?:[mgslLAVWJNKB]|Pa|Hz|Wh|mol|bar)|[%‰$€£hC]|°.?|dB|USD|EUR|GBP|CHF|ft|lbs?|mph|rpm|pp[mb]"
    r"|(?i:deg(?:rees?)?_?[CF]?|(?:sec|second|min|minute|hour|day|year|meter|metre)s?|percent))(?:[²³]|\^?-?\d)?"
)


class Header(Enum):
    NONE = auto()
    NAMES = auto()
    ROW_NAMES = auto()  # one name short, since the first field of each row is its name
    LIKELY_ROW_NAMES = auto()


class Top(NamedTuple):
    """The table from its first row on, and what is known about its names."""

    sample: Sample
    start: int
    rows: list[Row]
    has_header: bool | None
    names: list[str] | None
    wanted: Sequence[str]
    follows_headerless: bool


def _is_one_name_short(rows: list[Row]) -> bool:
    names, *below = rows
    if any(len(row) != len(names) + 1 for row in below) or not any(row[-1] for row in below):
        return False
    return all(names) and len({row[0] for row in below}) == len(below)


def row_names_of_r(sample: Sample, start: int) -> bool:
    """R's write.table quotes the names of columns and of rows, and has no name above the latter."""
    rows = sample.rows[start:]
    if not _is_one_name_short(rows):
        return False
    header, line = (sample.lines[at] for at in sample.starts[start : start + 2])
    # A program that quotes every field may just as well have left out the last name.
    is_id = line.count('"') >= 2 * len(rows[1]) and re.fullmatch(_ID_NAME, rows[0][0])
    is_title = len(rows[0]) == 1 and not counts_up(column(rows[1:], 0))
    return header.count('"') == 2 * len(rows[0]) and line.startswith('"') and not (is_id or is_title)


def quoted_row_names(top: Top) -> Header | None:
    return Header.ROW_NAMES if row_names_of_r(top.sample, top.start) else None


def bare_row_names(top: Top) -> Header | None:
    """With commas, such rows are more likely torn. Under "id" or "name", the last name is the one missing."""
    if top.sample.dialect.delimiter not in "\t " or not _is_one_name_short(top.rows):
        return None
    names, first = top.rows[:2]
    if any(map(kind_of, names)) or re.fullmatch(_ID_NAME, names[0]):
        return None
    if kind_of(first[0]):
        return Header.LIKELY_ROW_NAMES if counts_up(column(top.rows[1:], 0)) else None
    if names[0].lower() in USUAL_NAMES or kind_of(first[1]) != "number":
        return None
    return Header.LIKELY_ROW_NAMES


def header_given(top: Top) -> Header | None:
    return Header.NAMES if top.has_header else None


def names_given(top: Top) -> Header | None:
    if not top.names:
        return None
    is_repeated = list(map(loosely, top.rows[0][: len(top.names)])) == list(map(loosely, top.names))
    is_header = top.has_header or is_repeated or judge(top.rows) is Verdict.NAMES
    return Header.NAMES if is_header else Header.NONE


def holds_names_asked_for(top: Top) -> Header | None:
    return Header.NAMES if names_all(top.rows[0], top.wanted) else None


def looks_like_data(top: Top) -> Header | None:
    verdict = judge(top.rows)
    is_data = verdict is Verdict.DATA or (verdict is Verdict.UNKNOWN and top.follows_headerless)
    return Header.NONE if is_data else None


RULES = [names_given, quoted_row_names, bare_row_names, header_given, holds_names_asked_for, looks_like_data]


def find_header(top: Top) -> Decision[Header]:
    return Decision(Header.NONE, "given") if top.has_header is False else decide(RULES, Header.NAMES, top)


def is_ruler(rows: list[Row]) -> bool:
    """Whether the first row underlines the names, as SQL clients and Markdown do, and marks no gaps."""
    line = " ".join(rows[0]) if rows else ""
    return "---" in line and not line.strip("-+: ") and not any("---" in " ".join(row) for row in rows[1:])


def words_over_numbers(rows: list[Row]) -> list[str]:
    """The words that the first row has in numeric columns, if it has no number: units, perhaps."""
    if len(rows) < 3 or not any(cell.lstrip("-")[:1].isdigit() for cell in rows[1]):
        return []
    if any(map(str.isdigit, rows[0])) or "number" in map(kind_of, rows[0]):
        return []
    if set(rows[0]) <= {"", "-"} and not any("-" in row for row in rows[1:]):
        return ["-"]  # numbers without a dimension
    kinds = [set(map(kind_of, column(rows[1:], at))) for at in range(len(rows[0]))]
    return [word for at, found in enumerate(kinds) if found == {"number"} for word in column(rows[:1], at)]


def are_units(words: list[str]) -> bool:
    units = [word for word in words if re.fullmatch(rf"-|\[.*\]|\(?{_UNIT}(?:[/ ]{_UNIT})*\)?", word)]
    return bool(units) and len(units) >= len(words) / 2


def are_letters_beside_text(words: list[str], rows: list[Row]) -> bool:
    """In "spades,A" or "shirt,m" the letter is a rank or a size, and no unit."""
    if not all(len(word) == 1 and word.isalpha() for word in words):
        return False
    texts = [cell for cell, below in zip(rows[0], rows[1], strict=False) if below and not kind_of(below)]
    return any(len(text) > 1 and "unit" not in text.lower() and not are_units([text]) for text in texts)


def are_only_names(names: Row, below: list[Row]) -> bool:
    """Whether a row of only these would be a header: they are words, and no row mixes them with values."""
    known = set(names) - {""}
    if len(set(names)) < len(names) or any(name[0].isdigit() for name in known):
        return False
    return all(known.issuperset(filter(None, row)) for row in filterfalse(known.isdisjoint, below))


def numbered_names(rows: list[Row], least: int) -> list[str]:
    usual = Counter(map(len, rows)).most_common(1)[0][0]
    width = max(used_width(row) for row in rows if len(row) <= max(usual, len(rows[0])))
    return [f"column{at + 1}" for at in range(max(width, least))]


def column_names(header: Row, below: list[Row], least: int) -> tuple[list[str], list[str]]:
    """A different name for each column, and those of them that had to be made up."""
    # A delimiter that ends every line adds no column.
    names = header[: max(least, *map(used_width, [header, *below]))] if not header[-1] else header.copy()
    if names[0].startswith("# ") and filled(names) > 1 and not names[0].startswith("# of "):
        names[0] = names[0][2:].strip()
    names[0] = names[0].removeprefix("#Fields:").strip()
    unique = unique_names(names)
    return unique, [name for name, given in zip(unique, names, strict=True) if name != given]
