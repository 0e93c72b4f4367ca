"""Each rule of detection has a sample that is read right with it, and wrongly without it."""

import pytest

from streament.io.formats.csv import dialect, evidence, header, prose, start, table

from .reading import PROSE, reading


def case(text, names, lines=None, /, **given):
    return text, names if names == PROSE else (names, lines), given


CASES = {
    (dialect, "QUOTING_RULES"): {
        "single_quotes": case("'a','b'\n'x',1\n", "a|b", 1),
        "backslash_escapes": case('"a \\"b\\", c",d\n1,2\n', 'a "b", c|d', 1),
        "unpaired_quotes": case('"a" b\tc\n1\t2\n', '"a" b|c', 1),
    },
    (dialect, "PREFERENCES"): {
        "splits_header_like_most_rows": case("a,b,c\n1,x;y\n2,x;y,z\n3,x;y\n4,x;y,z\n", "a|b|c", 1),
        "splits_evenly": case("Sales; May\nSee a|b|c\nk,n\n" + "x,1\n" * 9, "k|n", 3),
        "keeps_quotes_whole": case('1,"a;b;c"\n2,"d;e;f"\n', "#2", 0),
        "is_no_punctuation": case("1,5;2,5\n3,5;4,5\n", "#2", 0),
        "is_tab": case("1\ta,b,c\n2\td,e,f\n", "#2", 0),
        "gives_more_fields": case("1,a;b,x\n2,c;d,y\n", "#3", 0),
    },
    (dialect, "RULES"): {
        "names_given": case("Poe\nDoe, Jane\n\nRoe, 5\nZoe, 6\n", "who", 0, names=["who"]),
        "first_row_splits": case("a,b\n1\n2\n3,4\n", "a|b", 1),
        "header_below_titles": case("Report\nFor A, B\nx\ny\nz\nk,n,m\na,1,2\nb,2,3\n", "k|n|m", 6),
        "rows_below_title_split": case("Cities\ncity,land\nBern,CH\n", "city|land", 2),
        "spaced_table": case("1.5 2 3\n4 5 6.5\n", "#3", 0),
        "splits_into_names_asked_for": case("user:shell\nann:sh\n", "user|shell", 1, wanted=["shell"]),
    },
    (prose, "RULES"): {
        "json_of_docker_compose": case('web-1  | {"a":1,"b":2}\n' * 3, PROSE),
        "undivided_log": case("the server has now started\nit stopped\n", PROSE),
        "messages_in_first_field": case("http 2024-01-01T10:00:00Z lb 200 (KHTML, like Gecko)\n" * 3, PROSE),
        "stamped_messages": case("2024-01-01 10:00:00,123 INFO started\n" * 3, PROSE),
        "sentences": case("It was late in the day, and dark\nNobody came\nSo we left\n", PROSE),
    },
    (start, "RULES"): {
        "comments": case("# by Ann, in May\nname,colour\nann,red\n", "name|colour", 2),
        "one_name_of_r": case('"kind"\n"1","a"\n"2","b"\n', "column1|kind", 1),
        "facts_above_header": case("Exported,2024-01-01\n\nname,n\na,1\nb,2\n", "name|n", 3),
        "titles_above_header": case("Cities,,\ncity,land,n\nBern,CH,1\n", "city|land|n", 2),
        "titles_of_one_field": case("Readings\n1,a\n3,b\n", "#2", 1),
        "facts_above_data": case("Station,Bern\nHeight,540\n\n1,5,3\n4,2,6\n", "#3", 3),
        "names_asked_for_below_titles": case("Report\n\ncity\nBern\n", "city", 3, wanted=["city"]),
    },
    (header, "RULES"): {
        "names_given": case("a,b\nc,d\n", "x|y", 0, names=["x", "y"]),
        "quoted_row_names": case('"kind","n"\n"1","a",0\n', "column1|kind|n", 1),
        "bare_row_names": case("s1\ts2\nTP53\t1\t2\nEGFR\t3\t4\n", "column1|s1|s2", 1),
        "header_given": case("1,2\n3,4\n", "1|2", 1, header=True),
        "holds_names_asked_for": case("5;7\n3;4\n", "5|7", 1, wanted=["7"]),
        "looks_like_data": case("1,2\n3,4\n", "#2", 0),
    },
    (evidence, "RULES"): {
        "numbered_columns": case("0,1,2\n5,1,7\n3,2,9\n", "0|1|2", 1),
        "years_in_order": case("land,2019,2020\nChad,150,250\nPeru,700,800\n", "land|2019|2020", 1),
        "lone_row_of_data": case("a,2,3\n", "#3", 0),
        "frequent_row": case("GET,home\nPUT,form\n" * 9, "#2", 0),
        "data_over_data": case("7,x,y\n" + "1,a,b\n2,a,b\n" * 4, "#3", 0),
        "most_columns": case("u1,ann\nu2,bob\nu3,cy\n", "#2", 0),
    },
}
RULES = [pytest.param(*place, name, id=name) for place, cases in CASES.items() for name in cases]


def named(rules):
    return rules if isinstance(rules, dict) else {rule.__name__: rule for rule in rules}


@pytest.mark.parametrize(("module", "attribute"), CASES)
def test_every_rule_has_a_sample(module, attribute):
    assert list(named(getattr(module, attribute))) == list(CASES[module, attribute])


@pytest.mark.parametrize(("module", "attribute", "name"), RULES)
def test_a_sample_is_misread_without_its_rule(monkeypatch, module, attribute, name):
    text, expected, given = CASES[module, attribute][name]
    assert reading(text, **given) == expected
    monkeypatch.setattr(table, "_plain_delimiter", lambda lines: None)
    assert reading(text, **given) == expected
    rules = getattr(module, attribute)
    others = {other: rule for other, rule in named(rules).items() if other != name}
    monkeypatch.setattr(module, attribute, others if isinstance(rules, dict) else list(others.values()))
    assert reading(text, **given) != expected
