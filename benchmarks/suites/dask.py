"""Dask: two worker processes on this machine, against dask.dataframe's value_counts"""

import atexit
import functools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
from distributed import Client, LocalCluster

import streament as se

from ..data import Data
from ..engines import entropy_of_counts
from ..harness import OURS, Contenders, Job
from ..tables import LOG_ROWS, access_log, table_file

ID_ROWS = 15_000_000
TIGHT_LIMIT = "500MiB"  # counting the ids in one process takes more than twice that
ONE_PROCESS = "se.scan"


@functools.cache
def cluster(memory_limit: str = "auto") -> Client:
    workers = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=memory_limit,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    client = Client(workers, set_as_default=False)
    atexit.register(workers.close)
    atexit.register(client.close)
    return client


def request_ids(random: np.random.Generator, rows: int) -> pl.DataFrame:
    """32 characters each, and all different."""
    digits = [
        pl.Series(part) for part in (random.permutation(rows) + 10**13, random.integers(10**17, 10**18, rows))
    ]
    return pl.DataFrame({"id": digits[1].cast(str) + digits[0].cast(str)})


def value_counts(client: Client, frame: dd.DataFrame, column: str, split_out: int | bool) -> float:
    """The counts stay on the workers, which send back two sums."""
    counts = frame[column].value_counts(sort=False, dropna=False, split_out=split_out).astype(float)
    total, terms = client.compute([counts.sum(), (counts * np.log2(counts)).sum()], sync=True)
    return np.log2(total) - terms / total


def peers(client: Client, frame: dd.DataFrame, column: str) -> Contenders:
    gathered = frame[column].value_counts(sort=False, dropna=False, split_out=1)
    return {
        "value_counts, gathered": lambda: entropy_of_counts(client.compute(gathered, sync=True).to_numpy()),
        "value_counts, shuffled": partial(value_counts, client, frame, column, True),
    }


def read_csv(path: Path, column: str) -> dd.DataFrame:
    return dd.read_csv(path, usecols=[column], dtype="string[pyarrow]", engine="pyarrow", blocksize="32MB")


def scanning(data: Data, column: str) -> Contenders:
    client, path = cluster(), table_file(data, access_log, LOG_ROWS)
    return {
        OURS: lambda: se.dask.scan(path, [column], client=client).entropy(column),
        ONE_PROCESS: lambda: se.scan(path, [column]).entropy(column),
        **peers(client, read_csv(path, column), column),
    }


def profiling(data: Data, column: str) -> Contenders:
    client, path = cluster(), table_file(data, access_log, LOG_ROWS)
    frame = client.persist(read_csv(path, column))
    client.compute(frame.size, sync=True)
    return {
        OURS: lambda: se.dask.profile(frame, client=client).entropy(column),
        **peers(client, frame, column),
    }


def summarizing(data: Data, rows: int, memory_limit: str) -> Contenders:
    client, path = cluster(memory_limit), table_file(data, request_ids, rows)

    def summary() -> float:
        (row,) = se.dask.summary(path, ["id"], client=client)
        assert row["distinct"] == data.rows(rows)
        return row["entropy"]

    if memory_limit == TIGHT_LIMIT:
        return {OURS: summary}
    return {OURS: summary, **peers(client, read_csv(path, "id"), "id")}


def jobs(data: Data) -> Iterator[Job]:
    for column, size in ("status", "8"), ("ip", "200,000"):
        yield Job(f"scan {column} ({size} values)", partial(scanning, data, column), floors=(ONE_PROCESS,))
        yield Job(f"profile {column} of a persisted frame", partial(profiling, data, column))
    yield Job("summary of 5M ids", partial(summarizing, data, LOG_ROWS, "auto"))
    yield Job(
        f"summary of 15M ids in {TIGHT_LIMIT} workers", partial(summarizing, data, ID_ROWS, TIGHT_LIMIT)
    )
