"""Where a table starts and what its columns are called, for heads that are easy to misread."""

import random

import pytest

from streament.io.formats.csv import table as table_module

from .reading import PROSE, detected, reading, rows

SUMMARY = "Description,,Summary Amt.\n" + rows("Total ~,,@.50", 4) + "\n"
STATEMENT = "Date,Description,Amount,Balance\n" + rows("01/0@/2024,Shop,-@.00,9@.00")
SECTION = "kind,amount\n" + rows("~,@")

HEADS = {
    "sections": ("Travel,\n" + SECTION + "Office,\n" + SECTION, "kind|amount", 2),
    "sections apart": ("Travel,\n,\n" + SECTION + ",\nOffice,\n,\n" + SECTION, "kind|amount", 3),
    "sections with other names": (
        "Travel,\n,\n" + SECTION + ",\nitem,cost\n" + rows("~,@"),
        "kind|amount",
        3,
    ),
    "a short first section": ("Travel,\nkind,amount\nair,5\n,\n" + SECTION, "kind|amount", 2),
    "a short first table": ("item,cost\nair,5\n\n" + SECTION, "item|cost", 1),
    "records above a wider table": ("day,n\n" + rows("2024-01-0@,@") + "\n" + STATEMENT, "day|n", 1),
    "words above a wider table": ("kind,who\n" + rows("air,~") + "\n" + STATEMENT, "kind|who", 1),
    "a summary": (SUMMARY + STATEMENT, "Date|Description|Amount|Balance", 7),
    "padded facts": ("Owner,Ann,\nBank,Big,\n,,\nk,n,m\n" + rows("~,@,@"), "k|n|m", 4),
    "facts as wide as the table": ("Owner,Ann\nBank,Big\n\n" + SECTION, "kind|amount", 4),
    "facts above data": ("Station,Bern\nHeight,540\n\n" + rows("2024-01-0@,@,a"), "#3", 3),
    "facts above data, no gap": ("Station,Bern\nHeight,540\n" + rows("2024-01-0@,@,a,b"), "#4", 2),
    "padded facts above data": ("Station,Bern,\nHeight,540,\n,,\n" + rows("2024-01-0@,@,a"), "#3", 3),
    "one fact above data": ("Exported,2024-01-31\n\n" + rows("~,@,a"), "#3", 2),
    "a padded title above data": ("Readings,,\n,,\n" + rows("@,7,a"), "#3", 2),
    "a short first row": ("5\n" + rows("@,a"), "#2", 0),
    "sparse first rows": ("1,a,,\n2,b,,\n,,,\n" + rows("@,c,d,e"), "#4", 0),
    "a header that lacks names": ("a,b\n\n" + rows("@,7,5"), "a|b", 1),
    "a header of two rows": (
        "id,Seen?,,,Rank,,\n,I,II,III,I,II,III\n" + rows("@,x,y,z,1,2,3"),
        "id|Seen?|column3|column4|Rank|column6|column7",
        1,
    ),
    "a fence": ("```csv\nk,n\na,1\n```\n", "k|n", 2),
    "a fence above one column": ("```\nname\nann\n```\n", "name", 2),
    "a fence above data": ("```\n1,2\n3,4\n```\n", "#2", 1),
    "hashtags": ("#tag,n\n#a,1\n#b,2\nc,3\n", "#tag|n", 1),
    "many hashtags": ("#tag,n\n" + rows("#~,@", 20) + "c,3\n", "#tag|n", 1),
    "a comment above hashtags": ("#made by Ann, today\n#tag,n\n#a,1\nc,3\n", "#tag|n", 2),
    "a commented row": ("#a,1\nk,n\nb,2\n", "k|n", 2),
    "a name among the values": (
        "country,id,hello\n" + rows("L~,~,h~", 26) + "Indonesia,id,halo\n",
        "country|id|hello",
        1,
    ),
    "a name among few values": (
        "country,id,hello\n" + rows("L~,en,h~", 5) + "Indonesia,id,halo\n",
        "country|id|hello",
        1,
    ),
    "an odd name among the values": ("lemma,gloss\n" + rows("~,x~", 20) + "lemma,form\n", "lemma|gloss", 1),
    "a value that comes again": ("ann,red\nbob,blue\ncy,red\ndee,green\neve,pink\n", "#2", 0),
    "a code that comes again": ("Ann,T5\nBob,T5\n", "#2", 0),
    "units": ("city,area\n,km²\n" + rows("~,@"), "city|area", 2),
    "units in brackets": ("t;v\n[s];[furlong]\n" + rows("@;-@,5"), "t|v", 2),
    "compound units": ("t,v,c\ns,m/s,mg/L\n" + rows("@,@,0.@"), "t|v|c", 2),
    "units below dashes": ("t,v\n---,---\ns,kg\n" + rows("@,@"), "t|v", 3),
    "a missing number": ("k,n\nann,n/a\n" + rows("~,@"), "k|n", 1),
    "a letter among numbers": ("k,n,m\nann,m,5.5\n" + rows("~,@,@"), "k|n|m", 1),
    "an id first": ("id\tkind\tm\n" + rows("@\ta\t5\tx"), "id|kind|m", 1),
    "a quoted id first": ('"id"\t"kind"\n' + rows('"@"\t"a"\t"x"'), "id|kind", 1),
    "a user first": ("user\tage\n" + rows("u@\t5\tx"), "user|age", 1),
    "a time first": ("when\tn\n" + rows("2024-01-0@\t5\t7"), "when|n", 1),
    "a text first": ("sku\tkind\n" + rows("A@\ta\t5"), "sku|kind", 1),
    "repeats first": ("s\tt\n" + rows("a\t@\t5"), "s|t", 1),
    "a quoted title": ('"Sales"\n' + rows('"~",@'), "#2", 1),
}


@pytest.mark.parametrize("what", HEADS)
def test_a_head_is_read_alike_whichever_column_is_asked_for(what):
    text, names, lines = HEADS[what]
    assert reading(text) == (names, lines)
    table = detected(text)
    assert table.start == len("".join(text.splitlines(keepends=True)[:lines]).encode())
    for name in table.names:
        assert detected(text, wanted=[name]) == table


@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize("count", [1, 2, 200])
@pytest.mark.parametrize("names", [["kind"], ["kind", "n"], ["id", "n"]])
def test_row_names_of_r(delimiter, count, names):
    top = delimiter.join(f'"{name}"' for name in names)
    text = top + "\n" + rows(delimiter.join(['"@"', *"50"[: len(names)]]), count)
    assert reading(text) == ("|".join(["column1", *names]), 1)
    assert not detected(text).warnings


@pytest.mark.parametrize("top", ["name,,,", "#tag,n,m,k", "# tag,n,m,k", "1,2,3,4"])
def test_given_options_are_obeyed(top):
    table = detected(f"{top}\nk,s,m,kg\n" + rows("~,@,@,@"), header=True, skip_rows=0)
    assert (table.header.decode(), table.lines) == (top, 1)


def test_a_header_that_is_promised_may_stand_below_a_title():
    assert reading("Cities,\n" + SECTION, header=True) == ("kind|amount", 2)
    assert reading("Cities\nname,colour\nann,red\n", header=True) == ("name|colour", 2)
    assert reading("name,,\nann,red,x\nbob,blue,y\n", header=True) == ("name|column2|column3", 1)
    assert reading("name,,\n,,\n1,5,3\n4,2,6\n", header=True) == ("name|column2|column3", 1)
    assert reading("a,2020\n\n1,5,3\n4,2,6\n", header=True) == ("a|2020", 1)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("item,cost\n" + rows("~,@", 4) + "\n" + STATEMENT, "left out 5 title"),
        ("k,n\nann,absent\n" + rows("~,@"), "it was counted as a row"),
        ("size\tkind\n" + rows("car@\t0.5\ta"), "one name short"),
        ("size\tkind\n" + rows("@\t0.5\ta"), "one name short"),
    ],
)
def test_doubts_are_warnings(text, warning):
    (said,) = detected(text).warnings
    assert warning in said


@pytest.mark.parametrize(
    "what", ["a summary", "padded facts", "facts above data", "units", "a missing number"]
)
def test_clear_cases_give_a_warning(what):
    assert detected(HEADS[what][0]).warnings == []


def test_bare_row_names_beside_numbers_give_no_warning():
    assert "one name short" in detected("sku\tprice\n" + rows("A@\t5\t7")).warnings[0]


def test_empty_fields_at_the_end_of_the_header_are_counted():
    table = detected("id,k,\n" + rows("@,a,"))
    assert (table.names, table.most_fields) == (["id", "k"], 3)
    assert detected("id,k,\n1,a,\n3,a,remark\n").names == ["id", "k", "column3"]


def test_what_is_proven_is_obeyed_and_noted():
    assert "quote" in detected("a\tb\nx\t1\n").doubts
    table = detected("a\tb\nx\t1\n", proven={"quote": ""})
    assert (table.dialect.quote, "quote" in table.doubts) == ("", False)
    assert "plain text" in table.notes[-1]
    table = detected("a,b\nx,1\n", wanted=["a"], proven={"escape": "\\"})
    assert table.dialect.escape == "\\"
    assert "backslashes" in table.notes[-1]


def test_words_are_data_after_a_file_without_a_header():
    assert reading("ann,red\nbob,blue\n", follows_headerless=True) == ("#2", 0)
    assert reading(SECTION, follows_headerless=True) == ("kind|amount", 1)


def test_prose_gives_way_to_names_and_suffixes():
    text = "how did you like the show\nwell\n"
    assert reading(text) == PROSE
    assert reading(text, name="a.csv") == reading(text, wanted=[text[:25]]) == (text[:25], 1)
    assert reading("started\nstopped\n", name="a.log") == reading("a,b\n", wanted=["line"]) == PROSE
    assert reading("Title\nline,n\n1,2\n", wanted=["line"]) == ("line|n", 2)


def test_the_quick_path_agrees_with_the_rules(monkeypatch):
    generator = random.Random(1)
    usual = [
        "a,1",
        "b,2.5",
        "k,n",
        '"x,y",3',
        "s,kg",
        "1,2",
        "x;y;z,1",
        "p\tq,1",
        "#c,1",
        "---,---",
        "it's,1",
    ]
    rare = ["", ",", " , ", '"",""', "k,n,m", "title", "'a','b'", '"a\\"b",1', '"a\nb",1', '5" x,1', "\t,\t"]
    texts = []
    for _ in range(1500):
        lines = generator.choices(generator.sample(usual, 3), k=generator.randrange(14))
        for line in generator.sample(rare, generator.randrange(2)):
            lines.insert(generator.randrange(len(lines) + 1), line)
        top = generator.choice(["k,n", "k,2020", "k,n;m", "#x,k", "k,", "k, ", "'k','n'"])
        text = generator.choice(["\n", "\r\n", "\r"]).join([top, *lines, ""])
        texts.append((text.replace(",", generator.choice(",,;\t|")), generator.choice([[], ["k"]])))
    quick = [detected(*given) for given in texts]
    assert sum(bool(table_module._plain_delimiter(text.encode().splitlines(True))) for text, _ in texts) > 100
    monkeypatch.setattr(table_module, "_plain_delimiter", lambda lines: None)
    for given, table in zip(texts, quick, strict=True):
        assert detected(*given) == table, given


@pytest.mark.parametrize(("second", "lines"), [("spades,A", 1), ("shirt,m", 1), (",m", 2), ("Unit,m", 2)])
def test_a_letter_beside_a_text_value_is_no_unit(second, lines):
    assert reading(f"kind,size\n{second}\n" + rows("~,@")) == ("kind|size", lines)


def test_an_unnamed_last_column_can_be_asked_for_before_its_first_value():
    assert reading("id,k,\n" + rows("@,~,"), wanted=["column3"]) == ("id|k|column3", 1)
