"""The targets for the formats with one record a line."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from streament._kernels.scanners import access as access_scanner
from streament._kernels.scanners import jsonl as json_scanner
from streament._kernels.scanners.directives import DirectiveScanner
from streament._kernels.scanners.lines import LineFormatScanner, LineScanner
from streament._kernels.scanners.logfmt import LogfmtScanner
from streament._kernels.scanners.scanner import BadRecord
from tests.twins import access_twin, directive_twin, json_twin, line_twin, logfmt_twin

from .engine import Target
from .feeding import read_in_blocks


def compare(
    scanner: LineFormatScanner, read_line: Callable[..., Any], data: bytes, rng: random.Random
) -> None:
    rows, row_lines = read_in_blocks(scanner, data, rng)
    expected_rows, expected_lines, bad_lines = line_twin.read(data, read_line)
    assert row_lines == expected_lines, f"records on lines {row_lines}, not {expected_lines}"
    for row, expected in zip(rows, expected_rows, strict=True):
        assert row == expected, f"{row} should be {expected}"
    assert scanner.skipped == len(bad_lines)
    assert scanner.skipped_lines == bad_lines[:5]


def some(fields: Sequence[str], rng: random.Random) -> list[str]:
    return list(fields) if rng.random() < 0.5 else rng.choices(fields, k=rng.randrange(4))


def check_lines(data: bytes, rng: random.Random) -> None:
    trim = rng.random() < 0.5
    compare(LineScanner(False, trim), lambda line: [line.rstrip(b" \t") if trim else line], data, rng)


def check_named(kind: Any, twin: Any, names: Sequence[str], data: bytes, rng: random.Random) -> None:
    fields = some(names, rng)
    compare(kind(fields, False), partial(twin.read_line, fields=fields), data, rng)


def check_access(data: bytes, rng: random.Random) -> None:
    fields = some(access_scanner.FIELDS, rng)
    layout: dict[str, Any] = {
        "virtual_hosts": rng.random() < 0.25,
        "places": rng.choice([(0, 1, 2), (0, 1, 2), (1, 2, 0), (1, 0, 7)]),
    }
    scanner = access_scanner.AccessScanner(fields, False, **layout)
    compare(scanner, partial(access_twin.read_line, fields=fields, **layout), data, rng)


def check_json(data: bytes, rng: random.Random) -> None:
    names = ["a", "b", "a.b", "a.b.c", "b.a", "é", "", "a.", "list", "a key too long for any guess to hold"]
    try:
        check_named(json_scanner.JsonScanner, json_twin, names, data, rng)
    except BadRecord as error:
        line = data.split(b"\n")[error.line - 1]
        assert line.count(b"[") + line.count(b"{") > json_scanner.MAX_DEPTH


def check_directives(dialect: str, data: bytes, rng: random.Random) -> None:
    fields = some(["date", "time", "timestamp", "a", "b"], rng)
    header = rng.choice([[], ["a", "b"], ["date", "time", "a"]])
    scanner = DirectiveScanner(fields, False, dialect, header)
    twin = directive_twin.Reader(fields, dialect, header)
    compare(scanner, twin, data, rng)
    assert scanner.header == twin.header


def lines(text: str) -> list[bytes]:
    return [line.encode() + b"\n" for line in text.strip().split("\n")]


def words(text: str) -> list[bytes]:
    return text.encode().split(b"|")


JSON = Target(
    check_json,
    lines(r"""
{"a":"x","b":200}
{"a": "a value of more than sixteen bytes", "b": -1.5e+10, "list": [1, "x y", {"a": null}, [], {}]}
{"a":{"b":{"c":true},"b.c":false},"a.b":"dotted","b":{"a":0}}
{"a":{"b":1},"b":null,"a":{"":2},"":""}
{"\u0061":"\u00e9\ud83d\ude00\ud800\n\"\\","é":"é","b":"\/\udc80"}
 { "b" : NaN , "a" : -Infinity , "a key too long for any guess to hold" : Infinity }
{"a.b":{"c":1},"a":{"b.c":[ "\\" , " " ]},"list":[{"b":{"a":1}},{"a":2}]}
{}
{"list":["\u00e9\/","é/","\u000a\u001F\u0022\u005c\ud83d\ude00\ud800"],"a":""}
"""),
    words(
        r'{|}|[|]|,|:|"a":|"b":1,|,"a":{"b":2}|null|true|false|0|-|.|e|E+|12345678|\u|\ud83d|\"|\\|""| |a|I'
    ),
)

STAMP = "[31/Jan/2024:10:00:00 +0000]"
ACCESS = Target(
    check_access,
    lines(rf"""
10.0.0.1 - - {STAMP} "GET /a?b=c HTTP/1.1" 200 512 "https://example.org/?q" "Mozilla/5.0 (X11; Linux)"
2001:db8::1 - Jo Doe {STAMP} "POST /a b HTTP/2.0" 404 -
example.org:443 10.0.0.1 id "" {STAMP} "-" 408 0 "-" "-" "10.0.0.2, 10.0.0.3"
10.0.0.2, 10.0.0.3 - - {STAMP} "\x16\x03 \x01" 400 1 "\\" "say \"hi\"" rt=0.1 up="a b" [x] "y"
::1 - - [2024-01-31T10:00:00+00:00] "GET /old" 200 1 1234
a,b - - {STAMP} "M-SEARCH * RTSP/1.0" - 1 "" ""
10.0.0.1 (unknown, [::1]:40001) - a [01/Jan/2030 - {STAMP} "GET  /a  HTTP/1.1 " 200 1 1234 "-" "agent"
10.0.0.9:80 10.0.0.1:40001 10.0.0.2,10.0.0.3 - - {STAMP} "GET / HTTP/1.1" 200 1 "example.org" "-" "agent"
 - - {STAMP} "" 400 0
"""),
    words(
        rf' |"| "|" |\"|\\|-| -|?|,|, |[|]| [1|{STAMP} "| HTTP/1.1|/|.|:|0|GET |A| (|)|:80| 1.2.3.4|::| 200 1'
    ),
)

LOGFMT = Target(
    partial(check_named, LogfmtScanner, logfmt_twin, ["a", "b", "a.b", "msg", "é"]),
    lines(r"""
a=1 b=two msg="a value of more than sixteen bytes"
msg="say \"hi\" \\ \u00e9\ud83d\ude00 \q\n" a= b="" é=é
b a=/x?y="z" a.b=3 a=again
Error: could not read a=1
    call(a=1, b=2)
msg=task started (again) a=1 b f(x)=2 é=GET /a?b=1
a='GET /a', b=it's, msg="", é='';
"""),
    words(r'=| |"|="| a| b=| a=1|\"|\\|\u00|:|a|  |,|;|(|)|?|1' + "|'|='"),
)

W3C = Target(
    partial(check_directives, "w3c"),
    [
        b'#Version: 1.0\n#Fields: date time a b\n2024-01-31 10:00:00 - "x ""y"" z"\n',
        b'#Fields: b a\nx y\tz\n"x"y  "-" \n',
        b"#Fields: timestamp date time a a\n1 2 3 4 5\n",
        b'2024-01-31\t-\t""\t\n',
        b"x y\n",
    ],
    words(' |\t|"|""|-|#|x| a|\n#Fields: '),
)

ZEEK = Target(
    partial(check_directives, "zeek"),
    [
        b'#separator \\x09\n#fields\ta\tb\n#types\tx\ty\n(empty)\t"x y\n',
        b"#separator ,\n#unset_field,NA\n#empty_field,\n#fields,a,b\nNA,\n-,(empty),\n",
        b"#separator \\x3a:\n#unset_field::\\x2e\n#fields::b::a\n.:::x\ty\n",
        b"-\t\t1\n",
        b"x\ty\n",
    ],
    words("\t|-|(empty)|#|\ta|\n#fields\t|,|:|NA|\n#empty_field\t"),
)

LINES = Target(check_lines, [b"GET\n", b" a line of more than sixteen bytes \r\n", b"\n", b"-"])
