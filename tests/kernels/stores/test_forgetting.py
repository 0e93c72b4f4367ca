"""Windows and decay against the obvious way to compute them."""

import os
import random
import threading
import time
from collections import Counter
from datetime import datetime, timedelta
from itertools import accumulate

import numpy as np
import pytest

import streament as se
from tests.twins import entropy_twin


def drifting(rng, count):
    return [f"value number {index // 3 + rng.randrange(20):07}" for index in range(count)]


@pytest.mark.parametrize("length", [1, 7, 500])
def test_a_window_equals_a_fresh_count_to_the_bit(length):
    rng = random.Random(length)
    xs, ys = drifting(rng, 9000), [rng.randrange(4) for _ in range(9000)]
    window, at = se.Profile([("x", "y")], window=length), 0
    while at < len(xs):
        step = rng.choice([1, 1, 5, 400, 2500])
        window.update({"x": xs[at : at + step], "y": ys[at : at + step]})
        at = min(at + step, len(xs))
        x, y = xs[max(0, at - length) : at], ys[max(0, at - length) : at]
        assert window["x"].to_dict() == Counter(x)
        assert window.entropy("x") == se.entropy(x)
        assert window.conditional_entropy("y", "x") == se.conditional_entropy(y, x)


def test_a_weight_is_that_many_events():
    window = se.Histogram(window=5)
    window.add("a")
    window.add("b", 3)
    window.update({"c": 3, "d": 0})
    assert window.to_dict() == {"b": 2, "c": 3}
    window.add("e", 2**40)
    assert window.to_dict() == {"e": 5}


def test_a_span_is_open_at_its_old_end_and_late_events_arrive_now():
    window = se.Histogram(window=timedelta(seconds=10))
    window.update("abc", times=[100, 105, 50])
    window.add("d", time="1970-01-01T00:01:50Z")
    assert window.to_dict() == {"b": 1, "c": 1, "d": 1}
    window.advance(datetime(1970, 1, 1, 0, 1, 55))
    assert window.to_dict() == {"d": 1}


def test_an_idle_window_empties_on_the_wall_clock():
    window, decay = se.Histogram("ab", window="20ms"), se.Histogram("ab", half_life="10ms")
    time.sleep(0.05)
    assert (window.total, window.entropy()) == (0, 0)
    assert decay.total < 0.1


@pytest.mark.parametrize("option", ["window", "half_life"])
def test_the_two_clocks_do_not_mix(option):
    wall, timed = se.Histogram("a", **{option: "1h"}), se.Histogram(**{option: "1h"})
    timed.add("a", time=5)
    with pytest.raises(ValueError, match="wall clock"):
        wall.add("b", time=5)
    with pytest.raises(ValueError, match="own times"):
        timed.update("b")
    assert wall.distinct == timed.distinct == 1


@pytest.mark.parametrize("half_life", [0.5, 7, 300])
@pytest.mark.parametrize("by_time", [False, True])
def test_decay_matches_its_definition(half_life, by_time):
    rng = random.Random(0)
    values = drifting(rng, 3000)
    weights = [rng.random() * 3 for _ in values]
    times = list(accumulate(rng.choice([0, 1, 1, 40]) if by_time else 1 for _ in values))
    decay = se.Histogram(half_life=f"{half_life}s" if by_time else half_life)
    decay.update(values, weights, times)
    expected = Counter()
    for value, weight, at in zip(values, weights, times, strict=True):
        expected[value] += weight * 2 ** ((at - times[-1]) / half_life)
    assert decay.entropy() == pytest.approx(entropy_twin.entropy_of_counts(expected.values()), abs=1e-11)
    assert decay.total == pytest.approx(expected.total())
    assert decay[values[-1]] == pytest.approx(expected[values[-1]])


def test_decay_survives_a_long_silence():
    decay = se.Histogram(half_life="1s")
    decay.update("ab", times=[0, 0])
    decay.update("cc", times=[10**6] * 2)
    assert (decay.to_dict(), decay.entropy()) == ({"c": 2}, 0)


@pytest.mark.parametrize("options", [{"window": 1000}, {"window": "1000s"}, {"half_life": 50}], ids=str)
def test_memory_stays_flat_with_ever_new_values(options):
    profile, sizes = se.Profile([("x", "y")], **options), []
    for start in range(0, 600_000, 10_000):
        ids = np.arange(start, start + 10_000)
        profile.update({"x": ids, "y": ids * 7}, times=ids)
        sizes.append(profile.nbytes)
    assert max(sizes[30:]) <= 1.2 * max(sizes[:30]) < 4 << 20


def test_a_window_gives_back_a_burst():
    window = se.Histogram(window="1s")
    window.update(np.arange(500_000), times=np.zeros(500_000))
    window.advance(2)
    assert window.nbytes < 100_000


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_in_the_middle_of_updates_goes_on():
    histogram, batch, stop = se.Histogram(), np.arange(300_000), threading.Event()

    def keep_updating():
        while not stop.is_set():
            histogram.update(batch)

    thread = threading.Thread(target=keep_updating)
    thread.start()
    try:
        for _ in range(5):
            time.sleep(0.005)
            if (child := os.fork()) == 0:
                try:
                    histogram.update(batch)
                    os._exit(int(histogram.total != len(batch) * histogram[0]))
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        stop.set()
        thread.join()


def test_rank_uses_only_the_rows_that_the_wall_clock_has_left(monkeypatch):
    profile = se.Profile(["a"], target="b", window="10s")
    for second, values in (0, [0] * 1000), (8, [0, 1]):
        monkeypatch.setattr(time, "time_ns", lambda second=second: second * 10**9)
        profile.update({"a": values, "b": values})
    monkeypatch.setattr(time, "time_ns", lambda: 12 * 10**9)
    assert [row["gain"] for row in profile.rank()] == [1.0]


def weigh_nothing(profile, ids):
    profile.update({"a": ids, "b": ids}, weights=(ids % 100 == 0) * 1)


def add_nothing(profile, ids):
    for value in ids.tolist():
        profile.add((value, value), 0)


def fail(profile, ids):
    with pytest.raises(TypeError):
        profile.update({"a": ids, "b": [[], *ids[1:]]})


@pytest.mark.parametrize("feed", [weigh_nothing, add_nothing, fail])
@pytest.mark.parametrize("options", [{"half_life": 100}, {"half_life": "1h"}, {"window": 100}], ids=str)
def test_values_that_were_never_counted_are_not_kept(feed, options):
    profile, sizes = se.Profile([("a", "b")], **options), []
    for start in range(0, 100_000, 500):
        feed(profile, np.arange(start, start + 500) * 1001)
        sizes.append(profile.nbytes)
    assert max(sizes[100:]) < 1.2 * max(sizes[:30])
