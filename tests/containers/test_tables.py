"""Tables and records give the same rows from every container."""

import sqlite3
from collections import Counter, defaultdict, namedtuple
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import streament as se
from streament.containers import known_rows, table_batches, to_column
from streament.containers.chunk import Chunk
from streament.errors import ColumnError

ROWS = [(f"10.0.0.{row % 7}", row % 5) for row in range(9000)]  # more than one batch of records
NAMES = ["ip", "count"]  # count is also a method of tuples
COLUMNS = {"count": [row[1] for row in ROWS], "other": [0] * len(ROWS), "ip": [row[0] for row in ROWS]}
Named = namedtuple("Named", ["count", "ip"])


@dataclass(slots=True)
class Event:
    ip: str
    count: int


def rows_of(table, names):
    batches = table_batches(table, names)
    return [row for batch in batches for row in zip(*(column.tolist() for column in batch), strict=True)]


def in_chunks(table):
    return table.to_batches(max_chunksize=1000)


def one_reused_dict():
    record = {}
    for record["ip"], record["count"] in ROWS:
        yield record


def polars_batches(columns=COLUMNS):
    if not hasattr(pl.LazyFrame, "collect_batches"):
        pytest.skip("this Polars gives no batches")
    return pl.DataFrame(columns).lazy().collect_batches(chunk_size=1000)


def query(text):
    database = sqlite3.connect(":memory:")
    database.execute("create table log (ip, count)")
    database.executemany("insert into log values (?, ?)", ROWS)
    return database.execute(text)


TABLES = {
    "lists": lambda: COLUMNS,
    "mixed": lambda: {"ip": pl.Series(COLUMNS["ip"]), "count": np.array(COLUMNS["count"])},
    "iterators": lambda: {"ip": iter(COLUMNS["ip"]), "count": np.array(COLUMNS["count"])},
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars batches": polars_batches,
    "arrow table": lambda: pa.Table.from_batches(in_chunks(pa.table(COLUMNS))),
    "arrow batch": lambda: pa.record_batch(COLUMNS),
    "arrow stream": lambda: pa.table(COLUMNS).to_reader(max_chunksize=1000),
    "structured": lambda: np.array(ROWS, [("ip", "U9"), ("count", "i2")]),
    "chunk": lambda: Chunk({name: to_column(values) for name, values in COLUMNS.items()}, len(ROWS)),
    "cursor": lambda: query("select count, 0 as other, ip from log"),
    "named tuples": lambda: [Named(count, ip) for ip, count in ROWS],
    "objects": lambda: (Event(*row) for row in ROWS),
    "structured rows": lambda: iter(TABLES["structured"]()),
}
WITHOUT_NAMES = ["polars batches", "named tuples", "objects", "structured rows"]  # until they are read
LOOSE_RECORDS = {
    "tuples": lambda: ROWS,
    "rows as lists": lambda: map(list, ROWS),
    "dicts": lambda: [dict(zip(NAMES, row, strict=True)) for row in ROWS],
    "one reused dict": one_reused_dict,
}


@pytest.mark.parametrize("kind", [*TABLES, *LOOSE_RECORDS])
def test_every_table_gives_the_same_rows(kind):
    make = (TABLES | LOOSE_RECORDS)[kind]
    assert rows_of(make(), NAMES) == ROWS
    assert known_rows(make(), NAMES) in (len(ROWS), None)


@pytest.mark.parametrize("kind", TABLES)
def test_an_unknown_column_lists_those_that_exist(kind):
    with pytest.raises(ColumnError, match=r"'pi'.*'ip'"):
        rows_of(TABLES[kind](), ["pi"])


def test_known_rows():
    assert known_rows({"a": iter([1]), "b": [1], "c": [1, 2]}, ["a", "b"]) == 1
    assert known_rows(pd.DataFrame(COLUMNS), NAMES) == len(ROWS)
    assert known_rows({"a": iter([1])}, ["a"]) is None


def test_integer_names_are_positions():
    rows = [[1, 2, 3], [4, 5, 6]]
    for table in np.array(rows), np.ma.array(rows), pd.DataFrame(rows), rows, iter(np.array(rows)):
        assert rows_of(table, [2, 0]) == [(3, 1), (6, 4)]
    for table in np.array(rows), rows:
        with pytest.raises(ColumnError, match="no column 3"):
            rows_of(table, [3])


def test_absent_keys_are_missing_and_dots_reach_inside():
    records = [
        {"a": {"b": {"c": 1}}},
        {"a.b.c": 2, "a": {"b": {"c": 0}}},
        {"a.b": {"c": 3}},
        MappingProxyType({"a": {"b.c": 4}}),
        SimpleNamespace(a=SimpleNamespace(b={"c": 5})),
        *({}, {"a": None}, {"a": "text"}, {"a": {"b": []}}, SimpleNamespace(a=None), defaultdict(int)),
    ]
    assert rows_of(records, ["a.b.c"]) == [(1,), (2,), (3,), (4,), (5,), *[(None,)] * 6]
    assert not records[-1]


def test_dots_reach_inside_arrow_structs():
    inner = pa.StructArray.from_arrays(
        [pa.array(["x", "y", "z", "w"]).dictionary_encode(), pa.array([1, 2, 3, 4])],
        ["b", "c"],
        mask=pa.array([False, False, True, False]),
    )
    table = pa.table({"a.c": [5, 6, 7, 8], "a": inner})[1:]
    for frame in table, pl.DataFrame(table):
        assert rows_of(frame, ["a.b", "a.c"]) == [("y", 6), (None, 7), ("w", 8)]
    assert rows_of(inner[1:], ["c"]) == [(2,), (None,), (4,)]


def test_database_rows():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        assert rows_of(connection.execute("select 2 as count, 'a' as ip"), NAMES) == [("a", 2)]


def test_empty_tables():
    for table in [], {"a": []}, pa.Table.from_batches([], pa.schema({"a": pa.int8()})):
        assert rows_of(table, ["a"]) == []


def test_unequal_lengths_are_refused_before_any_row():
    with pytest.raises(ValueError, match=r"'a': 2, 'b': 1"):
        table_batches({"a": [1, 2], "b": np.array([1]), "c": iter([])}, ["a", "b", "c"])


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        ({"a": iter([1, 2, 3]), "b": iter([1, 2])}, ValueError, "'b' ended after 2 rows"),
        ({"a": [1, 2, 3], "b": (2 // n for n in (2, 1, 0))}, ZeroDivisionError, "zero"),
        (({"a": 2 // n, "b": 2 // n} for n in (2, 1, 0)), ZeroDivisionError, "zero"),
        ([(1, 1), (2, 2), (3, 3, 3)], ValueError, "3 values"),
        ([(1, 1), (2, 2), SimpleNamespace(a=3)], ColumnError, "no field 'b'"),
        ([(1, 1), (2, 2), "ab"], TypeError, "not str"),
    ],
)
def test_whole_rows_come_before_an_error(table, error, message):
    batches = table_batches(table, ["a", "b"])
    assert [column.tolist() for column in next(batches)] == [[1, 2], [1, 2]]
    with pytest.raises(error, match=message):
        next(batches)


def test_a_failing_arrow_stream_gives_its_batches_first():
    batch = pa.record_batch({"a": [1]})
    stream = pa.RecordBatchReader.from_batches(batch.schema, (batch[: 1 // n] for n in (1, 0)))
    batches = table_batches(stream, ["a"])
    assert next(batches)[0].tolist() == [1]
    with pytest.raises(OSError, match="by zero"):
        next(batches)


@pytest.mark.parametrize(
    "record",
    [{"ip": "ab", "count": "cd"}, {"count": 1}, {"x": {"y": 1}}, ("a", 1), Named(1, "a"), Event("a", 1)],
)
def test_one_record_points_to_add(record):
    with pytest.raises(TypeError, match=r"add\(\)"):
        rows_of(record, NAMES)


def test_repeated_names_are_refused():
    for table in pd.DataFrame([[1, 2]], columns=["a", "a"]), pa.table([[1], [2]], ["a", "a"]):
        with pytest.raises(ValueError, match="2 columns named 'a'"):
            rows_of(table, ["a"])


@pytest.mark.parametrize("kind", [it for it in TABLES if it not in WITHOUT_NAMES])
def test_a_profile_of_a_table_counts_it(kind):
    profile = se.Profile(TABLES[kind](), target="count")
    assert profile["ip", "count"].to_dict() == Counter(ROWS)


def test_a_profile_of_names_counts_nothing():
    names = ["a", "b"]
    for given in names, dict.fromkeys(names, "text"), np.array(names), pd.Index(names), iter(names):
        profile = se.Profile(given)
        assert (profile.columns, profile.total) == (names, 0)
    assert se.Profile(np.array([[1, 2], [1, 3]]), convert={1: str})[1].to_dict() == {"2": 1, "3": 1}


def test_a_cursor_is_matched_by_its_description():
    assert rows_of(query("select count as COUNT, ip as IP from log"), NAMES) == ROWS
    assert rows_of(query("select ip, count + 0 from log"), NAMES) == ROWS
    assert rows_of(query("select count, ip from log"), [1, 0]) == ROWS
    assert rows_of(query("select count, ip from log limit 0"), NAMES) == []
    with pytest.raises(ColumnError, match="no column 'count'"):
        rows_of(query("select count + 0, ip from log"), NAMES)
    with pytest.raises(ValueError, match="2 columns named 'ip'"):
        rows_of(query("select ip, ip from log"), ["ip"])


def test_polars_objects_are_read_as_values():
    objects = pl.Series([Fraction(1, 3), Fraction(1, 3), None], dtype=pl.Object)
    columns = {"o": objects, "s": [{"x": 1}, {"x": 2}, None]}
    expected = [(Fraction(1, 3), 1), (Fraction(1, 3), 2), (None, None)]
    assert rows_of(pl.DataFrame(columns), ["o", "s.x"]) == expected
    assert rows_of(polars_batches(columns), ["o", "s.x"]) == expected


def test_a_duckdb_query_is_read_in_batches():
    with pytest.importorskip("duckdb").connect() as database:
        text = "select range % 2 as a, 'x' as b from range(2_500_000)"
        lengths = [len(columns[0]) for columns in table_batches(database.sql(text), ["a"])]
        assert max(lengths) < sum(lengths) == 2_500_000
        for rows in database.sql, database.execute:
            profile = se.Profile(rows(f"{text} limit 4"), pairs=True)
            assert profile["b", "a"].to_dict() == {("x", 0): 2, ("x", 1): 2}
