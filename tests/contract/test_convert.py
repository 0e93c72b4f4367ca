"""A convert= function sees one value the same way, however it comes in."""

import enum
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import streament as se

pd, pa, pl = map(pytest.importorskip, ["pandas", "pyarrow", "polars"])
TOKYO = [datetime(2024, 3, 1, hour, tzinfo=ZoneInfo("Asia/Tokyo")) for hour in (8, 10)]
Level = enum.IntEnum("Level", ["LOW", "HIGH"])
Colour = enum.StrEnum("Colour", ["RED", "BLUE"])
Shape = enum.Enum("Shape", ["ROUND", "SQUARE"])


def updated(column, function):
    profile = se.Profile(["x"], convert={"x": function})
    profile.update({"x": column})
    return profile["x"].to_dict()


def added(values, function):
    profile = se.Profile(["x"], convert={"x": function})
    for value in values:
        profile.add({"x": value})
    return profile["x"].to_dict()


ZONED = {
    "list": lambda: TOKYO,
    "pandas": lambda: pd.Series(TOKYO),
    "pandas index": lambda: pd.DatetimeIndex(TOKYO).as_unit("ns"),
    "pandas nanoseconds": lambda: pd.DatetimeIndex(TOKYO).as_unit("ns") + pd.Timedelta(1),
    "pandas categorical": lambda: pd.Series(TOKYO).astype("category"),
    "pandas objects": lambda: pd.Series(TOKYO, dtype=object),
    "arrow": lambda: pa.array(TOKYO),
    "arrow chunks": lambda: pa.chunked_array([TOKYO[:1], TOKYO[1:]]),
    "arrow dictionary": lambda: pa.array(TOKYO).dictionary_encode(),
    "arrow offset": lambda: pa.array(TOKYO, pa.timestamp("s", "+09:00")),
    "polars": lambda: pl.Series(TOKYO),
}


@pytest.mark.parametrize("container", ZONED)
def test_a_time_keeps_its_zone(container):
    assert updated(ZONED[container](), lambda t: t.hour) == added(TOKYO, lambda t: t.hour) == {8: 1, 10: 1}


def test_a_time_keeps_its_zone_in_parquet(tmp_path):
    pd.DataFrame({"x": TOKYO}).to_parquet(path := tmp_path / "times.parquet")
    assert se.scan(path, convert={"x": lambda t: t.hour})["x"].to_dict() == {8: 1, 10: 1}
    assert se.scan(path, where={"x": lambda t: t.hour == 8}).total == 1
    (chunk,) = se.read(path)
    assert updated(chunk["x"], lambda t: t.hour) == {8: 1, 10: 1}


def test_pandas_gives_its_own_time_stamps():
    days = pd.Series(pd.to_datetime(["2024-03-01", "2024-03-02", None]))
    expected = {"Friday": 1, "Saturday": 1, None: 1}
    assert updated(days, pd.Timestamp.day_name) == added(days, pd.Timestamp.day_name) == expected


@pytest.mark.parametrize("kind", [Level, Colour, Shape])
@pytest.mark.parametrize("container", [list, iter, lambda members: pd.Series(members, dtype=object)])
def test_an_enum_stays_one(kind, container):
    members = [*kind, *kind]
    expected = {member.name: 2 for member in kind}
    assert updated(container(members), lambda it: it.name) == added(members, lambda it: it.name) == expected


def test_the_categories_of_pandas_stay_enums():
    column = pd.Categorical.from_codes([0, 1, 1], pd.Index([*Colour], dtype=object))
    assert updated(column, lambda it: it.name) == {"RED": 1, "BLUE": 2}


@pytest.mark.parametrize(
    "values",
    [
        [1, True, 1.0, Level.LOW, 1],
        [Decimal("1.0"), Decimal("1.00"), 1],
        [(1, "a"), (True, "a")],
        [TOKYO[0], TOKYO[0].astimezone(UTC), TOKYO[0].astimezone(timezone(timedelta(hours=1)))],
        ["red", Colour.RED],
    ],
    ids=repr,
)
def test_equal_values_that_differ_are_told_apart(values):
    assert updated(values, repr) == added(values, repr) == Counter(map(repr, values))


@pytest.mark.parametrize("dtype", ["int8", "float32", "bool", "U3", "datetime64[D]"])
def test_numpy_scalars_are_their_python_values(dtype):
    array = np.array([0, 1, 1]).astype(dtype)
    expected = Counter(map(repr, array.tolist()))
    assert updated(array, repr) == updated(list(array), repr) == added(array, repr) == expected


def test_the_types_of_one_file_do_not_reach_the_next(tmp_path):
    for name, values in ("a", [1]), ("b", [1.0]), ("c", [True]):
        pd.DataFrame({"x": values}).to_parquet(tmp_path / f"{name}.parquet")
    profile = se.scan(tmp_path / "*.parquet", convert={"x": repr}, threads=1)
    assert profile["x"].to_dict() == {"1": 1, "1.0": 1, "True": 1}
