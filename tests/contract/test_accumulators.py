"""What holds for every kind of accumulator."""

import copy
import pickle
import random
import tempfile
import threading
from collections import Counter

import numpy as np
import pytest

import streament as se
from streament._kernels.values import dictionary
from streament.counts import feed
from streament.counts.accumulator import counts_of
from tests.twins import entropy_twin


def last_character(text):
    return text[-1]


# Numbers in some rows and text in others, a missing result, and a function of the type.
CONVERT = {"a": {1: 1, 2: "two"}.get, "b": last_character, "d": repr}
MERGING = [
    {},
    {"missing": "drop"},
    {"half_life": "40s"},
    {"memory": "16MiB"},
    {"memory": "1GiB", "missing": "drop"},
    {"convert": CONVERT},
    {"convert": CONVERT, "memory": "16MiB", "missing": "drop"},
]
KINDS = [
    *MERGING,
    {"window": 300},
    {"window": 300, "missing": "drop"},
    {"window": "90s"},
    {"half_life": 25},
    {"window": "90s", "convert": CONVERT},
]
VARIABLES = ["a", ("b", "c"), ("a", "b", "d")]


def describe(options):
    return str({**options, "convert": True} if "convert" in options else options)


def without_convert(options):
    return {name: value for name, value in options.items() if name != "convert"}


def make_rows(seed, count):
    rng = random.Random(seed)
    spread = rng.choice([3, 40, 5000])
    return [
        {
            "a": rng.choice([None, 1, 2, 3]),
            "b": "a long value, number " * rng.randrange(2) + str(rng.randrange(spread)),
            "c": rng.choice([None, rng.randrange(spread)]),
            "d": rng.random() < 0.2,
        }
        for _ in range(count)
    ]


def state(profile):
    return [(profile.entropy(v), profile[v].total, profile[v].to_dict()) for v in profile.variables]


def assert_same(first, second, options):
    if "half_life" not in options:
        assert state(first) == state(second)
        return
    for variable in first.variables:
        assert first.entropy(variable) == pytest.approx(second.entropy(variable), abs=1e-11)
        assert first[variable].total == pytest.approx(second[variable].total)


@pytest.mark.parametrize("options", KINDS, ids=describe)
def test_empty(options):
    histogram = se.Histogram([], **without_convert(options))
    assert (histogram.entropy(), histogram.total, histogram.distinct, histogram.exact) == (0, 0, 0, True)
    assert (histogram.most_common(3), histogram["x"], histogram.normalized_entropy()) == ([], 0, 0)
    profile = se.Profile(VARIABLES, **options)
    assert profile.mutual_information("a", "b") == profile.conditional_entropy("b", "c") == 0
    assert profile.summary()["rows"] == [0] * 6
    assert "total 0" in repr(profile)


@pytest.mark.parametrize("options", KINDS, ids=describe)
@pytest.mark.parametrize("seed", range(4))
def test_add_equals_update_in_any_batches(options, seed):
    rows, rng = make_rows(seed, 4000), random.Random(seed)
    times = [index / 4 + rng.choice([0, 0, -30]) for index in range(len(rows))]
    weights = [rng.choice([0, 1, 1, 7]) if seed % 2 else 1 for _ in rows]
    single, batched = se.Profile(VARIABLES, **options), se.Profile(VARIABLES, **options)
    for row, weight, time in zip(rows, weights, times, strict=True):
        single.add(row, weight, time)
        single.entropy(("b", "c"))
    cuts = [0, *sorted(rng.sample(range(len(rows)), 4)), len(rows)]
    for part in map(slice, cuts, cuts[1:]):
        batched.update(rows[part], weights[part] if seed % 2 else None, times[part])
    assert_same(single, batched, options)


@pytest.mark.parametrize("options", MERGING, ids=describe)
@pytest.mark.parametrize("seed", range(3))
def test_merge_in_any_order_equals_one_pass(options, seed):
    rows, times = make_rows(seed, 3000), np.arange(3000)
    whole = se.Profile(VARIABLES, **options)
    whole.update(rows, times=times)
    parts = [se.Profile(VARIABLES[:: (-1) ** index], **options) for index in range(5)]
    for index, part in enumerate(parts):
        part.update(rows[index::5], times=times[index::5])
    before = state(parts[0])
    assert_same(whole, sum(parts), options)
    assert_same(whole, sum(parts[::-1][:-1], parts[0]), options)
    assert state(parts[0]) == before


def pickled(profile):
    return pickle.loads(pickle.dumps(profile))


def saved(profile):
    with tempfile.TemporaryDirectory() as folder:
        profile.save(f"{folder}/state")
        convert = counts_of(profile).convert if isinstance(profile, se.Profile) else None
        return se.load(f"{folder}/state", convert=convert)


@pytest.mark.parametrize("options", KINDS, ids=describe)
@pytest.mark.parametrize("duplicate", [se.Profile.copy, copy.copy, copy.deepcopy, pickled, saved])
def test_a_copy_goes_on_alone(options, duplicate):
    rows = make_rows(0, 900)
    original = se.Profile(VARIABLES, **options)
    original.update(rows[:600], times=range(600))
    twin, before = duplicate(original), state(original)
    twin.update(rows[600:], times=range(600, 900))
    assert state(original) == before
    original.update(rows[600:], times=range(600, 900))
    assert_same(original, twin, options)
    view = original["b"]
    original.clear()
    assert (original.total, view.total) == (0, 0)


@pytest.mark.parametrize("missing", ["category", "drop"])
@pytest.mark.parametrize("collide", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_measures_match_the_twin(seed, collide, missing):
    rows = make_rows(seed, 700)
    dictionary.force_collisions(collide)
    try:
        profile = se.Profile(VARIABLES, missing=missing)
        profile.update(rows)
    finally:
        dictionary.force_collisions(False)

    def bits(names, among):
        kept = [row for row in rows if missing == "category" or all(row[n] is not None for n in among)]
        return entropy_twin.entropy(*([row[name] for row in kept] for name in names))

    for measured, expected in [
        (profile.entropy("c"), bits("c", "c")),
        (profile.joint_entropy("c", "b"), bits("bc", "bc")),
        (profile.joint_entropy("d", "a"), bits("ad", "ad")),
        (profile.conditional_entropy("c", given="b"), bits("bc", "bc") - bits("b", "bc")),
        (profile.conditional_entropy("d", given=("a", "b")), bits("abd", "abd") - bits("ab", "abd")),
        (profile.mutual_information("b", "c"), bits("b", "bc") + bits("c", "bc") - bits("bc", "bc")),
        (
            profile.mutual_information("a", "b", given="d"),
            bits("ad", "abd") + bits("bd", "abd") - bits("abd", "abd") - bits("d", "abd"),
        ),
    ]:
        assert measured == pytest.approx(expected, abs=1e-12)
    for names in ("c", "b"), ("d", "a"):
        pairs = Counter(tuple(row[name] for name in names) for row in rows)
        expected = {pair: n for pair, n in pairs.items() if missing == "category" or None not in pair}
        assert profile[names].to_dict() == expected
        assert all(profile[names][pair] == expected.get(pair, 0) for pair in list(pairs)[:30])


@pytest.mark.parametrize("seed", range(20))
def test_huge_and_fractional_counts_match_the_twin(seed):
    rng = random.Random(seed)
    whole = [rng.randrange(2 ** rng.randrange(1, 56)) for _ in range(rng.randrange(1, 60))]
    real = [rng.random() * 10 ** rng.randrange(-20, 20) for _ in whole]
    for counts in whole, real:
        expected = entropy_twin.entropy_of_counts(counts)
        assert se.Histogram.from_counts(counts).entropy() == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("spread", [5, 700, 10**6, 2**62])
def test_threads_change_no_bit(spread, monkeypatch):
    x, y = np.random.default_rng(0).integers(-spread, spread, (2, 30_000))
    monkeypatch.setattr(feed, "VALUES_PER_THREAD", 1000)
    results = []
    for cores in 1, 2, 7:
        monkeypatch.setattr(feed, "available_cores", lambda cores=cores: cores)
        profile = se.Profile([("x", "y")])
        profile.update({"x": x, "y": y})
        results.append((state(profile), profile["x"].most_common(9)))
    assert results[0] == results[1] == results[2]
    assert profile["x"].to_dict() == Counter(x.tolist())


@pytest.mark.parametrize(
    "options", [{}, {"window": 10**6}, {"window": "1h"}, {"memory": "16MiB"}], ids=describe
)
def test_threads_lose_no_count(options):
    profile, batch = se.Profile([("x", "y")], **options), {"x": np.arange(5000), "y": np.arange(5000) % 7}
    failures = []

    def work():
        for index in range(20):
            profile.update(batch)
            for _ in range(100):
                profile.add({"x": (index,), "y": 0})
            if not 0 <= profile.conditional_entropy("y", "x") <= 3 or profile.copy().total % 1:
                failures.append(index)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (profile.total, sum(profile["x", "y"].to_dict().values()), failures) == (408_000, 408_000, [])


@pytest.mark.parametrize("options", [*KINDS, {"memory": "1MiB"}], ids=describe)
def test_a_histogram_read_after_every_event_equals_one_batch(options):
    rng = random.Random(0)
    values = rng.choices([None, True, 1, 2.0, "a", "é", "long " * 9, (1,), *map(str, range(200))], k=3000)
    timed = isinstance(options.get("window", options.get("half_life")), str)
    options = without_convert(options)
    single = se.Histogram(**options)
    for at, value in enumerate(values):
        single.add(value, time=at if timed else None)
        bits = single.entropy()
    batch = se.Histogram(**options)
    batch.update(values, times=range(3000) if timed else None)
    tolerance = 1e-11 if "half_life" in options else 0
    assert bits == pytest.approx(batch.entropy(), abs=tolerance, rel=0)
    assert single.total == pytest.approx(batch.total)
    assert single.most_common(1)[0][1] == pytest.approx(batch.most_common(1)[0][1])


@pytest.mark.parametrize("distinct", [30_000, 10**9])
def test_long_values_outlive_the_threads_that_counted_them(distinct, monkeypatch):
    monkeypatch.setattr(feed, "VALUES_PER_THREAD", 1000)
    monkeypatch.setattr(feed, "available_cores", lambda: 3)
    values = np.random.default_rng(0).integers(0, distinct, 150_000).astype("U") + "x" * 60
    histogram = se.Histogram(values)
    se.Histogram(values + "y")  # reuses whatever memory was freed
    assert histogram.to_dict() == Counter(values.tolist())


@pytest.mark.parametrize("seed", range(10))
def test_integers_are_one_value_by_every_route(seed):
    rng, histogram, expected = np.random.default_rng(seed), se.Histogram(), Counter()
    for route in rng.integers(0, 4, 12):
        values = rng.integers(-50, rng.choice([60, 900, 10**6]), 4000)
        values[:: rng.choice([7, 4000])] *= rng.choice([1, 2**40])
        expected.update(values.tolist())
        if route == 0:
            histogram.update(values)
        elif route == 1:
            histogram.merge(se.Histogram(values))
        elif route == 2:
            histogram.merge(se.Histogram([*values.tolist(), None]))
            expected[None] += 1
        else:
            histogram.update(values[1:].astype(float))
            histogram.add(int(values[0]))
    assert (histogram.distinct, histogram.to_dict()) == (len(expected), expected)
