"""Look-alikes of what banks, statistics programs and servers write."""

import io
import json
import os
from datetime import UTC, datetime, timedelta

import pytest

import streament as se
from streament.errors import DataError, DataWarning

ACCESS = '10.0.0.1 - - [01/Jan/2024:12:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl"'
SYSLOG = {"pattern": r"(?P<time>.{15}) (?P<host>\w+)", "time_format": "%b %d %H:%M:%S"}


def source(top, row="", count=0):
    return io.BytesIO((top + "".join(row.replace("@", str(n)) + "\n" for n in range(count))).encode())


@pytest.mark.parametrize(
    ("top", "row", "columns"),
    [
        (
            '"Source","Indicators",\n\n"Updated","2023-03-01",\n\n"Country","Code","1960","1961",\n',
            '"Peru","C@","1@91","",',
            ["Country", "Code", "1960", "1961"],
        ),
        ('"size" "kind"\n', '"@" 0.5 "a b"', ["column1", "size", "kind"]),
        ('"size" "kind"\n', '0.@ "a b"', ["size", "kind"]),
        ("size\tmass\n", "car@\t0.5\t7", ["column1", "size", "mass"]),
        (",0,1\n", "@,0.5,0.25", ["column1", "0", "1"]),
        ("id,kind\n--,----\n", "@,a", ["id", "kind"]),
        (" id | kind\n----+-----\n", " @ | a", ["id", "kind"]),
        ("|a remark\n", "2@, Private, Sales", ["column1", "column2", "column3"]),
        ("version source port action\n", "2 10.0.0.@ 8@ ACCEPT", ["version", "source", "port", "action"]),
        (
            "#Version: 15\n#Fields: date-time,client-ip\n",
            "2024-01-01T10:00:0@Z,10.0.0.@",
            ["date-time", "client-ip"],
        ),
        ("", "Mon Jan  1 10:00:0@ UTC 2024,@", ["column1", "column2"]),
        ("", "Jun 14 15:16:0@ web sshd[7]: failure; user=root", ["line"]),
        ("", '2024/01/01 10:00:0@ [error] open() failed, client: 10.0.0.1, host: "a"', ["line"]),
        ("", 'http 2024-01-01T10:00:0@Z lb 10.0.0.1:80 200 "Moz (KHTML, like Gecko)"', ["line"]),
    ],
)
def test_every_row_and_no_other_is_counted(top, row, columns):
    profile = se.scan(source(top, row, 9))
    assert (list(profile.columns), profile.total) == (columns, 9)


def test_commas_in_excess_are_not_taken_for_row_names():
    with pytest.raises(DataError, match="line 2"):
        se.scan(source("item,price\n", "a@,1,5", 9))


def test_a_log_below_many_start_up_messages():
    with pytest.warns(DataWarning, match="45 malformed"):
        assert se.scan(source("starting a worker\n" * 45, ACCESS, 200), ["ip"]).total == 200


@pytest.mark.parametrize(
    ("last", "listed"), [("10.1.1.1", True), ("-", True), ("0.25", False), ("a.org", False)]
)
def test_only_addresses_are_listed_as_forwarded(last, listed):
    assert ("forwarded_for" in se.scan(source(f'{ACCESS} "{last}"\n')).columns) == listed


def test_zeek_values_lose_outer_spaces_unless_verbatim():
    log = "#fields\tts\tq \n1\ta\n2\t a \n"
    assert se.scan(source(log))["q"].to_dict() == {"a": 2}
    assert se.scan(source(log), ["q "], clean=False)["q "].to_dict() == {"a": 1, " a ": 1}


def test_an_object_around_an_array_is_no_log():
    with pytest.raises(DataError, match=r"jq -c '.Records\[\]'"):
        se.scan(source(json.dumps({"Records": [{"a": 1}, {"a": 2}]})))


def test_a_saved_state_in_a_stream_is_named(tmp_path):
    se.Histogram("ab").save(tmp_path / "state")
    with pytest.raises(DataError, match="a saved state"):
        se.scan(io.BytesIO((tmp_path / "state").read_bytes()))


@pytest.mark.parametrize(
    "row", ['{"date": "2024-01-01T10:00:00Z", "time": 0.@}', "date=2024-01-01T10:00:00Z time=@ms"]
)
def test_durations_named_time_are_not_the_clock(row):
    report = se.timeline(source("", row, 9), ["time"])
    assert report["start"] == [datetime(2024, 1, 1, 10, tzinfo=UTC)]


@pytest.mark.parametrize(("row", "format"), [("199@,a", "%Y"), ("199@01,a", "%Y%m")])
def test_years_and_months_are_not_seconds(row, format):
    with pytest.raises(DataError, match=f'time_format="{format}"'):
        se.timeline(source("date,kind\n", row, 3), every="1d")
    assert se.timeline(source("date,kind\n", row, 3), every="1d", time_format=format)[0]["start"].year == 1990


def test_times_without_a_year_cross_new_year():
    if (datetime.now(UTC) + timedelta(days=2)).strftime("%m%d") == "1231":
        pytest.skip("the twelve months end at New Year today")
    report = se.timeline(source("Dec 31 23:59:30 a\nJan  1 00:00:30 b\n"), ["host"], **SYSLOG)
    assert report["rows"] == [1, 1]


def test_times_without_a_year_are_recent():
    now = datetime.now(UTC).replace(microsecond=0)
    (chunk,) = se.read(source(f"{now:%b %d %H:%M:%S} a\n"), **SYSLOG)
    assert chunk.times.tolist() == [int(now.timestamp()) * 10**9]


def test_times_without_a_year_around_today_are_refused():
    days = (datetime.now(UTC) + timedelta(days=n) for n in range(6))
    with pytest.raises(DataError, match="have no year"):
        se.timeline(source("".join(f"{day:%b %d %H:%M:%S} a\n" for day in days)), every="1d", **SYSLOG)


@pytest.mark.parametrize(
    ("test", "rows"),
    [(lambda it: it is None, 1), (lambda it: it != "x", 2), (lambda it: it.startswith("x"), 1)],
)
def test_a_predicate_is_asked_about_missing_values(test, rows):
    text = "k,note\na,x\nb,\nc,y\n"
    assert se.scan(source(text), ["k"], where={"note": test}).total == rows
    assert sum(map(len, se.follow(source(text), ["k"], where={"note": test}))) == rows


def test_a_timeline_refuses_text_among_numbers(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.table({"time": [0], "n": [1]}), tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("time,n\n1,1\n")
    files = [tmp_path / "a.parquet", tmp_path / "b.csv"]
    with pytest.raises(TypeError, match="convert="):
        se.timeline(files, ["n"])
    assert se.timeline(files, ["n"], convert={"n": int})["n"] == [0.0]


@pytest.mark.parametrize("text", ["a,b\nx,y,z\n1,2\n", "a,b\nx,1a,b\ny,2\n", "a,b\nx,y,z\n"])
def test_a_first_row_with_extra_fields_is_no_header(text):
    with pytest.raises(DataError, match="line 2"):
        se.scan(source(text))


def test_dashes_that_come_again_are_values():
    assert se.scan(source("a,b\n---,---\nx,1\n---,2\n"), ["a"]).total == 3


def test_a_table_that_ends_in_pairs_stays_a_table():
    assert se.scan(source("id,note\n" + "1,x\n" * 3000, "a=@ b=2", 600), ["id"]).total == 3600


@pytest.mark.parametrize("lines", range(8191, 8196))
def test_keys_that_come_late_are_counted_or_noted(lines):
    profile = se.scan(source('{"a":1}\n' * lines + '{"z":1}\n'))
    assert ("z" in profile.columns) != ("name any others" in " ".join(profile.notes))


def test_keys_of_a_later_file_are_noted():
    profile = se.scan([source('{"a":1}\n'), source('{"a":1,"z":1}\n')])
    assert "those of the first file" in " ".join(profile.notes)


def test_json_without_a_record_names_the_cause():
    with pytest.raises(DataError, match=r"line 1: .*500"):
        se.scan(source('{"a":' * 600 + "1" + "}" * 600))


def test_a_flag_in_where_is_shown_its_text():
    with pytest.raises(TypeError, match="such as 'true'"):
        se.scan(source('{"a":true}'), where={"a": True})


@pytest.mark.parametrize(
    ("changed", "stamps", "years"),
    [
        (datetime(2021, 6, 1), ["May 30", "May 31"], [2021, 2021]),
        (datetime(2021, 1, 2), ["Dec 31", "Jan  1"], [2020, 2021]),
        (datetime(2020, 3, 1), ["Feb 29", "Mar  1"], [2020, 2020]),
    ],
)
def test_a_file_gives_its_times_the_year_of_its_last_change(tmp_path, changed, stamps, years):
    (path := tmp_path / "syslog").write_text("".join(f"{day} 10:00:00 a\n" for day in stamps))
    os.utime(path, (changed.timestamp(), changed.timestamp()))
    assert [start.year for start in se.timeline(path, ["host"], every="1d", **SYSLOG)["start"]] == years
