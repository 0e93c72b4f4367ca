"""merge --into counts each line once, whatever happens to the log between two nights."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import streament as se
from streament.io.parallel import ranges
from streament.io.sources import streams
from streament.rollup.surveys import PlaceIndex
from tests.cli.command_line import as_json, error_of, run

ACCESS = '10.0.0.{n} - - [04/Mar/2025:09:00:01 +0000] "GET {path} HTTP/1.1" 200 {n} "-" "curl"\n'
# The header, a line and the encoding. Each has the column "path".
FORMATS = {
    "csv": ("n,path\n", "{n},{path}\n", "utf-8"),
    "quoted": ("n,text,path\r\n", '{n},"a,\r\n""b""","{path}"\r\n', "utf-8"),
    "utf-16": ("\ufeffn\tpath\r\n", "{n}\t{path}\r\n", "utf-16-le"),
    "access": ("", ACCESS, "utf-8"),
    "jsonl": ("", '{{"n": {n}, "path": "{path}"}}\n', "utf-8"),
    "logfmt": ("", "level=info n={n} path={path}\n", "utf-8"),
    "w3c": ("#Version: 1.0\n#Fields: n path\n", "{n} {path}\n", "utf-8"),
}


class Log:
    """Writes lines that are all different, and knows which."""

    def __init__(self, format="csv", name="a.log"):
        self.header, self.line, self.encoding = FORMATS[format]
        self.path, self.written, self.unwritten = Path(name), Counter(), b""

    def write(self, lines, keep_back=0):
        text = "" if self.path.exists() and self.path.stat().st_size else self.header
        for _ in range(lines):
            number = len(self.written)
            text += self.line.format(n=number % 200, path=f"/é/{number}")
            self.written[f"/é/{number}"] += 1
        data = self.unwritten + text.encode(self.encoding)
        with self.path.open("ab") as file:
            file.write(data[: len(data) - keep_back])
        self.unwritten = data[len(data) - keep_back :]

    def rotate(self, by_copy=False, compress=False):
        for number in range(30, 0, -1):
            for old in Path().glob(f"{self.path}.{number}*"):
                if old.name.removesuffix(".gz") == f"{self.path}.{number}":
                    old.rename(old.name.replace(f".{number}", f".{number + 1}"))
        newest = Path(f"{self.path}.1")
        (shutil.copy if by_copy else os.rename)(self.path, newest)
        self.path.write_bytes(b"")
        if compress:
            Path(f"{newest}.gz").write_bytes(gzip.compress(newest.read_bytes()))
            newest.unlink()


def merge(*arguments, **options):
    return as_json("merge", *arguments, "--into", "month", **options)


def counts(column="path"):
    return se.load("month")[column].to_dict()


def notes(result):
    return "\n".join(result["notes"])


@pytest.mark.parametrize("source", ["a.log", "a.log*"])
@pytest.mark.parametrize("format", FORMATS)
def test_nights_of_growth_rotation_and_retries(format, source):
    rng, log = random.Random(format), Log(format)
    log.write(5)
    merge(source)
    for _ in range(25):
        log.write(rng.choice([0, 1, 3, 300]))
        for _ in range(rng.choice([0, 0, 1, 2])):
            log.rotate(by_copy=rng.random() < 0.5, compress=rng.random() < 0.5)
            log.write(rng.choice([1, 5]))
        for _ in range(rng.choice([1, 2])):
            assert merge(source)["rows"] == len(log.written)
        assert counts() == log.written


@pytest.mark.parametrize("first", ["merge", "profile"])
@pytest.mark.parametrize("format", FORMATS)
def test_a_line_cut_at_any_byte_is_counted_once(format, first):
    _, line, encoding = FORMATS[format]
    step = len("a".encode(encoding)) if first == "profile" else 1
    for keep_back in range(step, len(line.format(n=9, path="/é/9").encode(encoding)), step):
        if format == "access" and keep_back % 5:
            continue
        os.mkdir(folder := str(keep_back))
        os.chdir(folder)
        log = Log(format)
        log.write(9)
        merge("a.log")
        log.write(1, keep_back)
        if first == "profile":
            run("profile", "a.log", "-c", "path", "--save", "month")  # which refuses some cuts
        merge("a.log")
        log.write(0, keep_back // 2)
        merge("a.log")
        log.write(2)
        merge("a.log")
        assert counts() == log.written, keep_back
        os.chdir("..")


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "w3c"])
def test_a_new_log_may_be_cut_in_its_first_lines(format):
    log = Log(format)
    log.write(3)
    merge("a.log")
    for keep_back in range(1, len((log.header + log.line.format(n=9, path="/é/9")).encode(log.encoding)), 3):
        log.path.unlink()
        log.write(1, keep_back)
        merge("a.log")
        log.write(1)
        merge("a.log")
        assert counts() == log.written, keep_back


@pytest.mark.parametrize(
    ("format", "keep_back"), [("access", 50), ("jsonl", 3), ("csv", 7), ("quoted", 4), ("quoted", 14)]
)
def test_a_record_that_is_evidently_cut_waits(format, keep_back):
    Log(format).write(10, keep_back)
    result = merge("a.log")
    assert (result["rows"], result["skipped"], "waits for the next merge" in notes(result)) == (9, 0, True)


@pytest.mark.parametrize("format", FORMATS)
def test_a_finished_file_needs_no_last_line_end(format):
    log = Log(format)
    log.write(10, len(log.line[len(log.line.rstrip()) :].encode(log.encoding)))
    for _ in range(2):
        merge("a.log")
        assert counts() == log.written


def test_a_short_last_row_is_counted_once_its_file_is_at_rest():
    Path("a.log").write_text("n,path\n1,/a\n2,/b\n3")
    assert merge("a.log")["rows"] == 2
    os.utime("a.log", (0, 0))
    assert [merge("a.log")["rows"] for _ in range(2)] == [3, 3]


def test_a_cut_row_is_taken_out_of_joints_and_filters():
    options = "--where", "k!=bb", "--convert", "v=int"
    Path("a.log").write_text("v,k\n1,a\n2,b\n1,b")
    run("profile", "a.log", "--pairs", "--save", "month", *options)
    for text, pairs in ("b\n3,a", {(3, "a"): 1}), ("c\n", {(3, "ac"): 1}):
        with open("a.log", "a") as file:
            file.write(text)
        assert merge("a.log", *options)["results"][0]["distinct"] == 3
        assert counts(("v", "k")) == {(1, "a"): 1, (2, "b"): 1, **pairs}


def test_an_estimate_keeps_a_cut_row_and_does_not_count_it_again():
    log = Log()
    log.write(20_000, keep_back=2)
    assert not merge("a.log", "--memory", "128KiB")["exact"]
    log.write(5)
    assert merge("a.log")["rows"] == 20_005


@pytest.mark.parametrize("format", ["csv", "quoted", "access", "w3c"])
def test_ranges_and_blocks_may_end_anywhere(format, monkeypatch):
    monkeypatch.setattr(ranges, "SMALLEST_RANGE", 4096)
    monkeypatch.setattr(ranges, "GUESS_BYTES", 512)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 1000)
    rng, log = random.Random(1), Log(format)
    log.write(7000)
    for _ in range(12):
        merge("a.log", "--threads", rng.choice([1, 3, 16]))
        log.write(rng.choice([1, 50, 3000]), keep_back=rng.randrange(6))
    log.write(0)
    merge("a.log")
    assert counts() == log.written


def test_columns_that_changed_in_the_old_lines_still_apply():
    Path("a.log").write_text(old := "#Fields: n path\n1 /a\n#Fields: path n\n/b 2\n")
    merge("a.log")
    Path("a.log").write_text(old + "/c 3\n")
    merge("a.log")
    assert counts() == {"/a": 1, "/b": 1, "/c": 1}


def test_a_total_below_the_rows_is_never_counted():
    Path("a.log").write_text(old := "path,n\n/a,1\n/b,2\n/c,3\n")
    merge("a.log")
    Path("a.log").write_text(old + "/d,4\nTotal,10\n")
    merge("a.log")
    assert counts() == {"/a": 1, "/b": 1, "/c": 1, "/d": 1}


def test_a_malformed_line_is_skipped_once():
    log = Log("jsonl")
    for night in range(1, 15):
        log.write(3)
        with log.path.open("a") as file:
            file.write("oops\n")
        assert merge("a.log")["skipped"] == night


SAME = "".join(f"{n},/same\n" for n in range(2000))


@pytest.mark.parametrize("first", ["merge", "profile", "together"])
@pytest.mark.parametrize(
    ("above", "below"),
    [("", ""), ("1,/same\n", ""), (SAME, ""), (SAME, SAME)],
    ids=["header", "line", "head", "ends"],
)
def test_files_that_start_alike_are_both_counted(above, below, first):
    for name in "ab":
        Path(name).write_text(f"n,path\n{above}7,/{name}\n{below}")
    if first != "together":
        assert run(first, "a", "--into" if first == "merge" else "--save", "month").status == 0
        merge("b")
    merge("a", "b")
    assert counts() == Counter({"/a": 1, "/b": 1}) + Counter({"/same": 2 * (above + below).count("\n")})


def test_a_header_alone_is_no_place():
    Path("a").write_text("n,path\n")
    Path("b").write_text("n,path\n1,/b\n")
    assert [merge(name)["rows"] for name in "abab"] == [0, 1, 1, 1]


def test_small_parts_of_a_table_may_be_equal():
    for name, rows in ("a", 1), ("b", 1), ("c", 2):
        Path(f"{name}.csv").write_text("n,path\n" + "1,/\n" * rows)
    assert [merge("?.csv")["rows"] for _ in range(2)] == [4, 4]


@pytest.mark.parametrize("lines", [3, 3000])
def test_copies_in_one_call_are_counted_once(lines):
    log = Log()
    log.write(lines)
    shutil.copy("a.log", "a.log.1")
    Path("a.log.1.gz").write_bytes(gzip.compress(log.path.read_bytes()))
    log.write(2)
    for _ in range(2):
        merge("a.log*", "a.log")
        assert counts() == log.written


def test_an_older_version_is_passed_over():
    log = Log()
    log.write(3)
    merge(shutil.copy("a.log", "backup"))
    log.write(3)
    assert "a.log: passed over" in notes(merge("a.log"))
    result = merge("backup")
    assert (result["rows"], "(backup); --again adds" in notes(result)) == (6, True)
    assert "passed over" not in notes(as_json("profile", "month"))


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_the_rotations_of_a_link_are_beside_its_target():
    os.mkdir("logs")
    log = Log(name="logs/0.log")
    os.symlink("logs/0.log", "a.log")
    for _ in range(3):
        log.write(3)
        merge("a.log")
        assert counts() == log.written
        log.write(2)
        os.rename(log.path, f"{log.path}.{20270100 + len(log.written)}")


def test_rotations_from_before_the_state_are_not_sought():
    log = Log()
    for _ in range(2):
        log.write(3)
        log.rotate()
    for rows in 2, 4:
        log.write(2)
        assert merge("a.log")["rows"] == rows
        log.path.unlink()


def test_a_log_that_is_truncated_during_the_merge_adds_nothing(monkeypatch):
    Log().write(3)
    survey = PlaceIndex.survey

    def survey_and_refill(self, source):
        result = survey(self, source)
        Path("a.log").write_bytes(Path("a.log").read_bytes().replace(b"/2", b"/7"))
        return result

    monkeypatch.setattr(PlaceIndex, "survey", survey_and_refill)
    assert "was changed while" in error_of(1, "merge", "a.log", "--into", "month")
    assert not os.path.exists("month")


def test_again_and_pipes_add_all():
    Log().write(3)
    assert [merge("a.log", *flag)["rows"] for flag in ([], ["--again"], [])] == [3, 6, 6]
    assert merge("-", stdin=Path("a.log").read_bytes())["rows"] == 9
    assert "--into" in error_of(2, "merge", "a.log", "-o", "sum", "--again")


@pytest.mark.parametrize("lines", [3, 60_000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_scan_knows_its_sources(lines, pack):
    log, other = Log(), Log(name="b.log")
    log.write(lines)
    other.path.write_text("n,path\n1,/b\n")
    Path("first").write_bytes(pack(log.path.read_bytes()))
    (se.scan("first") + se.scan("b.log")).save("month")
    log.write(2)
    merge("a.log", "b.log")
    assert counts() == {**log.written, "/b": 1}


@pytest.mark.parametrize("rows", [3, 100_000])
def test_parquet(rows):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    for name, first in ("a", 0), ("b", 1):
        parquet.write_table(arrow.table({"n": range(first, first + rows)}), name, row_group_size=30_000)
    se.scan("a").save("month")
    assert [merge(*names)["rows"] for names in ("a", "ab", "b")] == [rows, 2 * rows, 2 * rows]


def test_states_are_added_once():
    for name in "abc":
        Path(name).write_text(f"n,path\n1,/{name}\n")
        run("profile", name, "--save", f"{name}.state")
    run("merge", "a.state", "b.state", "-o", "ab.state")
    run("merge", "b.state", "c.state", "-o", "bc.state")
    steps = ["a.state", "a.state"], ["a"], ["b"], ["b.state"], ["ab.state"]
    assert [merge(*sources)["rows"] for sources in steps] == [1, 1, 2, 2, 2]
    assert "some of the rows of bc.state" in error_of(1, "merge", "bc.state", "--into", "month")
    assert merge("bc.state", "--again")["rows"] == 4
    assert (se.load("a.state") + se.load("a.state")).total == 2


def test_states_without_sources_are_known_by_their_content():
    se.Histogram("aab").save("a.state")
    se.Histogram("abb").save("b.state")
    shutil.copy(Path(__file__).parents[1] / "state/fixtures/v1-values.state", "old.state")
    assert [merge(f"{name}.state")["rows"] for name in "aabab"] == [3, 3, 6, 6, 6]
    totals = [as_json("merge", "old.state", "--into", "sum")["rows"] for _ in range(2)]
    assert totals == [se.load("old.state").total] * 2


def test_a_state_with_rows_of_its_own_is_not_passed_over():
    Log().write(3)
    merge("a.log")
    day = se.scan("a.log")
    day.add({"n": "1", "path": "/by hand"})
    day.save("day")
    assert "--again" in error_of(1, "merge", "day", "--into", "month")


@pytest.mark.parametrize(("rotates", "bytes_a_night"), [(False, 0), (True, 40)])
def test_the_record_stays_small(rotates, bytes_a_night):
    sizes = []
    for night in range(100, 200):
        with open(f"{night}.log" if rotates else "a.log", "a") as file:
            file.write(json.dumps({"k": "a"})[:-1] + " " * night + "}\n")
        merge(file.name)
        sizes.append(os.path.getsize("month"))
    assert counts("k") == {"a": 100}
    assert sizes[-1] - sizes[-51] <= 50 * bytes_a_night + 8  # longer numbers


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_merges_at_once_are_all_added():
    os.mkdir("elsewhere")
    os.symlink("../month", "elsewhere/link")
    Path("shared").write_text("k\nshared\n")
    code = (
        "import sys, streament.rollup.additions; from streament.cli import main; print(flush=True); input(); "
    )
    jobs = []
    for job in range(6):
        Path(f"{job}").write_text("k\n" + f"job{job}\n" * 50_000)
        arguments = ["merge", str(job), "shared", "--into", ["month", "elsewhere/link"][job % 2]]
        jobs.append(
            subprocess.Popen(
                [sys.executable, "-c", f"{code}sys.exit(main({arguments}))"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "PYTHONPATH": str(Path(se.__file__).parents[1])},
            )
        )
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        os.write(job.stdin.fileno(), b"\n")
    for job in jobs:
        job.communicate()
    assert [job.returncode for job in jobs] == [0] * 6
    assert counts("k") == {"shared": 1, **{f"job{job}": 50_000 for job in range(6)}}
    assert (os.path.islink("elsewhere/link"), os.stat("month").st_mode & 0o777) == (True, 0o600)


@pytest.mark.parametrize("lines", [3, 20_000])
def test_a_writer_that_goes_on_at_its_old_offset_after_a_truncation(lines):
    log = Log("jsonl")
    for _ in range(3):
        for size in lines, 2:
            log.write(size)
            merge("a.log")
        log.write(2)
        hole = log.path.stat().st_size
        log.rotate(by_copy=True, compress=True)
        os.truncate(log.path, hole)
    merge("a.log*")
    assert counts() == log.written
