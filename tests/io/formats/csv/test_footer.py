"""Totals and remarks below a table are no rows, and rows that resemble them stay."""

import io

import pytest

import streament as se
from streament.errors import DataError, DataWarning

pytestmark = pytest.mark.filterwarnings("error")

DATED = ("date,payee,amount\n", "2024-01-02,Shop,$5.00\n2024-01-03,Cafe,$2.50\n")
NAMED = ("title,kind,year\n", "Heat,film,1995\nThe Wall,album,1979\n")
FOOTERS = [
    (DATED, 'Transactions Total,"",$15.00\n'),
    (DATED, "\nClosing balance,,100.00\n"),
    (DATED, "\nClosing balance,as of May,100.00\nExported,2024-02-01\n"),
    (DATED, ",Total,9\n\nPrices include tax\n"),
    (DATED, "".join(f"remark {letter}\n" for letter in "abcdefghijklm")),
    (NAMED, '\n"Source: a survey, of 2024"\nUnchecked\n'),
    (NAMED, "All of these were counted by hand,,\r\n"),
    (NAMED, "(4 rows)\n\n"),
    (NAMED, "Grand Total,,4"),
    (NAMED, "```\n"),
    (NAMED, "\nSource: Ann, Bo, Cy, and Di\n"),
    (("kind;amount\n", "a;1,5\nb;2,25\n"), "Summe;{sum}\n"),
]


def source(table, repeats, last):
    top, rows = table
    return (top + rows * repeats + last.replace("{sum}", str(3.75 * repeats).replace(".", ","))).encode()


@pytest.mark.parametrize(("table", "footer"), FOOTERS)
@pytest.mark.parametrize("repeats", [2, 500])
def test_a_footer_is_left_out_with_a_note(tmp_path, cut, monkeypatch, table, footer, repeats):
    cut(100)
    monkeypatch.setattr("streament.io.rows.table_parser.FOOTER_BYTES", 400)
    (path := tmp_path / "data.csv").write_bytes(source(table, repeats, footer))
    for threads in (1, 5):
        profile = se.scan(path, threads=threads)
        assert profile.total == 2 * repeats
        assert "below the table" in " ".join(profile.notes)
    assert sum(map(len, se.read(io.BytesIO(path.read_bytes())))) == 2 * repeats


@pytest.mark.parametrize(
    ("table", "last"),
    [
        (NAMED, "Total Recall,film,1990\n"),
        (NAMED, "Sum 41,band,1996\n"),
        (NAMED, "Total Recall,film,\n"),
        (NAMED, "\nJaws,film,1975\n"),
        (NAMED, "Jaws\n"),
        (NAMED, "Blade Runner,film\n"),
        (NAMED, "#ff0000\n"),
        (DATED, "2024-01-0"),
        (DATED, "\n2024-01-05,Total,\n"),
        (("word\n", "one\ntwo\n"), "total\n"),
        (("kind,n\n", "total,9\npart,2\n"), "total,50\n"),
    ],
)
@pytest.mark.parametrize("repeats", [2, 500])
def test_rows_of_data_stay(table, last, repeats):
    assert se.scan(io.BytesIO(source(table, repeats, last)), header=True).total == 2 * repeats + 1


@pytest.mark.parametrize(("last", "rows"), [("total,3\n", 5), ("Total,99\n", 4), ("\nelse\n", 5)])
def test_doubt_gives_a_warning(last, rows):
    with pytest.warns(DataWarning, match=last.strip()):
        assert se.scan(io.BytesIO(source(("word,n\n", "one,7\ntwo,5\n"), 2, last))).total == rows


def test_options_keep_every_line():
    assert se.scan(io.BytesIO(source(DATED, 2, "Total,,15\n")), header=True, skip_rows=0).total == 5


def test_a_stray_quote_makes_no_remark():
    with pytest.raises(DataError, match="line 6: a quote opens"):
        se.scan(io.BytesIO(source(NAMED, 2, '"It was a long one,film,1\nJaws,film,1975\n')))


@pytest.mark.parametrize(
    ("table", "last"),
    [
        (("country,people\n", "Peru,34\nChad,18\n"), "Wallis and Futuna,\n"),
        (NAMED, "Gone with the Wind,,\r\n"),
        (NAMED, "Raiders of the Lost Ark\n"),
        (("id,kind\n", "1,a\n2,b\n"), "A10,\n"),
    ],
)
@pytest.mark.parametrize("repeats", [2, 500])
def test_a_name_or_code_without_other_values_is_a_row(table, last, repeats):
    with pytest.warns(DataWarning, match="counted as a row"):
        assert se.scan(io.BytesIO(source(table, repeats, last))).total == 2 * repeats + 1


@pytest.mark.parametrize("last", ["(not set),\n", "Unknown,\n", "[blank],\n", "Unassigned,\n"])
@pytest.mark.parametrize("table", [("country,people\n", "Peru,34\nChad,18\n"), ("id,kind\n", "1,a\n2,b\n")])
def test_a_word_for_no_value_is_no_remark(table, last):
    assert se.scan(io.BytesIO(source(table, 2, last))).total == 5
