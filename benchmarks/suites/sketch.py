"""memory=: 50M distinct ids in a CSV file, and what a budget costs while everything fits"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import streament as se

from ..data import Data, seeded, zipf
from ..engines import Question, csv_source, engine_peers
from ..harness import MEBIBYTE, OURS, Contenders, Job
from ..tables import LOG_ROWS, access_log, table_file

DISTINCT = 50_000_000
EXACT = "streament without memory="
HUGE = "16GiB"


def distinct_ids(data: Data) -> np.ndarray:
    return np.arange(data.rows(DISTINCT)) * np.int64(0x2545F4914F6CDD1D) & (2**40 - 1)  # odd, so one to one


def from_file(data: Data, as_text: bool) -> Contenders:
    def write(path: Path) -> None:
        ids = pl.DataFrame({"id": distinct_ids(data)})
        ids.select(id="r" + pl.col("id").cast(pl.String) if as_text else "id").write_csv(path)

    path = data.file(f"distinct-{'text' if as_text else 'numbers'}-{data.rows(DISTINCT)}.csv", write)
    peers = engine_peers(csv_source(path), Question(["id"]))
    return {
        OURS: lambda: se.scan(path, ["id"], memory="1MiB").entropy("id"),
        EXACT: lambda: se.scan(path, ["id"]).entropy("id"),
        **{name: run for name, run in peers.items() if name.endswith("entropy()")},
    }


def from_array(values: np.ndarray, memory: str) -> Contenders:
    return {OURS: lambda: se.Histogram(values, memory=memory).entropy(), EXACT: lambda: se.entropy(values)}


def fitting_file(data: Data) -> Contenders:
    path, variables = table_file(data, access_log, LOG_ROWS), ["status", ("ip", "path")]
    return {
        name: lambda memory=memory: se.scan(path, variables, memory=memory).entropy(variables[1])
        for name, memory in ((OURS, HUGE), (EXACT, None))
    }


def fitting_events(data: Data) -> Contenders:
    values = [f"/page/{rank}" for rank in zipf(seeded("events"), 10_000, data.rows(1_000_000))]

    def add_all(memory: str | None) -> float:
        histogram = se.Histogram(memory=memory)
        for value in values:
            histogram.add(value)
        return histogram.entropy()

    return {OURS: partial(add_all, HUGE), EXACT: partial(add_all, None)}


def jobs(data: Data) -> Iterator[Job]:
    for kind, as_text in ("numbers", False), ("text", True):
        setup = partial(from_file, data, as_text)
        yield Job(f"1 MiB: {kind}", setup, goal=2, most_memory=64 * MEBIBYTE, floors=(EXACT,), tolerance=0.05)
    yield Job("1 MiB: an array", lambda: from_array(distinct_ids(data), "1MiB"), tolerance=0.05)
    fitting = {
        "a CSV log": partial(fitting_file, data),
        "an array": lambda: from_array(zipf(seeded("fits"), 10**6, data.rows(10**7)) << 20, HUGE),
        "add": partial(fitting_events, data),
    }
    for name, setup in fitting.items():
        yield Job(f"fits in 16 GiB: {name}", setup, goal=0.9)
