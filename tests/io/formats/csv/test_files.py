"""CSV as people save it gives the clean file's result."""

import csv
import io
import json
import math
import unicodedata

import pytest

import streament as se
from streament.errors import ColumnError, DataError

CLEAN = {"city": ["Zürich", "São Paulo", "Zürich", "Köln"], "size": ["3", "14", "15", "9"]}
TEXT = "city,size\nZürich,3\nSão Paulo,14\nZürich,15\nKöln,9\n"


def table(data, columns=None, **options):
    source = io.BytesIO(data.encode() if isinstance(data, str) else data)
    with se.read(source, columns, **options) as reader:
        result = {name: [] for name in reader.columns}
        for chunk in reader:
            for name, values in result.items():
                values += chunk[name].tolist()
    return result


def notes(text, **options):
    return " ".join(se.scan(io.BytesIO(text.encode()), **options).notes)


SAVED = {
    "clean": TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "pipes": TEXT.replace(",", "|"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last line end": TEXT[:-1],
    "bom": "\ufeff" + TEXT,
    "sep line": "sep=;\n" + TEXT.replace(",", ";"),
    "quoted sep line": '"sep=,"\r\n' + TEXT,
    "title": "Cities of the world\n" + TEXT,
    "title with a comma": "Cities, by size\n\n" + TEXT.replace(",", ";"),
    "padded title": "Cities,\n,\n" + TEXT,
    "padded title, no gap": "Cities,\n" + TEXT,
    "comments": "# made by hand, in May\n# v2\n" + TEXT,
    "many comments": "## remark\n" * 30_000 + TEXT,
    "blank lines": "\n\n" + TEXT.replace("\n", "\n\n") + ",\n,\n",
    "trailing delimiter": TEXT.replace("\n", ",\n"),
    "trailing delimiter on rows": TEXT.replace("\n", ",\n").replace("size,", "size"),
    "spaces": TEXT.replace(",", " , "),
    "all quoted": "".join(f'"{line.replace(",", chr(34) + "," + chr(34))}"\n' for line in TEXT.splitlines()),
    "single quotes": "".join(f"'{line.replace(',', chr(39) + ',')}\n" for line in TEXT.splitlines()),
    "header again": TEXT.replace("Zürich,15", "city,size\nZürich,15"),
    "decomposed": unicodedata.normalize("NFD", TEXT),
    "no-break spaces in names": TEXT.replace("city,size", "city\xa0,size\xa0").encode("cp1252"),
    **{name: TEXT.encode(name) for name in ("cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_table_reads_as_the_clean_one(how):
    assert table(SAVED[how]) == CLEAN
    assert table(SAVED[how], ["size"]) == {"size": CLEAN["size"]}


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("gbk", ["青绿", "乌黑", "浅白", "蜷缩"]),
        ("cp932", ["さくら", "東京", "ソフト", "名古屋"]),
        ("cp949", ["김철수", "이영희", "서울", "부산"]),
        ("cp1252", ["café"]),
        ("cp1251", ["Москва", "Казань", "Санкт-Петербург"]),
        ("cp1252", ["£25", "20°C", "café"]),
    ],
)
def test_encodings_are_told_apart(encoding, values):
    assert table("\n".join(["name", *values]).encode(encoding)) == {"name": values}


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("name,colour\nann,red\nbob,blue\n", ["name", "colour"], 2),
        ("name,colour\n", ["name", "colour"], 0),
        ("1,2,3\n", ["column1", "column2", "column3"], 1),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column1", "column2", "column3"], 3),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", ["column1", "column2", "column3"], 2),
        ("x,s\nx,y\nb,s\nx,y\nb,s\n", ["column1", "column2"], 5),
        ("ann,10.0.0.1\nbob,10.0.0.2\n", ["column1", "column2"], 2),
        ("ann,2024-01-02\nbob,2024-03-04\n", ["column1", "column2"], 2),
        ("ann,1987\nbob,1990\ncy,2001\n", ["column1", "column2"], 3),
        ("country,2019,2020\nChad,1.5,2.5\nPeru,7,8\n", ["country", "2019", "2020"], 2),
        ("2019,2020,2021\n5,6,9\n1,1,2\n", ["2019", "2020", "2021"], 2),
        ("place,1/22/20,1/23/20\nChad,0,0\nPeru,7,8\n", ["place", "1/22/20", "1/23/20"], 2),
        (",0,1,2\n0,0.5,0.1,0.7\n1,0.3,0.2,0.9\n", ["column1", "0", "1", "2"], 2),
        (",a\n0,x\n1,y\n", ["column1", "a"], 2),
        ("x1,x2\nv1,v2\nv3,v4\n", ["x1", "x2"], 2),
        ("type,n\ntype,1\nother,2\n", ["type", "n"], 2),
        ("a,a,,a_2\n1,2,3,4\n", ["a", "a_3", "column3", "a_2"], 1),
        ("#,name\n1,x\n2,y\n", ["#", "name"], 2),
        ("# x,y\n1,2\n3,4\n", ["x", "y"], 2),
        ('"Source","WDI",\n\n"Updated","2024",\n\na,b,c,d,e,\nx,y,1,2,3,\nz,w,4,5,6,\n', list("abcde"), 2),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], 2),
        ("1,5;2,5\n3,5;4,5\n", ["column1", "column2"], 2),
        ("name,tags\nx,a;b;c\ny,d;e;f\n", ["name", "tags"], 2),
        ("price\n1,5\n2,25\n", ["price"], 2),
        ("full name\nSmith, John\nDoe, Jane\n", ["full name"], 2),
        ("title\nUp\nMe, Myself\nJaws\nHeat\n", ["title"], 4),
        ("1.5 2 3\n4 5 6.5\n", ["column1", "column2", "column3"], 2),
        ("#ff0000,1\n" * 200, ["column1", "column2"], 200),
        ("a,b\na,x\nb,y\n", ["a", "b"], 2),
        ("GET\nGET\nPUT\nGET\n", ["column1"], 4),
        ("GET,home\nPUT,form\n" * 9, ["column1", "column2"], 18),
        ("k,n\na,1\n" * 9, ["k", "n"], 9),
        ("unknown,12,a\n3,2,b\n4,5,a\n", ["column1", "column2", "column3"], 3),
        ("Exported,2024-01-01\n\nname,n\na,1\nb,2\n", ["name", "n"], 2),
        (
            "Statement\nFor A, B\n" + "a remark\n" * 9 + "day,n,k\n2024-01-01,1,a\n2024-01-02,2,b\n",
            ["day", "n", "k"],
            2,
        ),
        ("Sales, May\n\ncity;amount;\nBern;1,5;\nOslo;2,25;\n", ["city", "amount"], 2),
        ("Sales, May\ncity;amount\n" + "Bern;1,5\nOslo;2,25\n" * 70, ["city", "amount"], 140),
        ("n, tags\n" + "1, x;y;z\n" * 140, ["n", "tags"], 140),
        ("7\n8\n7\n", ["column1"], 3),
        ('"a\nb",c\n1,2\n', ["a\nb", "c"], 1),
    ],
)
def test_header_and_delimiter(text, names, rows):
    found = table(text)
    assert (list(found), len(found[names[0]])) == (names, rows)


def test_the_names_asked_for_settle_doubts():
    assert table("Yearly report\n\ncity\nBern\n", ["city"]) == {"city": ["Bern"]}
    assert table("first last\nAnn Lee\n", ["last"]) == {"last": ["Lee"]}
    assert table("1,2\n3,4\n", ["2"]) == {"2": ["4"]}


def test_options_override_the_guesses():
    assert table("1,2\n3,4\n", header=True) == {"1": ["3"], "2": ["4"]}
    assert table("a,b\nc,d\n", header=False) == {"column1": ["a", "c"], "column2": ["b", "d"]}
    assert table("a,b\nc,d\n", names=["x", "y"]) == {"x": ["a", "c"], "y": ["b", "d"]}
    assert table("a,b\nc,d\n", names=["x", "y"], header=True) == {"x": ["c"], "y": ["d"]}
    assert table("p,q\nr,s\na b\n1 2\n", skip_rows=2, delimiter=" ") == {"a": ["1"], "b": ["2"]}
    assert table('a,b\n"x,y"\n', quote="") == {"a": ['"x'], "b": ['y"']}
    assert table("a,b\nx\\,y,z\n", escape="\\") == {"a": ["x,y"], "b": ["z"]}
    assert table("a\nőű\n".encode("cp1250"), encoding="cp1250") == {"a": ["őű"]}
    assert table("a,b\n e\u0301 ,1\n", clean=False)["a"] == [" e\u0301 "]
    assert table("a,b\nNA,?\nx,not available at all\n", missing_values=["NA", "not available at all"]) == {
        "a": [None, "x"],
        "b": ["?", None],
    }


def test_quoting_is_detected():
    assert table('a\tb\n"Weird Al" Y\t1\n"open\t2\nx\t3\n')["a"] == ['"Weird Al" Y', '"open', "x"]
    assert table('a\tb\n"x\ty"\t1\n')["a"] == ["x\ty"]
    assert table('a,b\n"say \\"hi\\", ok",1\n')["a"] == ['say "hi", ok']
    assert table('a,b\n"C:\\",1\n')["a"] == ["C:\\"]


@pytest.mark.parametrize(
    ("data", "column", "rows", "bits"),
    [
        (b"c\nNA\nNA\nZA\nZA\n", "c", 4, 1),
        (b"c\n007\n07\n7\n7.0\n", "c", 4, 2),
        (b'\xef\xbb\xbf"k",n\na,1\nb,2\n', "k", 2, 1),
        (b'k,n\na,5" disk\nb,x\n', "k", 2, 1),
        (b"c\n\xff\n\xfe\n", "c", 2, 1),
    ],
)
def test_cases_that_trip_other_readers(data, column, rows, bits):
    for columns in (None, [column]):
        profile = se.scan(io.BytesIO(data), columns)
        assert (profile.total, profile.entropy(column)) == (rows, bits)


def test_notes_say_what_was_guessed():
    assert notes(TEXT) == ""
    assert "semicolons" in notes(SAVED["semicolons"])
    assert "1 title" in notes(SAVED["title"])
    assert "column1" in notes("1,2\n3,4\n")
    assert "1 short row padded with missing values, the first on line 3" in notes("a,b\n1,2\n3\n4,5\n")
    assert "'Total,41'" in notes(TEXT + "Total,41\n")
    assert "units" in notes(TEXT.replace("size\n", "size\nname,km²\n"))
    assert "'GET' and 'get'" in notes("m,n\nGET,1\nget,2\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4,5\n", "line 3: the row has 3 fields"),
        ("a,b\n1,x,y\n2,z,w\n", "line 2: the row has 3 fields"),
        ('Title\n\na,b\n1,2\n3,"4\n5,6\n', "line 5: a quote opens"),
        ('a,"b\n1,2\n', "line 1: the header has an unclosed quote"),
    ],
)
def test_malformed_rows_name_their_line(text, message):
    with pytest.raises(DataError, match=message):
        table(text)


def test_bad_rows_can_be_skipped():
    profile = se.scan(io.BytesIO(b"a,b\n1,2\n3,4,5\n6,7\n"), bad_rows="skip")
    assert (profile.total, profile.skipped) == (2, 1)
    assert "line 3" in profile.notes[0]


def test_names_match_loosely_if_that_is_unique():
    assert table(TEXT, [" CITY"]) == {" CITY": CLEAN["city"]}
    assert se.scan(io.BytesIO(TEXT.encode()), target="Size").columns[-1] == "Size"
    with pytest.raises(ColumnError, match=r"'city', 'size'.*Did you mean 'city'"):
        table(TEXT, ["cty"])
    with pytest.raises(ColumnError, match="no column 'aB'"):
        table("ab,AB\n1,2\n", ["aB"])


@pytest.mark.parametrize(
    ("name", "rows", "first", "width"),
    [
        ("watermelon_3a.csv", 17, "Idx", 10),
        ("watermelon_zh_gbk.csv", 17, "色泽", 9),
        ("mushroom.csv", 8124, "cap-shape", 23),
        ("trailing_comma_ontime.csv", 9, "Year", 109),
        ("cp1252_nbsp_header_fdic.csv", 568, "Bank Name", 7),
        ("pipe_crlf_venues.csv", 202, "venueid", 5),
        ("cp1252_trailing_comma_nhs.csv", 89, "Department Family", 8),
        ("utf16_nhs.csv", 327, "Organisation_code", None),
        ("lone_cr_pollsters.tsv", 15, "How would you describe your polling organization?", None),
        ("sep_quoted_comma_dragonshield.csv", 2453, "Folder Name", 15),
        ("iis80_u_ex130609.log", 17, "date", None),
        ("k8s_audit.jsonl", 37, "kind", None),
    ],
)
def test_public_files_need_no_options(shared_data, name, rows, first, width):
    profile = se.scan(shared_data / name)
    assert (profile.total, profile.skipped, profile.columns[0]) == (rows, 0, first)
    assert width in (None, len(profile.columns))


def test_watermelon_label(shared_data):
    bits = se.scan(shared_data / "watermelon_3a.csv", ["label"]).entropy("label")
    assert math.isclose(bits, 0.9975025463691152, abs_tol=1e-12)


def test_csv_spectrum(shared_data):
    paths = sorted((shared_data / "csv-spectrum").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        records = json.loads(path.with_suffix(".json").read_bytes())
        assert table(path.read_bytes()) == {name: [it[name] or None for it in records] for name in records[0]}


def test_what_the_csv_module_writes():
    rows = [["a", "b"], ["1", 'ha "ha" ha'], ["Once upon \r\na time", "x, y"], ["ʤ", '{"k": [1, 2]}']]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    assert table(text.getvalue()) == {name: list(values) for name, *values in zip(*rows, strict=True)}
