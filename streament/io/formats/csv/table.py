"""The layout of a delimited table: what stands above it, and what its columns are called."""

import copy as copying
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ....base.messages import counted
from ....base.names import loosely
from ....errors import DataError
from ...options import ReadOptions
from .dialect import (
    DELIMITER_NAMES,
    DELIMITERS,
    NO_DELIMITER,
    Sample,
    best_sample,
    is_prose,
    may_be_unquoted,
    names_all,
)
from .header import Row, filled, header_evidence, kind_of, table_start, used_width

NO_QUOTES = "quote='' reads quotes as plain text"
_SAMPLE_LINES = 100
_PLAIN_SAMPLE_LINES = 8
_SAMPLE_BYTES = 32 << 10
_COMMENTS_SAMPLED = 5
_SEP_LINE = re.compile(rb'(?i)"?sep=([\t -~])"?[,;\t]*\s*')


class Dialect(NamedTuple):
    delimiter: str
    quote: str
    escape: str


class Table(NamedTuple):
    dialect: Dialect
    names: list[str]
    start: int
    lines: int
    header: bytes
    header_fields: int
    doubts_quotes: bool
    is_prose: bool
    notes: list[str]
    warnings: list[str]


def detect_table(
    name: str,
    body: bytes,
    codec: str,
    ended: bool,
    options: ReadOptions,
    wanted: Sequence[str],
    *,
    follows_headerless: bool = False,
    proven: Mapping[str, str] = MappingProxyType({}),
) -> Table | None:
    """How to read the table that starts with body. None if no row is filled."""
    settled = copying.copy(options)
    vars(settled).update(proven)
    raw_lines, skipped, comments = _first_lines(body, keep_comments=options.header is False)
    declared = _SEP_LINE.fullmatch(raw_lines[skipped])
    skipped += bool(declared)
    stop = skipped + (_PLAIN_SAMPLE_LINES if _is_plain(raw_lines[skipped:], wanted) else _SAMPLE_LINES)
    sampled = raw_lines[skipped:stop]
    whole = ended and sum(map(len, raw_lines[:stop])) == len(body)
    if not sampled or (not ended and all(line.startswith(b"#") for line in sampled)):
        return None
    lines = [line.decode(codec, "surrogateescape") for line in sampled]
    delimiter = options.delimiter or (declared[1].decode() if declared else None)
    sample = best_sample(lines, delimiter, whole, settled, wanted)
    if not any(map(any, sample.rows)):
        return None
    dialect = Dialect(sample.delimiter, sample.quote, sample.escape)
    if not (options.format or declared) and is_prose(name, lines, sample, wanted):
        return Table(dialect, [], 0, 0, b"", 0, False, True, [], [])

    notes: list[str] = []
    header, header_fields = b"", 0
    doubts_quotes = (
        settled.quote is None and dialect.quote == '"' and may_be_unquoted(dialect.delimiter, lines)
    )
    _note_dialect(dialect, notes, lines, options, guessed=not delimiter)
    first = _first_row(sample, options, wanted)
    if titles := comments + sum(map(any, sample.rows[:first])):
        notes.append(
            f"left out {counted(titles, 'title or comment line')} above the table; skip_rows= overrides that"
        )
    rows = [row for row in sample.rows[first:] if any(row)]
    above = skipped + (sample.ends[first - 1] if first else 0)
    row_names = options.header is not False and not options.names and _has_row_names(rows, dialect.delimiter)
    if row_names or _has_header(rows, options, wanted, follows_headerless):
        below = skipped + sample.ends[first]
        header = b"".join(raw_lines[above:below])
        if dialect.quote and below > above + 1 and header.count(dialect.quote.encode()) % 2:
            raise DataError(f"{name}, line {above + 1}: the header has an unclosed quote; {NO_QUOTES}")
        header, above = header.rstrip(b"\r\n"), below
        header_fields = len(rows[0]) + row_names
        if _is_ruler(raw_lines[below:stop], dialect.delimiter):
            above += 1
            del rows[1:2]
            notes.append("left out the line of dashes below the header")
        if row_names:
            rows[0] = ["", *rows[0]]
            notes.append("the header is one name short, so the first field is taken for a row's name")
        names = options.names or _column_names(rows, notes)
        if _has_second_header(rows):
            notes.append("the row below the header may hold units or more names; it was counted as a row")
    else:
        names = options.names or [f"column{at + 1}" for at in range(_headless_width(rows))]
        if options.header is None and not options.names:
            notes.append(
                "the first row looks like data, so the columns are named column1, column2, ...; "
                "header=True takes it for names"
            )
    start = sum(map(len, raw_lines[:above]))
    return Table(dialect, names, start, above, header, header_fields, doubts_quotes, False, notes, [])


def _first_lines(body: bytes, keep_comments: bool) -> tuple[list[bytes], int, int]:
    """Enough lines to judge by, how many blanks and comments to pass first, and how many are comments."""
    size = _SAMPLE_BYTES
    while True:
        lines = body[:size].splitlines(keepends=True)
        if size < len(body):
            lines.pop()
        skipped = next((at for at, line in enumerate(lines) if line.strip(b"\r\n")), len(lines))
        below = skipped
        while below < len(lines) and lines[below].startswith(b"#") and not keep_comments:
            below += 1
        enough = any(line.strip(b"\r\n,;\t ") for line in lines[below + 8 : below + _SAMPLE_LINES])
        if enough or size >= len(body):
            # Values such as #ff0000 may start every line.
            is_remark = below < len(lines) or lines[skipped].startswith((b"# ", b"##"))
            comments = max(below - skipped - _COMMENTS_SAMPLED, 0) if is_remark else 0
            return lines, skipped + comments, comments
        size *= 4


def _is_plain(lines: list[bytes], wanted: Sequence[str]) -> bool:
    """Whether the first line leaves nothing to guess, which spares a small file most of its time."""
    if not (lines and wanted) or b"\\" in b"".join(lines[:_SAMPLE_LINES]):
        return False
    names = lines[0].rstrip().decode(errors="replace").split(",")
    return len(names) > 1 and all(names) and set(wanted) <= set(names)


def _first_row(sample: Sample, options: ReadOptions, wanted: Sequence[str]) -> int:
    rows = sample.rows
    top = next(index for index, row in enumerate(rows) if any(row))
    if options.skip_rows or options.header is False or names_all(rows[top], wanted):
        return top
    start = table_start(rows)
    if wanted and not options.names and not names_all(rows[start], wanted):
        # Below a gap, or below narrower rows, the names asked for show the header.
        for index in range(top + 1, len(rows)):
            set_apart = not any(rows[index - 1]) or all(
                filled(row) < filled(rows[index]) for row in rows[:index]
            )
            if set_apart and names_all(rows[index], wanted):
                return index
    return start


def _is_ruler(lines: list[bytes], delimiter: str) -> bool:
    """Whether the first line underlines the names, as SQL clients and Markdown do, and marks no gaps."""
    if not lines or b"---" not in lines[0] or delimiter == NO_DELIMITER:
        return False
    only_dashes = not lines[0].strip(b"-+: \r\n" + delimiter.encode())
    return only_dashes and not any(b"---" in line for line in lines[1:])


def _has_row_names(rows: list[Row], delimiter: str) -> bool:
    """R's write.table gives no name to its first column. With commas, such rows are more likely torn."""
    names, below = rows[0], rows[1:]
    if len(below) < 4 or any(len(row) != len(names) + 1 for row in below) or not all(names):
        return False
    if delimiter not in "\t " or not any(row[-1] for row in below):
        return False
    return len({row[0] for row in below}) == len(below) and not any(map(_is_data, names))


def _is_data(cell: str) -> bool:
    return kind_of(cell).isalpha()


def _has_second_header(rows: list[Row]) -> bool:
    if len(rows) < 5 or rows[1] == rows[0]:
        return False
    words_over_numbers = any(
        below[:1].isdigit() and cell and not cell[0].isdigit()
        for cell, below in zip(rows[1], rows[2], strict=False)
    )
    return (
        words_over_numbers
        and "number" not in map(kind_of, rows[1])
        and header_evidence(rows[1], rows[2:]) > 2
    )


def _note_dialect(
    dialect: Dialect, notes: list[str], lines: list[str], options: ReadOptions, guessed: bool
) -> None:
    if guessed and dialect.delimiter == NO_DELIMITER:
        if any(mark in line for line in lines for mark in DELIMITERS):
            notes.append("read as one column, since the first row has no delimiter; delimiter= sets one")
    elif guessed and dialect.delimiter != ",":
        notes.append(f"fields are separated by {DELIMITER_NAMES[dialect.delimiter]}")
    if options.quote is None and dialect.quote != '"':
        how = (
            "fields are in single quotes"
            if dialect.quote
            else "quotes do not pair up, so they are plain text"
        )
        notes.append(f"{how}; quote= overrides that")
    if options.escape is None and dialect.escape:
        notes.append("quotes are escaped by backslashes; escape='' overrides that")


def _has_header(
    rows: list[Row], options: ReadOptions, wanted: Sequence[str], follows_headerless: bool
) -> bool:
    if options.header is not None:
        return options.header
    if options.names:
        same = list(map(loosely, rows[0][: len(options.names)])) == list(map(loosely, options.names))
        return same or header_evidence(rows[0], rows[1:]) > 2
    if names_all(rows[0], wanted):
        return True
    evidence = header_evidence(rows[0], rows[1:])
    return evidence > 0 or (evidence == 0 and not follows_headerless)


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
    names[0] = names[0].removeprefix("#Fields:").strip()
    if filled(names) == width == len(set(names)):
        return names
    taken, renamed, copies = set(names), [], Counter[str]()
    for position, name in enumerate(names):
        copies[name] += 1
        if not name or copies[name] > 1:
            stem, copy = (name, copies[name]) if name else (f"column{position + 1}", 1)
            while (candidate := stem if copy == 1 else f"{stem}_{copy}") in taken:
                copy += 1
            taken.add(candidate)
            names[position] = candidate
            renamed.append(f"{candidate!r:.40}")
    notes.append(f"empty or repeated names became {', '.join(renamed[:8])}{', ...' * (len(renamed) > 8)}")
    return names
