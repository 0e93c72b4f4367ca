"""Deferred counting gives what a Counter gives, whatever is done in between."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest

import streament as se
from streament._kernels.stores import deferring
from streament._kernels.stores.cells import entropy_bits


@pytest.fixture
def early():
    before = deferring.set_large(4)
    yield
    deferring.set_large(before)


def draw(rng, spread):
    count = rng.choice([3, 300, 9000])
    values = np.random.default_rng(rng.randrange(99)).integers(-spread, spread, count) * 2**32
    return rng.choice([values, values, values + 0.5, [None, *values.tolist()], ["text", *values.tolist()]])


def as_list(values):
    return values.tolist() if isinstance(values, np.ndarray) else values


@pytest.mark.usefixtures("early")
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("missing", ["category", "drop"])
@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_calls(seed, missing, paired):
    rng = random.Random(seed)
    names, spread = ("x", "y") if paired else ("x",), rng.choice([90, 5000])

    def update(profile, expected, weight=None):
        columns = [draw(rng, spread) for _ in names]
        rows = min(map(len, columns))
        columns = [column[:rows] for column in columns]
        profile.update(dict(zip(names, columns, strict=True)), weight and [weight] * rows)
        for row in zip(*map(as_list, columns), strict=True):
            if missing == "category" or None not in row:
                expected[row if paired else row[0]] += weight or 1

    def started():
        profile, expected = se.Profile([names], missing=missing), Counter()
        for _ in range(3):
            update(profile, expected)
        return profile, expected

    profile, expected = started()
    for step in rng.choices(["update", "weights", "merge", "copy", "add", "read", "pickle"], k=7):
        if step in ("update", "weights"):
            update(profile, expected, 3 if step == "weights" else None)
        elif step == "merge":
            other, counts = started()
            profile.merge(other)
            assert other[names].distinct == len(counts)
            expected += counts
        elif step == "add":
            profile.add(dict.fromkeys(names, 0))
            expected[(0, 0) if paired else 0] += 1
        elif step == "read":
            assert profile.entropy(names) == entropy_bits(list(expected.values()))
        else:
            profile = profile.copy() if step == "copy" else pickle.loads(pickle.dumps(profile))
    assert (profile[names].distinct, profile[names].total) == (len(expected), expected.total())
    assert profile.entropy(names) == entropy_bits(list(expected.values()))
    assert profile[names].to_dict() == expected
    update(profile, expected, 0.5)
    assert profile[names].to_dict() == expected


def test_memory_follows_the_distinct_values():
    values = np.random.default_rng(0).integers(0, 2**62, 150_000)
    histogram = se.Histogram()
    for _ in range(80):
        histogram.update(values)
    assert histogram.nbytes < 48 << 20
    assert histogram.entropy() == entropy_bits([80] * len(values))
    assert set(histogram.to_dict().values()) == {80}


def test_a_copy_still_refuses_text():
    with pytest.raises(TypeError, match="convert="):
        se.Histogram(np.arange(400_000) << 32).copy().merge(se.Histogram(["1"]))
