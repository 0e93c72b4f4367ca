"""A real cluster of processes gives what one process does."""

import csv
import gzip
import io
import os
import random
import uuid
from collections import UserString
from decimal import Decimal

import pytest

import streament as se
from streament.dask import files, summaries
from streament.io.parallel import ranges

distributed = pytest.importorskip("distributed")
COLUMNS = ["id", "kind", ("note", "kind"), ("kind", "id", "note")]


@pytest.fixture(autouse=True)
def small_ranges(monkeypatch):
    monkeypatch.setattr(ranges, "SMALLEST_RANGE", 1 << 16)


@pytest.fixture
def jobs(monkeypatch):
    """The numbers of the jobs made. One that is there twice was a wrong guess."""
    made, initialize = [], files.Job.__init__
    monkeypatch.setattr(files.Job, "__init__", lambda *job: (made.append(job[-1]), initialize(*job))[1])
    return made


def table(rows, seed=0):
    """A long note looks like records from the inside, so that a range which starts in it is misread."""
    rng, text = random.Random(seed), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["id", "kind", "note"])
    for row in range(rows):
        note = "1,a,b\n" * 20_000 if row % 9000 == 4000 else rng.choice(["", 'x\n"y"', "a longer note, " * 2])
        common = row % 50 == 7
        writer.writerow(
            [7, "a", "z"]
            if common
            else [rng.randrange(rows), rng.choice(["", *"bcé"]) if row % 9 else "", note]
        )
    return text.getvalue().encode()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("dask") / "table.csv"
    path.write_bytes(table(30_000))
    return path


def everything(profile):
    counts = [profile[variable].most_common() for variable in profile.variables]
    return list(profile.summary()), counts, profile.notes, profile.skipped


def assert_as_in_one_process(sources, columns=None, range_bytes=100_000, **options):
    expected = se.scan(sources, columns, threads=1, **options)
    assert everything(se.dask.scan(sources, columns, range_bytes=range_bytes, **options)) == everything(
        expected
    )
    summary = se.dask.summary(sources, columns, range_bytes=range_bytes, **options)
    assert (list(summary), summary.notes) == (list(expected.summary()), expected.notes)


def test_without_a_client_the_error_says_what_to_do(path):
    with pytest.raises(ValueError, match=r"distributed\.Client\(\)"):
        se.dask.scan(path)


@pytest.mark.parametrize("missing", ["category", "drop"])
def test_quoted_line_ends_across_ranges(client, path, jobs, missing):
    assert_as_in_one_process(path, COLUMNS, missing=missing)
    assert len(set(jobs)) > 8 and len(jobs) > 2 * len(set(jobs))


def test_options_and_lambdas_reach_the_workers(client, path):
    convert = {"id": lambda text: (int(text) % 500, "x", Decimal("0.1"), uuid.UUID(int=1), None)}
    options = {"convert": convert, "where": {"kind": lambda kind: kind != "b"}, "target": "kind"}
    assert_as_in_one_process(path, ["id"], "500kB", **options)
    se.dask.scan(path, ["id"], **options).add({"id": "1"})


def test_many_files_of_every_sort(client, tmp_path):
    for number in range(12):
        data = table(200, number)
        (tmp_path / f"{number}.csv").write_bytes(gzip.compress(data) if number % 3 else data)
    (tmp_path / "empty.csv").touch()
    (tmp_path / "short.csv").write_text("note,id,kind\nx,1\n")
    assert_as_in_one_process(f"{tmp_path}/*.csv", range_bytes="300kB")
    assert_as_in_one_process(tmp_path / "empty.csv", ["id"])


def test_lines_that_are_no_records_keep_their_numbers(client, tmp_path):
    lines = [f'{{"a": {line % 97}}}' if line % 30_000 != 29_000 else "oops" for line in range(70_000)]
    (path := tmp_path / "a.jsonl").write_text("\n".join(lines))
    with pytest.warns(se.DataWarning, match="lines 29001, 59001"):
        assert_as_in_one_process(path, range_bytes=200_000)
    with pytest.raises(se.DataError, match="line 29,001"):
        se.dask.scan(path, bad_rows="error", range_bytes=200_000)


def test_a_late_bare_quote_is_read_again_as_text(client, tmp_path):
    (path := tmp_path / "a.tsv").write_text("k\tn\n" + "a\tplain\nb\tword\n" * 50_000 + 'c\t"open\nc\tx\n')
    assert_as_in_one_process(path, range_bytes=400_000)


def test_later_headers_escapes_and_a_remark_are_read_as_in_one_process(client, tmp_path):
    rows = "k,n\n" + "a,1\n" * 60_000 + "n,k\n" + "2,b\n" * 60_000 + '3,"5\\""\n' + "2,b\n" * 9 + "\n(end)\n"
    (path := tmp_path / "data.csv").write_text(rows)
    assert se.dask.scan(path, range_bytes=100_000)["k"].to_dict() == {"a": 60_000, "b": 60_009, '5"': 1}


def test_urls(client, path):
    import fsspec

    assert_as_in_one_process(path.as_uri(), ["id"], "500kB")
    fsspec.filesystem("memory").pipe({"/dask/1.csv": table(300, 1), "/dask/2.csv": table(300, 2)})
    assert_as_in_one_process("memory://dask/*.csv")


def test_parquet_and_data_frames(client, path, tmp_path):
    frames, pandas = pytest.importorskip("dask.dataframe"), pytest.importorskip("pandas")
    frame = pandas.read_csv(path)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=5000)
    assert_as_in_one_process(tmp_path / "a.parquet", COLUMNS, "50kB")

    options = {"target": "kind", "convert": {"id": lambda number: number % 1000}, "missing": "drop"}
    expected = se.Profile(["id", "kind", "note"], **options)
    expected.update(frame)
    spread = frames.from_pandas(frame, npartitions=6)
    assert everything(se.dask.profile(spread, **options)) == everything(expected)
    with pytest.raises(se.ColumnError, match="no column 'absent'"):
        se.dask.profile(spread, ["absent"])
    with pytest.raises(TypeError, match="Dask DataFrame"):
        se.dask.profile(frame)


@pytest.mark.parametrize("compressed", [False, True])
def test_no_task_of_a_summary_holds_more_than_a_share_of_the_values(
    client, tmp_path, monkeypatch, compressed
):
    ids = random.Random(0).sample(range(10**9), 150_000)
    data = "".join(f"request-number-{number},{number % 3 or ''}\n" for number in ids + ids[500:900]).encode()
    (path := tmp_path / "ids.csv").write_bytes(
        gzip.compress(b"id,k\n" + data, 1) if compressed else b"id,k\n" + data
    )
    weights, futures = [], summaries._futures
    monkeypatch.setattr(summaries, "_LARGEST_BUDGET", 5 << 20)
    monkeypatch.setattr(summaries, "_MOST_WAYS", 3)
    monkeypatch.setattr(
        summaries,
        "_futures",
        lambda group: (weights.append(sum(held.weight for held in group)), futures(group))[1],
    )
    assert list(se.dask.summary(path, ["id"], base=10)) == list(se.scan(path, ["id"], threads=1).summary(10))
    assert max(weights) < 150_000 * 150 / 2


@pytest.mark.parametrize("convert", [lambda text: (text, None, Decimal("0.1")), UserString])
def test_workers_agree_on_where_an_object_goes(client, path, monkeypatch, convert):
    monkeypatch.setattr(summaries, "_LARGEST_BUDGET", 3 << 20)
    options = {"columns": ["id"], "convert": {"id": convert}}
    shuffled = se.dask.summary(path, range_bytes="300kB", **options)
    assert list(shuffled) == list(se.scan(path, threads=1, **options).summary())


@pytest.mark.parametrize(
    ("function", "options", "error", "cause"),
    [
        ("scan", {"window": 5}, ValueError, "in order"),
        ("summary", {"half_life": "1h"}, ValueError, "in order"),
        ("summary", {"memory": "1MiB"}, ValueError, "is exact"),
        ("scan", {"sources": io.BytesIO(b"id\n1\n")}, TypeError, "stream"),
        ("summary", {"columns": ["absent"]}, se.ColumnError, "no column"),
    ],
)
def test_refusals(client, path, function, options, error, cause):
    with pytest.raises(error, match=cause):
        getattr(se.dask, function)(**{"sources": path, "range_bytes": "300kB"} | options)


@pytest.mark.parametrize("function", ["scan", "summary"])
def test_a_worker_is_killed_midway(client, tmp_path, function):
    (path := tmp_path / "a.csv").write_text("id\n" + "".join(f"{row // 2}\n" for row in range(200_000)))
    once = tmp_path / "killed"

    def fatal(text):
        if text == "70000" and not once.exists():
            once.touch()
            os._exit(1)
        return text

    client.wait_for_workers(2)
    result = getattr(se.dask, function)(path, convert={"id": fatal}, range_bytes=100_000)
    assert once.exists()
    assert list(result if function == "summary" else result.summary()) == list(
        se.scan(path, threads=1).summary()
    )


def test_sketches_merge_across_workers(client, path):
    client.wait_for_workers(2)
    sketched = se.dask.scan(path, ["id"], memory="128KiB", range_bytes="500kB")
    assert not sketched.exact and sketched.total == 30_000
    assert sketched.entropy("id") == pytest.approx(se.scan(path, ["id"]).entropy("id"), abs=0.3)
