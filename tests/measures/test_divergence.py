import math

import mpmath
import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from streament.measures import cross_entropy, js_divergence, kl_divergence, psi, share_changes

MEASURES = [cross_entropy, kl_divergence, js_divergence, psi]


def random_sides(seed, size=400):
    rng = np.random.default_rng(seed)
    p, q = rng.zipf(1.4, (2, size)) % 10**9 + 1
    return (p, q) if seed % 2 else (p * rng.random(size), q)


def test_known_values():
    assert kl_divergence(np.array([1, 1]), np.array([2, 0])) == math.inf
    assert kl_divergence(np.array([1, 1]), np.array([2, 0]), 1) == pytest.approx(
        0.2075187496394219, abs=1e-14
    )
    assert kl_divergence(np.array([3, 1]), np.array([1, 3])) == pytest.approx(0.792481250360578, abs=1e-14)
    assert psi(np.array([3, 1]), np.array([1, 3])) == pytest.approx(math.log(3), abs=1e-14)


@pytest.mark.parametrize("seed", range(6))
def test_agreement_with_scipy(seed):
    p, q = random_sides(seed)
    assert kl_divergence(p, q) == pytest.approx(entropy(p, q, base=2), abs=1e-12)
    assert cross_entropy(p, q) == pytest.approx(entropy(p, base=2) + entropy(p, q, base=2), abs=1e-12)
    assert js_divergence(p, q) == pytest.approx(jensenshannon(p, q, base=2) ** 2, abs=1e-12)
    assert psi(p, q) == pytest.approx(entropy(p, q) + entropy(q, p), abs=1e-12)


@mpmath.workdps(50)
def test_huge_and_nearly_equal_counts():
    p, q = [2**60, 2**40, 1], [2**60, 2**40 + 2**36, 3]
    shares = [(mpmath.mpf(a) / sum(p), mpmath.mpf(b) / sum(q)) for a, b in zip(p, q, strict=True)]
    exact = sum(a * mpmath.log(a / b, 2) for a, b in shares)
    assert kl_divergence(np.array(p), np.array(q)) == pytest.approx(float(exact), abs=1e-15)


@pytest.mark.parametrize("scale", [1e-280, 1e-3, 1e290])
def test_many_tiny_weights_are_not_lost(scale):
    p = np.append(np.full(10**5, 1e-17), 1.0) * scale
    q = np.append(np.ones(10**5), 1e5)
    assert cross_entropy(p, q) == pytest.approx(1 + 1e-12 * math.log2(1e5), abs=1e-14)


def test_which_side_may_lack_a_value():
    full, lacking = np.array([1, 1]), np.array([2, 0])
    assert cross_entropy(full, lacking) == psi(full, lacking) == psi(lacking, full) == math.inf
    assert cross_entropy(lacking, full) == kl_divergence(lacking, full) == 1


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_smoothing_covers_only_values_that_a_side_has(measure, dtype):
    p, q = np.array([4, 0, 0, 1], dtype), np.array([0, 0, 2, 70], dtype)
    expected = measure(np.array([4.5, 0.5, 1.5]), np.array([0.5, 2.5, 70.5]))
    assert measure(p, q, smoothing=0.5) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("seed", range(4))
def test_order_does_not_change_a_bit(measure, seed):
    p, q = random_sides(seed, 2001)
    order = np.random.default_rng(seed).permutation(p.size)
    assert measure(p, q, 0.1) == measure(p[order], q[order], 0.1) == measure(p[::-1], q[::-1], 0.1)


@pytest.mark.parametrize("measure", MEASURES[1:])
def test_one_distribution_is_at_plus_zero_from_itself(measure):
    p, _ = random_sides(1)
    assert repr(measure(p, p * 3)) == repr(measure(p * 0.1, p)) == "0.0"
    assert repr(cross_entropy(np.array([3]), np.array([8]))) == "0.0"


def test_weights_near_the_smallest_float():
    assert kl_divergence(np.array([1.0, 1.0]), np.array([1.0, 2.0**-1060])) == pytest.approx(529, abs=1e-12)
    assert js_divergence(np.array([1.0, 5e-324]), np.array([1.0, 0.0])) == 0


@pytest.mark.parametrize("measure", [*MEASURES, share_changes])
@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        ([0, 0], [1, 1], "p is empty"),
        ([1.0], [0.0], "q is empty"),
        ([], [], "empty"),
        ([1], [1, 1], "p and q"),
    ],
)
def test_bad_sides_are_refused(measure, p, q, message):
    with pytest.raises(ValueError, match=message):
        measure(np.array(p), np.array(q), 1)


@pytest.mark.parametrize("bad", [-1, math.nan, math.inf])
def test_bad_counts_and_smoothing_are_refused(bad):
    with pytest.raises(ValueError, match="not negative"):
        js_divergence(np.array([5, bad]), np.array([1, 1]))
    with pytest.raises(ValueError, match="smoothing"):
        js_divergence(np.array([5, 1]), np.array([1, 1]), bad)


def test_share_changes_lists_the_largest_moves_first():
    p, q = np.array([1, 0, 6, 2, 1]), np.array([8, 0, 2, 4, 6])
    positions, p_shares, q_shares = share_changes(p, q, 2)
    assert (positions.tolist(), p_shares.tolist(), q_shares.tolist()) == ([2, 0], [0.6, 0.1], [0.1, 0.4])
    assert share_changes(p, q, 99)[0].tolist() == share_changes(p, q, None)[0].tolist() == [2, 0, 4]
    assert share_changes(p, q, 0)[0].size == share_changes(p * 0.1, p, 5)[0].size == 0
    with pytest.raises(ValueError, match="0 or more"):
        share_changes(p, q, -1)


def test_equal_moves_keep_their_order():
    for first in range(1, 30):
        assert share_changes(np.array([first, 37]), np.array([11, 2]), 1)[0].tolist() == [0]
