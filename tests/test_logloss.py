import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import log_loss

from streament import LogLoss

RNG = np.random.default_rng(1)
ROWS, LABELS, WEIGHTS = RNG.dirichlet([1, 2, 3], 200), RNG.integers(3, size=200), RNG.random(200)
NAMES = ["cat", "dog", "ant"]


def scored(*batch, classes=None):
    loss = LogLoss(classes)
    loss.update(*batch)
    return loss


@pytest.mark.parametrize("label", [1, 1.0, [0, 1, 0]])
def test_one_row(label):
    loss = LogLoss()
    loss.add(label, [0.1, 0.7, 0.2])
    assert loss.value() == pytest.approx(0.5145731728297583, abs=1e-15)
    assert scored([label], [[1, 0, 0]]).value() == math.inf
    assert repr(scored([label], [[0, 1, 0]]).value()) == repr(LogLoss().value()) == "0.0"
    assert scored(1, [0.1, 0.7, 0.2]).value() == loss.value()


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_agreement_with_scikit_learn(weights):
    expected = pytest.approx(log_loss(LABELS, ROWS, sample_weight=weights), abs=1e-13)
    assert scored(LABELS, ROWS, weights).value(math.e) == expected
    assert scored(np.eye(3, dtype=bool)[LABELS], ROWS, weights).value(math.e) == expected
    binary = pytest.approx(log_loss(LABELS == 1, ROWS[:, 1], sample_weight=weights), abs=1e-13)
    assert scored(LABELS == 1, ROWS[:, 1], weights).value(math.e) == binary
    assert scored((LABELS == 1)[:, None], ROWS[:, 1:2], weights).value(math.e) == binary


def test_soft_labels():
    assert scored([[0.5, 0.5, 0]], [[0.25, 0.5, 0.25]]).value() == 1.5
    assert scored([0.25], [0.5]).value() == scored([[0.75, 0.25]], [0.5]).value() == 1


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_names_in_any_container_and_column_order(column, frame):
    labels = column([NAMES[label] for label in LABELS])
    probabilities = frame({NAMES[position]: ROWS[:, position] for position in (2, 0, 1)})
    assert scored(labels, probabilities, classes=NAMES).value() == scored(LABELS, ROWS).value()


def test_classes_that_are_numbers_are_names():
    assert scored([1, "1"], [[0.5, 0.5]] * 2, classes=[1, "1"]).value() == 1
    assert scored([0], [[0.75, 0.25]], classes=[1, 0]).value() == 2


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_rounding_of_narrow_floats_is_allowed(dtype):
    assert scored(LABELS, ROWS.astype(dtype)).value() == pytest.approx(scored(LABELS, ROWS).value(), abs=1e-3)
    assert scored(LABELS, ROWS.astype(np.float32).tolist()).total == 200


def test_a_row_without_weight_does_not_count():
    assert scored([0, 1], [[0, 1], [0.5, 0.5]], [0, 3]).value() == 1


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (([0, 1], [[1, 0, 0], [0.1, 0.9, 0.2]]), "sum to 1, but row 1 has 1.2"),
        (([0], [[0.3, 0.3, 0.400001]]), "sum to 1"),
        (([0], [[1.5, -0.5, 0]]), "from 0 to 1"),
        (([0], [[math.nan, 1, 0]]), "from 0 to 1"),
        (([0], [[None, 1, 0]]), "from 0 to 1"),
        (([0], np.ma.array([[1, 0, 0]], mask=True)), "masked"),
        (([3], [[1, 0, 0]]), "from 0 to 2, but row 0 has 3"),
        (([-1], [[1, 0, 0]]), "from 0 to 2"),
        (([0.5], [[1, 0, 0]]), "from 0 to 2"),
        (([None], [[1, 0, 0]]), "from 0 to 2"),
        ((["cat"], [[1, 0, 0]]), "classes="),
        ((pd.Series(["1"]), [[1, 0, 0]]), "classes="),
        (([[1, 1, 0]], [[1, 0, 0]]), "labels must sum to 1"),
        (([[1, 0]], [[1, 0, 0]]), "do not fit"),
        (([0, 1], [[1, 0, 0]]), "one row"),
        (([0, 1], [[1, 0, 0], [1, 0]]), "one length"),
        (([0], [0.5]), "over 3 classes"),
        (([0], [[1, 0, 0]], [-1]), "not negative"),
        (([0], [[1, 0, 0]], [math.nan]), "finite"),
        (([0], [[1, 0, 0]], [1, 1]), "as many weights"),
    ],
)
def test_a_refused_batch_changes_nothing(batch, message):
    loss = scored([0], [[0.5, 0.5, 0]])
    with pytest.raises(ValueError, match=message):
        loss.update(*batch)
    assert (loss.value(), loss.total) == (1, 1)


def test_bad_names_are_refused():
    with pytest.raises(ValueError, match="'cow' is not one of"):
        scored(["cow"], ROWS[:1], classes=NAMES)
    with pytest.raises(ValueError, match="different names"):
        LogLoss(["a", "a"])
    with pytest.raises(ValueError, match="cannot merge"):
        LogLoss(NAMES).merge(LogLoss(["a", "b", "c"]))


def test_parts_add_up_to_the_whole():
    parts = [scored(LABELS[start::3], ROWS[start::3]) for start in range(3)] + [scored([], [])]
    whole = sum(pickle.loads(pickle.dumps(parts)))
    assert (whole.total, parts[0].total) == (200, 67)
    assert whole.value() == pytest.approx(scored(LABELS, ROWS).value(), abs=1e-14)
    whole.merge(whole)
    assert whole.total == 400
    whole.clear()
    assert (whole.total, whole.value()) == (0, 0)


def test_threads_lose_no_rows():
    loss = LogLoss()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(loss.add, [0, 1] * 500, [0.5] * 1000))
    assert (loss.total, loss.value()) == (1000, 1)
