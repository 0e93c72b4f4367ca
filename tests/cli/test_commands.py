import gzip
import math
import os
import pickle
import signal
import subprocess
import sys
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

import streament as se
from streament.base.messages import Message, Option
from streament.cli import main
from streament.cli.flags import with_flags
from tests.cli.command_line import as_json, by_column, error_of, run

COMMAND = [sys.executable, "-m", "streament"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(se.__file__).parents[1])}
TABLE = b"method,path,status\nGET,/,200\nGET,/a,404\nPUT,/b,404\nHEAD,/,\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_bytes(TABLE)


def test_version_and_help():
    assert run("--version") == (0, f"streament {se.__version__}\n", "")
    assert run().status == 2
    for command in "profile", "rank", "compare", "timeline", "merge":
        assert command in run("-h").out
        assert "--skip-rows" in run(command, "--help").out
    assert "there are profile" in error_of(2, "profil")
    assert "streament profile t.csv" in error_of(2, "t.csv")


def test_the_json_of_a_profile():
    assert as_json("profile", "t.csv", "-c", "status") == {
        "rows": 4,
        "skipped": 0,
        "exact": True,
        "results": [
            {
                "column": "status",
                "rows": 4,
                "missing": 1,
                "distinct": 3,
                "entropy": 1.5,
                "normalized": pytest.approx(1.5 / math.log2(3)),
                "top": "404",
                "top_share": 0.5,
            }
        ],
        "notes": [],
    }


def test_sources():
    Path("u.csv.gz").write_bytes(gzip.compress(TABLE))
    assert as_json("profile", "*.csv*", "-", "t.csv", stdin=TABLE)["rows"] == 16


def test_columns_and_joints():
    found = by_column("entropy", "profile", "t.csv", "-c", "status, method+path", "-c", "status")
    assert found == {"status": 1.5, "method": 1.5, "path": 1.5, ("method", "path"): 2.0}


@pytest.mark.parametrize(
    ("argument", "name"), [(r"a\+b", "a+b"), (r"x\,y", "x,y"), ("C++", "C++"), (r"d\e", r"d\e")]
)
def test_any_name_can_be_reached(argument, name):
    Path("t.csv").write_text('a,b,a+b,"x,y",C++,d\\e\n1,2,3,4,5,6\n')
    assert list(by_column("top", "profile", "t.csv", "-c", argument)) == [name]


def test_a_name_that_was_split_gets_a_hint():
    Path("t.csv").write_text("a+b,c\n1,2\n")
    assert r"\+" in error_of(2, "profile", "t.csv", "-c", "a+b")
    assert r"\+" not in error_of(2, "profile", "-", "-c", "path+d", stdin=TABLE)


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [
        (["method=GET"], 2),
        (["method=GET", "method=PUT"], 3),
        (["method=GET", "status=404"], 1),
        (["method!=GET", "method!=PUT"], 1),
        (["method=GET", "method=PUT", "method!=PUT"], 2),
        (["status="], 1),
        (["status!="], 3),
        (["status!=404"], 2),
        (["path=a=b"], 0),
    ],
)
def test_where(conditions, rows):
    assert as_json("profile", "t.csv", *(f"--where={it}" for it in conditions))["rows"] == rows


@pytest.mark.parametrize(
    ("data", "options", "tops"),
    [
        (b"a,b\tc\n1,2\t3\n", ["-d", r"\t"], {"a,b": "1,2", "c": "3"}),
        (b"a,b\n|1,2|,3\n", ["--quote", "|", "-d", ","], {"a": "1,2", "b": "3"}),
        (b'a,b\n"1^"",3\n', ["--escape", "^"], {"a": '1"', "b": "3"}),
        (b"x,y\n", ["--no-header"], {"column1": "x", "column2": "y"}),
        (b"1,2\n3,4\n", ["--header"], {"1": "3", "2": "4"}),
        (b"1,2\n", ["--names", "a,b", "--exclude", "b"], {"a": "1"}),
        (b"p,q\na,b\n1,2\n", ["--skip-rows", "1"], {"a": "1", "b": "2"}),
        (b"a,b\n\xe4,1\n", ["--encoding", "cp1251"], {"a": "д", "b": "1"}),
        (b"a,b\nNA,?\n", ["--missing-values", "NA,?"], {"a": None, "b": None}),
        (b"a,b\n x,1\n", ["--no-clean"], {"a": " x", "b": "1"}),
        (b"a,b\n1,2,3\n4,5\n", ["--bad-rows", "skip", "--header"], {"a": "4", "b": "5"}),
        (b"a,b\n", ["--format", "lines"], {"line": "a,b"}),
        (b"x WARN y\n", ["--pattern", "(?P<level>[A-Z]+)"], {"level": "WARN"}),
        (b"a,b\nX,07\n", ["--convert", "a=lower", "--convert", "b=int"], {"a": "x", "b": 7}),
        (
            b"a,b\n20,inf\n",
            ["--convert", "a=bins:18,65", "--convert", "b=float"],
            {"a": "[18, 65)", "b": "inf"},
        ),
        (b"a,b\n,1\n,1\nx,1\n", ["--missing", "drop", "--threads", "1"], {"a": "x", "b": "1"}),
    ],
)
def test_reading_options(data, options, tops):
    assert by_column("top", "profile", "-", *options, stdin=data) == tops


@pytest.mark.parametrize(
    ("condition", "rows"),
    [("n=2", 2), ("n=2.0", 2), ("n=", 1), ("n!=2", 2), ("n=x", 0), ("b=true", 3), ("d=2025-03-04", 1)],
)
def test_where_on_typed_values(condition, rows):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    days = [date(2025, 3, day) for day in (1, 2, 3, 4)]
    table = {"n": [1.0, 2.0, 2.0, None], "b": [True, False, True, True], "d": days, "tags": [[1]] * 4}
    parquet.write_table(arrow.table(table), "t.parquet")
    result = as_json("profile", "t.parquet", "--where", condition)
    assert result["rows"] == rows
    assert any("'tags' holds lists" in note for note in result["notes"])


def test_text_and_typed_files_are_not_mixed():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.table({"status": [200, 404]}), "t.parquet")
    arguments = "profile", "t.parquet", "t.csv", "--threads", "1"
    assert "--convert status=float" in error_of(1, *arguments)
    assert by_column("distinct", *arguments, "--convert", "status=float") == {"status": 3}


def test_base():
    assert by_column("entropy", "profile", "t.csv", "--base", "e")["path"] == pytest.approx(1.5 * math.log(2))


def test_rank_is_the_librarys():
    expected = se.scan("t.csv", target="status").rank()
    assert as_json("rank", "t.csv", "--target", "status")["results"] == list(expected)
    assert by_column("gain", "rank", "t.csv", "-t", "status", "-c", "method+path")["method", "path"] == 1.5


def test_rank_of_the_watermelons(shared_data):
    result = run("rank", shared_data / "watermelon_3a.csv", "--target", "label")
    assert result.out.splitlines()[1].split()[:2] == ["texture", "0.3806"]
    assert "--convert density=bins:" in result.err


def test_compare_and_its_threshold():
    Path("old.csv").write_text("k,same\n" + "a,x\n" * 100)
    Path("new.csv").write_text("k,same\n" + "a,x\nb,x\n" * 50)
    result = as_json("compare", "new.csv", "--baseline", "old.csv", "--fail-above", "0.1", status=3)
    assert (result["failed"], result["results"][0]["unseen_share"]) == (["k"], 0.5)
    assert {"value": "b", "share": 0.5, "baseline_share": 0.0} in result["results"][0]["drivers"]
    assert as_json("compare", "new.csv", "old.csv", "--fail-above", "0.5")["results"] == result["results"]
    assert (
        "failed: adjusted_js is above 0.1 for 'k'"
        in run("compare", "new.csv", "old.csv", "--fail-above=.1").err
    )
    assert as_json("compare", "new.csv", "-b", "old.csv", "-b", "old.csv")["baseline"]["rows"] == 200


@pytest.mark.parametrize(
    ("old", "new", "compared"),
    [
        ("2025-03-04T09:00:00Z", "2025-03-05T09:00:00Z", False),
        ("04/Mar/2025", "05/Mar/2025", False),
        ("1741078800", "1741165200", False),
        ("lunch", "dinner", True),
        ("0.25", "12.5", True),
    ],
)
def test_time_stamps_are_not_drift(old, new, compared):
    for name, value in ("old.csv", old), ("new.csv", new):
        Path(name).write_text("time,k\n" + f"{value},a\n" * 50)
    result = run("compare", "new.csv", "old.csv", "--fail-above", "0.1")
    assert (result.status, "left out" in result.err) == (3 * compared, not compared)
    assert run("compare", "new.csv", "old.csv", "--fail-above", "0.1", "-c", "time").status == 3


def test_timeline():
    Path("t.csv").write_text("at,k\n04/03/2025 09:00,a\n04/03/2025 09:01,b\n04/03/2025 09:10,a\n")
    arguments = "timeline", "t.csv", "--time", "at", "--every", "300s", "--measure", "distinct"
    assert "--time-format" in error_of(1, *arguments)
    result = as_json(*arguments, "--time-format", "%d/%m/%Y %H:%M")
    assert (result["every"], result["measure"], result["rows"]) == ("5min", "distinct", 3)
    assert result["results"][0] == {"start": "2025-03-04T09:00:00+00:00", "rows": 2, "k": 2}
    assert [row["k"] for row in result["results"]] == [2, None, 1]


def test_skipped_lines_are_told_once():
    Path("a.jsonl").write_text('{"a": 1}\n' * 5 + "oops\n")
    result = run("profile", "a.jsonl")
    assert result.status == 0
    assert [line for line in result.err.splitlines() if "skipped" in line] == [
        "warning: a.jsonl: skipped 1 malformed line (line 6); --bad-rows error shows the cause"
    ]
    assert "skipped" not in result.out
    assert as_json("profile", "a.jsonl")["skipped"] == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'a,b\n1,2\n3,"4\n', "line 3"),
        (b"a,b\n1,2\n1,2\n1,2,3\n", "--bad-rows skip"),
        (gzip.compress(TABLE, mtime=0)[:-9], "t.csv"),
        (b"", "empty"),
        (bytes(range(256)), "binary"),
    ],
)
def test_bad_data(data, cause):
    Path("t.csv").write_bytes(data)
    assert cause in error_of(1, "profile", "t.csv")


def test_sources_that_cannot_be_read():
    assert error_of(1, "profile", "no.csv").startswith("error: no.csv: ")
    assert "No file matches" in error_of(1, "profile", "*.log")
    assert "folder" in error_of(1, "profile", ".")
    assert "'method'" in error_of(1, "profile", "t.csv", "--convert", "method=int")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("profile", "SOURCE"),
        ("profile t.csv -c staus", "Did you mean 'status'"),
        ("profile t.csv -c path,,status", "empty"),
        ("profile t.csv --where method", "COLUMN=VALUE"),
        ("profile t.csv --convert path=eval", "lower"),
        ("profile t.csv --convert path=bins:2,1", "increase"),
        ("profile t.csv -d ;;", "--delimiter must be"),
        ("profile t.csv -d ; --format jsonl", "--delimiter is for CSV"),
        ("profile t.csv --pattern (", "--pattern is no regular"),
        ("profile t.csv --encoding nope", "--encoding nope"),
        ("profile t.csv --threads 0", "--threads"),
        ("profile t.csv --pairs", "--save"),
        ("rank t.csv", "--target"),
        ("compare t.csv", "--baseline"),
        ("compare - -", "standard input"),
        ("compare t.csv t.csv --fail-above nan", "--fail-above"),
        ("timeline t.csv", "--time"),
        ("timeline t.csv --every 5", "span of time"),
        ("timeline t.csv --plot t.csv", ".png"),
        ("timeline t.csv --plot no/t.png", "no folder"),
    ],
)
def test_bad_usage(arguments, cause):
    assert cause in error_of(2, *arguments.split())


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[plot]"' in error_of(2, "timeline", "t.csv", "--plot", "t.png")


@pytest.mark.parametrize(
    ("option", "keyword", "flag"),
    [
        (Option("skip_rows"), "skip_rows=", "--skip-rows"),
        (Option("bad_rows", "skip"), "bad_rows='skip'", "--bad-rows skip"),
        (Option("quote", ""), "quote=''", "--quote ''"),
        (Option("header", True), "header=True", "--header"),
        (Option("header", False), "header=False", "--no-header"),
        (Option("time_format", "%Y %m"), 'time_format="%Y %m"', "--time-format '%Y %m'"),
        (Option("convert", "str.lower", "a b"), "convert={'a b': str.lower}", "--convert 'a b'=lower"),
        (
            Option("convert", "lambda t: t", "a"),
            "convert={'a': lambda t: t}",
            "convert={'a': lambda t: t} in Python",
        ),
    ],
)
def test_options_become_flags_and_other_text_stays(option, keyword, flag):
    message = pickle.loads(pickle.dumps(Message("in time=09/a.csv, try ", Message(option, "."))))
    assert (message, with_flags(message)) == (
        f"in time=09/a.csv, try {keyword}.",
        f"in time=09/a.csv, try {flag}.",
    )


def test_a_small_file_needs_no_heavy_import():
    code = "import sys; from streament.cli import main; main(['profile', 't.csv']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT, capture_output=True, text=True)
    assert "top_share" in output.stdout
    assert {"rich", "psutil", "matplotlib", "zipfile", "json", "streament.cli.commands.watch"}.isdisjoint(
        output.stdout.split()
    )


@pytest.mark.skipif(os.name != "posix", reason="signals and pipes")
class TestAsAProcess:
    def start(self, *arguments, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        return subprocess.Popen([*COMMAND, *arguments], env=ENVIRONMENT, **streams)

    def test_ctrl_c(self):
        def obey():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A test run in the background ignores it.

        with self.start("profile", "-", stdin=subprocess.PIPE, preexec_fn=obey) as process:
            process.stdin.write(TABLE * 100_000)  # More than a pipe holds, so it is reading by now.
            process.stdin.flush()
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
            assert (process.stdout.read(), process.stderr.read().strip()) == (b"", b"")

    def test_a_closed_pipe(self):
        reading, writing = os.pipe()
        os.close(reading)
        with self.start("profile", "t.csv", stdout=writing) as process:
            os.close(writing)
            assert (process.stderr.read(), process.wait(10)) == (b"", 141)

    def test_errors_stay_out_of_the_results_without_a_stderr(self):
        with self.start(
            "profile", "t.csv", "-c", "method", "--no-header", preexec_fn=lambda: os.close(2)
        ) as process:
            assert (process.stdout.read(), process.wait(10)) == (b"", 2)

    def test_redirected_input_is_not_overwritten(self):
        os.rename("t.csv", "t.png")
        with open("t.png") as file, self.start("timeline", "-", "--plot", "t.png", stdin=file) as process:
            assert b"would overwrite the source" in process.stderr.read()
        assert Path("t.png").read_bytes() == TABLE


def test_a_quoted_glob_stays_whole_on_windows(monkeypatch):
    Path("old").mkdir()
    for name, value in {"old/1.csv": "a", "old/2.csv": "b", "new.csv": "a"}.items():
        Path(name).write_text("c\n" + f"{value}\n" * 500)
    arguments = ["compare", "new.csv", "--baseline", "old/*.csv", "--fail-above", "0.2"]
    monkeypatch.setattr("click.core.os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(sys, "argv", ["streament", *arguments])
    assert main() == 3
