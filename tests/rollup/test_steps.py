"""States know their filters and converters."""

import functools
import pickle
import shutil
from pathlib import Path

import pytest

import streament as se
from tests.cli.command_line import as_json, by_column, error_of, run

FIXTURES = Path(__file__).parents[1] / "state" / "fixtures"


@pytest.fixture(autouse=True)
def days(in_empty_folder):
    Path("a.csv").write_text("k,n,m\nA,1,GET\na,20,PUT\nb,50,GET\n")
    Path("b.csv").write_text("k,n,m\nB,7,GET\nc,30,PUT\n")


def save(day, options=""):
    assert run("profile", f"{day}.csv", "-c", "k,n", "--save", day, *options.split()).status == 0


def scanned(day, **options):
    return se.scan(f"{day}.csv", ["k", "n"], **options)


@pytest.mark.parametrize(
    ("first", "second", "flag"),
    [
        ("--convert k=lower", "", "--convert"),
        ("", "--convert k=lower", "--convert"),
        ("--convert k=lower", "--convert k=upper", "--convert"),
        ("--convert n=bins:18,40", "--convert n=bins:18,41", "--convert"),
        ("--convert n=int", "--convert n=float", "--convert"),
        ("--where m=GET", "", "--where"),
        ("", "--where m=GET", "--where"),
        ("--where m=GET", "--where m=PUT", "--where"),
        ("--where m=GET", "--where m!=GET", "--where"),
        ("--where m=GET", "--where m=GET --where m=PUT", "--where"),
        ("--where m=GET --convert m=upper", "--where m=GET", "--convert"),
    ],
)
def test_what_was_counted_differently_is_not_merged(first, second, flag):
    save("a", first)
    save("b", second)
    before = Path("a").read_bytes()
    for command in "merge a b -o sum", "merge b --into a", "profile a b":
        assert flag in error_of(1, *command.split())
    assert flag in error_of(2, "merge", "b.csv", "--into", "a", *second.split())
    with pytest.raises(ValueError, match=f"{flag[2:]}="):
        se.load("a").merge(se.load("b"))
    assert run("profile", "a.csv", "-c", "k,n", "--save", "twin", *second.split()).status == 0
    assert flag in error_of(1, "merge", "twin", "--into", "a")
    assert Path("a").read_bytes() == before
    assert as_json("merge", "b.csv", "--into", "a", *first.split())["rows"] > 0


def test_other_columns_of_the_same_file_are_not_passed_over():
    save("a")
    se.scan("a.csv", ["m"]).save("twin")
    assert "cannot merge twin" in error_of(1, "merge", "twin", "--into", "a")


def test_other_rows_of_the_same_file_are_not_passed_over():
    scanned("a", where={"m": lambda method: method == "GET"}).save("gets")
    scanned("a", where={"m": lambda method: method != "GET"}).save("others")
    for _ in range(2):
        assert as_json("merge", "gets", "--into", "all")["rows"] == 2
    assert "--again" in error_of(1, "merge", "others", "--into", "all")
    assert as_json("merge", "others", "--into", "all", "--again")["rows"] == 3


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--convert K=lower", {"convert": {"k": str.lower}}),
        ("--convert k=upper --convert n=int", {"convert": {"n": int, "k": str.upper}}),
        ("--convert n=bins:18,40.0", {"convert": {"n": se.bins([18, 40, float("inf")])}}),
        ("--where M=PUT --where M=GET", {"where": {"m": ["GET", "PUT", "GET"]}}),
        ("--where n=7 --where n= --convert n=int", {"where": {"n": {7, None}}, "convert": {"n": int}}),
    ],
)
def test_the_library_and_the_command_spell_them_alike(flags, options):
    save("a", flags)
    (day := scanned("b", **options)).save("b")
    result = as_json("merge", "a", "b", "-o", "sum")
    assert result["rows"] == (se.load("a") + day).total == (scanned("a", **options) + day).total
    assert not any("functions" in note for note in result["notes"])


@pytest.mark.parametrize("function", [lambda text: text.lower(), str.casefold, functools.partial(str.lower)])
def test_any_other_function_may_do_the_same(function):
    save("a", "--convert k=lower")
    scanned("b", convert={"k": function}).save("b")
    assert "functions of different names" in as_json("merge", "a", "b", "-o", "sum")["notes"][-1]
    assert se.load("sum")["k"].to_dict() == {"a": 2, "b": 2, "c": 1}
    save("a")
    assert "without --convert" in error_of(1, "merge", "a", "b", "-o", "sum")


def test_a_predicate_is_a_filter():
    scanned("a", where={"m": lambda method: method == "GET"}).save("a")
    assert "<lambda>" in error_of(2, "merge", "b.csv", "--into", "a")
    assert as_json("merge", "b.csv", "--into", "a", "--where", "m=GET")["rows"] == 3


def test_a_program_adds_its_own_counts_as_it_likes():
    (both := scanned("a", where={"m": "GET"}) + scanned("a", where={"m": "PUT"})).save("both")
    assert (both + scanned("b", convert={"k": str.lower})).total == 5
    save("b", "--where m=GET")
    assert "--where" in error_of(1, "merge", "both", "b", "-o", "sum")
    by_hand = se.Profile(["k", "n"])
    by_hand.add({"k": "a", "n": 1})
    save("a", "--convert n=int --where m=GET")
    assert se.load("a").merge(by_hand)["n"].to_dict() == {1: 2, 50: 1}


def test_a_loaded_state_takes_no_other_bins():
    save("a", "--convert n=bins:18")
    other = {"n": se.bins([21])}
    for refused in (
        lambda: se.load("a", convert=other),
        lambda: se.load("a") + scanned("b", convert=other),
        lambda: se.Profile(["k", "n"], convert=other) + se.load("a"),
        lambda: scanned("b", convert=other).compare(se.load("a")),
    ):
        with pytest.raises(ValueError, match="bins '21'"):
            refused()


def test_a_pickle_keeps_the_record():
    pickle.loads(pickle.dumps(scanned("a", where={"m": "GET"}))).save("a")
    assert "--where" in error_of(2, "merge", "a.csv", "--into", "a")
    assert as_json("merge", "a.csv", "--into", "a", "--where", "m=GET")["rows"] == 2


def test_cleared_counts_have_no_record():
    (profile := scanned("a", where={"m": "GET"})).clear()
    profile.save("a")
    assert as_json("merge", "a.csv", "--into", "a")["rows"] == 3


def test_compare_takes_other_filters_but_no_other_converters():
    save("a", "--where m=GET --convert n=bins:18")
    save("b", "--where m=PUT --convert n=bins:18")
    assert any("filtered differently" in note for note in as_json("compare", "a", "b")["notes"])
    save("b", "--convert n=bins:21")
    assert "bins '21'" in error_of(1, "compare", "a", "b")
    assert "bins '21'" in error_of(2, "compare", "b.csv", "a", "--convert", "n=bins:21")
    assert list(by_column("js", "compare", "a", "b", "-c", "k")) == ["k"]


def test_what_version_1_does_not_record_is_unknown():
    shutil.copy(FIXTURES / "v1-profile.state", "old")
    Path("new.csv").write_text("path,ip,status,ok\n/,a,200,1\n/,b,404,0\n")
    reading = {"target": "ok", "missing": "drop", "where": {"ip": "a"}}
    columns = ["path", "ip", "status", ("path", "ip", "status")]
    se.scan("new.csv", columns, convert={"status": float, "ok": int}, **reading).save("new")
    assert "'ok' without --convert" in error_of(1, "merge", "new", "--into", "old")
    for ip, convert in ("a", int), ("b", float):
        day = se.Profile(columns, target="ok", missing="drop", convert={"status": convert})
        day.add({"path": "/", "ip": ip, "status": "200", "ok": True})
        day.save(ip)
    assert as_json("merge", "a", "--into", "old")["rows"] == 5
    assert "--convert (float)" in error_of(1, "merge", "b", "--into", "old")


def test_notes_keep_their_options():
    Path("a.csv").write_text("k,n\nAb,1\nab,2\n")
    save("a")
    assert "--convert k=lower joins them" in as_json("profile", "a")["notes"][0]
    assert se.load("a").notes == scanned("a").notes
