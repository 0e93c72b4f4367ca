import io
import math
import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import pytest

import streament as se
from streament.errors import ColumnError, DataError, DataWarning
from streament.io.parallel import ranges


def timeline(text, *columns, **options):
    return se.timeline(io.BytesIO(text.encode()), list(columns) or None, **options)


def entropy(counts):
    total = counts.total()
    return -math.fsum(count / total * math.log2(count / total) for count in counts.values())


@pytest.mark.parametrize("seed", range(8))
def test_each_bucket_equals_a_counter(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(ranges, "SMALLEST_RANGE", 1000)
    rng = random.Random(seed)
    span, values, drop = rng.choice([100, 4000, 90_000]), rng.choice([3, 500]), seed % 2
    rows = [
        (rng.randrange(-span, span), *(rng.choice(["", str(rng.randrange(values))]) for _ in range(3)))
        for _ in range(25_000)
    ]
    if seed % 4 == 0:
        rows.sort()
    for name, share in (("a", rows[:22_000]), ("b", rows[22_000:])):
        (tmp_path / name).write_text("t,x,y,z\n" + "".join(",".join(map(str, row)) + "\n" for row in share))
    variables = {"x": slice(1, 2), "x+y": slice(1, 3), "x+y+z": slice(1, 4)}
    report = se.timeline(
        tmp_path / "*",
        ["x", ("x", "y"), ("x", "y", "z")],
        time="t",
        threads=1 + seed % 3,
        missing="drop" if drop else "category",
    )
    buckets = defaultdict(list)
    for row in rows:
        buckets[row[0] // 60].append(row)
    assert len(report) == max(buckets) - min(buckets) + 1
    for line in report:
        bucket = buckets[int(line["start"].timestamp()) // 60]
        assert line["rows"] == len(bucket)
        for name, members in variables.items():
            counts = Counter(row[members] for row in bucket if not drop or all(row[members]))
            assert line[name] == (pytest.approx(entropy(counts), abs=1e-12) if counts else None)


TEXT = "time,v\n0,a\n1,a\n2,a\n3,b\n60,c\n61,c\n180,a\n"


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("entropy", [0.8112781244591328, 0, None, 0]),
        ("normalized", [0.8112781244591328, 0, None, 0]),
        ("distinct", [2, 1, None, 1]),
        ("top_share", [0.75, 1, None, 1]),
    ],
)
def test_measures(measure, expected):
    report = timeline(TEXT, measure=measure)
    assert (report.columns, report["rows"]) == (["start", "rows", "v"], [4, 2, 0, 1])
    assert report["v"] == pytest.approx(expected)


def test_drift_is_the_adjusted_js_of_compare():
    before, after = se.Profile(["v"]), se.Profile(["v"])
    before.update({"v": list("aaab")})
    after.update({"v": list("cc")})
    expected = after.compare(before)[0]["adjusted_js"]
    assert timeline(TEXT, measure="drift")["v"] == [None, pytest.approx(expected), None, None]


def test_buckets_start_on_round_times():
    text = "time,v\n2024-01-03T01:30:00+02:00,a\n"
    assert timeline(text, every=timedelta(hours=1))["start"] == [datetime(2024, 1, 2, 23, tzinfo=UTC)]
    assert timeline(text, every="1w")["start"] == [datetime(2024, 1, 1, tzinfo=UTC)]
    assert len(timeline("time,v\n")) == 0


def test_spreadsheet_day_numbers_are_not_taken_for_1970():
    text = "time,v\n45292,a\n45293.5,b\n"
    with pytest.raises(DataError, match="day numbers"):
        timeline(text)
    report = timeline(text, every="1d", convert={"time": lambda day: (float(day) - 25569) * 86400})
    assert report["start"] == [datetime(2024, 1, day, tzinfo=UTC) for day in (1, 2)]
    assert timeline(text, convert={"time": float})["rows"] == [2]


def test_times_that_cannot_be_used():
    with pytest.raises(DataError, match=r"line 3, column 'time'.*time_format"):
        timeline("time,v\n2024-01-01,a\n01/02/2024,b\n")
    with pytest.raises(ColumnError, match="pass time="):
        timeline("a,b\n1,2\n")
    with pytest.raises(DataError, match="over 1,000,000 buckets of 1min"):
        timeline("time,v\n0,a\n1700000000,b\n")
    with pytest.warns(DataWarning, match="1 row without a time"):
        assert timeline("time,v\n0,a\n,b\n1,c\n")["rows"] == [2]
    with pytest.raises(DataError, match="2 of 2 rows have no time"):
        timeline('{"time": "01/02/2024", "v": 1}\n' * 2)
    assert timeline("time,v\n01/02/2024,b\n", time_format="%d/%m/%Y")["start"][0].month == 2
