"""Unusual shapes of input"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import streament as se

from ..data import Data, seeded, zipf
from ..engines import Question, csv_source, scan_contenders
from ..harness import OURS, Contenders, Job
from ..in_memory import counter_entropy, entropy_contenders
from ..tables import Maker, draw, phrases, table_file, visits

Random = np.random.Generator
WIDE = [f"c{number}" for number in range(500)]


def wide(random: Random, rows: int) -> pl.DataFrame:
    return pl.DataFrame({name: random.integers(0, 2 + 2 * n, rows, np.int16) for n, name in enumerate(WIDE)})


def one_column(random: Random, rows: int) -> pl.DataFrame:
    return visits(random, rows).select("page")


def long_fields(random: Random, rows: int) -> pl.DataFrame:
    bodies = [(phrase * 2048)[:2048] for phrase in phrases(random, rows // 20, 5, " ")]
    return pl.DataFrame({"body": draw(random, bodies, rows), "status": zipf(random, 8, rows)})


def unique_ids(random: Random, rows: int) -> pl.DataFrame:
    ids = np.frombuffer(random.bytes(16 * rows).hex().encode(), "S32")
    return pl.DataFrame({"id": "r" + pl.Series(ids).cast(pl.String), "status": zipf(random, 8, rows)})


def non_ascii(random: Random, rows: int) -> pl.DataFrame:
    words = ["café", "Zürich", "smörgås", "Москва", "Αθήνα", "東京", "서울", "القاهرة", "दिल्ली", "🍉"]
    places = phrases(random, min(rows, 50_000), 3, " ", words)
    return pl.DataFrame({"place": draw(random, places, rows), "word": draw(random, words, rows)})


def sorted_visits(random: Random, rows: int) -> pl.DataFrame:
    return visits(random, rows).sort("ip")


def scanning(data: Data, maker: Maker, rows: int, columns: list[str]) -> Contenders:
    return scan_contenders(csv_source(table_file(data, maker, rows)), Question(columns))


def all_quoted(data: Data) -> Contenders:
    path = table_file(
        data, visits, 5_000_000, "quoted.csv", partial(pl.DataFrame.write_csv, quote_style="always")
    )
    return scan_contenders(csv_source(path), Question(["ip"]))


def small_files(data: Data) -> Contenders:
    def write(table: pl.DataFrame, folder: Path) -> None:
        folder.mkdir()
        for number, part in enumerate(table.iter_slices(100)):
            part.write_csv(folder / f"{number}.csv")

    folder = table_file(data, visits, 500_000, "parts", write)
    return scan_contenders(csv_source(folder / "*.csv", plain=folder / "0.csv"), Question(["ip"]))


def tiny_batches(data: Data) -> Contenders:
    """Every run adds the same batches again, so the answers are compared after the first."""
    known = [f"user{number}" for number in range(data.rows(1_000_000))]
    batches = seeded("batches").choice(np.array(known, object), (len(known) // 50, 10)).tolist()
    histogram, counter = se.Histogram(known), Counter(known)

    def ours() -> float:
        for batch in batches:
            histogram.update(batch)
        return histogram.entropy()

    def theirs() -> float:
        for batch in batches:
            counter.update(batch)
        return counter_entropy(counter)

    return {OURS: ours, "Counter": theirs}


def jobs(data: Data) -> Iterator[Job]:
    for name, maker, rows, columns in [
        ("500 columns, 100,000 rows: all", wide, 100_000, WIDE),
        ("500 columns, 100,000 rows: one", wide, 100_000, ["c250"]),
        ("one column, 10M rows", one_column, 10_000_000, ["page"]),
        ("2 KB fields, 100,000 rows", long_fields, 100_000, ["body"]),
        ("all-unique ids, 5M rows", unique_ids, 5_000_000, ["id"]),
        ("non-ASCII text, 5M rows", non_ascii, 5_000_000, ["place"]),
        ("sorted text, 5M rows", sorted_visits, 5_000_000, ["ip"]),
    ]:
        yield Job(f"CSV, {name}", partial(scanning, data, maker, rows, columns))
    yield Job("CSV, all fields quoted, 5M rows", partial(all_quoted, data))
    yield Job("CSV, 5,000 files of 100 rows", partial(small_files, data))

    def ranks() -> np.ndarray:
        return zipf(seeded("ranks"), 100_000, data.rows(10_000_000))

    yield Job("10M sorted int64", lambda: entropy_contenders(np.sort(ranks())))
    yield Job("10M int64, multiples of 2^32", lambda: entropy_contenders(ranks() << 32))
    yield Job(
        "10M int64, all unique", lambda: entropy_contenders(seeded("ids").permutation(data.rows(10_000_000)))
    )
    yield Job("20,000 batches of 10 into 1M values", partial(tiny_batches, data))
