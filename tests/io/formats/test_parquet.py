"""Parquet files and data sets, as their writers leave them."""

import io
import subprocess
import sys
from collections import Counter
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

import streament as se

arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")


def written(table, **options):
    file = io.BytesIO()
    parquet.write_table(table, file, **options)
    return file.getvalue()


def columns_of(data, columns=None):
    (chunk,) = se.read(io.BytesIO(data), columns)
    return {name: chunk[name].tolist() for name in chunk}


@pytest.fixture
def data_set(tmp_path):
    table = arrow.table({"c": ["a", "b"]})
    folder, footers = tmp_path / "out", []
    folder.mkdir()
    for name in "part-0.parquet", "_2024.parquet":
        parquet.write_table(table, folder / name, metadata_collector=footers)
        footers[-1].set_file_path(name)
    parquet.write_metadata(table.schema, folder / "_metadata", footers)
    parquet.write_metadata(table.schema, folder / "_common_metadata")
    for name in "_committed_1", "_started_1", "_committed_vacuum7":
        (folder / name).write_text('{"added":["part-0.parquet"],"removed":[]}\n')
    for name in ".part-0.parquet.crc", "_SUCCESS.crc":
        (folder / name).write_bytes(b"crc\0\0\0\2\0\x81")
    (folder / "_SUCCESS").touch()
    return folder


def test_bookkeeping_is_passed_over(data_set):
    as_a_shell_lists_it = sorted(data_set.glob("[!.]*"))
    for source in data_set / "*", as_a_shell_lists_it, list(data_set.iterdir()):
        assert se.scan(source)["c"].to_dict() == {"a": 2, "b": 2}
    for name in "_temporary/0/part-0.parquet", "_delta_log/0.checkpoint.parquet":
        (data_set / name).parent.mkdir(parents=True)
        parquet.write_table(arrow.table({"c": ["x"]}), data_set / name)
    for source in data_set / "**", data_set / "**" / "*.parquet":
        assert se.scan(source)["c"].to_dict() == {"a": 2, "b": 2}
    assert se.scan(data_set / "_temporary" / "**")["c"].to_dict() == {"x": 1}


def test_what_is_named_or_is_data_is_read(data_set):
    for source in "_committed_1", "_committed_*":
        assert se.scan(data_set / source).columns == ["added", "removed"]
    assert se.scan([data_set / "part-0.parquet", data_set / "_committed_1"], ["c"]).total == 3
    for name in "_started_jobs.csv", "_metadata.csv", "run_SUCCESS":
        (data_set / name).write_text("c\nx\n")
    assert se.scan(data_set / "*")["c"].to_dict() == {"a": 2, "b": 2, "x": 3}


def test_a_folder_of_only_bookkeeping_matches_nothing(tmp_path):
    (tmp_path / "_SUCCESS").touch()
    with pytest.raises(FileNotFoundError, match="No file matches"):
        se.scan(tmp_path / "*", ["c"])


def test_int96_keeps_far_dates_and_nanoseconds():
    far = [datetime(9999, 12, 31), datetime(1, 1, 1), None, datetime(1969, 12, 31, 23, 59, 59, 1)]
    fine = np.array([1, 2, -1, 1000], "M8[ns]")
    table = arrow.table({"far": far, "fine": fine, "in": [{"side": time} for time in far]})
    profile = se.scan(io.BytesIO(written(table, use_deprecated_int96_timestamps=True)))
    assert profile["far"].to_dict() == profile["in.side"].to_dict() == Counter(far)
    assert profile["fine"].to_dict() == se.Histogram(fine).to_dict()


def test_int96_of_both_kinds_in_one_column():
    table = arrow.table({"t": np.array([1, 2, 86_400 * 10**9], "M8[ns]")})
    data = written(table, use_deprecated_int96_timestamps=True, compression="none", use_dictionary=False)
    second_day, last_day = (day.to_bytes(4, "little") for day in (2_440_589, 5_373_484))  # Julian days
    expected = [np.datetime64(1, "ns"), np.datetime64(2, "ns"), datetime(9999, 12, 31)]
    assert columns_of(data.replace(second_day, last_day)) == {"t": expected}


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False}, {"data_page_version": "2.0"}])
def test_a_page_that_fails_its_checksum_is_an_error(options):
    table = arrow.table({"c": ["aaaa", "mmmm", "zzzz"]})
    data = written(table, write_page_checksum=True, compression="none", **options)
    assert columns_of(data) == table.to_pydict()
    with pytest.raises(se.DataError, match="checksum"):
        columns_of(data.replace(b"mmmm", b"mmml"))


def test_columns_of_one_name_are_all_read():
    arrays = [[[1], [2]], [1, 2], ["x", "y"], [{"x": 3, "y": 4}, None], [5, 6], [7, 8]]
    data = written(arrow.table(arrays, names=["list", "a", "a", "s", "s.x", "a_2"]))
    expected = {"a": [1, 2], "a_3": ["x", "y"], "s.x_2": [3, None], "s.y": [4, None], "s.x": [5, 6]}
    assert columns_of(data) == {**expected, "a_2": [7, 8]}
    assert columns_of(data, ["s.x", "a_3"]) == {"s.x": [5, 6], "a_3": ["x", "y"]}
    assert "another column named 'a' is read as 'a_3'" in se.scan(io.BytesIO(data)).notes[1]


def test_columns_behind_nested_ones():
    pairs = arrow.array([[("k", 1)]], arrow.map_(arrow.string(), arrow.int8()))
    table = arrow.table({"map": pairs, "s": [{"list": [{"p": 1, "q": 2}], "n": 3}], "c": ["a"]})
    assert columns_of(written(table)) == {"s.n": [3], "c": ["a"]}


def test_pandas_intervals_are_left_out_whether_or_not_pandas_is_loaded(tmp_path):
    pandas, path = pytest.importorskip("pandas"), tmp_path / "data"
    pandas.DataFrame({"span": pandas.interval_range(0, 2), "c": [1, 2]}).to_parquet(path)
    profile = se.scan(path)
    assert profile.columns == ["c"]
    assert "'span' holds pandas intervals" in profile.notes[0]
    script = "import sys, streament as se; print(se.scan(sys.argv[1]).columns)"
    root = Path(se.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script, path], cwd=root).strip() == b"['c']"


@pytest.mark.parametrize("number", [20250304, 202503040900, 20250304090000, 1741078800])
def test_an_integer_time_is_read_as_its_digits_are(number):
    data = written(arrow.table({"time": [number], "v": ["a"]}))
    assert se.timeline(io.BytesIO(data), ["v"], every="1d")["start"][0].date().isoformat() == "2025-03-04"


def test_an_integer_that_may_be_an_hour_is_refused():
    data = written(arrow.table({"time": [2099030409], "v": ["a"]}))
    with pytest.raises(se.DataError, match="a date and an hour"):
        se.timeline(io.BytesIO(data), ["v"])
    assert se.timeline(io.BytesIO(data), ["v"], time_format="%Y%m%d%H")["start"][0].year == 2099
    assert se.timeline(io.BytesIO(data), ["v"], convert={"time": int})["start"][0].year == 2036
