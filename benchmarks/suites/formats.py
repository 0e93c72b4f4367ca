"""Other formats: the log of 5M rows (2M as JSON Lines and gzip)"""

import gzip
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from isal import igzip

import streament as se

from ..data import Data
from ..engines import Question, Source, arrow_types, csv_source, drain, scan_contenders, sql_schemas
from ..harness import OURS, Contenders, Job
from ..tables import LOG_ROWS, access_log, make, table_file

FEWER_ROWS = 2_000_000
INFLATING = "bare decompression"
QUESTIONS = {
    "status": Question(["status"]),
    "ip": Question(["ip"]),
    "status given path": Question(["path", "status"], conditional=True),
}


def jsonl_source(data: Data, question: Question) -> Source:
    path = table_file(data, access_log, FEWER_ROWS, "jsonl", pl.DataFrame.write_ndjson)
    schema = make(access_log, 100).select(question.columns).schema
    duckdb, clickhouse = sql_schemas(schema)
    options = pa.json.ParseOptions(pa.schema(arrow_types(schema)), unexpected_field_behavior="ignore")
    return Source(
        path,
        lambda: pl.scan_ndjson(path, schema=schema),
        f"read_json('{path}', format='newline_delimited', columns={duckdb})",
        f"file('{path}', JSONEachRow, '{clickhouse}')",
        lambda _: pa.json.read_json(path, parse_options=options),
    )


def write_combined_log(log: pl.DataFrame, path: Path) -> None:
    stamp = pl.col("time").str.to_datetime().dt.strftime("%d/%b/%Y:%H:%M:%S +0000")
    line = '{} - - [{}] "{} {} HTTP/1.1" {} {} "-" "{}"'
    lines = log.select(pl.format(line, "ip", stamp, "method", "path", "status", "bytes", "agent"))
    lines.write_csv(path, include_header=False, quote_style="never")


def access_source(data: Data, question: Question) -> Source:
    """The peers split it at spaces, as CSV where they can, which is less work than a regular expression."""
    path = table_file(data, access_log, LOG_ROWS, "log", write_combined_log)
    names = ["ip", "ident", "login", "stamp", "zone", "request", "status", "bytes", "referer", "agent"]
    schema = pl.Schema({name: pl.Int64 if name in ("status", "bytes") else pl.String for name in names})
    duckdb, _ = sql_schemas(schema)
    url = pl.col("request").str.split_exact(" ", 1).struct[1]

    def read_arrow(columns: list[str]) -> pa.Table:
        wanted = ["request" if name == "path" else name for name in columns]
        table = pa.csv.read_csv(
            path,
            pa.csv.ReadOptions(column_names=names),
            pa.csv.ParseOptions(delimiter=" "),
            pa.csv.ConvertOptions(column_types=arrow_types(schema), include_columns=wanted),
        )
        if "path" not in columns:
            return table
        return table.append_column(
            "path", pa.compute.list_element(pa.compute.split_pattern(table["request"], " "), 1)
        )

    return Source(
        path,
        lambda: pl.scan_csv(path, has_header=False, separator=" ", schema=schema).with_columns(path=url),
        "(SELECT *, split_part(request, ' ', 2) AS path FROM "
        f"read_csv('{path}', header=false, auto_detect=false, delim=' ', quote='\"', columns={duckdb}))",
        "(SELECT substringIndex(line, ' ', 1) AS ip, splitByChar(' ', line, 9)[7] AS path, "
        f"splitByChar(' ', line, 9)[9] AS status FROM file('{path}', LineAsString))",
        read_arrow,
    )


def parquet_source(data: Data, question: Question) -> Source:
    path = table_file(data, access_log, LOG_ROWS, "parquet", pl.DataFrame.write_parquet)
    return Source(
        path,
        lambda: pl.scan_parquet(path),
        f"read_parquet('{path}')",
        f"file('{path}', Parquet)",
        lambda columns: pa.parquet.read_table(path, columns=columns),
    )


def write_gzip(log: pl.DataFrame, path: Path) -> None:
    with gzip.open(path, "wb", compresslevel=6) as stream:
        stream.write(log.write_csv().encode())


def gzipped(data: Data, question: Question) -> Contenders:
    path = table_file(data, access_log, FEWER_ROWS, "csv.gz", write_gzip)
    source = csv_source(path, plain=table_file(data, access_log, 100))
    return scan_contenders(source, question) | {INFLATING: lambda: drain(igzip.open(path))}


def scanning(source: Callable[[Data, Question], Source], data: Data, question: Question) -> Contenders:
    return scan_contenders(source(data, question), question)


def timeline(data: Data, suffix: str, columns: list[str]) -> Contenders:
    path = (
        access_source(data, Question(columns)).path
        if suffix == "log"
        else table_file(data, access_log, LOG_ROWS)
    )

    def by_minute() -> None:
        se.timeline(path, columns, time="time", every="1min")

    return {OURS: by_minute, "a plain scan": lambda: Question(columns).ask(se.scan(path, columns))}


def jobs(data: Data) -> Iterator[Job]:
    for title, source, goal in [
        ("JSON Lines", jsonl_source, 2),
        ("access log", access_source, 2),
        ("Parquet", parquet_source, 1),
    ]:
        for name, question in QUESTIONS.items():
            yield Job(f"{title}: {name}", partial(scanning, source, data, question), goal)
    yield Job("gzip CSV: ip", partial(gzipped, data, QUESTIONS["ip"]), goal=1.5, floors=(INFLATING,))
    for title, suffix in ("access log", "log"), ("CSV", "csv"):
        yield Job(f"timeline of {title}: ip, path", partial(timeline, data, suffix, ["ip", "path"]), goal=0.5)
