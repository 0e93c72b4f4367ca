import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pytest

from streament._kernels.columns.objects import ObjectColumn
from streament._kernels.times.instants import NO_TIME, BadTime, instant, instants
from streament.base.messages import spelt

SECOND = 10**9
DAY = 86_400 * SECOND
TEN = 1_706_695_200 * SECOND  # 2024-01-31 10:00:00 UTC
MIDNIGHT = TEN - 36_000 * SECOND

READABLE = [
    *[
        (text, TEN)
        for text in [
            "2024-01-31T10:00:00",
            "2024-01-31 10:00:00Z",
            "2024-01-31t10:00z",
            "2024-01-31T10",
            "2024-01-31T11:30:00+01:30",
            "2024-01-31 05:00:00 -0500",
            "2024-01-31 12:00:00+02",
            "2024-01-31 10:00:00 UTC",
            "2024-01-31 11:00:00 +0100 CET",
            "2024-01-31T09:59:60Z",
            " 2024-01-31 10:00:00 ",
            "20240131T100000Z",
            "20240131100000",
            "202401311000",
            "2024/01/31 10:00:00",
            "2024/1/31 10:00",
            "31/Jan/2024:10:00:00 +0000",
            "[31/Jan/2024:03:00:00 -0700]",
            "31-JAN-2024 10:00:00",
            "1706695200",
            "1706695200000",
            "1706695200000000",
            "1706695200000000000",
            "1.7066952e9",
            b"2024-01-31T10:00:00",
        ]
    ],
    ("2024-01-31", MIDNIGHT),
    ("20240131", MIDNIGHT),
    ("2024-01-30T24:00:00", MIDNIGHT),
    ("2024-01-31 10:00:00,25", TEN + SECOND // 4),
    ("2024-01-31T10:00:00.1234567891Z", TEN + 123_456_789),
    ("1706695200.000000001", TEN + 1),
    ("1706695200000.5", TEN + 500_000),
    ("-1.5", -1_500_000_000),
    ("60", 60 * SECOND),
    ("2262-04-11T23:47:16.854775807", 2**63 - 1),
    (0, 0),
    (1.5, 1_500_000_000),
    (-1e-9, -1),
    (0.1 + 0.2, 300_000_000),
    (1706695200.123, TEN + 123_000_000),
    (1706695200123.0, TEN + 123_000_000),
    (TEN // 1000, TEN),
    (TEN + 1, TEN + 1),
    (np.int32(60), 60 * SECOND),
    (np.float32(1.5), 1_500_000_000),
    (Decimal("1706695200.1"), TEN + SECOND // 10),
    (date(2024, 1, 31), MIDNIGHT),
    (datetime(2024, 1, 31, 10), TEN),
    (datetime(2024, 1, 31, 5, tzinfo=timezone(timedelta(hours=-5))), TEN),
    (np.datetime64("2024-01-31T10"), TEN),
    (np.datetime64(TEN + 1, "ns"), TEN + 1),
    *[(value, NO_TIME) for value in [None, "", float("nan"), np.datetime64("NaT", "s")]],
]

UNREADABLE = [
    "soon",
    "-",
    "2023-02-29",
    "2100-02-29",
    "2024-13-01",
    "2024-04-31",
    "2024-01-00",
    "2024-01-31T24:00:01",
    "2024-01-31T10:60:00",
    "2024-01-31T10:00.5",
    "2024-01-31T10:00:00 EST",
    "2024-01-31 10:00:00 PM",
    "2024-01-31T10:00:00+1",
    "2024-01-31T",
    "31/Foo/2024:10:00:00 +0000",
    "2262-04-11T23:47:16.854775808",
    "1500-01-01",
    "9" * 30,
    "[",
    50_000_000_000.5,
    10**30,
    float("inf"),
    datetime(9999, 1, 1),
    date(1, 1, 1),
    timedelta(1),
    (1, 2),
]


@pytest.mark.parametrize(("value", "expected"), READABLE)
def test_a_value_reads_the_same_alone_and_in_a_column(value, expected):
    assert instant(value) == expected
    assert instants(ObjectColumn([value, value])).tolist() == [expected, expected]


def test_pandas_timestamps_keep_their_nanoseconds():
    pandas = pytest.importorskip("pandas")
    assert instant(pandas.Timestamp(TEN + 1, tz="Asia/Tokyo")) == TEN + 1
    assert instant(pandas.NaT) == NO_TIME


@pytest.mark.parametrize("value", UNREADABLE)
def test_an_unreadable_value_is_shown_with_its_row(value):
    with pytest.raises(BadTime):
        instant(value)
    column = ObjectColumn([1] * 300 + [value, 2])
    with pytest.raises(BadTime, match="cannot read") as caught:
        instants(column)
    assert caught.value.row == 300
    assert isinstance(value, int) or repr(value) in str(caught.value)
    assert instants(column, lenient=True)[-2:].tolist() == [NO_TIME, 2 * SECOND]


@pytest.mark.parametrize("value", [True, np.datetime64("20000-01-01")])
def test_values_that_turn_into_integers_are_no_epoch_numbers(value):
    with pytest.raises(BadTime):
        instant(value)


def test_a_day_and_month_that_could_be_swapped_need_a_format():
    column = ObjectColumn(["01/02/2024 10:00"])
    with pytest.raises(BadTime, match='time_format="%d/%m/%Y %H:%M" or time_format="%m/%d/%Y %H:%M"'):
        instants(column)
    assert instants(column, "%d/%m/%Y %H:%M").tolist() == [TEN + DAY]


def test_a_format_without_a_year_has_a_leap_day_only_when_the_last_february_had():
    days = ObjectColumn(["Feb 28 10:00:00", "Feb 29 10:00:00", "Mar  1 10:00:00"])
    assert np.diff(instants(days, "%b %d %H:%M:%S", now=TEN + 100 * DAY)).tolist() == [DAY, DAY]
    with pytest.raises(ValueError, match="2023 has no such day"):
        instants(days, "%b %d %H:%M:%S", now=TEN)


def test_dates_without_a_year_end_at_now_or_else_at_the_wall_clock(monkeypatch):
    days = ObjectColumn(["Dec 31 10:00", "Jan 31 10:00"])
    monkeypatch.setattr("streament._kernels.times.instants.time_ns", lambda: TEN + 366 * DAY)
    assert instants(days, "%b %d %H:%M", now=TEN).tolist() == [TEN - 31 * DAY, TEN]
    assert instants(days, "%b %d %H:%M").tolist() == [TEN + 335 * DAY, TEN + 366 * DAY]


@pytest.mark.parametrize("text", ["2095030409", "2096022923", " 2099123100 "])
def test_a_date_and_hour_is_not_taken_for_an_epoch_number_of_the_future(text):
    with pytest.raises(BadTime, match='time_format="%Y%m%d%H"'):
        instants(ObjectColumn([text]))
    hour = datetime.strptime(text.strip(), "%Y%m%d%H")
    assert instants(ObjectColumn([text]), "%Y%m%d%H").tolist() == [instant(hour)]
    assert instant(int(text)) == int(text) * SECOND


@pytest.mark.parametrize("text", ["2095130409", "2095022909", "2095030425", "1701010100"])
def test_ten_digits_that_spell_no_hour_are_an_epoch_number(text):
    assert instant(text) == int(text) * SECOND


@pytest.mark.parametrize(
    ("text", "time_format", "expected"),
    [
        ("soon", None, "<time_format> describes"),
        ("01/02/2024", None, "<time_format> or <time_format>"),
        ("soon", "%Y", "does not match <time_format>"),
        ("Feb 29", "%b %d", "with <convert>"),
    ],
)
def test_messages_keep_their_options_apart(text, time_format, expected):
    with pytest.raises(BadTime) as caught:
        instants(ObjectColumn([text]), time_format, now=TEN)
    assert expected in spelt(caught.value.args[0], lambda option: f"<{option.name}>")


def test_a_format_reads_numbers_and_leaves_times_as_they_are():
    column = ObjectColumn([20240131, None, "x", datetime(2024, 1, 31, 10), "x"])
    assert instants(column, "%Y%m%d", lenient=True).tolist() == [MIDNIGHT, NO_TIME, NO_TIME, TEN, NO_TIME]
    with pytest.raises(BadTime, match="'x' does not match time_format") as caught:
        instants(column, "%Y%m%d")
    assert caught.value.row == 2


@pytest.mark.parametrize("time_format", ["%Q", "%d %d", "%"])
def test_a_broken_format_is_an_error_even_when_lenient(time_format):
    with pytest.raises(ValueError, match="no strptime format"):
        instants(ObjectColumn(["1"]), time_format, lenient=True)


@pytest.mark.parametrize(
    "layout",
    ["%Y-%m-%dT%H:%M:%S.%f%z", "%d/%b/%Y:%H:%M:%S %z", "%Y%m%dT%H%M%S%z", "%Y/%m/%d %H:%M:%S,%f %z"],
)
def test_random_stamps_agree_with_datetime(layout):
    rng = random.Random(layout)
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    texts, expected = [], []
    for _ in range(2000):
        microseconds = rng.randrange(-9 * SECOND, 9 * SECOND) * 10**6
        microseconds += rng.randrange(10**6) if "%f" in layout else 0
        zone = timezone(timedelta(minutes=15 * rng.randint(-48, 56)))
        moment = (epoch + timedelta(microseconds=microseconds)).astimezone(zone)
        assert instant(moment) == microseconds * 1000
        repeats = rng.randint(1, 3)
        texts += [moment.strftime(layout)] * repeats
        expected += [microseconds * 1000] * repeats
    assert instants(ObjectColumn(texts)).tolist() == expected
