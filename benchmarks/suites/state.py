"""Saved state: 10M distinct values, against a Counter"""

import os
import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import streament as se

from ..data import Data, seeded
from ..harness import OURS, Contenders, Job

DISTINCT = 10_000_000
WRITING = "writing our bytes"
SPELLINGS: dict[str, Callable[[list[int]], list]] = {
    "integers": list,
    "short text": lambda numbers: [f"u{number}" for number in numbers],
    "32-digit ids": lambda numbers: [f"{number * 0x9E3779B97F4A7C15F39CC0605:032x}" for number in numbers],
}


def counted(data: Data, spelling: str, start: float = 0) -> tuple[se.Histogram, Counter]:
    """The same counts twice. `start` is the share of the values that lie before the first one."""
    size, random = data.rows(DISTINCT), seeded(f"state {start}")
    values = SPELLINGS[spelling](((random.permutation(size) + int(start * size)) * 97).tolist())
    counts = np.minimum(random.zipf(2, size), 10**6)
    histogram = se.Histogram()
    histogram.update(values, counts)
    return histogram, Counter(dict(zip(values, counts.tolist(), strict=True)))


def write_durably(path: Path, write: Callable) -> None:
    with path.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())


def files(data: Data, spelling: str) -> tuple[Contenders, Path, Path]:
    histogram, counter = counted(data, spelling)
    data.folder.mkdir(parents=True, exist_ok=True)
    ours, theirs = (data.folder / f"state-{data.rows(DISTINCT)}.{suffix}" for suffix in ("zip", "pickle"))
    writers: Contenders = {
        OURS: partial(histogram.save, ours),
        "pickle": partial(write_durably, theirs, partial(pickle.dump, counter, protocol=5)),
    }
    return writers, ours, theirs


def saving(data: Data, spelling: str) -> Contenders:
    writers, ours, _ = files(data, spelling)
    writers[OURS]()
    content = ours.read_bytes()
    return writers | {WRITING: partial(write_durably, ours, lambda file: file.write(content))}


def loading(data: Data, spelling: str) -> Contenders:
    writers, ours, theirs = files(data, spelling)
    for write in writers.values():
        write()

    def unpickle() -> int:
        with theirs.open("rb") as file:
            return len(pickle.load(file))

    return {OURS: lambda: se.load(ours).distinct, "pickle": unpickle}


def merging(data: Data, spelling: str) -> Contenders:
    ours, theirs = zip(counted(data, spelling), counted(data, spelling, 0.5), strict=True)

    def update() -> int:
        merged = theirs[0].copy()
        merged.update(theirs[1])
        return len(merged)

    return {
        OURS: lambda: (ours[0] + ours[1]).distinct,
        "Counter +": lambda: len(theirs[0] + theirs[1]),
        "Counter.update": update,
    }


def jobs(data: Data) -> Iterator[Job]:
    for spelling in SPELLINGS:
        yield Job(f"save {spelling}", partial(saving, data, spelling), goal=5, floors=(WRITING,))
        yield Job(f"load {spelling}", partial(loading, data, spelling), goal=5)
        yield Job(f"merge {spelling}, half shared", partial(merging, data, spelling), goal=5)
