"""The generated tables, and the files that hold them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from .data import Data, seeded, zipf

LOG_ROWS = 5_000_000
WORDS = (  # noqa: SIM905
    "api cart docs item news shop user blog help media login order search static assets images v1 v2 "
    "amber birch cedar delta ember fjord grove haven inlet jetty knoll ledge marsh north"
).split()

Maker = Callable[[np.random.Generator, int], pl.DataFrame]


def draw(random: np.random.Generator, values: Sequence[object], rows: int, exponent: float = 1) -> pl.Series:
    return pl.Series(values).gather(zipf(random, len(values), rows, exponent))


def phrases(
    random: np.random.Generator, count: int, longest: int, joiner: str, words: Sequence[str] = WORDS
) -> list[str]:
    """Distinct strings of 1 to longest words and a number."""
    picks = random.integers(len(words), size=(count, longest)).tolist()
    lengths = random.integers(1, longest + 1, count).tolist()
    return [
        joiner.join([*(words[pick] for pick in picks[number][: lengths[number]]), str(number)])
        for number in range(count)
    ]


def addresses(random: np.random.Generator, count: int) -> list[str]:
    octets = random.choice(1 << 32, count, replace=False).astype(np.uint32).view(np.uint8).reshape(-1, 4)
    return [f"{a}.{b}.{c}.{d}" for a, b, c, d in octets.tolist()]


def access_log(random: np.random.Generator, rows: int) -> pl.DataFrame:
    """About 120 bytes a row, with Zipf addresses and paths and an agent that needs quotes."""
    distinct = min(rows, 200_000)
    seconds = np.datetime_as_string(np.datetime64("2025-03-01T00:00:00") + np.arange(min(rows, 86_400)))
    agents = [f"Mozilla/5.0 (KHTML, like Gecko) Chrome/{90 + n % 50}.{n}" for n in range(500)]
    return pl.DataFrame(
        {
            "time": pl.Series(seconds.tolist()).gather(np.arange(rows) * len(seconds) // rows),
            "ip": draw(random, addresses(random, distinct), rows),
            "method": draw(random, ["GET", "POST", "HEAD", "PUT", "DELETE"], rows, 2.5),
            "path": "/" + draw(random, phrases(random, distinct // 4, 4, "/"), rows),
            "status": draw(random, [200, 304, 404, 302, 301, 403, 500, 503], rows, 2),
            "bytes": random.lognormal(7.5, 1.2, rows).astype(np.int64),
            "country": draw(random, [a + b for a in "ABCDEFGHIJKL" for b in "BCDEFGHIJK"], rows, 1.2),
            "agent": draw(random, agents, rows),
        }
    )


def orders(random: np.random.Generator, rows: int) -> pl.DataFrame:
    """Mostly very short fields, with doubled quotes in the products and now and then a long note."""
    distinct = min(rows, 200_000)
    products = phrases(
        random, distinct // 4, 3, " ", [*WORDS, '12"', '27"', '"pro"', '"mini"', "red,", "oak,"]
    )
    notes = phrases(random, 1000, 60, " ", [*WORDS, '"urgent",', "please,"])
    return pl.DataFrame(
        {
            "store": random.integers(1, 300, rows),
            "note": draw(random, ["ok", "gift", *notes], rows, 2),
            "quantity": zipf(random, 20, rows, 2) + 1,
            "product": draw(random, products, rows, 0.9),
            "size": draw(random, ["M", "L", "S", "XL", "XS", "XXL", "3XL", "4XL"], rows),
            "cents": random.integers(1, 2000, rows) * 5,
            "paid": draw(random, ["y", "n"], rows, 3),
            "customer": "c" + draw(random, random.permutation(distinct).astype(str).tolist(), rows, 0.6),
        }
    )


def visits(random: np.random.Generator, rows: int) -> pl.DataFrame:
    """Three short columns."""
    return pl.DataFrame(
        {
            "ip": draw(random, addresses(random, min(rows, 100_000)), rows),
            "status": draw(random, [200, 304, 404, 500], rows, 2),
            "page": draw(random, WORDS, rows),
        }
    )


def make(maker: Maker, rows: int) -> pl.DataFrame:
    return maker(seeded(maker.__name__), rows)


def table_file(
    data: Data,
    maker: Maker,
    full_size: int,
    suffix: str = "csv",
    write: Callable[[pl.DataFrame, Path], object] = pl.DataFrame.write_csv,
) -> Path:
    rows = data.rows(full_size)
    return data.file(f"{maker.__name__}-{rows}.{suffix}", lambda path: write(make(maker, rows), path))
