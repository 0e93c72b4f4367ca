"""The parallel scan gives the csv module's answer, however the file is cut."""

import csv
import io
import random
import unicodedata
from collections import Counter

import pytest

import streament as se
from streament._kernels.columns.cleaning import foreign_rows
from streament._kernels.columns.column import KeyColumn
from streament._kernels.columns.objects import ObjectColumn
from streament.errors import ColumnError, DataError, DataWarning
from streament.io.formats import detection
from streament.io.parallel import workers


def write(folder, data, name="data.csv"):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


PIECES = [
    "a",
    "b",
    "é",
    ",",
    '"',
    "\n",
    "\r\n",
    " ",
    "x,y,z\n",
    "\n1,2,3\n4,5,6\n7,8,9\n" * 3,
    "long value " * 3,
]


@pytest.mark.parametrize("seed", range(40))
def test_scan_equals_the_csv_module(tmp_path, cut, seed):
    rng = random.Random(seed)
    rows = [
        ["k" + "".join(rng.choices(PIECES, k=rng.randrange(3)))]
        + ["".join(rng.choices(PIECES, k=rng.randrange(3))) for _ in range(2)]
        for _ in range(rng.randrange(1, 120))
    ]
    text = io.StringIO()
    ending = rng.choice(["\n", "\r\n", "\r"])
    quoting = csv.QUOTE_ALL if ending != "\r\n" else rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    csv.writer(text, lineterminator=ending, quoting=quoting).writerows([["p", "q", "r"], *rows])
    path = write(tmp_path, text.getvalue()[: -len(ending)] if seed % 3 else text.getvalue())
    expected = Counter((row[0], row[2] or None) for row in rows)
    for threads in (1, 2, 3, 9):
        cut(rng.choice([1, 7, 64, 1000]), rng.choice([12, 48, 400]))
        profile = se.scan(path, [("p", "r")], threads=threads, clean=False)
        assert profile["p", "r"].to_dict() == expected
        assert not [note for note in profile.notes if "case" not in note]
    size = rng.randrange(1, 30)
    chunks = list(se.read_csv(path, ["q"], chunk_rows=size, clean=False))
    assert {len(chunk) for chunk in chunks[:-1]} <= {size}
    assert [value for chunk in chunks for value in chunk["q"]] == [row[1] or None for row in rows]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_lines_are_right_in_any_range(tmp_path, cut, threads):
    cut()
    rows = ['a,"x\ny"\n', "b,z\n"] * 40
    for at in (1, 30, 55, 80):
        line = 3 + "".join(rows[:at]).count("\n")

        def with_row(row, at=at):
            return write(tmp_path, "".join(["Title\nk,n\n", *rows[:at], row, *rows[at:]]))

        with pytest.raises(DataError, match=f"data.csv, line {line}: the row has 3"):
            se.scan(with_row("1,2,3\n"), ["k"], threads=threads)
        skipping = se.scan(with_row("1,2,3\n"), ["k"], threads=threads, bad_rows="skip")
        assert (skipping.total, skipping.entropy("k")) == (80, 1)
        assert f"(line {line})" in skipping.notes[-1]
        assert se.scan(with_row("c\n"), ["k"], threads=threads).notes[-1].endswith(f"first on line {line}")


def test_a_wrong_guess_is_no_error(tmp_path, cut):
    cut()
    path = write(tmp_path, 'k,n\n1,"' + "x,y\n1,2,3,4\n" * 100 + '"\n2,z\n')
    assert se.scan(path, ["k"], threads=4, convert={"k": int})["k"].to_dict() == {1: 1, 2: 1}


@pytest.mark.parametrize("threads", [1, 4])
def test_field_changes_reach_later_ranges(tmp_path, cut, threads):
    cut()
    text = "#Fields: a b\n" + "1 2\n" * 60 + "#Fields: c b a\n" + "3 2 4\n" * 90
    profile = se.scan(write(tmp_path, text), ["a", "c"], threads=threads)
    assert (profile["a"].to_dict(), profile["c"].to_dict()) == ({"1": 60, "4": 90}, {None: 60, "3": 90})


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "utf-8"])
@pytest.mark.parametrize("threads", [1, 3])
def test_an_encoding_that_shows_late(tmp_path, encoding, threads):
    words = ["青绿蜷缩", "乌黑浊响", "图"] if encoding == "gbk" else ["Zürich", "Köln", "é"]
    data = ("k,n\n" + "plain,1\n" * 600_000 + "".join(f"{word},2\n" for word in words)).encode(encoding)
    for source in (write(tmp_path, data), io.BytesIO(data)):
        profile = se.scan(source, ["k"], threads=threads, where={"k": set(words)})
        assert profile["k"].to_dict() == dict.fromkeys(words, 1)
        assert len(profile.notes) == (encoding != "utf-8")


@pytest.mark.parametrize("threads", [1, 4])
def test_every_range_uses_the_encoding_that_showed_first(tmp_path, cut, threads):
    cut(4096)
    # In GBK, the last word is also valid UTF-8.
    text = "k\n" + "plain\n" * 1000 + "青绿蜷缩\n乌黑浊响\n" + "plain\n" * 3000 + "图\n"
    profile = se.scan(write(tmp_path, text.encode("gbk")), threads=threads)
    assert set(profile["k"].to_dict()) == {"plain", "青绿蜷缩", "乌黑浊响", "图"}


@pytest.mark.parametrize("closer", ["", 'say "hi"\t3\n'])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_bare_quote_far_down_swallows_no_rows(tmp_path, cut, threads, closer):
    cut(4096)
    top = "k\tn\n" + "plain\t1\n" * 2000
    path = write(tmp_path, top + '"open\t2\n' + "plain\t1\n" * 2000 + closer)
    profile = se.scan(path, threads=threads)
    assert (profile.total, profile["k"]['"open']) == (4001 + bool(closer), 1)
    assert "plain text" in " ".join(profile.notes)
    assert sum(map(len, se.read(path))) == profile.total
    assert se.scan(write(tmp_path, top + '"two\nlines"\t2\n'), threads=threads)["k"]["two\nlines"] == 1


def test_a_stray_byte_in_utf8_joins_nothing():
    data = "k\né\nü\nñ\n".encode() + b"\xe9\n\xe8\n"
    assert se.scan(io.BytesIO(data))["k"].to_dict() == dict.fromkeys(["é", "ü", "ñ", "\udce9", "\udce8"], 1)


def test_every_character_that_composition_touches_is_looked_at():
    characters = [chr(code) for code in range(0x80, 0x30000) if not 0xD800 <= code < 0xE000]
    decomposed = map(unicodedata.decomposition, characters)
    seconds = {chr(int(it.split()[1], 16)) for it in decomposed if " " in it and "<" not in it}
    touched = [
        character
        for character in characters
        if (unicodedata.combining(character) and character != "\N{DEVANAGARI SIGN VIRAMA}")
        or character in seconds
        or "\u1161" <= character <= "\u11c2"
        or not unicodedata.is_normalized("NFC", character)
    ]
    for prefix in ("", "a value too long for a key "):
        assert len(foreign_rows(KeyColumn(ObjectColumn([prefix + it for it in touched])), True)) == len(
            touched
        )
    assert (
        foreign_rows(
            KeyColumn(ObjectColumn(["Zürich", "Москва", "東京", "서울", "दिल्ली", "“🍉”", None])), True
        )
        is None
    )


def test_the_record_limit(tmp_path, cut, monkeypatch):
    cut()
    monkeypatch.setattr(detection, "RECORD_LIMIT", 1000)
    for threads in (1, 3):
        assert se.scan(write(tmp_path, "a,b\n" + f"1,{'x' * 990}\n" * 4), threads=threads).total == 4
        for tail in ("", '"\n3,4\n'):
            with pytest.raises(DataError, match="line 42: the record is longer"):
                se.scan(write(tmp_path, "a,b\n" + "1,2\n" * 40 + '1,"' + "x\n" * 900 + tail), threads=threads)
    with pytest.raises(DataError, match="line 1: the record is longer"):
        se.scan(io.BytesIO(b"x" * 5000))


def test_columns_are_matched_by_name_in_every_file(tmp_path, cut):
    cut()
    write(tmp_path, "", "0.csv")
    write(tmp_path, "a,b\n" + "1,x\n" * 50, "1.csv")
    write(tmp_path, "B;extra;A\n" + "y;0;2\n" * 70, "2.csv")
    write(tmp_path, '{"b": "z", "a": 3}\n', "3.jsonl")
    for threads in (1, 3):
        profile = se.scan(tmp_path / "*", pairs=True, threads=threads)
        assert profile["a", "b"].to_dict() == {("1", "x"): 50, ("2", "y"): 70, ("3", "z"): 1}
        assert "'extra'" in " ".join(profile.notes)
    write(tmp_path, "a,c\n1,2\n", "4.csv")
    with pytest.raises(ColumnError, match=r"4\.csv has no column 'b'"):
        se.scan(tmp_path / "*")


def test_a_range_that_starts_inside_quotes_is_counted_again(tmp_path, cut, monkeypatch):
    cut()
    path = write(tmp_path, "k,n\n" + ('a,"' + "x,y\n" * 30 + '"\nb,z\n') * 9)
    parts, count_part = [], workers.count_part
    monkeypatch.setattr(
        workers, "count_part", lambda part, *rest: parts.append(part) or count_part(part, *rest)
    )
    assert se.scan(path, ["k"], threads=12)["k"].to_dict() == {"a": 9, "b": 9}
    assert any(part.continues and not part.guessed for part in parts)


ROWS = b"ip,status,note\na,200,x\nb,404,\na,500,y\nc,200,\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": {"status": "200"}}, "ac"),
        ({"where": {"STATUS": {"404", "500"}}}, "ab"),
        ({"where": {"status": lambda status: status < "500", "note": None}}, "bc"),
        ({"where": {"note": lambda note: note != "x"}}, "abc"),
        ({"where": {"status": range(400, 600)}, "convert": {"status": int}}, "ab"),
        ({"where": {"ip": "A"}, "convert": {"ip": str.upper}}, "AA"),
        ({"where": {"ip": "nobody"}}, ""),
    ],
)
def test_convert_then_where(options, expected):
    assert se.scan(io.BytesIO(ROWS), ["ip"], **options)["ip"].to_dict() == Counter(expected)
    chunks = se.read(io.BytesIO(ROWS), ["ip"], chunk_rows=1, **options)
    assert sorted(value for chunk in chunks for value in chunk["ip"]) == list(expected)


def test_exclude():
    assert list(se.scan(io.BytesIO(ROWS), exclude="NOTE").columns) == ["ip", "status"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"where": {"status": 200}}, TypeError, "convert="),
        ({"where": {"ip": 1}, "convert": {"ip": str.upper}}, TypeError, "never matches"),
        ({"where": {"state": "1"}}, ColumnError, "no column 'state'"),
        ({"convert": {"state": int}}, ColumnError, "state"),
        ({"convert": {"ip": 1}}, TypeError, "function"),
        ({"exclude": ["state"]}, ColumnError, "state"),
        ({"sep": ";"}, TypeError, "delimiter"),
        ({"format": "xml"}, ValueError, "jsonl"),
        ({"format": "jsonl", "delimiter": ","}, ValueError, "for CSV"),
        ({"delimiter": "::"}, ValueError, "one ASCII character"),
        ({"header": 0}, ValueError, "True, False"),
        ({"threads": 0}, ValueError, "at least 1"),
        ({"encoding": "klingon"}, ValueError, "klingon"),
        ({"pattern": "(a)"}, ValueError, "named group"),
        ({"missing_values": [-1]}, TypeError, "'-1'"),
        ({"progress": "yes"}, TypeError, "progress"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        se.scan(io.BytesIO(ROWS), **options)


def test_progress_ends_at_the_total(tmp_path, cut, capsys):
    cut()
    path, calls = write(tmp_path, "a,b\n" + "1,2\n" * 500), []
    se.scan(path, threads=3, progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert calls[-1] == (2004, 2004)
    se.scan(io.BytesIO(ROWS), progress=lambda *call: calls.append(call))
    assert calls[-1] == (len(ROWS), None)
    se.scan(path, progress=True)
    assert "100%" in capsys.readouterr().err


def test_skipped_lines_give_one_warning(tmp_path, cut):
    cut()
    path = write(tmp_path, ('{"a": 1}\n' * 30 + "Traceback\n") * 3)
    with pytest.warns(DataWarning, match="lines 31, 62, 93") as caught:
        profile = se.scan(path, threads=4)
    assert (profile.total, profile.skipped, len(caught), caught[0].filename) == (90, 3, 1, __file__)
