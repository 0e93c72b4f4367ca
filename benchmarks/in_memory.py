"""The peers for columns in memory. Each starts from the same container, and copies it only if it must."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute

import streament as se

from .engines import (
    Question,
    arrow_answer,
    duckdb_answer,
    duckdb_connection,
    entropy_of_counts,
    grouped_sql,
    polars_answer,
)
from .harness import OURS, Contenders

WIDEST_BINCOUNT = 1 << 24


def bincount_entropy(values: np.ndarray) -> float:
    counts = np.bincount(values)
    return entropy_of_counts(counts[counts > 0])


def counter_entropy(counter: dict[Any, int]) -> float:
    return entropy_of_counts(np.fromiter(counter.values(), np.int64, len(counter)))


def as_arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pl.Series):
        return pa.chunked_array(values)
    return values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)


def as_pandas(values: Any) -> pd.Series:
    if isinstance(values, pl.Series):
        return values.to_pandas(use_pyarrow_extension_array=True)
    if isinstance(values, pa.Array):
        return pd.Series(pd.arrays.ArrowExtensionArray(values), copy=False)
    # Left to itself, pandas would first turn Python strings into Arrow's.
    holds_objects = isinstance(values, list) or (isinstance(values, np.ndarray) and values.dtype.kind in "OU")
    return pd.Series(values, dtype=object if holds_objects else None, copy=False)


def engine_peers(columns: dict[str, Any], question: Question) -> Contenders:
    def arrow_table() -> pa.Table:
        return pa.table({name: as_arrow(values) for name, values in columns.items()})

    def duckdb() -> list[float]:
        # In batches, or DuckDB would read the table with one thread.
        duckdb_connection().register("held", pa.Table.from_batches(arrow_table().to_batches(1 << 17)))
        return duckdb_answer(grouped_sql("held", question))

    return {
        "Polars": lambda: polars_answer(pl.LazyFrame(columns), question),
        "Polars in-memory": lambda: polars_answer(pl.LazyFrame(columns), question, "in-memory"),
        "PyArrow": lambda: arrow_answer(arrow_table(), question),
        "DuckDB": duckdb,
    }


def entropy_contenders(values: Any) -> Contenders:
    """The entropy of one column, in one call."""
    contenders: Contenders = {
        OURS: lambda: se.entropy(values),
        "pandas": lambda: entropy_of_counts(as_pandas(values).value_counts(sort=False, dropna=False)),
        "Polars value_counts": lambda: entropy_of_counts(pl.Series("x", values).value_counts()["count"]),
        "PyArrow value_counts": lambda: entropy_of_counts(pa.compute.value_counts(as_arrow(values)).field(1)),
        **engine_peers({"x": values}, Question(["x"])),
    }
    kind = values.dtype.kind if isinstance(values, np.ndarray) else None
    if isinstance(values, list) or kind == "O":
        contenders["Counter"] = lambda: counter_entropy(Counter(values))
    if kind in ("i", "u", "f", "M"):
        contenders["np.unique"] = lambda: entropy_of_counts(np.unique(values, return_counts=True)[1])
    if kind in ("i", "u") and values.min() >= 0 and values.max() < WIDEST_BINCOUNT:
        contenders["np.bincount"] = lambda: bincount_entropy(values)
    return contenders
