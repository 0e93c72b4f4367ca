import math
import pickle
from decimal import Decimal

import numpy as np
import pytest

from streament import bins

AGE = bins([18, 40.0, 65])


@pytest.mark.parametrize(
    ("values", "label"),
    [
        ([17.999, "-3", -math.inf, True], "<18"),
        ([18, "18", " 018.0 ", np.uint8(39), Decimal("20.5"), b"20"], "[18, 40)"),
        ([40, "6.4e1"], "[40, 65)"),
        ([65, "inf", 10**400], ">=65"),
        ([None, math.nan, "NaN"], None),
    ],
)
def test_labels(values, label):
    assert {AGE(value) for value in values} == {label}


def test_edges_are_met_exactly():
    assert bins([0.1])("0.1") == bins([0.1])(Decimal("0.1")) == ">=0.1"
    stamp = bins([2**60 + 1])
    assert [stamp(str(2**60 + offset))[0] for offset in (0, 1)] == ["<", ">"]


def test_equal_edges_make_equal_functions():
    same = bins(np.array([-math.inf, 18, 40, 65, math.inf]))
    assert same == AGE == pickle.loads(pickle.dumps(AGE)) != bins([18])
    assert hash(same) == hash(AGE)
    assert same.labels == AGE.labels
    assert repr(same) == "bins([18, 40, 65])"


@pytest.mark.parametrize(
    "edges", [[], [2, 1], [1, 1], [math.nan], [1, math.nan], [math.inf], 5, "123", ["a"]]
)
def test_bad_edges_are_refused(edges):
    with pytest.raises((TypeError, ValueError), match="edge"):
        bins(edges)


def test_other_values_are_refused():
    with pytest.raises(ValueError, match=r"'NA'.*missing_values"):
        AGE("NA")
    with pytest.raises(TypeError, match="numbers"):
        AGE((1, 2))
