"""Times the formulas on counts, and LogLoss. Run as `python -m benchmarks.formulas`."""

import timeit
from functools import partial

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy
from sklearn.metrics import log_loss

from benchmarks.estimators import zipf
from streament import LogLoss, measures


def best_time(call):
    first = timeit.timeit(call, number=1)
    return first if first > 1 else min(timeit.repeat(call, number=1, repeat=5 if first > 0.005 else 30))


def show(name, ours, peer=None):
    seconds = best_time(ours)
    ratio = f"{best_time(peer) / seconds:8.1f}x" if peer else ""
    print(f"{name:56}{seconds * 1e3:10.3f} ms{ratio}")


def time_chance(rng):
    for name, exponent, classes in [("uniform", 0, 2), ("Zipf", 1, 2), ("uniform", 0, 10), ("Zipf", 1, 10)]:
        target = rng.multinomial(10**7, zipf(1, classes))
        columns = [rng.multinomial(10**7, zipf(exponent, size)) for size in range(60, 3001, 60)]
        show(
            f"expected MI, 50 {name} columns, {classes} classes",
            lambda columns=columns, target=target: [
                measures.expected_mutual_information(column, target) for column in columns
            ],
        )
    for name, rows, columns in [
        ("1e9 rows, 100,000 by 10 values", rng.multinomial(10**9, zipf(1, 10**5)), zipf(1, 10)),
        ("1e9 rows, 100,000 by 1,000 values", rng.multinomial(10**9, zipf(1, 10**5)), zipf(1, 1000)),
        ("an id column of 10M rows", np.ones(10**7, np.int64), zipf(1, 10)),
    ]:
        margin = rng.multinomial(rows.sum(), columns)
        show(f"expected MI, {name}", partial(measures.expected_mutual_information, rows, margin))
    for values in (1000, 100_000, 10**6):
        p, q = (rng.multinomial(draws, zipf(1, values)) for draws in (10_000, 10**7))
        show(f"expected JS, 10,000 against 10M, {values:,} values", partial(measures.expected_js, p, q))
        decayed = p * rng.random(values)
        show("  with decay", partial(measures.expected_js, decayed, q, sizes=(7500, 10**7)))


def time_divergences(rng):
    for values in (100, 10**6):
        p, q = rng.multinomial(10**7, zipf(1, values), 2) + 1
        for kind, a, b in [("counts", p, q), ("shares", p / p.sum(), q / q.sum())]:
            show(
                f"KL, {values:,} {kind}, against SciPy",
                partial(measures.kl_divergence, a, b),
                partial(entropy, a, b),
            )
            show(
                f"JS, {values:,} {kind}, against SciPy",
                partial(measures.js_divergence, a, b),
                partial(jensenshannon, a, b),
            )


def time_log_loss(rng):
    for rows in (100, 10**7):
        batch = rng.integers(3, size=rows), rng.dirichlet([1, 1, 1], rows)
        show(
            f"LogLoss, {rows:,} rows, against scikit-learn",
            partial(LogLoss().update, *batch),
            partial(log_loss, *batch),
        )


if __name__ == "__main__":
    for section in (time_chance, time_divergences, time_log_loss):
        section(np.random.default_rng(0))
