"""The expectations under shuffling, against sums over every possible cell."""

import itertools
import math
import random

import mpmath
import numpy as np
import pytest
from scipy.stats import hypergeom
from sklearn.metrics.cluster import expected_mutual_information as sklearn_expected

from streament.measures import expected_js, expected_mutual_information, js_divergence


def cell_law(a, b, rows):
    """(n, probability) for all but the far tails of a hypergeometric cell."""
    mean = a * b // rows
    reach = 10 * math.isqrt(mean * (rows - a) * (rows - b) // rows**2) + 40
    for n in range(max(0, a + b - rows, mean - reach), min(a, b, mean + reach) + 1):
        yield n, mpmath.binomial(a, n) * mpmath.binomial(rows - a, b - n) / mpmath.binomial(rows, b)


def x_log_x(x):
    return x * mpmath.log(x, 2) if x else 0


@mpmath.workdps(40)
def slow_mutual_information(row_counts, column_counts):
    rows, total = sum(row_counts), 0
    for a, b in itertools.product(row_counts, column_counts):
        total += sum(chance * x_log_x(n) for n, chance in cell_law(a, b, rows))
        total -= x_log_x(mpmath.mpf(a) * b / rows)
    return float(total / rows)


@mpmath.workdps(40)
def slow_js(p, q):
    total = 0
    for count in map(sum, zip(p, q, strict=True)):
        for n, chance in cell_law(count, sum(p), sum(p) + sum(q)):
            x, y = mpmath.mpf(n) / sum(p), mpmath.mpf(count - n) / sum(q)
            total += chance * ((x_log_x(x) + x_log_x(y)) / 2 - x_log_x((x + y) / 2))
    return float(total)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([1, 1], [1, 1]),
        ([9, 8], [6, 6, 5]),
        ([199, 201], [200, 200]),  # Means on both sides of the switch to the series.
        ([200, 10**6 - 200], [499_000, 501_000]),
        ([10_000, 990_000], [9_999, 10_001, 980_000]),
        ([100, 1], [100, 1]),
        ([150, 1], [149, 2]),
        ([1, 2, 10**9 - 3], [10**9 - 7, 7]),
    ],
)
def test_expected_mutual_information_is_the_exact_sum(rows, columns):
    expected = slow_mutual_information(rows, columns)
    assert expected_mutual_information(np.array(rows), np.array(columns)) == pytest.approx(
        expected, abs=1e-13
    )


def test_expected_mutual_information_matches_scikit_learn():
    rng = np.random.default_rng(1)
    for height, width, rows in [(3, 2, 20), (40, 7, 3000), (5, 5, 20_000)]:
        table = rng.multinomial(rows, rng.dirichlet(np.ones(height * width))).reshape(height, width)
        result = expected_mutual_information(table.sum(1), table.sum(0))
        assert result == pytest.approx(sklearn_expected(table, rows) / math.log(2), rel=1e-8)


def test_crowded_margins_are_interpolated_without_loss():
    counts = np.arange(100, 700, 3)
    rows = int(counts.sum())
    columns = np.array([5, 300, 20_000, rows - 20_305])
    n = np.arange(700)[:, None]
    information = js = 0

    def law_for(b):
        # SciPy's pmf takes seconds here, and its logpmf is good to about 1e-10.
        law = np.exp(hypergeom.logpmf(n, rows, counts, b))
        return law / law.sum(axis=0)

    for b in columns:
        law, mean = law_for(b), counts * b / rows
        information += (law * (n * np.log2(np.maximum(n, 1) / mean) - (n - mean) / math.log(2))).sum() / rows
    assert expected_mutual_information(counts, columns) == pytest.approx(information, abs=1e-13)

    p = counts // 4
    x, y = n / p.sum(), np.maximum(counts - n, 0) / (rows - p.sum())
    for side in (x, y):
        terms = side * np.log2(np.maximum(side, 1e-300) / ((x + y) / 2)) / 2
        js += (law_for(p.sum()) * terms).sum()
    assert expected_js(p, counts - p) == pytest.approx(js, abs=1e-13)


def test_an_id_column_is_expected_to_explain_everything():
    result = expected_mutual_information(np.ones(10**6, np.int64), np.array([500_000, 250_000, 250_000]))
    assert result == pytest.approx(1.5, abs=1e-13)


def test_huge_tables_reach_the_chi_squared_limit():
    result = expected_mutual_information(np.full(1000, 10**9), np.full(10, 10**11))
    assert result == pytest.approx(999 * 9 / (2e12 * math.log(2)), rel=1e-7)


@pytest.mark.parametrize(("rows", "columns"), [([], []), ([0, 0], [0]), ([5, 0], [2, 3]), ([1], [1])])
def test_a_constant_column_expects_nothing(rows, columns):
    assert expected_mutual_information(np.array(rows, np.int64), np.array(columns, np.int64)) == 0


@pytest.mark.parametrize(
    ("rows", "message"), [([1, 2], "one total"), ([1.5, 2.5], "whole counts"), ([5, -1], "not negative")]
)
def test_bad_margins_are_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        expected_mutual_information(np.array(rows), np.array([2, 2]))


def test_expected_js_is_the_mean_over_every_deal():
    events = np.array([0, 0, 0, 0, 1, 1, 2, 3])
    pooled = np.bincount(events)
    deals = [np.bincount(hand, minlength=4) for hand in itertools.combinations(events, 3)]
    mean = np.mean([js_divergence(p, pooled - p) for p in deals])
    assert expected_js(deals[0], pooled - deals[0]) == pytest.approx(mean, abs=1e-14)


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ([1, 0], [0, 1]),
        ([99, 101, 300], [100, 100, 300]),
        ([1, 0, 0], [5, 900, 10**6]),
        ([900, 97, 3, 0], [9 * 10**6, 999_000, 999, 1]),
        ([400, 1], [250, 0]),
    ],
)
def test_expected_js_is_the_exact_sum(p, q):
    assert expected_js(np.array(p), np.array(q)) == pytest.approx(slow_js(p, q), abs=1e-13)
    assert expected_js(np.array(p), np.array(q)) == expected_js(np.array(q), np.array(p))


def zipf(size):
    weights = 1 / np.arange(1, size + 1)
    return weights / weights.sum()


@pytest.mark.parametrize("baseline_size", [10_000, 10**7])
def test_two_samples_of_one_source_differ_by_the_expected_js(baseline_size):
    rng, source = np.random.default_rng(2), zipf(20_000)
    pairs = [(rng.multinomial(10_000, source), rng.multinomial(baseline_size, source)) for _ in range(10)]
    assert js_divergence(*pairs[0]) > 0.15
    assert abs(np.mean([js_divergence(p, q) - expected_js(p, q) for p, q in pairs])) < 0.003


@pytest.mark.parametrize("values", [10, 300, 5000])
def test_effective_sizes_account_for_decay(values):
    rng, source = np.random.default_rng(3), zipf(values)
    weights = 0.5 ** (np.arange(10_000) / 500)
    sizes = (weights.sum() ** 2 / (weights**2).sum(), 10**6)
    q = rng.multinomial(10**6, source)
    windows = [np.bincount(rng.choice(values, weights.size, p=source), weights, values) for _ in range(40)]
    seen = np.mean([js_divergence(p, q) for p in windows])
    assert 0.85 < np.mean([expected_js(p, q, sizes=sizes) for p in windows]) / seen < 1.3


def test_decayed_ids_are_no_drift():
    weights = 0.5 ** (np.arange(5000) / 200)
    size = weights.sum() ** 2 / (weights**2).sum()
    p = np.append(weights, np.zeros(5000))
    assert expected_js(p, p[::-1], sizes=(size, size)) == pytest.approx(1, abs=0.005)


def test_sizes_rescale_the_counts():
    p, q = np.array([30, 2, 0, 8]), np.array([500, 90, 7, 3])
    assert expected_js(p / 7, q / 600, sizes=(40, 600)) == pytest.approx(expected_js(p, q), abs=1e-13)
    known = expected_js(p, q / 600, sizes=(40, math.inf))
    assert known == pytest.approx(expected_js(p, q * 10**8), rel=1e-6)
    with pytest.raises(ValueError, match="sizes="):
        expected_js(p / 7, q)
    with pytest.raises(ValueError, match="positive"):
        expected_js(p, q, sizes=(math.nan, 5))


def test_totals_too_large_for_a_float_to_count():
    assert expected_js(np.array([3]), np.array([30280661674096180])) == 0
    p, q = np.array([3, 1]), np.array([3, 2])
    assert expected_js(p, q * 2**60) == pytest.approx(expected_js(p, q * 10**12), abs=1e-11)


def test_all_unique_samples_are_expected_to_be_disjoint():
    p = np.repeat([1, 0], [30, 700])
    assert expected_js(p, 1 - p) == js_divergence(p, 1 - p) == 1


def test_order_does_not_change_a_bit():
    rng = np.random.default_rng(4)
    p, q = rng.multinomial(50_000, zipf(3000)), rng.multinomial(10**6, zipf(3000))
    order = random.Random(4).sample(range(3000), 3000)
    assert expected_js(p, q) == expected_js(p[order], q[order])
    for scale in (1, 0.37):
        sizes = (777.7, 12345.6)
        assert expected_js(p * scale, q, sizes=sizes) == expected_js(p[order] * scale, q[order], sizes=sizes)
    labels = np.array([700_000, 299_000, 1000])
    assert expected_mutual_information(q, labels) == expected_mutual_information(q[order], labels[::-1])
