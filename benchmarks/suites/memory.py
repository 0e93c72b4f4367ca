"""Containers in memory, of 10M values unless stated"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import streament as se

from ..data import Data, seeded, zipf
from ..engines import Question, entropy_of_counts
from ..harness import MEBIBYTE, OURS, Contenders, Job
from ..in_memory import bincount_entropy, engine_peers, entropy_contenders
from ..tables import addresses, draw, phrases

ROWS = 10_000_000
Random = np.random.Generator


def small_integers(random: Random, rows: int) -> np.ndarray:
    return random.integers(0, 100, rows)


def sparse_integers(random: Random, rows: int, repeats: int = 100) -> np.ndarray:
    return random.permutation(np.tile(random.integers(-(2**63), 2**63, rows // repeats), repeats))


def short_strings(random: Random, rows: int) -> pl.Series:
    return draw(random, addresses(random, rows // 100), rows)


def long_strings(random: Random, rows: int) -> pl.Series:
    return draw(random, phrases(random, rows // 100, 10, "/"), rows)


def few_strings(random: Random, rows: int) -> pl.Series:
    return draw(random, phrases(random, 100, 1, "-"), rows)


def shared_strings(random: Random, rows: int) -> list[str]:
    """Equal values are one object, as when they come from a lookup."""
    return np.array(addresses(random, 1000), object)[zipf(random, 1000, rows)].tolist()


def with_gaps(random: Random, rows: int) -> np.ndarray:
    return np.where(random.random(rows) < 0.1, np.nan, small_integers(random, rows))


def arrow(strings: pl.Series) -> pa.Array:
    return strings.to_arrow().cast(pa.string())


# Each container with its goal, a maker of values, and what turns those into the container.
CONTAINERS: dict[str, tuple[float, Callable[[Random, int], Any], Callable[[Any], Any]]] = {
    "int64, 100 values": (2, small_integers, np.asarray),
    "uint8, 100 values": (2, small_integers, np.uint8),
    "sparse int64, 100,000 values": (2, sparse_integers, np.asarray),
    "sparse int64, 5M values": (2, partial(sparse_integers, repeats=2), np.asarray),
    "sparse uint64, 100,000 values": (2, sparse_integers, np.uint64),
    "float64, 100,000 values": (1, sparse_integers, lambda values: values / 2**63),
    "float64, 100 values and NaN": (1, with_gaps, np.asarray),
    "Arrow strings, 100 values": (2, few_strings, arrow),
    "Arrow strings, 100,000 short values": (2, short_strings, arrow),
    "Arrow strings, 100,000 long values": (2, long_strings, arrow),
    "Polars strings, 100,000 short values": (2, short_strings, lambda strings: pl.Series(arrow(strings))),
    "pandas Categorical, 100 values": (
        1,
        few_strings,
        lambda strings: strings.to_pandas().astype("category"),
    ),
    "pandas Int64, 100 values and NA": (1, with_gaps, lambda values: pd.Series(values, dtype="Int64")),
    "NumPy U, 100 values": (1, few_strings, lambda strings: strings.to_numpy().astype("U10")),
    "list of str, 100 values": (3, few_strings, pl.Series.to_list),
    "list of str, 100,000 values": (3, short_strings, pl.Series.to_list),
    "list of str, not ASCII": (3, few_strings, lambda strings: ("é" + strings).to_list()),
    "list of str, 1,000 shared objects": (3, shared_strings, list),
    "list of int, 100 values": (1, small_integers, np.ndarray.tolist),
}


def one_column(name: str, rows: int) -> Contenders:
    _, make, contain = CONTAINERS[name]
    return entropy_contenders(contain(make(seeded(name), rows)))


def related_pair(rows: int) -> tuple[np.ndarray, np.ndarray]:
    random = seeded("pair")
    x = small_integers(random, rows)
    return x, (x + zipf(random, 100, rows)) % 100


def joint(rows: int) -> Contenders:
    x, y = related_pair(rows)
    return {
        OURS: lambda: se.joint_entropy(x, y),
        "np.bincount": lambda: bincount_entropy(x * 100 + y),
        "pandas": lambda: entropy_of_counts(
            pd.DataFrame({"x": x, "y": y}, copy=False).value_counts(sort=False)
        ),
        **engine_peers({"x": x, "y": y}, Question(["x", "y"], joint=True)),
    }


def mutual_information(rows: int) -> Contenders:
    from sklearn.metrics import mutual_info_score

    x, y = related_pair(rows)
    return {
        OURS: lambda: se.mutual_information(x, y, base=np.e),
        "scikit-learn": lambda: mutual_info_score(x, y),
    }


def wide_table(columns: int, rows: int) -> dict[str, np.ndarray]:
    random = seeded("wide")
    return {f"c{n}": random.integers(0, max(2, 100 - 2 * n), rows, np.int8) for n in range(columns)}


def ranking(rows: int) -> Contenders:
    table = wide_table(51, rows)
    *features, label = table

    def count(then: Callable[[se.Profile], object]) -> None:
        profile = se.Profile(features, target=label)
        profile.update(table)
        then(profile)

    return {OURS: lambda: count(lambda profile: profile.rank(label)), "counting alone": lambda: count(id)}


def all_pairs(rows: int) -> Contenders:
    table = wide_table(40, rows)

    def ours() -> list[float]:
        profile = se.Profile(list(table), pairs=True)
        profile.update(table)
        return [profile.joint_entropy(x, y) for x, y in combinations(table, 2)]

    def bincount() -> list[float]:
        scaled = {name: values * np.int16(100) for name, values in table.items()}
        return [bincount_entropy(scaled[x] + table[y]) for x, y in combinations(table, 2)]

    return {OURS: ours, "np.bincount": bincount}


def jobs(data: Data) -> Iterator[Job]:
    rows = data.rows(ROWS)
    for name, (goal, *_) in CONTAINERS.items():
        yield Job(name, partial(one_column, name, rows), goal)
    yield Job("a call on 100 int64 values", lambda: entropy_contenders(seeded("call").integers(0, 10, 100)))
    yield Job("joint of two int64 columns, 100 values each", partial(joint, rows), goal=2)
    yield Job("mutual information of the same", partial(mutual_information, rows), goal=50)
    yield Job("rank 50 columns", partial(ranking, rows), goal=1 / 1.2)
    pairs = partial(all_pairs, data.rows(1_000_000))
    yield Job("all pairs of 40 columns, 1M rows", pairs, most_memory=300 * MEBIBYTE)
