"""The accuracy of memory=, and its nbytes against measured memory.

Run as `python -m benchmarks.sketch`. It prints the tables of docs/memory.md. For speed, run
`python -m benchmarks sketch`.
"""

import argparse
import gc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil

import streament as se

from .data import seeded, zipf
from .harness import MEBIBYTE

EVENTS, VALUES, PARTS = 10_000_000, 5_000_000, 16
BUDGETS = ("1MiB", "32MiB")


def beside_unique(random: np.random.Generator, values: int) -> np.ndarray:
    """Half of the events fall on so many values, and the others are all different."""
    return np.concatenate([random.integers(0, values, EVENTS // 2), values + np.arange(EVENTS // 2)])


STREAMS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "Zipf 0.8": lambda random: zipf(random, VALUES, EVENTS, 0.8),
    "Zipf 1.0": lambda random: zipf(random, VALUES, EVENTS, 1.0),
    "Zipf 1.3": lambda random: zipf(random, VALUES, EVENTS, 1.3),
    "uniform": lambda random: random.integers(0, VALUES, EVENTS),
    "all unique": lambda random: np.arange(EVENTS),
    "one heavy value + unique": lambda random: beside_unique(random, 1),
    "5,000 values + unique": lambda random: beside_unique(random, 5_000),
    "50,000 values + unique": lambda random: beside_unique(random, 50_000),
}


def accuracy_row(name: str, budget: str, runs: int) -> list[str]:
    """Each run shifts the values, which gives them new fingerprints and leaves the entropy as it is."""
    random = seeded(name + budget)
    shuffled = random.permutation(STREAMS[name](random))
    counts = np.unique(shuffled, return_counts=True)[1]
    truth = np.log2(EVENTS) - (counts * np.log2(counts)).sum() / EVENTS
    cells, covered, distinct_errors, most_bytes = [], [], [], 0
    for stream in shuffled, np.sort(shuffled):
        for parts in 1, PARTS:
            errors = []
            for _ in range(runs):
                pieces = np.array_split(stream + random.integers(2**62), parts)
                histogram = sum(se.Histogram(piece, memory=budget) for piece in pieces)
                bits = histogram.entropy()
                errors.append(bits - truth)
                covered.append(histogram.exact or bits.low - 1e-9 <= truth <= bits.high + 1e-9)
                distinct_errors.append(histogram.distinct / len(counts) - 1)
                most_bytes = max(most_bytes, histogram.nbytes)
            cells.append("exact" if histogram.exact else f"{root_mean_square(errors):.4f}")
    shares = f"{np.mean(covered):.0%}", f"{root_mean_square(distinct_errors):.2%}"
    return [name, budget, *cells, *shares, f"{most_bytes / MEBIBYTE:.2f} MiB"]


def root_mean_square(errors: list[float]) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


KINDS: dict[str, Callable[[int], object]] = {
    "numbers": lambda number: number << 20,
    "text of 60 bytes": lambda number: f"{number:060}",
    "tuples": lambda number: (number, str(number)),
}


def memory_row(kind: str, budget: str, distinct: int, copies: int) -> list[str]:
    """Many objects are kept, so that what the allocator holds back from building one hardly counts."""

    def build() -> se.Histogram:
        histogram = se.Histogram(map(KINDS[kind], range(distinct)), memory=budget)
        histogram.entropy()
        return histogram

    kept = [build(), build()]
    gc.collect()
    before = psutil.Process().memory_info().rss
    kept += [build() for _ in range(copies)]
    measured = (psutil.Process().memory_info().rss - before) / copies
    sizes = (f"{size / MEBIBYTE:.2f} MiB" for size in (kept[-1].nbytes, measured))
    return [kind, f"{distinct:,}", budget, "exact" if kept[-1].exact else "sketch", *sizes]


def print_row(cells: list[str], is_heading: bool = False) -> None:
    print("\n" * is_heading + f"| {' | '.join(cells)} |", flush=True)
    if is_heading:
        print_row(["---"] * len(cells))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.sketch", description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help='rows with this, such as "uniform 1MiB"')
    parser.add_argument("--runs", type=int, default=25, metavar="N", help="for each cell (default: 25)")
    arguments = parser.parse_args()
    chosen = [(name, size) for size in BUDGETS for name in STREAMS if arguments.only in f"{name} {size}"]
    if chosen:
        orders = [f"{order}{parts}" for order in ("shuffled", "sorted") for parts in ("", f", {PARTS} parts")]
        print_row(["stream", "memory", *orders, "covered", "distinct", "nbytes"], is_heading=True)
    for name, budget in chosen:
        print_row(accuracy_row(name, budget, arguments.runs))
    if arguments.only in "nbytes":
        print_row(["values", "distinct", "memory", "state", "nbytes", "resident"], is_heading=True)
        sizes = [("1MiB", 2_000, 60), ("1MiB", 100_000, 20), ("32MiB", 100_000, 10), ("32MiB", 600_000, 6)]
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
            for kind in KINDS:
                for size in sizes:
                    print_row(fresh.submit(memory_row, kind, *size).result())


if __name__ == "__main__":
    main()
