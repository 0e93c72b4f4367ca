"""Tells how a delimited table was saved: its delimiter, quoting, titles and header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ..errors import DataError
from .header import Row, filled, header_evidence, table_start, used_width
from .layout import Layout, counted, find_name, loosely
from .options import Options

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "pipes"}  # the earlier wins a tie
_NO_DELIMITER = "\x1f"  # for a file of one column
_SAMPLE_LINES = 100
_LONGEST_LINE = 120_000  # the csv module refuses longer fields
_TABLE_SUFFIX = re.compile(r"(?i)\.[ctp]sv(\.\w+)?$")


class _Sample:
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

    def _reader(self, lines: list[str], strict: bool) -> "csv._reader":  # type: ignore[name-defined]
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


def csv_layout(
    name: str,
    body: bytes,
    codec: str,
    ended: bool,
    options: Options,
    wanted: Sequence[str],
    like: Layout | None,
) -> Layout | None:
    """The layout of a table, or one of format "lines" for prose. None if no row is filled."""
    raw = body[: max(body.find(b"\n", 1 << 16), 0) + 1 or None] if len(body) > 1 << 17 else body
    raw_lines = (raw if raw.strip(b"\r\n,;\t ")[1:] else body).splitlines(keepends=True)
    whole = ended and len(raw) == len(body) and len(raw_lines) <= _SAMPLE_LINES
    skipped = 0
    while skipped < len(raw_lines) and not raw_lines[skipped].strip(b"\r\n"):
        skipped += 1
    declared = re.fullmatch(rb'(?i)"?sep=([\t -~])"?[,;\t]*\s*', raw_lines[skipped])
    skipped += bool(declared)
    lines = [
        line.decode(codec, "surrogateescape") for line in islice(raw_lines, skipped, skipped + _SAMPLE_LINES)
    ]
    delimiter = options.delimiter or (declared[1].decode() if declared else None)
    sample = _best_sample(lines, delimiter, whole, options, wanted) if lines else None
    if sample is None or not any(map(any, sample.rows)):
        return None
    if not (options.format or declared) and _is_prose(name, lines, sample, wanted):
        return Layout("lines", [])

    layout = Layout("csv", [])
    layout.delimiter, layout.quote, layout.escape = sample.delimiter, sample.quote, sample.escape
    _note_dialect(layout, lines, options, guessed=not delimiter)
    first = _first_row(sample, options, wanted)
    above = sample.ends[first - 1] if first else 0
    if titles := sum(map(any, sample.rows[:first])):
        layout.notes.append(
            f"left out {counted(titles, 'title or comment line')} above the table; skip_rows= overrides that"
        )
    rows = [row for row in sample.rows[first:] if any(row)]
    layout.lines = skipped + above
    if _has_header(rows, options, wanted, like):
        if sample.ends[first] == len(lines) and not ended and not sample.is_well_quoted(lines, True):
            return None
        header = b"".join(raw_lines[layout.lines : skipped + sample.ends[first]])
        if layout.quote and header.count(layout.quote.encode()) % 2 and sample.ends[first] > above + 1:
            raise DataError(f"{name}, line {layout.lines + 1}: the header has an unclosed quote; {NO_QUOTES}")
        layout.header, layout.lines = header.rstrip(b"\r\n"), skipped + sample.ends[first]
        layout.names = options.names or _column_names(rows, layout.notes)
    else:
        layout.names = options.names or [f"column{at + 1}" for at in range(_headless_width(rows))]
        if options.header is None and not options.names:
            layout.notes.append(
                "the first row looks like data, so the columns are named column1, column2, ...; "
                "header=True takes it for names"
            )
    layout.start = sum(map(len, raw_lines[: layout.lines]))
    return layout


NO_QUOTES = "quote='' reads quotes as plain text"


def _best_sample(
    lines: list[str], delimiter: str | None, whole: bool, options: Options, wanted: Sequence[str]
) -> _Sample:
    text = "".join(lines)
    if delimiter:
        return _with_quoting(lines, text, delimiter, whole, options)
    present = [mark for mark in _DELIMITERS if mark in text and mark not in (options.quote, options.escape)]
    samples = [_with_quoting(lines, text, mark, whole, options) for mark in present]
    if samples:
        best = samples[0] if len(samples) == 1 else max(samples, key=lambda sample: _merit(sample, text))
        if not _is_one_column(best, text, options, wanted):
            return best
    return _with_quoting(lines, text, _NO_DELIMITER, whole, options)


def _merit(sample: _Sample, text: str) -> tuple[float, bool, int]:
    share, width = sample.fit()
    top = next((row for row in sample.rows if any(row) and not row[0].startswith("#")), [])
    # A delimiter that splits the first row as it does the rest has ragged rows forgiven.
    if len(top) >= width > 1:
        share += 0.5
    if sample.quote and sample.quote in text:
        torn = sum(any(cell.count(sample.quote) % 2 for cell in row) for row in sample.rows)
        share -= 0.25 * torn / len(sample.rows)
    return (
        round(share, 1),
        not _is_punctuation(sample.delimiter, text),
        1 << 30 if sample.delimiter == "\t" else width,
    )


def _is_punctuation(mark: str, text: str) -> bool:
    """Whether the mark only stands where prose or a decimal number would have it."""
    if mark == ",":
        return not re.search(r",(?! )(?:(?<!\d,)|(?!\d))|,\d++,(?!\d{3}\b)", text)
    return mark == ";" and not re.search(r";(?! )", text)


def _is_one_column(sample: _Sample, text: str, options: Options, wanted: Sequence[str]) -> bool:
    """Whether the delimiter is only part of the values, under a name that lacks it."""
    if options.names:
        return len(options.names) == 1 and _is_punctuation(sample.delimiter, text)
    rows = [row for row in sample.rows if any(row) and not row[0].startswith("#")]
    if not rows or len(rows[0]) > 1:
        return False
    if wanted and all(find_name(name, rows[0]) for name in wanted):
        return True
    split = [index for index, row in enumerate(rows) if len(row) > 1]
    if not split:
        return True
    table = rows[split[0] :]
    if len(split) < 0.8 * len(table) or (len(table) == 1 and len(rows) > 2):
        return True
    if len(table) > 1 and header_evidence(table[0], table[1:]) > 0:
        return False
    set_apart = not any(sample.rows[sample.rows.index(table[0]) - 1])
    return not set_apart and _is_punctuation(sample.delimiter, text)


def _with_quoting(lines: list[str], text: str, delimiter: str, whole: bool, options: Options) -> _Sample:
    quote, escape = options.quote, options.escape
    if quote is None:
        quote = "" if delimiter == '"' else '"'
        if "'" in text and _wraps_fields("'", delimiter, text) > 2 * _wraps_fields('"', delimiter, text):
            quote = "'" if 2 * _wraps_fields("'", delimiter, text) >= len(lines) else quote
    sample = _Sample(lines, delimiter, quote, escape or "")
    if not quote or quote not in text:
        return sample
    may_escape = escape is None and f"\\{quote}" in text
    may_be_bare = options.quote is None and delimiter in ("\t", "|", _NO_DELIMITER)
    if not (may_escape or may_be_bare) or sample.is_well_quoted(lines, whole):
        return sample
    if may_escape and (escaped := _Sample(lines, delimiter, quote, "\\")).is_well_quoted(lines, whole):
        return escaped
    if may_be_bare and delimiter != _NO_DELIMITER:
        bare = _Sample(lines, delimiter, "", escape or "")
        # Padding after a closing quote also fails the strict reading.
        unpadded = [re.sub(r'" +(?=[\t|\r\n])', '"', line) for line in lines]
        if bare.fit()[0] >= sample.fit()[0] and not sample.is_well_quoted(unpadded, whole):
            return bare
    return sample


def _wraps_fields(quote: str, delimiter: str, text: str) -> int:
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    return len(re.findall(rf"(?<!{edge}) ?{quote}(?:[^{quote}\r\n]|{quote}{quote})*+{quote}(?!{edge})", text))


def _is_prose(name: str, lines: list[str], sample: _Sample, wanted: Sequence[str]) -> bool:
    """Whether this is a log of free text, and no table."""
    top = next(row for row in sample.rows if any(row))
    if _TABLE_SUFFIX.search(name) or (wanted and all(find_name(column, top) for column in wanted)):
        return False
    if list(wanted) == ["line"]:
        return True
    if len(top) == 1 and sample.delimiter == _NO_DELIMITER:
        return len(top[0].split()) > 4 or bool(re.search(r"\d:\d\d.* |\d \S+ ", top[0]))
    if sample.delimiter == "\t":
        return False
    stamped = re.compile(
        r".{0,24}?\d\d:\d\d:\d\d(?:[.,]\d{3,9})?(?:Z|[-+][\d:]{4,5})?\]?:? +[^\s|;,]+ +[^\s|;,]"
    ).match
    share, _ = sample.fit()
    if stamped(lines[0]) and (share < 0.9 or re.match(r".{0,24}:\d\d,\d{3}\]? ", lines[0])):
        return True
    return share < 0.5 and len(top[0].split()) > 4 and _is_punctuation(sample.delimiter, "".join(lines))


def _note_dialect(layout: Layout, lines: list[str], options: Options, guessed: bool) -> None:
    if guessed and layout.delimiter == _NO_DELIMITER:
        if any(mark in line for line in lines for mark in _DELIMITERS):
            layout.notes.append(
                "read as one column, since the first row has no delimiter; delimiter= sets one"
            )
    elif guessed and layout.delimiter != ",":
        layout.notes.append(f"fields are separated by {_DELIMITERS[layout.delimiter]}")
    if options.quote is None and layout.quote != '"':
        how = (
            "fields are in single quotes" if layout.quote else "quotes do not pair up, so they are plain text"
        )
        layout.notes.append(f"{how}; quote= overrides that")
    if options.escape is None and layout.escape:
        layout.notes.append("quotes are escaped by backslashes; escape='' overrides that")


def _first_row(sample: _Sample, options: Options, wanted: Sequence[str]) -> int:
    top = next(index for index, row in enumerate(sample.rows) if any(row))
    if options.skip_rows or options.header is False or _names_all(sample.rows[top], wanted):
        return top
    return table_start(sample.rows)


def _names_all(row: Row, wanted: Sequence[str]) -> bool:
    return bool(wanted) and all(find_name(name, row) for name in wanted)


def _has_header(rows: list[Row], options: Options, wanted: Sequence[str], like: Layout | None) -> bool:
    if options.header is not None:
        return options.header
    if options.names:
        same = list(map(loosely, rows[0][: len(options.names)])) == list(map(loosely, options.names))
        return same or header_evidence(rows[0], rows[1:]) > 2
    if _names_all(rows[0], wanted):
        return True
    evidence = header_evidence(rows[0], rows[1:])
    return evidence > 0 or (evidence == 0 and not (like and like.format == "csv" and not like.header))


def _headless_width(rows: list[Row]) -> int:
    usual = Counter(map(len, rows)).most_common(1)[0][0]
    width = max(usual, len(rows[0]))
    return max(used_width(row) for row in rows if len(row) <= width)


def _column_names(rows: list[Row], notes: list[str]) -> list[str]:
    header = rows[0]
    width = used_width(header)
    if width < len(header):  # a delimiter ends each line, or the last columns have no names
        width = min(len(header), max(map(used_width, rows)))
    names = header[:width]
    if names[0].startswith("# ") and filled(names) > 1 and not names[0].startswith("# of "):
        names[0] = names[0][2:].strip()
    if filled(names) == width == len(set(names)):
        return names
    taken, renamed = set(names), []
    for position, name in enumerate(header[:width]):
        if not name or name in header[:position]:
            fresh, copy = name or f"column{position + 1}", 1
            while (candidate := fresh if copy == 1 else f"{fresh}_{copy}") in taken:
                copy += 1
            taken.add(candidate)
            names[position] = candidate
            renamed.append(f"{candidate!r:.40}")
    notes.append(f"empty or repeated names became {', '.join(renamed[:8])}{', ...' * (len(renamed) > 8)}")
    return names
