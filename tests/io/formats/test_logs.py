"""Log formats and Parquet, told from the content."""

import datetime
import gzip
import io

import pytest

import streament as se
from streament.errors import ColumnError, DataError, DataWarning

NOON = 1_704_110_400 * 10**9
ACCESS = '10.0.0.{} - - [01/Jan/2024:12:00:0{} +0000] "GET /a?b=1 HTTP/1.1" 200 5 "-" "Moz (X11, b)"\n'
SYSLOG = "Jan  1 12:00:00 web sshd[7]: Failed password, again\nJan  1 12:00:01 wéb cron: done\n"
LOGS = {
    "access": (ACCESS.format(1, 0) + ACCESS.format(2, 1), "ip"),
    "jsonl": (
        "".join(f'{{"ts": "2024-01-01T12:00:0{n}Z", "a": {{"ip": "10.0.0.{n + 1}"}}}}\n' for n in (0, 1)),
        "a.ip",
    ),
    "logfmt": ("".join(f'time=2024-01-01T12:00:0{n}Z msg="a, b" ip=10.0.0.{n + 1}\n' for n in (0, 1)), "ip"),
    "w3c": (
        "#Version: 1.0\n#Fields: date time c-ip\n2024-01-01\t12:00:00\t10.0.0.1\n"
        "#Fields: c-ip date time\n10.0.0.2 2024-01-01 12:00:01\n",
        "c-ip",
    ),
    "zeek": (
        "#separator \\x09\n#unset_field\t-\n#fields\tts\tid.orig_h\n#types\ttime\taddr\n"
        "1704110400.000000\t10.0.0.1\n1704110401.000000\t10.0.0.2\n#close\t2024\n",
        "id.orig_h",
    ),
}


def source(text):
    return io.BytesIO(text.encode())


@pytest.mark.parametrize("format", LOGS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_logs_are_detected_and_carry_their_times(format, encoding):
    text, column = LOGS[format]
    for columns, options in [(None, {}), ([column], {}), ([column], {"format": format})]:
        (chunk,) = se.read(io.BytesIO(text.encode(encoding)), columns, **options)
        assert chunk[column].tolist() == ["10.0.0.1", "10.0.0.2"]
        assert chunk.times.tolist() == [NOON, NOON + 10**9]


@pytest.mark.parametrize("format", LOGS)
@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_logs_with_other_line_ends(format, ending):
    text, column = LOGS[format]
    assert se.scan(source(text.replace("\n", ending)))[column].to_dict() == {"10.0.0.1": 1, "10.0.0.2": 1}


def test_excluding_an_object_excludes_its_keys():
    assert se.scan(source(LOGS["jsonl"][0]), exclude="a").columns == ["ts"]


def test_a_row_without_a_time_takes_the_one_before():
    (chunk,) = se.read(source('{"a": 1}\n{"time": 5}\n{"time": "soon"}\n{"time": 7}\n'), ["a"])
    assert chunk.times.tolist() == [5 * 10**9] * 3 + [7 * 10**9]


def test_a_cut_access_line_is_skipped():
    text = ACCESS.format(1, 0) + ACCESS.format(2, 0)[:-12] + "\n" + ACCESS.format(3, 0)
    with pytest.warns(DataWarning, match=r"\(line 2\)"):
        profile = se.scan(source(text))
    assert (profile.total, profile.skipped) == (2, 1)
    assert "forwarded_for" not in profile.columns
    with pytest.raises(DataError, match="line 2"):
        se.scan(source(text), bad_rows="error")


def test_a_file_of_mostly_other_lines_is_an_error():
    text = ACCESS.format(1, 0) + "x\ny\n"
    with pytest.raises(DataError, match="2 of 3 lines do not fit the access format"):
        se.scan(source(text), format="access")
    assert se.scan(source(text), format="access", bad_rows="skip").skipped == 2


REQUEST = '[04/Mar/2025:09:00:01 +0000] "GET / HTTP/1.1" 200 5'


def counts(text, column, **options):
    """The same whether the column is asked for or comes by default."""
    found = se.scan(source(text), [column], **options)[column].to_dict()
    assert se.scan(source(text), **options)[column].to_dict() == found
    return found


@pytest.mark.parametrize(
    "user", ["a [01/Jan/2030", "a -", "Room [101 east]", "team [1]", "", " ", "a " * 20, r"\"a\"", '""']
)
def test_no_user_name_hides_an_access_log(user):
    assert counts(f"192.0.2.1 - {user} {REQUEST}\n" * 3, "time") == {"04/Mar/2025:09:00:01 +0000": 3}


@pytest.mark.parametrize(
    "forwarded", ["", "a b c", "[1, 2]", "<html>", "#Fields: a", "{", "a=1 b=2", "a|b;c"]
)
def test_no_forwarded_header_hides_an_access_log(forwarded):
    assert counts(f"{forwarded} - - {REQUEST}\n" * 3, "status") == {"200": 3}


@pytest.mark.parametrize(
    ("hosts", "forwarded_for"),
    [
        ("192.0.2.1:40001", None),
        ("localhost:80 192.0.2.1", None),
        ("web-1  | 192.0.2.1", None),
        ("192.0.2.1 10.0.0.5", "192.0.2.1"),
        ("192.0.2.1, 10.0.0.1 127.0.0.1", "192.0.2.1, 10.0.0.1"),
        ("10.0.0.1 (192.0.2.1, 10.0.0.9)", "192.0.2.1, 10.0.0.9"),
    ],
)
def test_the_client_of_an_access_log(hosts, forwarded_for):
    (chunk,) = se.read(source(f"{hosts} - - {REQUEST}\n"))
    assert chunk["ip"].tolist() == ["192.0.2.1"]
    if forwarded_for:
        assert chunk["forwarded_for"].tolist() == [forwarded_for]
    else:
        assert "forwarded_for" not in chunk.columns


def test_a_server_that_is_called_by_its_address_is_no_client():
    hosts = ["example.org 192.0.2.1", "203.0.113.9 192.0.2.2", "203.0.113.9 192.0.2.3"]
    text = "".join(f"{pair} - - {REQUEST}\n" for pair in hosts)
    assert counts(text, "ip") == {"192.0.2.1": 1, "192.0.2.2": 1, "192.0.2.3": 1}


def test_one_client_cannot_make_the_proxy_the_client():
    hosts = ["example.org 10.0.0.5"] * 50 + ["192.0.2.2 10.0.0.5", "192.0.2.3 10.0.0.5"]
    text = "".join(f"{pair} - - {REQUEST}\n" for pair in hosts)
    assert counts(text, "ip") == {"10.0.0.5": 50, "192.0.2.2": 1, "192.0.2.3": 1}


@pytest.mark.parametrize(
    "tail",
    [
        '1234 "{referer}" "{agent}" "{forwarded}"',
        '"example.org" "{referer}" "{agent}" "{forwarded}"',
        '"{referer}" "example.org" "{agent}" "{forwarded}"',
        '"{forwarded}" "{referer}" "{agent}"',
        '"{agent}" "{referer}" "{forwarded}"',
        '"{referer}" "{agent}" "example.org" "10.0.0.5:80" "{forwarded}"',
    ],
)
def test_quoted_fields_are_found_in_other_places(tail):
    visits = [("https://example.com/", "Mozilla/5.0 (X11)", "198.51.100.7"), ("-", "-", "-")]
    tails = [tail.format(referer=one, agent=two, forwarded=three) for one, two, three in visits]
    (chunk,) = se.read(source("".join(f"192.0.2.{n} - - {REQUEST} {tails[n]}\n" for n in (0, 1))))
    found = [chunk[name].tolist() for name in ("referer", "agent", "forwarded_for")]
    assert found == [[value, None] for value in visits[0]]


def test_one_client_cannot_move_the_agent():
    forged = "".join(f'192.0.2.1 - - {REQUEST} "a" "-" "Mozilla/{n}"\n' for n in range(50))
    assert counts(forged + f'192.0.2.2 - - {REQUEST} "-" "curl/8" "-"\n', "agent") == {None: 50, "curl/8": 1}


@pytest.mark.parametrize("prefix", ["Mar  4 09:00:01 web nginx:", "Mar 14 09:00:01 web nginx[7]:"])
def test_access_lines_inside_a_syslog_stay_lines(prefix):
    line = f"{prefix} 192.0.2.1 - - {REQUEST}"
    assert counts(f"{line}\n" * 2, "line") == {line: 2}


@pytest.mark.parametrize(
    ("line", "column", "value"),
    [
        ("event=task started n=1", "event", "task started"),
        ("req='GET /a' n=1", "req", "GET /a"),
        ("a=1, b=2", "a", "1"),
        ("a=1; b=2; c=3", "b", "2"),
        ('a="x, y", b=2', "a", "x, y"),
        ("f(x)=1 n=2", "f(x)", "1"),
        ("größe=1 n=2", "größe", "1"),
        ("tags=a,b n=2", "tags", "a,b"),
        ('a="" n=2', "a", ""),
        ('at=error desc="Request timeout" fwd="192.0.2.1,10.0.0.9" connect= status=503', "connect", None),
    ],
)
def test_logfmt_as_programs_write_it(line, column, value):
    assert counts(f"{line}\n" * 3, column) == {value: 3}


@pytest.mark.parametrize("text", ["url,n\n/a?b=1 c=2,3\n/a?b=2 c=2,4\n", "url;n\na=1 b=2;3\na=2 b=2;4\n"])
def test_a_table_that_holds_pairs_is_no_logfmt(text):
    assert counts(text, "n") == {"3": 1, "4": 1}


def test_empty_text_is_a_value_as_in_memory():
    assert counts('{"a":""}\n{"a":null}\n{"a":""}\n', "a") == se.Histogram(["", None, ""]).to_dict()


def test_an_array_has_one_spelling():
    assert counts('{"a":["\\u00e9"]}\n{"a": [ "é" ]}\n{"a":["É"]}\n', "a") == {'["é"]': 2, '["É"]': 1}


def test_spaces_at_the_end_of_a_plain_line_are_cleaned():
    assert counts("a b \na b\n", "line", format="lines") == {"a b": 2}
    assert counts("a b \na b\n", "line", format="lines", clean=False) == {"a b ": 1, "a b": 1}


@pytest.mark.parametrize("format", LOGS)
@pytest.mark.parametrize("filler", ["\ufeff", "\0", "\0" * 300, "\0" * 5000, "\n", " \r\n"], ids=len)
def test_filler_before_any_line_changes_nothing(format, filler):
    text, column = LOGS[format]
    lines = text.splitlines(keepends=True)
    for at in range(len(lines) + 1):
        filled = "".join([*lines[:at], filler, *lines[at:]])
        assert counts(filled, column, bad_rows="error") == {"10.0.0.1": 1, "10.0.0.2": 1}


@pytest.mark.parametrize("threads", [1, 3])
def test_a_hole_longer_than_any_record_is_passed_over(tmp_path, threads):
    with open(tmp_path / "access.log", "wb") as file:
        file.write(ACCESS.format(1, 0).encode() * 1000)
        file.seek(70 << 20)
        file.write(ACCESS.format(2, 1).encode())
    profile = se.scan(tmp_path / "access.log", ["ip"], threads=threads, bad_rows="error")
    assert profile["ip"].to_dict() == {"10.0.0.1": 1000, "10.0.0.2": 1}


def zeek_log(separator, rows):
    lines = ["#empty_field EMPTY", "#unset_field NA", "#fields ts a", "#types time string"]
    lines += ["1 NA", "2 EMPTY", "3 -", "4 (empty)"] * rows
    written = "".join(f"\\x{byte:02x}" for byte in separator.encode())
    return f"#separator {written}\n" + "".join(line.replace(" ", separator) + "\n" for line in lines)


@pytest.mark.parametrize("separator", ["\t", ",", "||"])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_zeek_directives_hold_in_every_range(tmp_path, separator, threads):
    """The second log, which is joined to the first, has another separator."""
    (tmp_path / "conn.log").write_text(zeek_log(separator, 200_000) + zeek_log(";", 100_000))
    profile = se.scan(tmp_path / "conn.log", threads=threads)
    assert profile.columns == ["ts", "a"]
    assert profile["a"].to_dict() == dict.fromkeys([None, "", "-", "(empty)"], 300_000)


@pytest.mark.parametrize("separator", ["\t", ","])
def test_zeek_directives_hold_when_following_from_the_end(tmp_path, separator):
    (tmp_path / "conn.log").write_text(zeek_log(separator, 5000))
    with se.follow(tmp_path / "conn.log", ["a"], interval=0) as follower:
        with open(tmp_path / "conn.log", "a") as file:
            file.write("5 NA\n6 EMPTY\n7 -\n".replace(" ", separator))
        assert next(iter(follower))["a"].tolist() == [None, "", "-"]


def test_json_values():
    text = '{"a": "\\u00e9"}\n{"a": "é"}\n{"a": "e\\u0301"}\n{"b": {"a": 1}, "a": 2}\n'
    assert se.scan(source(text), ["a"])["a"].to_dict() == {"é": 3, "2": 1}


def test_a_key_may_come_late_but_must_come():
    text = '{"a": 1}\n' * 20_000 + '{"b": 2}\n'
    assert se.scan(source(text), ["b"])["b"].to_dict() == {None: 20_000, "2": 1}
    assert "those of the first" in se.scan(source(text)).notes[-1]
    with pytest.raises(ColumnError, match="no column 'c'; it has 'a'"):
        se.scan(source(text), ["c"])


@pytest.mark.parametrize(
    "text",
    [
        SYSLOG,
        "2024-01-01 12:00:00,123 INFO started\n2024-01-01 12:00:01,456 ERROR no disk\n",
        "2024-01-01 12:00:00,123 ERROR [main] it failed\njava.lang.Error: x\n" + "\tat a.B(B.java:1)\n" * 20,
        "Mar  4 09:00:01 web app[1]: it failed\n" + "\tat a.B(B.java:1)\n\t\tat c\n" * 20,
        'caddy-1  | {"level":"info","n":1}\n' * 3,
        'caddy | {"level":"info"}\n' * 3,
    ],
)
def test_free_text_is_read_as_lines(text):
    (chunk,) = se.read(source(text))
    assert chunk["line"].tolist() == text.splitlines()


def test_pattern():
    pattern = r"^(?P<time>.{15}) (?P<host>\S+) (?P<program>\w+)(?:\[(?P<pid>\d+)\])?:"
    with pytest.warns(DataWarning, match="line 3"):
        (chunk,) = se.read(source(SYSLOG + "noise\n"), pattern=pattern, time_format="%b %d %H:%M:%S")
    assert [chunk[name].tolist() for name in ("host", "pid")] == [["web", "wéb"], ["7", None]]
    assert chunk.times[1] - chunk.times[0] == 10**9


@pytest.fixture
def parquet_file(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    repeats = 30_000
    columns = {
        "n": [1, 2, None, 1] * repeats,
        "s": ["a", "NA", "a", None] * repeats,
        "id": [f"id{row}" for row in range(4 * repeats)],
        "time": [datetime.datetime(2024, 1, 1, 12, minute) for minute in range(4)] * repeats,
        "user": [{"name": "x"}, None, {"name": "y"}, {"name": "x"}] * repeats,
    }
    parquet.write_table(arrow.table(columns), tmp_path / "data", row_group_size=25_000)
    return tmp_path / "data"


def test_parquet_values_stay_typed(parquet_file):
    data = parquet_file.read_bytes()
    for given, threads in [(parquet_file, 1), (parquet_file, 3), (io.BytesIO(gzip.compress(data, 1)), 2)]:
        profile = se.scan(given, [("n", "s"), "user.name", "id"], threads=threads, missing_values="NA")
        assert profile["n", "s"].to_dict() == dict.fromkeys(
            [(1, "a"), (2, None), (None, "a"), (1, None)], 30_000
        )
        assert profile["user.name"].to_dict() == {"x": 60_000, "y": 30_000, None: 30_000}
        assert profile["id"].distinct == 120_000
    for wanted in (2, "2"):
        assert se.scan(parquet_file, ["s"], where={"n": wanted})["s"].to_dict() == {"NA": 30_000}
    assert [len(chunk) for chunk in se.read(parquet_file, ["n"])] == [100_000, 20_000]
    assert se.timeline(parquet_file, ["n"])["rows"] == [30_000] * 4


def test_cut_parquet_is_an_error(parquet_file):
    parquet_file.write_bytes(parquet_file.read_bytes()[:-100])
    with pytest.raises(DataError, match="not a whole, valid Parquet file"):
        se.scan(parquet_file)


@pytest.mark.parametrize("top", ["\n", "#Version: 1.0\n\n", "#Version: 1.0\r\n\r\n#Date: x\r\n"])
def test_blank_lines_may_stand_above_the_field_list(top):
    assert se.scan(source(top + "#Fields: a b\n1 2\n"))["b"].to_dict() == {"2": 1}
