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
    "text", [SYSLOG, "2024-01-01 12:00:00,123 INFO started\n2024-01-01 12:00:01,456 ERROR no disk\n"]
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
