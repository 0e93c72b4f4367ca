"""One question, put to streament and to each query engine in that engine's own idiom.

Every engine is told the schema, reads only the columns that it needs, and uses all cores. DuckDB and
ClickHouse run twice, by GROUP BY and by their entropy() aggregate, since either may be the faster.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

import streament as se

from .harness import OURS, Contenders

ENTROPY = "log2(sum(n)) - sum(n * log2(n)) / sum(n)"
MOST_GROUPING_SETS = 60  # GROUPING() gives one bit to each column


@dataclass(frozen=True)
class Question:
    """The entropy of each column, or of their joint, or of the last given the others."""

    columns: list[str]
    joint: bool = False
    conditional: bool = False

    @property
    def groups(self) -> list[list[str]]:
        return [self.columns] if self.joint or self.conditional else [[name] for name in self.columns]

    @property
    def variables(self) -> list[str | tuple[str, ...]]:
        return [tuple(group) if len(group) > 1 else group[0] for group in self.groups]

    def ask(self, profile: Any) -> list[float]:
        if self.conditional:
            return [profile.conditional_entropy(self.columns[-1], given=tuple(self.columns[:-1]))]
        if self.joint:
            return [profile.joint_entropy(*self.columns)]
        return [profile.entropy(name) for name in self.columns]


@dataclass(frozen=True)
class Source:
    """How each engine reads one input: a lazy frame, two FROM clauses, and a reader of named columns."""

    path: Path
    polars: Callable[[], pl.LazyFrame]
    duckdb: str
    clickhouse: str
    arrow: Callable[[list[str]], pa.Table]


def sql_schemas(schema: pl.Schema) -> tuple[str, str]:
    """The columns as DuckDB and ClickHouse spell them."""
    types = {
        name: ("BIGINT", "Int64") if t.is_integer() else ("VARCHAR", "String") for name, t in schema.items()
    }
    duckdb = str({name: spellings[0] for name, spellings in types.items()})
    return duckdb, ", ".join(f"{name} {spellings[1]}" for name, spellings in types.items())


def arrow_types(schema: pl.Schema) -> dict[str, pa.DataType]:
    return {name: pa.int64() if dtype.is_integer() else pa.string() for name, dtype in schema.items()}


def csv_source(path: Path, plain: Path | None = None) -> Source:
    """A CSV file or glob. The schema is taken from plain, if the path itself is no plain file."""
    schema = pl.scan_csv(plain or path).collect_schema()
    duckdb, clickhouse = sql_schemas(schema)

    def read_arrow(columns: list[str]) -> pa.Table:
        if "*" not in path.name:
            options = pa.csv.ConvertOptions(column_types=arrow_types(schema), include_columns=columns)
            return pa.csv.read_csv(path, convert_options=options)
        from pyarrow.dataset import dataset

        return dataset(path.parent, pa.schema(arrow_types(schema)), "csv").to_table(columns)

    return Source(
        path,
        lambda: pl.scan_csv(path, schema=schema),
        f"read_csv('{path}', header=true, auto_detect=false, quote='\"', escape='\"', columns={duckdb})",
        f"file('{path}', CSVWithNames, '{clickhouse}')",
        read_arrow,
    )


def entropy_of_counts(counts: Any) -> float:
    counts = np.asarray(counts)
    shares = counts / counts.sum()
    return -float((shares * np.log2(shares)).sum())


def polars_answer(frame: pl.LazyFrame, question: Question, engine: str = "streaming") -> list[float]:
    count = pl.col("len").cast(pl.Float64)
    measure = count.entropy(base=2)
    if question.conditional:
        measure = -(count * (count / count.sum().over(question.columns[:-1])).log(2)).sum() / count.sum()
    queries = [frame.group_by(group).len().select(measure) for group in question.groups]
    return [result.item() for result in pl.collect_all(queries, engine=engine)]


def arrow_answer(table: pa.Table, question: Question) -> list[float]:
    counted = [table.group_by(group).aggregate([([], "count_all")]) for group in question.groups]
    entropies = [entropy_of_counts(counts["count_all"]) for counts in counted]
    if question.conditional:
        given = counted[0].group_by(question.columns[:-1]).aggregate([("count_all", "sum")])
        entropies[0] -= entropy_of_counts(given["count_all_sum"])
    return entropies


def grouped_sql(source: str, question: Question) -> str:
    columns = ", ".join(question.columns)
    if len(question.groups) > 1:
        sets = ", ".join(f"({name})" for name in question.columns)
        counts = (
            f"SELECT GROUPING({columns}) AS g, count(*) AS n FROM {source} GROUP BY GROUPING SETS ({sets})"
        )
        return f"SELECT {ENTROPY} FROM ({counts}) GROUP BY g ORDER BY g"
    counts = f"SELECT {columns}, count(*) AS n FROM {source} GROUP BY {columns}"
    if not question.conditional:
        return f"SELECT {ENTROPY} FROM ({counts})"
    given = ", ".join(question.columns[:-1])
    parts = f"SELECT sum(n) AS total, sum(n * log2(n)) AS terms FROM ({counts}) GROUP BY {given}"
    return f"SELECT sum(total * log2(total) - terms) / sum(total) FROM ({parts})"


@cache
def duckdb_connection() -> Any:
    import duckdb

    return duckdb.connect(config={"preserve_insertion_order": False})


@cache
def clickhouse_connection() -> Any:
    import chdb

    return chdb.connect(":memory:")


def duckdb_answer(query: str) -> list[float]:
    return [number for row in duckdb_connection().execute(query).fetchall() for number in row]


def clickhouse_answer(query: str) -> list[float]:
    return [float(number) for number in clickhouse_connection().query(query, "TSV").bytes().split()]


def engine_peers(source: Source, question: Question) -> Contenders:
    aggregates = ", ".join(f"entropy({column})" for column in question.columns)
    each_column = pl.col(question.columns).unique_counts().entropy(base=2)
    peers: Contenders = {
        "Polars": lambda: polars_answer(source.polars(), question),
        "PyArrow": lambda: arrow_answer(source.arrow(question.columns), question),
        "DuckDB": partial(duckdb_answer, grouped_sql(source.duckdb, question)),
        "ClickHouse": partial(clickhouse_answer, grouped_sql(source.clickhouse, question)),
    }
    if len(question.groups) == len(question.columns):
        peers["DuckDB entropy()"] = partial(duckdb_answer, f"SELECT {aggregates} FROM {source.duckdb}")
        peers["ClickHouse entropy()"] = partial(
            clickhouse_answer, f"SELECT {aggregates} FROM {source.clickhouse}"
        )
    if len(question.groups) > 1:
        peers["Polars unique_counts"] = lambda: source.polars().select(each_column).collect().row(0)
    if len(question.groups) > MOST_GROUPING_SETS:
        # A group-by or a DuckDB aggregate for each of hundreds of columns takes seconds just to plan.
        del peers["Polars"], peers["ClickHouse"], peers["DuckDB entropy()"]
        cells = f"UNPIVOT (FROM {source.duckdb}) ON {', '.join(question.columns)}"
        counts = f"SELECT name, count(*) AS n FROM ({cells}) GROUP BY name, value"
        order = f"list_position({question.columns}, name)"
        peers["DuckDB"] = partial(
            duckdb_answer, f"SELECT {ENTROPY} FROM ({counts}) GROUP BY name ORDER BY {order}"
        )
    return peers


def scan_contenders(source: Source, question: Question) -> Contenders:
    return {OURS: lambda: question.ask(se.scan(str(source.path), question.variables))} | engine_peers(
        source, question
    )


def drain(stream: Any) -> None:
    """Read a binary stream to its end and close it: the floor under any scan."""
    block = bytearray(256 << 10)
    with stream:
        while stream.readinto(block):
            pass
