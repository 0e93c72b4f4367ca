import random

import pytest

from fuzz.feeding import feed, rows_of
from streament._kernels.scanners.access import FIELDS, AccessScanner

STAMP = "31/Jan/2024:10:00:00 +0000"


def line(client="10.0.0.1 - -", request="GET /a?b=c HTTP/1.1", rest='200 512 "-" "curl/8"'):
    return f'{client} [{STAMP}] "{request}" {rest}'


def record(text, **layout):
    (row,) = rows_of(AccessScanner(FIELDS, True, **layout), text.encode())
    return dict(zip(FIELDS, row, strict=True))


PLAIN = dict.fromkeys(FIELDS) | {
    "ip": "10.0.0.1",
    "time": STAMP,
    "method": "GET",
    "path": "/a",
    "query": "b=c",
    "protocol": "HTTP/1.1",
    "status": "200",
    "bytes": "512",
    "agent": "curl/8",
}
NO_REQUEST = dict.fromkeys(["method", "path", "query", "protocol"])


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        (line(), {}),
        (line(client="2001:db8::1 id Jo Doe"), {"ip": "2001:db8::1", "ident": "id", "user": "Jo Doe"}),
        (line(client="10.0.0.1:5000 - Jo Doe"), {"user": "Jo Doe"}),
        (line(client='10.0.0.1 - ""'), {}),
        (line(client="example.org:443 10.0.0.1 - -"), {}),
        (line(client="10.0.0.1, 10.0.0.2 - -"), {"forwarded_for": "10.0.0.1, 10.0.0.2"}),
        (line(client="10.0.0.1,10.0.0.2 - -"), {"forwarded_for": "10.0.0.1,10.0.0.2"}),
        (line(request="GET /a b?b=c HTTP/1.1"), {"path": "/a b"}),
        (line(request=r"GET /\"a\x00 HTTP/1.1"), {"path": r"/\"a\x00", "query": None}),
        (line(request="GET /a?b=c"), {"protocol": None}),
        (line(request="GET  /a?b=c  HTTP/1.1 "), {}),
        (line(request="-"), NO_REQUEST),
        (line(request=""), NO_REQUEST),
        (line(request=r"\x16\x03 \x01"), NO_REQUEST),
        (line(rest="200 -"), {"bytes": None, "agent": None}),
        (line(rest="200 512 1234"), {"agent": None}),
        (line(rest='200 512 1234 "-" "curl/8"'), {}),
        (line(rest='200 512 example.org 0.003 "-" "curl/8" "10.0.0.9"'), {"forwarded_for": "10.0.0.9"}),
        (line(rest='200 512 "-" "curl/8" sent +0000] "example.org"'), {}),
        (line(rest=r'200 512 "/?x\\" "a \"b\""'), {"referer": r"/?x\\", "agent": r"a \"b\""}),
        (line(rest='200 512 "-" "curl/8" "10.0.0.9" rt=0.1 up="a b"'), {"forwarded_for": "10.0.0.9"}),
        (line(rest='200 512 "-" "curl/8" 87 0.004 [web-80] [] 10.1.0.5:80'), {}),
    ],
)
def test_lines_as_servers_write_them(text, changes):
    assert record(text) == PLAIN | changes


@pytest.mark.parametrize(
    ("hosts", "ip", "forwarded_for"),
    [
        ("192.0.2.1:40001", "192.0.2.1", None),
        ("[2001:db8::1]:40001", "2001:db8::1", None),
        ("[::1]", "::1", None),
        ("2001:db8::1:443", "2001:db8::1:443", None),
        ("client.example.org", "client.example.org", None),
        ("", None, None),
        ("unix:", "unix:", None),
        ("localhost:80 192.0.2.1", "192.0.2.1", None),
        ("127.0.1.1:80 192.0.2.1", "192.0.2.1", None),
        ("_ ::1", "::1", None),
        ("example.org client.example.org", "client.example.org", None),
        ("192.0.2.1 example.org", "192.0.2.1", None),
        ("- 10.0.0.5", "10.0.0.5", None),
        ("192.0.2.1 10.0.0.5", "192.0.2.1", "192.0.2.1"),
        ("192.0.2.1:40001 10.0.0.5", "192.0.2.1", "192.0.2.1:40001"),
        ("192.0.2.1, 10.0.0.1 127.0.0.1", "192.0.2.1", "192.0.2.1, 10.0.0.1"),
        ("127.0.0.1 192.0.2.1, 10.0.0.1", "192.0.2.1", "192.0.2.1, 10.0.0.1"),
        ("example.org:443 unknown, 192.0.2.1", "192.0.2.1", "unknown, 192.0.2.1"),
        ("10.0.0.1 (192.0.2.1, 10.0.0.9)", "192.0.2.1", "192.0.2.1, 10.0.0.9"),
        ("10.0.0.1 (192.0.2.1)", "192.0.2.1", "192.0.2.1"),
        ("10.0.0.1 (-)", "10.0.0.1", None),
    ],
)
@pytest.mark.parametrize("user", ["-", "198.51.100.7 - b"])
def test_the_client_is_found_among_servers_and_proxies(hosts, ip, forwarded_for, user):
    expected = {"ip": ip, "forwarded_for": forwarded_for, "user": None if user == "-" else user}
    assert record(line(client=f"{hosts} - {user}")) == PLAIN | expected


def test_a_layout_settles_what_one_line_cannot():
    assert record(line(client="203.0.113.9 10.0.0.1 - -"), virtual_hosts=True) == PLAIN
    assert record(line(rest='200 512 "example.org" "-" "curl/8"'), places=(1, 2, 3)) == PLAIN
    assert record(line(), virtual_hosts=True, places=(1, 2, 3)) == PLAIN
    with pytest.raises(ValueError, match="from 0 to 7"):
        AccessScanner(FIELDS, True, places=(0, 1, 8))


@pytest.mark.parametrize(
    "user",
    ["a [01/Jan/2030", "a -", "Room [101 east]", "team [1]", f"- [{STAMP}]", " ", r"a] \"GET /\" 200 1"],
)
def test_a_user_name_is_only_a_user_name(user):
    assert record(line(client=f"10.0.0.1 - {user}")) == PLAIN | {"user": user}


@pytest.mark.parametrize("quote", [r"\x22", r"\""], ids=["nginx", "apache"])
@pytest.mark.parametrize("hosts", ["10.0.0.1", "{}", "{} 10.0.0.1", "10.0.0.1 ({})", "example.org 10.0.0.1"])
def test_nothing_that_a_client_sends_hides_its_line_or_moves_its_time(quote, hosts):
    rng = random.Random(hosts)
    pieces = [*" -[](),#a", " - ", "] ", quote, r"\\", "192.0.2.7", f"[{STAMP}]", " 404 1"]

    def sent():
        return "".join(rng.choices(pieces, k=rng.randrange(7)))

    for _ in range(300):
        client = f"{hosts.format(sent())} - {sent() or '-'}"
        found = record(line(client, f"GET /{sent()} HTTP/1.1", f'200 512 "{sent()}" "{sent()}" "{sent()}"'))
        assert (found["time"], found["status"], found["bytes"]) == (STAMP, "200", "512")
        assert found["ip"] == "10.0.0.1" or "{}" in hosts


def test_a_line_cut_inside_the_agent_is_the_only_one_skipped(vector_path):
    scanner = AccessScanner(["ip"], False)
    assert len(rows_of(scanner, "\n".join([line(), line()[:-3], line(), line()]).encode())) == 3
    assert (scanner.skipped, scanner.skipped_lines) == (1, [2])


def test_a_cut_line_is_no_record_unless_it_is_a_whole_common_one():
    cuts = [line()[:length] for length in range(1, len(line()))]
    kept = [cut for cut in cuts if rows_of(AccessScanner([], False), cut.encode())]
    assert kept == [line(rest=rest) for rest in ("200 5", "200 51", "200 512", "200 512 ")]


def test_digits_after_a_cut_line_are_not_read():
    """Reading on would run out of the buffer, which the checked build reports."""
    for length in range(1, line().index(" 512") + 2):
        scanner = AccessScanner([], False)
        assert list(feed(scanner, line()[:length].encode() + b"\n", 1000, filler=b"1")) == [[]]
        assert scanner.skipped == 1


def test_a_cut_line_that_runs_into_the_next_is_no_record():
    """One that is cut before its request looks like a user's name, and so counts with the next as one."""
    glued = [line()[:length] + line() for length in range(line().index('"') + 1, len(line()) + 1)]
    assert rows_of(AccessScanner(["ip"], False), "\n".join(glued).encode()) == []


def test_seen_tells_the_common_format_from_the_combined():
    scanner = AccessScanner(["user", "referer", "forwarded_for"], True)
    rows_of(scanner, line(rest="200 1").encode())
    assert scanner.seen == [True, False, False]
    rows_of(scanner, line().encode())
    assert scanner.seen == [True, True, False]


def test_an_unknown_field_lists_the_known_ones():
    with pytest.raises(ValueError, match="ip, ident, user"):
        AccessScanner(["host"], True)
