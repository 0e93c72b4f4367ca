"""The sketch itself: its accuracy, its fingerprints and the values that it keeps."""

import math
import os
import pickle
import subprocess
import sys
import weakref
from collections import Counter, namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import streament as se
from streament._kernels.values.fingerprints import fingerprint
from streament.counts.accumulator import counts_of
from streament.measures.estimated import Estimated

SPECTRA = {
    "zipf": 30_000 // np.arange(1, 30_001),
    "unique": np.ones(50_000, int),
    "heavy and unique": np.r_[50_000, np.ones(50_000, int)],
    "middling and unique": np.r_[np.full(500, 100), np.ones(50_000, int)],
    "past 32 bits": np.r_[np.full(5000, 10**9), np.ones(20_000, int)],
    "near 63 bits": 2**58 // np.arange(1, 20_001),
}


def entropy_of(counts):
    shares = counts / counts.sum()
    return -(shares * np.log2(shares)).sum()


def sketch_of(values, weights=None, memory="64KiB"):
    histogram = se.Histogram(memory=memory)
    histogram.update(values, weights)
    assert not histogram.exact
    return histogram


@pytest.mark.parametrize("name", SPECTRA)
def test_estimates_are_close_and_their_intervals_cover(name):
    counts = SPECTRA[name]
    sketches = [sketch_of(np.arange(len(counts)) + (run << 40), counts) for run in range(30)]
    assert {sketch.total for sketch in sketches} == {counts.sum()}
    for estimates, truth, error in [
        ([sketch.entropy() for sketch in sketches], entropy_of(counts), 0.03),
        ([sketch.distinct for sketch in sketches], len(counts), 0.025 * len(counts)),
    ]:
        assert math.dist(estimates, [truth] * 30) / math.sqrt(30) < error
        assert sum(it.low - 1e-9 <= truth <= it.high + 1e-9 for it in estimates) >= 25
        assert max(it.high - it.low for it in estimates) < 6 * error


@pytest.mark.parametrize("weight", [1, 10**5, 10**9])
def test_order_batches_and_merges_change_no_bit(weight):
    values = np.random.default_rng(0).zipf(1.1, 60_000)
    weights = np.full(len(values), weight)
    whole = sketch_of(values, weights)
    single = se.Histogram(memory="64KiB")
    for value in np.sort(values).tolist():
        single.add(value, weight)
    parts = []
    for part in np.split(values, [50, 100, 20_000, 20_010, 45_000]):
        parts.append(se.Histogram(memory="64KiB"))
        parts[-1].update(part, weights[: len(part)])
    assert {part.exact for part in parts} == {True, False}
    for other in single, sum(parts), sum(parts[::-1]), pickle.loads(pickle.dumps(whole)):
        assert (other.estimate(), other.total, other.distinct) == (
            whole.estimate(),
            whole.total,
            whole.distinct,
        )


def test_two_large_values_in_one_counter_stay_two():
    counters = counts_of(sketch_of(range(9999))).store.sketches[0].counters
    twin = next(
        n for n in range(1, 10**6) if counters.place(fingerprint(-n)) == counters.place(fingerprint(0))
    )
    counts = np.r_[10**6, 10**6, np.ones(9999, int)]
    assert sketch_of([0, -twin, *range(1, 10_000)], counts).entropy() == pytest.approx(
        entropy_of(counts), abs=0.01
    )


@pytest.mark.parametrize("order", [np.array, np.sort, lambda values: np.sort(values)[::-1]])
@pytest.mark.parametrize("spell", [int, float, "a value that is not short: {}".format, lambda n: (n, "x")])
def test_most_common_finds_the_heaviest_and_bounds_every_count(order, spell):
    values = list(map(spell, order(np.random.default_rng(1).zipf(1.2, 40_000) % 10**9).tolist()))
    truth = Counter(values)
    halves = sketch_of(values[::2], memory="128KiB") + sketch_of(values[1::2], memory="128KiB")
    for sketch in sketch_of(values, memory="128KiB"), halves:
        assert [repr(value) for value, _ in sketch.most_common(4)] == [repr(spell(n)) for n in (1, 2, 3, 4)]
        assert all(count.low <= truth[value] <= count.high for value, count in sketch.most_common())
        assert sketch.most_common(1)[0][1] == pytest.approx(truth[spell(1)], rel=0.02)
        assert sketch.nbytes <= 128 << 10


def test_values_too_large_to_keep_are_shortened():
    sketch = sketch_of(range(9999))
    sketch.update({"é" * 10**6: 9000, tuple(range(9999)): 8000})
    (text, _), (large, _) = sketch.most_common(2)
    assert (text[:2], text[-2:], large, sketch.nbytes <= 64 << 10) == ("éé", "é…", "<a large tuple>", True)


def test_only_the_heaviest_objects_stay_alive():
    values = [frozenset([number]) for number in range(5000)]
    alive = weakref.WeakSet(values)
    sketch = sketch_of(values)
    del values
    assert 0 < len(alive) < 100
    sketch.clear()
    assert (len(alive), sketch.exact) == (0, True)


def test_equal_values_have_one_fingerprint_and_others_their_own():
    groups = [
        [1, 1.0, True, np.uint8(1), Decimal(1)],
        [None, math.nan],
        [(1, "a"), (1.0, "a"), namedtuple("Pair", "x y")(True, "a")],
        [10**30 + 1, Decimal(10**30 + 1), Fraction(10**30 + 1)],
        [Decimal("0.1"), Decimal("0.10"), Fraction(1, 10)],
        [frozenset([1, 9]), frozenset([9, 1.0])],
        *[[value] for value in ["1", b"1", "", (), (1,), ((1,),), (1, 9), (9, 1), (None,), 0.1, 2j]],
        *[[value] for value in [10**30 + 2**61, Decimal("1e999999999"), "\ud800", frozenset()]],
    ]
    fingerprints = [set(map(fingerprint, group)) for group in groups]
    assert {len(group) for group in fingerprints} == {1}
    assert len(set().union(*fingerprints)) == len(groups)


def test_fingerprints_are_the_same_in_every_process():
    script = """
import dataclasses, datetime, decimal, ipaddress, pathlib, uuid
from streament._kernels.values.fingerprints import fingerprint
Point = dataclasses.make_dataclass("Point", ["name"], frozen=True)
print(fingerprint(("a", "a" * 40, b"b", frozenset("xyz"), decimal.Decimal("0.1"), 10**40 + 1, 1j,
    uuid.UUID(int=1), ipaddress.ip_address("::1"), pathlib.PurePath("a"), datetime.time(1), Point("p"))))
"""
    printed = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(printed) == 1


def test_a_sketch_of_opaque_objects_works_but_stays_in_its_process():
    sketch = sketch_of([range(number + 2) for number in range(5000)])
    assert isinstance(bits := sketch.copy().entropy(), Estimated)
    assert bits == pytest.approx(math.log2(5000), abs=0.1)
    with pytest.raises(TypeError, match="another process"):
        pickle.dumps(sketch.copy())
