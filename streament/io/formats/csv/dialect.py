"""Tells a table's delimiter and quoting from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ....base.names import loosely
from ...options import ReadOptions
from .header import Row, header_evidence, kind_of, longest_run

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "pipes"}  # the earlier wins a tie
OFTEN_UNQUOTED = "\t|"  # whoever writes these may never have heard of quoting
NO_DELIMITER = "\x1f"  # for a file of one column
_RARE_DELIMITERS = {" ": "spaces", ":": "colons", "^": "carets", "~": "tildes"}
DELIMITER_NAMES = DELIMITERS | _RARE_DELIMITERS
_STAMP_THEN_WORDS = r".{0,24}?\d\d:\d\d:\d\d(?:[.,]\d{3,9})?(?:Z|[-+][\d:]{4,5})?\]?:? +[^\s|;,]+ +[^\s|;,]"
# More than the zone and year of a long date, so the delimiter stands somewhere in a message.
_CLOCK_THEN_WORDS = r"\d:\d\d:\d\d\S*(?: +(?:[A-Z]{2,5}|(?:GMT)?[-+]?\d{4}|\(.*?\))(?!\S))*+ +\S+ +\S"
_TABLE_SUFFIX = re.compile(r"(?i)\.[ctp]sv(\.\w+)?$")


class Sample:
    """The first rows of a file as one dialect reads them."""

    def __init__(self, lines: list[str], delimiter: str, quote: str, escape: str) -> None:
        self.delimiter, self.quote, self.escape = delimiter, quote, escape
        self.rows: list[Row] = []
        self.ends: list[int] = []  # how many lines have been read after each row
        if not (escape or (quote and any(quote in line for line in lines))):
            self.rows = [list(map(str.strip, line.split(delimiter))) for line in lines]
            self.ends = list(range(1, len(lines) + 1))
            return
        reader = self._reader(lines, strict=False)
        try:
            for row in reader:
                self.rows.append(list(map(str.strip, row)) or [""])
                self.ends.append(reader.line_num)
        except csv.Error:  # an overlong field ends the sample
            if not self.rows:
                self.rows, self.ends = [list(map(str.strip, lines[0].split(delimiter)))], [1]

    def _reader(self, lines: list[str], strict: bool) -> Any:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.delimiter != " ",
            strict=strict,
        )

    def is_well_quoted(self, lines: list[str], whole: bool) -> bool:
        try:
            for _ in self._reader(lines, strict=True):
                pass
        except csv.Error as error:
            return not whole and "expected after" not in str(error)
        return True

    def fit(self) -> tuple[float, int]:
        """The share of rows that have the usual number of fields, and that number."""
        widths = Counter(len(row) for row in self.rows if row != [""] and not row[0].startswith("#"))
        total = widths.total()
        widths.pop(1, None)
        if not widths:
            return 0, 1
        width = max(widths, key=lambda width: (widths[width], width))
        return widths[width] / total, width


def best_sample(
    lines: list[str], delimiter: str | None, whole: bool, options: ReadOptions, wanted: Sequence[str]
) -> Sample:
    text = "".join(lines)
    if delimiter:
        return _with_quoting(lines, text, delimiter, whole, options)
    present = [mark for mark in DELIMITERS if mark in text and mark not in (options.quote, options.escape)]
    samples = [_with_quoting(lines, text, mark, whole, options) for mark in present]
    if samples:
        best = samples[0] if len(samples) == 1 else max(samples, key=lambda sample: _merit(sample, text))
        if not _is_one_column(best, text, options, wanted):
            return best
    # These are in too many single values to be guessed without the names asked for, or a grid of numbers.
    for mark in _RARE_DELIMITERS:
        if mark in lines[0] and not names_all([lines[0]], wanted):
            sample = _with_quoting(lines, text, mark, whole, options)
            share, width = sample.fit()
            grid = mark == " " and share == 1 and width > 2 and all(map(_is_number, sample.rows[-1]))
            if grid or (mark == " " and _has_spaced_header(sample, lines[0])):
                return sample
            if len(sample.rows[0]) >= width and names_all(sample.rows[0], wanted) and share > 0.9:
                return sample
    return _with_quoting(lines, text, NO_DELIMITER, whole, options)


def _has_spaced_header(sample: Sample, top: str) -> bool:
    """Quoted names as R writes them, or names over several columns of numbers."""
    if re.fullmatch(r'"[^"]*"(?: "[^"]*")+\s*', top):
        return True
    names, *rows = (row for row in sample.rows if any(row))
    even = len(rows) > 3 and len(names) > 3 and all(len(row) == len(names) for row in rows)
    return even and all(names) and not any(map(kind_of, names)) and header_evidence(names, rows) > 6


def _is_number(cell: str) -> bool:
    return kind_of(cell) in ("number", "year")


def _merit(sample: Sample, text: str) -> tuple[float, bool, int]:
    share, width = sample.fit()
    top = next((row for row in sample.rows if any(row) and not row[0].startswith("#")), [])
    # A delimiter that splits the first row as it does the rest has ragged rows forgiven.
    punctuation = _is_punctuation(sample.delimiter, text)
    if len(top) >= width > 1 and (share == 1 or not punctuation):
        share += 0.5
    if sample.quote and sample.quote in text:
        torn = sum(any(cell.count(sample.quote) % 2 for cell in row) for row in sample.rows)
        share -= 0.25 * torn / len(sample.rows)
    return round(share, 1), not punctuation, 1 << 30 if sample.delimiter == "\t" else width


def _is_punctuation(mark: str, text: str) -> bool:
    """Whether the mark only stands where prose or a decimal number would have it."""
    if mark == ",":
        return not re.search(r",(?! )(?:(?<!\d,)|(?!\d))|,\d++,(?!\d{3}\b)", text)
    return mark == ";" and not re.search(r";(?! )", text)


def _is_one_column(sample: Sample, text: str, options: ReadOptions, wanted: Sequence[str]) -> bool:
    """Whether the delimiter is only part of the values, under a name that lacks it."""
    if options.names:
        return len(options.names) == 1 and _is_punctuation(sample.delimiter, text)
    rows = [row for row in sample.rows if any(row) and not row[0].startswith("#")]
    if not rows or len(rows[0]) > 1:
        return False
    if names_all(rows[0], wanted):
        return True
    split = [index for index, row in enumerate(rows) if len(row) > 1]
    if not split:
        return True
    run = longest_run(rows)
    if len(run) > 2 and header_evidence(run[0], run[1:]) > 2:
        return False
    table = rows[split[0] :]
    if len(split) < 0.8 * len(table) or (len(table) == 1 and len(rows) > 2):
        return True
    if len(table) > 1 and header_evidence(table[0], table[1:]) > 0:
        return False
    if len(table) > 4 and rows[0][0].startswith(("|", "%")):  # the comments of C4.5 and MATLAB
        return False
    set_apart = not any(sample.rows[sample.rows.index(table[0]) - 1])
    return not set_apart and _is_punctuation(sample.delimiter, text)


def _with_quoting(lines: list[str], text: str, delimiter: str, whole: bool, options: ReadOptions) -> Sample:
    quote, escape = options.quote, options.escape
    if quote is None:
        quote = "" if delimiter == '"' else '"'
        if "'" in text and _wraps_fields("'", delimiter, text) > 2 * _wraps_fields('"', delimiter, text):
            quote = "'" if 2 * _wraps_fields("'", delimiter, text) >= len(lines) else quote
    sample = Sample(lines, delimiter, quote, escape or "")
    if not quote or quote not in text:
        return sample
    may_escape = escape is None and f"\\{quote}" in text
    may_be_bare = options.quote is None and may_be_unquoted(delimiter, lines)
    if not (may_escape or may_be_bare) or sample.is_well_quoted(lines, whole):
        return sample
    if may_escape and (escaped := Sample(lines, delimiter, quote, "\\")).is_well_quoted(lines, whole):
        return escaped
    if may_be_bare:
        bare = Sample(lines, delimiter, "", escape or "")
        # Padding after a closing quote also fails the strict reading.
        unpadded = [re.sub(r'" +(?=[\t|\r\n])', '"', line) for line in lines]
        if bare.fit()[0] >= sample.fit()[0] and not sample.is_well_quoted(unpadded, whole):
            return bare
    return sample


def may_be_unquoted(delimiter: str, lines: list[str]) -> bool:
    """Whether nothing shows that the writer quoted its fields."""
    if delimiter not in OFTEN_UNQUOTED:
        return False
    text = "".join(lines)
    doubled = re.search(r'(?<![^\t|\r\n])"[^"]++""', text)
    return not doubled and 2 * _wraps_fields('"', delimiter, text) < len(lines)


def _wraps_fields(quote: str, delimiter: str, text: str) -> int:
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    return len(re.findall(rf"(?<!{edge}) ?{quote}(?:[^{quote}\r\n]|{quote}{quote})*+{quote}(?!{edge})", text))


def is_prose(name: str, lines: list[str], sample: Sample, wanted: Sequence[str]) -> bool:
    """Whether this is a log of free text, and no table."""
    top = next(row for row in sample.rows if any(row))
    if _TABLE_SUFFIX.search(name) or names_all(top, wanted):
        return False
    if list(wanted) == ["line"]:
        return True
    if len(top) == 1 and sample.delimiter == NO_DELIMITER:
        wordy = len(top[0].split()) > 4 or re.search(r"\d:\d\d.* |\d \S+ ", top[0])
        return bool(wordy or re.search(r"\.log\b", name))
    if sample.delimiter == "\t":
        return False
    if ":" in top[0] and re.search(_CLOCK_THEN_WORDS, top[0]):
        starts = [row[0] for row in sample.rows[:20] if any(row)]
        if 2 * sum(bool(re.search(_CLOCK_THEN_WORDS, cell)) for cell in starts) > len(starts):
            return not lines[0].startswith('"')
    share, _ = sample.fit()
    if re.match(_STAMP_THEN_WORDS, lines[0]) and (
        share < 0.9 or re.match(r".{0,24}:\d\d,\d{3}\]? ", lines[0])
    ):
        return True
    return share < 0.5 and len(top[0].split()) > 4 and _is_punctuation(sample.delimiter, "".join(lines))


def names_all(row: Row, wanted: Sequence[str]) -> bool:
    """Whether the row holds every name that was asked for, which settles that it is the header."""
    return bool(wanted) and (set(wanted) <= set(row) or set(map(loosely, wanted)) <= set(map(loosely, row)))
