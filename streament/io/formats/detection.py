"""Tells a file's layout from its head."""

import codecs
import math
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ...base.messages import Message
from ...base.names import find_name
from ...errors import DataError
from ..options import ReadOptions
from ..sources.encodings import (
    UTF8,
    Transcoder,
    detect_encoding,
    encoding_note,
    has_few_strays,
    is_single_byte,
)
from ..sources.streams import Stream
from .csv.sample import without_filler
from .csv.table import detect_table
from .layout import Format, Head, Layout
from .registry import ACCESS, CSV, FORMATS, LINES, PARQUET
from .signatures import refuse_documents, refuse_other_files

HEAD_BYTES = 64 << 10
RECORD_LIMIT = 64 << 20
_PARQUET_STARTS = (b"PAR1\x15", b"PAR1\x19")
_FIRST_ROWS_BYTES = 1024
_BYTES_JUDGED, _LINES_JUDGED = 4096, 40
# Stack traces may outnumber the records of a log. Below other text, it takes more to be one.
_SHARE_AT_TOP, _SHARE_BELOW_TEXT = 0.25, 0.75
_FEWEST_LINES_BELOW_TEXT = 5


class Hints(NamedTuple):
    """All that is known of a file before its head is read."""

    options: ReadOptions
    wanted: Sequence[str]  # the columns that were asked for by name
    like: Layout | None  # of a file that was read before
    proven: Mapping[str, Any]  # what a later part of this file has shown, against a guess


class _ShortHead(Exception):
    """The head ends before it shows how to read the file."""


def layout_of(stream: Stream, hints: Hints) -> Layout | None:
    """Read as much of a stream as it takes to tell its layout. None if it holds no line."""
    size, name = HEAD_BYTES, stream.source.name
    stream.pass_hole()
    while True:
        stream.peek(size)
        try:
            layout = detect(name, stream.head, stream.ended, hints)
            break
        except _ShortHead:
            if len(stream.head) > RECORD_LIMIT:
                raise too_long(name, (hints.options.skip_rows or 0) + 1) from None
            size = min(4 * len(stream.head), RECORD_LIMIT + 1)
    if layout is None or layout.format.is_text:
        return layout
    from .parquet import describe

    return describe(layout, stream)


def too_long(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line:,}: the record is longer than the limit of {RECORD_LIMIT >> 20} MiB; "
        "look for an unclosed quote or missing line ends"
    )


def detect(name: str, head: bytes, ended: bool, hints: Hints) -> Layout | None:
    """How to read the file that starts with `head`, or is it if `ended`. None if it holds no line."""
    options, _, like, proven = hints
    given = FORMATS[options.format] if options.format else None
    if given is PARQUET or (given is None and head.startswith(_PARQUET_STARTS)):
        return Layout(PARQUET, [])
    sample = _without_holes(head[:HEAD_BYTES]) + (b"\n" if ended else b"")
    encoding = options.encoding or proven.get("encoding") or detect_encoding(sample)
    if like and like.preamble and head.startswith(like.preamble) and encoding == like.encoding and not proven:
        return like
    is_guessed = encoding not in (None, UTF8, options.encoding)
    transcoded = _is_transcoded(encoding, head, is_guessed)
    data = Transcoder(str(encoding), name)(head, ended) if transcoded else head
    refuse_other_files(name, data, trust_text=bool(options.encoding or options.delimiter))
    start = _after_skipped_lines(data, options.skip_rows or 0, ended)
    body = data[start:] if ended else data[start : max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1]
    codec = UTF8 if transcoded else encoding or UTF8
    layout = None if not body or body.isspace() else _text_layout(name, body, codec, ended, given, hints)
    if layout is None:
        if ended:
            return None
        raise _ShortHead
    end_of_first_rows = body.find(b"\n", layout.start + _FIRST_ROWS_BYTES) + 1
    preamble = head[: start + layout.start]
    is_reusable = (
        layout.table and layout.table.header and preamble.endswith(b"\n") and not (transcoded or proven)
    )
    return layout._replace(
        notes=[encoding_note(str(encoding)), *layout.notes] if is_guessed else layout.notes,
        start=start + layout.start,
        lines=(options.skip_rows or 0) + layout.lines,
        encoding=encoding,
        transcoded=transcoded,
        first_rows=body[layout.start : end_of_first_rows or layout.start + _FIRST_ROWS_BYTES],
        preamble=preamble if is_reusable else b"",
    )


def _is_transcoded(encoding: str | None, head: bytes, is_guessed: bool) -> bool:
    if encoding is None or encoding == UTF8:
        return False
    if not is_single_byte(encoding):
        return True
    may_be_utf8 = is_guessed and len(head) >= HEAD_BYTES and has_few_strays(head[:HEAD_BYTES])
    # JSON escapes become UTF-8, which must not be mixed with another encoding inside one value.
    return b'{"' in head and not may_be_utf8


def late_encoding(sample: bytes) -> str:
    """The encoding of lines below a head of ASCII, which rules out UTF-16 and its byte-order marks."""
    return detect_encoding(b"\n" + sample.replace(b"\0", b"") + b"\n") or UTF8


def _without_holes(sample: bytes) -> bytes:
    """Leave out the zeros of a crash or a truncation, unless UTF-16 or UTF-32 may have written them."""
    if b"\0" not in sample:
        return sample
    text = re.sub(rb"\0(?:\0{7,}|(?<![^\r\n]\0)\0*)", b"", sample)
    return sample if b"\0" in text or sample.startswith(codecs.BOM_UTF16_LE) else text


def _after_skipped_lines(data: bytes, count: int, ended: bool) -> int:
    if not count:
        return len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    lines = data.splitlines(keepends=True)
    if len(lines) <= count and not ended:
        raise _ShortHead
    return sum(map(len, lines[:count]))


def _text_layout(
    name: str, body: bytes, codec: str, ended: bool, given: Format | None, hints: Hints
) -> Layout | None:
    options, wanted, like, proven = hints
    bare_returns = b"\n" not in body and b"\r" in body[:-1]
    text = body.replace(b"\r", b"\n") if bare_returns else body
    head = Head(name, without_filler(text[: text.find(b"\n", HEAD_BYTES) + 1 or None]), options, wanted)
    format = given or _format_at_top(head)
    if format is None or format is CSV:
        headerless = bool(like and like.table and not like.table.header)
        table = detect_table(
            name, body, codec, ended, options, wanted, follows_headerless=headerless, proven=proven
        )
        if table is None:
            return None
        if format is None and table.is_prose:
            format = _format_below_text(head, ["line"]) or LINES
        elif format is None and len(table.names) == 1:
            format = _format_below_text(head, table.names)
        if format is None or format is CSV:
            return Layout(CSV, table.names, table.notes, table.start, table.lines, table=table)
    if format.settings:
        head = head._replace(settings=format.settings(head))
    return Layout(
        format,
        _columns(format, head, like),
        notes=[] if given else [Message("read as ", format.description)],
        bare_returns=bare_returns,
        settings=head.settings,
        named_by_lines=head.text.removesuffix(b"\n").count(b"\n") + 1,
    )


def _format_at_top(head: Head) -> Format | None:
    """The format of a log, or None for a table or plain lines."""
    start = head.text[:_BYTES_JUDGED].lstrip()
    end = head.text.find(b"\n", 2 * _BYTES_JUDGED)
    first_lines = head.text if end < 0 else head.text[:end]
    # An access log may start with a header that a client wrote, which can look like anything.
    if _has_lines_of(ACCESS, first_lines, _SHARE_AT_TOP):
        return ACCESS
    refuse_documents(head.name, start)
    for format in FORMATS.values():
        if format.start_pattern and format.line_mark in start and re.match(format.start_pattern, start):
            return format
    return _format_of_lines(first_lines, _SHARE_AT_TOP)


def _format_below_text(head: Head, names: list[str]) -> Format | None:
    """A server's start-up messages may fill the first lines, and pass for one column of these names."""
    last_lines = head.text[-_BYTES_JUDGED:].partition(b"\n")[2]
    is_meant = head.wanted and find_name(head.wanted[0], names)
    if is_meant or last_lines.count(b"\n") < _FEWEST_LINES_BELOW_TEXT:
        return None
    return _format_of_lines(last_lines, _SHARE_BELOW_TEXT)


def _format_of_lines(sample: bytes, share: float) -> Format | None:
    return next((format for format in FORMATS.values() if _has_lines_of(format, sample, share)), None)


def _has_lines_of(format: Format, sample: bytes, share: float) -> bool:
    if not format.line_pattern or format.line_mark not in sample:
        return False
    lines = sample.split(b"\n", _LINES_JUDGED)[:_LINES_JUDGED]
    unindented = sum(1 for line in lines if line[:1].strip())
    needed = max(math.ceil(share * unindented), 1)
    matching = filter(re.compile(format.line_pattern).match, lines)
    return len(list(islice(matching, needed))) == needed


def _columns(format: Format, head: Head, like: Layout | None) -> list[str]:
    # Listing the keys of a head costs more than counting a small file.
    has_keys = format.is_open_ended and format.field_line is None
    if has_keys and like and like.format == format and set(head.wanted) <= set(like.names):
        return like.names
    assert format.columns is not None
    return format.columns(head)
