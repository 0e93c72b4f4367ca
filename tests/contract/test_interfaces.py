"""scan, read, follow, timeline, the command and Dask give one answer, however the work is cut."""

import io
import json
import random
import warnings
from collections import Counter
from datetime import UTC, datetime

import pytest

import streament as se
from streament.io.formats import detection
from streament.io.parallel import ranges, workers
from streament.io.sources import streams
from tests.cli.command_line import as_json, error_of
from tests.twins import entropy_twin

NOON = 1_704_110_400
THREADS = (1, 2, 5)
CHUNK_ROWS = (1, 7, 100_000)
COLUMNS = ["path", "status"]


@pytest.fixture(autouse=True)
def many_seams(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 512)
    monkeypatch.setattr(detection, "HEAD_BYTES", 2048)
    monkeypatch.setattr(ranges, "SMALLEST_RANGE", 1024)
    monkeypatch.setattr(ranges, "GUESS_BYTES", 400)
    monkeypatch.setattr(workers, "SMALLEST_THREADED_FILE", 0)


def make_rows():
    rng = random.Random(0)
    paths = ["/", "/Köln", "/a/long/path/to/a/page", "/A"]
    return [(NOON + at // 3, rng.choice(paths), rng.choice(["200", "404", "500"])) for at in range(600)]


def stamp(seconds, format):
    return f"{datetime.fromtimestamp(seconds, UTC):{format}}"


# What stands above the rows, and how one is written.
WRITERS = {
    "csv": ("time,path,status\n", lambda time, path, status: f'{time},"{path}",{status}'),
    "tsv": ("status\tpath\ttime\n", lambda time, path, status: f"{status}\t{path}\t{time}"),
    "jsonl": ("", lambda time, path, status: json.dumps({"time": time, "path": path, "status": int(status)})),
    "logfmt": ("", lambda time, path, status: f"time={time} path={path} status={status}"),
    "zeek": ("#fields\tts\tpath\tstatus\n", lambda time, path, status: f"{time}\t{path}\t{status}"),
    "w3c": (
        "#Fields: date time path status\n",
        lambda time, path, status: f"{stamp(time, '%Y-%m-%d %H:%M:%S')} {path} {status}",
    ),
    "access": (
        "",
        lambda time, path, status: (
            f'10.0.0.1 - - [{stamp(time, "%d/%b/%Y:%H:%M:%S")} +0000] "GET {path} HTTP/1.1" {status} 5'
        ),
    ),
}
# Options, their flags, and what they make of a row.
SELECTIONS = {
    "plain": ({}, [], lambda path, status: (path, status)),
    "convert": (
        {"convert": {"path": str.lower, "status": int}},
        ["--convert", "path=lower", "--convert", "status=int"],
        lambda path, status: (path.lower(), int(status)),
    ),
    "where": (
        {"where": {"status": {"404", "500"}}, "missing_values": "/"},
        ["--where", "status=404", "--where", "status=500", "--missing-values", "/"],
        lambda path, status: None if status == "200" else (None if path == "/" else path, status),
    ),
}


@pytest.fixture(params=WRITERS)
def log(request, tmp_path):
    top, write = WRITERS[request.param]
    (path := tmp_path / "log").write_bytes((top + "".join(write(*it) + "\n" for it in make_rows())).encode())
    return path


@pytest.fixture(params=SELECTIONS)
def selection(request):
    """The options, the flags, and the rows that they leave with the time of each."""
    options, flags, select = SELECTIONS[request.param]
    return options, flags, [(time, row) for time, *fields in make_rows() if (row := select(*fields))]


def fed(profile, chunks):
    for chunk in chunks:
        profile.update(chunk)
    return profile


def chunk_readers(path, columns, **options):
    for chunk_rows in CHUNK_ROWS:
        yield se.read(path, columns, chunk_rows=chunk_rows, **options)
        yield se.follow(io.BytesIO(path.read_bytes()), columns, chunk_rows=chunk_rows, **options)


def test_counts(log, selection):
    options, flags, rows = selection
    expected, joint = Counter(row for _, row in rows), tuple(COLUMNS)
    bits = pytest.approx(entropy_twin.entropy_of_counts(expected.values()))
    for threads in THREADS:
        assert se.scan(log, [joint], threads=threads, **options)[joint].to_dict() == expected
        day = se.timeline(log, [joint], every="1d", threads=threads, **options)
        assert (day["rows"], day["path+status"]) == ([len(rows)], [bits])
        shown = as_json("profile", log, "-c", "path+status", "--threads", threads, *flags)["results"][-1]
        assert (shown["rows"], shown["distinct"], shown["entropy"]) == (len(rows), len(expected), bits)
    for chunks in chunk_readers(log, COLUMNS, **options):
        assert fed(se.Profile([joint]), chunks)[joint].to_dict() == expected


def test_times(log, selection):
    options, flags, rows = selection
    last_minute = Counter(row[0] for time, row in rows if time > rows[-1][0] - 60)
    assert se.scan(log, COLUMNS, window="1min", **options)["path"].to_dict() == last_minute
    named = {"time": "time"} if log.read_bytes().startswith((b"time,", b"status\t")) else {}
    for chunks in chunk_readers(log, COLUMNS, **options, **named):
        assert fed(se.Profile(["path"], window="1min"), chunks)["path"].to_dict() == last_minute
    by_minute = list(Counter(time // 60 for time, _ in rows).values())
    for threads in THREADS:
        assert se.timeline(log, COLUMNS, threads=threads, **options)["rows"] == by_minute
        shown = as_json("timeline", log, "-c", "path,status", "--every=1min", "--threads", threads, *flags)
        assert [bucket["rows"] for bucket in shown["results"]] == by_minute


def test_dask(client, log, selection):
    options, _, _ = selection
    local = se.scan(log, [tuple(COLUMNS)], **options)
    for range_bytes in (3000, None):
        remote = se.dask.scan(log, [tuple(COLUMNS)], client=client, range_bytes=range_bytes, **options)
        assert (remote.summary(), remote.notes) == (local.summary(), local.notes)
    summary = se.dask.summary(log, [tuple(COLUMNS)], client=client, range_bytes=6000, **options)
    assert list(summary) == list(local.summary())


def int_or_text(text):
    return int(text) if text.isdigit() else text


@pytest.mark.parametrize("memory", [None, "1GiB"])
def test_one_part_may_hold_only_numbers_and_another_only_text(client, tmp_path, memory):
    for name, value in ("a", "1"), ("b", "n/a"):
        (tmp_path / f"{name}.csv").write_text("x,y\n" + f"{value},y\n" * 3000)
    (joined := tmp_path / "joined.txt").write_text("x,y\n" + "1,y\n" * 3000 + "n/a,y\n" * 3000)
    options = {"convert": {"x": int_or_text}, "memory": memory}
    for source in tmp_path / "*.csv", joined:
        profiles = [se.scan(source, ["x"], threads=threads, **options) for threads in THREADS]
        profiles.append(se.dask.scan(source, ["x"], client=client, range_bytes=3000, **options))
        assert [profile["x"].to_dict() for profile in profiles] == [{1: 3000, "n/a": 3000}] * 4


def test_text_among_typed_values_is_refused(client, tmp_path):
    pytest.importorskip("pandas").DataFrame({"time": [NOON], "n": [1]}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text(f"time,n\n{NOON},1\n")
    files = [tmp_path / "a.parquet", tmp_path / "b.csv"]
    for count in (
        se.scan,
        se.timeline,
        lambda *given, **options: list(se.read(*given, **options)),
        lambda *given, **options: se.scan(*given, memory="1MiB", **options),
        lambda *given, **options: se.dask.scan(*given, client=client, **options),
        lambda *given, **options: se.dask.summary(*given, client=client, **options),
    ):
        with pytest.raises(TypeError, match="'n' is text in some files and typed in others"):
            count(files, ["n"])
        count(files, ["n"], convert={"n": int})
    assert "--convert n=float" in error_of(1, "profile", *files, "-c", "n")


@pytest.mark.parametrize("gap", [{}, {"time": None}, {"time": "soon"}], ids=str)
@pytest.mark.parametrize(
    ("times", "in_window"),
    [
        ([0, 10, None, 100, 101], "de"),
        ([0, 50, None, 100, 101], "bcde"),
        ([None, 50, 60, 100, 101], "abcde"),
        ([None, 0, 60, 100, None], "cde"),
    ],
)
def test_a_row_without_a_time_takes_that_of_the_row_before(tmp_path, gap, times, in_window):
    rows = [
        {"k": k, **(gap if at is None else {"time": NOON + at})} for k, at in zip("abcde", times, strict=True)
    ]
    (path := tmp_path / "log").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with pytest.warns(se.DataWarning, match="took that of the row before"):
        profiles = [se.scan(path, ["k"], window="1min")]
    with warnings.catch_warnings(action="ignore", category=se.DataWarning):
        for options in {}, {"time": "time"}:
            readers = chunk_readers(path, ["k"], **options)
            profiles += [fed(se.Profile(["k"], window="1min"), chunks) for chunks in readers]
    assert {"".join(sorted(profile["k"])) for profile in profiles} == {in_window}
    with pytest.warns(se.DataWarning, match="skipped . rows? without a time"):
        assert sum(se.timeline(path, ["k"])["rows"]) == 5 - times.count(None)
    for refusing in se.read, se.follow:
        with pytest.raises(se.DataError, match=f"line {times.index(None) + 1}"):
            list(refusing(io.BytesIO(path.read_bytes()), ["k"], time="time", bad_rows="error"))


@pytest.mark.parametrize("name", ["time", "Date", "_time", "event_timestamp", "__REALTIME_TIMESTAMP"])
def test_a_column_is_a_time_to_every_interface(tmp_path, name):
    for day in 1, 2:
        (tmp_path / f"{day}.csv").write_text(f"{name},k\n" + f"2024-01-0{day} 10:00:00,a\n" * 9)
    assert se.timeline(tmp_path / "1.csv").columns == ["start", "rows", "k"]
    compared = as_json("compare", tmp_path / "1.csv", tmp_path / "2.csv")["results"]
    assert [row["column"] for row in compared] == ["k"]
