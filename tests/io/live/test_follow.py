import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter

import pytest

import streament as se
from streament.io.live import decoder, tail

from .logs import append, drain, following

pytestmark = pytest.mark.filterwarnings("error")


def test_a_half_written_line_waits_for_its_end(log):
    append(log, "GET\nGE")
    follower = following(log, format="lines")
    assert drain(follower) == ["GET"]
    append(log, "T\n")
    assert drain(follower) == ["GET"]


def test_truncation_in_place_with_the_size_unchanged(log):
    append(log, "a\na\n")
    follower = following(log, format="lines")
    assert drain(follower) == ["a", "a"]
    log.write_bytes(b"b\nb\n")
    assert drain(follower) == ["b", "b"]


def test_a_renamed_file_is_finished_first(log):
    append(log, "a\n")
    follower = following(log, format="lines")
    assert drain(follower) == ["a"]
    append(log, "a\n")
    log.rename(log.with_name("anything"))
    append(log, "b\nb\n")
    assert drain(follower) == ["a", "b", "b"]


def access_line(value):
    return f'1.2.3.4 - - [04/Jan/2020:10:00:00 +0000] "GET {value} HTTP/1.1" 200 5 "-" "curl"\n'


ZEEK = "#separator \\x09\n#unset_field\t-\n#fields\tn\tpath\n#types\tcount\tstring\n"
FORMATS = {
    "csv": ("n,path\r\n", '1,"{}"\r\n'.format, {}),
    "bom": ("\ufeffpath;n\n", "{};é\n".format, {}),
    "jsonl": ("", lambda value: json.dumps({"n": 1, "path": value}) + "\n", {}),
    "access": ("", access_line, {}),
    "w3c": ("#Software: IIS\n#Fields: n path\n", "1 {}\n".format, {}),
    "zeek": (ZEEK, "1\t{}\n".format, {}),
    "logfmt": ("", "n=1 path={}\n".format, {}),
    "pattern": ("", "saw {}\n".format, {"pattern": "saw (?P<path>.*)"}),
}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("start", ["beginning", "end"])
@pytest.mark.parametrize("before", ["absent", "empty", "header", "rows"])
def test_every_format_in_any_pieces_across_rotation_and_truncation(log, format, start, before):
    header, line, options = FORMATS[format]
    rng = random.Random(1)
    old = ["/old1", "/old2"] if before == "rows" else []
    if before != "absent":
        append(log, "" if before == "empty" else header + "".join(map(line, old)))
    follower = following(log, ["path"], start, **options)
    seen, expected = drain(follower, "path"), old * (start == "beginning")
    for round in range(3):
        values = [f"/{round}/{row}" for row in range(4)]
        needs_header = round or before in ("absent", "empty")
        data = (header * bool(needs_header) + "".join(map(line, values))).encode()
        while data:
            size = rng.randrange(1, 25)
            append(log, data[:size])
            data = data[size:]
            seen += drain(follower, "path")
        expected += values
        log.rename(f"{log}.1") if round == 0 else log.write_bytes(b"")
    assert seen == expected and follower.skipped == 0


def test_the_end_is_where_it_was_at_the_call_and_a_begun_line_counts(log):
    append(log, "k,n\n" + "old,1\n" * 100_000 + "be")
    follower = following(log, start="end")
    append(log, "gun,1\nnew,2\n")
    assert follower.columns == ["k", "n"] and drain(follower, "k") == ["begun", "new"]


def test_the_last_field_line_holds_at_the_end_and_in_a_new_file_without_one(log):
    append(log, "#Fields: a b\n" + "1 2\n" * 50_000 + "#Fields: b a\n" + "2 1\n" * 200_000)
    follower = following(log, ["a"], "end")
    append(log, "x y\n")
    assert drain(follower, "a") == ["y"]
    log.rename(f"{log}.1")
    append(log, "p q\n")
    assert drain(follower, "a") == ["q"]


@pytest.mark.parametrize("lead", ["", "\ufeff", "\0\0"])
@pytest.mark.parametrize("url", ["/#Fields:", "/#Fields: a b", "/\ufeff#Fields: a"])
def test_a_marker_inside_a_line_is_no_field_line(log, lead, url):
    append(log, "#Fields: a b\n" + "1 2\n" * 50_000 + f"{lead}#Fields: b a\n" + f"2 {url}\n" * 3)
    follower = following(log, ["a"], "end")
    append(log, "x y\n")
    assert drain(follower, "a") == ["y"]


def test_a_new_csv_file_may_reorder_its_columns_or_have_no_header(log):
    append(log, "k,n\na,1\n")
    follower = following(log, ["k"])
    assert drain(follower, "k") == ["a"]
    log.write_text("n,k\n2,b\n")
    assert drain(follower, "k") == ["b"]
    log.write_text("c,3\n")
    with pytest.warns(se.DataWarning, match="header of the first"):
        assert drain(follower, "k") == ["c"]


@pytest.mark.parametrize("start", ["beginning", "end"])
def test_utf16(log, start):
    append(log, "\ufeffk,n\r\né,1\r\n".encode("utf-16-le"))
    follower, seen = following(log, ["k"], start), []
    for byte in "ü,2\r\n".encode("utf-16-le"):
        append(log, bytes([byte]))
        seen += drain(follower, "k")
    assert seen == ["é", "ü"][start == "end" :]


def rotate(log, keep=200):
    for number in range(keep, 0, -1):
        if os.path.exists(f"{log}.{number}"):
            os.replace(f"{log}.{number}", f"{log}.{number + 1}")
    os.replace(log, f"{log}.1")


def test_files_that_came_and_went_between_two_polls_are_read_in_order(log, monkeypatch):
    monkeypatch.setattr(tail, "LINGER_SECONDS", 0)
    append(f"{log}.1", "ancient\n")
    append(log.with_name("app-other.log"), "other\n")
    append(log, "0\n")
    follower = following(log, format="lines")
    for round in range(6):
        for number in range(3):
            rotate(log, keep=4)  # which frees inodes for the next files
            append(log, f"{round} {number}\n")
        assert drain(follower) == ["0"] * (not round) + [f"{round} {number}" for number in range(3)]


def test_the_writer_may_stay_in_the_old_file_and_leave_its_last_line_open(log, monkeypatch):
    monkeypatch.setattr(tail, "LINGER_SECONDS", 0)
    append(log, "a\n")
    follower = following(log, format="lines")
    rotate(log)
    log.touch()
    assert drain(follower) + drain(follower) == ["a"]
    append(f"{log}.1", "late\nopen")
    append(log, "new\n")
    assert drain(follower) == ["late", "new", "open"]
    append(f"{log}.1", "much later\n")
    assert drain(follower) == ["much later"]


def test_copytruncate_is_finished_from_the_copy_and_only_once(log):
    append(log, "a\n")
    follower = following(log, format="lines")
    assert drain(follower) == ["a"]
    append(log, "unread\n")
    shutil.copy(log, f"{log}.1")
    log.write_bytes(bytes(9) + b"after a hole\n")
    assert drain(follower) == ["unread", "after a hole"]
    rotate(log)
    append(log, "new\n")
    assert drain(follower) == ["new"]


WRITER = """
import os, random, sys, time
path, rng, row = sys.argv[1], random.Random(2), 0
file = open(path, "ab", 0)
file.write(b"n,pad\\n")
def write(count):
    global row
    for _ in range(count):
        line = b"%d,%s\\n" % (row, b"x" * rng.randrange(60))
        file.write(line[:4]), file.write(line[4:])
        row += 1
for rotation in range(100):
    write(rng.randrange(200))
    for number in range(rotation, 0, -1):
        os.rename(f"{path}.{number}", f"{path}.{number + 1}")
    os.rename(path, f"{path}.1")
    new = open(path, "ab", 0)
    time.sleep(rng.choice([0, 0, 0.01]))
    write(rng.randrange(5))
    file = new
    file.write(b"n,pad\\n")
print(row)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="this writer renames a file that it has open")
@pytest.mark.parametrize("interval", [0, 0.05])
def test_a_real_writer_with_100_rotations_loses_and_doubles_nothing(log, interval):
    seen = Counter()
    with (
        se.follow(log, ["n"], interval=interval) as follower,
        subprocess.Popen([sys.executable, "-c", WRITER, log], stdout=subprocess.PIPE) as writer,
    ):
        while writer.poll() is None:
            seen.update(next(follower)["n"])
            time.sleep(interval)
        seen.update(drain(follower, "n"))
        assert seen == Counter(map(str, range(int(writer.stdout.read()))))


def test_garbled_lines_are_counted_and_never_stop_it(log):
    follower = following(log, ["a"], convert={"a": int})
    with pytest.warns(se.DataWarning) as warned:
        for piece in "Starting up\n", '{"a": 1}\n', b"\xff\x00{\n" * 50, '{"a": "x"}\n{"a"\n{"a": 2}\n':
            append(log, piece)
            values = drain(follower, "a")
    assert values == [None, 2] and follower.skipped == 52
    assert len(warned) == 4 and "waiting for more lines" in str(warned[0].message)


@pytest.mark.parametrize("first", ["", '{"a": 0}\n'])
def test_an_endless_line_is_dropped_in_bounded_memory(log, monkeypatch, first):
    monkeypatch.setattr(decoder, "LINE_LIMIT", 1 << 20)
    append(log, first + "x" * (5 << 20) + '\n{"a": 1}\n')
    follower = following(log, ["a"], bad_rows="skip")
    assert drain(follower, "a") == ["0"] * bool(first) + ["1"] and follower.skipped == 1


def test_an_unclosed_quote_costs_one_line(log, monkeypatch):
    append(log, 'k,n\n"two\n')
    follower = following(log, ["k"], bad_rows="skip")
    assert drain(follower, "k") == []
    append(log, 'lines",1\n"cut\na,1\nb,2\n')
    assert drain(follower, "k") == ["two\nlines"]
    monkeypatch.setattr(decoder, "OPEN_QUOTE_SECONDS", -1)
    assert drain(follower, "k") == ["a", "b"] and follower.skipped == 1


def test_bad_times_neither_stop_a_window_nor_its_clock(log):
    profile, follower = se.Profile(["a"], window="10s"), following(log, ["a"])
    with pytest.warns(se.DataWarning, match="row before"):
        for stamp in "2020-01-01T00:00:00", "junk", None, "2220-01-01T00:00:00", "2020-01-01T00:00:05":
            append(log, json.dumps({"time": stamp, "a": 1}) + "\n")
            profile.update(next(follower))
            profile.update(next(follower))
    assert profile.total == 5
    append(log, '{"time": "2020-01-01T00:00:12"}\n')
    profile.update(next(follower))
    assert profile.total == 2


def test_a_pipe_yields_empty_chunks_when_idle_and_ends_with_its_writer():
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        follower = se.follow(pipe, ["k"], interval=0.01)
        assert len(next(follower)) == 0
        os.write(writing, b"k,n\na,1\nb,")
        assert next(filter(len, follower))["k"].tolist() == ["a"]
        os.close(writing)
        assert [value for chunk in follower for value in chunk["k"]] == ["b"]


def test_an_idle_follower_sleeps_and_its_chunks_suit_any_profile(log):
    follower, profile = se.follow(log, interval=0.05), se.Profile(["a"], window="1s")
    began = time.monotonic()
    for _ in range(3):
        profile.update(next(follower))
    assert time.monotonic() - began > 0.1 and profile.total == 0


def test_several_logs_at_once(tmp_path):
    paths = [tmp_path / f"worker-{number}.log" for number in range(2)]
    follower = following(paths, format="lines")
    for path in paths:
        append(path, path.stem + "\n")
    assert drain(follower) == ["worker-0", "worker-1"]


def test_misuse(log):
    append(log, "k,n\na,1\nb,2,3\n")
    with pytest.raises(se.ColumnError, match="no column 'x'"):
        following(log, ["x"], "end")
    with pytest.raises(se.DataError, match="line 3"):
        drain(following(log, ["k"], bad_rows="error"), "k")
    with pytest.raises(ValueError, match="start must be"):
        following(log, start="middle")
    with pytest.raises(ValueError, match="counted twice"):
        following([log, f"{log}.1"])
    with pytest.raises(IsADirectoryError):
        following(log.parent)
    log.write_bytes(gzip.compress(random.Random(3).randbytes(5000)))
    with pytest.raises(se.DataError, match="compressed"):
        following(log, start="end")
    log.write_text('{"path": "/"}\n')
    with pytest.warns(se.DataWarning, match="Did you mean 'path'"):
        following(log, ["pth"], "end")
