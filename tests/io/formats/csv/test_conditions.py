"""Heads that lie just beside a rule, so that each of its conditions matters."""

import pytest

from .reading import PROSE, detected, reading, rows

WORDS = "ann,red\nbob,blue\n"


@pytest.mark.parametrize(
    ("text", "given", "dialect"),
    [
        ("a,b\n'x',1\ny,2\nz,3\n", {}, ',"'),
        ('"a","b"\n\'x\',"1"\n\'y\',"2"\n', {}, ',"'),
        ("'a','b'\n'it\\'s',1\n", {}, ",'\\"),
        ('a,b\n"x \\"y\\"",1\n', {"escape": ""}, ',"'),
        ('a,b\n"C:\\",1\n"D:\\",2\n', {}, ',"'),
        ('a,b\n"x\\"",1\n"y",2\n', {}, ',"\\'),
        ('a,b\n"C:\\"",1\n', {"ended": False}, ',"'),
        ('a,b\n"x\\"""",1\n"\\\\",2\n', {"escape": ""}, ',"'),
        ('a\tb\n"x" y\t1\n', {"quote": '"'}, '\t"'),
        ('a\tb\n"x"\t1\ny\t2\n', {}, '\t"'),
        ('a\tb\n"x ""y"""\t1\n"z" w\t2\nv\t3\n', {}, '\t"'),
        ('a\tb\n"x\t1\ny\t2\n', {}, "\t"),
        ('a\tb\n"x\t1\ny\t2\n', {"ended": False}, '\t"'),
        ('a\tb\n"x" y\t1\n', {"ended": False}, "\t"),
        ("a\tb\n" + rows("~\t@", 97) + '"x\ny\nz"\t1\n', {}, '\t"'),
        ('a"b\n1"2\n', {"delimiter": '"'}, '"'),
        ("|a|\n|b|\n", {"quote": "|"}, "\x1f|"),
        ("sep=:\na:b,c\n1:2,3\n", {"wanted": ["c"]}, ':"'),
        ("a,b\n1,2\n", {"wanted": ["a"], "delimiter": ";"}, ';"'),
        ("a|b|\nc|d|\n", {"quote": "|"}, "\x1f|"),
        ("1,5\n2,25\n", {"names": ["price"]}, '\x1f"'),
        ("1,5\n2,25\n", {"names": ["a", "b"]}, ',"'),
        ("a,x\nb,y\n", {"names": ["a"]}, ',"'),
        ("who\nAl\nDoe, Jane\nRoe, Ann\nPoe, Ed\nCy\n", {}, '\x1f"'),
        ("tags\nred\nblue\nred,blue\n", {}, '\x1f"'),
        ("Prices\nitem, cost\ntea, 5\n", {}, ',"'),
        ("Prices\n\n1, 5\n2, 7\n", {}, ',"'),
        ("tags\na;b\nc;d\n", {"wanted": ["tags"]}, '\x1f"'),
        ("1 2\n3 4\n", {}, '\x1f"'),
        ("a b c\nx y 1\n", {}, '\x1f"'),
        ("1 2 3 x\n4 5 6 y\n", {"format": "csv"}, '\x1f"'),
    ],
)
def test_dialects(text, given, dialect):
    assert "".join(detected(text, **given).dialect) == dialect


@pytest.mark.parametrize(
    ("text", "given", "names", "lines"),
    [
        ("#,name\n" + WORDS, {}, "#|name", 1),
        ("#,name,,\n" + rows("@,~,,"), {}, "#|name", 1),
        ("#\n# by Ann\nname,colour\n" + WORDS, {}, "name|colour", 3),
        ("#note\nname,colour\n" + WORDS, {}, "name|colour", 2),
        ("#note\n#x,y\n1,2\n3,4\n", {}, "#x|y", 2),
        ("```\n1\n2\n", {}, "#1", 1),
        ("# of items,kind\n1,a\n2,b\n", {}, "# of items|kind", 1),
        ("# items\n1\n2\n", {}, "# items", 1),
        ("# a,1\n" * 12 + "b,2\n", {"header": False}, "#2", 0),
        ("Title\n1,a\n2,b\n", {"header": False}, "#2", 0),
        ("##a\n" * 200 + "k,n\na,1\n", {}, "k|n", 201),
        ("k,n\na,1\n\n# one, two, three\n# x, y, z\n", {}, "k|n", 1),
        ("k,n\na,1\nb,2\n\nTotal,\n" + rows("~,@"), {}, "k|n", 1),
        ("a,x\nb,y\n\nTotal,\n" + rows("~,@"), {}, "a|x", 1),
        ("a,x\nb,y\n\nc,z\nd,w\ne,v\n", {}, "a|x", 1),
        ("k,n\n\nnone,absent\n" + rows("~,@"), {}, "k|n", 1),
        ("From,2024-01-01\n\nann,5,7\n" + rows("~,@,@"), {}, "#3", 2),
        ("Owner,Ann,\n,,\nk,n,m\n" + rows("~,@,@"), {}, "k|n|m", 3),
        ("Owner,Ann,,\n,,,\na,b,c,d\nw,x,y,z\n", {}, "a|b|c|d", 3),
        ("Cities,\nname,colour\n" + WORDS, {}, "name|colour", 2),
        ("name,\n" + WORDS, {"wanted": ["name"]}, "name|column2", 1),
        ("Cities,,,,\nk,n,m,p,\n" + rows("~,@,@,@,x"), {}, "k|n|m|p|column5", 2),
        ("Sales,,,,,,\nx,Q1,,,Q2,,\n,a,b,c,d,e,f\n" + rows("~,@,@,@,@,@,@"), {}, "column1|a|b|c|d|e|f", 3),
        ("Sales,,,\n,a,b,c\n" + rows("~,@,@,@"), {}, "column1|a|b|c", 2),
        ("From,May,June,,,,\nk,a,b,c,d,e,f\n" + rows("~,@,@,@,@,@,@"), {}, "k|a|b|c|d|e|f", 2),
        ("a,b,c\n1,2,3\n\n1,2,3,4,5\n1,2,3,4,5\n", {}, "a|b|c", 1),
        ("#,k,\n" + rows("@,~,x"), {}, "#|k|column3", 1),
        ("#\n# by Ann Lee\nname\nann\n", {}, "name", 3),
        ("#tag,who\nfun,ann\n", {}, "#tag|who", 1),
        ("20kg,x\n" + rows("@kg,~"), {}, "#2", 0),
        ("2024,report\nv,2\n\n" + "k,n,m\n" + rows("~,@,@"), {}, "k|n|m", 4),
        ("From,2024-01-01\n\nMore,\n" + rows("@,~"), {}, "From|2024-01-01", 1),
        ("a,5,3\nb,6,4\n\nnone,none,7\n1,2,3\n4,5,6\n", {}, "#3", 0),
        ("1,5\n2,6\n\nnone,lost\n" + rows("@,@"), {}, "#2", 0),
        (rows("~,@") + "\nk,n\n" + rows("~,@"), {}, "#2", 0),
        ("Item,Sum,\nFees,5,\n,,\nk,n,m\n" + rows("~,@,@"), {}, "k|n|m", 4),
        ("From,May,June,,,,\nTo,,,,,,\n,a,b,c,d,e,f\n" + rows("~,@,@,@,@,@,@"), {}, "column1|a|b|c|d|e|f", 3),
        ("name,\n,\nann,\nbob,\n", {}, "name", 1),
        ("Readings\n1,a\n\n2,b\n", {}, "#2", 1),
        ("a,1\nb,2\n" + rows("~,@,4,5,6"), {}, "#5", 0),
        ("a,1\nb,2\n\n1,2,3\n", {}, "#2", 0),
        (rows("~,@") + "\n" + rows("@,1,2", 4), {}, "#2", 0),
        ("Place,46.9,7.4\nHeight,540,m\n\n" + rows("@,1,2,3"), {}, "#4", 3),
        ("Title,,\n#1,2,3\nk,n,m\n" + rows("~,@,@"), {}, "k|n|m", 3),
        ("name,\nann,\nbob,x\ncy,\ndee,\neve,\n", {}, "name|column2", 1),
        ("k,n\n,-\n" + rows("~,@"), {}, "k|n", 2),
        ("k,n,m\n-,-,-\na,1,2\nb,-,3\n", {}, "k|n|m", 1),
        ("Owner,Ann\n\nland,2019,2020\n" + rows("~,@.5,@.5"), {}, "land|2019|2020", 3),
        ("From,2024-01-01,UTC\n\nk,a,b,2020\n" + rows("~,@.5,x,@.5"), {}, "k|a|b|2020", 3),
        ("Owner,Ann,Lee\n\n" + rows("@,1,2,3"), {}, "Owner|Ann|Lee", 1),
        ("Owner,Ann,Lee,\n,,,\nk,a,b,c\n" + rows("~,@,@,@"), {}, "k|a|b|c", 3),
        ("Owner,Ann,Lee,Jr\n\nk,a,b,c,2020\n" + rows("~,@.5,x,y,@.5"), {}, "k|a|b|c|2020", 3),
        ("name\n\nann\nbob\n", {}, "name", 1),
        ("Station,Bern\nRiver,Aare\n\n" + rows("@,7,5"), {}, "#3", 3),
        ("day,n\nnone,5\n\n" + rows("2024-01-0@,@"), {}, "day|n", 1),
        ("Report\n\nk,n\n" + rows("~,@") + "\nwho,what\n" + WORDS, {"wanted": ["who"]}, "k|n", 3),
        ("name\nann\nbob\n", {"wanted": ["ann"]}, "name", 1),
        ("Owner,Ann\nwho,what,why\nann,red,x\n", {"wanted": ["why"]}, "who|what|why", 2),
        ('"a","","c"\n' + rows('"@",1,2,3'), {}, "a|column2|c", 1),
        ("a,b\n" + rows('"~",1,2'), {}, "a|b", 1),
        ('"a","b"\n' + rows("~,1,2"), {}, "a|b", 1),
        ('"mpg","cyl"\n' + rows('"~",21,6'), {}, "column1|mpg|cyl", 1),
        ("1.5\t2\n" + rows("~\t1\t2"), {}, "#3", 0),
        ("x,y\n" + WORDS, {"names": ["X", "y"]}, "X|y", 1),
        ("k,n\na,1\n", {"names": ["x", "y"]}, "x|y", 1),
        ("a,b\nx---y,1\nz,2\n", {}, "a|b", 1),
        ("k,a,b,c\nann,m,none,lost\n" + rows("~,@,@,@"), {}, "k|a|b|c", 1),
        ("NA,NA,7\n1,2,3\n4,5,6\n", {}, "#3", 0),
        ("x,7\n1,5\nred,6\nblue,8\n", {}, "#2", 0),
        ("ann,2020\nbob,\n", {"follows_headerless": True}, "#2", 0),
        ("ann,2020\nbob,150\n", {}, "#2", 0),
        ("land,2020\nChad,1.5\n", {}, "land|2020", 1),
        ("1999,1850,2020\n150,250,350\n", {}, "#3", 0),
        ("5,6,7\n2,9,4\n", {}, "#3", 0),
        ("user\n" + rows("u@"), {"follows_headerless": True}, "user", 1),
        ("verb\n" + "GET\nPUT\n" * 4, {"follows_headerless": True}, "verb", 1),
        ("a,x\na,y\nb,x\n", {}, "#2", 0),
        ("k,v\n" + (rows("~,x~", 20) + "k,v\n") * 2, {}, "k|v", 1),
        ("x" * 200_000 + ",b\n1,2\n", {}, "x" * 200_000 + "|b", 1),
        ('a,5" b\n1,2\n', {}, 'a|5" b', 1),
        ("how did you like the show\nwell\n", {"format": "csv"}, "how did you like the show", 1),
        ("sep=,\nhow did you like the show\nwell\n", {"wanted": ["line"]}, "how did you like the show", 2),
        ("name\nDoe, Jane\n\nAl\nBo\nCy\n", {}, "name", 1),
        ("who, what\nAl\nBo\nCy\n", {}, "who|what", 1),
        (rows('"at 10:00:0@ it all began",@'), {}, "#2", 0),
        (rows("at 10:00:0@ it all began\t@"), {}, "#2", 0),
        ("ratio 1:2,n\na\nb,2\n", {}, "ratio 1:2|n", 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_starts_and_names(text, given, names, lines):
    assert reading(text, **given) == (names, lines)


@pytest.mark.parametrize("text", ["10:00:01 started\n", "10:00:01 job a, b\nfailed\nagain\n"])
def test_short_messages_are_prose(text):
    assert reading(text) == PROSE


@pytest.mark.parametrize(
    ("text", "ended"), [(",,\n", True), ("sep=;\n", True), ("\n", True), ("# a\n", False)]
)
def test_a_head_without_a_row_is_no_table_yet(text, ended):
    assert detected(text, ended=ended) is None


@pytest.mark.parametrize(
    ("text", "given"),
    [("a\tb\n", {"quote": '"'}), ("a,b\n", {}), ('"a"\t"b"\n', {}), ('a\tb\n"x" y\t1\n', {})],
)
def test_quotes_that_are_settled_are_not_doubted(text, given):
    assert "quote" not in detected(text, **given).doubts


@pytest.mark.parametrize("given", [{"header": False}, {"names": ["x", "y"]}])
def test_given_names_need_no_note(given):
    assert detected("1,2\n3,4\n", **given).notes == []


def test_names_that_are_made_up_are_noted():
    assert detected("a,a\n1,2\n").notes == ["empty or repeated names became 'a_2'"]
