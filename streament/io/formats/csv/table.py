"""Runs the three steps of detection on the head of a file, and says what they guessed."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from types import MappingProxyType
from typing import Any, NamedTuple

from ....base.messages import Message, Option, counted, listed
from ....errors import DataError
from ...options import ReadOptions
from .dialect import DELIMITERS, NO_DELIMITER, RARE_DELIMITERS, Head, find_dialect, may_be_unquoted
from .header import (
    Header,
    Top,
    are_letters_beside_text,
    are_only_names,
    are_units,
    column_names,
    find_header,
    is_ruler,
    numbered_names,
    words_over_numbers,
)
from .prose import is_prose
from .sample import Dialect, Row, Sample, filled, longest_run, without_filler
from .start import find_start, holds_records

__all__ = ["NO_QUOTES", "QUOTING_NOTES", "Dialect", "Table", "detect_table"]

NO_QUOTES = Message(Option("quote", ""), " reads quotes as plain text")
QUOTING_NOTES = {
    "quote": Message("quotes do not pair up, so they are plain text; ", Option("quote"), " overrides that"),
    "escape": Message("quotes are escaped by backslashes; ", Option("escape", ""), " overrides that"),
}
MOST_COLUMNS = 1_000_000
_SAMPLE_LINES = 100
_SAMPLE_BYTES = 32 << 10
_TOP_ROWS = 8  # enough to judge the rows just below a header
_SEP_LINE = re.compile(rb'(?i)"?sep=([\t -~])"?[,;\t]*\s*')
_GAP = re.compile(rb'\n[ ",;|\t]*[\r\n]')
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'\t;,|"\n'))


class Titles(NamedTuple):
    """The titles at the top, which those above a later header resemble."""

    rows: list[Row]
    below: list[Row]  # the first rows of data
    fields: int  # the most that they fill

    def may_start_with(self, field: bytes) -> bool:
        """A row that lacks values looks like a title too, but starts as other rows do."""
        text = field.decode(errors="surrogateescape")
        if text[:1].isdigit() and not any(row[0][:1].isdigit() for row in self.rows):
            return False
        return not any(row[0] == text and filled(row) > max(self.fields, 1) for row in self.below)


class Table(NamedTuple):
    dialect: Dialect
    names: list[str]
    start: int  # bytes before the first row of data
    lines: int  # lines before it
    header: bytes  # without its line end; empty if there is none
    notes: list[str]
    warnings: list[str]
    is_prose: bool = False  # free text and no table, so the other fields do not matter
    labels: Sequence[bytes] = ()  # the header's fields
    may_reorder: bool = False  # a row of them in another order is a header, and no data
    titles: Titles = Titles([], [], 0)
    keeps_all: bool = False  # later titles and a footer are rows
    doubts: Sequence[str] = ()  # which of "escape", "quote" and "width" a later row may prove wrong
    most_fields: int = 0  # of the first row, with any empty ones at its end


class _Remarks(NamedTuple):
    notes: list[str]
    warnings: list[str]

    def add(self, text: str, is_in_doubt: bool = False) -> None:
        (self.warnings if is_in_doubt else self.notes).append(text)


def detect_table(
    name: str,
    body: bytes,
    codec: str,
    ended: bool,
    options: ReadOptions,
    wanted: Sequence[str],
    *,
    follows_headerless: bool = False,
    proven: Mapping[str, Any] = MappingProxyType({}),
) -> Table | None:
    """How to read the table that starts with body, or None if no row is filled yet.

    `proven` is the "quote", "escape" or "width" that a later part of the file has shown.
    """
    is_start_given = options.skip_rows is not None or options.header is False
    raw, skipped, comments = _first_lines(body, keep_comments=is_start_given)
    declared = _SEP_LINE.fullmatch(raw[skipped]) if skipped < len(raw) else None
    skipped += bool(declared)
    sampled = raw[skipped : skipped + _SAMPLE_LINES]
    if not sampled or (not ended and all(line.startswith(b"#") for line in sampled)):
        return None
    delimiter = options.delimiter or (declared[1].decode() if declared else None)
    _refuse_too_wide(name, sampled, delimiter)
    quote, escape = proven.get("quote", options.quote), proven.get("escape", options.escape)
    may_be_plain = quote is None and escape is None and not options.names
    plain = _plain_delimiter(sampled) if may_be_plain else None
    if delimiter and delimiter != plain:
        plain = None
    # Only the guess of a header needs many rows, and the names asked for may spare it.
    if plain and wanted and set(wanted) <= set(sampled[0].rstrip().decode(errors="replace").split(plain)):
        sampled = sampled[:_TOP_ROWS]
    unmarked = sampled if plain else map(without_filler, sampled)
    lines = [line.decode(codec, "surrogateescape") for line in unmarked]
    if plain:
        sample = Sample(lines, Dialect(plain, '"', ""))
    else:
        is_whole = ended and sum(map(len, raw[: skipped + len(lines)])) == len(body)
        sample = find_dialect(Head(lines, is_whole, delimiter, quote, escape, options.names, wanted)).value
    if not sample.rows:
        return None
    dialect = sample.dialect
    if not (options.format or declared) and is_prose(name, sample, wanted):
        return Table(dialect, [], 0, 0, b"", [], [], is_prose=True)
    in_header = [] if options.names else wanted
    first = 0 if plain or is_start_given else find_start(sample, options.header, in_header).value
    top = Top(sample, first, sample.rows[first:], options.header, options.names, wanted, follows_headerless)
    kind = find_header(top).value

    said = _Remarks(_dialect_notes(sample, options, is_guessed=not delimiter), [])
    if comments or first:
        block = longest_run(sample.rows[:first])
        titles = f"left out {counted(comments + first, 'title or comment line')} above the table"
        said.add(_guess(titles, "skip_rows"), is_in_doubt=holds_records(block) and all(block[0]))
    above, header = sample.starts[first], b""
    if kind is not Header.NONE:
        header = b"".join(sampled[above : sample.ends[first]]).rstrip(b"\r\n")
        if dialect.quote and sample.ends[first] > above + 1 and header.count(dialect.quote.encode()) % 2:
            place = f"{name}, line {skipped + above + 1}"
            raise DataError(Message(f"{place}: the header has an unclosed quote; ", NO_QUOTES))
        above = sample.ends[first + _rows_below_header(top, options, said)]
    names = options.names or _names(top, kind, proven.get("width", 0), said)
    above += skipped
    start = sum(map(len, raw[:above]))
    doubts = [] if options.names else ["width"]
    if escape is None and dialect.quote and not dialect.escape:
        doubts.append("escape")
    if quote is None and dialect.quote == '"' and may_be_unquoted(dialect.delimiter, lines):
        doubts.append("quote")
    labels = top.rows[0][: len(names)]
    title_fields = min(max(map(filled, sample.rows[:first]), default=0), len(names) - 1)
    return Table(
        dialect,
        names,
        start,
        above,
        header,
        *said,
        labels=[label.encode(codec, "surrogateescape") for label in labels],
        may_reorder=len(labels) == len(names) and are_only_names(labels, top.rows[1:_TOP_ROWS]),
        titles=Titles(sample.rows[:first], top.rows[1:_TOP_ROWS], title_fields),
        keeps_all=bool(options.header) and options.skip_rows is not None,
        doubts=doubts,
        most_fields=len(top.rows[0]),
    )


def _refuse_too_wide(name: str, lines: list[bytes], delimiter: str | None) -> None:
    """Every column costs memory and time, however small the file that names it."""
    if max(map(len, lines)) < MOST_COLUMNS:
        return
    for line in lines:
        short = (
            re.sub(rb'(?<![^\t;,| ])"[^"]{100,}+"', b"", line) if b'"' in line else line
        )  # without long values
        if max(short.count(mark.encode()) for mark in delimiter or DELIMITERS) >= MOST_COLUMNS:
            raise DataError(f"{name} has more than the limit of {MOST_COLUMNS:,} columns")


def _first_lines(body: bytes, keep_comments: bool) -> tuple[list[bytes], int, int]:
    """Enough lines to judge by, how many blanks and comments to pass first, and how many are comments."""
    size = _SAMPLE_BYTES
    while True:
        lines = body[:size].splitlines(keepends=True)
        if size < len(body):
            lines.pop()
        blanks = len(list(takewhile(lambda line: not line.strip(b"\r\n"), lines)))
        marked = [] if keep_comments else list(takewhile(lambda line: line.startswith(b"#"), lines[blanks:]))
        below = lines[blanks + len(marked) :]
        if size >= len(body) or any(line.strip(b"\r\n,;\t ") for line in below[_TOP_ROWS:_SAMPLE_LINES]):
            # The last one may be the header. Values such as #ff0000 have no space, and may start every line.
            is_remark = len(marked) > _TOP_ROWS and (b" " in marked[0] or marked[0].startswith(b"##"))
            comments = len(marked) - 1 if is_remark else 0
            return lines, blanks + comments, comments
        size *= 4


def _plain_delimiter(lines: list[bytes]) -> str | None:
    """The delimiter of an even grid under a full first line, where the first two steps would find nothing."""
    text = b"".join(lines).rstrip(b"\r\n") + b"\n"
    marks = text.translate(None, _ALL_BUT_MARKS)
    outside_quotes = b"".join(marks.split(b'"')[::2])
    top = lines[0].translate(None, _ALL_BUT_MARKS).removesuffix(b"\n")
    if len(set(top)) != 1 or b'"' in top or not all(map(bytes.strip, lines[0].split(top[:1]))):
        return None
    if lines[0].lstrip().startswith((b"#", b"/", b"`")) or _GAP.search(text):
        return None
    if without_filler(text) != text:
        return None
    if b"\\" in text or (b"'" in text and top[:1] + b"'" in text.replace(b" ", b"").replace(b"\n", top[:1])):
        return None
    if b'"' in marks and top[:1] in b"\t|":
        return None
    others = b"\t;,|".replace(top[:1], b"")
    is_even = outside_quotes.translate(None, others) == (top + b"\n") * text.count(b"\n")
    return chr(top[0]) if is_even else None


def _rows_below_header(top: Top, options: ReadOptions, said: _Remarks) -> int:
    """How many rows below the header are no data."""
    count, rows = 0, top.rows[1:_TOP_ROWS]
    if top.sample.dialect.delimiter != NO_DELIMITER and is_ruler(rows):
        count += 1
        said.add("left out the line of dashes below the header")
    if options.header and options.skip_rows is not None:
        return count
    words = words_over_numbers(rows[count:])
    if are_units(words) and not are_letters_beside_text(words, rows[count:]):
        count += 1
        keep = Option("header", True), " with ", Option("skip_rows")
        said.add(Message("left out the row of units below the header; ", *keep, " keeps it"))
    elif words and rows[count] != top.rows[0]:
        doubt = "the row below the header may hold units or more names; it was counted as a row"
        said.add(doubt, is_in_doubt=True)
    return count


def _names(top: Top, kind: Header, least: int, said: _Remarks) -> list[str]:
    if kind is Header.NONE:
        if top.has_header is None:
            numbered = "the first row looks like data, so the columns are named column1, column2, ...; "
            said.add(Message(numbered, Option("header", True), " takes it for names"))
        return numbered_names(top.rows, least)
    header, *below = top.rows
    if kind is not Header.NAMES:
        header = ["", *header]
        short = "the header is one name short, so the first field is taken for a row's name"
        said.add(_guess(short, "names"), is_in_doubt=kind is Header.LIKELY_ROW_NAMES)
    if f"column{len(header)}" in top.wanted:  # its first value may stand far down
        least = max(least, len(header))
    names, made_up = column_names(header, below, least)
    if made_up:
        said.add(f"empty or repeated names became {listed([f'{it!r:.40}' for it in made_up], 8)}")
    return names


def _dialect_notes(sample: Sample, options: ReadOptions, is_guessed: bool) -> list[str]:
    notes: list[str] = []
    delimiter, quote, escape = sample.dialect
    if is_guessed and delimiter == NO_DELIMITER:
        if any(mark in sample.text for mark in DELIMITERS):
            notes.append(_guess("read as one column, since the first row has no delimiter", "delimiter"))
    elif is_guessed and delimiter != ",":
        notes.append(f"fields are separated by {(DELIMITERS | RARE_DELIMITERS)[delimiter]}")
    if options.quote is None and quote != '"':
        notes.append(_guess("fields are in single quotes", "quote") if quote else QUOTING_NOTES["quote"])
    if options.escape is None and escape:
        notes.append(QUOTING_NOTES["escape"])
    return notes


def _guess(text: str, option: str) -> Message:
    return Message(f"{text}; ", Option(option), " overrides that")
