"""A feature or a fault reads the same wherever it stands, and however the file is cut or fed."""

import gzip
import io
import random
import re
import warnings
from collections import Counter
from typing import NamedTuple

import pytest

import streament as se
from streament.errors import DataError, DataWarning

ROWS = 300
FILLER = (("plain", "x", "1"), ("other", "y", "2"), ("third", "z", "3"))


class Case(NamedTuple):
    lines: bytes  # any ~ is a run of plain rows
    rows: list | None  # None: an error at the first line, which alone is lost if bad rows are skipped
    delimiter: bytes = b","
    top: bytes = b"kind,note,n\n"
    order: tuple = (0, 1, 2)  # of the fields in the rows below
    needs_restart: bool = False


CASES = {
    "stray quote": Case(b'b,"oops,4\n~c,"a b",5\n', None),
    "unclosed quote": Case(b'b,"oops,4\n', None),
    "stray quote first": Case(b'"b,oops,4\n~c,5" disk,5\n', None),
    "long row": Case(b"b,c,4,5\n", None),
    "quoted lines": Case(b'b,"one\nkind,note,n\n# two",4\n', [("b", "one\nkind,note,n\n# two", "4")]),
    "backslash at the end": Case(
        b'b,"size 5\\"",4\nc,"x",4\nd,"size 7\\"",4\n',
        [("b", 'size 5"', "4"), ("c", "x", "4"), ("d", 'size 7"', "4")],
    ),
    "one backslash": Case(b'b,"size 5\\"",4\n', [("b", 'size 5"', "4")]),
    "backslashes inside": Case(b'b,"say \\"hi\\", ok",4\n', [("b", 'say "hi", ok', "4")]),
    "backslash and lines": Case(b'b,"a \\"b\nc",4\n', [("b", 'a "b\nc', "4")]),
    "backslashes above": Case(
        b'a,"x\\\\y",4\n~b,"\\"q\\"",4\n', [("a", "x\\y", "4"), ("b", '"q"', "4")], needs_restart=True
    ),
    "a folder": Case(b'b,"C:\\",4\n', [("b", "C:\\", "4")]),
    "bare quotes apart": Case(
        b'"Weird Al\tx\t4\n~c\tdisk 5"\t4\n', [('"Weird Al', "x", "4"), ("c", 'disk 5"', "4")], b"\t"
    ),
    "bare quotes": Case(b'"Weird" Al\tx\t4\n', [('"Weird" Al', "x", "4")], b"\t"),
    "bare quote with pipes": Case(b'b|"open|4\n', [("b", '"open', "4")], b"|"),
    "bare quotes below others": Case(
        b'"a"\tx\t4\n~"b" c\tx\t4\n', [('"a"', "x", "4"), ('"b" c', "x", "4")], b"\t", needs_restart=True
    ),
    "quoted lines with tabs": Case(b'b\t"one\ntwo"\t4\n', [("b", "one\ntwo", "4")], b"\t"),
    "stray byte": Case(b"b,\xff,4\n~~K\xc3\xb6ln,x,4\n", [("b", "?", "4"), ("Köln", "x", "4")]),
    "stray bytes": Case(b"\xff\xfe,\xff,4\n~K\xc3\xb6ln,x,4\n", [("??", "?", "4"), ("Köln", "x", "4")]),
    "header": Case(b"kind,note,n\n", []),
    "quoted header": Case(b'"kind","note", "n"\r\n', []),
    "header with a mark": Case(b'\xef\xbb\xbf"kind",note,n\n', []),
    "header in another order": Case(b"n,kind,note\n", [], order=(2, 0, 1)),
    "header and back": Case(b'"note","kind","n"\nx,b,4\nkind,note,n\n', [("b", "x", "4")]),
    "header of fewer columns": Case(b"n,kind\n4,b\nkind,note,n\n", [("b", None, "4")]),
    "mark": Case(b'\xef\xbb\xbf"b,c",x,4\n', [("b,c", "x", "4")]),
    "zeros": Case(bytes(700) + b'"b",x,4\n', [("b", "x", "4")]),
    "one zero": Case(b"\0b,x,4\n\0\0\n", [("b", "x", "4")]),
    "comment": Case(b"# paused\n## at noon, by hand\n# saved,,\n", []),
    "number of": Case(b"# of visits,,\nc,x,4\n", [("# of visits", None, None), ("c", "x", "4")]),
    "short rows": Case(
        b"#ff0000\nb,x\nc,x,4\n", [("#ff0000", None, None), ("b", "x", None), ("c", "x", "4")]
    ),
    "section": Case(b"\nOffice,,\nkind,note,n\n", [], top=b"Travel,,\nkind,note,n\n"),
    "years": Case(b"2024,,\nkind,note,n\n", [], top=b"2023,,\nkind,note,n\n"),
    "a row above a section": Case(
        b"b,,\nkind,note,n\n7,,\nkind,note,n\n",
        [("b", "x", "4"), ("b", None, None), ("7", None, None)],
        top=b"Travel,,\nkind,note,n\nb,x,4\n",
    ),
    "bare title": Case(b"Office\nkind,note,n\n", []),
    "sparse row above a header": Case(b"b,,\nkind,note,n\n", [("b", None, None)]),
    "last column": Case(b"b,x,4,remark\n", [("b", "x", "4")], top=b"kind,note,n,\n"),
}


def built(case, place, rng):
    """The file, its rows, and the line on which the case begins."""
    rows = Counter(case.rows or [])

    def plain(count, order=(0, 1, 2)):
        chosen = rng.choices(FILLER, k=count)
        rows.update(chosen)
        return b"".join(case.delimiter.join(row[at].encode() for at in order) + b"\n" for row in chosen)

    above = case.top.replace(b",", case.delimiter) + plain(place)
    middle = re.sub(b"~", lambda _: plain(rng.choice([1, 30, 200])), case.lines)
    return above + middle + plain(ROWS - place, case.order), rows, above.count(b"\n") + 1


def tidied(rows):
    """A stray byte is a letter or a surrogate, as the bytes near it suggest."""
    tidy = Counter()
    for row, count in rows.items():
        tidy[tuple(value and re.sub("[ÿþ\udcff\udcfe]", "?", value) for value in row)] += count
    return tidy


def scanned(source, threads=1, **options):
    profile = se.scan(source, [("kind", "note", "n")], threads=threads, **options)
    return Counter(profile["kind", "note", "n"].to_dict())


def read(source, **options):
    chunks = se.read(source, ["kind", "note", "n"], **options)
    return Counter(
        row for chunk in chunks for row in zip(chunk["kind"], chunk["note"], chunk["n"], strict=True)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CASES)
def test_the_place_and_the_cuts_make_no_difference(tmp_path, cut, name):
    case, rng, path = CASES[name], random.Random(name), tmp_path / "data"
    for place in (3, rng.randrange(20, 100), rng.randrange(100, ROWS), rng.randrange(100, ROWS)):
        data, rows, line = built(case, place, rng)
        path.write_bytes(data)
        results = []
        for threads in (1, 2, rng.randrange(3, 30)):
            cut(rng.choice([7, 64, 1000, 1 << 20]), rng.choice([24, 48, 400]))
            if case.rows is None:
                with pytest.raises(DataError, match=f"line {line}: "):
                    scanned(path, threads)
                lines = data.splitlines(keepends=True)
                without = io.BytesIO(b"".join(lines[: line - 1] + lines[line:]))
                assert scanned(path, threads, bad_rows="skip") == scanned(without)
                continue
            results.append(scanned(path, threads))
            if not case.needs_restart:
                results += [read(path), scanned(io.BytesIO(gzip.compress(data)))]
        assert all(result == results[0] and tidied(result) == rows for result in results), place


@pytest.mark.parametrize(
    ("name", "option"), [("backslashes above", "escape"), ("bare quotes below others", "quote")]
)
def test_a_stream_that_cannot_go_on_names_the_line_and_the_option(name, option):
    data, _, _ = built(CASES[name], 200, random.Random(0))
    line = next(at for at, text in enumerate(data.splitlines(), 1) if text.startswith((b"b", b'"b')))
    with pytest.raises(DataError, match=f"line {line}: .*{option}="):
        read(io.BytesIO(data))


def test_a_guess_of_escapes_is_checked_too():
    with pytest.raises(DataError, match=r"line 203: .*escape="):
        se.scan(io.BytesIO(b'a,b\n"say \\"hi\\"",1\n' + b"x,1\n" * 200 + b'"C:\\","y"\n'))


@pytest.mark.parametrize("top", ["id,k,\n", ""])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_last_column_that_fills_far_down(tmp_path, cut, top, threads):
    cut()
    (path := tmp_path / "data").write_text(top + "1,a,\n" * 300 + "3,a,remark\n" + "1,a,\n" * 50)
    assert se.scan(path, threads=threads)["column3"].to_dict() == {None: 350, "remark": 1}
    with pytest.raises(DataError, match=f"line {301 + bool(top)}: .*names="):
        list(se.read(path))


@pytest.mark.parametrize("encoding", ["cp932", "gbk"])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_late_character_may_hold_the_delimiter(tmp_path, cut, encoding, threads):
    cut(4096)
    words = (
        ["ポイント", "さくら", "名古屋", "東京"]
        if encoding == "cp932"
        else ["青绿蜷缩", "乌黑浊响", "浅白", "億"]
    )
    data = ("k|n\n" + "plain|1\n" * 2000 + "".join(f"{word}|2\n" for word in words)).encode(encoding)
    assert data.count(b"|") > data.count(b"\n")
    (path := tmp_path / "data").write_bytes(data)
    assert set(se.scan(path, threads=threads)["k"].to_dict()) == {"plain", *words}
    with pytest.raises(DataError, match="encoding="):
        list(se.read(path))


@pytest.mark.parametrize("line", [b'{"k": "%b"}\n', b'1,%b,{"a": 1}\n'])
def test_a_stray_byte_above_json_leaves_utf8_alone(line):
    top = b"" if line.startswith(b"{") else b"n,k,more\n"
    data = top + line % b"\xff" + line % b"plain" * 9000 + line % "Köln".encode()
    assert se.scan(io.BytesIO(data), ["k"])["k"]["Köln"] == 1


def test_a_row_of_values_that_are_also_names_moves_no_columns():
    profile = se.scan(io.BytesIO(b"home,away\nhome,draw\naway,home\nwin,loss\n"), ["home", "away"])
    assert profile["home"].to_dict() == {"home": 1, "away": 1, "win": 1}
    assert se.scan(io.BytesIO(b"0,1,2\n5,6,7\n2,1,0\n8,8,8\n"), header=True).total == 3


def test_a_quote_that_stays_open_past_the_limit_costs_one_line(tmp_path, cut, monkeypatch):
    cut()
    monkeypatch.setattr("streament.io.formats.detection.RECORD_LIMIT", 1000)
    (path := tmp_path / "data").write_text("a,b\n" + "1,2\n" * 40 + '1,"x\n' + "3,4\n" * 900 + '5,6"\n')
    for threads in (1, 3):
        profile = se.scan(path, threads=threads, bad_rows="skip")
        assert (profile.total, profile.skipped) == (941, 1)


@pytest.mark.parametrize(
    ("top", "row", "column"),
    [
        ("time,k\n", "2025-03-04T09:00:01Z,a\n", "k"),
        ("", '{"time": "2025-03-04T09:00:01Z", "k": "a"}\n', "k"),
        ("", "time=2025-03-04T09:00:01Z k=a\n", "k"),
        ("", '192.0.2.1 - a [04/Mar/2025:09:00:01 +0000] "GET / HTTP/1.1" 200 5\n', "user"),
        ("#Fields: date time k\n", "2025-03-04 09:00:01 a\n", "k"),
        ("#separator \\x09\n#fields\tts\tk\n", "1741078801.0\ta\n", "k"),
    ],
)
def test_a_hole_at_the_head_is_passed_over(tmp_path, cut, monkeypatch, top, row, column):
    cut(1000)
    monkeypatch.setattr("streament.io.formats.detection.RECORD_LIMIT", 5000)
    (path := tmp_path / "data").write_bytes(bytes(20_001) + (top + row * 200).encode())
    for threads in (1, 3):
        assert se.scan(path, threads=threads)[column].to_dict() == {"a": 200}
    assert sum(map(len, se.read(io.BytesIO(path.read_bytes())))) == 200
    assert list(se.timeline(path, [column], every="1min")["rows"]) == [200]


def test_a_header_of_too_many_names_is_refused():
    with pytest.raises(DataError, match="limit of 1,000,000 columns"):
        se.scan(io.BytesIO(gzip.compress(b"a," * 2_000_000 + b"a\n1\n", 1)))
    with warnings.catch_warnings(action="ignore"):
        assert se.scan(io.BytesIO(b'k,n\n1,"' + b"a," * 1_100_000 + b'"\n'), ["k"]).total == 1


def test_following_loses_only_the_line_of_a_stray_quote(tmp_path):
    data, _, _ = built(CASES["stray quote"], 200, random.Random(0))
    (path := tmp_path / "data.csv").write_bytes(data + b"n,kind,note\n4,last,x\n")
    kinds = []
    with pytest.warns(DataWarning, match="line 202"), se.follow(path, ["kind"], start="beginning") as chunks:
        while "last" not in kinds:
            kinds += next(chunks)["kind"]
    assert len(kinds) == data.count(b"\n") - 1
    assert "b" not in kinds
