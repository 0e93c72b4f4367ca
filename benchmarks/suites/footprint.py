"""Memory and time as the input grows: status (8 values) of the CSV log"""

import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

import streament as se

from ..data import Data
from ..engines import Question, drain, polars_answer
from ..harness import MEBIBYTE, OURS, Contenders, Job
from ..tables import LOG_ROWS, access_log, table_file

DRAINING = "draining the pipe"


def piped(path: Path, copies: int, consume: Callable[[BinaryIO], object]) -> object:
    """Feed the consumer a CSV file with its rows repeated."""
    reading, writing = os.pipe()

    def feed() -> None:
        with open(writing, "wb") as pipe, path.open("rb") as file:
            pipe.write(file.readline())
            first_row = file.tell()
            for _ in range(copies):
                file.seek(first_row)
                shutil.copyfileobj(file, pipe)

    with ThreadPoolExecutor(1) as pool, open(reading, "rb") as pipe:
        pool.submit(feed)
        return consume(pipe)


def scanning(data: Data, copies: int | None) -> Contenders:
    path = table_file(data, access_log, LOG_ROWS)

    def write_answer(target: Path) -> None:
        target.write_text(str(*polars_answer(pl.scan_csv(path), Question(["status"]))))

    # Kept on disk, so that the process whose memory is watched has not just run Polars.
    entropy = float(data.file(f"{path.stem}.entropy", write_answer).read_text())
    expected = [entropy, data.rows(LOG_ROWS) * (copies or 1)]

    def scan(source: Path | BinaryIO) -> None:
        profile = se.scan(source, ["status"])
        np.testing.assert_allclose([profile.entropy("status"), profile.total], expected, 0, 1e-9)

    if copies is None:
        return {OURS: lambda: scan(path)}
    return {OURS: lambda: piped(path, copies, scan), DRAINING: lambda: piped(path, copies, drain)}


def jobs(data: Data) -> Iterator[Job]:
    for name, copies in ("600 MB file", None), ("600 MB through a pipe", 1), ("6 GB through a pipe", 10):
        yield Job(name, partial(scanning, data, copies), most_memory=32 * MEBIBYTE, floors=(DRAINING,))
