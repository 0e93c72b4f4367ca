"""Bad input gets an error that names the cause, and loses nothing."""

import math
import signal

import numpy as np
import pytest

import streament as se


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": 5, "half_life": 5}, "window and half_life exclude"),
        ({"window": 5, "memory": "1MiB"}, "window and memory exclude"),
        ({"window": 0}, "above 0"),
        ({"window": 2.5}, "whole number"),
        ({"window": True}, "number of events"),
        ({"window": np.timedelta64(5, "m")}, "number of events"),
        ({"window": "5"}, "no span of time"),
        ({"window": "1M"}, "no span of time"),
        ({"window": "-5min"}, "no span of time"),
        ({"half_life": math.nan}, "above 0"),
        ({"memory": "lots"}, "no amount of memory"),
        ({"missing": "ignore"}, '"category" or "drop"'),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        se.Histogram(**options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"weights": [1, -1]}, "weight 1 is -1"),
        ({"weights": [1, math.nan]}, "weight 1 is nan"),
        ({"weights": [1, None]}, "weight 1 is nan"),
        ({"weights": [math.inf, 1]}, "finite"),
        ({"weights": ["1", "2"]}, "must be numbers"),
        ({"weights": [1]}, "1 weights for 2 rows"),
        ({"weights": 3}, "one number for each row"),
        ({"weights": [2**62, 2**62]}, r"2\*\*63"),
        ({"weights": [1, 2**64]}, r"2\*\*63"),
        ({"times": [1, 2, 3]}, "3 times for 2 rows"),
        ({"times": [1, None]}, "time 1 is missing"),
        ({"times": ["2024-01-01", "soon"]}, "soon"),
    ],
)
@pytest.mark.parametrize("container", [list, iter])
def test_weights_and_times_are_checked_first(arguments, cause, container):
    histogram = se.Histogram("x")
    with pytest.raises((ValueError, TypeError, OverflowError), match=cause):
        histogram.update(container("ab"), **arguments)
    assert histogram.to_dict() == {"x": 1}


@pytest.mark.parametrize("weight", [-1, -0.5, math.nan, math.inf, "1", None, 2**63])
def test_a_bad_weight_adds_nothing(weight):
    histogram = se.Histogram()
    with pytest.raises((ValueError, TypeError, OverflowError), match="weight"):
        histogram.add("a", weight)
    assert histogram.total == 0


def test_a_window_takes_whole_weights():
    window = se.Histogram(window=5)
    window.add("a", 2.0)
    with pytest.raises(ValueError, match="whole numbers"):
        window.update("ab", [1, 0.5])
    assert window.to_dict() == {"a": 2}


@pytest.mark.parametrize("container", [list, iter])
def test_the_rows_before_a_bad_value_are_counted(container):
    profile = se.Profile([("x", "y")])
    rows = [{"x": index, "y": 0} for index in range(9000)] + [{"x": -1, "y": []}, {"x": 0, "y": 0}]
    with pytest.raises(TypeError, match=r"hashable.*9,000 rows"):
        profile.update(container(rows))
    assert profile.total == profile["x"].distinct == profile["x", "y"].total == profile["y"][0] == 9000


def test_the_rows_before_a_failed_conversion_are_counted():
    profile = se.Profile(["x"], convert={"x": int})
    with pytest.raises(ValueError, match="777 rows") as caught:
        profile.update({"x": ["1"] * 776 + [None, "oops", "2"]})
    assert "'oops' in column 'x'" in caught.value.__notes__[0]
    profile.add({"x": "1"})
    assert profile["x"].to_dict() == {1: 777, None: 1}


def test_the_rows_before_a_failed_iterator_are_counted():
    histogram = se.Histogram()
    with pytest.raises(ZeroDivisionError, match="3 rows"):
        histogram.update(6 // (3 - index) for index in range(5))
    assert histogram.to_dict() == {2: 1, 3: 1, 6: 1}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("options", [{}, {"window": 10**12}], ids=str)
def test_ctrl_c_leaves_a_prefix(options):
    histogram, endless = se.Histogram(**options), np.broadcast_to(np.int8(1), 10**11)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with pytest.raises(KeyboardInterrupt) as caught:
            histogram.update(endless)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert caught.value.rows_counted == histogram.total == histogram[1] < len(endless)


def test_a_value_cannot_change_the_histogram_that_is_counting_it():
    histogram = se.Histogram()

    class Meddler:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            histogram.update(range(1000))

    with pytest.raises(RuntimeError, match="inside one of its own changes"):
        histogram.update([Meddler(), Meddler()])
    assert histogram.total == sum(histogram.to_dict().values())


def test_what_is_untracked_shows_how_to_track_it():
    profile = se.Profile(["a", "b"])
    with pytest.raises(se.ColumnError, match=r"Profile\(\[\.\.\., \('a', 'b'\)\]\).*pairs=True"):
        profile.mutual_information("a", "b")
    with pytest.raises(KeyError, match=r"no column 'c'.*\['a', 'b'\]"):
        profile.entropy("c")
    assert ("a" in profile, ("a", "b") in profile, "c" in profile) == (True, False, False)


@pytest.mark.parametrize(
    ("argument", "value"), [("base", 1), ("base", -2), ("base", "e"), ("method", "best")]
)
def test_bad_base_or_method(argument, value):
    with pytest.raises((ValueError, TypeError), match=argument):
        se.entropy("ab", **{argument: value})


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (se.Histogram("a", window=5), se.Histogram("b", window=5), "windows do not merge"),
        (se.Histogram("a", half_life=5), se.Histogram("b", half_life=5), "decay by events"),
        (se.Histogram("a"), se.Histogram("b", missing="drop"), "same options"),
        (se.Histogram(["1", None]), se.Histogram([1, 2.5]), "convert="),
        (se.Histogram("a"), se.Profile(["a"]), "merges with another"),
        (se.Profile(["a", "b"]), se.Profile([("a", "b")]), "only one side has the joint"),
    ],
)
def test_refused_merges_change_neither_side(first, second, cause):
    before = repr(first), repr(second)
    with pytest.raises((ValueError, TypeError), match=cause):
        first.merge(second)
    assert (repr(first), repr(second)) == before


def test_refused_comparisons():
    with pytest.raises(TypeError, match="convert="):
        se.js_divergence(["1", "2"], [1, 2])
    with pytest.raises(ValueError, match="empty"):
        se.kl_divergence("a", [])
    with pytest.raises(ValueError, match="whole counts"):
        se.Histogram("ab", half_life=9).entropy(method="chao-shen")


def test_a_view_is_read_only():
    profile = se.Profile(["a"])
    profile.add({"a": 1})
    for change in lambda v: v.add(1), lambda v: v.update([1]), lambda v: v.clear():
        with pytest.raises(TypeError, match="read-only"):
            change(profile["a"])
    assert (profile["a"] + profile["a"]).to_dict() == {1: 2}
    assert profile.total == 1


@pytest.mark.parametrize(
    "arguments", [{"weights": {1: 5, 2: 7}}, {"weights": {5, 7}}, {"times": "12"}], ids=str
)
def test_what_only_looks_like_one_item_a_row_is_refused(arguments):
    with pytest.raises(TypeError, match="for each row"):
        se.Histogram().update([1, 2], **arguments)


def test_counts_from_a_series_stay_exact_whatever_their_labels():
    pd = pytest.importorskip("pandas")
    counts = {"filled": 2**60 + 1, "mask": 1}
    for dtype in np.int64, object:
        assert se.Histogram.from_counts(pd.Series(counts, dtype=dtype)).to_dict() == counts


def test_a_view_does_not_merge_into_a_profile_and_may_repeat_a_column():
    profile = se.Profile([("a", "b", "c")])
    profile.add((1, 2, 3))
    assert profile["a", "b", "a"][1, 2, 1] == 1
    with pytest.raises(TypeError, match="merges with another"):
        profile.merge(profile["a"])


def test_value_counts_are_not_taken_for_observations():
    pd = pytest.importorskip("pandas")
    letters, numbers = pd.Series(list("abbccc")), pd.Series([1, 2, 2, 3, 3, 3])
    for counts in [
        letters.value_counts(),
        letters.value_counts(sort=False),
        letters.value_counts(normalize=True),
        letters.astype("category").value_counts(),
        letters.astype("string").value_counts(),
        numbers.value_counts(),
        numbers.rename("n").value_counts().sort_index(),
        pd.DataFrame({"a": letters, "b": numbers}).value_counts(),
    ]:
        for call in se.entropy, lambda it: se.js_divergence(it, it), se.Histogram("abc").kl_divergence:
            with pytest.raises(ValueError, match="from_counts"):
                call(counts)
        assert se.Histogram.from_counts(counts).entropy() == pytest.approx(se.entropy(letters))
    with pytest.raises(ValueError, match="from_counts"):
        se.Histogram(letters.value_counts())


def test_a_column_named_count_is_observations():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"count": [7, 5, 9, 5, 7], "day": list("aabbc")})
    for column in [
        frame["count"],
        frame["count"].sort_values(ascending=False, ignore_index=True),
        frame.loc[frame["count"] < 9, "count"],
        frame.sort_values("count")["count"],
        frame.set_index("day")["count"],
    ]:
        assert se.entropy(column) == se.entropy(column.tolist())
