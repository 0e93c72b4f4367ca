"""Tells a file's format from its head."""

import codecs
import re
from collections.abc import Sequence
from itertools import islice

from ..._kernels.scanners.scanner import PADDING, BadRecord
from ...base.names import find_name
from ...errors import DataError
from ..options import ReadOptions
from ..sources.encodings import UTF8, Transcoder, detect_encoding, is_single_byte, refuse_other_files
from .csv.table import detect_table
from .layout import Layout

HEAD_BYTES = 64 << 10
RECORD_LIMIT = 64 << 20
_LINES_JUDGED = 40
_ADDRESS = r"\d\.\d+\.\d+\.\d|:[\da-fA-F]*:|unknown"
_DESCRIPTIONS = {
    "jsonl": "JSON Lines",
    "access": "an access log",
    "w3c": "a W3C extended log",
    "zeek": "a Zeek log",
    "logfmt": "logfmt",
    "lines": "plain lines, in the one column 'line'; pattern= splits them into more",
}


class ShortHead(Exception):
    """The head ends before it shows how to read the file."""


def detect(
    name: str,
    head: bytes,
    ended: bool,
    options: ReadOptions,
    wanted: Sequence[str],
    like: Layout | None = None,
) -> Layout | None:
    """How to read the file that starts with head, or None if it holds no line.

    `ended` says that the head is all there is, `wanted` are the columns asked for, and `like` is the
    layout of a file read before. Raises ShortHead if more bytes are needed.
    """
    if options.format == "parquet" or (not options.format and head.startswith((b"PAR1\x15", b"PAR1\x19"))):
        return Layout("parquet", [])
    encoding = options.encoding or detect_encoding((head + b"\n" * ended)[:HEAD_BYTES])
    alike = like and like.preamble and head.startswith(like.preamble) and encoding == like.encoding
    if like and alike and not (options.bare_quotes and like.doubts_quotes):
        return like
    # JSON escapes become UTF-8, which must not be mixed with another encoding inside one value.
    transcoded = encoding is not None and encoding != UTF8 and (not is_single_byte(encoding) or b'{"' in head)
    data = Transcoder(str(encoding), name)(head, ended) if transcoded else head
    refuse_other_files(name, data, trust_text=bool(options.encoding or options.delimiter))
    start = _after_skipped_lines(data, options.skip_rows or 0, ended)
    body = data[start:] if ended else data[start : max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1]
    if not body or body.isspace():
        if ended:
            return None
        raise ShortHead
    codec = UTF8 if transcoded else encoding or UTF8
    layout = _layout(name, body, codec, ended, options, wanted, like)
    if layout is None:
        if ended:
            return None
        raise ShortHead
    layout.first_rows = body[layout.start : body.find(b"\n", layout.start + 1024) + 1 or layout.start + 1024]
    layout.start += start
    layout.lines += options.skip_rows or 0
    layout.encoding, layout.transcoded = encoding, transcoded
    if layout.header and not transcoded:
        layout.preamble = head[: layout.start] if head[layout.start - 1 : layout.start] == b"\n" else b""
    if encoding not in (None, UTF8, options.encoding):
        layout.notes.insert(0, encoding_note(str(encoding)))
    return layout


def encoding_note(encoding: str) -> str:
    return f"the text is not UTF-8 and was read as {encoding}; encoding= overrides that"


def _after_skipped_lines(data: bytes, count: int, ended: bool) -> int:
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    if not count:
        return start
    lines = data.splitlines(keepends=True)
    if len(lines) <= count and not ended:
        raise ShortHead
    return sum(map(len, lines[:count]))


def _layout(
    name: str,
    body: bytes,
    codec: str,
    ended: bool,
    options: ReadOptions,
    wanted: Sequence[str],
    like: Layout | None,
) -> Layout | None:
    bare_returns = b"\n" not in body and b"\r" in body[:-1]
    log = body.replace(b"\r", b"\n") if bare_returns else body
    log = log[: log.find(b"\n", HEAD_BYTES) + 1 or None]
    format = options.format or _log_format(name, log)
    if format in (None, "csv"):
        table = _csv_layout(name, body, codec, ended, options, wanted, like)
        if table is None or (table.format == "csv" and (format or len(table.names) > 1)):
            return table
        # A server's start-up messages may fill the first lines.
        is_meant = wanted and find_name(wanted[0], table.names or ["line"])
        last = b"" if is_meant else log[-4096:].partition(b"\n")[2]
        format = _format_of_lines(last, share=0.75) if last.count(b"\n") > 4 else None
        if format is None and table.format == "csv":
            return table
        format = format or "lines"
    assert format is not None
    # Listing the keys of a head costs more than counting a small file.
    if like and like.format == format and format in ("jsonl", "logfmt") and set(wanted) <= set(like.names):
        names = like.names
    else:
        names = _names(format, log, options)
    if not names and format in ("w3c", "zeek"):
        raise DataError(f"{name} has no #Fields line, which a log of the {format} format starts with")
    if format == "jsonl" and not (names or wanted):
        _explain_first_line(name, log, options)
    if format == "jsonl" and len(names) == 1 and not options.format and names[0] not in wanted:
        _refuse_wrapped_array(name, log, names[0])
    layout = Layout(format, names)
    layout.bare_returns, layout.named_by_lines = bare_returns, log.count(b"\n") + (log[-1:] != b"\n")
    if not options.format:
        layout.notes.append(f"read as {_DESCRIPTIONS[format]}")
    return layout


def _csv_layout(
    name: str,
    body: bytes,
    codec: str,
    ended: bool,
    options: ReadOptions,
    wanted: Sequence[str],
    like: Layout | None,
) -> Layout | None:
    headerless = bool(like and like.format == "csv" and not like.header)
    table = detect_table(name, body, codec, ended, options, wanted, follows_headerless=headerless)
    if table and table.doubts_quotes and options.bare_quotes:
        table = detect_table(
            name, body, codec, ended, options, wanted, follows_headerless=headerless, proven={"quote": ""}
        )
    if table is None:
        return None
    if table.is_prose:
        return Layout("lines", [])
    layout = Layout("csv", table.names)
    layout.delimiter, layout.quote, layout.escape = table.dialect
    layout.start, layout.lines, layout.header = table.start, table.lines, table.header
    layout.doubts_quotes, layout.notes = table.doubts_quotes, table.notes
    return layout


def _log_format(name: str, body: bytes) -> str | None:
    """The format of a log, or None for a table or plain lines."""
    start = body[:4096].lstrip()
    if start.startswith(b"#"):
        if re.match(rb"#separator |(#.*\n)*#fields\t", start):
            return "zeek"
        if re.match(rb"(#.*\n)*#Fields:(?! ?[\w-]+,)", start):  # Exchange writes CSV below such a line
            return "w3c"
    elif start.startswith((b"[", b"{", b"<")):
        _refuse_documents(name, start)
    if start.startswith(b'{"'):
        return "jsonl"
    if format := _format_of_lines(body[: max(body.find(b"\n", 8192), 0) or None], share=0.25):
        return format
    return "jsonl" if re.match(rb'\{\s*["}]', start) else None


def _format_of_lines(sample: bytes, share: float) -> str | None:
    if not (b"{" in sample or b"=" in sample or b'] "' in sample):
        return None
    lines = [line for line in sample.split(b"\n", _LINES_JUDGED)[:_LINES_JUDGED] if line[:1].strip()]
    for format, pattern in (
        ("jsonl", rb'\{\s*(?:".*)?\}\s*$'),
        ("access", rb'[^\s"]+(?: [^\s"]+){2,8} \[\d[^]]{9,40}\] "'),
        ("logfmt", rb'(?:[\w.@/-]++=(?:"(?:[^"\\]|\\.)*+"|[^\s",;]*+)(?: ++|\r?$)){2}'),
    ):
        # Stack traces may outnumber the records.
        if sum(map(bool, map(re.compile(pattern).match, lines))) >= share * max(len(lines), 1):
            return format
    return None


def _refuse_documents(name: str, start: bytes) -> None:
    if re.match(rb'\[\s*(?:[{["\]]|-?[\d.]+\s*,|\Z)', start):
        raise DataError(f"{name} is a JSON array, not one object a line; convert it with: jq -c '.[]'")
    if re.match(rb'\{[ \t]*\r?\n\s*"', start):
        raise DataError(
            f"{name} is JSON spread over many lines, not one object a line; convert it with: jq -c ."
        )
    if re.match(rb"(?i)<(?:\?xml|!doctype|html)", start):
        raise DataError(f"{name} is an HTML or XML document; format='lines' or pattern= reads its lines")


def _explain_first_line(name: str, body: bytes, options: ReadOptions) -> None:
    from ..._kernels.scanners.jsonl import JsonScanner

    try:
        JsonScanner([], True).scan(body + bytes(PADDING), 0, len(body), True)
    except BadRecord as bad:
        raise DataError(
            f"{name}, line {(options.skip_rows or 0) + bad.line:,}: {bad.cause}, and its first lines hold "
            "no record; name the columns, or check format="
        ) from None


def _refuse_wrapped_array(name: str, body: bytes, key: str) -> None:
    if re.match(rb'\s*\{"\w+": ?\[\{"', body) and b"\n" not in body.strip():
        raise DataError(f"{name} is one JSON object around an array; convert it with: jq -c '.{key}[]'")


def _names(format: str, body: bytes, options: ReadOptions) -> list[str]:
    if format == "jsonl":
        from ..._kernels.scanners import jsonl as json_scanner

        return json_scanner.field_names(body)
    if format == "logfmt":
        from ..._kernels.scanners import logfmt as logfmt_scanner

        return logfmt_scanner.field_names(body)
    if format == "access":
        from ..._kernels.scanners import access as access_scanner

        scanner = access_scanner.AccessScanner(["forwarded_for"], False)
        scanner.scan(body + bytes(PADDING), 0, len(body), True)
        # Sites also log a host or a duration in that place.
        values = [value for value in islice(scanner.columns[0], _LINES_JUDGED) if value]
        forwarded = scanner.seen[0] and (not values or any(re.search(_ADDRESS, value) for value in values))
        return [field for field in access_scanner.FIELDS if field != "forwarded_for" or forwarded]
    if format in ("w3c", "zeek"):
        lists = re.findall(rb"(?im)^#fields:?(.*)", body)
        text = b"\t".join(lists).decode(errors="surrogateescape")
        names = re.findall(r"\S+" if format == "w3c" else r"[^\t\r]+", text)
        names = list(dict.fromkeys(map(str.strip, names) if options.clean else names))
        return [*names, "timestamp"] if format == "w3c" and {"date", "time"} <= set(names) else names
    return list(options.pattern.groupindex) if options.pattern else ["line"]
