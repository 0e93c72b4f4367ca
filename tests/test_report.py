import io
import json
import math
import pickle
from datetime import UTC, date, datetime

import pytest

import streament as se
from streament import Report
from streament.base.text import to_json
from streament.measures.estimated import Estimated

ROWS = [
    ("西瓜", 17, 0.25, ["a", ("b", 0.123456, 0.5)]),
    ("ip\n", 12345, Estimated(12.3123, 12.288, 12.34), []),
]
REPORT = Report(["column", "rows", "entropy", "drivers"], ROWS, ["one\x1b note"])


def test_rows_columns_and_slices():
    assert len(REPORT) == 2
    assert list(REPORT) == [REPORT[0], REPORT[-1]]
    assert REPORT[1] == {"column": "ip\n", "rows": 12345, "entropy": 12.3123, "drivers": []}
    assert REPORT["rows"] == [17, 12345]
    assert REPORT[:1] == Report(REPORT.columns, ROWS[:1], REPORT.notes) != REPORT
    with pytest.raises(KeyError, match="it has column, rows"):
        REPORT["row"]


def test_columns_named_by_position_do_not_hide_rows():
    assert Report(["start", 0], [("a", 1.5)])[0] == {"start": "a", 0: 1.5}


def test_text_is_aligned_and_escaped():
    assert repr(REPORT).splitlines() == [
        "column   rows                entropy  drivers",
        "西瓜       17                 0.2500  a, (b, 0.123, 0.5)",
        r"ip\n    12345  ~12.31 [12.29, 12.34]",
        r"note: one\x1b note",
    ]
    assert str(Report(["a", "b"], [])) == "a  b"


def test_measures_are_rounded_but_values_are_not():
    report = Report(["top", "js"], [(1.000001, 7.8e-9), (None, math.inf)])
    assert str(report).split() == ["top", "js", "1.000001", "7.8e-09", "None", "inf"]


def test_only_the_preview_is_elided():
    report = Report(["n"], [(n,) for n in range(1000)])
    assert str(report).split()[1:] == list(map(str, range(1000)))
    assert len(repr(report).splitlines()) < 70 > report._repr_html_().count("<tr>")
    assert "999" in repr(report) and "1,000 rows" in repr(report)


def test_html_holds_no_markup_of_the_users():
    page = Report(["<b>"], [("<script>$x$",)], ["<i>"])._repr_html_()
    assert not any(tag in page for tag in ("<b>", "<script>", "<i>"))
    assert "&lt;script&gt;$x$" in page and "mathjax_ignore" in page


def test_an_estimate_keeps_its_interval_everywhere():
    exact, estimated = json.loads(to_json(REPORT))
    assert "estimated" not in exact
    assert estimated["entropy"] == 12.3123
    assert estimated["estimated"] == {"entropy": {"low": 12.288, "high": 12.34}}
    assert REPORT.to_pandas()["entropy_low"].tolist() == [0.25, 12.288]
    assert repr(pickle.loads(pickle.dumps(REPORT))) == repr(REPORT)


def test_an_estimate_shows_the_digits_that_its_interval_supports():
    assert f"{Estimated(190_123.4, 188_000.2, 192_000)}" == "~190123 [188000, 192000]"
    assert str(Estimated(1.23456, 1.2341, 1.2349)) == "~1.2346 [1.2341, 1.2349]"
    assert str(Estimated(1, 0, math.inf)) == "~1.00 [0.00, inf]"


def test_pandas_keeps_values_and_notes():
    frame = Report(["top", "rows"], [(2**60 + 1, 1), (None, 2)], ["n"]).to_pandas()
    assert frame.to_dict("list") == {"top": [2**60 + 1, None], "rows": [1, 2]}
    assert frame.attrs["notes"] == ["n"]
    assert list(REPORT[:0].to_pandas().columns) == REPORT.columns


def test_every_report_of_a_mixed_table_goes_to_parquet():
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    tops = ["a", 200, 0.5, True, None, b"x", "\udcff", 2**70, date(2024, 1, 1), datetime.now(UTC)]
    table = {f"c{number}": [top, top, "rare"] for number, top in enumerate(tops)}
    profile = se.Profile([*table, ("c0", "c1")], target="c1")
    profile.update(table)
    for report in (
        profile.summary(),
        profile.rank(),
        profile.entropy_by("c0", "c1"),
        profile.compare(profile),
        REPORT,
    ):
        frame = report.to_pandas()
        saved = pandas.read_parquet(io.BytesIO(frame.to_parquet()))
        assert saved.fillna("").to_dict("list") == frame.fillna("").to_dict("list")
    assert profile.summary().to_pandas()["top"].tolist()[:5] == ["a", "200", "0.5", "True", None]


@pytest.mark.parametrize(
    ("tops", "expected"),
    [([1, 0.5], [1, 0.5]), ([2**60 + 1, 0.5], [str(2**60 + 1), "0.5"]), ([("a", 1)], ["(a, 1)"])],
)
def test_values_become_text_only_where_no_type_holds_them(tops, expected):
    assert Report(["top"], zip(tops)).to_pandas()["top"].tolist() == expected


def test_misshapen_tables_are_refused():
    with pytest.raises(ValueError, match="different names"):
        Report(["a", "a"], [])
    with pytest.raises(ValueError, match="2 cells"):
        Report(["a"], [(1, 2)])
