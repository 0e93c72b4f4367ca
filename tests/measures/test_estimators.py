import functools
import itertools
import math
import sys

import mpmath
import numpy as np
import pytest
from scipy.stats import entropy

import streament as se
from streament.measures import (
    METHODS,
    check_method,
    corrected_entropy,
    estimate,
    in_base,
    renyi_entropy,
    snap,
)

SAMPLE = np.array([12, 7, 5, 3, 2, 2, 1, 1, 1, 1])


@pytest.mark.parametrize(
    ("counts", "method", "nats"),
    [
        ([4, 2, 3, 0, 2, 4, 0, 0, 2, 1, 1], "plugin", 1.968382408728),
        ([4, 2, 3, 0, 2, 4, 0, 0, 2, 1, 1], "chao-shen", 2.201137101279),
        ([1] * 6, "chao-shen", 3.840549310406),
    ],
)
def test_values_from_the_r_package_entropy(counts, method, nats):
    assert in_base(corrected_entropy(np.array(counts), method), math.e) == pytest.approx(nats, abs=1e-11)


@pytest.mark.parametrize(
    ("method", "bits"),
    [
        ("miller-madow", 2.9423277382119073),
        ("shrinkage", 3.000502061040304),
        ("chao-shen", 3.0738061847802216),
        ("chao-wang-jost", 3.0578058639323835),
    ],
)
def test_values_from_infomeasure(method, bits):
    assert corrected_entropy(SAMPLE, method) == pytest.approx(bits, abs=1e-12)


def test_miller_madow_on_two_values():
    assert corrected_entropy(np.array([1, 1]), "miller-madow") == pytest.approx(1.360673760222241, abs=1e-14)


@mpmath.workdps(120)
def slow_chao_wang_jost(counts):
    n, f1, f2 = sum(counts), counts.count(1), counts.count(2)
    nats = sum(mpmath.mpf(x) / n * (mpmath.harmonic(n - 1) - mpmath.harmonic(x - 1)) for x in counts)
    a = mpmath.mpf(2 * f2) / ((n - 1) * f1 + 2 * f2) if f2 else mpmath.mpf(2) / ((n - 1) * (f1 - 1) + 2)
    if f1 and a != 1:
        nats += f1 * (1 - a) ** (1 - n) / n * (-mpmath.log(a) - sum((1 - a) ** r / r for r in range(1, n)))
    return float(nats / mpmath.log(2))


@pytest.mark.parametrize(
    "counts", [[1, 1], [1, 2], [1] * 300, [5, 1], [9, 8], [1] + [2] * 60, [1] * 90 + [2, 700], [1, 1, 2, 40]]
)
def test_chao_wang_jost_is_the_papers_formula(counts):
    result = corrected_entropy(np.array(counts), "chao-wang-jost")
    assert result == pytest.approx(slow_chao_wang_jost(counts), abs=1e-13)


@mpmath.workdps(30)
def slow_nsb(groups, peak, step, reach):
    """The paper's integral over log beta, for {count: values with that count}."""
    size, total = sum(groups.values()), sum(count * repeat for count, repeat in groups.items())
    mass = moment = 0
    for offset in range(-reach, reach):
        beta = mpmath.exp(peak + offset * step)
        weight = beta * (size * mpmath.psi(1, size * beta + 1) - mpmath.psi(1, beta + 1))
        weight /= mpmath.rf(size * beta, total)
        mean = mpmath.digamma(total + size * beta + 1)
        for count, repeat in groups.items():
            weight *= mpmath.rf(beta, count) ** repeat
            mean -= repeat * (count + beta) / (total + size * beta) * mpmath.digamma(count + beta + 1)
        mass, moment = mass + weight, moment + weight * mean
    return float(moment / mass / mpmath.log(2))


@pytest.mark.parametrize(
    ("groups", "peak", "step", "reach"),
    [({1: 4, 2: 2, 12: 1}, 8, 0.4, 50), ({1: 2}, 3, 0.4, 60), ({1: 9000, 3: 900, 400: 30}, 0, 0.008, 100)],
)
def test_nsb_is_the_papers_integral(groups, peak, step, reach):
    result = corrected_entropy(np.repeat(list(groups), list(groups.values())), "nsb")
    assert result == pytest.approx(slow_nsb(groups, peak, step, reach), abs=1e-8)


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    @pytest.mark.parametrize("counts", [[], [0], [1], [0, 10**10]])
    def test_no_variety_is_plus_zero(self, method, counts):
        assert repr(corrected_entropy(np.array(counts, np.int64), method)) == "0.0"

    @pytest.mark.parametrize("size", [2, 1000])
    def test_singletons_give_at_least_the_plugin_value(self, method, size):
        result = corrected_entropy(np.ones(size, np.int64), method)
        assert 0.8 * math.log2(size) < result < 3 * math.log2(size)

    @pytest.mark.parametrize("counts", [[5 * 10**9] * 2, [10**10, 1], [10**10, 10**9, 2, 1, 1], [2**62, 1]])
    def test_huge_samples_need_no_correction(self, method, counts):
        assert corrected_entropy(np.array(counts), method) == pytest.approx(entropy(counts, base=2), abs=1e-7)

    def test_order_zeros_and_dtype_do_not_change_a_bit(self, method):
        counts = np.random.default_rng(1).zipf(1.6, 500)
        assert estimate(counts, method) == estimate(np.append(counts[::-1], 0), method)
        assert estimate(counts, method) == pytest.approx(estimate(counts.astype(float), method), abs=1e-12)

    def test_the_interval_holds_the_value(self, method):
        value, stderr, low, high = estimate(SAMPLE, method)
        assert value == corrected_entropy(SAMPLE, method)
        assert 0 < low < value - stderr < value + stderr < high < math.inf


@pytest.mark.parametrize(
    ("values", "exponent", "draws"),
    [(2, 5, 100), (100, 0, 300), (1000, 2, 300), (100, 0, 10_000), (1000, 1, 3000), (10**4, 1.5, 3000)],
)
def test_intervals_cover_the_source(values, exponent, draws):
    source = np.arange(1.0, values + 1) ** -exponent
    truth = entropy(source, base=2)
    samples = np.random.default_rng(5).multinomial(draws, source / source.sum(), 200)
    intervals = [estimate(counts, "plugin") for counts in samples]
    assert np.mean([found.low <= truth <= found.high for found in intervals]) >= 0.92
    assert np.median([found.high - found.low for found in intervals]) < 1


def test_the_lower_end_allows_for_the_error_of_extrapolating():
    samples = np.random.default_rng(6).multinomial(2000, np.full(10_000, 1e-4), 200)
    assert (
        np.mean([estimate(counts, "chao-wang-jost").low <= math.log2(10_000) for counts in samples]) >= 0.95
    )


def test_too_much_unseen_leaves_no_upper_bound():
    assert estimate(np.array([1] * 50 + [9])).high == math.inf
    assert estimate(np.array([], np.int64)) == estimate(np.array([1])) == (0, 0, 0, math.inf)
    assert 0 < estimate(np.array([10**6])).high < estimate(np.array([100])).high < 0.3


def test_bad_requests_are_refused(monkeypatch):
    with pytest.raises(ValueError, match=r"'miller_madow'.*'miller-madow'"):
        check_method("miller_madow")
    with pytest.raises(ValueError, match="whole counts"):
        corrected_entropy(np.array([0.5, 0.5]), "chao-shen")
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[nsb\]"):
        check_method("nsb")


@pytest.mark.parametrize("alpha", [0, 1e-9, 0.5, 0.9, 1 - 1e-12, 1 + 1e-9, 1.01, 2, 50, 1e6, 1e19])
@pytest.mark.parametrize("counts", [[9, 8, 0], [10**12, 5, 5, 1], [0.7, 0.3, 1e-320]])
@mpmath.workdps(60)
def test_renyi_entropy_is_exact(counts, alpha):
    total = mpmath.fsum(counts)
    powers = sum((count / total) ** alpha for count in counts if count)
    exact = mpmath.log(powers, 2) / (1 - mpmath.mpf(alpha))
    assert renyi_entropy(np.array(counts), alpha) == pytest.approx(float(exact), abs=1e-12)


def test_renyi_limits():
    counts = np.array([2, 1, 1])
    assert [renyi_entropy(counts, alpha) for alpha in (1, 1e308, math.inf)] == [1.5, 1, 1]
    assert repr(renyi_entropy(np.array([7]), 2)) == repr(renyi_entropy(np.array([]), 0)) == "0.0"
    for alpha in (-1, math.nan, "2"):
        with pytest.raises(ValueError, match="alpha"):
            renyi_entropy(counts, alpha)


def test_bases():
    assert in_base(0.1, 2) == in_base(0.1, 2.0) == in_base(0.2, np.int64(4)) == 0.1
    assert in_base(1, math.e) == pytest.approx(math.log(2), abs=1e-15)
    for base in (1, 0.5, 0, -2, math.inf, math.nan, "e", None, True):
        with pytest.raises(ValueError, match="base must be"):
            in_base(1.0, base)


def test_snap():
    assert [repr(snap(x)) for x in (-0.0, -1e-9, 9e-14, 1e-12, math.inf)] == ["0.0"] * 3 + ["1e-12", "inf"]


def coverage(shares, draws, method):
    """The chance that the interval holds the source's entropy, summed over every possible sample."""
    bits, covered = -sum(share * math.log2(share) for share in shares), 0.0
    for cuts in itertools.combinations_with_replacement(range(draws + 1), len(shares) - 1):
        counts = np.diff([0, *cuts, draws]).tolist()
        low, high = interval(tuple(sorted(filter(None, counts))), method)
        terms = [n * math.log(share) - math.lgamma(n + 1) for n, share in zip(counts, shares, strict=True)]
        covered += math.exp(math.lgamma(draws + 1) + sum(terms)) * (low <= bits <= high)
    return covered


@functools.cache
def interval(counts, method):
    return se.Histogram.from_counts(counts).estimate(method)[2:]


@pytest.mark.parametrize("method", ["plugin", "miller-madow", "chao-wang-jost"])
@pytest.mark.parametrize(
    ("shares", "draws"),
    [
        *[((p, 1 - p), draws) for p in (0.03, 0.14, 0.3, 0.4, 0.45, 0.5) for draws in (20, 100, 400)],
        ((0.25, 0.33, 0.42), 60),
        ((0.42, 0.05, 0.53), 50),
        ((0.887, 0.051, 0.062), 20),
        ((0.04, 0.555, 0.39, 0.015), 30),
        ((0.1, 0.15, 0.2, 0.25, 0.3), 15),
        ((0.003, 0.076, 0.843, 0.075, 0.003), 15),
    ],
    ids=str,
)
def test_the_interval_of_a_few_values_holds(shares, draws, method):
    assert coverage(shares, draws, method) >= 0.93
