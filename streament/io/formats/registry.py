"""A record for each format. A kernel is imported when its format is first met, to keep start-up short."""

import re
from typing import TYPE_CHECKING

from ..._kernels.scanners.scanner import PADDING, BadRecord, Scanner
from ...base.messages import Message, Option
from ...errors import DataError
from .layout import Format, Head, ScannerArguments

if TYPE_CHECKING:
    from ..._kernels.scanners.directives import Header
    from .access import AccessOrder

_QUOTED = rb'"(?:[^"\\]|\\.)*+"'


def _csv_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.csv.headings import Headings
    from ..._kernels.scanners.csv.scanner import CsvScanner

    names, table = given.layout.names, given.layout.table
    assert table is not None
    delimiter, quote, escape = table.dialect
    position_of = {name: position for position, name in enumerate(names)}
    title_lines = 0 if table.keeps_all else max(len(table.titles.rows), 1)
    titles = title_lines, table.titles.fields, table.titles.may_start_with
    is_headed = table.header and len(names) > 1
    headings = Headings(table.header, table.labels, table.may_reorder, *titles) if is_headed else Headings()
    return CsvScanner(
        [position_of[field] for field in given.fields],
        len(names),
        given.strict,
        delimiter=ord(delimiter),
        quote=ord(quote) if quote else None,
        escape=ord(escape) if escape else None,
        trim=given.options.clean,
        headings=headings,
        header=given.header,
        doubts=table.doubts,
        most_fields=table.most_fields,
    )


CSV = Format("csv", "a table", scanner=_csv_scanner)
PARQUET = Format("parquet", "Parquet", is_nested=True)


def _json_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.jsonl import JsonScanner

    return JsonScanner(given.fields, given.strict)


def _json_columns(head: Head) -> list[str]:
    from ..._kernels.scanners.jsonl import JsonScanner, field_names

    names = field_names(head.text)
    if not (names or head.wanted):
        try:
            JsonScanner([], True).scan(head.text + bytes(PADDING), 0, len(head.text), True)
        except BadRecord as bad:
            place = f"{head.name}, line {(head.options.skip_rows or 0) + bad.line:,}"
            cause = f"{place}: {bad.cause}, and its first lines hold no record"
            raise DataError(Message(f"{cause}; name the columns, or check ", Option("format"))) from None
    is_unasked = len(names) == 1 and names[0] not in head.wanted and not head.options.format
    if is_unasked and re.match(rb'\s*\{"\w+": ?\[\{"', head.text) and b"\n" not in head.text.strip():
        advice = f"convert it with: jq -c '.{names[0]}[]'"
        raise DataError(f"{head.name} is one JSON object around an array; {advice}")
    return names


JSON_LINES = Format(
    "jsonl",
    "JSON Lines",
    start_pattern=rb'\{\s*["}]',
    line_pattern=rb'\{\s*(?:".*)?\}\s*$',
    line_mark=b"{",
    columns=_json_columns,
    scanner=_json_scanner,
    is_open_ended=True,
    is_nested=True,
    is_utf8=True,
)


def _access_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.access import AccessScanner

    order = given.layout.settings
    return AccessScanner(given.fields, given.strict, order.virtual_hosts, order.places)


def _access_order(head: Head) -> "AccessOrder":
    from .access import access_order

    return access_order(head.text)


def _access_columns(head: Head) -> list[str]:
    return list(head.settings.names)


_CARRIER = rb"[A-Z][a-z]{2} [ \d]\d [\d:]{8} |\S+ std(?:out|err) [FP] "  # syslog and Kubernetes wrap lines
_BEFORE_TIME = rb'(?:[^"\\\t]|\\.|""(?= ))*?'  # servers escape quotes and tabs, and "" is Apache's empty user

ACCESS = Format(
    "access",
    "an access log",
    line_pattern=rb"(?!%b)%b \[\d[^][]{7,34}\] %b (?:\d{3}|-) " % (_CARRIER, _BEFORE_TIME, _QUOTED),
    settings=_access_order,
    line_mark=b'] "',
    columns=_access_columns,
    scanner=_access_scanner,
    time_column="time",
    usual_columns=("ip", "path", "status", "agent"),
    optional_columns=("forwarded_for",),
)


def _directive_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.directives import DirectiveScanner

    # A scanner that starts midway may be shown the field line alone, and not Zeek's other directives.
    header = given.header or given.layout.settings[0]
    return DirectiveScanner(given.fields, given.strict, given.layout.format.name, header, given.options.clean)


def _headers(head: Head, format: str) -> "list[Header]":
    """What is in force below each directive, from the first #Fields line on."""
    from ..._kernels.scanners.directives import Header, after_directive

    header, headers = Header(()), []
    for line in re.findall(rb"\n(#[^\r\n]*)", b"\n" + head.text):
        header = after_directive(header, line, format == "zeek", head.options.clean)
        if header.names:
            headers.append(header)
    if not headers:
        raise DataError(f"{head.name} has no #Fields line, which a log of the {format} format starts with")
    return headers


def _listed_fields(head: Head) -> list[str]:
    """The names on all #Fields lines."""
    return list(dict.fromkeys(name for header in head.settings for name in header.names if name))


def _w3c_headers(head: Head) -> "list[Header]":
    return _headers(head, "w3c")


def _w3c_columns(head: Head) -> list[str]:
    names = _listed_fields(head)
    return [*names, "timestamp"] if {"date", "time"} <= set(names) and "timestamp" not in names else names


W3C = Format(
    "w3c",
    "a W3C extended log",
    start_pattern=rb"(#.*\n\s*)*#Fields:(?! ?[\w-]+,)",  # Exchange writes CSV below such a line
    line_mark=b"#",
    settings=_w3c_headers,
    columns=_w3c_columns,
    scanner=_directive_scanner,
    time_column="timestamp",
    usual_columns=("c-ip", "cs-uri-stem", "sc-status"),
    is_open_ended=True,
    field_line=b"#Fields:",
)


def _zeek_headers(head: Head) -> "list[Header]":
    return _headers(head, "zeek")


ZEEK = Format(
    "zeek",
    "a Zeek log",
    start_pattern=rb"#separator |(#.*\n\s*)*#fields\t",
    line_mark=b"#",
    settings=_zeek_headers,
    columns=_listed_fields,
    scanner=_directive_scanner,
    time_column="ts",
    usual_columns=("id.orig_h", "id.resp_h", "id.resp_p"),
    is_open_ended=True,
    field_line=b"#fields",  # the separator follows
)


def _logfmt_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.logfmt import LogfmtScanner

    return LogfmtScanner(given.fields, given.strict)


def _logfmt_columns(head: Head) -> list[str]:
    from ..._kernels.scanners.logfmt import field_names

    return field_names(head.text)


_KEY = rb"[\w.@/()\x80-\xff-]++="
# Two pairs, with any words and marks between them. A table may hold such text too, but not in its header.
_LOOSE_PAIRS = rb"""%b(?:%b)?[^"\t\n]*? %b(?:["']|[^\s",;]*+[,;]?(?: |\r?$))""" % (_KEY, _QUOTED, _KEY)

LOGFMT = Format(
    "logfmt",
    "logfmt",
    # The first line, and one more if there are more.
    start_pattern=rb"(?m)(?=%b)(?:.*\s*\Z|(?:.*\n)+?%b)" % (_LOOSE_PAIRS, _LOOSE_PAIRS),
    line_pattern=rb'(?:[\w.@/-]++=(?:"(?:[^"\\]|\\.)*+"|[^\s",;]*+)(?: ++|\r?$)){2}',
    line_mark=b"=",
    columns=_logfmt_columns,
    scanner=_logfmt_scanner,
    is_open_ended=True,
)


def _line_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.lines import LineScanner
    from ..._kernels.scanners.pattern import PatternScanner

    pattern = given.options.pattern
    if pattern:
        return PatternScanner(pattern, given.fields, given.strict)
    return LineScanner(given.strict, given.options.clean)


def _line_columns(head: Head) -> list[str]:
    return list(head.options.pattern.groupindex) if head.options.pattern else ["line"]


LINES = Format(
    "lines",
    Message("plain lines, in the one column 'line'; ", Option("pattern"), " splits them into more"),
    columns=_line_columns,
    scanner=_line_scanner,
)

# Of two formats whose patterns fit a file, the earlier wins.
FORMATS = {format.name: format for format in (CSV, JSON_LINES, ACCESS, W3C, ZEEK, LOGFMT, PARQUET, LINES)}
