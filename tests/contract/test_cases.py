"""Inputs that trip other tools, with their right answers."""

import math
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import IntEnum, StrEnum
from fractions import Fraction

import numpy as np
import pytest

import streament as se
from streament._kernels.values import dictionary


def near(value):
    return pytest.approx(value, abs=1e-12, rel=0)


def is_plus_zero(value):
    return value == 0 and math.copysign(1, value) == 1


def table(counts):
    profile = se.Profile([("x", "y")])
    for x, row in enumerate(counts):
        for y, count in enumerate(row):
            profile.add({"x": x, "y": y}, count)
    return profile


def test_counts_and_probabilities():
    assert se.entropy({"good": 8, "bad": 9}) == near(0.9975025463691152)
    assert se.Histogram.from_counts([0.1, 0.7, 0.2]).entropy() == near(1.1567796494470395)
    assert is_plus_zero(se.Histogram.from_counts([0, 1, 0]).entropy())


@pytest.mark.parametrize("values", [[0.1, 0.7, 0.2], np.full(10, 0.1, "f"), (0.5, 0.5, 0), [0.001] * 1000])
def test_probabilities_are_not_taken_for_observations(values):
    for call in se.entropy, lambda p: se.kl_divergence("ab", p), lambda p: se.joint_entropy(p, p):
        with pytest.raises(ValueError, match="from_counts"):
            call(values)
    assert se.Histogram(values).total == len(values)


def test_floats_that_are_no_probabilities_are_observations():
    assert se.entropy([0.0, 1.0]) == se.entropy([0.5, 0.75]) == se.entropy({0.25: 1, 0.75: 1}) == 1


def test_zero_has_a_plus_sign():
    assert is_plus_zero(se.entropy("aa"))
    assert is_plus_zero(se.entropy([]))
    assert is_plus_zero(table([[1, 4], [2, 8]]).mutual_information("x", "y"))
    assert is_plus_zero(se.conditional_entropy("aabb", given="wxyz"))


def test_counts_are_64_bit():
    assert table([[2**32, 0], [0, 2**32]]).mutual_information("x", "y") == 1
    histogram = se.Histogram({"a": 2**32 + 1, "b": 1})
    assert histogram.total == 4294967298
    assert histogram.entropy() == near(7.7864842083817e-9)
    assert se.Histogram({"a": 2**61 + 1, "b": 2**61})["a"] == 2**61 + 1


def test_divergences():
    assert se.kl_divergence("ab", "aa") == math.inf
    assert se.kl_divergence("ab", "aa", smoothing=1) == near(0.2075187496394219)
    assert se.kl_divergence("aaab", "bbba") == near(0.792481250360578)
    assert se.cross_entropy("aaab", "bbba") == near(se.entropy("aaab") + 0.792481250360578)


def test_miller_madow():
    assert se.entropy("ab", method="miller-madow") == near(1.360673760222241)


def test_a_window_forgets_exactly():
    window = se.Histogram("bbb" + "a" * 8, window=8)
    assert is_plus_zero(window.entropy())
    assert window.distinct == 1


def test_decay():
    assert se.Histogram("ab" * 500, half_life=7).entropy() == pytest.approx(0.99823393226411, abs=1e-9)


def test_categories():
    nans = se.Histogram([float("nan") for _ in range(4)])
    assert (nans.entropy(), nans.total, nans.to_dict()) == (0, 4, {None: 4})
    assert se.entropy(np.array([0.0, -0.0])) == 0
    assert se.entropy([1, 1.0, True, "1"]) == near(0.8112781244591328)
    assert se.joint_entropy(["a", "ab"], ["bc", "c"]) == 1
    assert se.entropy(["k\0a", "k\0b"]) == se.entropy(["k", "k\0"]) == 1


class Status(IntEnum):
    OK = 200


class Verb(StrEnum):
    GET = "a"


MIXED = [
    *(0, -0.0, False, 1, 1.0, True, Decimal(1), Fraction(2, 2), 1 + 0j, 1j, 200, Status.OK, -1, -2),
    *(0.5, Decimal("0.5"), Fraction(1, 2), 0.1, Decimal("0.1"), Fraction(1, 10), math.inf, Decimal("inf")),
    *(2**53 + 1, float(2**53), 2**63 - 1, 2**63, float(2**63), 2**63 + 1, -(2**63), -(2**63) - 1),
    *(Decimal(2**63 + 1), Decimal(10**30), 10**30, 1e30, 10**400, Decimal(10**400), Fraction(10**400)),
    *("", b"", "a", b"a", Verb.GET, "é", "\udcc3\udca9", "\udcff", "\ud800", "x" * 15, "x" * 16, b"x" * 16),
    *((), (1,), (1.0,), ("a", None), frozenset([1]), None, date(2024, 1, 1), datetime(2024, 1, 1)),
    *(datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, 1, tzinfo=timezone(timedelta(hours=1)))),
    *(timedelta(0), timedelta(days=1), timedelta.max, datetime.min, datetime.max),
]


@pytest.mark.parametrize("collide", [False, True])
def test_values_are_one_category_when_a_dict_says_so(collide):
    expected = {}
    for value in MIXED:
        expected[value] = expected.get(value, 0) + 1
    dictionary.force_collisions(collide)
    try:
        batch, single = se.Histogram(MIXED), se.Histogram()
        for value in MIXED:
            single.add(value)
        assert batch.to_dict() == single.to_dict() == expected
        assert [batch[value] for value in expected] == list(expected.values())
    finally:
        dictionary.force_collisions(False)


def test_values_come_back_in_their_own_type():
    for values in [True, False], [1.0, 2.5], [1, 2], [2**70, 3], [date(2024, 1, 1)], [b"x", "x"]:
        assert [repr(value) for value in se.Histogram(values)] == [repr(value) for value in values]
