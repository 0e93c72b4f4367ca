"""A record for each format. A kernel is imported when its format is first met, to keep start-up short."""

import re
from itertools import islice

from ..._kernels.scanners.scanner import PADDING, BadRecord, Scanner
from ...base.messages import Message, Option
from ...errors import DataError
from .layout import Format, Head, ScannerArguments

_ADDRESS = r"\d\.\d+\.\d+\.\d|:[\da-fA-F]*:|unknown"
_VALUES_JUDGED = 40


def _csv_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.csv.scanner import CsvScanner

    names, table = given.layout.names, given.layout.table
    assert table is not None
    delimiter, quote, escape = table.dialect
    position_of = {name: position for position, name in enumerate(names)}
    return CsvScanner(
        [position_of[field] for field in given.fields],
        len(names),
        given.strict,
        delimiter=ord(delimiter),
        quote=ord(quote) if quote else None,
        escape=ord(escape) if escape else None,
        trim=given.options.clean,
        header=table.header if len(names) > 1 else b"",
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

    return AccessScanner(given.fields, given.strict)


def _access_columns(head: Head) -> list[str]:
    from ..._kernels.scanners.access import FIELDS, AccessScanner

    scanner = AccessScanner(["forwarded_for"], False)
    scanner.scan(head.text + bytes(PADDING), 0, len(head.text), True)
    # Sites also log a host or a duration in that place.
    values = [value for value in islice(scanner.columns[0], _VALUES_JUDGED) if value]
    forwarded = scanner.seen[0] and (not values or any(re.search(_ADDRESS, value) for value in values))
    return [field for field in FIELDS if field != "forwarded_for" or forwarded]


ACCESS = Format(
    "access",
    "an access log",
    line_pattern=rb'[^\s"]+(?: [^\s"]+){2,8} \[\d[^]]{9,40}\] "',
    line_mark=b'] "',
    columns=_access_columns,
    scanner=_access_scanner,
    time_column="time",
    usual_columns=("ip", "path", "status", "agent"),
    optional_columns=("forwarded_for",),
)


def _directive_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.directives import DirectiveScanner

    dialect = given.layout.format.name
    return DirectiveScanner(given.fields, given.strict, dialect, given.header or [], given.options.clean)


def _listed_fields(head: Head, name_pattern: str, format: str) -> list[str]:
    """The names on all #Fields lines."""
    text = b"\t".join(re.findall(rb"(?im)^#fields:?(.*)", head.text)).decode(errors="surrogateescape")
    names = re.findall(name_pattern, text)
    if not names:
        raise DataError(f"{head.name} has no #Fields line, which a log of the {format} format starts with")
    return list(dict.fromkeys(map(str.strip, names) if head.options.clean else names))


def _w3c_columns(head: Head) -> list[str]:
    names = _listed_fields(head, r"\S+", "w3c")
    return [*names, "timestamp"] if {"date", "time"} <= set(names) else names


W3C = Format(
    "w3c",
    "a W3C extended log",
    start_pattern=rb"(#.*\n)*#Fields:(?! ?[\w-]+,)",  # Exchange writes CSV below such a line
    columns=_w3c_columns,
    scanner=_directive_scanner,
    time_column="timestamp",
    usual_columns=("c-ip", "cs-uri-stem", "sc-status"),
    is_open_ended=True,
    field_line=b"#Fields:",
)


def _zeek_columns(head: Head) -> list[str]:
    return _listed_fields(head, r"[^\t\r]+", "zeek")


ZEEK = Format(
    "zeek",
    "a Zeek log",
    start_pattern=rb"#separator |(#.*\n)*#fields\t",
    columns=_zeek_columns,
    scanner=_directive_scanner,
    time_column="ts",
    usual_columns=("id.orig_h", "id.resp_h", "id.resp_p"),
    is_open_ended=True,
    field_line=b"#fields\t",
)


def _logfmt_scanner(given: ScannerArguments) -> Scanner:
    from ..._kernels.scanners.logfmt import LogfmtScanner

    return LogfmtScanner(given.fields, given.strict)


def _logfmt_columns(head: Head) -> list[str]:
    from ..._kernels.scanners.logfmt import field_names

    return field_names(head.text)


LOGFMT = Format(
    "logfmt",
    "logfmt",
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
    return PatternScanner(pattern, given.fields, given.strict) if pattern else LineScanner(given.strict)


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
