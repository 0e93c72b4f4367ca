"""Formulas on counts, and log loss"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy
from sklearn.metrics import log_loss
from sklearn.metrics.cluster import expected_mutual_information

from streament import LogLoss, measures

from ..data import Data
from ..harness import OURS, Contenders, Job


def zipf_counts(values: int, rows: int, seed: int = 0) -> np.ndarray:
    weights = 1 / np.arange(1, values + 1)
    return np.random.default_rng(seed).multinomial(rows, weights / weights.sum())


def divergence(ours: Callable, theirs: Callable, values: int, as_shares: bool) -> Contenders:
    p, q = (zipf_counts(values, 10**7, seed) + 1 for seed in (0, 1))
    if as_shares:
        p, q = p / p.sum(), q / q.sum()
    return {OURS: lambda: ours(p, q), "SciPy": lambda: theirs(p, q, base=2)}


def scipy_js(p: np.ndarray, q: np.ndarray, base: int) -> float:
    return jensenshannon(p, q, base) ** 2


def classifier(rows: int) -> Contenders:
    random = np.random.default_rng(0)
    labels, probabilities = np.arange(rows) % 3, random.dirichlet([1, 1, 1], rows)

    def ours() -> float:
        loss = LogLoss()
        loss.update(labels, probabilities)
        return loss.value(math.e)

    return {OURS: ours, "scikit-learn": lambda: log_loss(labels, probabilities)}


def chance_of_table(rows: int) -> Contenders:
    table = zipf_counts(1000, rows - 1000).reshape(100, 10) + 1
    return {
        OURS: lambda: measures.expected_mutual_information(table.sum(axis=1), table.sum(axis=0)),
        "scikit-learn": lambda: expected_mutual_information(table, rows) / math.log(2),
    }


def chance_of_columns(widths: range, classes: int, rows: int) -> Contenders:
    columns, target = [zipf_counts(width, rows) for width in widths], zipf_counts(classes, rows)
    return {OURS: lambda: [measures.expected_mutual_information(column, target) for column in columns]}


def chance_of_ids(rows: int) -> Contenders:
    return {
        OURS: partial(measures.expected_mutual_information, np.ones(rows, np.int64), zipf_counts(10, rows))
    }


def chance_of_window(values: int, decayed: bool) -> Contenders:
    window, baseline = zipf_counts(values, 10_000, 1), zipf_counts(values, 10**7)
    if decayed:
        window = window * np.random.default_rng(0).random(values)
    return {OURS: partial(measures.expected_js, window, baseline, sizes=(7500, 10**7) if decayed else None)}


def jobs(data: Data) -> Iterator[Job]:
    for values in (100, 10**6):
        for kind in ("counts", "shares"):
            shape = data.rows(values), kind == "shares"
            yield Job(f"KL, {values:,} {kind}", partial(divergence, measures.kl_divergence, entropy, *shape))
            yield Job(f"JS, {values:,} {kind}", partial(divergence, measures.js_divergence, scipy_js, *shape))
    for rows in (100, 10**7):
        yield Job(f"log loss, {rows:,} rows", partial(classifier, data.rows(rows)))
    yield Job("expected MI, 100 by 10, 100,000 rows", partial(chance_of_table, data.rows(10**5)))
    yield Job("expected MI, 50 columns, 10M rows", partial(chance_of_columns, range(60, 3001, 60), 10, 10**7))
    yield Job("expected MI, 1e9 rows", partial(chance_of_columns, range(10**5, 10**5 + 1), 1000, 10**9))
    yield Job("expected MI, 10M ids", partial(chance_of_ids, data.rows(10**7)))
    for values in (1000, 10**5, 10**6):
        for kind in ("window", "decay"):
            yield Job(
                f"expected JS, {kind}, {values:,} values", partial(chance_of_window, values, kind == "decay")
            )
