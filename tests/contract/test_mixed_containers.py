"""Accumulators give the same result from any mix of containers."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import streament as se


def in_two_chunks(values):
    whole = pa.array(values)
    return pa.chunked_array([whole[:77], whole[77:]])


def masked(values):
    filler = next(value for value in values if value is not None)
    return np.ma.array([filler if v is None else v for v in values], mask=[v is None for v in values])


CONTAINERS = [
    *(list, tuple, iter, masked, pd.Series, pd.Categorical, pd.array, pl.Series, pa.array, in_two_chunks),
    lambda values: np.array(values, object),
    lambda values: pa.array(values).dictionary_encode(),
]
NUMBERS = [None, *range(-20, 20), 2**40]
TEXTS = [None, "", "é", *("ab" * length for length in range(1, 20))]


@pytest.mark.parametrize("pool", [NUMBERS, TEXTS], ids=["numbers", "text"])
@pytest.mark.parametrize("options", [{}, {"missing": "drop"}, {"window": 2000}], ids=str)
def test_one_histogram_takes_every_container(pool, options):
    generator = random.Random(1)
    mixed, plain = se.Histogram(**options), se.Histogram(**options)
    for contain in CONTAINERS:
        values = generator.choices(pool, k=600)
        mixed.update(contain(values))
        for value in values:
            plain.add(value)
        assert mixed.to_dict() == plain.to_dict()
        assert mixed.entropy() == plain.entropy()


def test_one_profile_takes_every_pair_of_containers():
    generator = random.Random(2)
    profile, expected = se.Profile([("x", "y")]), Counter()
    for contain_x in CONTAINERS:
        for contain_y in CONTAINERS:
            x, y = generator.choices(NUMBERS, k=300), generator.choices(TEXTS, k=300)
            profile.update({"x": contain_x(x), "y": contain_y(y)})
            expected.update(zip(x, y, strict=True))
    assert profile["x", "y"].to_dict() == expected


@pytest.mark.parametrize("contain", [masked, pd.Categorical, pl.Series, in_two_chunks])
def test_a_column_large_enough_for_every_core(contain):
    values = random.Random(3).choices(TEXTS[:12], k=300_001)
    assert se.Histogram(contain(values)).to_dict() == Counter(values)


def test_categories_that_no_row_uses_are_not_counted():
    assert se.Histogram(pd.Categorical(["b"] * 9, ["a", "b", "c"])).distinct == 1


def test_a_failing_iterator_leaves_its_first_items_counted():
    histogram = se.Histogram()
    with pytest.raises(ZeroDivisionError):
        histogram.update(1 // number for number in (1, 1, 0, 1))
    assert histogram.to_dict() == {1: 2}
