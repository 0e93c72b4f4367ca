"""Saved states and pickles give back what went in."""

import collections
import enum
import ipaddress
import math
import pickle
import random
import time
import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from datetime import time as time_of_day
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath

import numpy as np
import pytest

import streament as se
from streament.state.signature import is_state_file
from tests.contract.test_accumulators import KINDS, VARIABLES, describe, make_rows, pickled, saved, state

either_way = pytest.mark.parametrize("duplicate", [saved, pickled])
Point = collections.namedtuple("Point", "x y")
Level = enum.Enum("Level", {"A": "warn", "B": "debug"}, type=str)

KEYED = [
    *[None, "", "a", "k\0b", "é" * 7, "x" * 15, "x" * 16, "x" * 999, "\udcff", b"", b"a", b"\xff" * 16],
    *[0, -1, 127, 128, -129, 2**31, -(2**63), 2**63 - 1, 2**63 + 1, 2**70, 0.5, -math.inf, 5e-324],
    *[date(1, 1, 1), datetime(2024, 2, 29, 1, 2, 3, 4), datetime(1969, 1, 1, tzinfo=UTC), timedelta(-1, 5)],
    *[np.datetime64(1001, "ns"), np.timedelta64(-7, "ns"), np.datetime64("20000-01-01")],
]
OBJECTS = [
    *[(-1,), (-2,)],  # which have one hash
    *[(), (1, "a", None, (2.5, b"x", True)), (math.inf, -0.0), frozenset({1, "a", (2,)}), "\ud800"],
    *["\udcc3\udca9", ("\ud83d\ude00", "😀"), 10**400 + 1, -(2**64) - 1, Decimal("0.10"), Fraction(1, 3), 1j],
    *[uuid.UUID(int=5), ipaddress.ip_address("10.0.0.1"), ipaddress.ip_address("fe80::1%eth0")],
    *[ipaddress.ip_network("10.0.0.0/8"), ipaddress.ip_interface("10.0.0.1/8"), time_of_day(1, 2, 3, 4, UTC)],
    *[timedelta.max, np.timedelta64(3, "M"), np.datetime64(1, "ps"), PurePosixPath("/a")],
    (date(2020, 1, 1), datetime(2020, 1, 1, tzinfo=timezone(timedelta(hours=2))), np.datetime64(1, "ns")),
]


@either_way
@pytest.mark.parametrize("values", [KEYED, OBJECTS, [True, False], [1.0, 2.0**62], [True, 2]])
def test_values_come_back_as_they_were(duplicate, values):
    histogram = se.Histogram.from_counts({value: count for count, value in enumerate(values, 1)})
    twin = duplicate(histogram)
    assert twin.most_common() == histogram.most_common()
    assert list(map(type, twin)) == list(map(type, histogram))
    twin.update(values)
    assert twin.distinct == len(values)


def test_subclasses_are_saved_as_the_values_they_equal():
    values = [Point(1, 2), (np.int64(3), np.str_("a"), np.float32(0.5)), (Level.A,), Path("a/b")]
    assert saved(se.Histogram(values)).to_dict() == dict.fromkeys(values, 1)
    assert saved(se.Profile([Level.A, Level.B])).merge(se.Profile(["debug", "warn"])).columns == list(Level)


def test_a_view_of_nanosecond_times_is_saved():
    pandas = pytest.importorskip("pandas")
    profile = se.Profile([("at", "x")])
    profile.update({"at": pandas.to_datetime([1, 1000], utc=True), "x": [1, 2]})
    assert saved(profile["at", "x"]).to_dict() == profile["at", "x"].to_dict()


@pytest.mark.parametrize("value", [range(3), (1, range(3)), int])
def test_other_types_pickle_but_do_not_save(value, tmp_path):
    histogram = se.Histogram([value, 1])
    with pytest.raises(TypeError, match="cannot be saved"):
        histogram.save(tmp_path / "state")
    assert not list(tmp_path.iterdir())
    assert pickled(histogram).to_dict() == {value: 1, 1: 1}


@either_way
@pytest.mark.parametrize("options", KINDS, ids=describe)
@pytest.mark.parametrize("seed", range(4))
def test_a_state_goes_on_to_the_last_bit(duplicate, options, seed):
    rows, rng = make_rows(seed, 3000), random.Random(seed)
    choices = [1] if seed % 2 else [0, 1, 200] if options.keys() & {"window", "memory"} else [0, 0.1, 3]
    weights = [rng.choice(choices) for _ in rows]
    original = se.Profile(VARIABLES, **options)
    twin = duplicate(original)
    for start in range(0, 3000, 1000):
        for side in original, twin:
            side.update(rows[start:][:1000], weights[start:][:1000], range(start, start + 1000))
        assert (state(twin), twin.total) == (state(original), original.total)
        twin = duplicate(twin)
        assert (state(twin), twin.total) == (state(original), original.total)
        assert repr(twin) == repr(original)


@either_way
@pytest.mark.parametrize("count", [254, 255, 256, 2**15, 2**31, 2**62, 1e-300, 1e299])
def test_counts_of_any_size(duplicate, count):
    profile = se.Profile([("x", "y")])
    profile.update({"x": ["a", "a"], "y": [1, None]}, [count, 1])
    assert state(duplicate(profile)) == state(profile)


@either_way
def test_a_profile_keeps_its_declarations_and_remarks(duplicate):
    profile = se.Profile(["z", 3, ("m", "a", "z")], target="label", pairs=True, missing="drop")
    profile.add({"z": 1, 3: 2, "m": 3, "a": 4, "label": 5})
    profile.notes, profile.skipped = ["a note \udcff"], 7
    twin = duplicate(profile)
    assert (twin.columns, twin.variables, repr(twin)) == (profile.columns, profile.variables, repr(profile))
    assert (twin.notes, twin.skipped, list(twin.rank())) == (profile.notes, 7, list(profile.rank()))
    assert (twin + profile)[3, "m"].to_dict() == {(2, 3): 2}


@either_way
def test_a_view_comes_back_as_a_copy(duplicate):
    profile = se.Profile([("x", "y")], window=2)
    profile.update({"x": ["abc"] * 3, "y": [1, 2, None]})
    twin = duplicate(profile["y", "x"])
    twin.add("more")
    assert (type(twin), twin.to_dict()) == (se.Histogram, {(2, "abc"): 1, (None, "abc"): 1, "more": 1})


@either_way
@pytest.mark.parametrize("option", ["window", "half_life"])
def test_clocks_are_kept(duplicate, option, monkeypatch):
    by_events, by_wall, idle = (se.Histogram(**{option: "10s"}) for _ in range(3))
    by_events.add("a", time=5)
    with pytest.raises(ValueError, match="brought their own times"):
        duplicate(by_events).add("b")
    idle.advance(100)
    idle = duplicate(idle)
    idle.add("late", time=0)
    idle.advance(109)
    assert idle.total > 0.5
    by_wall.add("a")
    twin, later = duplicate(by_wall), time.time_ns() + 10**12
    assert twin.total > 0.5
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert twin.total < 1e-20


@pytest.mark.parametrize("options", [{"window": 2}, {"half_life": 1}], ids=str)
def test_what_was_forgotten_is_not_written(options, tmp_path):
    se.Histogram(["secret"] + ["kept"] * 200, **options).save(tmp_path / "state")
    data = (tmp_path / "state").read_bytes()
    assert b"kept" in data and b"secret" not in data


@either_way
@pytest.mark.parametrize("classes", [None, ["cat", ("dog", 1)]])
def test_log_loss(duplicate, classes):
    loss, labels = se.LogLoss(classes), classes or [0, 1]
    for probabilities, weight in ([0.3, 0.7], 1), ([0.9, 0.1], 0.3), ([0, 1], 1), ([1, 0], 1):
        twin = duplicate(loss)
        assert (twin.value(), twin.total, twin.classes) == (loss.value(), loss.total, loss.classes)
        loss.add(labels[0], probabilities, weight)
    assert twin.value() == math.inf


def test_a_converted_profile_counts_nothing_without_its_functions(tmp_path):
    path, convert = tmp_path / "state", {"x": int, "y": str.lower}
    profile = se.Profile(["x", "y", "z"], convert=convert)
    profile.add(row := {"x": "1", "y": "A", "z": "raw"})
    profile.save(path)
    loaded = se.load(path)
    assert (loaded + loaded)["x"].to_dict() == {1: 2}
    merged = se.Profile(["x", "y", "z"]).merge(loaded)
    for lacking in (
        loaded,
        loaded.copy(),
        saved(loaded),
        pickled(loaded),
        merged,
        se.load(path, convert={"y": id}),
    ):
        for refused in lacking.add, lambda row, lacking=lacking: lacking.update([row]):
            with pytest.raises(ValueError, match=r"se\.load\(path, convert=\{'x'"):
                refused(row)
        assert lacking.total == 1
    for whole in se.load(path, convert=convert), se.Profile(["x", "y", "z"], convert=convert).merge(loaded):
        whole.update([row])
        assert [whole[name].to_dict() for name in "xy"] == [{1: 2}, {"a": 2}]
    with pytest.raises(ValueError, match="'z' was counted without convert"):
        se.load(path, convert=convert | {"z": str.upper})


def test_a_pickle_keeps_the_functions_that_it_can():
    twin = pickled(se.Profile(["x"], convert={"x": se.bins([5])}))
    twin.add({"x": 1})
    assert twin["x"].to_dict() == {"<5": 1}
    with pytest.raises(ValueError, match="not saved with it"):
        pickled(se.Profile(["x"], convert={"x": lambda x: x})).add({"x": 1})


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol(protocol):
    profile = se.Profile([("x", "y")], convert={"x": int})
    profile.add(("1", 2))
    assert state(pickle.loads(pickle.dumps(profile, protocol))) == state(profile)


def test_state_files_are_told_from_others(tmp_path):
    se.Histogram("abc").save(tmp_path / "state.csv")
    np.savez(tmp_path / "arrays.npz", x=[1])
    (tmp_path / "empty").touch()
    names = ["state.csv", "arrays.npz", "empty", "absent", "."]
    assert [is_state_file(tmp_path / name) for name in names] == [True, False, False, False, False]
    with pytest.raises(se.DataError, match="not a state"):
        se.load(tmp_path / "arrays.npz")
